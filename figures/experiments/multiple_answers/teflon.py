"""Track-and-Stop that follows any oracle answer ("Teflon") against Sticky, where answers tie."""

from dataclasses import replace

import numpy as np

from ....algorithms import GLRStop, StickyTrackAndStop, TrackAndStop
from ....bounds import AnyHalfSpace, Bandit, characteristic_time
from ....bounds.array_types import Floats
from ...compute.intervals import build_mean_line
from ...compute.simulations import SimulationOptions, Simulations
from ...data.line import Axis, Line
from ...data.shares import Shares
from ...plots.simplex import proportions
from ...plots.stopping_time_curve import curve
from ...results.allocation import Allocation
from ...results.simplex import Simplex
from ..experiment import SLIDES, Experiment, Outcome

RULES = {"Teflon": TrackAndStop(), "Sticky": StickyTrackAndStop()}
STOP = GLRStop(threshold="bare")
LOG_INVERSE_DELTAS = np.array([10, 30, 100, 300, 1000, 3000, 10_000.0])
LOG_INVERSE_DELTA = 300.0
_BIN_COUNT = 20  # between the two oracle weights
SIMILAR_OFF_DIAGONAL = 0.8  # Normals with this in place of 0.1 have nearly the same oracle weights.


def _build_bandit(arm_count: int, off_diagonal: float = 0.1) -> Bandit:
    return Bandit([-0.5] * arm_count, query=AnyHalfSpace(np.where(np.eye(arm_count), 1, off_diagonal)))


def _compute_oracle_weights(bandit: Bandit) -> Floats:
    """Return a row for each oracle answer."""
    assert isinstance(bandit.query, AnyHalfSpace)
    return np.array(
        [characteristic_time(bandit, AnyHalfSpace(normal)).weights for normal in bandit.query.normals]
    )


def _simulate_histogram(bandit: Bandit, options: SimulationOptions) -> Allocation:
    """Return the histogram of Teflon's share of pulls on arm 0, and the arcsine law."""
    simulations = Simulations({"Teflon": RULES["Teflon"]}, SimulationOptions(stop=STOP, runs=2000) | options)
    ((label, shares, caveat),) = simulations.generate_pull_shares(bandit, {"log_delta": -LOG_INVERSE_DELTA})
    low, high = np.sort(_compute_oracle_weights(bandit)[:, 0])
    edges = low + (high - low) * np.arange(-2, _BIN_COUNT + 3) / _BIN_COUNT
    arcsine = np.diff(2 / np.pi * np.arcsin(np.sqrt(np.clip((edges - low) / (high - low), 0, 1))))
    in_bin = np.digitize(shares[:, :1], edges[1:-1]) == np.arange(len(arcsine))
    return Allocation(
        Axis("share", "Share of pulls on arm 0", "linear"),
        Axis("share_of_runs", "Share of runs", "linear"),
        (edges[:-1] + edges[1:]) / 2,
        (
            build_mean_line(label, in_bin, caveat),
            Line("Arcsine law", "reference", arcsine),
        ),
        provenance=simulations.record_provenance(bandit, None, log_delta=-LOG_INVERSE_DELTA),
    )


def _compute_central_mass(histogram: Allocation) -> list[float]:
    """Return each line's mass in the middle half of the interval between the oracle weights."""
    middle = len(histogram.x) // 2
    return [
        line.values[middle - _BIN_COUNT // 4 : middle + _BIN_COUNT // 4].sum() for line in histogram.lines
    ]


def _simulate_simplex(options: SimulationOptions) -> Simplex:
    simplex = proportions(
        _build_bandit(3),
        rules=RULES,
        log_delta=-LOG_INVERSE_DELTA,
        **SimulationOptions(stop=STOP, runs=500) | options,
    )
    weights = [
        Shares("Oracle weights", "weights", row[np.newaxis])
        for row in _compute_oracle_weights(_build_bandit(3))
    ]
    return replace(simplex, sets=(*simplex.sets[:-1], *weights))


def run_experiment(options: SimulationOptions) -> Outcome:
    simulation = SimulationOptions(stop=STOP, runs=100) | options
    ratio = curve(
        _build_bandit(5),
        log_delta=-LOG_INVERSE_DELTAS,
        rules=RULES,
        bounds=["asymptotic", "lower"],
        **simulation,
    ).ratio()
    histogram = _simulate_histogram(_build_bandit(2), options)
    simplex = _simulate_simplex(options)
    observed_mass, arcsine_mass = _compute_central_mass(histogram)
    control_mass, _ = _compute_central_mass(
        _simulate_histogram(_build_bandit(2, SIMILAR_OFF_DIAGONAL), options)
    )
    deviations = [shares.points[:, 0].std() for shares in simplex.sets[:2]]
    teflon, sticky = (", ".join(f"{value:.2f}" for value in ratio[label].values[::2]) for label in RULES)
    notes = [
        "The slides' text does not give their instance. Ours is any half-space with Gaussian means of "
        "−0.5, where normal k is 1 on arm k and 0.1 elsewhere, so that every normal gives an oracle "
        "answer. The ratio has five arms, the simplex three and the histogram two, the last two at ln(1/δ) "
        f"= {LOG_INVERSE_DELTA:g}.",
        f"At ln(1/δ) = {', '.join(f'{value:g}' for value in LOG_INVERSE_DELTAS[::2])}, the ratio to T* "
        f"ln(1/δ) is {teflon} for Teflon and {sticky} for Sticky. Teflon's pulls mix the weights of several "
        "answers, and suit none of them.",
        "The slides' account of this is the arcsine law: the leading answer changes like the sign of a "
        f"random walk. The law puts {arcsine_mass:.0%} of runs in the middle half of the way between the "
        f"two oracle weights, and we find {observed_mass:.0%}. It is the law of a walk whose steps do not "
        "depend on its sign, but here the leading answer decides which arm is pulled. With "
        f"{SIMILAR_OFF_DIAGONAL} in place of 0.1, where both answers pull almost alike, we find "
        f"{control_mass:.0%}.",
        f"On the simplex, the share of arm 0 has a standard deviation of {deviations[0]:.3f} under Teflon "
        f"and {deviations[1]:.3f} under Sticky, which keeps to the first answer in its order.",
        "The threshold is ln(1/δ) alone, which is not proven. Sticky's confidence region has radius ln t; "
        "the proof of its optimality takes ln(C t¹⁰).",
    ]
    return Outcome([ratio, histogram, simplex], notes)


PANELS = ("ratio", "arcsine", "simplex")
EXPERIMENT = Experiment("teflon", SLIDES, "Teflon against Sticky Track-and-Stop", PANELS, run_experiment)
