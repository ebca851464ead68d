"""From a file's bytes to keys and values, or to rows of text. Libraries do all decoding and parsing."""

import csv
import io
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import chardet

from .limits import MAX_CELL_COUNT, MAX_LIST_DEPTH, check_limit
from .table_options import SEPARATORS, AmbiguousTableError
from .table_rows import Row

_COMMENT_LINE = re.compile(r" *#(\s|$)")
_SAMPLE_LINE_COUNT = 30
_SAMPLE_LINE_LENGTH = 500


def decode_text(data: bytes) -> str:
    """Return the text in `data`, in the detected encoding and with "\\n" as the line ending."""
    encoding = chardet.detect(data, max_bytes=len(data))["encoding"]
    if encoding is None or "\0" in (text := io.TextIOWrapper(io.BytesIO(data), encoding).read()):
        raise ValueError("the file is not text, or holds a NUL character: save it again as UTF-8")
    return text


def parse_keys(text: str, suffix: str) -> object:
    """Return the content of a TOML or JSON file."""
    try:
        if suffix == ".json":
            return json.loads(text, object_pairs_hook=_reject_duplicate_keys)
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(
            f"the file is nested too deeply: the limit is {MAX_LIST_DEPTH} levels of lists"
        ) from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise ValueError(f"not valid {suffix[1:].upper()}: {error}") from None


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(keys := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice")
    return keys


def detect_separator(text: str) -> str:
    """Return the name of the cell separator, detected from the last lines since the first may be a title."""
    from clevercsv import Detector

    lines = [line for line in text.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    sample = "".join(f"{line[:_SAMPLE_LINE_LENGTH]}\n" for line in lines[-_SAMPLE_LINE_COUNT:])
    dialect = Detector().detect(sample, delimiters=list(SEPARATORS.values()))
    if dialect is None:
        remedies = {f"it is a {name}": {"separator": name} for name in SEPARATORS}
        raise AmbiguousTableError("the cell separator cannot be detected", remedies)
    names = {character: name for name, character in SEPARATORS.items()}
    return names.get(dialect.delimiter or "", "tab")  # A single column has no separator, so any one works.


def read_delimited(text: str, separator: str) -> list[Row]:
    """Return the rows of delimited text that are not empty."""
    check_limit("cells", text.count("\n"), MAX_CELL_COUNT)
    return collect_rows(_split_records(text, SEPARATORS[separator]))


def _split_records(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    data_line = re.compile(rf"{delimiter} *-?\d[\d.,]*\n.*{delimiter}")
    number = 1
    try:
        for cells in reader:
            # The raw line shows whether "#" is quoted. In "#,name,mean" it is a heading.
            is_comment = _COMMENT_LINE.match(lines[number - 1]) is not None
            if reader.line_num > number and (is_comment or any(map(data_line.search, cells))):
                raise ValueError(f"row {number} opens a quote that includes later rows: close or remove it")
            yield Row(number, cells, is_comment)
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} cannot be split into cells: {error}") from None


def collect_rows(rows: Iterable[Row]) -> list[Row]:
    """Strip the cells, drop trailing empty cells and empty rows, and enforce `MAX_CELL_COUNT`."""
    collected = []
    cell_count = 0
    for row in rows:
        cell_count += max(len(row.cells), 1)
        check_limit("cells", cell_count, MAX_CELL_COUNT)
        cells = [cell.strip() for cell in row.cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            collected.append(Row(row.number, cells, row.is_comment))
    return collected
