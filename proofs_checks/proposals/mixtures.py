"""Mixtures of tilts: a broad one to start from, and one that is fitted to wrong runs."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import softmax

from ...bounds import Oracle
from ...bounds.array_types import Floats
from .reservoir import TrainingRuns
from .tilt_source import CLOCK_PER_OCTAVE
from .tilts import TiltSpace

_INITIAL_TILT_COUNT = 400  # of each of the two kinds
_MAX_FITTED_TILT_COUNT = 96
_RUNS_PER_TILT = 10
_EM_ITERATION_COUNT = 3
_HORIZON_MARGIN = 2.5  # times the stopping time of the runs to which a tilt was fitted
_MIN_MASS = 1e-12  # keeps logarithms finite
# The total mass of each part of a fitted mixture, in this order:
# - the tilts fitted by EM;
# - their constant versions, which cover outliers;
# - the tilts fitted to single runs, which also cover outliers;
# - weakened tilts, which explore longer runs;
# - initial tilts, which find error modes that the fit has missed.
_PART_MASSES = 0.6, 0.22, 0.1, 0.06, 0.02
_RETAINED_INITIAL_COUNT = 64


class TiltMixture(NamedTuple):
    tilts: Floats
    masses: Floats
    horizons: Floats  # the number of pulls within which each tilt's wrong runs are expected to stop

    @classmethod
    def create_uniform(cls, tilts: Floats, horizons: ArrayLike) -> Self:
        return cls(tilts, np.full(len(tilts), 1 / len(tilts)), np.full(len(tilts), horizons))


def create_initial_mixture(
    space: TiltSpace, oracle: Oracle, evidence: float, true_time: float, rng: Generator
) -> TiltMixture:
    """Return tilts toward the closest alternatives, over all scales up to the stopping time `true_time`.

    `evidence` is about the log-likelihood ratio that the stop needs.
    """
    arm_count = len(space.means)
    shape = _INITIAL_TILT_COUNT, arm_count
    min_divergence = 1 / np.clip(oracle.time, 1, true_time)

    def draw_log_uniform(low: float, high: float, column_count: int = 1) -> Floats:
        return np.exp(rng.uniform(math.log(low), math.log(high), (_INITIAL_TILT_COUNT, column_count)))

    # Constant tilts move one arm, or those of a closest alternative, or one of those against all other arms.
    mixtures = oracle.certificate.mixtures.values()
    signs = np.sign(np.vstack([mixture.points(space.means) for mixture in mixtures]) - space.means)
    rows, arms = np.nonzero(signs)
    identity = np.eye(arm_count)
    overtaking = signs[rows, arms, np.newaxis] * np.where(identity[arms], 1, -1 / arm_count)
    directions = np.unique(np.vstack([identity, -identity, signs[rows], overtaking]), axis=0)
    directions = np.resize(rng.permutation(directions), shape)
    shares = directions * abs(directions) / (directions**2).sum(axis=1, keepdims=True)
    constant = space.create_constant_tilts(draw_log_uniform(min_divergence, 2 * evidence) * shares)
    if not len(rows):
        return TiltMixture.create_uniform(constant, true_time)

    # A stop may reject one piece of the alternative permanently. A run can then err through a strong tilt
    # of that piece's arms over their first pulls, followed by a weak one.
    masses = np.concatenate([mixture.masses for mixture in mixtures]) * signs.any(axis=1)
    directions = rng.choice(signs, _INITIAL_TILT_COUNT, p=masses / masses.sum())
    durations = draw_log_uniform(0.7, 1 + true_time / 200)
    strong = space.create_constant_tilts(
        evidence / durations * draw_log_uniform(0.04, 1, arm_count) * directions
    )
    weak = space.create_constant_tilts(min_divergence * draw_log_uniform(0.5, 15, arm_count) * directions)
    switch_clocks = evidence * draw_log_uniform(1.1, 1.7) + CLOCK_PER_OCTAVE * np.log2(arm_count * durations)
    is_early = (space.bin_starts < switch_clocks)[..., np.newaxis]
    return TiltMixture.create_uniform(np.concatenate([constant, np.where(is_early, strong, weak)]), true_time)


def fit_mixture(space: TiltSpace, runs: TrainingRuns, initial: TiltMixture, rng: Generator) -> TiltMixture:
    """Return a mixture under which runs like `runs` are likely, with parts that explore around them."""
    statistics, times, multiplicities, shares = runs
    tilt_count = min(len(times) // _RUNS_PER_TILT + 1, _MAX_FITTED_TILT_COUNT)
    # Gumbel noise draws distinct runs in proportion to their shares.
    seed_indices = np.argsort(np.log(shares + _MIN_MASS) + rng.gumbel(size=len(times)))[-tilt_count:]
    tilts = seed_tilts = space.fit(statistics[seed_indices])
    sizes = np.ones(tilt_count)
    responsibilities = np.ones((tilt_count, len(times)))
    for _ in range(_EM_ITERATION_COUNT):
        responsibilities = softmax(space.compute_log_ratios(tilts, statistics) + np.log(sizes), axis=1).T
        responsibilities = responsibilities[responsibilities.sum(axis=1) > 0.5]
        weights = responsibilities * multiplicities
        sizes = weights.sum(axis=1)
        # The penalty of `fit` needs statistics that are scaled to the effective number of runs.
        weights *= (sizes / (weights @ multiplicities))[:, np.newaxis]
        tilts = space.fit(np.tensordot(weights, statistics, 1).astype(float))
    constant = space.fit_constant(np.tensordot(responsibilities, statistics, 1).astype(float))
    masses = responsibilities @ shares + _MIN_MASS
    horizons = _HORIZON_MARGIN * (responsibilities @ times) / responsibilities.sum(axis=1)
    shift_factors = rng.uniform(0.55, 0.9, len(tilts))
    weakened = space.means + shift_factors[:, np.newaxis, np.newaxis] * (tilts - space.means)
    retained = rng.choice(len(initial.tilts), _RETAINED_INITIAL_COUNT, replace=False)
    parts = [
        TiltMixture(tilts, masses, horizons),
        TiltMixture(constant, masses, horizons),
        TiltMixture.create_uniform(seed_tilts, _HORIZON_MARGIN * times[seed_indices]),
        TiltMixture(weakened, masses, horizons / shift_factors**2),
        TiltMixture(*(array[retained] for array in initial)),
    ]
    scaled_parts = (
        part._replace(masses=mass * part.masses / part.masses.sum())
        for part, mass in zip(parts, _PART_MASSES, strict=True)
    )
    return TiltMixture(*map(np.concatenate, zip(*scaled_parts, strict=True)))
