from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tstar.bounds import Bernoulli, Gaussian
from tstar.proofs_checks.exact.families import create_exact_arms
from tstar.proofs_checks.exact.intervals import to_fractions
from tstar.proofs_checks.exact.pair_screening import list_critical_pairs


@pytest.mark.parametrize(
    ("family", "trial_count"), [(Gaussian(np.linspace(0.5, 2, 10)), 100), (Bernoulli(), 4)]
)
def test_screening_keeps_the_closest_pair(family, trial_count, seed):
    rng = np.random.default_rng(seed)
    arms = create_exact_arms(family, 10)
    lowers, uppers = list(range(5)), list(range(5, 10))
    for _ in range(trial_count):
        means = to_fractions(np.sort(rng.integers(0, 17, 10)) / 16)
        weights = to_fractions(rng.choice([0, 1e-3, 0.1, 1, 5], 10, p=[0.04, 0.24, 0.24, 0.24, 0.24]))
        epsilon = Fraction(int(rng.integers(1, 8)), 32)
        costs = {
            (i, j): arms[i].bound_transportation_cost(
                arms[j], (means[i], means[j]), (weights[i], weights[j]), means[i] + epsilon - means[j]
            )
            for i, j in product(uppers, lowers)
        }
        pairs = list_critical_pairs(arms, means, weights, uppers, lowers, epsilon)
        assert float(min(map(costs.get, pairs))) == pytest.approx(float(min(costs.values())), rel=1e-12)
