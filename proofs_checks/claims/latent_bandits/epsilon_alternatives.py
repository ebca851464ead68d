from collections.abc import Iterator

from sympy import Rational

from ....bounds import characteristic_time, lower_bound, proposition1
from ...evidence.example_models import EPSILON_MODEL
from ...evidence.reference_procedures import compute_midpoint_error
from ...ledger import FAILS, Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.LATENT,
    "section 4.4, the ε form",
    says="""To accept an ε-good arm, keep as alternatives the states in which the true state's best arm is not
    ε-good. The paper offers this for its algorithms. We test it in Proposition 1, without ρ, as a lower
    bound.""",
    evidence="exact",
    verdict=FAILS,
    printed=False,
    method="""Take (1, 0.95, 0), (0.9, 1.05, 0) and (0, 0, 1) with ε = 0.1. Arm 1 is correct in both of the
    first two states, so nothing needs to tell them apart: eleven pulls of arm 2 decide between arms 1 and 2
    at δ = 0.05.""",
    instead="""The least time over all the correct answers, each with its own alternatives, which is what
    `characteristic_time` returns. `StickyTrackAndStop` attains it.""",
)
def check(seed: int) -> Iterator[Step]:
    model = EPSILON_MODEL
    pulls = 11
    correct_arms = [model.query.list_correct(means) for means in model.means]
    error = compute_midpoint_error(1, pulls)
    yield support(
        1 in correct_arms[0] and 1 in correct_arms[1] and 2 in correct_arms[2],
        "arm 1 is correct in states 0 and 1, and arm 2 in state 2",
    )
    yield support(error <= Rational(1, 20), f"{pulls} pulls of arm 2 err with probability {error.n(3)} ≤ δ")
    printed_bound = proposition1(model.instance(0), 0.05, rho=False)
    yield statement(
        printed_bound.interval[0] <= pulls,
        f"the bound, {printed_bound.gamma.sum():.4g} kl = {printed_bound.value:.4g}, is at most {pulls}",
    )
    time = verify(characteristic_time(model.instance(0))).interval[0]
    corrected_bound = lower_bound(model.instance(0), delta=0.05).value
    yield support(
        corrected_bound <= pulls, f"with T* = {time:.4g}, the bound is {corrected_bound:.4g} ≤ {pulls}"
    )
