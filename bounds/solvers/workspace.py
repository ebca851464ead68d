"""The memory in which a compiled query works and leaves its results. The query declares its size."""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..families.one_parameter import OneParameterKernel
from ..jit import part
from ..jit.decorators import register_allocating_subroutine


class Capacity(NamedTuple):
    """The largest sizes that a query needs for a given number of arms."""

    answer_size: int  # integers in one encoded answer
    answer_count: int  # answers that it lists at once
    point_count: int  # points in a mixture
    move_count: int  # moved means in all points of a mixture
    scratch_size: int


@part
class SparsePoints(NamedTuple):
    """Points of an alternative, with a mass each. A move sets one mean of one point to anchor + shift."""

    point_count: Integers
    move_count: Integers
    masses: Floats
    point_indices: Integers
    arms: Integers
    anchors: Floats
    shifts: Floats

    def clear(self) -> None:
        self.point_count[0] = self.move_count[0] = 0

    def add_point(self, mass: float) -> None:
        """Add a point, which equals the given means until `move_mean` is called."""
        if self.point_count[0] == len(self.masses):
            raise IndexError("the query added more points than its Capacity.point_count")
        self.masses[self.point_count[0]] = mass
        self.point_count[0] += 1

    def move_mean(self, arm: int, anchor: float, shift: float) -> None:
        """Set a mean of the latest point. Either `shift` is 0, or `anchor` is the arm's given mean."""
        move = self.move_count[0]
        if move == len(self.arms):
            raise IndexError("the query moved more means than its Capacity.move_count")
        self.point_indices[move] = self.point_count[0] - 1
        self.arms[move] = arm
        self.anchors[move] = anchor
        self.shifts[move] = shift
        self.move_count[0] += 1

    def compute_divergence(self, family: OneParameterKernel, means: Floats, move: int) -> float:
        """Return the divergence from `means` to the moved mean."""
        arm = int(self.arms[move])
        if self.shifts[move] == 0:
            return family.divergence(arm, means[arm], self.anchors[move])
        return family.compute_shifted_divergence(arm, means[arm], self.shifts[move])


class Workspace(NamedTuple):
    """An oracle's outputs and scratch memory, which warm-starts the next solve unless it is zeroed."""

    answers: Integers  # a row for each listed answer
    weights: Floats
    mixture: SparsePoints
    scratch: Floats


@register_allocating_subroutine
def allocate_workspace(capacity: Capacity, arm_count: int) -> Workspace:
    mixture = SparsePoints(
        point_count=np.zeros(1, np.int64),
        move_count=np.zeros(1, np.int64),
        masses=np.empty(capacity.point_count),
        point_indices=np.empty(capacity.move_count, np.int64),
        arms=np.empty(capacity.move_count, np.int64),
        anchors=np.empty(capacity.move_count),
        shifts=np.empty(capacity.move_count),
    )
    return Workspace(
        answers=np.empty((capacity.answer_count, capacity.answer_size), np.int64),
        weights=np.zeros(arm_count),
        mixture=mixture,
        scratch=np.zeros(capacity.scratch_size),
    )
