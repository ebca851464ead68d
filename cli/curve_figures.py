"""Maps each value of `tstar curve --show` to a function of `tstar.figures`."""

from typing import TYPE_CHECKING, Any

from .curve_options import GRID_OPTIONS, CurveOptions
from .model_options import parse_delta_options, parse_label, parse_numbers
from .strategy_options import parse_strategies

if TYPE_CHECKING:
    from ..bounds.array_types import Floats
    from ..bounds.models.base import Instance, Subject
    from ..figures import Curve, Mean, Result

_DEFAULT_DELTAS = [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8]
_DEFAULT_POSTERIOR_STEPS = 50
_DEFAULT_SIMULATED_POINTS = 8
_DEFAULT_BOUND_POINTS = 201
_MAX_POINTS = 1_000_000


def build_figure(subject: Subject, options: CurveOptions) -> Result:
    """Compute the result that `options` describe."""
    from .. import figures

    means = _parse_means(subject, options)
    if options.show in ("time", "ratio", "errors"):
        return _build_curve(subject, options, means)
    if options.show in ("map", "answers"):
        instance = _require_instance(subject, options)
        grid = _parse_points(options, options.log)
        show = "time" if options.show == "map" else "answer"
        return figures.oracle_map(instance, x=grid, y=grid, means=(means[0], means[1]), show=show)
    simulation = _parse_simulation(options)
    if options.show == "posterior":
        return figures.posterior(
            subject, steps=simulation.get("max_steps", _DEFAULT_POSTERIOR_STEPS), **simulation
        )
    simulation |= parse_delta_options(options.delta, options.log_delta)
    if options.show == "pulls":
        return figures.pulls(_require_instance(subject, options), **simulation)
    if options.show == "simplex":
        instance = _require_instance(subject, options)
        return figures.proportions(instance, arms=[mean.arm for mean in means], **simulation)
    return figures.stopping_times(subject, by_state=options.show == "states", **simulation)


def _require_instance(subject: Subject, options: CurveOptions) -> Instance:
    from ..bounds.models.base import Instance

    if not isinstance(subject, Instance):
        raise ValueError(f"--show {options.show} needs one instance: choose it with --state")
    if options.arm and len(options.arm) != 2:
        raise ValueError(f"--show {options.show} takes --arm twice, or not at all")
    return subject


def _parse_means(subject: Subject, options: CurveOptions) -> list[Mean]:
    """Return a `Mean` for each --arm, or for the first two arms if none is given."""
    from ..bounds.labels import Index
    from ..figures import Mean

    arms = [parse_label(arm, subject.arms) for arm in options.arm or ()] or [Index(0), Index(1)]
    state = options.in_state and parse_label(options.in_state, getattr(subject.model, "states", None))
    return [Mean(arm, state) for arm in arms]


def _build_curve(subject: Subject, options: CurveOptions, means: list[Mean]) -> Curve:
    from ..figures import curve

    bounds = (
        [] if options.show == "errors" else [name for name in options.bound or ["lower"] if name != "none"]
    )
    if options.show == "ratio" and not bounds:
        raise ValueError("--show ratio needs a bound")
    result = curve(
        subject,
        **_parse_sweep(options, means),
        bounds=bounds,
        quantile=options.quantile,
        **_parse_simulation(options),
    )
    if options.show == "errors":
        return result.error_rate()
    return result.ratio() if options.show == "ratio" else result


def _parse_sweep(options: CurveOptions, means: list[Mean]) -> dict[str, Any]:
    from ..bounds.delta import compute_log_inverse_delta

    if options.over != "mean":
        options.reject_options({"arm", "in_state"}, "without --over mean")
    elif len(means) != 1:
        raise ValueError("--over mean takes one --arm")
    deltas = parse_delta_options(options.delta, options.log_delta)
    if options.over not in (None, "delta"):
        values = _parse_points(options, options.log)
        if options.xscale == "log" and values.min() <= 0:
            raise ValueError("--xscale log needs values above 0")
        return {"over": means[0] if options.over == "mean" else options.over, "values": values, **deltas}
    if options.delta or options.log_delta:
        options.reject_options(GRID_OPTIONS, "when --delta or --log-delta lists the points")
        return deltas
    if options.values is None and options.range is None and options.points is None:
        return {"delta": _DEFAULT_DELTAS}
    values = _parse_points(options, True, default_range=f"{_DEFAULT_DELTAS[0]},{_DEFAULT_DELTAS[-1]}")
    compute_log_inverse_delta(values.max(), None)  # so that an error names an endpoint, not an interior point
    return {"delta": values}


def _parse_points(options: CurveOptions, is_logarithmic: bool, default_range: str | None = None) -> Floats:
    from ..bounds.validation import validate_integer
    from ..figures.compute.arguments import create_grid, validate_points

    if options.values is not None:
        options.reject_options({"range", "points", "log"}, "with --values")
        return validate_points("--values", parse_numbers("--values", options.values))
    range_text = default_range if options.range is None else options.range
    if range_text is None:
        raise ValueError("give the points with --values or --range")
    endpoints = validate_points("--range", parse_numbers("--range", range_text))
    if len(endpoints) != 2:
        raise ValueError(f"--range takes two different numbers, LOW,HIGH, but is {range_text!r}")
    if is_logarithmic and endpoints[0] <= 0:
        raise ValueError(f"--range must lie above 0 to be spaced in logs, but is {range_text!r}")
    point_count = _DEFAULT_SIMULATED_POINTS if options.rule else _DEFAULT_BOUND_POINTS
    if options.points is not None:
        point_count = validate_integer("--points", options.points, 2, _MAX_POINTS)
    return create_grid(endpoints[0], endpoints[1], point_count, is_logarithmic)


def _parse_simulation(options: CurveOptions) -> dict[str, Any]:
    simulation = {name: getattr(options, name) for name in ("runs", "seed", "max_steps", "workers", "cache")}
    simulation["rules"] = parse_strategies(options.rule, options.stop, options.label)
    return {name: value for name, value in simulation.items() if value is not None}
