"""The entry points for T*, and the selection of a solver."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import FloatOrArray
from ..families.profile import ProfileFamily
from ..labels import mark_index
from ..models.base import Instance, validate_instance
from ..models.latent_instance import LatentInstance
from ..models.linear_bandit import LinearBandit
from ..queries import CompiledQuery, Query
from ..queries.base import resolve_query
from ..validation import unwrap_scalar, validate_choice, validate_integer
from .compiled_solver import CompiledSolver
from .cutting_plane_solver import MAX_ITERATIONS, CuttingPlaneSolver
from .latent_solver import LatentSolver
from .linear_solver import LinearSolver
from .profile_solver import ProfileSolver
from .result import Oracle
from .solver import Solver
from .weight_constraints import UNCONSTRAINED, WeightConstraints, validate_constraints, validate_weights


def characteristic_time(
    instance: Instance,
    query: Query | None = None,
    *,
    share: float | None = None,
    costs: ArrayLike | None = None,
    constraints: tuple[ArrayLike, ArrayLike] | None = None,
    method: str = "auto",
    rounds: int = MAX_ITERATIONS,
) -> Oracle:
    """Compute T*: as δ → 0, the fewest pulls that any δ-correct algorithm needs for each unit of ln(1/δ).

    1/T* is the maximum, over correct answers and weights w, of the least Σₐ wₐ d(μₐ, λₐ) over the
    alternatives λ to that answer.

    Parameters
    ----------
    instance : Bandit, LinearBandit or LatentInstance
        One instance, or a batch.
    query : Query, optional
        By default the model's own, which is ``BestArm()`` unless it was given another.
    share : float, optional
        Fixes the weight β of the answered arm, for a `BestArm` query.
    costs : array_like, optional
        The cost of a pull of each arm. The time is then a total cost.
    constraints : tuple of array_like, optional
        ``(A, b)`` allows only weights with ``A @ w <= b``.
    method : {"auto", "cutting-planes"}
        With free means, "cutting-planes" bypasses the query's own oracle.
    rounds : int
        The largest number of cutting-plane iterations.

    Returns
    -------
    Oracle
        T*, the oracle weights, and a certified interval.

    Examples
    --------
    >>> characteristic_time(Bandit([1, 0])).time
    8.0
    """
    query = resolve_query(query, validate_instance(instance))
    solver = _select_solver(
        instance, query, validate_constraints(instance, query, share, costs, constraints), method, rounds
    )
    indices, times, intervals, weights = solver.solve_best_answers()
    answers, shape = query.answers(instance.n_items), instance.shape
    if not shape:
        answer = mark_index(answers[indices.item()]) if instance.item_names else answers[indices.item()]
        return Oracle(times.item(), weights[0], answer, (intervals.item(0), intervals.item(1)), solver)
    if not isinstance(answers, range):
        distinct, inverse = np.unique(indices, return_inverse=True)
        indices = np.fromiter((answers[index] for index in distinct.tolist()), object)[inverse]
    low, high = intervals.T.reshape(2, *shape)
    return Oracle(
        times.reshape(shape), weights.reshape(*shape, -1), indices.reshape(shape), (low, high), solver
    )


def allocation_time(instance: Instance, query: Query | None = None, *, weights: ArrayLike) -> FloatOrArray:
    """Compute the time of fixed proportions, for the correct answer that suits them best.

    Parameters
    ----------
    instance : Bandit, LinearBandit or LatentInstance
        One instance, or a batch.
    query : Query, optional
        By default the model's own.
    weights : array_like
        An entry for each arm, scaled here to sum to 1. Leading axes make a batch.

    Returns
    -------
    float or ndarray
        The reciprocal of the closest alternative's cost.
    """
    query = resolve_query(query, validate_instance(instance))
    weights = validate_weights(instance, weights)
    rates = _select_solver(instance, query, UNCONSTRAINED, "auto", MAX_ITERATIONS).compute_rates(weights)
    with np.errstate(divide="ignore", over="ignore"):
        return unwrap_scalar(1 / rates.reshape(weights.shape[:-1]))


def _select_solver(
    instance: Instance, query: Query, constraints: WeightConstraints, method: str, rounds: int
) -> Solver[Any, Any]:
    if method != "auto":
        validate_choice("method", method, ("auto", "cutting-planes"))
    if isinstance(instance, LatentInstance):
        return LatentSolver(instance, query, constraints)
    if isinstance(instance, LinearBandit):
        assert isinstance(query, CompiledQuery)
        return LinearSolver(instance, query, constraints)
    if isinstance(instance.family, ProfileFamily):
        return ProfileSolver(instance, query, constraints, method, validate_integer("rounds", rounds))
    instance.family.check_free()
    query.check_free(instance.family)
    if (
        method == "auto"
        and isinstance(query, CompiledQuery)
        and query.has_oracle
        and constraints.has_only_share
    ):
        return CompiledSolver(instance, query, constraints)
    return CuttingPlaneSolver(instance, query, constraints, validate_integer("rounds", rounds))
