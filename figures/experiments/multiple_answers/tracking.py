"""C-tracking against D-tracking, on targets that alternate within a convex set."""

import numpy as np

from ....algorithms.components.tracking import create_tracker
from ....bounds.array_types import Floats
from ...compute.simulations import SimulationOptions
from ...data.line import Axis, Line
from ...data.provenance import Provenance
from ...data.shares import Shares
from ...results.curve import Curve
from ...results.simplex import Simplex
from ..experiment import SLIDES, Experiment, Outcome

TARGETS = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5]])
PERIOD = 12  # Plotting only its multiples hides the oscillation from single pulls.
STEP_COUNT = 2000 * PERIOD


def _compute_path(tracking: str) -> Floats:
    """Return the shares of pulls after each step."""
    arm_count = TARGETS.shape[1]
    tracker = create_tracker(tracking, arm_count)
    counts = np.zeros(arm_count)
    shares = np.empty((STEP_COUNT, arm_count))
    for t in range(STEP_COUNT):
        counts[tracker.select_arm(TARGETS[t % len(TARGETS)], counts, t)] += 1
        shares[t] = counts / (t + 1)
    return shares


def run_experiment(options: SimulationOptions) -> Outcome:
    plotted_steps = PERIOD * np.unique(np.geomspace(1, STEP_COUNT // PERIOD, 12).round().astype(int))
    paths = [
        Shares(f"{tracking}-tracking", "path", _compute_path(tracking)[plotted_steps - 1])
        for tracking in "CD"
    ]
    provenance = Provenance({"targets": TARGETS.tolist()}, {"steps": STEP_COUNT})
    target = Line("Both targets", "reference", np.full(len(plotted_steps), TARGETS[0, 0]))
    over_time = Curve(
        Axis("pulls", "Pulls", "log"),
        Axis("share", "Share of pulls on arm 0", "linear"),
        plotted_steps.astype(float),
        (*(Line(path.label, "series", path.points[:, 0]) for path in paths), target),
        provenance=provenance,
    )
    hull = Shares("The targets and their hull", "weights", TARGETS)
    simplex = Simplex(("arm 0", "arm 1", "arm 2"), (*paths, hull), provenance=provenance)
    final_shares = ", and ".join(f"{path.label} at {path.points[-1].round(3).tolist()}" for path in paths)
    notes = [
        "The slides state that D-tracking may fail to converge where the oracle weights are a set. The "
        f"example is our own. We give both trackers the targets {TARGETS[0].tolist()} and "
        f"{TARGETS[1].tolist()} in turn.",
        f"After {STEP_COUNT:,} pulls we find {final_shares}. Every point of the hull gives arm 0 a half.",
        "C-tracking follows the sum of the targets, which stays in their hull but for forced exploration. "
        "D-tracking compares all past pulls with the latest target alone, so it pulls whichever of that "
        "target's two arms has fewer pulls, and that keeps all three level.",
    ]
    return Outcome([over_time, simplex], notes)


EXPERIMENT = Experiment(
    "tracking", SLIDES, "C-tracking against D-tracking", ("share", "simplex"), run_experiment
)
