"""Caveats as footnotes, for legends and tables."""

from collections.abc import Sequence
from typing import Protocol

_FOOTNOTE_MARKS = "†‡§¶"


class Labeled(Protocol):
    """A line, a group or a legend entry."""

    @property
    def label(self) -> str: ...

    @property
    def caveat(self) -> str: ...


def attach_caveats(items: Sequence[Labeled], max_inline_length: int = 0) -> tuple[list[str], list[str]]:
    """Return the labels with footnote marks, and the footnotes.

    A caveat is inline instead if only one item has it and, with the label, it fits in `max_inline_length`.
    """
    caveats = [item.caveat for item in items]
    footnotes = dict.fromkeys(
        item.caveat
        for item in items
        if item.caveat
        and (caveats.count(item.caveat) > 1 or len(item.label + item.caveat) > max_inline_length)
    )
    marks = dict(zip(footnotes, _FOOTNOTE_MARKS, strict=False))
    labels = [
        item.label + marks.get(item.caveat, f" ({item.caveat})" if item.caveat else "") for item in items
    ]
    return labels, [f"{mark} {caveat}" for caveat, mark in marks.items()]
