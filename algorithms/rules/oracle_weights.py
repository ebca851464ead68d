"""The baseline that is given the oracle weights of the true means."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from ...bounds import LatentInstance, characteristic_time
from ...bounds.array_types import Floats
from ...bounds.jit import part
from ..components.tracking import find_max_deficit_arm
from ..components.weight_oracle import LatentWeightOracle
from ..history import History, LatentHistory
from ..setting import LatentSetting, Setting
from .base import Rule


@part
class FixedWeightsKernel(NamedTuple):
    weights: Floats

    def choose(self, history: History, rng: Generator) -> int:
        return find_max_deficit_arm(history.t + 1, self.weights, history.counts)


@part
class StateWeightsKernel(NamedTuple):
    """A state's weights change once a reward has ruled out an alternative of infinite divergence."""

    state: int
    oracle: LatentWeightOracle

    def choose(self, history: LatentHistory, rng: Generator) -> int:
        answer = self.oracle.programs.find_oracle_answer(self.state)
        self.oracle.load_state_weights(history, self.state, answer)
        return find_max_deficit_arm(history.t + 1, self.oracle.weights, history.counts)


@dataclass(frozen=True)
class OracleWeights(Rule):
    """Pull in the proportions w* of the true means, which no real algorithm knows.

    If the algorithm believes another latent model, w* is that of its state with the true means. If it has
    no such state, w* is that of the true instance.
    """

    name = "oracle-weights"

    def kernel(self, setting: Setting) -> FixedWeightsKernel | StateWeightsKernel:
        if setting.truth is None:
            raise ValueError("OracleWeights must be told the truth: pass a Bandit or model.instance(state)")
        if isinstance(setting, LatentSetting) and (state := _find_true_state(setting)) is not None:
            return StateWeightsKernel(state=state, oracle=setting.create_weight_oracle())
        return FixedWeightsKernel(characteristic_time(setting.truth, setting.query).weights)


def _find_true_state(setting: LatentSetting) -> int | None:
    """In the true model the state is known by its index, which holds in every run's context."""
    truth = setting.truth
    if isinstance(truth, LatentInstance) and truth.model is setting.states.model:
        return int(truth.state)
    return setting.find_true_state()
