"""Two conjectures about T*, of which one holds and one fails. Run `tstar check examples/conjectures.py`."""

import numpy as np
import sympy

from tstar.bounds import Bandit, Bernoulli, Gaussian, characteristic_time
from tstar.proofs_checks import claim, derive_characteristic_time, statement, support, verify

PAPER = "Notes on two arms"


@claim(
    PAPER,
    "Conjecture 1",
    says="""On two Gaussian arms, averaging the two variances never lowers T*, and at most doubles it.""",
    evidence="symbolic",
    method="""T* is derived for symbolic deviations and a symbolic gap, and sympy finds the sign of each
    difference.""",
)
def pooled_variance(seed):
    gap, first, second = sympy.symbols("Delta sigma_0 sigma_1", positive=True)
    formula = derive_characteristic_time(
        Bandit([1, 0], Gaussian([1, 2])), means=[gap, 0], sigma=[first, second]
    )
    yield support(formula.conditions == sympy.true, f"T* = {formula.expression} for all positive values")
    pooled_sigma = sympy.sqrt((first**2 + second**2) / 2)
    pooled_time = formula.expression.subs({first: pooled_sigma, second: pooled_sigma}, simultaneous=True)
    for difference in (pooled_time - formula.expression, 2 * formula.expression - pooled_time):
        factored = sympy.factor(difference)
        yield statement(factored.is_nonnegative, f"{factored} ≥ 0")


@claim(
    PAPER,
    "Conjecture 2",
    says="T* of Bernoulli arms is at most that of Gaussian arms with the same means and variances.",
    evidence="exact",
    verdict="fails as stated",
    method="""A search over a grid finds the largest ratio of the two times, and `verify` proves an interval
    around each.""",
)
def gaussian_approximation(seed):
    def compute_oracles(means):
        families = Bernoulli(), Gaussian(np.sqrt(means * (1 - means)))
        return [characteristic_time(Bandit(means, family)) for family in families]

    grid = np.array([[first, second] for first in range(2, 6) for second in range(1, first)]) / 10
    bernoulli, gaussian = max(map(compute_oracles, grid), key=lambda pair: pair[0].time / pair[1].time)
    bernoulli_low, bernoulli_high = verify(bernoulli).interval
    gaussian_low, gaussian_high = verify(gaussian).interval
    # Overlapping intervals would decide nothing.
    yield support(
        bernoulli_high <= gaussian_low or bernoulli_low > gaussian_high, "the intervals are disjoint"
    )
    yield statement(
        bernoulli_high <= gaussian_low,
        f"at the means {bernoulli.solver.instance.means.tolist()}, {bernoulli_high:.4f} ≤ {gaussian_low:.4f}",
    )
