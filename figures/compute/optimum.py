"""The bracket on a latent model's optimal stopping time, as a line with a band."""

from collections.abc import Sequence

import numpy as np

from ...bounds import LatentModel
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.batches import Subjects
from ..data.line import Line
from .arguments import DeltaOptions
from .intervals import compute_mean_interval
from .simulations import SimulationOptions

OPTIMUM_NAME = "optimal"
OPTIMUM_LABEL = "Optimum (bound to calibrated strategy)"


def build_optimum_line(
    subjects: Sequence[Subjects],
    deltas: DeltaOptions,
    options: SimulationOptions,
) -> Line:
    """Return the lower bound at each subject and δ, with an interval up to the strategy's mean."""
    from ...algorithms import OptimalRule, compute_optimal_strategy

    rule = OptimalRule()  # Its default `tolerance` and `max_nodes` make the band match that rule's line.
    log_inverse_deltas = np.ravel(compute_log_inverse_delta(deltas.get("delta"), deltas.get("log_delta")))
    points = []
    for subject in subjects:
        if not isinstance(subject, LatentModel):
            raise ValueError(f"the bound 'optimal' needs one whole LatentModel, but got {subject!r}")
        for log_inverse_delta in log_inverse_deltas:
            strategy = compute_optimal_strategy(
                subject,
                log_delta=-log_inverse_delta,
                tolerance=rule.tolerance,
                max_nodes=rule.max_nodes,
                seed=options.get("seed", 0),
                workers=options.get("workers"),
                progress=options.get("progress"),
            )
            points.append((strategy.lower_bound, strategy.mean_stopping_time, strategy.standard_error))
    bounds, means, standard_errors = np.transpose(points)
    upper_limits = compute_mean_interval(means, standard_errors, np.inf)[1]
    return Line(OPTIMUM_LABEL, "bound", bounds, interval=np.array([bounds, np.fmax(upper_limits, bounds)]))
