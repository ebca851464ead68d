from collections.abc import Iterator

import sympy
from sympy import Rational, log

from ...evidence.symbolic import is_zero
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "appendix A.2, after equation 20",
    says="""Once a state's posterior passes 1 − δ, its log-likelihood ratio against each other state, of the
    context and the rewards, passes ln((1 − δ)/δ). Section 4.4 states this too.""",
    evidence="exact",
    verdict=FAILS,
    method="""The derivation equates the log posterior odds with the log-likelihood ratio, and they differ by
    the log prior odds. With a prior of (0.9, 0.1), a likelihood ratio of 3 is enough for the posterior rule
    at δ = 0.05.""",
    instead="""It holds for a uniform prior. Otherwise the threshold is lower by ln(p(s)/p(s′)), a constant
    that does not affect the limit.""",
)
def check(seed: int) -> Iterator[Step]:
    prior, ratio, delta = sympy.symbols("p ratio delta", positive=True)
    posterior = prior * ratio / (prior * ratio + 1 - prior)
    example = {prior: Rational(9, 10), ratio: 3, delta: Rational(1, 20)}
    yield support(
        (posterior > 1 - delta).subs(example), f"the posterior is {posterior.subs(example)} > 1 − δ"
    )
    yield statement((log(ratio) > log((1 - delta) / delta)).subs(example), "the log ratio ln 3 passes ln 19")
    yield support(
        is_zero(posterior / (1 - posterior) - ratio * prior / (1 - prior)),
        "posterior odds = likelihood ratio × prior odds",
    )
