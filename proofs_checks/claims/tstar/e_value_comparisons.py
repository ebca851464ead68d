from collections.abc import Iterator

import sympy
from sympy import exp, log

from ....algorithms.stopping.e_value.tilts import create_tilt_kernel
from ....bounds import Bernoulli, Exponential, Gaussian, Poisson
from ...evidence.symbolic import DENSITIES, MEAN, OTHER, SIGMA, Expression, is_close, is_positive, is_zero
from ...ledger import Step, Work, claim, statement

_EXAMPLE_SIGMA = 2


def _shift_mean(family: str, growth: Expression) -> Expression:
    """Return the mean at η(x) + ln(growth)."""
    if family == "gaussian":
        return MEAN + SIGMA * log(growth)
    return MEAN * growth / (1 - MEAN + MEAN * growth) if family == "bernoulli" else MEAN * growth


@claim(
    Work.TSTAR,
    "stopping rules",
    says="""In each family, the ratio that `EValueStop` computes for a tilt u is a likelihood ratio against
    the null mean x. Its logarithm decreases in x if u > 0 and increases if u < 0. It is convex in x, or for
    exponential rewards in 1/x, also when the arm's null mean is x + ε.""",
    evidence="symbolic",
    method="""Sympy derives the log ratio from each density, and finds the signs of its derivatives. The
    code's value and slope are compared with it. The proof on the manual's mathematics page needs no other
    fact about a family.""",
)
def check(seed: int) -> Iterator[Step]:
    excess, epsilon, reciprocal, reward = sympy.symbols("g epsilon y r", positive=True)
    for family in Gaussian(_EXAMPLE_SIGMA), Bernoulli(), Poisson(), Exponential():
        density = DENSITIES[family.name]
        log_density: Expression = sympy.expand_log(log(density.formula), force=True).subs(
            density.reward, reward
        )
        tilts = create_tilt_kernel(family)
        assert tilts is not None
        probabilities = [MEAN] if family.name == "bernoulli" else []
        for sign in (1, -1):
            tilted = log_density.subs(MEAN, OTHER).subs(OTHER, _shift_mean(family.name, (1 + excess) ** sign))
            log_ratio = tilted - log_density
            slope = sympy.simplify(sympy.expand_log(log_ratio.diff(MEAN)))
            curvature = slope.diff(MEAN)
            if tilts.is_scale_family:  # The lower arm, whose tilt is negative, has the null mean x + ε.
                curvature = log_ratio.subs(MEAN, 1 / reciprocal + epsilon * int(sign < 0)).diff(reciprocal, 2)
            is_monotone = is_positive(-sign * slope, *probabilities)
            is_convex = is_zero(curvature) or is_positive(curvature, *probabilities)
            example = {MEAN: 0.3, reward: 0.4, excess: exp(0.7) - 1, SIGMA: _EXAMPLE_SIGMA}
            computed = tilts.compute_log_ratio(0.4, 0.3, 0.7 * sign, tilts.compute_factor(0, 0.7 * sign))
            expected = log_ratio.subs(example), slope.subs(example)
            matches_code = all(map(is_close, computed, expected, strict=True))
            yield statement(
                is_monotone and is_convex and matches_code,
                f"{family.name}, u {'>' if sign > 0 else '<'} 0: monotone, convex, and equal to the code's",
            )
