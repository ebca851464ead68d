"""The statistics of queries whose pieces each compare one or two arms."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ....bounds.array_types import Floats, Integers
from ....bounds.jit import part
from ....bounds.jit.array_ops import argmin, copy_into, fill, is_equal
from ....bounds.solvers.workspace import SparsePoints
from ...components.pieces import FreePieces
from ...history import NO_ANSWER, FreeHistory
from ...setting import Setting
from .arm import ArmComparison, bound_arm_e_value

_MAX_RECORDS_PER_ARM = 64  # keeps memory linear; any further pieces must pass at the step of the stop
_SUBSET_ODDS = 0.25  # K times the prior odds that an arm is low; single arms get 88% of the mass
_HI = 1  # the encoding of the answer "hi"


class Comparison(Protocol):
    def compute_cap(self, log_ratio: float) -> float:
        """Return a cap for ln E from the log GLR, so that most steps need only the GLR. It rarely binds."""
        ...

    def bound_piece(self, history: Any, point: SparsePoints, cutoff: float) -> float:
        """Return a lower bound on ln E against the piece whose closest point is `point`."""
        ...


@part
class ComparisonStatistic(NamedTuple):
    """The least ln E of those pieces of an answer that have not passed yet."""

    comparison: Comparison
    log_union_count: float
    log_inverse_deltas: Floats
    recorded_answer: Integers  # the empirical answer at the latest call of `record`
    record_time: Integers
    current_answer: Integers
    pass_counts: Integers  # for each piece of `recorded_answer`, the number of δs at which it has passed
    failed_piece: Integers  # It is tested first, which changes the speed and not the result.

    def start(self, history: FreeHistory) -> None:
        self.recorded_answer[0] = NO_ANSWER

    def compute_cap(self, pieces: FreePieces, history: FreeHistory, answer: Integers, piece: int) -> float:
        log_ratio = pieces.compute_log_ratio(history, answer, piece)
        return self.comparison.compute_cap(log_ratio) - self.log_union_count

    def compute_bound(
        self, pieces: FreePieces, history: FreeHistory, answer: Integers, piece: int, cutoff: float
    ) -> float:
        pieces.load_point(history, answer, history.counts, piece)
        bound = self.comparison.bound_piece(history, pieces.points, cutoff + self.log_union_count)
        return bound - self.log_union_count

    def record(self, pieces: FreePieces, history: FreeHistory, delta_index: int) -> None:
        answer, levels = self.current_answer, self.log_inverse_deltas
        pieces.find_empirical_answer(history, answer)
        self.record_time[0] = history.t
        if not is_equal(answer, self.recorded_answer):
            copy_into(self.recorded_answer, answer)
            fill(self.pass_counts, 0)
        for piece in range(min(pieces.prepare(history, answer, history.counts), len(self.pass_counts))):
            index = max(int(self.pass_counts[piece]), delta_index)
            if index == len(levels):
                continue
            cap = self.compute_cap(pieces, history, answer, piece)
            if cap > levels[index]:
                bound = self.compute_bound(pieces, history, answer, piece, levels[index])
                while index < len(levels) and cap > levels[index] and bound > levels[index]:
                    index += 1
                self.pass_counts[piece] = index

    def evaluate(
        self, pieces: FreePieces, history: FreeHistory, answer: Integers, delta_index: int, cutoff: float
    ) -> float:
        record_count = len(self.pass_counts) if is_equal(answer, self.recorded_answer) else 0
        piece_count = pieces.prepare(history, answer, history.counts)
        piece = self.failed_piece[0] if self.failed_piece[0] < piece_count else 0
        minimum = np.inf
        for iteration in range(2 * piece_count):  # all caps first, since they are fast
            if piece >= record_count or self.pass_counts[piece] <= delta_index:
                if piece < record_count and self.record_time[0] == history.t:
                    return -np.inf  # It has just failed in `record`.
                if iteration < piece_count:
                    value = self.compute_cap(pieces, history, answer, piece)
                else:
                    value = self.compute_bound(pieces, history, answer, piece, cutoff)
                if not value > cutoff:
                    self.failed_piece[0] = piece
                    return -np.inf
                minimum = min(minimum, value)
            piece = piece + 1 if piece + 1 < piece_count else 0
        return minimum


def create_comparison_statistic(
    comparison: Comparison, union_count: int, setting: Setting
) -> ComparisonStatistic:
    """Return the statistic for a query none of whose answers has more than max(K, `union_count`) pieces."""
    answer_size = len(setting.query.encode_answer(0, setting.n_arms))
    record_count = min(max(union_count, setting.n_arms), _MAX_RECORDS_PER_ARM * setting.n_arms)
    return ComparisonStatistic(
        comparison=comparison,
        log_union_count=float(np.log(union_count)),
        log_inverse_deltas=np.array(setting.log_inverse_deltas),
        recorded_answer=np.full(answer_size, NO_ANSWER),
        record_time=np.zeros(1, np.int64),
        current_answer=np.full(answer_size, NO_ANSWER),
        pass_counts=np.zeros(record_count, np.int64),
        failed_piece=np.zeros(1, np.int64),
    )


@part
class MinimumStatistic(NamedTuple):
    """For "lo", a mixture over the non-empty sets of low arms. For "hi", the least ln E of any arm."""

    threshold: float
    comparison: ArmComparison
    high_statistic: ComparisonStatistic

    def start(self, history: FreeHistory) -> None:
        self.high_statistic.start(history)

    def record(self, pieces: FreePieces, history: FreeHistory, delta_index: int) -> None:
        if history.means[argmin(history.means)] > self.threshold:
            self.high_statistic.record(pieces, history, delta_index)

    def evaluate(
        self, pieces: FreePieces, history: FreeHistory, answer: Integers, delta_index: int, cutoff: float
    ) -> float:
        if answer[0] == _HI:
            return self.high_statistic.evaluate(pieces, history, answer, delta_index, cutoff)
        arm_count = len(history.means)
        pieces.prepare(history, answer, history.counts)
        cap = self.comparison.compute_cap(pieces.compute_log_ratio(history, answer, 0))
        if not cap > cutoff:
            return -np.inf
        log_odds = np.log(_SUBSET_ODDS / arm_count)
        log_product = 0.0  # of 1 + odds·E over the arms
        for arm in range(arm_count):
            if history.means[arm] < self.threshold:
                term = log_odds + bound_arm_e_value(
                    self.comparison, arm, history.means[arm], history.counts[arm], self.threshold
                )
                log_product += max(term, 0.0) + np.log1p(np.exp(-abs(term)))
        # The mass of all non-empty sets is (1 + odds)^K − 1, which is less than expm1(K·odds).
        return min(log_product + np.log(-np.expm1(-log_product) / np.expm1(_SUBSET_ODDS)), cap)
