from collections.abc import Iterator

from sympy import Rational, log

from ....bounds import lower_bound, proposition1
from ...evidence.example_models import CONTEXT_MODEL
from ...evidence.reference_procedures import compute_midpoint_error
from ...evidence.symbolic import compute_kl, is_close
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 3, Proposition 1",
    says="""In every state and context, a δ-PAC algorithm takes on average at least kl(δ, 1 − δ) times the
    value of the LP whose constraints include ρ.""",
    evidence="exact",
    verdict=FAILS,
    method="In the example of `lemma1`, a δ-PAC algorithm takes one pull and the LP with ρ asks for more.",
    instead="""The proposition without ρ, which is T* kl(δ, 1 − δ) and is what `lower_bound` returns.
    `proposition1(..., rho=True)` gives the printed value, marked as not proven.""",
)
def check(seed: int) -> Iterator[Step]:
    instance = CONTEXT_MODEL.instance(0, 0)
    delta = Rational(16, 100)
    printed_value = (compute_kl(delta, 1 - delta) + log(3)) / 2
    yield support(compute_midpoint_error(2) <= delta, "one pull is δ-PAC at δ = 0.16")
    yield support(
        is_close(proposition1(instance, 0.16, rho=True).value, printed_value), "the LP gives (kl + ln 3)/2"
    )
    yield statement(printed_value <= 1, f"the printed bound, {printed_value.n(4)}, is at most that one pull")
    corrected_bound = lower_bound(instance, delta=0.16).value
    yield support(corrected_bound <= 1, f"the bound without ρ, {corrected_bound:.4g}, is at most one pull")
