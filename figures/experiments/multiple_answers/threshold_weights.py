"""The oracle weights of minimum threshold, which jump where two low arms tie."""

import numpy as np

from ....bounds import Bandit, MinimumThreshold, characteristic_time
from ...compute.means import Mean, create_mean_axis, replace_means
from ...compute.simulations import SimulationOptions
from ...data.line import Axis, Line
from ...data.provenance import record_provenance
from ...results.curve import Curve
from ..experiment import SLIDES, Experiment, Outcome

TIED_MEAN = -1.0


def run_experiment(options: SimulationOptions) -> Outcome:
    bandit = Bandit([TIED_MEAN, TIED_MEAN], query=MinimumThreshold(0.0))
    # `x` contains TIED_MEAN twice, once for each endpoint of the segment of oracle weights.
    x = TIED_MEAN + np.concatenate([np.linspace(-1, 0, 101), np.linspace(0, 1, 101)])
    is_tied = x == TIED_MEAN
    tie_oracle = characteristic_time(bandit)
    oracle = characteristic_time(replace_means(bandit, [(Mean(0), x)]))
    weights = np.where(is_tied[:, np.newaxis], np.nan, oracle.weights)
    segment = np.full(len(x), np.nan)
    segment[is_tied] = tie_oracle.corners[:, 0]
    lines = [Line(f"Arm {arm}", "series", weights[:, arm]) for arm in range(bandit.n_arms)]
    result = Curve(
        create_mean_axis(bandit, Mean(0)),
        Axis("weight", "Oracle weight w*", "linear"),
        x,
        (*lines, Line("All optimal at the tie", "reference", segment)),
        provenance=record_provenance(bandit, over="mean of arm 0"),
    )
    before, after = np.flatnonzero(is_tied)[[0, -1]] + (-1, 1)
    notes = [
        "The numbers are our own choice: Gaussian arms with σ = 1, a threshold of 0, and arm 1 at "
        f"{TIED_MEAN:g}.",
        "All the weight goes to the lowest arm, so it jumps, as the slides warn. From a mean of "
        f"{x[before]:g} to {x[after]:g}, arm 0's weight goes from {weights[before, 0]:g} to "
        f"{weights[after, 0]:g}, while T* only goes from {oracle.time[before]:.3f} to "
        f"{oracle.time[after]:.3f}.",
        f"At the tie the oracle weights are a convex set, with corners {tie_oracle.corners.tolist()}.",
    ]
    return Outcome([result], notes)


EXPERIMENT = Experiment(
    "threshold-weights", SLIDES, "The jump in minimum threshold's weights", ("",), run_experiment
)
