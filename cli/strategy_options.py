"""The options of the commands that simulate, and the rules that they name."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .model_options import parse_component

if TYPE_CHECKING:
    from .. import algorithms

type _Strategy = tuple[algorithms.Rule, algorithms.Stop | None]

Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rule",
        metavar="NAME",
        help="A sampling rule, such as llpt or track-and-stop:tracking=D. May be repeated.",
    ),
]
Stops = Annotated[
    list[str] | None,
    typer.Option(
        "--stop",
        metavar="NAME",
        help="One stopping rule, such as glr:threshold=heuristic, or one for each --rule. "
        "[default: a proven one]",
        show_default=False,
    ),
]
Labels = Annotated[list[str] | None, typer.Option("--label", metavar="TEXT", help="A name for each --rule.")]
Runs = Annotated[int, typer.Option(metavar="N", help="Runs of each rule.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
MaxSteps = Annotated[float | None, typer.Option(metavar="N", help="Censor a run after this many pulls.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Cores to use, or -1 for all.")]
Cache = Annotated[
    Path | None,
    typer.Option(metavar="DIRECTORY", help="Keep finished runs here, so that a study can resume."),
]


def parse_rule(text: str) -> algorithms.Rule:
    """Return the sampling rule that "name" or "name:option=value,option=value" describes."""
    from ..algorithms import Rule

    return _build_component("--rule", text, Rule.by_name)


def parse_stop(text: str | None) -> algorithms.Stop | None:
    """Return the stopping rule that `text` describes, or None for the default."""
    from ..algorithms import Stop

    return None if text is None else _build_component("--stop", text, Stop.by_name)


def parse_strategies(
    rule_texts: list[str] | None, stop_texts: list[str] | None, labels: list[str] | None
) -> list[_Strategy] | dict[str, _Strategy]:
    """Return the argument `rules` of a figure, from the repeated options --rule, --stop and --label."""
    rules = [parse_rule(text) for text in rule_texts or ()]
    stops = [parse_stop(text) for text in stop_texts or ()] or [None]
    if len(stops) not in (1, len(rules)):
        raise ValueError("give one --stop, or one for each --rule")
    if labels and not len(labels) == len(set(labels)) == len(rules):
        raise ValueError("give a different --label for each --rule")
    strategies = list(zip(rules, stops * len(rules), strict=False))
    return dict(zip(labels, strategies, strict=True)) if labels else strategies


def _build_component[Component](option: str, text: str, registry: Mapping[str, type[Component]]) -> Component:
    from ..bounds.validation import validate_choice

    name, parameters = parse_component(option, text)
    validate_choice(option, name, sorted(registry))
    cls = registry[name]
    fields = (
        [field for field in dataclasses.fields(cls) if field.init] if dataclasses.is_dataclass(cls) else []
    )
    field_names = [field.name for field in fields]
    for key in parameters:
        if key not in field_names:
            choices = f"its options are {', '.join(field_names)}" if fields else "it has no options"
            raise ValueError(f"{option} {name} cannot take {key!r}: {choices}")
    for field in fields:
        if field.name not in parameters and field.default is field.default_factory is dataclasses.MISSING:
            raise ValueError(f"{option} {name} needs {field.name}, as in {name}:{field.name}=VALUE")
    return registry[name](**parameters)
