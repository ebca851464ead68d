"""The allocation of the loop's state, and the translation of its statuses into exceptions."""

import time
from collections.abc import Callable
from typing import NoReturn

import numpy as np
from numba.core.errors import NumbaError

from ...bounds.array_types import Floats, Integers
from ...bounds.jit.callback import CallbackError, pop_exception
from ...bounds.jit.user_function import summarize_error
from ..rules.base import Rule, create_invalid_arm_error
from ..setting import Setting
from ..stopping.base import Stop
from . import loop
from .executor import LoopExecutor
from .random_streams import REWARD_STREAM, RULE_STREAM, create_stream
from .reward_sources import RewardSource, create_true_source

_TRACE_BUFFER_ROWS = 4096
_TARGET_CALL_SECONDS = 0.05  # Compiled code does not handle Ctrl-C, so it returns at this interval.
_INITIAL_WORK = 1000  # steps × arms × pieces in the first call, which may run uncompiled
_MAX_STEPS_PER_CALL = 10_000_000


class Runner:
    """Runs a strategy several times. Without a `source`, it awaits each reward.

    If `runs` is a part of a study, `study_run_count` is the study's total, which decides when to compile.
    """

    def __init__(
        self,
        setting: Setting,
        rule: Rule,
        stop: Stop,
        *,
        seed: int,
        runs: Integers,
        max_steps: int | Integers,
        source: RewardSource | None = None,
        log_priors: Floats | None = None,
        pulls: bool = False,
        trace: bool = False,
        study_run_count: int = 0,
    ) -> None:
        self.setting = setting
        self.rule = rule
        self.stop = stop
        self.history = setting.create_history()
        self._reward_rng, reward_stream = create_stream(seed, REWARD_STREAM)
        self._rule_rng, rule_stream = create_stream(seed, RULE_STREAM)
        environment = loop.Environment(
            source=source or create_true_source(setting.family, np.zeros((0, 0))),
            runs=np.array(runs),
            log_priors=np.array([setting.log_prior] if log_priors is None else log_priors),
            max_steps=np.atleast_1d(max_steps),
            reward_stream=reward_stream,
            rule_stream=rule_stream,
        )
        delta_count = len(setting.log_inverse_deltas)
        answer_size = len(self.history.tracked)
        arm_shape = len(runs) if pulls else 0, delta_count, setting.n_arms
        self.outcomes = loop.Outcomes(
            stopping_times=np.zeros((len(runs), delta_count), np.int64),
            answers=np.zeros((len(runs), delta_count, answer_size), np.int64),
            pulls=np.zeros(arm_shape),
            sample_means=np.zeros(arm_shape),
        )
        self.cursor = np.zeros(loop.TRACE_LENGTH + 1, np.int64)
        self.cursor[[loop.RUN, loop.DELTA_INDEX]] = -1, delta_count  # as if a run had just ended
        trace_width = len(loop.TRACE_COLUMNS) + answer_size + len(setting.log_prior)
        last_pull = np.zeros(2)
        self._state = loop.LoopState(
            environment=environment,
            history=self.history,
            last_pull=last_pull,
            rule=rule.bind(setting, self.history, last_pull, self._rule_rng),
            stop=stop.bind_with_generator(setting, self.history, last_pull, rule_stream.addresses),
            outcomes=self.outcomes,
            trace=np.zeros((_TRACE_BUFFER_ROWS if trace else 0, trace_width)),
            cursor=self.cursor,
        )
        self.trace_chunks = [self._state.trace[:0]]
        self._executor = LoopExecutor(self._state, study_run_count)

    def __reduce__(self) -> NoReturn:
        # A copy would keep the addresses of this runner's generators.
        raise TypeError("a running strategy cannot be copied or pickled")

    def run_to_completion(self, should_continue: Callable[[], bool] = lambda: True) -> bool:
        """Run until every run has ended, and return True, or until `should_continue` returns False."""
        arm_count = self.setting.n_arms
        step_count = 1 + _INITIAL_WORK // (arm_count * max(arm_count, len(self.setting.log_prior)))
        if self.setting.interpreted or self.rule.interpreted or self.stop.interpreted:
            step_count = 1
        while should_continue():
            start_time = time.perf_counter()
            if self.run_steps(step_count):
                return True
            growth = _TARGET_CALL_SECONDS / max(time.perf_counter() - start_time, _TARGET_CALL_SECONDS / 10)
            step_count = int(min(max(step_count * growth, 1), _MAX_STEPS_PER_CALL))
        return False

    def run_steps(self, step_count: int, reward: float = 0.0) -> bool:
        """Run at most `step_count` steps, and return whether every run has ended."""
        trace = self._state.trace
        status = self._call_loop(min(step_count, len(trace) or step_count), reward)
        if status is None:
            raise pop_exception()
        if status == loop.INVALID_ARM:
            raise create_invalid_arm_error(self.rule, int(self.cursor[loop.ARM]), self.history)
        if status == loop.IMPOSSIBLE_REWARD:
            raise ValueError(
                "the rewards are impossible in every state of the model that the algorithm believes"
            )
        if len(trace):
            self.trace_chunks.append(trace[: self.cursor[loop.TRACE_LENGTH]].copy())
        return status == loop.FINISHED

    def _call_loop(self, step_count: int, reward: float) -> int | None:
        try:
            return self._executor.run_steps(step_count, reward)
        except CallbackError:
            return None
        except NumbaError as error:
            raise ValueError(
                f"numba cannot compile the rule {self.rule!r} with the stop {self.stop!r}, the query "
                f"{self.setting.query!r} and the family {self.setting.family!r}.\n{summarize_error(error)}"
            ) from error
