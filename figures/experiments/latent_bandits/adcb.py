"""The latent paper's two reward settings and its four latent rules."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ....algorithms import LLPT, T3C, DivergenceExplorer, GLRStop, Greedy, LatentTopTwo, PosteriorStop
from ....bounds import Gaussian, LatentModel
from ....bounds.model_files import list_bundled_models, load
from ...plots.stopping_time_curve import curve
from ...results.base import Result
from ...results.curve import Curve

SIGMA = 10.0
SIGMAS = (1.0, 3.0, 5.0, 10.0, 15.0)
DELTA = 0.01
DELTAS = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001)
RULES = {
    "LLPT": (LLPT(), PosteriorStop()),
    "Divergence Explorer": (DivergenceExplorer(), PosteriorStop()),
    "TTTS-Latent": (LatentTopTwo(), PosteriorStop()),
    "Greedy": (Greedy(), PosteriorStop()),
}
BASELINE = {"TTTS (T3C)": (T3C(), GLRStop(threshold="heuristic"))}

PANELS = ("", "contextual")
SYNTHETIC_TITLE = "Synthetic stand-in for ADCB's contexts"
SETTINGS_NOTE = (
    "The paper's figures use ADCB's prior and contexts, which come from restricted patient data, so our "
    "numbers are not its numbers. The first panel uses ADCB's own means without context, under a uniform "
    "prior. The contextual panel uses a synthetic stand-in: five made-up grades of severity, which hint at "
    "the state and shift all the means together. The paper's text does not give every δ and σ, so those are "
    "our choices. Numbers below are from the first panel unless they say otherwise."
)
METHOD_NOTE = (
    "The latent rules use the paper's posterior stop, which errs at most δ on average over the prior but "
    "is not δ-correct in each state. Bars are 95% intervals for the mean; the paper's are standard "
    "deviations over 100 patients."
)


def load_model() -> LatentModel:
    """Return ADCB without contexts, at the default σ."""
    model = load(list_bundled_models()["adcb"], sigma=SIGMA)
    assert isinstance(model, LatentModel)
    return model


def build_synthetic_model() -> LatentModel:
    """Return the paper's second setting: ADCB's treatment effects, with a synthetic baseline and p(x | s)."""
    from scipy.stats import binom

    model = load_model()
    grades = np.arange(5)
    severity = np.linspace(0.3, 0.7, model.n_states)[:, np.newaxis]
    return LatentModel(
        {f"grade {x}": model.means - (10 + 5 * x) for x in grades},
        Gaussian(SIGMA),
        context=binom.pmf(grades, grades[-1], severity),
        contexts=[f"grade {x}" for x in grades],
        arms=model.arms,
        states=model.states,
    )


def compute_both_panels[Panel: Result](compute_panel: Callable[[LatentModel], Panel]) -> tuple[Panel, Panel]:
    """Return the panel without contexts, and the panel with synthetic contexts."""
    return compute_panel(load_model()), replace(compute_panel(build_synthetic_model()), title=SYNTHETIC_TITLE)


def sweep_sigma(model: LatentModel, **options: Any) -> Curve:
    """Simulate the four rules at each of `SIGMAS`, on a log axis, where a bound is a straight line."""
    result = curve(model, over="sigma", values=SIGMAS, delta=DELTA, rules=RULES, **options)
    return replace(result, x_axis=replace(result.x_axis, scale="log"))


def set_log_yscale(result: Curve) -> Curve:
    """Return `result` with a logarithmic y axis."""
    return replace(result, y_axis=replace(result.y_axis, scale="log"))


def format_values(result: Curve, x: float, labels: Iterable[str] = RULES, digits: int = 3) -> str:
    """Return the label and the value at `x` of each line in `labels`."""
    index = result.x.tolist().index(x)
    return ", ".join(f"{label} {result[label].values[index]:.{digits}g}" for label in labels)
