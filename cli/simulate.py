"""`tstar simulate`: a table of rules against δ."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .model_options import (
    Context,
    Delta,
    Json,
    LogDelta,
    State,
    parse_delta_options,
    select_subject,
    takes_model,
)
from .output import print_json, print_line, print_table
from .strategy_options import Cache, Labels, MaxSteps, Rules, Runs, Seed, Stops, Workers, parse_strategies

if TYPE_CHECKING:
    from ..bounds.models.base import Subject
    from ..figures import Comparison, RuleSummary

_TABLE_FORMATS = ("tex", "md", "csv", "json")

Out = Annotated[
    list[Path] | None,
    typer.Option(
        "--out", metavar="FILE", help="Save the table as .tex, .md, .csv or .json. May be repeated."
    ),
]
Quantiles = Annotated[
    list[float] | None,
    typer.Option(
        "--quantile",
        metavar="NUMBER",
        help="Add a quantile of the stopping time, such as 0.9. May be repeated.",
    ),
]
Timing = Annotated[bool, typer.Option("--timing", help="Add the measured CPU time per step.")]
AssumedSigma = Annotated[
    float | None,
    typer.Option(metavar="NUMBER", help="The σ that the algorithms believe, if not the true one."),
]


@takes_model
def command(
    model: Subject,
    rule: Rules = None,
    stop: Stops = None,
    label: Labels = None,
    delta: Delta = None,
    log_delta: LogDelta = None,
    state: State = None,
    context: Context = None,
    assumed_sigma: AssumedSigma = None,
    runs: Runs = 1000,
    seed: Seed = 0,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    cache: Cache = None,
    quantile: Quantiles = None,
    timing: Timing = False,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Simulate rules, and compare their stopping times with the lower bound.

    Without --state, each run draws a state and a context. The default rule is tempered on a latent model.
    Otherwise it is frank-wolfe. If oracle answers tie or there are over 200 arms, it is sticky, or
    track-and-stop with unknown variances or bounded rewards.
    """
    from ..algorithms.rules.default import select_default_rule
    from ..bounds import Gaussian
    from ..figures import check_outputs, compare_rules
    from ..figures.data.provenance import record_provenance
    from ..figures.export.output_files import get_file_format

    rules = parse_strategies(rule or [select_default_rule(model)], stop, label)
    delta_keyword: dict[str, Any] = parse_delta_options(delta, log_delta)
    subject = select_subject(model, state, context)
    if out:
        for path in out:
            get_file_format(path, _TABLE_FORMATS)
        check_outputs(out, record_provenance(subject).input_files)
    options: dict[str, Any] = {
        "believed": None if assumed_sigma is None else Gaussian(assumed_sigma),
        "runs": runs,
        "seed": seed,
        "max_steps": max_steps,
        "workers": workers,
        "cache": cache,
        "progress": True,
    }
    result = compare_rules(
        subject, rules=rules, quantiles=quantile or (), timing=timing, **delta_keyword, **options
    )
    if as_json:
        summaries = [_summarize_rule(result, rule_summary) for rule_summary in result.rules]
        bounds = result.bound.values
        print_json({**delta_keyword, "runs": runs, "seed": seed, "lower_bound": bounds, "rules": summaries})
    else:
        _print_comparison(result)
    if out:
        result.save(*out)
        print(f"Wrote {', '.join(map(str, out))}", file=sys.stderr)


def _summarize_rule(result: Comparison, rule: RuleSummary) -> dict[str, Any]:
    import numpy as np

    line = rule.mean
    summary = {
        "rule": rule.rule,
        "label": line.label,
        "stop": rule.stop,
        "proven": not line.caveat,
        "max_steps": rule.max_steps,
        "mean": np.where(line.at_least, np.nan, line.values),
        "mean_at_least": line.values,
        "standard_error": line.standard_error,
        "error_rate": np.asarray(line.errors) / line.runs,
        "censored": np.asarray(line.censored, int),
        "ratio": np.where(line.at_least, np.nan, result.compute_ratio(rule)),
        "quantiles": {
            str(probability): np.where(quantile.at_least, np.nan, quantile.values)
            for probability, quantile in zip(result.probabilities, rule.quantiles, strict=True)
        },
    }
    return summary | ({} if rule.seconds_per_step is None else {"seconds_per_step": rule.seconds_per_step})


def _print_comparison(result: Comparison) -> None:
    table = result.table()
    caption, *notes = table.notes
    print_table(table.header, table.rows, f"{caption} The seed is {result.provenance.seed}.")
    print()
    for stop, caveat in dict.fromkeys((rule.stop, rule.mean.caveat) for rule in result.rules):
        print_line(f"Stop: {stop}; {'NOT proven' if caveat else 'proven'} δ-correct here.")
    for note in notes:
        print_line(note)
    for rule in result.rules:
        if rule.mean.at_least.any():
            print_line(
                f"{rule.mean.label} had runs cut off at {rule.max_steps:,} pulls, so its mean is unknown."
            )
