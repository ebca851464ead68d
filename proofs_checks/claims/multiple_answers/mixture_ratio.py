from collections.abc import Iterator

import sympy
from sympy import log

from ...evidence.symbolic import DENSITIES, MEAN, OTHER, derive_divergence, is_positive, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.SLIDES,
    "part 5, the proof ideas",
    says="""The log-likelihood ratio against a mixture of alternatives is at most the mixture's average of the
    log ratios, and each of those is a sum of divergences plus a martingale.""",
    evidence="symbolic",
    method="""Sympy checks the convexity that Jensen's inequality needs, and that in each family one pull's
    log ratio, less the divergence, is a multiple of the centered reward.""",
)
def check(seed: int) -> Iterator[Step]:
    ratio = sympy.Symbol("ratio", positive=True)
    yield statement(is_positive(sympy.diff(-log(ratio), ratio, 2)), "−ln is convex")
    for name, density in DENSITIES.items():
        step = log(density.formula) - log(density.formula.subs(MEAN, OTHER)) - derive_divergence(name)
        centered = step.diff(density.reward) * (density.reward - MEAN)
        yield statement(is_zero(step - centered), f"{name}: the rest is a multiple of r − μ, whose mean is 0")
