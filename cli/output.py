"""Results on standard output: strict JSON for programs, and aligned tables for people."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN

DEFAULT_DIGITS = 6


def print_json(document: object) -> None:
    """Print strict JSON, in which arrays are lists, infinity is "inf" and NaN is null."""
    from ..bounds.formatting import to_strict_json

    print(json.dumps(to_strict_json(document), indent=2, allow_nan=False))


def format_number(value: float, digits: int = DEFAULT_DIGITS, rounding: str = ROUND_HALF_EVEN) -> str:
    """Return `value` with `digits` significant digits."""
    from ..bounds.formatting import round_significant

    return f"{round_significant(value, digits, rounding):.{digits}g}"


def format_lower_bound(value: float, digits: int = DEFAULT_DIGITS) -> str:
    """Return `value` rounded down, so that it is still a lower bound as printed."""
    return format_number(value, digits, ROUND_FLOOR)


def format_interval(interval: Sequence[float], digits: int = DEFAULT_DIGITS) -> str:
    """Return "[low, high]" with both ends rounded outward."""
    low, high = interval
    return f"[{format_lower_bound(low, digits)}, {format_number(high, digits, ROUND_CEILING)}]"


def escape_text(value: object) -> str:
    """Return `value` as one line that standard output can encode.

    Control characters are escaped, so that a label cannot break a table or send terminal commands.
    """
    from ..bounds.formatting import to_ascii

    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(value))
    return text if text.isascii() else "".join(each if _can_encode(each) else to_ascii(each) for each in text)


def _can_encode(character: str) -> bool:
    return bool(character.encode(sys.stdout.encoding or "utf-8", "ignore"))


def print_line(text: str) -> None:
    """Print one line of escaped text."""
    print(escape_text(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print aligned columns under an optional title. Floats are rounded, and no cell is truncated."""
    from ..bounds.formatting import format_table

    for line in title.split("\n") if title else ():
        print_line(line)
    cells = [
        [format_number(cell) if isinstance(cell, float) else escape_text(cell) for cell in row]
        for row in rows
    ]
    print(format_table(list(map(escape_text, header)), cells))
