"""`tstar reproduce`: the experiments of both papers."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from .output import print_table
from .strategy_options import Cache, Seed, Workers


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="EXPERIMENT", help="Only these. [default: all]")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIRECTORY", help="The output directory.")] = Path(
        "reproduced"
    ),
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", metavar="NAME", help="pdf, svg or png. May be repeated. [default: pdf]"),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Runs of each rule. [default: each experiment's own]")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    cache: Cache = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the experiments, and run none.")] = False,
) -> None:
    """Redraw the experiments of both papers, and say where the results differ."""
    from ..figures.compute.simulations import SimulationOptions
    from ..figures.experiments.runner import EXPERIMENTS, run_experiments

    if list_only:
        rows = [
            (experiment.name, experiment.source, experiment.summary) for experiment in EXPERIMENTS.values()
        ]
        print_table(["experiment", "from", "shows"], rows)
        return
    options = SimulationOptions(seed=seed, workers=workers, cache=cache)
    if runs is not None:
        options["runs"] = runs
    for name, outcome in run_experiments(out, names or (), formats or ["pdf"], options):
        print(f"{EXPERIMENTS[name].summary}: {out / name}*")
        for note in outcome.notes:
            print(textwrap.fill(note, 110, initial_indent="- ", subsequent_indent="  "))
        print(flush=True)
