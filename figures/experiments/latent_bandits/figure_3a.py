"""Figure 3a: LLPT's stopping times in each latent state."""

from ....bounds import characteristic_time
from ...compute.simulations import SimulationOptions
from ...plots.stopping_time_distribution import stopping_times
from ..experiment import LATENT_PAPER, Experiment, Outcome
from . import adcb


def run_experiment(options: SimulationOptions) -> Outcome:
    rules = {"LLPT": adcb.RULES["LLPT"]}
    simulation = SimulationOptions(runs=10_000) | options
    results = adcb.compute_both_panels(
        lambda model: stopping_times(model, delta=adcb.DELTA, by_state=True, rules=rules, **simulation)
    )
    model = adcb.load_model()
    groups = results[0].groups
    states = ", ".join(
        f"{group.state} {group.samples().mean():.1f} (T* = "
        f"{characteristic_time(model.instance(group.state)).time:.2f})"
        for group in sorted(groups, key=lambda group: -group.samples().mean())
    )
    (baseline,) = stopping_times(model, rules=adcb.BASELINE, delta=adcb.DELTA, **options).groups
    notes = [
        adcb.SETTINGS_NOTE,
        f"At σ = {adcb.SIGMA:g} and δ = {adcb.DELTA}, LLPT's mean stopping times, slowest state first, are "
        f"{states}.",
        "The paper says that even LLPT's worst cases beat the average of TTTS. Here the longest of "
        f"{sum(group.runs for group in groups):,} runs took "
        f"{max(group.samples()[-1] for group in groups):.0f} pulls, and TTTS averages "
        f"{baseline.samples().mean():.0f}.",
        "Stopping times are whole numbers, so we draw histograms where the paper draws densities.",
    ]
    return Outcome(results, notes)


EXPERIMENT = Experiment(
    "figure-3a", LATENT_PAPER, "LLPT's stopping times by state", adcb.PANELS, run_experiment
)
