"""Detection of tables whose columns are statistics of each arm, which must not be read as latent models."""

import operator
import re
from typing import NoReturn

import numpy as np

from ..array_types import Floats
from .table import Table, format_labels
from .table_cells import is_number, is_text_column
from .table_headings import (
    REWARD_WORDS,
    SPREAD_WORDS,
    TRIAL_WORDS,
    find_statistic_heading,
    has_word,
    is_aggregate_label,
    is_arm_heading,
    is_label_series,
    is_mean_heading,
    is_state_heading,
    may_be_label_heading,
)
from .table_labels import has_many_repeats
from .table_options import AmbiguousTableError, OptionValues, TableOptions

_MAX_STATISTIC_COUNT = 12  # In a longer list of labels, "SE" is a name and not a standard error.
_COUNT = re.compile(r"\d+|[1-9]\d{0,2}(?:[,\s]\d{3})+")
_MIN_SAMPLE_SIZE = 10  # Smaller integers are common as means.
_SCALE_RATIO = 3  # Columns that differ by this factor in every row probably have different units.


def check_headings(table: Table, options: TableOptions) -> None:
    """Reject a table of several columns whose labels say that it does not hold only means."""
    for heading, cells in zip(table.headings, table.columns, strict=True):
        if is_text_column(cells):
            _raise_ambiguous(table, f"the column {heading!r} holds text", ())
    if options.rows == "states":
        return
    is_long_list = len(table.rows) == 1 and len(table.headings) > _MAX_STATISTIC_COUNT
    if table.column_labels and not is_long_list and (heading := find_statistic_heading(table.column_labels)):
        _raise_ambiguous(table, f"the column {heading!r} looks like a statistic and not an arm")
    labels = table.row_labels or []
    if options.rows == "arms" or len(labels) < 2:
        return
    may_be_statistics = len(labels) <= _MAX_STATISTIC_COUNT and not is_state_heading(table.corner)
    if may_be_statistics and not is_aggregate_label(labels[-1]) and (label := find_statistic_heading(labels)):
        _raise_ambiguous(table.transpose(), f"the row {label!r} looks like a statistic and not a state")
    if is_arm_heading(table.corner):
        _raise_ambiguous(
            table, f"the heading {table.corner!r} suggests a row for each arm", ("arms", "states")
        )


def check_scales(table: Table, means: Floats) -> None:
    """Reject a table whose columns appear to have different units, whatever their headings."""
    if not np.isfinite(means).all():  # The model's validation reports the non-finite entry.
        return
    is_integer = (means == np.round(means)).all(axis=0)
    is_sample_size = is_integer & (means.min(axis=0) >= _MIN_SAMPLE_SIZE)
    for index in np.flatnonzero(is_sample_size).tolist():
        others = np.delete(means, index, axis=1) if is_integer.all() else means[:, ~is_integer]
        if (means[:, index] / _SCALE_RATIO >= abs(others).max(axis=1)).all():
            _raise_ambiguous(table, f"the column {table.headings[index]!r} looks like counts and not means")
    headings = table.column_labels
    if table.row_labels and headings and not (is_state_heading(table.corner) or is_label_series(headings)):
        # A column that dominates every row probably holds trial counts, or means beside standard errors.
        index = int(means[0].argmax())
        max_other_magnitudes = abs(np.delete(means, index, axis=1)).max(axis=1)
        if (means[:, index] / (1 if is_sample_size[index] else _SCALE_RATIO) >= max_other_magnitudes).all():
            _raise_ambiguous(table, f"the column {headings[index]!r} is the largest in every row")


def _raise_ambiguous(table: Table, cause: str, row_kinds: tuple[str, ...] = ("states",)) -> NoReturn:
    """`row_kinds` has the values of the option `rows` that may apply."""
    remedies = {} if is_state_heading(table.corner) and len(table.headings) > 2 else _suggest_columns(table)
    if "arms" in row_kinds:
        remedies["each row is an arm and each column a state"] = {"rows": "arms"}
    if "states" in row_kinds and not any(map(is_aggregate_label, table.headings)):
        remedies["each row is a state and each column an arm"] = {"rows": "states"}
    cause += f". The table has {format_labels('headings', table.headings)}"
    raise AmbiguousTableError(cause, remedies, "delete everything but the names and the means")


def suggest_observations(table: Table) -> dict[str, OptionValues]:
    """Return the remedy that reads each row as an observation, if a column has repeated names of arms."""
    state = next(filter(is_state_heading, table.headings), None)
    columns = {
        name: cells for name, cells in zip(table.headings, table.columns, strict=True) if name != state
    }
    arms = list(filter(is_arm_heading, columns)) or [
        name for name in columns if is_text_column(columns[name])
    ]
    arm = next((name for name in arms if all(columns[name]) and has_many_repeats(columns[name])), None)
    rewards = [name for name, cells in columns.items() if name != arm and is_number(cells[0])]
    if not (arm and rewards):
        return {}
    reward = max(reversed(rewards), key=lambda heading: has_word(heading, REWARD_WORDS))
    options = {"arm_column": arm, "reward_column": reward} | ({"state_column": state} if state else {})
    return {"each row is an observation": options}


def _suggest_columns(table: Table) -> dict[str, OptionValues]:
    """Return remedies that select the columns most likely to give the arms' means."""
    numeric = {
        heading: cells
        for heading, cells in zip(table.headings, table.columns, strict=True)
        if all(map(is_number, cells))
        and (has_word(heading, TRIAL_WORDS) or not may_be_label_heading(heading))
    }
    counts = {
        heading: [int(re.sub(r"\D", "", cell)) for cell in cells]
        for heading, cells in numeric.items()
        if all(map(_COUNT.fullmatch, cells))
        and not (is_mean_heading(heading) or has_word(heading, SPREAD_WORDS))
    }
    remedies: dict[str, OptionValues] = {}
    trials = max(
        counts, key=lambda heading: (has_word(heading, TRIAL_WORDS), sum(counts[heading])), default=None
    )
    for heading, values in counts.items():
        if trials and heading != trials and all(map(operator.le, values, counts[trials], strict=True)):
            remedies["each row is an arm with these counts"] = {"successes": heading, "trials": trials}
            break
    if numeric:
        column = max(
            numeric, key=lambda heading: (is_mean_heading(heading), heading not in counts, heading != trials)
        )
        if not remedies or is_mean_heading(column) or column not in counts:
            remedies["each row is an arm with its mean there"] = {"column": column}
    return remedies
