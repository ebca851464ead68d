"""Figure 4: the mean reward of each arm in each state."""

import numpy as np

from ....bounds import LatentModel
from ...compute.labels import create_arm_axis, list_labels
from ...compute.simulations import SimulationOptions
from ...data.line import Axis, Line
from ...data.provenance import record_provenance
from ...results.curve import Curve
from ..experiment import LATENT_PAPER, Experiment, Outcome
from . import adcb

CONTEXT = "grade 2"


def _build_means_curve(model: LatentModel) -> Curve:
    context = CONTEXT if model.context else None
    states = list_labels("state", model.states, model.n_states)
    return Curve(
        create_arm_axis(model),
        Axis("mean_reward", f"Mean reward at {context}" if context else "Mean reward", "linear"),
        np.arange(float(model.n_arms)),
        tuple(Line(state, "series", model.instance(state, context).means) for state in states),
        provenance=record_provenance(model, context=context),
    )


def run_experiment(options: SimulationOptions) -> Outcome:
    results = adcb.compute_both_panels(_build_means_curve)
    sorted_means = {line.label: np.sort(line.values) for line in results[0].lines}
    gaps = ", ".join(
        f"{line.label}: {results[0].x_axis.ticks[line.values.argmax()]} by "
        f"{np.diff(sorted_means[line.label])[-1]:.2f}"
        for line in results[0].lines
    )
    notes = [
        adcb.SETTINGS_NOTE,
        f"The best arms lead as follows. {gaps}.",
        "The paper's second panel shifts each state's means by a random forest that was fitted to "
        "patients. Ours shifts all states alike, by a made-up function of the context, so only the shape "
        "of each line carries over.",
    ]
    return Outcome(results, notes)


EXPERIMENT = Experiment("figure-4", LATENT_PAPER, "The means of each state", adcb.PANELS, run_experiment)
