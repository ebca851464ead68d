"""The Latent LP-based Track-and-Stop explorer (Mwai, Carlsson and Johansson, 2023, section 4.1)."""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from ...bounds import kl_factor
from ...bounds.array_types import Integers
from ...bounds.jit import part
from ...bounds.validation import validate_choice
from ..components.state_sampling import StateSelector, create_state_selector
from ..components.tracking import find_max_deficit_arm
from ..components.weight_oracle import LatentWeightOracle, create_latent_weight_oracle
from ..history import LatentHistory
from ..setting import Setting
from .base import Rule


@part
class LLPTKernel(NamedTuple):
    preferred_answers: Integers  # each state's first best arm
    selector: StateSelector
    oracle: LatentWeightOracle

    def choose(self, history: LatentHistory, rng: Generator) -> int:
        state = self.selector.select_state(history, rng)
        history.tracked[0] = answer = self.preferred_answers[state]
        self.oracle.load_state_weights(history, state, answer)
        return find_max_deficit_arm(history.t, self.oracle.weights, history.counts)


@dataclass(frozen=True)
class LLPT(Rule):
    """Pull argmax t·w*(ŝ) − N, for an estimate ŝ of the state. With no forced exploration, it can stall.

    Parameters
    ----------
    state : {"map", "sampled"}
        Whether ŝ is the MAP state or a draw from the posterior.
    rho : bool, default False
        Whether the LP for w* has the context term ρ, as in the paper's section 4.1. That LP can drop an
        alternative that the stop still counts.
    """

    state: str = "map"
    rho: bool = False

    name = "llpt"

    def __post_init__(self) -> None:
        create_state_selector(self.state, 0)
        validate_choice("rho", self.rho, (False, True))

    @property
    def depends_on_delta(self) -> bool:
        return self.rho

    @property
    def depends_on_context(self) -> bool:
        return self.rho

    def kernel(self, setting: Setting) -> LLPTKernel:
        states = setting.states
        factor = float(kl_factor(log_delta=-setting.log_inverse_deltas[0])) if self.rho else None
        oracle = create_latent_weight_oracle(states, factor)
        selector = create_state_selector(self.state, len(states))
        return LLPTKernel(preferred_answers=states.preferred_answers, selector=selector, oracle=oracle)
