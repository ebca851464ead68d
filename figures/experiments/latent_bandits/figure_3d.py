"""Figure 3d: the stopping time against the noise level."""

from ...compute.simulations import SimulationOptions
from ..experiment import LATENT_PAPER, Experiment, Outcome
from . import adcb


def run_experiment(options: SimulationOptions) -> Outcome:
    results = adcb.compute_both_panels(
        lambda model: adcb.sweep_sigma(model, bounds="proposition1", **options)
    )
    labels = [*adcb.RULES, "Proposition 1"]
    min_sigma, *_, max_sigma = adcb.SIGMAS
    notes = [
        adcb.SETTINGS_NOTE,
        f"At δ = {adcb.DELTA} and σ = {max_sigma:g} the values are "
        f"{adcb.format_values(results[0], max_sigma, labels)}. The paper finds LLPT and the Divergence "
        "Explorer the least hurt by noise. The bound grows as σ², so we use log axes.",
        f"At σ = {min_sigma:g} they are {adcb.format_values(results[0], min_sigma, labels)}. The paper puts "
        "a small discrepancy there down to leaving ρ out of its bound. Our first panel has no context, and "
        "so no ρ: its gap is there because the bound counts fractions of a pull, and a rule must make at "
        "least one.",
        adcb.METHOD_NOTE,
    ]
    return Outcome(results, notes)


EXPERIMENT = Experiment(
    "figure-3d", LATENT_PAPER, "Stopping time against the noise level", adcb.PANELS, run_experiment
)
