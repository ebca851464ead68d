"""Optimistic Track-and-Stop (Degenne, Koolen and Ménard, 2019)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds import BestArm, Family, OneParameterFamily
from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, fill
from ...bounds.jit.read_only import view_read_only
from ...bounds.oracle.solution import is_shorter_time
from ...bounds.oracle.state_tables import StateTables
from ...bounds.queries.kernel import solve_answer
from ..components.pieces import FreePieces
from ..components.tracking import PlainTracker
from ..components.weight_oracle import ORACLE_TOLERANCE, FreeWeightOracle, LatentWeightOracle
from ..history import FreeHistory, History, LatentHistory
from ..setting import Setting
from .base import Rule

_MAX_ANSWERS = 2048  # Each may cost an oracle call at every step.


@part
class BoxOptimism(NamedTuple):
    """In the box of confidence intervals, an answer's time is least at the vertex that `signs` selects."""

    answers: Integers  # all, encoded
    signs: Integers  # [answer, arm]: 1 for the upper bound, and −1 for the lower
    is_symmetric: bool  # whether each answer is an arm, and the arms differ only in their means
    pieces: FreePieces
    oracle: FreeWeightOracle
    lower: Floats
    upper: Floats
    vertex: Floats
    read_only_vertex: Floats  # With the type of the sample means, the oracle is compiled only once.
    weights: Floats

    def reset(self) -> None:
        self.oracle.reset()
        fill(self.lower, np.nan)
        fill(self.upper, np.nan)

    def dominates(self, arm: int, other: int) -> bool:
        """Return whether `arm`'s interval is better at both ends, or is equal and comes first.

        Its vertex then has wider gaps than the other's, so its time is no longer.
        """
        sign = self.signs[arm, arm]
        upper_difference = sign * (self.upper[arm] - self.upper[other])
        lower_difference = sign * (self.lower[arm] - self.lower[other])
        return min(upper_difference, lower_difference) > 0 or (
            upper_difference == lower_difference == 0 and arm < other
        )

    def is_dominated(self, arm: int) -> bool:
        for other in range(len(self.upper)):  # noqa: SIM110
            if self.dominates(other, arm):
                return True
        return False

    def load_vertex(self, row: int) -> bool:
        """Load the vertex of one of `answers`, and return whether that answer is correct there."""
        for arm in range(len(self.vertex)):
            self.vertex[arm] = self.upper[arm] if self.signs[row, arm] > 0 else self.lower[arm]
        return self.oracle.query.is_correct(self.read_only_vertex, self.answers[row])

    def load_weights(self, history: FreeHistory, radius: float) -> None:
        self.pieces.fill_confidence_bounds(history, radius, self.lower, self.upper)
        vertex = self.read_only_vertex
        min_time = np.inf
        fill(self.weights, 0.0)
        # The first and the last solve carry the oracle's warm start between steps, so neither is skipped.
        last_row = len(self.answers) - 1
        while self.is_symmetric and last_row > 0 and not self.load_vertex(last_row):
            last_row -= 1
        can_skip = False
        for row in range(last_row + 1):
            if (can_skip and row < last_row and self.is_dominated(row)) or not self.load_vertex(row):
                continue
            can_skip = self.is_symmetric
            answer = self.answers[row]
            time = solve_answer(
                self.oracle.query, history.family, vertex, answer, self.oracle.workspace, ORACLE_TOLERANCE
            )
            if is_shorter_time(time, min_time):
                min_time = time
                copy_into(self.weights, self.oracle.weights)
                copy_into(history.tracked, answer)


@part
class StateOptimism(NamedTuple):
    """The confidence region is a set of latent states."""

    times: Floats  # T* of each state
    oracle: LatentWeightOracle
    weights: Floats  # those of `oracle`

    def reset(self) -> None:
        self.oracle.reset()

    def load_weights(self, history: LatentHistory, radius: float) -> None:
        best_state = history.likeliest
        for state in range(len(self.times)):
            if self.times[state] < self.times[best_state] and history.is_plausible(state, radius):
                best_state = state
        history.tracked[0] = self.oracle.programs.find_oracle_answer(best_state)
        self.oracle.load_state_weights(history, best_state, history.tracked[0])


@part
class OptimisticKernel(NamedTuple):
    optimism: BoxOptimism | StateOptimism
    tracker: PlainTracker

    def start(self, history: History) -> None:
        self.optimism.reset()
        self.tracker.reset(history.initial_pull_count)

    def choose(self, history: Any, rng: Generator) -> int:
        self.optimism.load_weights(history, np.log(max(history.t, 1)))
        return self.tracker.select_arm(self.optimism.weights, history.counts)


@dataclass(frozen=True)
class OptimisticTrackAndStop(Rule):
    """Track the oracle weights of the model with the least T* in a confidence region of radius ln t.

    With free means the region is the box Nₐ d(μ̂ₐ, μₐ) ≤ ln t. The query must then have at most 2,048
    answers, and the time of each must be monotone in every mean. On a latent model the region holds the
    states within ln t of the largest log-likelihood. The rule forces no exploration.
    """

    name = "optimistic"

    def kernel(self, setting: Setting) -> OptimisticKernel:
        setting.check_one_parameter(type(self).__name__)
        oracle = setting.create_weight_oracle()
        if isinstance(oracle, LatentWeightOracle):
            times = setting.states.derive(_compute_state_times)
            optimism = StateOptimism(times=times, oracle=oracle, weights=oracle.weights)
        else:
            optimism = _create_box_optimism(setting, oracle)
        return OptimisticKernel(
            optimism=optimism, tracker=PlainTracker(cumulative_weights=np.zeros(setting.n_arms))
        )


def _compute_state_times(states: StateTables) -> Floats:
    """Return T* of each state. The first step compares all states, so it needs every LP."""
    return states.oracle_table.times.min(axis=-1)


def _create_box_optimism(setting: Setting, oracle: FreeWeightOracle) -> BoxOptimism:
    arm_count = setting.n_arms
    pieces = setting.create_pieces()
    if not isinstance(pieces, FreePieces):
        raise ValueError(
            "OptimisticTrackAndStop needs free means or a LatentModel, where the least T* in the confidence "
            "region is at one of finitely many points: use DKM"
        )
    if setting.query.count_answers(arm_count) > _MAX_ANSWERS:
        raise ValueError(
            f"OptimisticTrackAndStop tries every answer at each step, and the limit is {_MAX_ANSWERS:,}, but "
            f"{setting.query} has more on {arm_count} arms: use DKM"
        )
    answers = setting.order_answers(())
    get_sign = oracle.query.get_monotonicity_sign
    signs = np.array([[get_sign(answer, arm, arm_count) for arm in range(arm_count)] for answer in answers])
    if not signs.all():
        raise ValueError(
            "OptimisticTrackAndStop needs each answer's time to be monotone in every mean, which is not "
            f"known for {setting.query}: use DKM"
        )
    arrays = {name: np.zeros(arm_count) for name in ("lower", "upper", "vertex", "weights")}
    return BoxOptimism(
        answers=answers,
        signs=signs,
        is_symmetric=type(setting.query) is BestArm and _is_homogeneous(setting.family),
        pieces=pieces,
        oracle=oracle,
        read_only_vertex=view_read_only(arrays["vertex"]),
        **arrays,
    )


def _is_homogeneous(family: Family) -> bool:
    return isinstance(family, OneParameterFamily) and bool(family.kernel.is_homogeneous())
