"""The answer that a sampling rule targets, and the extra pulls for its pieces of infinite cost."""

from typing import Any, NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, is_equal
from ...bounds.jit.decorators import register_function
from ..components.lazy_programs import LazyPrograms, create_lazy_programs
from ..components.log_weights import NO_INDEX
from ..components.weight_oracle import WeightOracle
from ..history import History, LatentHistory
from ..setting import FreeSetting, LatentSetting, Setting

_REFRESH_FACTOR = 1.05  # A run of t pulls then compares the answers' times about 20 ln t times.


@register_function
def _find_no_decisive_arm(self: Any, history: History) -> int:
    """With free means and positive weights, the closest point of every piece has finite divergences."""
    return NO_INDEX


@part
class EmpiricalTarget(NamedTuple):
    """The empirical answer, where no other correct answer has a shorter time. It compiles no oracle."""

    arm_count: int  # A kernel needs at least one field.

    find_decisive_arm = _find_no_decisive_arm

    def reset(self) -> None:
        pass

    def load_answer(self, history: History, pieces: Any) -> None:
        """Write the answer to `history.tracked`."""
        pieces.find_empirical_answer(history, history.tracked)


@part
class OracleTarget(NamedTuple):
    """The estimate's first oracle answer, which is kept until it is wrong or t has grown by a few percent."""

    oracle: WeightOracle
    next_refresh: Floats

    find_decisive_arm = _find_no_decisive_arm

    def reset(self) -> None:
        self.oracle.reset()
        self.next_refresh[0] = 0.0

    def load_answer(self, history: Any, pieces: Any) -> None:
        answer_count = pieces.list_answers(history)
        if answer_count == 1:
            copy_into(history.tracked, pieces.answers[0])
            return
        if history.t < self.next_refresh[0]:
            for row in range(answer_count):
                if is_equal(pieces.answers[row], history.tracked):
                    return
        self.oracle.load_optimal_weights(history, history.tracked)
        self.next_refresh[0] = _REFRESH_FACTOR * history.t


@part
class LatentTarget(NamedTuple):
    """The first oracle answer of the likeliest state."""

    programs: LazyPrograms
    may_have_infinite_kl: bool

    def reset(self) -> None:
        pass

    def load_answer(self, history: LatentHistory, pieces: Any) -> None:
        history.tracked[0] = self.programs.find_oracle_answer(history.likeliest)

    def find_decisive_arm(self, history: LatentHistory) -> int:
        """Return an arm to pull now because one reward may rule out a piece, or NO_INDEX."""
        # Such a piece has an infinite cost, so it is never the closest. Its arm gets every second pull.
        if self.may_have_infinite_kl and history.t % 2 == 0:
            return history.find_decisive_arm(history.likeliest, history.tracked[0])
        return NO_INDEX


type Target = EmpiricalTarget | OracleTarget | LatentTarget


def create_target(setting: Setting) -> Target:
    if isinstance(setting, LatentSetting):
        return LatentTarget(
            programs=create_lazy_programs(setting.states, needs_weights=False),
            may_have_infinite_kl=setting.states.may_have_infinite_kl,
        )
    if isinstance(setting, FreeSetting):
        is_empirical = setting.query.is_empirical_answer_optimal(setting.family)
    else:  # On a linear model, the best item need not be the oracle answer among those within ε.
        ranking = setting.query.ranking
        is_empirical = ranking is None or ranking.epsilon == 0
    if is_empirical:
        return EmpiricalTarget(arm_count=setting.n_arms)
    return OracleTarget(oracle=setting.create_weight_oracle(), next_refresh=np.zeros(1))
