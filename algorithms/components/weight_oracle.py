"""The oracle weights at the current estimate, with one interface for every model."""

from typing import NamedTuple, Protocol

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, fill
from ...bounds.jit.decorators import register_function
from ...bounds.oracle.solution import is_shorter_time
from ...bounds.oracle.state_tables import StateTables
from ...bounds.queries.kernel import OracleKernel, solve_answer
from ...bounds.solvers.workspace import Workspace
from ..history import FreeHistory, LatentHistory
from .lazy_programs import LazyPrograms, create_lazy_programs

ORACLE_TOLERANCE = 1e-5  # far below the sampling noise in the weights of any run


class _TimedOracle[HistoryType](Protocol):
    def load_weights(self, history: HistoryType, answer: Integers) -> float: ...


@register_function
def load_min_time_weights[HistoryType](
    oracle: _TimedOracle[HistoryType], history: HistoryType, candidates: Integers, answer: Integers
) -> None:
    """Load the weights of the first candidate with the least time, and write that candidate to `answer`."""
    best, min_time = 0, np.inf
    for i in range(len(candidates)):
        time = oracle.load_weights(history, candidates[i])
        if is_shorter_time(time, min_time):
            best, min_time = i, time
    if best != len(candidates) - 1:
        oracle.load_weights(history, candidates[best])
    copy_into(answer, candidates[best])


@part
class FreeWeightOracle(NamedTuple):
    """The estimate is the sample means."""

    query: OracleKernel
    workspace: Workspace
    weights: Floats  # those of `workspace`, which are all 0 if the time was 0 or infinite

    def reset(self) -> None:
        """Discard the warm start, so that a run does not depend on the previous one."""
        fill(self.workspace.scratch, 0.0)

    def load_weights(self, history: FreeHistory, answer: Integers) -> float:
        """Load the weights of an answer that is correct at the estimate, and return its time."""
        return solve_answer(
            self.query, history.family, history.means, answer, self.workspace, ORACLE_TOLERANCE
        )

    def load_optimal_weights(self, history: FreeHistory, answer: Integers) -> None:
        """Load the weights of the estimate's first oracle answer, and write that answer to `answer`."""
        answers = self.workspace.answers
        count = self.query.list_candidates(history.family, history.means, answers)
        load_min_time_weights(self, history, answers[:count], answer)


@part
class LatentWeightOracle(NamedTuple):
    """The estimate is the likeliest state."""

    programs: LazyPrograms
    may_have_infinite_kl: bool
    weights: Floats
    loaded_row: Integers  # the row of the programs' table that `weights` equals, or −1

    def reset(self) -> None:
        pass

    def load_state_weights(self, history: LatentHistory, state: int, answer: int) -> None:
        """Load a state's weights for one of its correct answers."""
        row = self.programs.find_weights_row(state, answer)
        if row == self.loaded_row[0]:
            return
        copy_into(self.weights, self.programs.table.weights[row])
        if not self.may_have_infinite_kl:
            self.loaded_row[0] = row
            return
        # The LP gives no weight to an arm with an infinite divergence, but it must still be pulled.
        decisive_arm = history.find_decisive_arm(state, answer)
        if decisive_arm >= 0:
            for arm in range(len(self.weights)):
                self.weights[arm] = 0.5 * (self.weights[arm] + (arm == decisive_arm))

    def load_weights(self, history: LatentHistory, answer: Integers) -> None:
        self.load_state_weights(history, history.likeliest, answer[0])

    def load_optimal_weights(self, history: LatentHistory, answer: Integers) -> None:
        answer[0] = self.programs.find_oracle_answer(history.likeliest)
        self.load_weights(history, answer)


def create_latent_weight_oracle(states: StateTables, kl_factor: float | None = None) -> LatentWeightOracle:
    return LatentWeightOracle(
        programs=create_lazy_programs(states, kl_factor=kl_factor),
        may_have_infinite_kl=states.may_have_infinite_kl,
        weights=np.zeros(states.means.shape[1]),
        loaded_row=states.create_cache_keys(1),
    )


type WeightOracle = FreeWeightOracle | LatentWeightOracle
