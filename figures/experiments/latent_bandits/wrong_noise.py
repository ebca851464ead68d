"""Section 6.3's runs in which the rules assume a noise level that is not the true one."""

from dataclasses import replace

from ....bounds import Gaussian
from ...compute.simulations import SimulationOptions
from ..experiment import LATENT_PAPER, Experiment, Outcome
from . import adcb

ASSUMED_SIGMA = 5.0


def run_experiment(options: SimulationOptions) -> Outcome:
    simulation = SimulationOptions(believed=Gaussian(ASSUMED_SIGMA), runs=5000) | options
    times = adcb.compute_both_panels(lambda model: adcb.sweep_sigma(model, **simulation))
    label = f"True noise level σ, with {ASSUMED_SIGMA:g} assumed"
    times = [replace(result, x_axis=replace(result.x_axis, label=label)) for result in times]
    errors = [result.error_rate() for result in times]
    max_sigma = adcb.SIGMAS[-1]
    notes = [
        adcb.SETTINGS_NOTE,
        "The paper calls LLPT and the Divergence Explorer more robust to a wrong estimate of the noise, "
        "judging by stopping times. It does not say which level was assumed. Here every rule assumes σ = "
        f"{ASSUMED_SIGMA:g}, with δ = {adcb.DELTA}, while the true σ varies.",
        f"At a true σ of {max_sigma:g} the values are "
        f"{adcb.format_values(times[0], max_sigma, times[0].labels)}. A rule can lie beneath the bound "
        "because it is no longer δ-correct: the error rates there are "
        f"{adcb.format_values(errors[0], max_sigma, digits=2)}. Stopping times alone hide this, so we draw "
        "the error rates too.",
        f"When too much noise is assumed, at a true σ of {adcb.SIGMAS[1]:g}, the error rates in "
        f"{errors[0].lines[0].runs:,} runs are {adcb.format_values(errors[0], adcb.SIGMAS[1], digits=2)}.",
    ]
    return Outcome([*times, *errors], notes)


PANELS = ("time", "time-contextual", "errors", "errors-contextual")
EXPERIMENT = Experiment(
    "wrong-noise", LATENT_PAPER, "Rules that assume the wrong noise level", PANELS, run_experiment
)
