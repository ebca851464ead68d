"""The options of `tstar curve`, and which of them each kind of figure reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from .model_options import Context, Json, LogDelta, State
from .strategy_options import Cache, Labels, MaxSteps, Rules, Seed, Stops, Workers

GRID_OPTIONS = {"arm", "in_state", "values", "range", "points", "log"}
_RULE_OPTIONS = {"rule", "stop", "label", "runs", "max_steps", "workers", "cache"}
_SIMULATION_OPTIONS = _RULE_OPTIONS | {"delta", "log_delta"}
_SWEEP_OPTIONS = _SIMULATION_OPTIONS | GRID_OPTIONS | {"over", "bound", "quantile", "xscale", "yscale"}
OPTIONS_BY_FIGURE = {
    "time": _SWEEP_OPTIONS,
    "ratio": _SWEEP_OPTIONS,
    "errors": _SWEEP_OPTIONS - {"bound", "quantile"},
    "distribution": _SIMULATION_OPTIONS | {"xscale"},
    "states": _SIMULATION_OPTIONS | {"xscale"},
    "pulls": _SIMULATION_OPTIONS,
    "simplex": _SIMULATION_OPTIONS | {"arm"},
    "posterior": _RULE_OPTIONS | {"xscale", "yscale"},
    "map": GRID_OPTIONS - {"log"},
    "answers": GRID_OPTIONS - {"log"},
}


def _create_option(name: str, metavar: str, description: str) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=description, show_default=False)


@dataclass(frozen=True)
class CurveOptions:
    """Each field is a command-line option. Construction rejects options that the figure would ignore."""

    state: State = None
    context: Context = None
    out: Annotated[
        list[Path] | None,
        _create_option(
            "out",
            "FILE",
            "A .pdf, .svg or .png (each gets a .csv beside it), .csv, .tex, .md or .json. May be repeated.",
        ),
    ] = None
    show: Annotated[
        str, _create_option("show", "NAME", f"One of {', '.join(OPTIONS_BY_FIGURE)}. [default: time]")
    ] = "time"
    over: Annotated[
        str | None,
        _create_option(
            "over",
            "NAME",
            "Sweep delta, mean, or a field of the query or family, such as sigma. [default: delta]",
        ),
    ] = None
    values: Annotated[str | None, _create_option("values", "LIST", "The points of the sweep: 1,3,5,10.")] = (
        None
    )
    range: Annotated[
        str | None, _create_option("range", "LOW,HIGH", "The endpoints of the sweep, in place of --values.")
    ] = None
    points: Annotated[
        int | None, _create_option("points", "N", "Points in --range. [default: 8 with rules, else 201]")
    ] = None
    log: Annotated[bool, typer.Option("--log", help="Space --range evenly in logs, as δ always is.")] = False
    arm: Annotated[
        list[str] | None,
        _create_option("arm", "NAME", "The arm whose mean is swept. Give two for a map or a simplex."),
    ] = None
    in_state: Annotated[
        str | None, _create_option("in-state", "NAME", "The state whose mean is swept. [default: --state]")
    ] = None
    delta: Annotated[
        list[float] | None,
        _create_option(
            "delta", "NUMBER", "δ. May be repeated. [default: 0.1 to 1e-8 if it is swept, else 0.05]"
        ),
    ] = None
    log_delta: LogDelta = None
    bound: Annotated[
        list[str] | None,
        _create_option(
            "bound",
            "NAME",
            "lower, posterior, average, proposition1, proposition1-rho, asymptotic, free, optimal, or none. "
            "May be repeated. [default: lower]",
        ),
    ] = None
    rule: Rules = None
    stop: Stops = None
    label: Labels = None
    quantile: Annotated[
        float | None,
        _create_option("quantile", "NUMBER", "Show this quantile of the stopping time instead of its mean."),
    ] = None
    runs: Annotated[int | None, _create_option("runs", "N", "Runs of each rule. [default: 1000]")] = None
    seed: Seed = 0
    max_steps: MaxSteps = None
    workers: Workers = None
    cache: Cache = None
    title: Annotated[str, _create_option("title", "TEXT", "A line above the legend.")] = ""
    width: Annotated[
        str, _create_option("width", "SIZE", "column, text, page or inches. [default: column]")
    ] = "column"
    height: Annotated[float | None, _create_option("height", "INCHES", "[default: to suit the width]")] = None
    dpi: Annotated[int, _create_option("dpi", "N", "For PNG files and maps. [default: 300]")] = 300
    xscale: Annotated[str | None, _create_option("xscale", "NAME", "linear or log.")] = None
    yscale: Annotated[str | None, _create_option("yscale", "NAME", "linear or log.")] = None
    as_json: Json = False

    def __post_init__(self) -> None:
        from ..bounds.validation import validate_choice

        validate_choice("--show", self.show, OPTIONS_BY_FIGURE)
        self.reject_options(_SWEEP_OPTIONS - OPTIONS_BY_FIGURE[self.show], f"with --show {self.show}")
        if not self.rule:
            if self.show not in ("time", "ratio", "map", "answers"):
                raise ValueError(f"--show {self.show} needs a --rule to simulate")
            self.reject_options(_RULE_OPTIONS | {"quantile"}, "without --rule")

    def reject_options(self, names: Iterable[str], reason: str) -> None:
        """Raise a ValueError if any option in `names` was given."""
        values = {f"--{name.replace('_', '-')}": getattr(self, name) for name in sorted(names)}
        if flags := [flag for flag, value in values.items() if value is not None and value is not False]:
            raise ValueError(f"{' and '.join(flags)} would have no effect {reason}")
