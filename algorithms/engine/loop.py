"""The loop that runs every strategy, for the simulator and for the online learner."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit.array_ops import copy_into
from ...bounds.jit.decorators import compile_native_entry_point, register_function
from ...bounds.jit.method_dispatch import call_start
from ...bounds.jit.random_generator import load_generator
from ...bounds.jit.read_only import view_read_only
from ...bounds.jit.user_function import require_integer
from ..history import NO_ANSWER, History
from ..rules.base import RuleKernel
from ..stopping.base import StopKernel
from .random_streams import RandomStream
from .reward_sources import RewardSource

# The status with which the loop returns
FINISHED, PAUSED, AWAITING_REWARD, INVALID_ARM, IMPOSSIBLE_REWARD = range(5)
# Indices of the cursor, from which the loop resumes. It is kept current, since a user's rule may raise.
RUN, DELTA_INDEX, ARM, HAS_PENDING_ARM, TRACE_LENGTH = range(5)
# A row of the trace continues with the tracked answer, and then the log posterior.
TRACE_COLUMNS = ("run", "arm", "reward", "statistic")


class Environment(NamedTuple):
    source: RewardSource
    runs: Integers  # the index of each run in its study
    log_priors: Floats  # a row for each run, or one for all
    max_steps: Integers  # one entry, which the source may change as a run starts
    reward_stream: RandomStream
    rule_stream: RandomStream


class Outcomes(NamedTuple):
    """Indexed by run and δ. The last two have no rows unless they were requested."""

    stopping_times: Integers
    answers: Integers  # encoded on the last axis
    pulls: Floats
    sample_means: Floats


class LoopState(NamedTuple):
    environment: Environment
    history: History
    last_pull: Floats  # its arm and its reward, for users' functions
    rule: RuleKernel
    stop: StopKernel
    outcomes: Outcomes
    trace: Floats  # no rows unless it was requested
    cursor: Integers


@compile_native_entry_point
def run_steps(state: LoopState, step_count: int, reward: float) -> int:
    """Run at most `step_count` steps, and return a status. `reward` is used if the loop was awaiting one."""
    environment, writable_history, last_pull, rule, stop, outcomes, trace, cursor = state
    history = view_read_only(writable_history)
    reward_rng = load_generator(environment.reward_stream.addresses)
    rule_rng = load_generator(environment.rule_stream.addresses)
    run, delta_index, arm = cursor[RUN], cursor[DELTA_INDEX], cursor[ARM]
    delta_count = outcomes.answers.shape[1]
    is_simulated = len(environment.source.parameters) > 0
    cursor[TRACE_LENGTH] = 0
    for _ in range(step_count):
        if delta_index == delta_count:
            if run + 1 == len(environment.runs):
                return FINISHED
            environment.reward_stream.reseed(int(environment.runs[run + 1]))
            environment.rule_stream.reseed(int(environment.runs[run + 1]))
            environment.source.start_run(run + 1, reward_rng)
            writable_history.reset(environment.log_priors[min(run + 1, len(environment.log_priors) - 1)])
            last_pull[0], last_pull[1] = -1, np.nan
            call_start(rule, history)
            call_start(stop, history)
            run = cursor[RUN] = run + 1
            delta_index = cursor[DELTA_INDEX] = 0
        elif cursor[HAS_PENDING_ARM]:
            if is_simulated:
                reward = environment.source.draw_reward(run, arm, reward_rng)
            if not writable_history.observe(arm, reward):
                return IMPOSSIBLE_REWARD
            cursor[HAS_PENDING_ARM] = False
            last_pull[0], last_pull[1] = arm, reward
            if len(trace):
                _record_step(trace[cursor[TRACE_LENGTH]], run, arm, reward, history, stop)
                cursor[TRACE_LENGTH] += 1

        is_initializing = history.t < history.initial_pull_count
        while delta_index < delta_count:
            answer = outcomes.answers[run, delta_index]
            if is_initializing or not stop.should_stop(history, delta_index, answer):
                if history.t < environment.max_steps[0]:
                    break
                answer[0] = NO_ANSWER
            _record_stop(outcomes, run, delta_index, history)
            delta_index = cursor[DELTA_INDEX] = delta_index + 1

        if delta_index < delta_count:
            arm = cursor[ARM] = (
                history.t if is_initializing else require_integer(rule.choose(history, rule_rng))
            )
            if not 0 <= arm < len(history.counts):
                return INVALID_ARM
            cursor[HAS_PENDING_ARM] = True
            if not is_simulated:
                return AWAITING_REWARD
    return PAUSED


@register_function
def _record_stop(outcomes: Outcomes, run: int, delta_index: int, history: History) -> None:
    outcomes.stopping_times[run, delta_index] = history.t
    if len(outcomes.pulls):
        copy_into(outcomes.pulls[run, delta_index], history.counts)
        copy_into(outcomes.sample_means[run, delta_index], history.means)


@register_function
def _record_step(row: Floats, run: int, arm: int, reward: float, history: History, stop: StopKernel) -> None:
    row[0], row[1], row[2] = run, arm, reward
    row[3] = stop.compute_statistic(history) if history.t >= history.initial_pull_count else 0.0
    posterior_start = len(TRACE_COLUMNS) + len(history.tracked)
    copy_into(row[len(TRACE_COLUMNS) : posterior_start], history.tracked)
    history.write_log_posterior(row[posterior_start:])
