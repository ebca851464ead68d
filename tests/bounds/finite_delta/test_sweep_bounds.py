"""A sweep over queries gives the bounds of separate calls."""

import numpy as np
import pytest

from tstar.bounds import AnyLowArm, Bernoulli, BestArm, LatentModel, lower_bound
from tstar.bounds.finite_delta.lower_bound import compute_lower_bounds

MODEL = LatentModel(
    np.random.default_rng(0).random((4, 3)) ** 4,
    Bernoulli(),
    context=[[1, 0], [0.5, 0.5], [0.2, 0.8], [0, 1]],
)


@pytest.mark.parametrize("instance", [MODEL.instance(1, 0), MODEL.instance(2).free()], ids=["latent", "free"])
@pytest.mark.parametrize("query_type", [BestArm, AnyLowArm])
def test_sweep_equals_separate_calls(instance, query_type):
    queries = list(map(query_type, np.linspace(0.01, 0.9, 9)))
    deltas = [0.1, 1e-5]
    expected = [lower_bound(instance, query, deltas).value for query in queries]
    np.testing.assert_array_equal(compute_lower_bounds(instance, queries, deltas), expected)
