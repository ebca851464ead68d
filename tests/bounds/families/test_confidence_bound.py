"""The inverse of the divergence, against closed forms and the divergence itself."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import lambertw

from tstar.bounds import Bernoulli, Exponential, Gaussian, Poisson

RADII = [1e-40, 1e-20, 1e-9, 1e-3, 0.1, 1.0, 7.0, 30.0, 90.0]
MEANS = {
    Gaussian(2.0): [-3.0, 0.0],
    Bernoulli(): [0.0, 1e-9, 0.01, 0.3, 0.5, 0.9, 1 - 1e-9, 1.0],
    Poisson(): [0.0, 1e-9, 0.3, 4.0, 1e12],
    Exponential(): [1e-50, 0.3, 1e50],
}


@pytest.mark.parametrize("family", MEANS, ids=repr)
def test_divergence_crosses_the_radius_at_the_bound_from_any_guess(family):
    kernel = family.kernel
    for mean, radius, direction in itertools.product(MEANS[family], RADII, (-1, 1)):
        end = kernel.max_mean if direction > 0 else kernel.min_mean
        for guess in (math.nan, mean, mean * (1 + direction * 1e-12), 1e-200, 0.4, 1 - 1e-15, 1e30):
            with np.errstate(all="ignore"):
                bound = kernel.compute_confidence_bound(0, np.float64(mean), radius, direction, guess)
            margin = 1e-12 * min(abs(bound), abs(bound - mean)) + 4 * math.ulp(bound) + 1e-299
            inner, outer = bound - direction * margin, bound + direction * margin
            case = (mean, radius, direction, guess, bound)
            assert direction * (bound - mean) >= 0 and direction * (end - bound) >= 0, case
            assert direction * (inner - mean) <= 0 or kernel.divergence(0, mean, inner) <= radius, case
            assert direction * (outer - end) >= 0 or kernel.divergence(0, mean, outer) >= radius, case


@pytest.mark.parametrize("radius", [0.01, 0.7, 12.0])
def test_bounds_match_closed_forms(radius):
    small, large = (-lambertw(-math.exp(-1 - radius), branch).real for branch in (0, -1))
    width = 2 * math.sqrt(2 * radius)
    half_width = math.sqrt(-math.expm1(-2 * radius)) / 2
    for family, mean, expected in [
        (Gaussian(2.0), 1.0, (1 - width, 1 + width)),
        (Bernoulli(), 0.0, (0.0, -math.expm1(-radius))),
        (Bernoulli(), 0.5, (0.5 - half_width, 0.5 + half_width)),
        (Poisson(), 1.0, (small, large)),
        (Exponential(), 3.0, (3 / large, 3 / small)),
    ]:
        with np.errstate(all="ignore"):
            bounds = family.kernel.invert_divergence(0, mean, radius)
        assert bounds == pytest.approx(expected, rel=1e-12, abs=1e-15)


@pytest.mark.parametrize("family", [Gaussian(), Bernoulli(), Poisson(), Exponential()], ids=repr)
def test_extreme_radii_give_the_mean_and_the_whole_range(family):
    kernel = family.kernel
    assert kernel.invert_divergence(0, 0.3, 0.0) == (0.3, 0.3)
    assert kernel.invert_divergence(0, 0.3, math.inf) == (kernel.min_mean, kernel.max_mean)
