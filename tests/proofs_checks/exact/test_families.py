from fractions import Fraction

import pytest

from tstar.bounds import Bernoulli, Exponential, Gaussian, Poisson
from tstar.proofs_checks.exact.families import create_exact_arms


@pytest.mark.parametrize("family", [Gaussian([1, 2]), Bernoulli(), Poisson(), Exponential()], ids=repr)
@pytest.mark.parametrize("percentages", [(60, 10, 50), (60, 1, 89), (20, 30, 60), (99, 98, 51)])
def test_the_transportation_cost_bound_is_just_below_a_grid_search(family, percentages):
    leader, challenger = create_exact_arms(family, 2)
    leader_mean, challenger_mean, gap = (Fraction(value, 100) for value in percentages)
    grid_minimum = min(
        leader.enclose_divergence(leader_mean, leader_mean - shift).high
        + 3 * challenger.enclose_divergence(challenger_mean, challenger_mean + gap - shift).high
        for shift in (gap * Fraction(step, 500) for step in range(501))
        if leader.is_valid_mean(leader_mean - shift)
        and challenger.is_valid_mean(challenger_mean + gap - shift)
    )
    bound = leader.bound_transportation_cost(
        challenger, (leader_mean, challenger_mean), (Fraction(1), Fraction(3)), gap
    )
    assert grid_minimum * 0.995 < bound <= grid_minimum
