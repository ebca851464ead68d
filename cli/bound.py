"""`tstar bound`: T*, the oracle weights and the lower bound, for each state and context."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from . import EXIT_CHECK_FAILED
from .bound_optimum import compute_optima, print_optima
from .bound_text import print_full_pages, print_report
from .model_options import (
    Context,
    Delta,
    Json,
    LogDelta,
    State,
    parse_delta_options,
    parse_numbers,
    select_instances,
    takes_model,
)
from .output import print_json

if TYPE_CHECKING:
    from ..algorithms import OptimalStrategy
    from ..bounds import Bound, Oracle
    from ..bounds.models.base import Instance, Subject
    from ..bounds.report import Entry, ReportOptions

# With fewer instances the report finishes quickly, so `ProgressMeter` is not imported.
_MIN_INSTANCES_FOR_PROGRESS = 100

Promise = Annotated[
    str, typer.Option(metavar="NAME", help="What the algorithm guarantees: pac, average or posterior.")
]
Share = Annotated[
    float | None, typer.Option(metavar="NUMBER", help="Fix the answered arm's share β of the pulls.")
]
Weights = Annotated[
    str | None, typer.Option(metavar="LIST", help="Bound algorithms that pull in these proportions.")
]
Costs = Annotated[
    str | None, typer.Option(metavar="LIST", help="A cost for each arm: bound the expected cost.")
]
Verify = Annotated[bool, typer.Option("--verify", help="Check each certificate again in exact arithmetic.")]

Optimal = Annotated[
    bool, typer.Option("--optimal", help="Bracket a latent model's least E[τ], by dynamic programming.")
]
Tolerance = Annotated[
    float | None,
    typer.Option(metavar="NUMBER", help="With --optimal, the relative gap to aim for, by default 0.03."),
]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="With --optimal, the time to refine each δ for.")
]


@takes_model
def command(
    model: Subject,
    delta: Delta = None,
    log_delta: LogDelta = None,
    state: State = None,
    context: Context = None,
    promise: Promise = "pac",
    share: Share = None,
    weights: Weights = None,
    costs: Costs = None,
    optimal: Optimal = False,
    tolerance: Tolerance = None,
    time_limit: TimeLimit = None,
    verify: Verify = False,
    as_json: Json = False,
) -> None:
    """Print T*, the oracle weights and the lower bound on the expected number of pulls."""
    from ..bounds.report import ReportOptions

    promise = promise.lower()
    if promise == "average" and context is not None:
        raise ValueError("the 'average' promise bounds the mean over contexts, so it takes no --context")
    limits = {
        "share": share,
        "weights": parse_numbers("--weights", weights),
        "costs": parse_numbers("--costs", costs),
    }
    solver_options = {"tolerance": tolerance, "time_limit": time_limit}
    solver_options = {name: value for name, value in solver_options.items() if value is not None}
    if solver_options and not optimal:
        raise ValueError("--tolerance and --time-limit need --optimal")
    if optimal and (
        promise != "pac" or any(value is not None for value in (state, context, *limits.values()))
    ):
        raise ValueError(
            "--optimal is for the whole population under the promise pac, so it takes no --state, --context, "
            "--promise, --share, --weights or --costs"
        )
    deltas = parse_delta_options(delta, log_delta)
    options = ReportOptions(
        delta_keyword=deltas,
        promise=promise,
        limits={name: value for name, value in limits.items() if value is not None},
        verify=_verify_interval if verify else None,
    )
    instances = select_instances(model, state, context)
    is_population = state is None and context is None
    report, printed_count = _compute_report(
        model, instances, options, is_population, prints_pages=not as_json
    )
    if optimal:
        report["optimal"] = compute_optima(
            model, deltas, solver_options, _verify_interval if verify else None
        )
    if as_json:
        print_json(report)
        return
    print_report(report, printed_count)
    if optimal:
        print_optima(report["optimal"])


def _compute_report(
    model: Subject, instances: list[Instance], options: ReportOptions, is_population: bool, prints_pages: bool
) -> tuple[Entry, int]:
    """Return the report, and the number of instances whose bounds were printed while it was computed."""
    from ..bounds.report import build_report

    selection = None if is_population else instances
    if len(instances) < _MIN_INSTANCES_FOR_PROGRESS:
        return build_report(model, selection, options), 0
    from ..algorithms.execution.progress import ProgressMeter

    printed_count = 0

    def show_progress(finished_count: int, report: Entry) -> None:
        nonlocal printed_count
        meter.finished_count = finished_count
        if prints_pages:
            printed_count = print_full_pages(report, printed_count)

    with ProgressMeter("T* solver", len(instances), True, unit="instances") as meter:
        return build_report(model, selection, options, show_progress), printed_count


def _verify_interval(result: Oracle | Bound | OptimalStrategy) -> tuple[float, float]:
    from ..proofs_checks.verifier import CertificateError, verify

    try:
        low, high = verify(result).interval
    except CertificateError as error:
        print(f"Verification failed, so no unverified result is printed: {error}", file=sys.stderr)
        raise typer.Exit(EXIT_CHECK_FAILED) from None
    return float(low), float(high)
