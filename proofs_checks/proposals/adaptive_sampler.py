"""Importance sampling with free means, from a mixture of tilts that is refitted after each batch of runs.

The proposals of a batch depend only on earlier batches, so every batch is unbiased.
"""

import math
from typing import cast

import numpy as np
from scipy.special import logsumexp

from ...algorithms.engine.random_streams import POPULATION_STREAM, create_seed_sequence
from ...bounds import Exponential, OneParameterFamily, Oracle
from ...bounds.array_types import Floats, Integers
from .mixtures import TiltMixture, create_initial_mixture, fit_mixture
from .reservoir import Reservoir
from .tilts import TiltSpace
from .weighted_runs import Batch, RunSequence

_MAX_ARM_COUNT = 32  # A run's statistics take up to 800 bytes for each arm.
_PILOT_RUN_COUNT = 15
_THRESHOLD_ALLOWANCE = 5  # A stop needs a log-likelihood ratio of about ln(1/δ) plus this.
_TILTED_TIME_RATIO = 3  # Tilts end after this multiple of the true median stopping time.

_BURN_IN_BATCH_SIZE = 3000
_MAX_BURN_IN_BATCHES = 30
_MAX_STALLED_BATCHES = 6  # in a row, without raising the score by `_MIN_SCORE_GAIN`
_MIN_SCORE_GAIN = 0.1
# The strata's shares are nearly equal while their proposals improve, and then follow their probabilities.
_BURN_IN_POWER = 0.2
_SAMPLING_POWER = 0.45

# Russian roulette ends most runs that will not err early. A run that reaches a checkpoint beyond its tilt's
# horizon continues only with this probability, which its weight accounts for.
_SURVIVAL_PROBABILITY = 0.35
_CHECKPOINT_RATIO = 2


class AdaptiveSampler:
    batch_size = 6000
    # The mixture keeps improving, and an early batch that missed an error mode would lower the estimate.
    discarded_fraction = 0.5

    def __init__(self, runs: RunSequence, oracle: Oracle) -> None:
        family = cast(OneParameterFamily, runs.truth.family)
        means = runs.truth.means
        if isinstance(family, Exponential):
            # With tied challengers, 4 of 10 intervals were below an exact value, by up to a half.
            raise ValueError(
                "estimate_error cannot adapt its proposals reliably to exponential rewards: pass alternatives"
            )
        if len(means) > _MAX_ARM_COUNT:
            raise ValueError(
                f"estimate_error adapts its proposals for up to {_MAX_ARM_COUNT} arms, but the instance has "
                f"{len(means)}: pass alternatives"
            )
        self._runs = runs
        self._rng = np.random.default_rng(create_seed_sequence(runs.seed, POPULATION_STREAM))
        true_time = self._estimate_true_time(TiltSpace(family, means, 1, 1))
        evidence = runs.log_inverse_delta + _THRESHOLD_ALLOWANCE
        self._space = TiltSpace(family, means, 2 * evidence, _TILTED_TIME_RATIO * true_time)
        self._reservoir = Reservoir(self._space, self._rng)
        self._initial = create_initial_mixture(self._space, oracle, evidence, true_time, self._rng)
        checkpoints = [len(means) * _CHECKPOINT_RATIO]
        while checkpoints[-1] < runs.max_steps:
            checkpoints.append(checkpoints[-1] * _CHECKPOINT_RATIO)
        self._checkpoints = np.array([*checkpoints[:-1], runs.max_steps])
        self._burn_in()

    def _estimate_true_time(self, space: TiltSpace) -> float:
        """Return the median stopping time under the true means."""
        true_tilt = space.create_constant_tilts(np.zeros((1, len(space.means))))
        source = space.create_source(true_tilt, np.zeros(_PILOT_RUN_COUNT, np.int64))
        outcomes = self._runs.run(source, _PILOT_RUN_COUNT, self._runs.max_steps)
        if outcomes.is_censored.any():
            raise self._runs.create_censoring_error()
        return max(float(np.median(outcomes.stopping_times)), 1)

    def _burn_in(self) -> None:
        """Discard batches until the mixture stops improving, since they would usually be underestimates."""
        best_score = -np.inf
        stalled_count = 0
        for _ in range(_MAX_BURN_IN_BATCHES):
            # (E √w)² is at most the error, with equality for the ideal proposal, and varies less than E w.
            score = 2 * np.logaddexp.reduce(self.sample(_BURN_IN_BATCH_SIZE, _BURN_IN_POWER).log_weights / 2)
            stalled_count = 0 if score > best_score + _MIN_SCORE_GAIN else stalled_count + 1
            best_score = max(best_score, score)
            if stalled_count == _MAX_STALLED_BATCHES:
                return

    def sample(self, run_count: int, power: float = _SAMPLING_POWER) -> Batch:
        mixture = self._initial
        if self._reservoir:
            mixture = fit_mixture(
                self._space, self._reservoir.select_training_runs(power), mixture, self._rng
            )
        run_tilts = self._rng.choice(len(mixture.masses), run_count, p=mixture.masses)
        survival_counts = self._rng.geometric(1 - _SURVIVAL_PROBABILITY, run_count) - 1
        indices = self._find_checkpoints(mixture.horizons)[run_tilts] + survival_counts
        step_limits = self._checkpoints.take(indices, mode="clip")
        groups = []
        for step_limit in np.unique(step_limits).tolist():
            source = self._space.create_source(mixture.tilts, run_tilts[step_limits == step_limit])
            groups.append((source.statistics, *self._runs.run(source, len(source.run_tilts), step_limit)))
        statistics, times, answers, is_wrong, is_censored = map(np.concatenate, zip(*groups, strict=True))
        is_censored &= times == self._runs.max_steps
        is_weighted = is_wrong | is_censored
        log_weights = np.full(run_count, -np.inf)
        log_weights[is_weighted] = self._compute_log_weights(
            mixture, statistics[is_weighted], times[is_weighted]
        )
        self._reservoir.add_runs(
            statistics[is_wrong], np.maximum(times[is_wrong], 1), log_weights[is_wrong], answers[is_wrong]
        )
        return Batch.create(log_weights, is_wrong, is_censored, times)

    def _find_checkpoints(self, times: Floats | Integers) -> Integers:
        """Return the index of the first checkpoint at or after each time, or else of the last."""
        return np.searchsorted(self._checkpoints[:-1], times)

    def _compute_log_weights(self, mixture: TiltMixture, statistics: Floats, times: Integers) -> Floats:
        passed_counts = self._find_checkpoints(times)[:, np.newaxis] - self._find_checkpoints(
            mixture.horizons
        )
        log_masses = np.log(mixture.masses) + np.maximum(passed_counts, 0) * math.log(_SURVIVAL_PROBABILITY)
        log_ratios = self._space.compute_log_ratios(mixture.tilts, statistics)
        return -np.asarray(logsumexp(log_ratios + log_masses, axis=1))
