"""A bounded sample of all wrong runs so far, to which the next proposals are fitted."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from ...bounds.array_types import Floats, Integers
from .tilts import TiltSpace

_MAX_STRATUM_SIZE = 400
_NEGLIGIBLE_LOG_RATIO = 25  # of the best stratum's probability to that of one that is not fitted
# An answer with poor proposals would get ever fewer runs. So each of the highest-scoring answers has its
# score raised to within `_MAX_ANSWER_SCORE_GAP` of the best.
_PROTECTED_ANSWER_COUNT = 6
_MAX_ANSWER_SCORE_GAP = 5
_SELECTION_RATIO = 8  # At most one run in this many is kept, so that the fit moves toward the larger weights.
# A weight above its stratum's threshold counts for more, but is damped so that no one run decides the fit.
_EXCESS_POWER = 0.6
_MAX_MULTIPLICITY = 30

type _StratumKey = tuple[int, int, bool]


class _Stratum(NamedTuple):
    statistics: Floats
    stopping_times: Integers
    log_weights: Floats
    log_priorities: Floats  # descending

    @property
    def score(self) -> float:
        """The log of the stratum's error probability, up to a constant and without its largest weights."""
        return np.log(len(self.log_priorities)) + np.median(self.log_priorities)


class TrainingRuns(NamedTuple):
    statistics: Floats
    stopping_times: Integers
    multiplicities: Floats  # how much each run counts within its stratum
    shares: Floats  # of the next batch, for runs like this one


class Reservoir:
    """Priority sampling, which keeps a run with a probability in proportion to its weight, up to 1.

    Runs are stratified by their answer, by the octave of their stopping time, and by whether fixed means
    explain their weight. The strata are different error modes. Without stratification, a mode whose
    first proposals are poor would be dropped before they have improved.
    """

    def __init__(self, space: TiltSpace, rng: Generator) -> None:
        self._space = space
        self._rng = rng
        self._strata: dict[_StratumKey, _Stratum] = {}
        self._run_counts: dict[_StratumKey, int] = {}

    def __bool__(self) -> bool:
        return bool(self._strata)

    def add_runs(
        self, statistics: Floats, stopping_times: Integers, log_weights: Floats, answers: np.ndarray
    ) -> None:
        log_priorities = log_weights + self._rng.exponential(size=len(log_weights))
        runs = statistics, stopping_times, log_weights, log_priorities
        octaves = np.log2(stopping_times).astype(int)
        is_time_varying = -log_weights > self._space.compute_max_constant_log_ratios(statistics)
        rows_by_key: dict[_StratumKey, list[int]] = {}
        for row, key in enumerate(
            zip(answers.tolist(), octaves.tolist(), is_time_varying.tolist(), strict=True)
        ):
            rows_by_key.setdefault(key, []).append(row)
        for key, rows in rows_by_key.items():
            arrays: list[np.ndarray] = [each[rows] for each in runs]
            self._run_counts[key] = self._run_counts.get(key, 0) + len(arrays[0])
            if key in self._strata:
                arrays = list(map(np.concatenate, zip(self._strata[key], arrays, strict=True)))
            size = min(self._run_counts[key] // _SELECTION_RATIO + 1, _MAX_STRATUM_SIZE)
            kept = np.argsort(-arrays[-1])[:size]
            self._strata[key] = _Stratum(*(each[kept] for each in arrays))

    def _compute_scores(self) -> dict[_StratumKey, float]:
        """Return the scores of the non-negligible strata, with those of the protected answers raised."""
        scores = {key: stratum.score for key, stratum in self._strata.items()}
        best_by_answer: dict[int, float] = {}
        for key in sorted(scores, key=scores.__getitem__, reverse=True):
            best_by_answer.setdefault(key[0], scores[key])
        best = max(scores.values())
        leading = list(best_by_answer.items())[:_PROTECTED_ANSWER_COUNT]
        offsets = {answer: max(best - _MAX_ANSWER_SCORE_GAP - score, 0) for answer, score in leading}
        scores = {key: score + offsets.get(key[0], 0) for key, score in scores.items()}
        return {key: score for key, score in scores.items() if score >= best - _NEGLIGIBLE_LOG_RATIO}

    def select_training_runs(self, power: float) -> TrainingRuns:
        """Return the kept runs. A stratum's share grows as its error probability to `power`."""
        scores = self._compute_scores()
        strata = [self._strata[key] for key in scores]
        statistics, stopping_times, log_weights, _ = map(np.concatenate, zip(*strata, strict=True))
        sizes = np.array([len(stratum.log_weights) for stratum in strata])
        thresholds = np.repeat([stratum.log_priorities[-1] for stratum in strata], sizes)
        log_multiplicities = np.clip(_EXCESS_POWER * (log_weights - thresholds), 0, np.log(_MAX_MULTIPLICITY))
        # Strata of long runs get a smaller share, since each run takes more pulls.
        mean_times = [stratum.stopping_times.mean() for stratum in strata]
        log_shares = power * np.array(list(scores.values())) - np.log(mean_times) / 4
        multiplicities = np.exp(log_multiplicities)
        totals = np.add.reduceat(multiplicities, sizes.cumsum() - sizes)
        shares = np.repeat(softmax(log_shares) / totals, sizes) * multiplicities
        return TrainingRuns(statistics, stopping_times, multiplicities, shares)
