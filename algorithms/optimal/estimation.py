"""A policy's mean stopping time and errors, by simulation."""

import math
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ..engine.reward_sources import create_true_source
from ..engine.runner import Runner
from ..history import NO_ANSWER
from .policy import Policy
from .policy_components import FixedPolicyRule
from .problem import Problem

_BLOCK_WORK = 3_000_000  # interpolations in one task, which delays Ctrl-C
_MAX_BLOCK_SIZE = 20_000
_STEP_OVERHEAD = 12  # the rest of a step, in interpolations
_MIN_RUNS_PER_STATE = 100
_MAX_STEPS_FACTOR = 1000
# Each batch, threshold and state has its own random streams.
_BATCH_STRIDE = 2**48
_STRATUM_STRIDE = 2**32


class Estimate(NamedTuple):
    """A policy's mean stopping time under the prior and its error in each state, with standard errors."""

    mean: float
    standard_error: float
    error_rates: Floats
    error_standard_errors: Floats


class Estimator:
    """Simulates policies for one problem. Each pair of a threshold and a true state is a stratum."""

    def __init__(self, problem: Problem, seed: int, executor: Executor) -> None:
        self._problem = problem
        self._seed = seed
        self._executor = executor
        self._setting = problem.create_setting()

    def estimate_run_work(self, policy: Policy) -> float:
        """Return the approximate number of interpolations in one run."""
        pull_count = self._problem.characteristic_times.mean() * (self._problem.log_inverse_delta + 1) + 2
        return float(pull_count * (sum(map(len, policy.outcomes)) + _STEP_OVERHEAD))

    def estimate_performance(self, policy: Policy, run_count: int, batch: int = 0) -> Estimate:
        """Simulate about `run_count` runs. Equal values of `batch` give common random numbers."""
        problem = self._problem
        state_count = len(problem.states)
        block_size = min(math.ceil(_BLOCK_WORK / self.estimate_run_work(policy)), _MAX_BLOCK_SIZE)
        means = np.zeros((state_count, 1 + state_count))
        variances = np.zeros_like(means)
        for index, (weight, log_factors) in enumerate(zip(policy.weights, policy.log_factors, strict=True)):
            component = replace(policy, weights=np.ones(1), log_factors=np.array([log_factors]))
            runs_per_state = max(math.ceil(weight * run_count / state_count), _MIN_RUNS_PER_STATE)
            strata = index * state_count + np.arange(state_count)
            runs = np.add.outer(batch * _BATCH_STRIDE + strata * _STRATUM_STRIDE, np.arange(runs_per_state))
            blocks = [
                (component, state, runs[state, start : start + block_size])
                for state in range(state_count)
                for start in range(0, runs_per_state, block_size)
            ]
            results = self._executor.map(self._run_block, *zip(*blocks, strict=True))
            samples = np.concatenate(list(results)).reshape(state_count, runs_per_state, -1)
            means += weight * samples.mean(axis=1)
            variances += weight**2 * samples.var(axis=1, ddof=1) / runs_per_state
            # A rare error may be missing from the sample, so the variance includes one more such run.
            posteriors = np.minimum(problem.nat_cost / (policy.multipliers * np.exp(log_factors)), 1)
            variances[0, 1:] += (weight * posteriors / runs_per_state) ** 2
        return Estimate(
            mean=float(problem.prior @ means[:, 0]),
            standard_error=math.sqrt(problem.prior**2 @ variances[:, 0]),
            error_rates=means[:, 1:].sum(axis=0),
            error_standard_errors=np.sqrt(variances[:, 1:].sum(axis=0)),
        )

    def _run_block(self, policy: Policy, state: int, runs: Integers) -> Floats:
        """Return each run's stopping time, and its posterior in each state where its answer is wrong.

        The posterior is under a uniform prior. Summed over the true states, its mean is that state's error.
        """
        problem = self._problem
        posteriors = np.zeros((len(runs), len(problem.states)))
        rule = FixedPolicyRule(replace(policy, wrong_posteriors=posteriors))
        max_time = problem.characteristic_times.max() + 1
        runner = Runner(
            self._setting,
            rule,
            rule.create_default_stop(),
            seed=self._seed,
            runs=runs,
            max_steps=int(_MAX_STEPS_FACTOR * max_time * (problem.log_inverse_delta + 1)),
            source=create_true_source(problem.tables.family, problem.parameters[state]),
        )
        runner.run_to_completion()
        posteriors[runner.outcomes.answers[:, 0, 0] == NO_ANSWER] = 1  # A censored run counts as an error.
        return np.hstack([runner.outcomes.stopping_times, posteriors], dtype=float)
