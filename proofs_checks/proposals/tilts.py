"""Tilts: proposals whose means change during a run.

Early rewards decide which arms the rule pulls later, and can make a stop permanently reject part of the
alternative. So the most likely error mode is seldom a fixed vector of means.

A tilt has a mean for each arm and each bin of a clock. The clock is the running maximum of the log GLR
against the true means, plus `CLOCK_PER_OCTAVE` times log₂ t, so that a tilt can end as soon as it has given
enough evidence. It depends only on past rewards. The likelihood of a run under every tilt then follows from
each arm's count and sum of rewards in each bin.
"""

import math

import numpy as np

from ...bounds import OneParameterFamily
from ...bounds.array_types import Floats, Integers
from ...bounds.jit.read_only import view_read_only
from .tilt_source import CLOCK_PER_OCTAVE, TiltSource

_MIN_BIN_WIDTH = 1.5
_MAX_BIN_COUNT = 50
_SEGMENT_PENALTY = 3.0  # a gain in log-likelihood that a segment seldom reaches under the true means
_EXTENSION_TOLERANCE = 0.5  # A segment extends over sparse bins if its score drops by less than this.
_MIN_COUNT = 1e-3  # A smaller weighted count gives no usable mean.
_BOUNDARY_MARGIN = 0.01  # the fraction of the way to the true mean by which a constant arm is moved


class TiltSpace:
    """The tilts of one vector of true means, as arrays of shape (tilts, bins, arms).

    The last bin starts after `max_tilted_steps` and has the true means, so that no tilt prevents a stop.
    """

    def __init__(
        self, family: OneParameterFamily, means: Floats, max_log_ratio: float, max_tilted_steps: float
    ) -> None:
        self.family = family
        self.means = means
        self.max_tilted_steps = float(max_tilted_steps)
        max_clock = max_log_ratio + CLOCK_PER_OCTAVE * math.log2(max_tilted_steps)
        self.bin_width = max(max_clock / _MAX_BIN_COUNT, _MIN_BIN_WIDTH)
        self.bin_starts = np.append(np.arange(0, max_clock, self.bin_width), np.inf)

    def create_source(self, tilts: Floats, run_tilts: Integers) -> TiltSource:
        return TiltSource(
            family=view_read_only(self.family.kernel),
            parameters=np.array(self.means[:, np.newaxis]),
            tilts=np.array(tilts[..., np.newaxis], order="C"),
            run_tilts=run_tilts,
            bin_width=self.bin_width,
            max_tilted_steps=self.max_tilted_steps,
            statistics=np.zeros((len(run_tilts), 2, *tilts.shape[1:])),
            arm_totals=np.zeros((3, len(self.means))),
            clock=np.zeros(4),
        )

    def create_constant_tilts(self, divergences: Floats) -> Floats:
        """Return a tilt for each row, which moves each arm up by its divergence, or down if negative."""
        tilts = np.tile(self.means, (len(divergences), len(self.bin_starts), 1))
        # A constant arm is not moved, since a run that drew another reward from it would have the weight 0.
        for row, arm in np.argwhere(divergences * self.family.compute_variance(self.means)).tolist():
            divergence = float(divergences[row, arm])
            tilts[row, :-1, arm] = self.family.kernel.compute_confidence_bound(
                arm, self.means[arm], abs(divergence), 1 if divergence > 0 else -1, np.nan
            )
        return self._restore_support(tilts)

    def compute_log_ratios(self, tilts: Floats, statistics: Floats) -> Floats:
        """Return the log-likelihood ratio of each tilt to the truth, with shape (runs, tilts)."""
        to_natural = self.family.compute_natural_parameter
        with np.errstate(invalid="ignore"):
            slopes = np.where(tilts == self.means, 0, to_natural(tilts) - to_natural(self.means))
        intercepts = self.family.divergence(tilts, self.means) - slopes * tilts
        return np.tensordot(statistics, np.stack([intercepts, slopes], axis=1), ([1, 2, 3], [1, 2, 3]))

    def compute_max_constant_log_ratios(self, statistics: Floats) -> Floats:
        """Return each run's largest log-likelihood ratio of any fixed means to the truth."""
        counts, sums = statistics.sum(axis=2).swapaxes(0, 1)
        return self._fit_means(counts, sums)[1].sum(axis=1)

    def fit_constant(self, statistics: Floats) -> Floats:
        """Return, for each row of statistics, the constant tilt of highest likelihood."""
        tilts = np.tile(self.means, (len(statistics), len(self.bin_starts), 1))
        tilts[:, :-1] = self._fit_means(*statistics.sum(axis=2, keepdims=True).swapaxes(0, 1))[0]
        return self._restore_support(tilts)

    def _fit_means(self, counts: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """Return the sample means, and their log-likelihood ratios to the true means."""
        means = np.where(counts > _MIN_COUNT, sums / np.maximum(counts, _MIN_COUNT), self.means)
        means = np.clip(means, *self.family.mean_range)
        return means, counts * self.family.divergence(means, self.means)

    def fit(self, statistics: Floats) -> Floats:
        """Return, for each row of statistics, the piecewise constant tilt of highest penalized likelihood.

        Dynamic programming over the bins divides each arm's rewards into segments. One that does not gain
        `_SEGMENT_PENALTY` keeps the true mean, since noise in a tilt adds variance to the weights.
        """
        row_count, _, bin_count, arm_count = statistics.shape
        rows, arms = np.indices((row_count, arm_count))
        bins = np.arange(bin_count)[:, np.newaxis]
        # Entry i of `scores` and `fits` is for the first i bins, and of `totals` for bins i to `last`.
        scores = np.zeros((bin_count, row_count, arm_count))
        fits = np.tile(self.means, (bin_count, row_count, bin_count, 1))
        totals = np.zeros((2, bin_count, row_count, arm_count))
        for last in range(bin_count - 1):
            totals[:, : last + 1] += statistics[:, :, last].swapaxes(0, 1)[:, np.newaxis]
            means, gains = self._fit_means(*totals[:, : last + 1])
            candidates = scores[: last + 1] + gains - _SEGMENT_PENALTY
            starts, best_scores = candidates.argmax(axis=0), candidates.max(axis=0)
            scores[last + 1] = np.maximum(best_scores, scores[last])
            is_segment = (bins >= starts[:, np.newaxis]) & (bins <= last)
            earlier_means = fits[starts, rows, :, arms].swapaxes(1, 2)
            tilted = np.where(is_segment, means[starts, rows, arms][:, np.newaxis], earlier_means)
            is_tilted = best_scores > scores[last] - _EXTENSION_TOLERANCE
            fits[last + 1] = np.where(is_tilted[:, np.newaxis], tilted, fits[last])
        return self._restore_support(fits[-1])

    def _restore_support(self, tilts: Floats) -> Floats:
        """Move means such as a Bernoulli 0 or 1, so that every tilt can draw every true reward."""
        tilts = np.clip(tilts, *self.family.mean_range)
        is_constant = self.family.compute_variance(tilts) == 0
        return np.where(is_constant, tilts + _BOUNDARY_MARGIN * (self.means - tilts), tilts)
