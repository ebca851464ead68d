"""A user's query, given by its correct answers and its closest alternative."""

import copy
import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numba.extending import is_jitted
from numpy.typing import ArrayLike

from ..array_types import Booleans, Floats
from ..certificate import Mixture
from ..families import Family, OneParameterFamily
from ..families.one_parameter import OneParameterKernel
from ..jit.callback import Callback
from ..jit.decorators import compile_entry_point
from ..jit.user_function import get_interpreted_function
from ..validation import to_float_array
from .answer_table import RaggedColumn, create_answer_columns, create_answer_table, get_ragged_answer
from .base import AlternativeSet, Query
from .buffers import AnswerBuffer, PieceBuffer, compute_point_cost
from .compiled_functions import bind_closest, bind_correct

_PROBE_COUNT = 20
_PROBE_DISTANCE = 1e-3  # relative to the point, and far above the error of a numerical solver


class ListedQuery(Query):
    """A query whose answers a user lists, with a function that returns the correct ones."""

    def __init__(self, answers: Iterable[Hashable], correct: Callable[[Floats], Iterable[Hashable]]) -> None:
        self._answers = tuple(answers)
        self._indices = {answer: index for index, answer in enumerate(self._answers)}
        self._correct = correct
        if not self._answers or len(self._indices) < len(self._answers):
            raise ValueError("answers must list each possible answer exactly once")
        self._answer_table = create_answer_table(self._answers) if _is_compilable(correct) else None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self._answers)} answers)"

    def answers(self, arm_count: int) -> Sequence[Hashable]:
        return self._answers

    @property
    def interpreted(self) -> bool:
        """Whether a simulation calls one of the query's functions in Python at every step."""
        return self._answer_table is None

    def bind_correct(self, buffer: AnswerBuffer) -> Callback | None:
        """Return a compiled callback that fills `buffer`, or None if `correct` runs in Python."""
        return self._answer_table and bind_correct(self._correct, self._answer_table, buffer)

    def correct(self, means: Floats) -> Booleans:
        function = get_interpreted_function(self._correct)
        mask = np.zeros((*means.shape[:-1], len(self._answers)), bool)
        for index in np.ndindex(means.shape[:-1]):
            mask[*index, self._call_correct(function, means[index])] = True
        return mask

    def list_correct(self, means: Floats) -> list[int]:
        return self._call_correct(get_interpreted_function(self._correct), means)

    def _call_correct(self, function: Callable[[Floats], Iterable[Hashable]], means: Floats) -> list[int]:
        result = function(means.copy())
        if isinstance(result, str) or not isinstance(result, Iterable):
            raise ValueError(f"correct must return a list of the correct answers, but returned {result!r}")
        indices = set()
        for answer in map(_convert_to_tuples, result):
            if not isinstance(answer, Hashable) or answer not in self._indices:
                raise ValueError(f"correct returned {answer!r}, which is not one of the query's answers")
            indices.add(self._indices[answer])
        if not indices:
            raise ValueError(f"correct returned no answer for the means {means.tolist()}")
        return sorted(indices)

    def check_alternatives(self, family: Family, means: Floats, mixture: Mixture, answer: int) -> None:
        # A point on the boundary may keep the answer correct, but then a point near it has other answers.
        true_mask = self.correct(means)
        directions = np.random.default_rng(0).normal(size=(_PROBE_COUNT, len(means)))
        directions[:3] = [[0], [1], [-1]]

        def has_same_answers(probe: Floats) -> bool:
            try:
                return bool((self.correct(np.clip(probe, *family.mean_range)) == true_mask).all())
            except ValueError:  # `correct` need have no answer on a boundary, or outside the model.
                return False

        for point in mixture.points(means):
            step = _PROBE_DISTANCE * (abs(point - means).max() + abs(point).max() or 1)
            if all(
                map(
                    has_same_answers,
                    [point, *(point + _PROBE_DISTANCE * (point - means) + step * directions)],
                )
            ):
                raise ValueError(
                    f"the query gives {point.tolist()} as an alternative to {self._answers[answer]!r}, "
                    "but that answer is correct there and all around it"
                )


class CustomQuery(ListedQuery):
    """A query of your own, given by its closest alternative.

    Parameters
    ----------
    answers : iterable of hashable
        Every possible answer.
    correct : callable
        ``correct(means)`` returns a list of the correct answers. An array or a list may stand for a tuple.
    closest : callable, optional
        ``closest(means, weights, answer)`` returns the means λ that minimize Σ weights·d(means, λ) among
        those where the answer is wrong, boundary included. It may return or yield one point for each piece
        of the alternative, and none if the answer is never wrong. Latent models do not need it.

    Notes
    -----
    A function that is decorated with `numba.njit` runs inside the compiled loop, with checked indices,
    unless it is a generator. If the answers are tuples of different lengths, a compiled `closest` receives
    each as an array.
    """

    def __init__(
        self,
        answers: Iterable[Hashable],
        correct: Callable[[Floats], Iterable[Hashable]],
        closest: Callable[[Floats, Floats, Any], ArrayLike | Iterator[ArrayLike]] | None = None,
    ) -> None:
        super().__init__(answers, correct)
        self._closest = closest
        self._answer_columns = create_answer_columns(self._answers) if _is_compilable(closest) else None

    @property
    def interpreted(self) -> bool:
        return super().interpreted or self._answer_columns is None

    def bind_closest(self, family: OneParameterFamily, buffer: PieceBuffer) -> Callback | None:
        """Return a compiled callback that fills `buffer`, or None if `closest` runs in Python."""
        if self._closest is None or self._answer_columns is None:
            return None
        return bind_closest(self._closest, self._answer_columns, family, buffer)

    def check_free(self, family: Family) -> None:
        if self._closest is None:
            raise ValueError("with free means, a CustomQuery needs its closest function")

    def find_alternatives(
        self, family: OneParameterFamily, means: Floats, weights: Floats, answer: int
    ) -> AlternativeSet:
        assert self._closest
        field = "the result of closest"
        columns = self._answer_columns
        argument = (
            get_ragged_answer(columns, answer) if isinstance(columns, RaggedColumn) else self._answers[answer]
        )
        result = get_interpreted_function(self._closest)(means.copy(), weights.copy(), argument)
        if isinstance(result, Iterator):
            result = list(map(copy.copy, result))  # A generator may yield one array that it keeps changing.
        points = to_float_array(field, result)
        if not points.size:
            return AlternativeSet(np.inf, np.empty((0, len(means))), np.empty((0, len(means))))
        if points.ndim not in (1, 2) or points.shape[-1] != len(means):
            raise ValueError(
                f"{field} has shape {points.shape}, but must hold a mean for each of {len(means)} arms"
            )
        points = points.copy()
        rows = points.reshape(-1, len(means))
        cost = _compute_min_cost(family.kernel, means.copy(), weights.copy(), rows)
        family.check_means(field, points)
        return AlternativeSet(cost, rows, np.zeros(rows.shape))


def _is_compilable(function: Any) -> bool:
    """numba never frees an array that a generator yields to compiled code, so generators run in Python."""
    return is_jitted(function) and not inspect.isgeneratorfunction(function.py_func)


def _convert_to_tuples(answer: Any) -> Any:
    """Compiled code cannot build a tuple of varying length, so an array or a list stands for one."""
    if isinstance(answer, np.ndarray | np.generic):
        answer = answer.tolist()
    return tuple(map(_convert_to_tuples, answer)) if isinstance(answer, list | tuple) else answer


@compile_entry_point
def _compute_min_cost(family: OneParameterKernel, means: Floats, weights: Floats, points: Floats) -> float:
    min_cost = np.inf
    for row in range(len(points)):
        min_cost = min(min_cost, compute_point_cost(family, means, weights, points[row]))
    return min_cost
