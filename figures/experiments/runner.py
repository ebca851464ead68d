"""Finding experiments, running them, and writing their files."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from ...bounds.validation import validate_choice
from ..compute.simulations import SimulationOptions, Simulations
from ..export.output_files import (
    IMAGE_FORMATS,
    PathName,
    check_outputs,
    get_file_format,
    is_generated_file,
    write_outputs,
)
from . import latent_bandits, multiple_answers
from .experiment import Experiment, Outcome


def _find_experiments() -> Iterator[Experiment]:
    """Yield the `EXPERIMENT` of each module that defines one."""
    for package in (latent_bandits, multiple_answers):
        for module_info in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if experiment := getattr(importlib.import_module(module_info.name), "EXPERIMENT", None):
                yield experiment


EXPERIMENTS = {experiment.name: experiment for experiment in _find_experiments()}


def reproduce(
    output_directory: PathName,
    names: Iterable[str] = (),
    *,
    formats: Iterable[str] = ("pdf",),
    **options: Unpack[SimulationOptions],
) -> dict[str, Outcome]:
    """Run experiments, and write their images, data and notes.

    An experiment's files are replaced together when it ends, so an interrupt loses only the running one.
    A file that tstar did not write is never replaced.

    Parameters
    ----------
    output_directory : path-like
    names : str or iterable of str
        Keys of `EXPERIMENTS`. The default is all of them.
    formats : iterable of {"pdf", "svg", "png"}
    **options
        `runs`, `seed`, `workers`, `cache` and `progress`, for `simulate`.

    Returns
    -------
    dict
        The `Outcome` of each experiment, by name.
    """
    names = [names] if isinstance(names, str) else names
    return dict(run_experiments(Path(output_directory), names, formats, options))


def run_experiments(
    output_directory: Path, names: Iterable[str], formats: Iterable[str], options: SimulationOptions
) -> Iterator[tuple[str, Outcome]]:
    """Check every argument and path, and then yield each experiment's name and outcome once it is saved."""
    names = list(dict.fromkeys(names)) or list(EXPERIMENTS)
    formats = list(formats)
    for name in names:
        validate_choice("experiment", name, EXPERIMENTS)
    for file_format in formats:
        validate_choice("format", file_format, IMAGE_FORMATS)
    Simulations((), options)  # validates the options

    def list_panel_paths(stem: str) -> list[Path]:
        return [output_directory / f"{stem}.{suffix}" for suffix in (*formats, "csv", "json")]

    output_directory.mkdir(exist_ok=True, parents=True)
    for name in names:
        panel_paths = [path for stem in EXPERIMENTS[name].stems for path in list_panel_paths(stem)]
        _check_replaceable([output_directory / f"{name}.md", *panel_paths])
    for name in names:
        experiment = EXPERIMENTS[name]
        outcome = experiment.run(options)
        contents = {output_directory / f"{name}.md": _format_notes(experiment, outcome).encode()}
        for stem, result in zip(experiment.stems, outcome.results, strict=True):
            contents |= {path: result.render(get_file_format(path)) for path in list_panel_paths(stem)}
        write_outputs(contents)
        yield name, outcome


def _check_replaceable(paths: list[Path]) -> None:
    check_outputs(paths)
    for path in paths:
        if path.exists() and not is_generated_file(path):
            raise ValueError(
                f"cannot write {str(path)!r}: that would replace a file that tstar did not write; "
                "choose another directory, or move that file"
            )


def _format_notes(experiment: Experiment, outcome: Outcome) -> str:
    provenance = outcome.results[0].provenance
    seed = "" if provenance.seed is None else f" with seed {provenance.seed}"
    origin = (
        f"From {experiment.source}. Made by tstar {provenance.version}{seed}: {', '.join(experiment.stems)}."
    )
    notes = (note.replace("*", r"\*") for note in outcome.notes)
    return "\n\n".join([f"# {experiment.summary}", origin, *notes]) + "\n"
