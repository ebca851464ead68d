"""What the queries whose answers are sets of arms share. Their answers are too numerous to enumerate."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import cast

import numpy as np

from ..array_types import Booleans, Floats, Integers, Names
from ..jit.decorators import compile_entry_point
from ..validation import MAX_MEAN_COUNT
from .base import MAX_LISTED_ENTRIES
from .compiled import CompiledQuery
from .kernel import QueryKernel
from .subsets import Subset, SubsetSequence


class SubsetQuery(CompiledQuery):
    """A query whose answer is a sorted tuple of arms, encoded as one integer for each arm."""

    @abstractmethod
    def answers(self, arm_count: int) -> SubsetSequence: ...

    @abstractmethod
    def count_correct(self, means: Floats) -> Floats: ...

    @abstractmethod
    def _encode_mask(self, is_member: Booleans) -> Integers: ...

    @abstractmethod
    def _decode_subset(self, code: Integers) -> Iterable[int]: ...

    @abstractmethod
    def _list_correct_codes(self, means: Floats, count: int) -> Integers:
        """Return the `count` encoded answers that are correct, in any order."""

    def count_answers(self, arm_count: int) -> int:
        return self.answers(arm_count).size

    def encode_answer(self, answer: int, arm_count: int) -> Integers:
        is_member = np.zeros(arm_count, bool)
        is_member[list(self.answers(arm_count)[answer])] = True
        return self._encode_mask(is_member)

    def decode_answers(self, codes: Integers) -> np.ndarray:
        answers = self.answers(codes.shape[-1])
        rows = [row.tobytes() for row in codes.reshape(-1, codes.shape[-1])]
        ranks = {
            row: answers.compute_rank(self._decode_subset(np.frombuffer(row, codes.dtype)))
            for row in set(rows)
        }
        dtype = np.int64 if answers.size < 2**63 else object
        return np.array([ranks[row] for row in rows], dtype).reshape(codes.shape[:-1])

    def is_correct(self, means: Floats, answer: int | np.ndarray) -> Booleans:
        arm_count = means.shape[-1]
        distinct, inverse = np.unique(np.asarray(answer), return_inverse=True)
        codes = np.array([self.encode_answer(index, arm_count) for index in distinct.tolist()], np.int64)
        rows = np.array(means, dtype=float, order="C").reshape(-1, arm_count)
        mask = np.empty((len(rows), len(distinct)), bool)
        _fill_mask(self.kernel, rows, codes.reshape(-1, arm_count), mask)
        return mask.reshape(*means.shape[:-1], len(distinct))[..., inverse.reshape(np.shape(answer))]

    def can_list(self, correct_count: float, arm_count: int) -> bool:
        return correct_count <= max(MAX_LISTED_ENTRIES // arm_count, 1)

    def _check_listable(self, correct_count: float, arm_count: int, reason: str) -> None:
        if not self.can_list(correct_count, arm_count):
            raise ValueError(
                f"{reason}, but {self} has {correct_count:,.6g} for these means, and the limit with "
                f"{arm_count:,} arms is {max(MAX_LISTED_ENTRIES // arm_count, 1):,}"
            )

    def list_correct(self, means: Floats) -> list[int]:
        count = float(self.count_correct(means))
        self._check_listable(count, len(means), "this computation needs every correct answer")
        codes = self._list_correct_codes(np.array(means, dtype=float), int(count))
        return sorted(self.decode_answers(codes).tolist())

    def correct(self, means: Floats) -> Booleans:
        return self._tabulate(means, self.count_answers(means.shape[-1]), self._list_by_row(means))

    def tabulate_answers(self, means: Floats) -> tuple[Sequence[int], Booleans]:
        answers_by_row = self._list_by_row(means)
        indices = sorted({index for answers in answers_by_row for index in answers})
        columns = {index: column for column, index in enumerate(indices)}
        columns_by_row = [[columns[index] for index in answers] for answers in answers_by_row]
        return indices, self._tabulate(means, len(indices), columns_by_row)

    def _list_by_row(self, means: Floats) -> list[list[int]]:
        return [self.list_correct(row) for row in means.reshape(-1, means.shape[-1])]

    def _tabulate(self, means: Floats, column_count: int, columns_by_row: list[list[int]]) -> Booleans:
        if len(columns_by_row) * column_count > MAX_MEAN_COUNT:
            raise ValueError(
                f"a mask over the answers of {self} would exceed the limit of {MAX_MEAN_COUNT:,} entries"
            )
        mask = np.zeros((len(columns_by_row), column_count), bool)
        for row, columns in enumerate(columns_by_row):
            mask[row, columns] = True
        return mask.reshape(*means.shape[:-1], column_count)

    def describe(self, answer: Hashable, arms: Names) -> str:
        return "{" + ", ".join(arms[arm] if arms else str(arm) for arm in cast(Subset, answer)) + "}"


@compile_entry_point
def _fill_mask(query: QueryKernel, means: Floats, codes: Integers, mask: Booleans) -> None:
    for row in range(len(means)):
        for column in range(len(codes)):
            mask[row, column] = query.is_correct(means[row], codes[column])
