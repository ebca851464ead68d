"""T* for the families whose arms have a shape. Each instance of a batch has its own kernel."""

from functools import cached_property
from typing import Any, cast

import numpy as np

from ..array_types import Floats
from ..families import Family
from ..families.profile import ProfileFamily
from ..models.base import Instance
from ..queries import AnyLowArm, BestArm, CompiledQuery, MinimumThreshold, Query, Thresholding, TopM
from ..queries.low_arm_base import ThresholdQuery
from ..solvers.workspace import allocate_workspace
from ..validation import MACHINE_EPSILON
from .compiled_solver import solve_with_kernel
from .cutting_plane_solver import solve_by_cutting_planes
from .solution import AnswerSolution
from .solver import BatchIndex, Solver
from .tangent_oracle import TangentOracleKernel
from .weight_constraints import UNCONSTRAINED, WeightConstraints

_SUPPORTED_QUERIES = (BestArm, TopM, Thresholding, MinimumThreshold, AnyLowArm)
_MIN_END_DISTANCE = 1e-12  # relative to the range; a shift to a closer threshold may round to the end
_SOLVER_TOLERANCE = 1e-12
_ROUNDING_MARGIN = 1e-12  # covers the error of the iterations inside a profile divergence


def check_profile_query(query: Query, family: Family) -> None:
    """Raise a ValueError unless each piece of `query` moves single arms or a pair, by a resolvable shift."""
    if type(query) not in _SUPPORTED_QUERIES:
        names = ", ".join(each.__name__ for each in _SUPPORTED_QUERIES)
        raise ValueError(f"the {family.name} family serves the queries {names}, but the query is {query!r}")
    if isinstance(query, ThresholdQuery):
        low, high = family.mean_range
        if min(query.threshold - low, high - query.threshold) < _MIN_END_DISTANCE * (high - low):
            raise ValueError(
                f"threshold is {query.threshold!r}, but double precision needs it at least "
                f"{_MIN_END_DISTANCE:g} of the range [{low:g}, {high:g}] away from both ends"
            )


def create_profile_kernel(query: CompiledQuery, tolerance: float) -> Any:
    """Return the query's kernel. Only that of `TopM` has an oracle that a profile kernel cannot serve."""
    if isinstance(query, BestArm):
        _, epsilon, sign = query.ranking
        return TangentOracleKernel(query=query.kernel, epsilon=epsilon, sign=sign, tolerance=tolerance)
    return query.kernel


class ProfileSolver(Solver[Instance, CompiledQuery]):
    def __init__(
        self, instance: Instance, query: Query, constraints: WeightConstraints, method: str, rounds: int
    ) -> None:
        check_profile_query(query, instance.family)
        super().__init__(instance, cast(CompiledQuery, query), constraints)
        self._method = method
        self._rounds = rounds

    @cached_property
    def family(self) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """The true arms of a single instance."""
        assert not self.instance.shape
        return cast(ProfileFamily, self.instance.family).create_profile(self.instance.means)

    def select_member(self, index: BatchIndex) -> ProfileSolver:
        """Return the solver of one instance of the batch."""
        if not index:
            return self
        member = ProfileSolver(self.instance[index], self.query, self.constraints, self._method, self._rounds)
        if index in self._solutions:
            member._solutions[()] = self._solutions[index]
        return member

    def _solve_all_answers(self, instance: Instance) -> dict[int, AnswerSolution]:
        profile: Any = cast(ProfileFamily, instance.family).create_profile(instance.means)
        means, query = instance.means, self.query
        has_oracle = self._method == "auto" and self.constraints is UNCONSTRAINED and type(query) is not TopM
        kernel = create_profile_kernel(query, _SOLVER_TOLERANCE)
        margin = self._compute_margin(instance)
        solutions = {}
        for answer in query.list_correct(means):
            if has_oracle:
                workspace = allocate_workspace(kernel.get_capacity(len(means)), len(means))
                code = query.encode_answer(answer, len(means))
                solution = solve_with_kernel(kernel, profile.kernel, means, code, 0.0, workspace)
                weights = (
                    workspace.weights if 0 < solution.time < np.inf else np.full(len(means), 1 / len(means))
                )
                solution = solution._replace(weights=weights)
            else:
                solution = solve_by_cutting_planes(
                    profile, means, query, answer, self.constraints, self._rounds
                )
            solutions[answer] = solution._replace(
                low=solution.low / (1 + margin), high=solution.high * (1 + margin)
            )
        return solutions

    def _compute_margin(self, instance: Instance) -> float:
        """A shift's rounding error is amplified where a threshold is near an end of the range."""
        if not isinstance(self.query, ThresholdQuery):
            return _ROUNDING_MARGIN
        low, high = instance.family.mean_range
        shifts = self.query.threshold - instance.means
        distances = abs(np.where(shifts > 0, high, low) - self.query.threshold)
        return _ROUNDING_MARGIN + 16 * MACHINE_EPSILON * float((abs(shifts) / distances).max())

    def compute_rates(self, weights: Floats) -> Floats:
        shape = self.instance.shape
        if not shape:
            return super().compute_rates(weights)
        rows = weights.reshape(-1, weights.shape[-1])
        members = np.broadcast_to(np.arange(np.prod(shape)).reshape(shape), weights.shape[:-1]).reshape(-1)
        rates = np.empty(len(rows))
        for member, index in enumerate(np.ndindex(shape)):
            rates[members == member] = self.select_member(index).compute_rates(rows[members == member])
        return rates

    def list_vertices(self, index: BatchIndex, answer: int, weights: Floats) -> Floats:
        return Solver.list_vertices(self.select_member(index), (), answer, weights)
