from collections.abc import Iterator

from sympy import Max, Rational, log

from ....bounds import LatentModel, population_bound, proposition1
from ...evidence.reference_procedures import compute_midpoint_error
from ...evidence.symbolic import compute_kl, is_close
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 3, after Remark 1",
    says="""Over a population, a δ-PAC algorithm takes on average at least the mean of Proposition 1's bound,
    ρ included, over states and contexts.""",
    evidence="exact",
    verdict=FAILS,
    method="""Averaging does not cancel ρ, since a helpful context cannot push the value below 0. On the
    states (0.5, 0) and (0, 0.5), with a context that is right three times in four, one pull is δ-PAC at δ =
    0.41 and the mean of the printed bound is higher. This example needs a large δ.""",
    instead="The mean of the bounds without ρ, which is what `population_bound` returns.",
)
def check(seed: int) -> Iterator[Step]:
    model = LatentModel([[0.5, 0], [0, 0.5]], context=[[0.75, 0.25], [0.25, 0.75]])
    delta = Rational(41, 100)
    probabilities = [Rational(3, 4), Rational(1, 4)]
    yield support(
        compute_midpoint_error(0.5) <= delta,
        f"one pull errs with probability {compute_midpoint_error(0.5).n(4)} ≤ δ",
    )
    printed_value = sum(
        8 * p * Max(0, compute_kl(delta, 1 - delta) - log(p / (1 - p))) for p in probabilities
    )
    library_value = sum(
        p * proposition1(model.instance(0, x), 0.41, rho=True).value for x, p in enumerate(probabilities)
    )
    yield support(is_close(library_value, printed_value), "the library's LPs average to the closed form")
    yield statement(
        printed_value <= 1, f"the printed bound, {float(printed_value):.4g}, is at most that one pull"
    )
    corrected_bound = population_bound(model, delta=0.41).value
    yield support(corrected_bound <= 1, f"the bound without ρ, {corrected_bound:.4g}, is at most one pull")
