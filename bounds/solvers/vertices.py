"""The vertices of a latent instance's set of oracle weights."""

import math
from itertools import combinations

import numpy as np

from ..array_types import Floats

_TOLERANCE = (
    1e-9  # A slack or singular value below this is 0: rows are scaled to 1, and the LP's gap is 1e-11.
)
_DEDUPLICATION_DIGITS = 8  # one digit coarser than `_TOLERANCE`
_MAX_BASIS_COUNT = 200_000


def enumerate_optimal_vertices(divergences: Floats, masses: Floats, time: float) -> Floats:
    """Return the vertices of the covering LP's optimal face.

    Parameters
    ----------
    divergences : ndarray of shape (alternatives, arms)
        The LP's finite rows.
    masses : ndarray of shape (alternatives,)
        An optimal mixture over those rows.
    time : float
        The LP's optimum.

    Returns
    -------
    ndarray of shape (vertices, arms)
        Weights, in descending lexicographic order.
    """
    arm_count = divergences.shape[1]
    rates = divergences * time
    # By complementary slackness, only arms with a tight dual constraint have weight, and rows with mass bind.
    support = np.flatnonzero(masses @ rates >= 1 - _TOLERANCE)
    rates = rates[:, support]
    row_scales = np.maximum(rates.max(axis=1, keepdims=True), 1)
    matrix = np.vstack([rates / row_scales, np.eye(len(support))])
    lower_bounds = np.append(1 / row_scales, np.zeros(len(support)))
    binding = np.flatnonzero(masses > 0)
    equality_matrix = np.vstack([matrix[binding], np.ones(len(support))])
    equality_values = np.append(lower_bounds[binding], 1)

    _, singular_values, right_vectors = np.linalg.svd(equality_matrix)
    null_space = right_vectors[np.count_nonzero(singular_values > _TOLERANCE * singular_values[0]) :].T
    dimension = null_space.shape[1]
    origin = np.linalg.lstsq(equality_matrix, equality_values, rcond=_TOLERANCE)[0]
    slopes = matrix @ null_space
    slack = matrix @ origin - lower_bounds
    facets = np.flatnonzero(abs(slopes).max(axis=1, initial=0) > _TOLERANCE)
    if math.comb(len(facets), dimension) > _MAX_BASIS_COUNT:
        raise ValueError(f"the oracle weights form a set of dimension {dimension}, too large to list")
    vertices = {}
    for basis in map(list, combinations(facets, dimension)):
        if basis and np.linalg.matrix_rank(slopes[basis], tol=_TOLERANCE) < dimension:
            continue
        step = np.linalg.solve(slopes[basis], -slack[basis])
        if (slack + slopes @ step >= -_TOLERANCE).all():
            vertex = np.zeros(arm_count)
            vertex[support] = np.maximum(origin + null_space @ step, 0)
            vertices.setdefault(tuple(vertex.round(_DEDUPLICATION_DIGITS)), vertex)
    return np.array([vertices[key] for key in sorted(vertices, reverse=True)]).reshape(-1, arm_count)
