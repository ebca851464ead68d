"""Bounds, stopping times and the time per step along a sweep."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import Query
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.batches import Subjects
from ...bounds.validation import validate_fraction
from ..compute.arguments import validate_single_delta
from ..compute.bounds import BOUNDS, validate_bound_names
from ..compute.lines import build_bound_line, build_quantile_line, build_rule_line, compute_seconds_per_step
from ..compute.means import Mean
from ..compute.optimum import OPTIMUM_LABEL, OPTIMUM_NAME, build_optimum_line
from ..compute.simulations import Rules, SimulationOptions, Simulations
from ..compute.sweeps import Sweep, create_sweep
from ..data.line import DELTA_AXIS, LOG_INVERSE_DELTA_AXIS, STOPPING_TIME_AXIS, Axis, Line, label_quantile
from ..results.curve import Curve

_STEP_TIME_AXIS = Axis("microseconds_per_step", "CPU time per step (µs)", "log")


def curve(
    model: Subjects | Callable[[Any], Subjects],
    query: Query | None = None,
    *,
    over: str | Mean | None = None,
    values: ArrayLike | None = None,
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    bounds: str | Iterable[str] = "lower",
    rules: Rules = (),
    quantile: float | None = None,
    **simulation: Unpack[SimulationOptions],
) -> Curve:
    """Compute lower bounds and simulated mean stopping times at each point of a sweep.

    Parameters
    ----------
    model : Bandit, LatentInstance, LatentModel, list or callable
        A `LatentModel` represents its population of states and contexts, and a batch or a list the mean
        over its instances. A callable maps each of `values` to any of these, and integers stay integers.
    query : Query, optional
        The default is the model's own query.
    over : str or Mean, optional
        A numeric field of the query or the family, such as "sigma" or "epsilon", or one `Mean`. The default
        is δ. If `model` is callable, this is the axis label.
    values : array_like, optional
        The points of any sweep other than δ.
    delta, log_delta : array_like
        The error probability δ or its logarithm. Give exactly one, as a list if δ is swept.
    bounds : str or iterable of str
        Keys of `BOUNDS`, or "optimal" for a band around a latent model's least mean stopping time.
    rules : rule, list or dict
        A sampling rule, a list of rules, or a dict from labels to rules. In a list or a dict, the pair
        ``(rule, stop)`` gives a rule its own stopping rule.
    quantile : float, optional
        Show this quantile of each rule's stopping time, such as 0.9, instead of its mean.
    **simulation
        `stop`, `runs`, `seed`, `max_steps`, `believed`, `workers`, `cache` and `progress`, for `simulate`.

    Returns
    -------
    Curve
        A line for each rule, and then for each bound.
    """
    if query is not None and not isinstance(query, Query):
        raise ValueError(f"the second argument is the query, but is {query!r}: pass δs as delta=[...]")
    simulations = Simulations(rules, simulation)
    bound_names = validate_bound_names(bounds, OPTIMUM_NAME)
    if quantile is not None:
        quantile = validate_fraction("quantile", quantile)
    if not bound_names and not simulations.strategies:
        raise ValueError("a curve needs at least one bound or rule")
    sweep = create_sweep(model, query, over, values, delta, log_delta)
    suffix = "" if quantile is None else " on the mean"
    lines = [
        replace(
            build_optimum_line(sweep.list_subjects(), sweep.deltas, simulation), label=OPTIMUM_LABEL + suffix
        )
        if name == OPTIMUM_NAME
        else build_bound_line(BOUNDS[name].label + suffix, sweep.compute_bound(name, simulations.seed))
        for name in bound_names
    ]
    if simulations.strategies:
        lines[:0] = [
            build_rule_line(rule) if quantile is None else build_quantile_line(rule, quantile)
            for rule in simulations.run_studies(sweep.list_subjects(), sweep.deltas)
        ]
    y_axis = STOPPING_TIME_AXIS
    if quantile is not None:
        y_axis = replace(y_axis, label=f"Stopping time, {label_quantile(quantile).lower()}")
    options = {"bounds": bound_names, "quantile": quantile}
    return _build_curve(model, query, sweep, simulations, y_axis, lines, options)


def measure_step_times(
    model: Subjects | Callable[[Any], Subjects],
    query: Query | None = None,
    *,
    rules: Rules,
    over: str | Mean | None = None,
    values: ArrayLike | None = None,
    delta: float | None = None,
    log_delta: float | None = None,
    **simulation: Unpack[SimulationOptions],
) -> Curve:
    """Measure each rule's CPU time for one pull with its stopping test, at each point of a sweep.

    Set-up and compilation are excluded. The times depend on the machine, and differ from call to call.

    Parameters
    ----------
    model, query, rules, over, values
        As `curve` takes them. The sweep is usually of the number of arms, and cannot be of δ.
    delta, log_delta : float
        The error probability δ or its logarithm. Give exactly one.
    **simulation
        Options for `simulate`, except `cache`. A low `max_steps` limits the cost.

    Returns
    -------
    Curve
        A line for each rule, in microseconds.
    """
    if simulation.get("cache") is not None:
        raise ValueError("times are measured on each call, so cache must be None")
    simulations = Simulations(rules, simulation)
    validate_single_delta(delta, log_delta)
    sweep = create_sweep(model, query, over, values, delta, log_delta)
    lines = [
        Line(label, "series", 1e6 * np.array([compute_seconds_per_step(study) for study in studies]))
        for label, _, studies in simulations.run_studies(sweep.list_subjects(), sweep.deltas)
    ]
    return _build_curve(model, query, sweep, simulations, _STEP_TIME_AXIS, lines, {})


def _build_curve(
    model: Subjects | Callable[[Any], Subjects],
    query: Query | None,
    sweep: Sweep,
    simulations: Simulations,
    y_axis: Axis,
    lines: list[Line],
    extra_options: Mapping[str, object],
) -> Curve:
    options: dict[str, object] = {"over": sweep.axis.label, "points": len(sweep.x)}
    if sweep.axis not in (DELTA_AXIS, LOG_INVERSE_DELTA_AXIS):
        options |= sweep.deltas
    if callable(model):
        options |= {"function": model, "other_subjects": sweep.list_subjects()}
    log_deltas = -compute_log_inverse_delta(sweep.deltas.get("delta"), sweep.deltas.get("log_delta"))
    return Curve(
        x_axis=sweep.axis,
        y_axis=y_axis,
        x=sweep.x,
        lines=tuple(lines),
        log_delta=np.broadcast_to(log_deltas, sweep.x.shape),
        provenance=simulations.record_provenance(sweep.subject, query, **options, **extra_options),
    )
