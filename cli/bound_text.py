"""The report of `tstar bound` as text tables."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from .output import format_interval, format_lower_bound, format_number, print_line, print_table

if TYPE_CHECKING:
    from ..bounds.report import Entry

type _Formatter = Callable[[Entry], str]

_PAGE_SIZE = 100  # instances in one table of bounds, which is printed as soon as they are solved
_FIRST_PAGE_SIZE = 10
_MAX_LISTED_NAMES = 8
_MAX_SETTING_LENGTH = 80  # A table of parameters for each state may be far longer.
_VERIFIED_DIGITS = 15


class _Footnotes:
    """Footnotes, numbered in the order of their first use."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def annotate(self, text: str, note: str | None) -> str:
        return f"{text} [{self._numbers.setdefault(note, len(self._numbers) + 1)}]" if note else text

    def print_notes(self) -> None:
        for note, number in self._numbers.items():
            print_line(f"[{number}] {note}")


def print_full_pages(report: Entry, printed_count: int) -> int:
    """Print the newly completed pages of an unfinished report, and return the new `printed_count`."""
    while len(report["instances"]) >= (end := _find_page_end(printed_count)):
        _print_page(report, printed_count, end)
        printed_count = end
        sys.stdout.flush()
    return printed_count


def _find_page_end(start: int) -> int:
    return start - start % _PAGE_SIZE + _PAGE_SIZE if start else _FIRST_PAGE_SIZE


def _print_page(report: Entry, start: int, end: int) -> None:
    if not start:
        promise = {"promise": f"promise {report['promise']}", **report["limits"]}
        print_line("; ".join(map(_format_setting, [report["family"], report["query"], promise])))
    _print_bounds(report, report["instances"][start:end])


def print_report(report: Entry, printed_count: int = 0) -> None:
    """Print a report of `build_report` as tables, except the first `printed_count` instances' bounds."""
    entries = report["instances"]
    if printed_count < len(entries):
        _print_page(report, printed_count, len(entries))
    if "population_bound" in report:
        for delta, value in zip(_format_deltas(report), report["population_bound"], strict=True):
            print_line(f"Population bound ({delta}): E[τ] ≥ {format_lower_bound(value)}")
    if entries[0]["weights"] is not None:
        _print_weights(report)
    if "proposition1" in entries[0]:
        _print_proposition1(report)
    if "verified_interval" in entries[0]:
        columns = {"T* lies in": lambda entry: format_interval(entry["verified_interval"], _VERIFIED_DIGITS)}
        _print_instances("Verified in exact arithmetic", entries, columns)


def _format_setting(setting: Entry) -> str:
    """Format a dict whose first value is a name and whose other items are its parameters."""
    (_, name), *parameters = setting.items()
    # Switches that are off, such as `minimize`, are omitted.
    texts = {key: str(value) for key, value in parameters if value is not False and value is not None}
    settings = (
        f"{key} = {text if len(text) <= _MAX_SETTING_LENGTH else '(see --json)'}"
        for key, text in texts.items()
    )
    return ", ".join([name, *settings])


def _format_deltas(report: Entry) -> list[str]:
    if "delta" in report:
        return [f"δ={delta!r}" for delta in report["delta"]]
    return [f"ln δ={log_delta!r}" for log_delta in report["log_delta"]]


def _print_instances(title: str, entries: list[Entry], columns: Mapping[str, _Formatter]) -> None:
    label_keys = [key for key in ("state", "context") if entries[0][key] is not None]
    rows = [
        [*(entry[key] for key in label_keys), *(format_cell(entry) for format_cell in columns.values())]
        for entry in entries
    ]
    print()
    print_table([*label_keys, *columns], rows, title)


def _print_bounds(report: Entry, entries: list[Entry]) -> None:
    footnotes = _Footnotes()
    methods = {method for entry in entries for method in entry["method"]}
    quantity = "E[cost]" if "costs" in report["limits"] else "E[τ]"

    def format_bound(entry: Entry, delta_index: int) -> str:
        note = entry["method"][delta_index] if len(methods) > 1 else None
        return footnotes.annotate(format_lower_bound(entry["lower_bound"][delta_index]), note)

    columns_by_key: dict[str, tuple[str, _Formatter]] = {
        "answer": ("answer", lambda entry: _format_answer(entry, footnotes)),
        "alternative_states": ("alternatives", lambda entry: _format_names(entry["alternative_states"])),
        "interval": ("T*", lambda entry: _format_time(entry, footnotes)),
        "free": ("free T*", lambda entry: _format_time(entry["free"], footnotes)),
        "allocation_time": ("time of weights", lambda entry: format_number(entry["allocation_time"])),
    }
    columns = dict(column for key, column in columns_by_key.items() if key in entries[0])
    for delta_index, delta in enumerate(_format_deltas(report)):
        columns[f"{quantity} ≥ ({delta})"] = partial(format_bound, delta_index=delta_index)
    _print_instances("Lower bounds", entries, columns)
    footnotes.print_notes()
    if len(methods) == 1:
        print_line(f"Theorem: {methods.pop()}")


def _format_answer(entry: Entry, footnotes: _Footnotes) -> str:
    others = [name for name in entry["correct_answers"] if name != entry["answer_name"]]
    other_count = entry["correct_answer_count"] - 1
    listing = _format_names(others) if others else f"{other_count:.3g} other answers"
    return footnotes.annotate(entry["answer_name"], f"also correct: {listing}" if other_count else None)


def _format_time(entry: Entry, footnotes: _Footnotes) -> str:
    if entry["characteristic_time"] is None:
        text = "-"
    elif entry["converged"]:
        text = format_number(entry["characteristic_time"])
    else:
        text = format_interval(entry["interval"])
    return footnotes.annotate(text, entry["reason"])


def _format_names(names: Sequence[object]) -> str:
    suffix = f" and {len(names) - _MAX_LISTED_NAMES} more" if len(names) > _MAX_LISTED_NAMES else ""
    return ", ".join(map(str, names[:_MAX_LISTED_NAMES])) + suffix or "none"


def _print_weights(report: Entry) -> None:
    entries = report["instances"]
    arms = report["arms"]
    if entries[0]["state"] is None:
        rows = zip(arms, map(str, entries[0]["means"]), entries[0]["weights"], strict=True)
        print()
        print_table(["arm", "mean", "weight"], rows, "Oracle weights")
        return

    def format_weights(entry: Entry) -> str:
        if entry["characteristic_time"] in (0, math.inf):
            return "any"
        pairs = zip(arms, entry["weights"], strict=True)
        return ", ".join(f"{arm}: {format_number(weight)}" for arm, weight in pairs if weight)

    _print_instances("Oracle weights", entries, {"arm: weight (the other arms have 0)": format_weights})


def _print_proposition1(report: Entry) -> None:
    footnotes = _Footnotes()

    def format_form(entry: Entry, key: str, delta_index: int) -> str:
        form = entry["proposition1"][key]
        status = "proven" if form["proven"] else "NOT proven"
        return footnotes.annotate(
            f"{format_lower_bound(form['value'][delta_index])} {status}", form["caveat"]
        )

    columns = {
        f"{heading} ({delta})": partial(format_form, key=key, delta_index=delta_index)
        for delta_index, delta in enumerate(_format_deltas(report))
        for key, heading in (("without_rho", "without ρ"), ("with_rho", "with ρ"))
    }
    _print_instances("Proposition 1 of Mwai, Carlsson and Johansson (2023)", report["instances"], columns)
    footnotes.print_notes()
