"""Lazy sequences of subsets of the arms. A subset is a sorted tuple, and its index is a Python integer."""

import math
import operator
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

type Subset = tuple[int, ...]


@dataclass(frozen=True)
class SubsetSequence(Sequence[Subset]):
    """A sequence whose `size` may be too large for `len`. No method but iteration enumerates it."""

    arm_count: int

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of subsets."""

    @abstractmethod
    def compute_rank(self, subset: Iterable[int]) -> int:
        """Return the index of a member, without validating it."""

    @abstractmethod
    def _compute_subset(self, rank: int) -> Subset: ...

    def __len__(self) -> int:
        return self.size

    def __bool__(self) -> bool:
        return self.size > 0

    def __iter__(self) -> Iterator[Subset]:
        return map(self._compute_subset, range(self.size))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._compute_subset(rank) for rank in range(self.size)[index]]
        if not -self.size <= (rank := operator.index(index)) < self.size:
            raise IndexError("answer index out of range")
        return self._compute_subset(rank % self.size)

    def __contains__(self, value: object) -> bool:
        return (
            isinstance(value, tuple)
            and all(isinstance(arm, int | np.integer) for arm in value)
            and all(first < second for first, second in pairwise((-1, *value, self.arm_count)))
        )

    def index(self, value: Any) -> int:  # pyright: ignore[reportIncompatibleMethodOverride]
        if value not in self:
            raise ValueError(f"{value!r} is not one of the query's answers, which are sorted tuples of arms")
        return self.compute_rank(map(int, value))

    def count(self, value: Any) -> int:
        return int(value in self)


@dataclass(frozen=True)
class Combinations(SubsetSequence):
    """The subsets of `subset_size` arms, in the order of `itertools.combinations`."""

    subset_size: int

    @property
    def size(self) -> int:
        return math.comb(self.arm_count, self.subset_size)

    def __contains__(self, value: Any) -> bool:
        return super().__contains__(value) and len(value) == self.subset_size

    def compute_rank(self, subset: Iterable[int]) -> int:
        later_count = sum(
            math.comb(self.arm_count - 1 - arm, self.subset_size - position)
            for position, arm in enumerate(subset)
        )
        return self.size - 1 - later_count

    def _compute_subset(self, rank: int) -> Subset:
        subset: list[int] = []
        candidate_count = self.size  # of subsets that agree with `subset` on the arms before `arm`
        for arm in range(self.arm_count):
            including_count = candidate_count * (self.subset_size - len(subset)) // (self.arm_count - arm)
            if rank < including_count:
                subset.append(arm)
                candidate_count = including_count
            else:
                rank -= including_count
                candidate_count -= including_count
        return tuple(subset)


class PowerSet(SubsetSequence):
    """All subsets. Bit a of an index says whether arm a is a member."""

    @property
    def size(self) -> int:
        return 1 << self.arm_count

    def compute_rank(self, subset: Iterable[int]) -> int:
        return sum(1 << arm for arm in subset)

    def _compute_subset(self, rank: int) -> Subset:
        return tuple(arm for arm, bit in enumerate(reversed(f"{rank:b}")) if bit == "1")
