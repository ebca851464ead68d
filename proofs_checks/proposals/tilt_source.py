"""Simulated rewards from the tilts of `tilts.py`."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats, Integers
from ...bounds.families.one_parameter import OneParameterKernel
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill

CLOCK_PER_OCTAVE = 2.0  # lets a tilt change while the rewards give no further evidence against the truth
# Indices of `TiltSource.clock`
_STEP_COUNT, _LOG_RATIO, _MAX_LOG_RATIO, _TIME_TERM = range(4)
# Rows of `TiltSource.arm_totals`
_COUNT, _SUM, _ARM_LOG_RATIO = range(3)


@part
class TiltSource(NamedTuple):
    """Rewards from each run's tilt, with the statistics that determine their likelihood."""

    family: OneParameterKernel
    parameters: Floats
    tilts: Floats  # [tilt, bin, arm, parameter]
    run_tilts: Integers
    bin_width: float
    max_tilted_steps: float
    statistics: Floats  # the result, as [run, count or sum, bin, arm]
    arm_totals: Floats
    clock: Floats

    def start_run(self, run: int, rng: Generator) -> None:
        for row in range(len(self.arm_totals)):
            fill(self.arm_totals[row], 0.0)
        fill(self.clock, 0.0)

    def draw_reward(self, run: int, arm: int, rng: Generator) -> float:
        clock, totals = self.clock, self.arm_totals
        bin_index = self.tilts.shape[1] - 1
        if clock[_STEP_COUNT] < self.max_tilted_steps:
            bin_index = int(min((clock[_MAX_LOG_RATIO] + clock[_TIME_TERM]) / self.bin_width, bin_index - 1))
        reward = self.family.draw_reward(arm, self.tilts[self.run_tilts[run], bin_index, arm], rng)
        self.statistics[run, 0, bin_index, arm] += 1
        self.statistics[run, 1, bin_index, arm] += reward
        totals[_COUNT, arm] += 1
        totals[_SUM, arm] += reward
        mean = totals[_SUM, arm] / totals[_COUNT, arm]
        log_ratio = totals[_COUNT, arm] * self.family.divergence(arm, mean, self.parameters[arm, 0])
        clock[_LOG_RATIO] += log_ratio - totals[_ARM_LOG_RATIO, arm]
        totals[_ARM_LOG_RATIO, arm] = log_ratio
        clock[_MAX_LOG_RATIO] = max(clock[_MAX_LOG_RATIO], clock[_LOG_RATIO])
        clock[_STEP_COUNT] += 1
        clock[_TIME_TERM] = CLOCK_PER_OCTAVE * np.log2(clock[_STEP_COUNT])
        return reward
