"""The arrays through which the compiled loop exchanges arguments and results with a user's query."""

from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..jit import part
from ..jit.array_ops import argmax, copy_into
from ..jit.decorators import register_function

_MAX_ANSWERS = 100_000  # correct at once
_MIN_PIECE_CAPACITY = 256


@part
class AnswerBuffer(NamedTuple):
    """The encoded answers that are correct for `means`."""

    means: Floats
    answers: Integers
    length: Integers
    is_filled: Booleans

    def insert_index(self, index: int) -> None:
        """Add an answer index unless it is present, and keep the indices in ascending order."""
        row = self.length[0]
        while row > 0 and self.answers[row - 1, 0] > index:
            row -= 1
        if row == len(self.answers) or (row > 0 and self.answers[row - 1, 0] == index):
            return
        self.length[0] = min(self.length[0] + 1, len(self.answers))
        for later_row in range(self.length[0] - 1, row, -1):
            self.answers[later_row, 0] = self.answers[later_row - 1, 0]
        self.answers[row, 0] = index


@part
class PieceBuffer(NamedTuple):
    """The pieces of the alternative to `answer`, with each closest point at anchors + shifts."""

    means: Floats
    weights: Floats  # positive, with sum 1
    answer: Integers
    costs: Floats
    anchors: Floats
    shifts: Floats
    length: Integers
    is_filled: Booleans

    def add_piece(self, cost: float, anchors: Floats, shifts: Floats) -> None:
        """Add a piece of finite cost. If the buffer is full, the farthest piece is dropped."""
        row = self.length[0] if self.length[0] < len(self.costs) else argmax(self.costs)
        if cost == np.inf or (row < self.length[0] and cost >= self.costs[row]):
            return
        self.length[0] = max(self.length[0], row + 1)
        self.costs[row] = cost
        copy_into(self.anchors[row], anchors)
        copy_into(self.shifts[row], shifts)


def allocate_answer_buffer(arm_count: int, answer_count: int, answer_size: int) -> AnswerBuffer:
    return AnswerBuffer(
        means=np.zeros(arm_count),
        answers=np.zeros((min(answer_count, _MAX_ANSWERS), answer_size), np.int64),
        length=np.zeros(1, np.int64),
        is_filled=np.zeros(1, bool),
    )


def allocate_piece_buffer(arm_count: int, answer_size: int) -> PieceBuffer:
    capacity = max(_MIN_PIECE_CAPACITY, 2 * arm_count)
    return PieceBuffer(
        means=np.zeros(arm_count),
        weights=np.zeros(arm_count),
        answer=np.zeros(answer_size, np.int64),
        costs=np.zeros(capacity),
        anchors=np.zeros((capacity, arm_count)),
        shifts=np.zeros((capacity, arm_count)),
        length=np.zeros(1, np.int64),
        is_filled=np.zeros(1, bool),
    )


@register_function
def compute_point_cost(family: OneParameterKernel, means: Floats, weights: Floats, point: Floats) -> float:
    """Return Σ weights·d(means, point). A point within two roundings of the means is first set to them.

    At a tie, the weighted mean of two equal means can miss them by a rounding.
    """
    for arm in range(len(means)):
        if point[arm] != means[arm] and not abs(point[arm] - means[arm]) <= 2 * np.spacing(abs(means[arm])):
            break
    else:
        copy_into(point, means)
    cost = 0.0
    for arm in range(len(means)):
        if weights[arm] > 0 and point[arm] != means[arm]:
            cost += weights[arm] * family.divergence(arm, means[arm], point[arm])
    return cost
