"""Runs whose rewards come from proposals, with the importance weight of each wrong answer."""

from typing import NamedTuple, Protocol, Self

import numpy as np

from ...algorithms.engine.reward_sources import RewardSource
from ...algorithms.engine.runner import Runner
from ...algorithms.history import NO_ANSWER
from ...algorithms.setting import Setting
from ...algorithms.strategy import Strategy
from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.models.base import Instance
from ..assertions.sequential import Inconclusive


class Batch(NamedTuple):
    """Independent runs. The mean of their weights is an unbiased estimate of the error probability."""

    log_weights: Floats  # −∞ unless the run stopped with a wrong answer
    max_censored_log_weight: float  # among the runs that reached `max_steps`
    step_count: int

    @classmethod
    def create(cls, log_ratios: Floats, is_wrong: Booleans, is_censored: Booleans, times: Integers) -> Self:
        """Create a batch from each run's outcome and log-likelihood ratio of the truth to the proposals."""
        max_censored = log_ratios[is_censored].max(initial=-np.inf)
        return cls(np.where(is_wrong, log_ratios, -np.inf), max_censored, int(times.sum()))


class Sampler(Protocol):
    batch_size: int
    discarded_fraction: float  # of the batches, from the first on, if the number of runs is not fixed

    def sample(self, run_count: int) -> Batch: ...


class RunOutcomes(NamedTuple):
    stopping_times: Integers
    answers: np.ndarray  # indices
    is_wrong: Booleans
    is_censored: Booleans


class RunSequence:
    """Runs a strategy on any source of rewards. No two runs share a random stream."""

    def __init__(self, strategy: Strategy, setting: Setting, seed: int, max_steps: int) -> None:
        assert setting.truth is not None
        self.strategy = strategy
        self.setting = setting
        self.truth: Instance = setting.truth
        self.log_inverse_delta: float = setting.log_inverse_deltas.item()
        self.seed = seed
        self.max_steps = max_steps
        self._run_count = 0

    def run(self, source: RewardSource, run_count: int, max_steps: int) -> RunOutcomes:
        runner = Runner(
            self.setting,
            self.strategy.rule,
            self.strategy.stop,
            seed=self.seed,
            runs=self._run_count + np.arange(run_count),
            max_steps=max_steps,
            source=source,
        )
        self._run_count += run_count
        runner.run_to_completion()
        answers = self.setting.decode_answers(runner.outcomes.answers[:, 0])
        is_censored = answers == NO_ANSWER
        is_correct = self.strategy.query.is_correct(self.truth.item_means, np.maximum(answers, 0))
        return RunOutcomes(
            runner.outcomes.stopping_times[:, 0], answers, ~is_correct & ~is_censored, is_censored
        )

    def create_censoring_error(self) -> Inconclusive:
        return Inconclusive(
            f"{self.strategy.rule!r} reached the cap of {self.max_steps:,} pulls in runs that count"
        )


def compute_effective_size(log_weights: Floats) -> float:
    """Return (Σ w)²/Σ w², the number of equally weighted runs that are as informative."""
    if (log_scale := log_weights.max(initial=-np.inf)) == -np.inf:
        return 0.0
    weights = np.exp(log_weights - log_scale)
    return float(weights.sum() ** 2 / (weights @ weights))
