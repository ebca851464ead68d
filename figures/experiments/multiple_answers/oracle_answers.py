"""Where in the plane of two means each answer is the oracle answer, for the slides' four queries."""

from dataclasses import replace

import numpy as np

from ....bounds import AnyLowArm, Bandit, BestArm, MinimumThreshold, characteristic_time
from ...compute.simulations import SimulationOptions
from ...export.number_format import format_number
from ...plots.oracle_map import oracle_map
from ..experiment import SLIDES, Experiment, Outcome

QUERIES = {
    "best-arm": ("Best arm", BestArm()),
    "minimum-threshold": ("Minimum threshold at 0", MinimumThreshold(0.0)),
    "epsilon-best-arm": ("ε-best arm with ε = 0.3", BestArm(0.3)),
    "any-low-arm": ("Any arm below 0", AnyLowArm(0.0)),
}
TIED_MEANS = (-0.5, -0.5)


def run_experiment(options: SimulationOptions) -> Outcome:
    bandit = Bandit(TIED_MEANS)
    grid = np.arange(-101, 102, 2) / 100
    maps = [
        replace(oracle_map(bandit, query, x=grid, y=grid, show="answer"), title=title)
        for title, query in QUERIES.values()
    ]
    oracles = {title: characteristic_time(bandit, query) for title, query in QUERIES.values()}
    on_diagonal = "; ".join(
        f"{title}: T* = {format_number(oracle.time)}, oracle answers {list(oracle.oracle_answers)}"
        for title, oracle in oracles.items()
    )
    notes = [
        "The numbers are our own choice: two Gaussian arms with σ = 1. Each region shows "
        "the oracle answer, the correct answer of least time.",
        f"At means {TIED_MEANS}, on the diagonal, we find the following. {on_diagonal}.",
        "With one correct answer, T* is infinite wherever the answer changes. With several, inside the "
        "dashes, it is finite there, and then a rule that follows the estimate's oracle answer keeps "
        "switching.",
    ]
    return Outcome(maps, notes)


EXPERIMENT = Experiment(
    "oracle-answers", SLIDES, "The regions of the oracle answers", tuple(QUERIES), run_experiment
)
