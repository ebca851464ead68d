"""What the solvers return, and how they break ties between answers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats
from ..certificate import Mixture
from ..jit.decorators import register_function

TIE_TOLERANCE = 1e-12  # Times this close, relatively, count as equal, and the earlier answer is taken.


class AnswerSolution(NamedTuple):
    """Tᵢ for one correct answer of one instance."""

    time: float
    low: float
    high: float
    weights: Floats | None  # None where storing them for every answer would take K × K numbers
    mixture: Mixture


class BatchSolution(NamedTuple):
    """The first oracle answer of each instance in a flattened batch."""

    answers: np.ndarray  # indices
    times: Floats
    intervals: Floats
    weights: Floats


@register_function
def is_shorter_time[Times: (float, Floats)](time: Times, other_time: Times) -> bool | Booleans:
    """Return whether `time` is below `other_time` by more than the tie tolerance."""
    return time < other_time * (1 - TIE_TOLERANCE)


def to_index_array(answers: Iterable[int]) -> np.ndarray:
    """Return answer indices as int64, or as Python integers if one is too large for that."""
    answers = list(answers)
    return np.array(answers, np.int64 if max(answers, default=0) < 2**63 else object)
