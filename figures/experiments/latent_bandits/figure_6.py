"""Figure 6: the error rate against δ and against the noise level."""

from ...compute.simulations import SimulationOptions
from ...plots.stopping_time_curve import curve
from ...results.curve import Curve
from ..experiment import LATENT_PAPER, Experiment, Outcome
from . import adcb

DELTAS = (0.3, *adcb.DELTAS[:-2])  # A smaller δ gives too few errors to estimate the rate.


def _format_range_in_deltas(errors: Curve) -> str:
    ratios = [errors[label].values / errors["δ"].values for label in adcb.RULES]
    return f"{min(map(min, ratios)):.2f} δ to {max(map(max, ratios)):.2f} δ"


def run_experiment(options: SimulationOptions) -> Outcome:
    simulation = SimulationOptions(runs=20_000) | options
    by_delta = adcb.compute_both_panels(
        lambda model: curve(model, delta=DELTAS, rules=adcb.RULES, bounds=(), **simulation).error_rate()
    )
    by_sigma = adcb.compute_both_panels(
        lambda model: adcb.sweep_sigma(model, bounds=(), **simulation).error_rate()
    )
    notes = [
        adcb.SETTINGS_NOTE,
        "The paper plots the share of correct answers among 100 patients, which cannot resolve δ below "
        f"0.01. We plot its complement, the error rate, on a log scale, from {by_delta[0].lines[0].runs:,} "
        "runs and with exact 95% intervals.",
        f"The paper says that correctness follows δ closely. At σ = {adcb.SIGMA:g} our error rates run from "
        f"{_format_range_in_deltas(by_delta[0])}, and over the noise levels at δ = {adcb.DELTA} from "
        f"{_format_range_in_deltas(by_sigma[0])}. A rate below δ is to be expected: the last pull carries "
        "the posterior past 1 − δ, and with less noise it carries it further.",
        "These rates are averages over the prior, which is all that the posterior stop promises. In one "
        "state it can err more often than δ: `tstar check` has a model where it does.",
    ]
    return Outcome([*by_delta, *by_sigma], notes)


PANELS = ("delta", "delta-contextual", "sigma", "sigma-contextual")
EXPERIMENT = Experiment(
    "figure-6", LATENT_PAPER, "Error rates against δ and the noise level", PANELS, run_experiment
)
