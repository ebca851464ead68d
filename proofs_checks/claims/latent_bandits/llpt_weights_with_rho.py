from collections.abc import Iterator

from sympy import Rational, log

from ....algorithms import LLPT, PosteriorStop, simulate
from ....bounds import LatentModel
from ...evidence.estimates import estimate_probability
from ...evidence.symbolic import compute_kl
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 4.1, equation 4",
    says="LLPT can take its weights from the LP of Proposition 1, ρ included, and still stop.",
    evidence="statistical",
    verdict=FAILS,
    printed=False,
    method="""Take (0.5, 0, 0), (0.5, 1, 0) and (0.5, 0, 1), a context with likelihoods (0.8, 0.05, 0.8), and
    δ = 0.05. The LP drops the second state, so arm 1 is never pulled. The stopping rule still counts that
    state, and the first state's posterior can never reach 1 − δ.""",
    instead="Weights without ρ, as in the paper's appendix. They are `LLPT`'s default.",
)
def check(seed: int) -> Iterator[Step]:
    delta = Rational(1, 20)
    odds = 16
    yield support(
        log(odds) > compute_kl(delta, 1 - delta), "ρ = ln 16 exceeds kl(δ, 1 − δ), so the LP drops the state"
    )
    yield support(
        Rational(odds, odds + 1) < 1 - delta, "without arm 1 the posterior stays below 16/17 < 1 − δ"
    )
    contexts = [[0.8, 0.2], [0.05, 0.95], [0.8, 0.2]]
    instance = LatentModel([[0.5, 0, 0], [0.5, 1, 0], [0.5, 0, 1]], context=contexts).instance(0, 0)
    options = {"stop": PosteriorStop(), "delta": 0.05, "runs": 300, "seed": seed, "max_steps": 2000}
    with_rho, without_rho = (
        estimate_probability(simulate(instance, None, LLPT(rho=use_rho), **options).censored)
        for use_rho in (True, False)
    )
    yield statement(
        with_rho.is_below(0.05), f"the probability of still running after 2000 pulls, {with_rho}, is below δ"
    )
    yield support(without_rho.is_below(0.05), f"without ρ it is {without_rho}")
