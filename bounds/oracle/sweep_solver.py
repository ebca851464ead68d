"""Many queries about one instance, presented as one batch."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..families import OneParameterFamily
from ..models.bandit import Bandit
from ..models.base import Instance
from ..models.latent_instance import LatentInstance
from ..queries import AnyLowArm, BestArm, CompiledQuery, MinimumThreshold, Query
from .compiled_solver import CompiledSolver, solve_batch
from .latent_solver import LatentSolver
from .solution import AnswerSolution
from .solver import BatchIndex
from .weight_constraints import UNCONSTRAINED

_MAX_MEAN_COUNT = 500_000  # in the batch. With more arms, the solver's time exceeds that of a call.


def create_sweep_solver(
    instance: Instance, queries: Sequence[Query]
) -> SweepSolver | LatentSweepSolver | None:
    """Return a solver whose batch has a row for each query, or None if there is none for these."""
    kinds = {(type(query), getattr(query, "minimize", None)) for query in queries}
    if (
        len(kinds) != 1
        or type(queries[0]) not in (BestArm, AnyLowArm, MinimumThreshold)
        or not isinstance(instance.family, OneParameterFamily)
    ):
        return None
    max_size = _MAX_MEAN_COUNT / len(queries)
    if isinstance(instance, Bandit) and instance.n_arms <= max_size:
        return SweepSolver(instance, cast(Sequence[CompiledQuery], queries))
    if isinstance(instance, LatentInstance) and instance.state_means.size <= max_size:
        return LatentSweepSolver(instance, queries)
    return None


class LatentSweepSolver(LatentSolver):
    """Row i of the batch has `queries[i]`. They have the same answers."""

    def __init__(self, instance: LatentInstance, queries: Sequence[Query]) -> None:
        batch = instance.replace(means=np.tile(instance.state_means, (len(queries), 1, 1)))
        super().__init__(batch, queries[0], UNCONSTRAINED)
        self._single_instance = instance
        self._queries = queries
        self._correct = np.array([query.correct(instance.state_means) for query in queries])

    def tabulate_answers(self, instance: LatentInstance) -> tuple[Sequence[int], Booleans]:
        return range(self._correct.shape[-1]), self._correct

    def solve_all_answers(self, index: BatchIndex) -> dict[int, AnswerSolution]:
        solver = LatentSolver(self._single_instance, self._queries[index[0]], UNCONSTRAINED)
        return solver.solve_all_answers(())

    def compute_lower_ends(self) -> Floats:
        """Return the low end of the interval around each query's T*."""
        return self.solve_best_answers().intervals[:, 0]


class SweepSolver(CompiledSolver):
    """Row i of the batch has `queries[i]`. They differ in one number, and their answers are scalars."""

    def __init__(self, instance: Bandit, queries: Sequence[CompiledQuery]) -> None:
        batch = instance.replace(means=np.tile(instance.means, (len(queries), 1)))
        super().__init__(batch, queries[0], UNCONSTRAINED)
        self._bandit = instance
        self._queries = queries

    def list_query_values(self, name: str, rows: Integers) -> Floats:
        return np.array([getattr(self._queries[row], name) for row in rows.tolist()])

    def solve_all_answers(self, index: BatchIndex) -> dict[int, AnswerSolution]:
        return CompiledSolver(self._bandit, self._queries[index[0]], UNCONSTRAINED).solve_all_answers(())

    def compute_lower_ends(self) -> Floats:
        """Return the low end of the interval around each query's T*."""
        return self._solve_queries(np.arange(len(self._queries)), 0)[0][:, 0]

    def list_lower_times(self, rows: Integers, width: int) -> Floats:
        return self._solve_queries(rows, width)[1]

    def _solve_queries(self, rows: Integers, width: int) -> tuple[Floats, Floats]:
        means = self.instance.means[:1]
        family = self.family.kernel
        time = np.empty(1)
        weights = np.empty(means.shape)
        intervals = np.empty((len(rows), 1, 2))
        lower_times = np.zeros((len(rows), 1, width))
        for row, interval, row_times in zip(rows.tolist(), intervals, lower_times, strict=True):
            solve_batch(self._queries[row].kernel, family, means, 0.0, time, interval, weights, row_times)
        return intervals[:, 0], lower_times[:, 0]
