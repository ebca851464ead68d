"""Names of arms, states and contexts: resolving them to indices, and matching labeled input to them."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .array_types import Names

NAME_HEADINGS = {"state", "states", "latent state", "index", "id", "name", "unnamed: 0", "arm"}
LIKELY_NAME_HEADINGS = NAME_HEADINGS | {"class", "cluster", "dose", "group", "patient", "subtype", "year"}

_MAX_NAMES_IN_MESSAGE = 20


class Index(int):
    """An integer that is known to be an index, and so is never parsed as a name."""


def mark_index(value: Any) -> Any:
    """Convert an integer, or each integer in a tuple, to an `Index`, which is never parsed as a name."""
    if type(value) is tuple:
        return tuple(map(mark_index, value))
    return Index(value) if isinstance(value, int | np.integer) and not isinstance(value, bool) else value


def normalize_label(text: str) -> str:
    """Return a label as it is typed on a command line: in NFC, with single spaces."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def validate_names(field: str, values: Iterable[object] | None, size: int | None = None) -> Names:
    """Return `values` as distinct strings, of which there must be `size` unless that is None."""
    if values is None:
        return None
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{field} must be a list of names, but is {values!r}")
    names = tuple(map(str, values))
    if size is not None and len(names) != size:
        raise ValueError(f"{field} has {len(names)} names, but the model has {size} {field}")
    if len(set(names)) < len(names):
        raise ValueError(f"{field} has the name {Counter(names).most_common(1)[0][0]!r} more than once")
    return names


def resolve_index(field: str, key: object, names: Names, size: int) -> Index:
    """Return the index of an arm, state or context.

    Parameters
    ----------
    field : str
        What `key` refers to, for error messages.
    key : str or int
        A name or an index. An integer that equals a name is that name, unless it is an `Index`.
    names : tuple of str or None
        The names, if there are any.
    size : int
        The number of valid indices.

    Returns
    -------
    Index

    Raises
    ------
    ValueError
        If `key` is unknown, or is the name of one entry and the index of another.
    """
    names = names or ()
    if isinstance(key, str) and key in names:
        return Index(names.index(key))
    if isinstance(key, int | np.integer) and not isinstance(key, bool):
        named = () if isinstance(key, Index) else _group_by_value(names).get(int(key), ())
        candidate_indices = list(dict.fromkeys([*named, int(key)] if 0 <= key < size else named))
        if len(candidate_indices) == 1:
            return Index(candidate_indices[0])
        if candidate_indices:
            choices = (f"{names[index]!r} for the {field} at index {index}" for index in candidate_indices)
            raise ValueError(
                f"{field} {key} is ambiguous, because the names are numbers too and indices count from 0. "
                f"Pass the name as a string: {', or '.join(choices)}"
            )
    choices = f" or one of {', '.join(map(repr, names[:_MAX_NAMES_IN_MESSAGE]))}" if names else ""
    raise ValueError(f"unknown {field} {key!r}: give a number from 0 to {size - 1}{choices}")


def _parse_label(label: object) -> Hashable:
    """Return `label` parsed as a number, or else its text, so that 1, 1.0 and "1" are equal."""
    text = str(label)
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


@lru_cache(maxsize=16)
def _group_by_value(names: tuple[str, ...]) -> dict[Hashable, list[int]]:
    indices: dict[Hashable, list[int]] = {}
    for index, name in enumerate(names):
        indices.setdefault(_parse_label(name), []).append(index)
    return indices


def is_pandas(values: object) -> bool:
    """Return whether `values` is a Series or a DataFrame, without importing pandas."""
    return hasattr(values, "axes") and hasattr(values, "iloc")


def _get_labels(values: Any, axis: int) -> list[object] | None:
    """Return the labels on a negative `axis` of a pandas object, or of the first one in a list."""
    if isinstance(values, list | tuple):
        values = next(filter(is_pandas, values), None) if _is_nested(values) else None
    return list(values.axes[axis]) if is_pandas(values) and values.ndim >= -axis else None


def _is_nested(values: Sequence[object]) -> bool:
    return bool(values) and not np.isscalar(values[0])


def _is_default_index(labels: Sequence[object]) -> bool:
    return all(label == index and not isinstance(label, bool) for index, label in enumerate(labels))


def _find_order(labels: Sequence[object], names: Names) -> list[int] | None:
    """Return the index in `labels` of each name, or None if they differ. Default names count from 0."""
    targets = names or range(len(labels))
    for to_key in (str, _parse_label):
        keys = list(map(to_key, labels))
        target_keys = list(map(to_key, targets))
        if keys == target_keys:
            return list(range(len(keys)))
        indices = {key: index for index, key in enumerate(keys)}
        if len(keys) == len(indices) == len(target_keys) and indices.keys() == set(target_keys):
            return [indices[key] for key in target_keys]
    return None


def align_by_label(field: str, values: Any, names: Names, axis: int = 0) -> Any:
    """Put labeled input in the order of a model's names.

    Parameters
    ----------
    field : str
        The argument's name, for error messages.
    values : object
        A mapping, a Series or a DataFrame, or with a negative `axis` a list of pandas objects. Anything else
        is returned unchanged.
    names : tuple of str or None
        The model's names. If it has none, the labels must be its indices.
    axis : int
        The axis whose labels are matched.

    Returns
    -------
    object
        The reordered input. A mapping becomes a list. pandas' default index, 0 to n − 1 in order, is taken
        by position unless the names are those numbers too.
    """
    if values is None or isinstance(values, np.ndarray):
        return values
    if isinstance(values, Mapping):
        labels = list(values)
    elif is_pandas(values) and values.ndim >= -axis:
        labels = list(values.axes[axis])
    elif axis < 0 and isinstance(values, list | tuple) and _get_labels(values, axis):
        return [align_by_label(field, row, names, axis) for row in values]
    else:
        return values
    order = _find_order(labels, names)
    if order is None:
        if is_pandas(values) and _is_default_index(labels):
            return values
        expected = f"the model's names are {list(names)}" if names else "the model has no names to match"
        advice = (
            "" if names else ": name its arms and states, or pass an unlabeled array in the model's order"
        )
        raise ValueError(f"{field} is labeled {list(map(str, labels))}, but {expected}{advice}")
    if isinstance(values, Mapping):
        return [values[labels[index]] for index in order]
    return values.take(order, axis=axis % values.ndim)


def resolve_axis(
    field: str, values: Any, names_field: str, names: Iterable[object] | None, axis: int
) -> tuple[Any, Names]:
    """Determine the names on one axis of a table that defines them.

    Parameters
    ----------
    field, names_field : str
        The names of the arguments `values` and `names`, for error messages.
    values : object
        The table, which may have pandas labels.
    names : iterable or None
        Explicit names. If they are the labels in another order, the table is reordered. Otherwise they
        replace the labels.
    axis : int
        The axis, counted from the end.

    Returns
    -------
    values : object
        The table in the order of the names.
    names : tuple of str or None
        The explicit names, or else the labels unless they only count from 0.
    """
    names = validate_names(names_field, names)
    labels = _get_labels(values, axis)
    if labels is None:
        return values, names
    if names and _find_order(labels, names):
        return align_by_label(field, values, names, axis), names
    label_names = None if _is_default_index(labels) else tuple(map(str, labels))
    if names and label_names:
        shared = set(names) & set(label_names)
        if any(name in shared and name != label for name, label in zip(names, label_names, strict=False)):
            raise ValueError(
                f"{field} is labeled {list(label_names)}, but {names_field} is {list(names)}: "
                "use the same names in both, or pass an unlabeled array"
            )
    return align_by_label(field, values, label_names, axis), label_names if names is None else names


def resolve_arm_axis(means: Any, arms: Iterable[object] | None) -> tuple[Any, Names]:
    """Apply `resolve_axis` to the arms, and reject a first column that looks like row labels."""
    if arms is None and type(means) is list and means and type(means[0]) in (int, float):
        return means, None  # The general case adds about 10% to the time of a small call.
    means, names = resolve_axis("means", means, "arms", arms, -1)
    if arms is None and names and names[0].casefold() in LIKELY_NAME_HEADINGS:
        raise ValueError(
            f"means has the column {names[0]!r}, which would be taken for an arm: "
            f"use set_index({names[0]!r}) if it labels the rows, or give arms= if it is one"
        )
    return means, names
