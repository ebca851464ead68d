from collections.abc import Iterator

import sympy
from sympy import Rational

from ...evidence.symbolic import is_zero
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "appendix A.2, the bound on τ",
    says="""The posterior rule has stopped by the time that the true state's log-likelihood ratio against
    every other state has passed ln((1 − δ)/δ).""",
    evidence="exact",
    verdict=FAILS,
    method="""This is the converse of the implication that the appendix shows. With three states, a uniform
    prior and δ = 0.05, likelihoods of (20, 1, 1) pass each pairwise test and leave the posterior short of 1 −
    δ.""",
    instead="""With M states and a uniform prior, ratios of (M − 1)(1 − δ)/δ are enough. The extra ln(M − 1)
    does not affect the limit.""",
)
def check(seed: int) -> Iterator[Step]:
    delta = Rational(1, 20)
    first, *others = (20, 1, 1)
    yield support(
        all(first > other * (1 - delta) / delta for other in others), "each likelihood ratio is 20 > 19"
    )
    posterior = Rational(first, first + sum(others))
    yield statement(posterior >= 1 - delta, f"the posterior, {posterior}, is at least {1 - delta}")
    delta, alternative_count = sympy.symbols("delta m", positive=True)
    ratio = alternative_count * (1 - delta) / delta
    yield support(
        is_zero(ratio / (ratio + alternative_count) - (1 - delta)),
        "ratios of (M − 1)(1 − δ)/δ give a posterior of 1 − δ",
    )
