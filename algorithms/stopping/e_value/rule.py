"""`EValueStop`, and the choice of its statistic for a family and a query."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....bounds import Bounded, Gaussian, GaussianUnknownVariance, MinimumThreshold
from ....bounds.array_types import Floats, Integers
from ....bounds.jit import part
from ....bounds.jit.array_ops import copy_into
from ....bounds.jit.method_dispatch import call_start
from ....bounds.jit.options import is_builtin
from ...components.pieces import Pieces
from ...history import NO_ANSWER, History
from ...linear_setting import LinearSetting
from ...setting import FreeSetting, Setting
from ..base import Stop, StopKernel
from ..glr import GLRStop
from .arm import ArmComparison
from .atoms import allocate_atoms
from .comparisons import MinimumStatistic, create_comparison_statistic
from .gaussian import GaussianStatistic
from .linear import LinearStatistic
from .pair import create_pair_comparison
from .prior import LOWER_LEADER_PRIOR, SYMMETRIC_PRIOR, UPPER_LEADER_PRIOR
from .profile import BoundedComparison, StudentComparison
from .statistic import Statistic
from .tilts import create_tilt_kernel

_TEST_FREQUENCY = 256  # Consecutive tests are at most min(2t/_TEST_FREQUENCY, 2√t) pulls apart.
_RECORD_FREQUENCY = 64  # `record` visits every piece, so it skips tests whose `period` is below t/64.
_PROFILE_COMPARISONS: dict[type, tuple[type[BoundedComparison | StudentComparison], str]] = {
    Bounded: (BoundedComparison, "betting"),
    GaussianUnknownVariance: (StudentComparison, "t-test"),
}


@part
class EValueStopKernel(NamedTuple):
    log_inverse_deltas: Floats
    statistic: Statistic
    pieces: Pieces

    def start(self, history: History) -> None:
        call_start(self.statistic, history)

    def find_best_answer(self, history: Any, delta_index: int, cutoff: float) -> tuple[int, float]:
        """Return the row of `pieces.answers` whose statistic is largest, if that exceeds `cutoff`."""
        best_row = NO_ANSWER
        for row in range(self.pieces.list_answers(history)):
            value = self.statistic.evaluate(
                self.pieces, history, self.pieces.answers[row], delta_index, cutoff
            )
            if value > cutoff:
                best_row, cutoff = row, value
        return best_row, cutoff

    def should_stop(self, history: History, delta_index: int, answer: Integers) -> bool:
        period = float(history.t & -history.t)  # the largest power of two that divides t
        if period * max(period, _TEST_FREQUENCY) < history.t:
            return False
        if period * _RECORD_FREQUENCY >= history.t:
            self.statistic.record(self.pieces, history, delta_index)
        row, _ = self.find_best_answer(history, delta_index, self.log_inverse_deltas[delta_index])
        if row == NO_ANSWER:
            return False
        copy_into(answer, self.pieces.answers[row])
        return True

    def compute_statistic(self, history: History) -> float:
        return self.find_best_answer(history, len(self.log_inverse_deltas) - 1, 0.0)[1]


class _Method(NamedTuple):
    statistic: Statistic
    description: str


@dataclass(frozen=True)
class EValueStop(Stop):
    """Stop when a mixture of likelihood ratios rejects every model in which some answer is wrong.

    This is the default with free means and linear models. By Ville's inequality, its error is at most δ
    under any sampling rule. For a user's query on rewards that are not Gaussian, and for a user's family,
    it runs `GLRStop()`. `Study.stop` says which test ran.

    Examples
    --------
    >>> simulate(Bandit([1, 0.5, 0]), BestArm(), TrackAndStop(), stop=EValueStop(), delta=0.05).stop
    'e-values of pairs of arms, level 2/δ'
    """

    name = "e-value"

    def kernel(self, setting: Setting) -> StopKernel:
        if (method := _select_method(setting)) is None:
            return GLRStop().kernel(setting)
        return EValueStopKernel(
            log_inverse_deltas=np.array(setting.log_inverse_deltas),
            statistic=method.statistic,
            pieces=setting.create_pieces(),
        )

    def describe(self, setting: Setting) -> str:
        method = _select_method(setting)
        return method.description if method else GLRStop().describe(setting)

    def is_proven(self, setting: Setting) -> bool:
        return _select_method(setting) is not None or GLRStop().is_proven(setting)


def _select_method(setting: Setting) -> _Method | None:
    """Return the statistic for `setting` in new memory, or None if there is none."""
    if isinstance(setting, LinearSetting):
        statistic = LinearStatistic(design=setting.model.create_design(), arm_values=np.zeros(setting.n_arms))
        return _Method(statistic, "e-value of the linear model, level 1/δ")
    if not isinstance(setting, FreeSetting):
        raise ValueError(
            "EValueStop needs free means or a LinearBandit. On a LatentModel, use EliminationStop or GLRStop"
        )
    query, family = setting.query, setting.family
    if type(family) in _PROFILE_COMPARISONS:
        comparison_type, name = _PROFILE_COMPARISONS[type(family)]
        # For MinimumThreshold, one arm rejects a piece, and the union is over the arms.
        size, union_count = query.get_comparisons(setting.n_arms) or (1, setting.n_arms)
        statistic = create_comparison_statistic(comparison_type(is_pair=size == 2), union_count, setting)
        subject = "pairs of arms" if size == 2 else "single arms"
        return _Method(statistic, f"{name} e-values of {subject}, level {union_count}/δ")
    if (tilts := create_tilt_kernel(family)) is None:
        return None
    arm_comparison = ArmComparison(tilts=tilts, atoms=allocate_atoms())
    if type(query) is MinimumThreshold:
        statistic = MinimumStatistic(
            threshold=query.threshold,
            comparison=arm_comparison,
            high_statistic=create_comparison_statistic(arm_comparison, 1, setting),
        )
        return _Method(statistic, "e-values of single arms, level 1/δ")
    if is_builtin(type(query)) and (comparisons := query.get_comparisons(setting.n_arms)):
        comparison, subject = arm_comparison, "single arms"
        if ranking := query.ranking:
            prior = SYMMETRIC_PRIOR
            if setting.n_arms > 2 and ranking.m in (1, setting.n_arms - 1):
                prior = UPPER_LEADER_PRIOR if (ranking.m == 1) == (ranking.sign > 0) else LOWER_LEADER_PRIOR
            comparison = create_pair_comparison(
                tilts, prior, ranking.epsilon, family.kernel.min_mean, family.kernel.max_mean
            )
            subject = "pairs of arms"
        statistic = create_comparison_statistic(comparison, comparisons.union_count, setting)
        return _Method(statistic, f"e-values of {subject}, level {comparisons.union_count}/δ")
    if type(family) is Gaussian:
        return _Method(GaussianStatistic(np.zeros(setting.n_arms)), "e-value of all arms, level 1/δ")
    return None
