"""The posterior probability of the latent state after each pull."""

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ...bounds import LatentModel, Query
from ...bounds.delta import MIN_LOG_DELTA
from ...bounds.models.base import Subject
from ...bounds.validation import MAX_MEAN_COUNT, validate_choice, validate_integer
from ..compute.arguments import resolve_subject
from ..compute.intervals import build_mean_line
from ..compute.simulations import Rules, SimulationOptions, Simulations
from ..data.line import Axis, Line
from ..results.curve import Curve

if TYPE_CHECKING:
    from ...algorithms import Study

_AXIS_LABELS = {"true": "Posterior of the true state", "likeliest": "Posterior of the likeliest state"}


def posterior(
    model: Subject,
    query: Query | None = None,
    *,
    rules: Rules,
    steps: int = 50,
    of: str = "true",
    **simulation: Unpack[SimulationOptions],
) -> Curve:
    """Simulate the mean posterior probability of a state after each pull.

    The runs use the smallest supported δ, so that they continue to the last step. A run that stops earlier,
    because all other answers have become impossible, keeps its last posterior.

    Parameters
    ----------
    model : LatentInstance or LatentModel
    query : Query, optional
        The default is the model's own query.
    rules : rule, list or dict
        The sampling rules, as `curve` takes them.
    steps : int
        The number of pulls.
    of : {"true", "likeliest"}
        The state whose probability is shown.
    **simulation
        Options for `simulate`, as `curve` takes them.

    Returns
    -------
    Curve
    """
    subject = resolve_subject(model, query)
    steps = validate_integer("steps", steps)
    if not isinstance(subject.model, LatentModel):
        raise ValueError(f"a {type(subject).__name__} has no latent state, so there is no posterior to show")
    validate_choice("of", of, _AXIS_LABELS)
    simulations = Simulations(rules, {**simulation, "max_steps": steps})
    entry_count = simulations.run_count * steps * subject.model.n_states
    validate_integer("runs × steps × states", entry_count, 1, MAX_MEAN_COUNT)
    rule_studies = simulations.run_studies([subject], {"log_delta": MIN_LOG_DELTA}, trace=True)
    return Curve(
        x_axis=Axis("pulls", "Pulls", "linear"),
        y_axis=Axis("posterior", _AXIS_LABELS[of], "linear"),
        x=np.arange(1.0, steps + 1),
        lines=tuple(_build_posterior_line(label, study, steps, of) for label, _, (study,) in rule_studies),
        provenance=simulations.record_provenance(model, query, steps=steps, of=of),
    )


def _build_posterior_line(label: str, study: Study, step_count: int, of: str) -> Line:
    assert study.traces is not None and study.states is not None
    rows = []
    for trace, state in zip(study.traces, study.states, strict=True):
        if trace.posterior is None:
            raise ValueError(f"{label} ignores the latent states, so it has no posterior")
        if not len(trace.posterior):
            raise ValueError(
                f"{label} stopped before its first pull, since one answer is correct in every state"
            )
        probabilities = trace.posterior[:, state] if of == "true" else trace.posterior.max(axis=1)
        rows.append(probabilities.take(np.arange(step_count), mode="clip"))
    line = build_mean_line(label, np.array(rows))
    return replace(line, interval=np.minimum(np.asarray(line.interval), 1))
