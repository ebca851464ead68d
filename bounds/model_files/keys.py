"""The spelling of a model file's keys and the types of its values. The models check what values mean."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..labels import normalize_label
from .limits import MAX_LIST_DEPTH


def _normalize_key(text: object) -> str:
    return str(text).strip().casefold().replace("_", "-").replace(" ", "-")


def match_choice(field: str, value: object, choices: Iterable[str]) -> str:
    """Return the choice that equals `value`, ignoring case and the kind of word separator."""
    choices_by_key = {_normalize_key(choice): choice for choice in choices}
    key = _normalize_key(value)
    if key not in choices_by_key:
        matches = get_close_matches(key[:60], choices_by_key, 1)
        hint = f"did you mean {choices_by_key[matches[0]]!r}? " if matches else ""
        raise ValueError(
            f"unknown {field} {value!r:.60}: {hint}The choices are {', '.join(choices_by_key.values())}"
        )
    return choices_by_key[key]


def match_keys(
    section_name: str, section: object, choices: list[str], foreign_keys: Mapping[str, str]
) -> dict[str, Any]:
    """Return `section` with its keys spelled as in `choices`, and without those whose value is None.

    `foreign_keys` maps each key of another section to where it belongs.
    """
    if not isinstance(section, Mapping):
        raise ValueError(
            f"{section_name} must have keys such as {choices[0]!r}, but is {type(section).__name__}"
        )
    matched = {}
    for key, value in section.items():
        if key in foreign_keys and key not in choices:
            raise ValueError(f"the key {key!r} belongs {foreign_keys[key]}")
        if (name := match_choice(f"{section_name} key", key, choices)) in matched:
            raise ValueError(f"the key {name!r} is given twice")
        matched[name] = value
    return {key: value for key, value in matched.items() if value is not None}


def measure_depth(value: object) -> int:
    """Return 0 for a number, 1 for a list and 2 for a list of rows."""
    depth = 0
    while isinstance(value, list | tuple):
        depth += 1
        value = value[0] if value else None
    return depth + getattr(value, "ndim", 0)


def check_numbers(field: str, value: object) -> None:
    """Reject text, booleans and nulls, which numpy would silently convert to numbers."""
    limit = MAX_LIST_DEPTH + (field == "probabilities")
    if (depth := measure_depth(value)) > limit:
        raise ValueError(f"{field} is nested too deeply: the limit is {limit} levels of lists")
    _check_items(field, value, depth)


def _check_items(field: str, value: object, depth: int) -> None:
    if depth and isinstance(value, list | tuple):
        if depth > 1 or not set(map(type, value)) <= {int, float}:
            for index, item in enumerate(value):
                _check_items(f"{field}[{index}]", item, depth - 1)
    elif not hasattr(value, "ndim") and (depth or type(value) not in (int, float)):
        actual = f"a {type(value).__name__}" if isinstance(value, list | dict) else f"{value!r:.60}"
        expected = "a list, like the other rows" if depth else "a number"
        raise ValueError(f"{field} is {actual}, but must be {expected}")


def validate_parameter(field: str, value: object, annotation: object) -> object:
    """Return the value of a family's or query's parameter, checked against its dataclass annotation."""
    for expected_type, expected in ((bool, "true or false"), (str, "text")):
        if annotation in (expected_type, expected_type | None, expected_type.__name__):
            if not isinstance(value, expected_type):
                raise ValueError(f"{field} is {value!r:.60}, but must be {expected}")
            return value
    check_numbers(field, value)
    if annotation in (int, int | None, "int"):
        if not isinstance(value, int | float | np.integer) or value % 1:
            raise ValueError(f"{field} is {value!r:.60}, but must be an integer")
        return int(value)
    return value


def validate_labels(field: str, value: object) -> list[str]:
    """Return a list of names as normalized strings."""
    if not isinstance(value, list | tuple):
        raise ValueError(f"{field} must be a list of names, but is {type(value).__name__}")
    for index, name in enumerate(value):
        if not isinstance(name, str | int | float) or name == "":
            raise ValueError(f"{field}[{index}] must be a name in quotes, and not empty")
    return [normalize_label(str(name)) for name in value]
