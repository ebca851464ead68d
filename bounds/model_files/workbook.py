"""From an xlsx workbook to rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from openpyxl import load_workbook

from ..validation import validate_choice
from .limits import MAX_UNZIPPED_BYTES, check_limit
from .readers import collect_rows
from .table_cells import UNCALCULATED_FORMULA, has_ambiguous_mark, is_number
from .table_options import AmbiguousTableError
from .table_rows import Row

# Libraries that cannot calculate, such as XlsxWriter, store 0 for each formula and set one of these flags.
_RECALCULATION_FLAG = re.compile(rb'fullCalcOnLoad="(1|true)"|calcOnSave="(0|false)"')
_FORMULA_TAG = re.compile(rb"<(\w+:)?f[ >/]")


def read_workbook(data: bytes, sheet_name: str | None) -> list[Row]:
    """Return the rows of the named sheet, or else of the only sheet that holds numbers."""
    try:
        # openpyxl warns about styles and extensions that it drops, none of which affects the values.
        with warnings.catch_warnings(action="ignore"):
            sheets = _read_sheets(data, sheet_name)
    except Exception as error:  # A corrupt workbook raises a zip, XML, key, type or index error.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise ValueError(f"cannot be read as an xlsx workbook: {cause}") from None
    if sheet_name is not None:
        validate_choice("sheet", sheet_name, sheets)
        return sheets[sheet_name]
    names = [name for name, rows in sheets.items() if any(map(_has_number, rows))]
    if len(names) > 1:
        remedies = {f"the means are in sheet {name!r}": {"sheet": name} for name in names}
        raise AmbiguousTableError("several sheets hold numbers", remedies)
    return sheets[names[0]] if names else []


def _has_number(row: Row) -> bool:
    return UNCALCULATED_FORMULA in row.cells or any(map(is_number, row.cells))


def _read_sheets(data: bytes, sheet_name: str | None) -> dict[str, list[Row]]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_limit("bytes when unzipped", sum(part.file_size for part in archive.infolist()), MAX_UNZIPPED_BYTES)
    has_formulas = has_placeholders = False
    for name in archive.namelist():
        if name.endswith(".xml"):
            content = archive.read(name)
            has_formulas |= _FORMULA_TAG.search(content) is not None
            has_placeholders |= _RECALCULATION_FLAG.search(content) is not None
    # openpyxl gives either a cell's stored value or its formula, so formulas take a second pass.
    values = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = load_workbook(io.BytesIO(data), read_only=True) if has_formulas else None
    return {
        sheet.title: collect_rows(_read_rows(sheet, formulas and formulas[sheet.title], has_placeholders))
        if sheet_name in (None, sheet.title)
        else []
        for sheet in values.worksheets
    }


def _read_rows(sheet: Any, formula_sheet: Any, has_placeholders: bool) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some writers declare too small a size, which would truncate the table.
    formula_rows = None
    if formula_sheet is not None:
        formula_sheet.reset_dimensions()
        formula_rows = formula_sheet.iter_rows()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_format_value(cell.value) for cell in cells]
        for index, formula_cell in enumerate(next(formula_rows) if formula_rows else ()):
            cell = cells[index]
            has_no_result = cell.value is None and cell.data_type != "str"  # A result of "" has type "str".
            if formula_cell.data_type == "f" and (has_no_result or (has_placeholders and cell.value == 0)):
                texts[index] = UNCALCULATED_FORMULA
        is_comment = bool(texts) and texts[0].startswith("# ") and not any(map(is_number, texts))
        yield Row(number, texts, is_comment)


def _format_value(value: object) -> str:
    text = "" if value is None else str(value)
    # A stored 1.125 is not 1125, and a fourth decimal keeps that information in the text.
    return f"{text}0" if isinstance(value, float) and has_ambiguous_mark(text) else text
