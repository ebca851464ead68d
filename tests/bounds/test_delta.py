"""kl(δ, 1 − δ) from δ next to ½ down to ln δ = −1e6."""

import math

import mpmath
import numpy as np
import pytest
from references import close

from tstar.bounds import kl_factor


def compute_exact_factor(delta):
    return float((1 - 2 * delta) * mpmath.log((1 - delta) / delta))


@pytest.mark.parametrize("delta", [math.nextafter(0.5, 0), 0.5 - 1e-9, 0.49, 0.26, 0.25, 0.05, 1e-17, 5e-324])
def test_the_factor_from_delta_matches_mpmath(delta):
    with mpmath.workdps(80):
        assert kl_factor(delta) == close(compute_exact_factor(mpmath.mpf(delta)), 1e-14)


@pytest.mark.parametrize(
    "log", [math.nextafter(-math.log(2), -1), -0.6931472, -0.7, -1.4, -40, -745, -800, -1e6]
)
def test_the_factor_from_log_delta_matches_mpmath(log):
    with mpmath.workdps(80):
        assert kl_factor(log_delta=log) == close(compute_exact_factor(mpmath.exp(log)), 1e-14)


def test_an_array_keeps_its_shape():
    deltas = np.array([[0.1, 0.2, 0.3], [0.4, 0.01, 1e-9]])
    assert kl_factor(deltas).tolist() == [[kl_factor(delta) for delta in row] for row in deltas]
