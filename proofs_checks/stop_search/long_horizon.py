"""The error of a GLR threshold on Gaussian arms, at horizons that cannot be simulated pull by pull.

Take two arms that tie for the last position in the answer, with the others far away, under round-robin.
The statistic is Z²/2, where Z is the standardized difference of the two sample means. It is sampled exactly
at geometrically spaced times. A run that exceeds the threshold at one of them has stopped by then, and by
symmetry half of the stopped runs choose each arm. Once the tie is broken by a gap that the horizon cannot
resolve, half the probability of such a crossing is therefore a lower bound on the error.
"""

import math
from typing import NamedTuple

import numpy as np

from ...algorithms import GLRStop
from ...algorithms.strategy import Strategy
from ...bounds import Bandit, Gaussian
from ...bounds.array_types import Booleans, Floats
from ...bounds.jit.options import is_builtin
from .instances import get_mean_unit

_MAX_HORIZON = 1e100  # A threshold may cube it without overflow.
_TIMES_PER_DECADE = 20
_OTHER_ARMS_DISTANCE = 1000  # standard deviations, at which no comparison with them delays a stop
_UNRESOLVED_GAP = 1e-6  # in standard errors at the horizon, which bounds the change in any probability


class ThresholdPath(NamedTuple):
    """The threshold under round-robin sampling, at increasing times."""

    times: Floats
    thresholds: Floats


def tabulate_threshold(strategy: Strategy, log_inverse_delta: float) -> ThresholdPath | None:
    """Return the threshold for as long as it can be evaluated, or None if the argument does not apply."""
    stop, model, ranking = strategy.stop, strategy.model, strategy.query.ranking
    is_supported = type(stop) is GLRStop and isinstance(model, Bandit) and type(model.family) is Gaussian
    if not (is_supported and is_builtin(type(strategy.query)) and ranking and ranking.epsilon == 0):
        return None
    assert isinstance(stop, GLRStop)
    if callable(stop.threshold):
        function = getattr(stop.threshold, "py_func", stop.threshold)  # Compiled integers would overflow.

        def evaluate(t: float, counts: Floats) -> float:
            return stop.scale * function(t, counts, log_inverse_delta)  # pyright: ignore[reportArgumentType]
    else:
        kernel = stop.kernel(strategy.create_setting(np.array([log_inverse_delta]), None, None))

        def evaluate(t: float, counts: Floats) -> float:
            return kernel.delta_terms[0] + kernel.time_term.evaluate(t, counts)  # pyright: ignore[reportArgumentType]

    time_count = round(_TIMES_PER_DECADE * math.log10(_MAX_HORIZON))
    rows = []
    for count in np.unique(np.geomspace(1, _MAX_HORIZON / model.n_arms, time_count).round()).tolist():
        try:
            with np.errstate(all="ignore"):
                rows.append(
                    (
                        count * model.n_arms,
                        float(evaluate(count * model.n_arms, np.full(model.n_arms, count))),
                    )
                )
        except ArithmeticError, IndexError, TypeError, ValueError:
            break  # The function needs a smaller t, or an integer.
    return ThresholdPath(*np.transpose(rows)) if rows else None


def simulate_crossings(path: ThresholdPath, run_count: int, seed: int) -> tuple[Floats, Booleans]:
    """Return a time by which each run has stopped, or infinity, and whether it chooses the worse arm."""
    rng = np.random.default_rng(seed)
    crossing_times = np.full(run_count, np.inf)
    runs = np.arange(run_count)
    scores = np.zeros(run_count)
    for time, threshold, previous_time in zip(*path, [0, *path.times[:-1]], strict=True):
        retained = previous_time / time
        scores = math.sqrt(retained) * scores + math.sqrt(1 - retained) * rng.standard_normal(len(runs))
        if (has_crossed := scores**2 / 2 > threshold).any():
            crossing_times[runs[has_crossed]] = time
            runs, scores = runs[~has_crossed], scores[~has_crossed]
    return crossing_times, rng.random(run_count) < 0.5


def create_tied_bandit(strategy: Strategy, horizon: float) -> Bandit:
    """Return the instance on which the errors of `simulate_crossings` occur, up to `horizon`."""
    model, ranking = strategy.model, strategy.query.ranking
    assert ranking is not None
    sigma = get_mean_unit(model.family, 0.0)
    gap = float(f"{_UNRESOLVED_GAP * np.min(model.family.sigma) / math.sqrt(horizon):.0e}")
    means = np.where(np.arange(model.n_arms) <= ranking.m, 1, -1) * _OTHER_ARMS_DISTANCE * sigma
    return model.replace(means=[ranking.sign * gap, 0, *ranking.sign * means[2:]])
