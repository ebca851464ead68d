"""The prior is at most a probability distribution, which Ville's inequality needs."""

import math

import numpy as np
import pytest

from tstar.algorithms.stopping.e_value import prior

INDICES = np.arange(-200_000, 200_000)


def test_the_levels_have_a_total_mass_below_one():
    assert sum(prior.get_lattice(level).mass for level in range(prior.MAX_LEVEL + 1)) < 0.999


@pytest.mark.parametrize("level", [0, 1, 4])
def test_the_atoms_of_a_lattice_sum_to_its_mass(level):
    lattice = prior.get_lattice(level)
    assert lattice.compute_mass(INDICES).sum() == pytest.approx(lattice.mass, rel=1e-8)
    assert lattice.compute_mass(INDICES).max() < math.exp(-prior.MIN_ATOM_COST)


@pytest.mark.parametrize("level", [0, 1, 4])
@pytest.mark.parametrize(
    "ratios", [prior.SYMMETRIC_PRIOR, prior.UPPER_LEADER_PRIOR, prior.LOWER_LEADER_PRIOR]
)
def test_the_ratios_of_a_pair_have_mass_one(ratios, level):
    total = ratios.compute_mass(prior.get_lattice(level), INDICES).sum()
    assert total + ratios.upper_zero_mass + ratios.lower_zero_mass == pytest.approx(1, rel=1e-8)
