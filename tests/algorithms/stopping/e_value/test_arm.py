"""The one-arm bound against the whole mixture. The kernels run as Python."""

import numpy as np
import pytest
from mixtures import Arm, integrate_arm

from tstar.algorithms.stopping.e_value.arm import ArmComparison, bound_arm_e_value
from tstar.algorithms.stopping.e_value.atoms import allocate_atoms
from tstar.algorithms.stopping.e_value.tilts import create_tilt_kernel
from tstar.bounds import Bernoulli, Exponential, Gaussian, Poisson

FAMILIES = [Gaussian(0.4), Bernoulli(), Poisson(), Exponential()]


def compute_bound(family, mean, count, threshold):
    comparison = ArmComparison(create_tilt_kernel(family), allocate_atoms())
    return bound_arm_e_value(comparison, 0, mean, count, threshold)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@pytest.mark.parametrize(
    ("mean", "count", "threshold"), [(0.6, 400, 0.5), (0.25, 40, 0.7), (0.002, 60, 0.006), (0.9, 10, 0.3)]
)
def test_the_bound_is_just_below_the_coarse_mixture(family, mean, count, threshold):
    expected = integrate_arm(Arm(family.name, mean, count, 0.4), threshold)
    bound = compute_bound(family, mean, count, threshold)
    assert bound <= expected + 1e-9
    assert bound >= expected - 0.3 or expected < 1


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@pytest.mark.parametrize("count", [1e4, 1e6, 1e8])
def test_the_bound_is_one_level_of_the_mixture_at_small_deltas(family, count):
    arm = Arm(family.name, 0.6, count, 0.4)
    tilt = {"gaussian": 0.5, "bernoulli": np.log(2.25)}.get(family.name, np.log(1.5))
    levels = np.array([integrate_arm(arm, 0.4, level, tilt) for level in range(1, 14)])
    shortfalls = levels - compute_bound(family, arm.mean, count, 0.4)
    assert ((shortfalls > -1e-7) & (shortfalls < 0.05)).any()
