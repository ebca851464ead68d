"""A user's query, whose alternative is a union of convex sets."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ..array_types import Floats
from ..families import Family, OneParameterFamily
from ..solvers.polyhedron_projection import Polyhedron, get_quadratic_coefficient
from .base import AlternativeSet
from .convex_sets import ConvexSet, Projector, build_convex_sets
from .custom import ListedQuery

_INACTIVE_CONSTRAINT_ERROR = 1e-9  # the relative cost of violating a constraint whose dual is 0


class ConvexQuery(ListedQuery):
    """A query of your own, whose alternatives are given as convex sets.

    Parameters
    ----------
    answers : iterable of hashable
        Every possible answer.
    correct : callable
        ``correct(means)`` returns the correct answers. Under `numba.njit` it runs inside the compiled loop.
    alternative : callable
        ``alternative(means, answer)`` takes a cvxpy expression for the means, and returns the means for which
        the answer is wrong: a list of sets, each of which is a list of cvxpy constraints. If all are linear,
        a simulation converts them once for each answer, and then needs no cvxpy.
    """

    tolerance = 1e-6

    def __init__(
        self,
        answers: Iterable[Hashable],
        correct: Callable[[Floats], Iterable[Hashable]],
        alternative: Callable[[Any, Any], Iterable[Sequence[object]]],  # cvxpy is imported lazily.
    ) -> None:
        super().__init__(answers, correct)
        self._alternative = alternative
        self._polyhedra: dict[tuple[int, int], list[Polyhedron] | None] = {}
        self._cached_sets: tuple[Hashable, list[ConvexSet]] = (None, [])  # with their tangents

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_polyhedra": {}, "_cached_sets": (None, [])}

    def check(self, family: Family, arm_count: int) -> None:
        # Each public function starts here, and `alternative` may read a global that has since changed.
        vars(self).update(self.__getstate__())

    def check_free(self, family: Family) -> None:
        if isinstance(family, OneParameterFamily) and get_quadratic_coefficient(family.kernel) > 0:
            raise ValueError(
                f"the {family.name} divergence is not convex in the mean, so a query cannot give its "
                "alternative as cvxpy constraints: give a CustomQuery a closest-alternative function instead"
            )

    def convert_to_polyhedra(self, answer: int, arm_count: int) -> list[Polyhedron] | None:
        """Return the sets of the alternative to an answer index, or None if a constraint is not linear."""
        cache = self._polyhedra
        if (answer, arm_count) not in cache:
            sets = build_convex_sets(self._alternative, self._answers[answer], arm_count)
            is_linear = not any(convex_set.nonlinear_expressions for convex_set in sets)
            cache[answer, arm_count] = [convex_set.region for convex_set in sets] if is_linear else None
        return cache[answer, arm_count]

    def find_alternatives(
        self, family: OneParameterFamily, means: Floats, weights: Floats, answer: int
    ) -> AlternativeSet:
        self.check_free(family)
        projector = Projector(family, means, weights)
        projections = [convex_set.project(projector) for convex_set in self._get_sets(family, means, answer)]
        shifts = np.reshape(
            [projection.shift for projection in projections if projection.shift is not None], (-1, len(means))
        )
        cost = min((projection.lower_bound for projection in projections), default=np.inf)
        error = _INACTIVE_CONSTRAINT_ERROR + 2 * max(
            (projection.relative_error for projection in projections), default=0.0
        )
        return AlternativeSet(cost, np.broadcast_to(means, shifts.shape), shifts, error)

    def _get_sets(self, family: OneParameterFamily, means: Floats, answer: int) -> list[ConvexSet]:
        """Tangents are kept only while the means are unchanged, so that their number stays small."""
        if (polyhedra := self.convert_to_polyhedra(answer, len(means))) is not None:
            return [ConvexSet(polyhedron, []) for polyhedron in polyhedra]
        key = family, means.tobytes(), answer
        cached_key, sets = self._cached_sets
        if cached_key != key:
            sets = build_convex_sets(self._alternative, self._answers[answer], len(means))
            self._cached_sets = key, sets
        return sets
