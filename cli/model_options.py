"""The options that commands share, and the model that they describe."""

import functools
import inspect
import shlex
from annotationlib import Format
from collections.abc import Callable
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .output import print_line

if TYPE_CHECKING:
    from ..bounds.model_files.loading import LoadedModel
    from ..bounds.models.base import Instance, Subject

DEFAULT_DELTA = 0.05
_MAX_LISTED_LABELS = 20


def _make_option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description, show_default=False)


def _make_switch(name: str, description: str) -> Any:
    return typer.Option(f"--{name}/--no-{name}", help=description, show_default=False)


Model = Annotated[
    str | None,
    typer.Argument(metavar="MODEL", help="A model file, a table, or a bundled model such as adcb."),
]
Means = Annotated[
    str | None, _make_option("LIST", "Means in place of MODEL: 0,0.1,0.2, or '2,0;0,2' for latent states.")
]
Family = Annotated[
    str | None, _make_option("NAME", "The reward distribution, such as bernoulli or gaussian:sigma=2.")
]
Sigma = Annotated[
    str | None, _make_option("LIST", "The standard deviation: one, one for each arm, or rows as in --means.")
]
Query = Annotated[
    str | None, _make_option("KIND", "The question, such as best-arm, top-m:m=2 or thresholding.")
]
Epsilon = Annotated[float | None, _make_option("NUMBER", "Accept any arm this close to the best.")]
TopCount = Annotated[
    int | None,
    typer.Option("--m", metavar="INTEGER", help="The number of arms that top-m names.", show_default=False),
]
Minimize = Annotated[bool | None, _make_switch("minimize", "Whether a smaller mean is better.")]
Threshold = Annotated[
    float | None, _make_option("NUMBER", "The level that a threshold query compares means with.")
]
Normals = Annotated[str | None, _make_option("ROWS", "The normals of the half-spaces: '1,-1,0;0,1,-1'.")]
_TABLE_OPTIONS = {
    "column": _make_option("HEADING", "The means, in a table with a row for each arm."),
    "successes": _make_option("HEADING", "Each arm's successes, for Bernoulli means."),
    "trials": _make_option("HEADING", "Each arm's trials, with --successes."),
    "arm_column": _make_option("HEADING", "The arms, in a table with a row for each observation."),
    "reward_column": _make_option("HEADING", "The rewards, with --arm-column."),
    "state_column": _make_option("HEADING", "Each observation's known state, for a latent model."),
    "count_column": _make_option("HEADING", "How many observations each row stands for."),
    "sigma_column": _make_option("HEADING", "The standard deviations, if each row's reward is a mean."),
    "rows": _make_option("NAME", "What a table's rows are: states or arms."),
    "header": _make_switch("header", "Whether a table's first row holds names."),
    "index": _make_switch("index", "Whether a table's first column holds names."),
    "separator": _make_option("NAME", "Between a table's cells: comma, semicolon, tab or space."),
    "decimal": _make_option("NAME", "A table's decimal mark: point or comma."),
    "sheet": _make_option("NAME", "The sheet of a workbook that holds the table."),
}
_TABLE_SWITCHES = ("header", "index")
Pseudocount = Annotated[
    float | None, _make_option("NUMBER", "Added to the observed count of each possible reward.")
]
State = Annotated[str | None, _make_option("NAME", "Only this latent state, by name or index.")]
Context = Annotated[str | None, _make_option("NAME", "Only this context, by name or index.")]
Delta = Annotated[
    list[float] | None,
    _make_option("NUMBER", f"The error probability δ. May be repeated. [default: {DEFAULT_DELTA}]"),
]
LogDelta = Annotated[
    list[float] | None, _make_option("NUMBER", "ln δ, in place of --delta. May be repeated.")
]
Json = Annotated[bool, typer.Option("--json", help="Print strict JSON in place of tables.")]


def parse_numbers(option: str, text: str | None) -> Any:
    """Return a list from "1,2", a list of rows from "1,2;3,4", or None if `text` is None."""
    if text is None:
        return None
    try:
        rows = [[float(item) for item in row.split(",")] for row in text.removesuffix(";").split(";")]
    except ValueError as error:
        raise ValueError(
            f"{option} takes numbers with ',' between them and ';' between rows: {error}"
        ) from None
    return rows if ";" in text else rows[0]


def parse_component(option: str, text: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the parameters in "name:key=value,key=value". A list is written 2/0/1."""
    name, _, settings = text.partition(":")
    parameters = {}
    for setting in filter(None, settings.split(",")):
        key, equals, value = map(str.strip, setting.partition("="))
        if not equals or key in parameters:
            raise ValueError(
                f"{option} {name} cannot take {setting!r}: write each option once, as option=value"
            )
        items = [_parse_scalar(item) for item in value.split("/") if item]
        parameters[key] = items if "/" in value else _parse_scalar(value)
    return name.strip().lower(), parameters


def _parse_scalar(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return int(text) if text.removeprefix("-").isdecimal() else float(text)
    except ValueError:
        return text


def _merge_component(option: str, selector: str, text: str | None, **flags: object) -> dict[str, Any]:
    """Return the model-file keys for a --family or --query and for the flags that set its parameters."""
    name, parameters = parse_component(option, text or "")
    for key, value in flags.items():
        if value is not None and key in parameters:
            raise ValueError(f"{key} is given twice, in {option} and as --{key}")
    return {selector: name or None} | flags | parameters


def format_flag(name: str, value: str | float) -> str:
    """Return a keyword of `load` as the command-line option that sets it."""
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name.replace('_', '-')} {shlex.quote(str(value))}"


def load_model(
    model: Model = None,
    means: Means = None,
    family: Family = None,
    sigma: Sigma = None,
    query: Query = None,
    epsilon: Epsilon = None,
    m: TopCount = None,
    minimize: Minimize = None,
    threshold: Threshold = None,
    normals: Normals = None,
    pseudocount: Pseudocount = None,
    **table_options: Any,
) -> LoadedModel:
    """Return the model that MODEL or --means gives, with the other options applied."""
    if (model is None) == (means is None):
        raise ValueError("give either MODEL (a file, or a bundled model such as adcb) or --means")
    from ..bounds.model_files.loading import read_model
    from ..bounds.model_files.table_options import TableOptions

    sigmas = parse_numbers("--sigma", sigma)
    overrides = _merge_component(
        "--family", "family", family, sigma=sigmas[0] if sigmas and len(sigmas) == 1 else sigmas
    )
    overrides["query"] = _merge_component(
        "--query",
        "kind",
        query,
        epsilon=epsilon,
        m=m,
        minimize=minimize,
        threshold=threshold,
        normals=parse_numbers("--normals", normals),
    )
    source = {"means": parse_numbers("--means", means)} if model is None else model
    if pseudocount is not None:
        overrides["pseudocount"] = pseudocount
    return read_model(source, TableOptions(**table_options), overrides)


def _list_parameters(function: Callable[..., object]) -> list[Parameter]:
    return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())


def takes_model(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the options of `load_model`, and pass it the model as its first argument.

    Text output then ends with a line that says how a table was read.
    """
    *model_parameters, _ = _list_parameters(load_model)
    for name, option in _TABLE_OPTIONS.items():
        annotation = Annotated[bool | None if name in _TABLE_SWITCHES else str | None, option]
        model_parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    _, *own_parameters = _list_parameters(command)
    parameters = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*model_parameters, *own_parameters)
    ]

    @functools.wraps(command)
    def run_command(**options: Any) -> None:
        model, table_description = load_model(
            **{parameter.name: options.pop(parameter.name) for parameter in model_parameters}
        )
        command(model, **options)
        if table_description and not options.get("as_json"):
            print()
            print_line(f"The table was read as {table_description}.")

    vars(run_command)["__signature__"] = inspect.Signature(parameters)
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


def parse_delta_options(delta: list[float] | None, log_delta: list[float] | None) -> dict[str, Any]:
    """Return the `delta=` or `log_delta=` keyword for the library, with a list as its value."""
    if delta and log_delta:
        raise ValueError("give --delta or --log-delta, but not both")
    return {"log_delta": log_delta} if log_delta else {"delta": delta or [DEFAULT_DELTA]}


def parse_label(text: str, labels: tuple[str, ...] | None) -> str | int:
    """Parse `text`, which names a state, context or arm, as a label (str) or an index (int).

    If any label is a number, `text` is never an index: labels 1, 2, 3 would make 0 and 1 select one item.
    """
    from ..bounds.model_files.table_cells import is_number

    if text in (labels or ()) or not text.isdecimal():
        return text
    if labels and any(map(is_number, labels)):
        raise ValueError(
            f"{text} is not one of the labels {', '.join(labels[:_MAX_LISTED_LABELS])}; "
            "an index is not accepted where labels are numbers"
        )
    return int(text)


def select_instances(model: Subject, state: str | None, context: str | None) -> list[Instance]:
    """Return the instances that match --state and --context, or all of them if neither is given."""
    from ..bounds import LatentModel

    if state is None and context is None:
        return list(model.instances())
    if not isinstance(model, LatentModel):
        raise ValueError("--state and --context need a latent model, which has a row of means for each state")
    instances = model.instances()
    context_key = None if context is None else parse_label(context, model.contexts)
    if state is not None:
        state_index = model.instance(parse_label(state, model.states), context_key).state
        instances = [instance for instance in instances if instance.state == state_index]
    if context is not None:
        context_index = model.parse_context(context_key)[0]
        instances = [instance for instance in instances if instance.context == context_index]
    if not instances:
        raise ValueError(f"context {context!r} is impossible in every state")
    return list(instances)


def select_subject(model: Subject, state: str | None, context: str | None) -> Subject:
    """Return the one instance that --state and --context select, or `model` if neither is given."""
    if state is None and context is None:
        return model
    instances = select_instances(model, state, context)
    if state is None:
        raise ValueError("--context needs --state")
    if len(instances) > 1:
        raise ValueError(f"--state needs --context, because state {state!r} can show several contexts")
    return instances[0]
