"""`tstar check`: the verdict on each built-in claim, or on those of a user's files."""

import inspect
import sys
import textwrap
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import EXIT_BAD_INPUT, EXIT_CHECK_FAILED
from .model_options import Json
from .output import print_json, print_table

if TYPE_CHECKING:
    from ..proofs_checks.ledger import Claim

_OUTCOME_LABELS = {True: "true", False: "FALSE", None: "unclear"}
_ERROR_VERDICT = "error"
_MISMATCH_MESSAGE = '{name} came out "{verdict}", but "{recorded}" is recorded'


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE.py]... [CLAIM]...",
            help="Python files whose claims replace the built-in ones, and claims to show in detail. "
            "[default: all, in brief]",
        ),
    ] = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="Show the recorded verdicts, and run no check.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="NUMBER", help="The seed of the simulations.")] = 0,
    as_json: Json = False,
) -> None:
    """Check the papers' claims, or your own.

    Exits with 1 if a verdict is not the recorded one, and with 2 if a check raises an exception.
    """
    paths = [Path(argument) for argument in arguments or () if argument.endswith(".py")]
    names = [argument for argument in arguments or () if not argument.endswith(".py")]
    with redirect_stdout(sys.stderr):  # What a user's code prints must not corrupt the table or the JSON.
        entries = [
            _build_entry(claim) | ({} if list_only else _run_claim(claim, seed))
            for claim in _select_claims(paths, names)
        ]
    if as_json:
        print_json({"claims": entries, "seed": None if list_only else seed})
    elif names:
        print("\n\n".join(map(_format_details, entries)))
    else:
        columns = ("name", "verdict", "evidence", "source")
        print_table(("claim", *columns[1:]), ([entry[column] for column in columns] for entry in entries))
    if mismatches := [entry for entry in entries if entry["verdict"] != entry["recorded"]]:
        for entry in mismatches:
            template = "Error in {name}: {error}" if entry["error"] else _MISMATCH_MESSAGE
            print(template.format_map(entry), file=sys.stderr)
        raise typer.Exit(EXIT_BAD_INPUT if any(entry["error"] for entry in entries) else EXIT_CHECK_FAILED)


def _select_claims(paths: list[Path], names: list[str]) -> list[Claim]:
    from difflib import get_close_matches

    from ..proofs_checks.ledger import all_claims

    claims = {} if paths else all_claims()
    for path in paths:
        for claim in _load_file(path):
            if claims.setdefault(claim.name, claim) is not claim:
                raise ValueError(f"{path}: a second claim is named {claim.name!r}; rename its function")
    for name in names:
        if name not in claims:
            hint = "".join(f"did you mean {match}? " for match in get_close_matches(name, claims, 1))
            list_command = " ".join(["tstar check", *map(str, paths), "--list"])
            raise ValueError(f"there is no claim {name!r}: {hint}`{list_command}` names them all")
    return [claims[name] for name in names or claims]


def _load_file(path: Path) -> list[Claim]:
    from ..proofs_checks.ledger import load_claims

    if not path.is_file():
        raise ValueError(f"{path}: no such file")
    sys.path.insert(0, str(path.resolve().parent))  # as for a script, which can import the modules beside it
    try:
        claims = load_claims(path)
    except (Exception, SystemExit) as error:
        raise ValueError(_format_exception(error, str(path))) from error
    if not claims:
        raise ValueError(f"{path} defines no claim: decorate a function with tstar.proofs_checks.claim(...)")
    return claims


def _run_claim(claim: Claim, seed: int) -> dict[str, Any]:
    """Return the fields of the claim's entry that its check computes."""
    from rich.console import Console
    from rich.text import Text

    try:
        with Console(stderr=True).status(Text(f"checking {claim.name}")):
            finding = claim.run(seed)
    except (Exception, SystemExit) as error:
        return {"verdict": _ERROR_VERDICT, "error": _format_exception(error, inspect.getfile(claim.check))}
    return {"verdict": finding.verdict, "steps": list(map(vars, finding.steps))}


def _format_exception(error: BaseException, file_name: str) -> str:
    """Return the exception's type and message, after the innermost line of `file_name` in its traceback."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file_name]
    line = f", line {frames[-1].lineno}" if frames else ""
    return f"{Path(file_name).name}{line}: {type(error).__name__}: {error}"


def _build_entry(claim: Claim) -> dict[str, Any]:
    return {
        "name": claim.name,
        "verdict": claim.recorded,
        "recorded": claim.recorded,
        "evidence": claim.evidence,
        "source": claim.source,
        "printed": claim.printed,
        "statement": claim.statement,
        "method": claim.method,
        "instead": claim.instead,
        "steps": None,
        "error": None,
    }


def _format_details(entry: dict[str, Any]) -> str:
    rows = [(field, entry[field]) for field in ("source", "statement", "method", "instead") if entry[field]]
    for step in entry["steps"] or ():
        rows.append(
            (
                "asserted" if step["role"] == "statement" else "support",
                f"{_OUTCOME_LABELS[step['outcome']]}: {step['text']}",
            )
        )
    lines = (
        textwrap.fill(text, 110, initial_indent=f"  {label:11}", subsequent_indent=" " * 13)
        for label, text in rows
    )
    return "\n".join([f"{entry['name']}: {entry['verdict']} ({entry['evidence']} evidence)", *lines])
