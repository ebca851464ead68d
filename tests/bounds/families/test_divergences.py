"""Divergences against 400-digit arithmetic, and the other things that a family promises."""

from itertools import product

import mpmath
import numpy as np
import pytest
from references import close, divergence, each_family, exact_divergence
from scipy import stats

from tstar.bounds import Gaussian

MEANS = {
    "gaussian": [-1e8, -1, 0, 1e-8, 0.3, 1e8],
    "bernoulli": [0, 1e-300, 1e-17, 1e-8, 0.1, 0.3, 0.5, 0.9, 1 - 1e-8, 1 - 2**-53, 1],
    "poisson": [0, 1e-300, 1e-8, 0.3, 1, 7, 1e8, 1e100],
    "exponential": [1e-100, 1e-8, 0.3, 1, 7, 1e8, 1e100],
}
# Both sides of the point where a series takes over from the logarithm.
RATIOS = [1 + sign * step for sign in (-1, 1) for step in (1e-15, 1e-9, 1e-4, 0.1, 0.29, 0.3, 0.4, 0.42, 0.9)]


def pairs(family):
    near = [(mean, mean * ratio) for mean in MEANS[family.name] for ratio in RATIOS]
    low, high = family.mean_range
    return [(x, y) for x, y in [*product(MEANS[family.name], repeat=2), *near] if low <= y <= high]


@each_family
def test_divergences_keep_their_digits(family):
    means, others = np.transpose(pairs(family))
    with mpmath.workdps(400):
        expected = [float(exact_divergence(family, *pair)) for pair in pairs(family)]
    np.testing.assert_allclose(family.divergence(means, others), expected, rtol=1e-14, atol=1e-320)


@each_family
def test_a_shift_is_never_rounded_into_its_mean(family):
    means = np.array([0.1, 0.1, 0.3, 0.3, 0.3])
    shifts = np.array([1e-20, 0.9 - 1e-15, -1e-30, -0.3 + 1e-15, 0.7 - 1e-14])
    with mpmath.workdps(120):
        sums = [mpmath.mpf(mean) + mpmath.mpf(shift) for mean, shift in zip(means, shifts, strict=True)]
        expected = [float(exact_divergence(family, *pair)) for pair in zip(means, sums, strict=True)]
    np.testing.assert_allclose(family.compute_shifted_divergence(means, shifts), expected, rtol=1e-14)


def test_each_arm_has_its_own_deviation():
    assert Gaussian([1, 2, 4]).divergence(0, [[1], [2]]).tolist() == [
        [1 / 2, 1 / 8, 1 / 32],
        [2, 1 / 2, 1 / 8],
    ]


@each_family
def test_variance_and_natural_parameter_match_scipy(family):
    scipy_family = {"gaussian": stats.norm, "bernoulli": stats.bernoulli, "poisson": stats.poisson}
    one, other = map(scipy_family.get(family.name, lambda mean: stats.expon(scale=mean)), (0.3, 0.8))
    name = "logpdf" if hasattr(one.dist, "pdf") else "logpmf"
    log_ratios = getattr(other, name)([0, 1]) - getattr(one, name)([0, 1])
    assert family.compute_variance(0.3) == close(one.var())
    assert np.diff(family.compute_natural_parameter(np.array([0.3, 0.8]))) == close(np.diff(log_ratios))


@each_family
@pytest.mark.parametrize("mean", [1e-6, 0.02, 0.5, 0.97])
def test_skew_and_reach_bound_the_divergence(family, mean):
    others = np.concatenate([np.geomspace(1e-12, 0.49, 40), 1 - np.geomspace(1e-12, 0.49, 40)])
    others = others if family.name == "bernoulli" else np.append(others, [3, 100])
    slopes = family.compute_natural_parameter(others) - family.compute_natural_parameter(np.array([mean]))
    deviations, skew = (
        abs(slopes) * family.compute_variance(mean) ** 0.5,
        family.compute_bernstein_constant(np.array([mean]))[0],
    )
    for other, deviation in zip(others, deviations, strict=True):
        radius = divergence(family, mean, other) * (1 + 1e-9)
        low, high = family.kernel.compute_confidence_interval(0, mean, radius)
        assert radius >= deviation**2 / (2 + skew * deviation)
        assert low <= other <= high or radius > 100  # The exponential's reach stops growing there.
