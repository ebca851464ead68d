"""The phases of RAGE: an optimal design for the active items, its pulls, and an elimination.

They are a function of the history, so the sampling rule and the stop each compute an identical copy.
"""

from typing import NamedTuple

import numpy as np

from ...bounds import BestArm
from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, fill, sum_array
from ...bounds.jit.decorators import register_function, register_subroutine
from ...bounds.solvers.optimal_design import DesignProgram, allocate_program
from ..history import NO_ANSWER, LinearHistory
from ..linear_setting import LinearSetting

_DESIGN_TOLERANCE = 1e-8  # so that the weights which tend to 0 are below `_MIN_WEIGHT`
# These three are the constants of the authors' code.
_MIN_WEIGHT = 1e-5
_ROUNDING_FACTOR = 1.1  # covers the loss from rounding weights to pulls
_MIN_PULLS_PER_ARM = 20  # for each arm of the support; this makes `_ROUNDING_FACTOR` sufficient
_MAX_PHASE_LENGTH = 2.0**50  # Pull counts of this size are exact in a double.


@part
class Phases(NamedTuple):
    log_inverse_delta: float
    epsilon: float
    sign: float  # −1 to minimize
    unit_variance: float  # the largest σ², which makes the phases independent of the rewards' unit
    reuses_samples: bool
    program: DesignProgram
    phase: Integers  # k, which is 0 before the first phase
    answer: Integers  # NO_ANSWER until the phases have ended
    is_active: Booleans
    is_beaten: Booleans
    allocation: Floats  # the pulls of this phase
    start_counts: Floats
    start_sums: Floats
    sample_counts: Floats
    sample_means: Floats
    predictions: Floats

    def reset(self) -> None:
        self.phase[0] = 0
        self.answer[0] = NO_ANSWER
        fill(self.is_active, True)
        fill(self.allocation, 0.0)
        fill(self.start_counts, 0.0)

    def count_remaining_pulls(self, history: LinearHistory, arm: int) -> float:
        return self.start_counts[arm] + self.allocation[arm] - history.counts[arm]

    def advance(self, history: LinearHistory) -> None:
        """If the phase has all its pulls, eliminate items, and then set `answer` or begin the next phase."""
        for arm in range(len(self.allocation)):
            if self.count_remaining_pulls(history, arm) > 0:
                return
        if self.answer[0] == NO_ANSWER:
            _advance_phase(self, history)

    def compute_log_level(self) -> float:
        """Return ℓ = ln(2|Z|²k²/δ)."""
        return self.log_inverse_delta + np.log(2.0 * (len(self.is_active) * self.phase[0]) ** 2)


def create_phases(setting: LinearSetting, *, reuses_samples: bool) -> Phases:
    """Return newly allocated `Phases`, or raise a ValueError unless the query is `BestArm`."""
    query, model = setting.query, setting.model
    if not isinstance(query, BestArm):
        raise ValueError(f"RAGE serves only BestArm, but query is {query!r}: use LinGapE or TrackAndStop")
    design = model.create_design()
    arm_fields = ("allocation", "start_counts", "start_sums", "sample_counts", "sample_means")
    return Phases(
        log_inverse_delta=setting.log_inverse_deltas.item(),
        epsilon=query.epsilon,
        sign=-1.0 if query.minimize else 1.0,
        unit_variance=float(1 / model.precisions.min()),
        reuses_samples=reuses_samples,
        program=allocate_program(design, model.n_items * (model.n_items - 1) // 2),
        phase=np.zeros(1, np.int64),
        answer=np.zeros(1, np.int64),
        is_active=np.zeros(model.n_items, bool),
        is_beaten=np.zeros(model.n_items, bool),
        predictions=np.zeros(design.origin + 1),
        **{name: np.zeros(model.n_arms) for name in arm_fields},
    )


@register_subroutine
def _advance_phase(phases: Phases, history: LinearHistory) -> None:
    if phases.phase[0] > 0:
        _fit_samples(phases, history)
        _eliminate_items(phases)
    if phases.answer[0] != NO_ANSWER:
        return
    phases.phase[0] += 1
    for arm in range(len(phases.allocation)):
        phases.start_counts[arm] = history.counts[arm]
        phases.start_sums[arm] = history.sums[arm] + history.sum_errors[arm]
    _compute_allocation(phases)


@register_function
def _fit_samples(phases: Phases, history: LinearHistory) -> None:
    copy_into(phases.sample_means, history.means)
    for arm in range(len(phases.allocation)):
        count = history.counts[arm] - (0.0 if phases.reuses_samples else phases.start_counts[arm])
        phases.sample_counts[arm] = count
        if count > 0 and not phases.reuses_samples:
            total = history.sums[arm] + history.sum_errors[arm]
            phases.sample_means[arm] = (total - phases.start_sums[arm]) / count
    phases.program.design.factorize(phases.sample_counts)
    phases.program.design.fill_predictions(phases.sample_means, phases.predictions)


@register_function
def _eliminate_items(phases: Phases) -> None:
    """Remove each item that another beats, and answer with the first that none can beat by more than ε."""
    design = phases.program.design
    squared_radius = 2 * phases.compute_log_level()
    item_count = len(phases.is_active)
    fill(phases.is_beaten, False)
    for item in range(item_count):
        is_answer = phases.is_active[item]
        for challenger in range(item_count):
            if phases.is_active[item] and phases.is_active[challenger]:
                point, challenger_point = design.item_points[item], design.item_points[challenger]
                advantage = phases.sign * (phases.predictions[challenger_point] - phases.predictions[point])
                width = np.sqrt(squared_radius * design.compute_variance(point, challenger_point))
                phases.is_beaten[item] |= advantage > width
                is_answer &= advantage + width <= phases.epsilon
        if is_answer:
            phases.answer[0] = item
            return
    for item in range(item_count):
        phases.is_active[item] &= not phases.is_beaten[item]


@register_function
def _compute_allocation(phases: Phases) -> None:
    program = phases.program
    points = program.design.item_points
    pair_count = 0
    first_item = NO_ANSWER
    for item in range(len(points) - 1, -1, -1):
        if phases.is_active[item]:
            first_item = item
            for challenger in range(item):
                if phases.is_active[challenger] and points[challenger] != points[item]:
                    program.set_pair(pair_count, points[item], points[challenger], 1.0)
                    pair_count += 1
    if pair_count == 0:  # The active items all have the same features.
        phases.answer[0] = first_item
        return
    program.reset()
    max_variance = 0.5 * program.solve(pair_count, 0, _DESIGN_TOLERANCE)  # ρ
    support_size = _drop_small_weights(program, pair_count, max_variance, phases.allocation)
    scale = 2 * 4.0 ** phases.phase[0] * _ROUNDING_FACTOR / phases.unit_variance
    length = max(
        np.ceil(scale * max_variance * phases.compute_log_level()), _MIN_PULLS_PER_ARM * support_size
    )
    _apportion_pulls(program.weights, support_size, min(length, _MAX_PHASE_LENGTH), phases.allocation)


@register_function
def _drop_small_weights(program: DesignProgram, pair_count: int, max_variance: float, scratch: Floats) -> int:
    """Set small weights to 0 unless some pair needs them, and return the size of the support."""
    weights = program.weights
    support_size = 0
    for arm in range(len(weights)):
        scratch[arm] = weights[arm] if weights[arm] >= _MIN_WEIGHT else 0.0
        support_size += scratch[arm] > 0
    program.design.factorize(scratch)
    for pair in range(pair_count):
        variance = program.design.compute_variance(program.pairs[pair, 0], program.pairs[pair, 1])
        if variance > _ROUNDING_FACTOR * max_variance:
            return len(weights)
    total = sum_array(scratch)
    for arm in range(len(weights)):
        weights[arm] = scratch[arm] / total
    return support_size


@register_function
def _apportion_pulls(weights: Floats, support_size: int, length: float, allocation: Floats) -> None:
    """Round to `length` pulls by the efficient apportionment of Pukelsheim and Rieder (1992)."""
    for arm in range(len(weights)):
        allocation[arm] = np.ceil((length - support_size / 2) * weights[arm])
    excess = int(sum_array(allocation) - length)
    change = -1 if excess > 0 else 1
    for _ in range(abs(excess)):
        best_arm, min_ratio = 0, np.inf
        for arm in range(len(weights)):
            if weights[arm] > 0:
                ratio = (allocation[arm] if change > 0 else 1 - allocation[arm]) / weights[arm]
                if ratio < min_ratio:
                    best_arm, min_ratio = arm, ratio
        allocation[best_arm] += change
