"""T* and its evidence."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..array_types import BoolOrArray, FloatOrArray, Floats
from ..certificate import Certificate
from ..formatting import use_ascii_repr
from ..validation import unwrap_scalar
from .solution import AnswerSolution
from .solver import BatchIndex, Solver
from .weight_constraints import UNCONSTRAINED


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class Oracle:
    """T* and its evidence. For a batch, every attribute has the batch's axes in front.

    Attributes
    ----------
    time : float or ndarray
        T*, the least time of any correct answer.
    weights : ndarray
        w*, oracle weights for `answer`. At T* = 0 or ∞, where all weights are equally good, they are uniform.
    answer : hashable or ndarray
        The first oracle answer.
    interval : tuple
        (low, high) around T*, as the certificate proves it.
    solver : Solver
        The instance, the query and the constraints, with the method that solved them.
    """

    time: FloatOrArray
    weights: Floats
    answer: Any
    interval: tuple[FloatOrArray, FloatOrArray]
    solver: Solver[Any, Any]

    @property
    def converged(self) -> BoolOrArray:
        """Whether the interval closed. If not, T* is only known to lie inside it."""
        low, high = map(np.asarray, self.interval)
        return unwrap_scalar(low >= high * (1 - self.solver.query.tolerance))

    @cached_property
    def times(self) -> dict[Hashable, float] | Any:
        """A dict from each correct answer to its time Tᵢ."""
        return self._map(
            lambda index: {answer: solution.time for answer, solution in self._solve_all(index).items()}
        )

    @cached_property
    def oracle_answers(self) -> tuple[Hashable, ...] | Any:
        """The correct answers whose time is T*, to within the query's tolerance."""
        return self._map(self._list_oracle_answers)

    @cached_property
    def certificate(self) -> Certificate | Any:
        """The evidence for both ends of `interval`."""
        return self._map(self._build_certificate)

    @cached_property
    def corners(self) -> Floats | Any:
        """The vertices of the set of oracle weights for `answer`, a row each.

        Under constraints, on a linear model, and for a user's query with free means,
        only the weights that were found.
        """
        return self._map(lambda index: self._list_vertices(index, self._get_answer(index)))

    @cached_property
    def corners_by_answer(self) -> dict[Hashable, Floats] | Any:
        """A dict from each oracle answer to its vertices. Mixing two answers' weights is not optimal."""
        return self._map(
            lambda index: {
                answer: self._list_vertices(index, answer) for answer in self._list_oracle_answers(index)
            }
        )

    @cached_property
    def reason(self) -> str | Any | None:
        """Why T* is 0 or infinite, or why its interval is open. Otherwise None."""
        return self._map(self._explain_time)

    def _map(self, function: Callable[[BatchIndex], Any]) -> Any:
        results = np.empty(self.solver.instance.shape, object)
        for index in np.ndindex(results.shape):
            results[index] = function(index)
        return results[()]

    def _get_answer(self, index: BatchIndex) -> Hashable:
        return self.answer.item(index) if index else self.answer

    def _find_answer_index(self, answer: Hashable) -> int:
        return self.solver.query.answers(self.solver.instance.n_items).index(answer)

    def _solve_all(self, index: BatchIndex) -> dict[Hashable, AnswerSolution]:
        answers = self.solver.query.answers(self.solver.instance.n_items)
        return {answers[i]: solution for i, solution in self.solver.solve_all_answers(index).items()}

    def _build_certificate(self, index: BatchIndex) -> Certificate:
        answers = self.solver.query.answers(self.solver.instance.n_items)
        solutions = self.solver.solve_certified_answers(index)
        mixtures = {answers[i]: solution.mixture for i, solution in solutions.items()}
        return Certificate(self._get_answer(index), self.weights[index], mixtures)

    def _list_oracle_answers(self, index: BatchIndex) -> tuple[Hashable, ...]:
        max_time = np.asarray(self.time)[index] * (1 + self.solver.query.tolerance)
        first = self._get_answer(index)
        solutions = self._solve_all(index).items()
        return tuple(answer for answer, solution in solutions if solution.time <= max_time or answer == first)

    def _list_vertices(self, index: BatchIndex, answer: Hashable) -> Floats:
        is_degenerate = np.asarray(self.time)[index] in (0, np.inf)
        weights = self.weights[index]
        if answer != self._get_answer(index) and not is_degenerate:
            weights = self.solver.compute_weights(index, self._find_answer_index(answer))
        if self.solver.constraints is not UNCONSTRAINED:
            return weights[np.newaxis]
        if is_degenerate:
            return np.eye(len(weights))
        return self.solver.list_vertices(index, self._find_answer_index(answer), weights)

    def _explain_time(self, index: BatchIndex) -> str | None:
        time = np.asarray(self.time)[index]
        if not np.asarray(self.converged)[index]:
            return "the interval did not close, so T* is only known to lie inside it"
        if time == 0:
            return self.solver.explain_zero_time(index)
        if time < np.inf:
            return None
        if self.solver.constraints.constraints is not None:
            # Uniform weights have a positive rate exactly when the unconstrained time is finite.
            shape = self.weights.shape
            if self.solver.compute_rates(np.full(shape, 1 / shape[-1])).reshape(shape[:-1])[index] > 0:
                return "the constraints allow no pull that tells the truth from some alternative"
        return self.solver.explain_infinite_time(index, self._find_answer_index(self._get_answer(index)))

    def __repr__(self) -> str:
        if shape := self.solver.instance.shape:
            return f"Oracle(batch of shape {shape}, time={self.time})"
        reason = f", reason={self.reason!r}" if self.reason else ""
        weights = np.array2string(self.weights, precision=4, separator=", ")
        solution = f"time={self.time:.10g}, answer={self.answer!r}, weights={weights}"
        return f"Oracle({solution}, interval={self.interval}{reason})"
