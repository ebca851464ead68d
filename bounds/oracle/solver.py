"""The base class of the solvers for T*."""

from abc import ABC, abstractmethod
from typing import cast

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..families import OneParameterFamily
from ..models.base import Instance
from ..queries import Query
from .solution import AnswerSolution, BatchSolution, is_shorter_time, to_index_array
from .weight_constraints import WeightConstraints

type BatchIndex = tuple[int, ...]

# Limits on solving for every correct answer, where that would only tighten a bound
MAX_LISTED_SIZE = 40_000  # correct answers times arms
_MAX_LISTED_ANSWERS = 64  # if each takes a call from Python


class Solver[InstanceType: Instance, QueryType: Query](ABC):
    """An instance or a batch of them, a query and constraints, with a method that computes T* for them."""

    def __init__(self, instance: InstanceType, query: QueryType, constraints: WeightConstraints) -> None:
        self.instance = instance
        self.query = query
        self.constraints = constraints
        self._solutions: dict[BatchIndex, dict[int, AnswerSolution]] = {}

    @property
    def family(self) -> OneParameterFamily:
        """The family of free means, which was checked when the solver was chosen."""
        return cast(OneParameterFamily, self.instance.family)

    def solve_best_answers(self) -> BatchSolution:
        """Solve every instance of the batch for its first oracle answer."""
        rows = []
        for index in np.ndindex(self.instance.shape):
            solutions = self.solve_all_answers(index)
            min_time = min(solution.time for solution in solutions.values())
            answer, best = next(
                item for item in solutions.items() if not is_shorter_time(min_time, item[1].time)
            )
            low = min(solution.low for solution in solutions.values())
            rows.append((answer, best.time, (low, best.high), best.weights))
        answers, *columns = zip(*rows, strict=True)
        return BatchSolution(to_index_array(answers), *map(np.array, columns))

    @abstractmethod
    def _solve_all_answers(self, instance: InstanceType) -> dict[int, AnswerSolution]: ...

    def solve_all_answers(self, index: BatchIndex) -> dict[int, AnswerSolution]:
        """Solve one instance of the batch for each correct answer, on first use."""
        if index not in self._solutions:
            self._solutions[index] = self._solve_all_answers(self.get_instance(index))
        return self._solutions[index]

    def solve_certified_answers(self, index: BatchIndex) -> dict[int, AnswerSolution]:
        """Solve one instance of the batch for each answer that its certificate must cover."""
        return self.solve_all_answers(index)

    def can_list_times(self, answer_counts: Floats) -> Booleans:
        """Return where `list_lower_times` is affordable for an instance with that many correct answers."""
        return answer_counts <= min(_MAX_LISTED_ANSWERS, MAX_LISTED_SIZE / self.instance.n_arms)

    def list_lower_times(self, rows: Integers, width: int) -> Floats:
        """Return the low end of each correct answer's Tᵢ in `rows` of the flattened batch, padded with 0."""
        times = np.zeros((len(rows), width))
        item_means = self.instance.item_means.reshape(-1, self.instance.n_items)
        for row_times, row in zip(times, rows.tolist(), strict=True):
            solutions = self.solve_all_answers(tuple(map(int, np.unravel_index(row, self.instance.shape))))
            for column, answer in enumerate(self.query.list_correct(item_means[row])):
                row_times[column] = solutions[answer].low
        return times

    def list_query_values(self, name: str, rows: Integers) -> Floats:
        """Return a field of the query for `rows` of the flattened batch."""
        return np.full(len(rows), getattr(self.query, name))

    def get_instance(self, index: BatchIndex) -> InstanceType:
        return self.instance[index] if index else self.instance

    def compute_weights(self, index: BatchIndex, answer: int) -> Floats:
        """Return oracle weights for a correct answer whose time is positive and finite."""
        return np.asarray(self.solve_all_answers(index)[answer].weights)

    def compute_rates(self, weights: Floats) -> Floats:
        """Return the closest alternative's cost under `weights`, maximized over the correct answers."""
        arm_count = self.instance.n_arms
        means = np.broadcast_to(self.instance.means, weights.shape).reshape(-1, arm_count)
        return self.query.compute_rates(self.family, means, weights.reshape(-1, arm_count))

    def list_vertices(self, index: BatchIndex, answer: int, weights: Floats) -> Floats:
        """Return the vertices of the set of unconstrained oracle weights, given one member `weights`."""
        instance = self.get_instance(index)
        return self.query.list_vertices(self.family, instance.means, answer, weights)

    def explain_zero_time(self, index: BatchIndex) -> str:
        return "there is no alternative: the answer is correct in every model"

    def explain_infinite_time(self, index: BatchIndex, answer: int) -> str:
        return self.query.boundary
