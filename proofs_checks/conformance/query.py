"""A query's answers, pieces and oracle must describe the same alternative."""

from typing import cast

import numpy as np

from ...bounds import Bandit, OneParameterFamily, Query, characteristic_time
from ...bounds.array_types import Floats
from ...bounds.queries.base import resolve_query

_PROBE_COUNT = 500
_PROBE_DISTANCE = 1e-3  # relative to a point's distance from the means
_TOLERANCE_FACTOR = 1000  # times `Query.tolerance`


def assert_query_conforms(query: Query, bandit: Bandit, *, seed: int = 0) -> None:
    """Check a query's answers, closest alternatives and T* against each other, on one bandit.

    Each closest point must be next to means where the answer is wrong, and no sampled alternative may be
    closer. If the query has its own oracle, its T* must equal that of cutting planes over its pieces.

    Parameters
    ----------
    query : Query
        The query to check. Its alternatives must have an interior, so they cannot be confined to a subspace.
    bandit : Bandit
        Means for which T* is positive and finite.
    seed : int, default 0
        The seed of the weights and of the sampled alternatives.

    Raises
    ------
    AssertionError
        Naming the property that fails.
    """
    query = resolve_query(query, bandit)
    rng = np.random.default_rng(seed)
    answers = query.answers(bandit.n_arms)
    correct = query.list_correct(bandit.means)
    np.testing.assert_equal(query.count_correct(bandit.means), len(correct), "count_correct")
    indices, mask = query.tabulate_answers(bandit.means)
    np.testing.assert_equal(
        [indices[column] for column in np.flatnonzero(mask).tolist()], correct, "tabulate_answers"
    )
    for answer in correct:
        np.testing.assert_equal(answers.index(answers[answer]), answer, "answers.index")
        np.testing.assert_equal(
            int(query.decode_answers(query.encode_answer(answer, bandit.n_arms))), answer, "decode_answers"
        )
        np.testing.assert_equal(bool(query.is_correct(bandit.means, answer)), True, "is_correct")
        _check_pieces(query, bandit, answer, rng.dirichlet(np.full(bandit.n_arms, 5)), rng)
    oracle = characteristic_time(bandit, query)
    if not oracle.converged:
        raise AssertionError(f"the interval {oracle.interval} around T* did not close")
    reference = characteristic_time(bandit, query, method="cutting-planes")
    np.testing.assert_allclose(oracle.time, reference.time, _TOLERANCE_FACTOR * query.tolerance, err_msg="T*")


def _check_pieces(
    query: Query, bandit: Bandit, answer: int, weights: Floats, rng: np.random.Generator
) -> None:
    family, means = cast(OneParameterFamily, bandit.family), bandit.means
    tolerance = _TOLERANCE_FACTOR * query.tolerance
    alternatives = query.find_alternatives(family, means, weights, answer)
    costs = alternatives.compute_gradients(family, means) @ weights
    np.testing.assert_allclose(
        costs.min(), alternatives.cost, tolerance, err_msg="the cost must be gradient · weights"
    )

    def sample_alternatives(center: Floats, radius: float) -> Floats:
        probes = np.clip(center + radius * rng.normal(size=(_PROBE_COUNT, len(means))), *family.mean_range)
        return probes[~query.is_correct(probes, answer)]

    for point in alternatives.anchors + alternatives.shifts:
        distance = abs(point - means).max()
        if not len(
            sample_alternatives(point + _PROBE_DISTANCE * (point - means), _PROBE_DISTANCE * distance)
        ):
            raise AssertionError(f"the answer is correct all around its alternative {point.tolist()}")
        probes = np.vstack([sample_alternatives(center, distance / 3) for center in (point, means)])
        if len(probes) and (costs := family.divergence(means, probes) @ weights).min() < alternatives.cost * (
            1 - tolerance
        ):
            raise AssertionError(
                f"the alternative {probes[costs.argmin()].tolist()} costs {costs.min():.6g} at the weights "
                f"{weights.tolist()}, less than the query's closest one at {alternatives.cost:.6g}"
            )
