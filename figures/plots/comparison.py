"""Rules side by side: as boxes over instances, and as a table."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import Query
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.batches import Subjects
from ...bounds.solvers.covering_lp import reuse_solutions
from ...bounds.validation import validate_fraction
from ..compute.arguments import DeltaOptions, resolve_subjects, validate_single_delta
from ..compute.bounds import (
    BOUNDS,
    compute_bound_with_progress,
    compute_mean_bound,
    concatenate_bounds,
    validate_bound_names,
)
from ..compute.lines import build_bound_line, build_quantile_line, build_rule_line, compute_seconds_per_step
from ..compute.simulations import Rules, RuleStudies, SimulationOptions, Simulations
from ..data.line import DELTA_AXIS, LOG_INVERSE_DELTA_AXIS, STOPPING_TIME_AXIS, Axis
from ..data.provenance import redact_paths
from ..results.box_plot import BoxPlot
from ..results.comparison import Comparison, RuleSummary


def compare_instances(
    instances: Subjects,
    query: Query | None = None,
    *,
    rules: Rules,
    delta: float | None = None,
    log_delta: float | None = None,
    bounds: str | Iterable[str] = "lower",
    **simulation: Unpack[SimulationOptions],
) -> BoxPlot:
    """Simulate each rule's mean stopping time on each of many instances, for a box plot.

    Parameters
    ----------
    instances : batch or list
        The instances. Those in a list may differ in their family, their query and their number of arms.
    query : Query, optional
        The default is each instance's own query.
    rules, bounds
        As `curve` takes them.
    delta, log_delta : float
        The error probability δ or its logarithm. Give exactly one.
    **simulation
        Options for `simulate`, as `curve` takes them. `runs` counts the runs on each instance.

    Returns
    -------
    BoxPlot
        A line for each rule and bound, with a point for each instance. Its `ratio` divides by the bound.
    """
    members = resolve_subjects(instances, query)
    if not isinstance(members, list):
        raise ValueError("instances must be a batch or a list, but is one model: use stopping_times for it")
    simulations = Simulations(rules, simulation)
    deltas = validate_single_delta(delta, log_delta)
    bound_names = validate_bound_names(bounds)
    bound_lines = [
        build_bound_line(
            BOUNDS[name].label,
            concatenate_bounds(
                [compute_mean_bound(name, member, deltas, simulations.seed) for member in members]
            ),
        )
        for name in bound_names
    ]
    rule_lines = [
        build_rule_line(RuleStudies(label, caveat, [study[index] for index in range(len(members))]))
        for label, caveat, (study,) in simulations.run_studies([members], deltas)
    ]
    return BoxPlot(
        x_axis=Axis("instance", "Instance", "linear"),
        y_axis=STOPPING_TIME_AXIS,
        x=np.arange(len(members), dtype=float),
        lines=(*rule_lines, *bound_lines),
        log_delta=np.full(len(members), -compute_log_inverse_delta(delta, log_delta).item()),
        provenance=simulations.record_provenance(members, query, **deltas, bounds=bound_names),
    )


def compare_rules(
    model: Subjects,
    query: Query | None = None,
    *,
    rules: Rules,
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    quantiles: ArrayLike = (0.5, 0.9),
    timing: bool = False,
    **simulation: Unpack[SimulationOptions],
) -> Comparison:
    """Tabulate each rule's stopping time, error rate and ratio to the lower bound.

    Parameters
    ----------
    model : Bandit, LatentInstance, LatentModel or list
        The runs of a batch or a list are pooled, and its bounds are averaged.
    query : Query, optional
        The default is the model's own query.
    rules : rule, list or dict
        The sampling rules, as `curve` takes them.
    delta, log_delta : float or list
        The error probability δ or its logarithm. Give exactly one. The rows keep the list's order.
    quantiles : list of float
        The probability of each column of quantiles.
    timing : bool
        Whether to add the measured CPU time per step, which differs from call to call. It takes no `cache`.
    **simulation
        Options for `simulate`, as `curve` takes them.

    Returns
    -------
    Comparison
    """
    subject = resolve_subjects(model, query)
    simulations = Simulations(rules, simulation)
    if compute_log_inverse_delta(delta, log_delta).ndim > 1:
        raise ValueError("delta and log_delta must be one number or a flat list")
    if timing and simulation.get("cache") is not None:
        raise ValueError("timing measures every run, so it cannot be combined with cache")
    probabilities = [validate_fraction("quantile", value) for value in np.ravel(quantiles).tolist()]
    points = np.atleast_1d(np.asarray(log_delta if delta is None else delta, float))
    deltas: DeltaOptions = {"log_delta": points} if delta is None else {"delta": points}
    with reuse_solutions():  # The bound and the rules need the same LPs.
        bound = compute_bound_with_progress(subject, deltas, simulations.seed, simulation.get("progress"))
        results = simulations.run_studies([subject], deltas)
    summaries = []
    for rule in results:
        (study,) = rule.studies
        seconds_per_step = compute_seconds_per_step(study) if timing else np.nan
        summary = RuleSummary(
            mean=build_rule_line(rule),
            quantiles=tuple(build_quantile_line(rule, probability) for probability in probabilities),
            rule=redact_paths(study.rule),
            stop=redact_paths(study.stop),
            max_steps=int(np.max(study.max_steps)),
            seconds_per_step=None if np.isnan(seconds_per_step) else seconds_per_step,
        )
        summaries.append(summary)
    return Comparison(
        x_axis=LOG_INVERSE_DELTA_AXIS if delta is None else DELTA_AXIS,
        x=-points if delta is None else points,
        bound=build_bound_line(BOUNDS["lower"].label, bound),
        probabilities=tuple(probabilities),
        rules=tuple(summaries),
        provenance=simulations.record_provenance(subject, query, **deltas),
    )
