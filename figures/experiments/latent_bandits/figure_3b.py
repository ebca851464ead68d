"""Figure 3b: the posterior of the likeliest state after each pull."""

import numpy as np

from ...compute.simulations import SimulationOptions
from ...plots.posterior import posterior
from ..experiment import LATENT_PAPER, Experiment, Outcome
from . import adcb

STEP_COUNT = 60
REPORTED_STEP = 20


def run_experiment(options: SimulationOptions) -> Outcome:
    results = adcb.compute_both_panels(
        lambda model: posterior(model, rules=adcb.RULES, steps=STEP_COUNT, of="likeliest", **options)
    )
    deviations = ", ".join(
        f"{line.label} {line.standard_error[REPORTED_STEP - 1] * np.sqrt(line.runs):.2f}"
        for line in results[0].lines
        if line.standard_error is not None
    )
    notes = [
        adcb.SETTINGS_NOTE,
        "The paper finds that the posteriors of LLPT and the Divergence Explorer settle sooner, and vary "
        f"less among patients. At σ = {adcb.SIGMA:g}, after {REPORTED_STEP} pulls, our means are "
        f"{adcb.format_values(results[0], REPORTED_STEP)}, and the standard deviations are {deviations}.",
        "Our bands are 95% intervals for the mean, and so are narrower than the paper's, which show the "
        f"spread. Every run goes on for all {STEP_COUNT} pulls, so that each point averages the same "
        "patients.",
    ]
    return Outcome(results, notes)


EXPERIMENT = Experiment("figure-3b", LATENT_PAPER, "The posterior over time", adcb.PANELS, run_experiment)
