"""The options that say how to read a table, and the error that is raised when one is required."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

from ..labels import normalize_label
from ..validation import validate_choice

type OptionValues = Mapping[str, str | float]

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
_STATISTIC_OPTIONS = ("column", "successes", "trials")
_OBSERVATION_OPTIONS = ("arm_column", "reward_column", "state_column", "count_column", "sigma_column")


class Document(NamedTuple):
    """A model file's keys or a table's `Observations`, and for a table a phrase that says how it was read."""

    content: object
    description: str | None = None


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The table keywords of `load`, which documents them. None means that the value is inferred."""

    column: str | None = None
    successes: str | None = None
    trials: str | None = None
    arm_column: str | None = None
    reward_column: str | None = None
    state_column: str | None = None
    count_column: str | None = None
    sigma_column: str | None = None
    rows: str | None = None
    header: bool | None = None
    index: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    used_separator: str | None = None  # given or detected, once a text file is split

    def __post_init__(self) -> None:
        choices = {"rows": ("states", "arms"), "separator": SEPARATORS, "decimal": DECIMAL_MARKS}
        for name, allowed in (choices | dict.fromkeys(("header", "index"), (True, False))).items():
            if (value := getattr(self, name)) is not None:
                validate_choice(name, value, allowed)
        selected = self.selected_columns.keys()
        for pair in (("successes", "trials"), ("arm_column", "reward_column")):
            if len(selected & pair) == 1:
                raise ValueError(f"{' and '.join(pair)} must be given together")
        if len(kinds := sorted(selected & {"column", "successes", "arm_column"})) > 1:
            raise ValueError(f"give either {kinds[0]} or {kinds[1]}, but not both")
        if self.arm_column is None and (dependent_options := sorted(selected & _OBSERVATION_OPTIONS)):
            raise ValueError(f"{dependent_options[0]} needs arm_column and reward_column")
        if selected and self.rows == "states":
            raise ValueError("rows cannot be 'states' if columns are selected")

    @property
    def selected_columns(self) -> dict[str, str]:
        """The heading in each option that names one."""
        names = {option: getattr(self, option) for option in _STATISTIC_OPTIONS + _OBSERVATION_OPTIONS}
        return {option: normalize_label(str(name)) for option, name in names.items() if name is not None}

    def reject(self, *names: str) -> None:
        """Raise ValueError if one of the named options is set, or any option if none is named."""
        for name in names or [field.name for field in fields(self)]:
            if getattr(self, name) is not None:
                raise ValueError(f"{name} is an option for another kind of file")


class AmbiguousTableError(ValueError):
    """A table has several interpretations, and an option selects one.

    Attributes
    ----------
    cause : str
        What is ambiguous.
    remedies : dict
        For each interpretation, described as a condition, the keywords of `load` that select it.
    edit : str
        A change to the file that resolves the ambiguity instead, or "".
    """

    def __init__(self, cause: str, remedies: Mapping[str, OptionValues], edit: str = "") -> None:
        super().__init__(cause, remedies, edit)
        self.cause = cause
        self.remedies = remedies
        self.edit = edit

    def format_message(self, format_option: Callable[[str, str | float], str], delimiter: str) -> str:
        """Return the message, with options in the syntax of `format_option` and joined by `delimiter`."""
        alternatives = [
            f"{delimiter.join(format_option(*option) for option in options.items())} if {condition}"
            for condition, options in self.remedies.items()
        ]
        advice = [f"give {alternative}" for alternative in alternatives] + [self.edit] * bool(self.edit)
        return f"{self.cause}: {'; or '.join(advice)}"

    def __str__(self) -> str:
        return self.format_message("{}={!r}".format, ", ")


def prefix_error(prefix: str, error: ValueError) -> ValueError:
    """Return a copy of `error` whose message starts with `prefix`, keeping any remedies."""
    if isinstance(error, AmbiguousTableError):
        return AmbiguousTableError(prefix + error.cause, error.remedies, error.edit)
    return ValueError(f"{prefix}{error}")
