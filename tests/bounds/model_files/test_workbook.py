"""Tables in xlsx workbooks."""

import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from tables import ARMS, FRAME, MEANS, STATES

from tstar.bounds import load


def write_workbook(path, rows, replacements=()):
    """Write `rows` with openpyxl, then edit the XML to imitate other programs."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as original, zipfile.ZipFile(path, "w") as copy:
        for name in original.namelist():
            content = original.read(name).replace(b"<v/>", b"<v></v>").replace(b"<v />", b"<v></v>")
            for old, new in replacements:
                content = content.replace(old, new)
            copy.writestr(name, content)
    return path


def test_a_workbook_gives_the_sheet_with_numbers(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        pd.DataFrame(["Read me"]).to_excel(writer, sheet_name="notes", header=False, index=False)
        FRAME.to_excel(writer, sheet_name="means", startrow=3, startcol=1)
        writer.sheets["means"]["A1"] = "Mean rewards"
    model = load(path)
    assert (model.means.tolist(), model.arms, model.states) == (MEANS, ARMS, STATES)


def test_several_sheets_with_numbers_need_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        (FRAME * 2).to_excel(writer, sheet_name="old")
        FRAME.to_excel(writer, sheet_name="new")
    with pytest.raises(ValueError, match="sheet='new'"):
        load(path)
    assert load(path, sheet="new").means.tolist() == MEANS


@pytest.mark.parametrize("cell", [None, True, "#DIV/0!", "=1+1", pd.Timestamp("2024-01-02")])
def test_a_workbook_cell_without_a_number_is_reported(tmp_path, cell):
    book = openpyxl.Workbook()
    for row in (["a", "b", "c"], [2.5, 1, 2], [0.5, cell, 3]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="row 3, column 2"):
        load(tmp_path / "t.xlsx")


def test_a_workbook_that_understates_its_size_is_read_whole(tmp_path):
    FRAME.to_excel(tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx") as original, zipfile.ZipFile(tmp_path / "u.xlsx", "w") as copy:
        assert b'ref="A1:D4"' in original.read("xl/worksheets/sheet1.xml")
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(b'ref="A1:D4"', b'ref="A1:C3"'))
    assert load(tmp_path / "u.xlsx").means.tolist() == MEANS


STORED_ZERO = (b"<v></v>", b"<v>0</v>")


@pytest.mark.parametrize("replacements", [[], [STORED_ZERO]], ids=["no value", "placeholder 0"])
@pytest.mark.parametrize(
    "rows, location",
    [
        ([[0.5], [0.25], ["=A1+A2"]], "row 3, column 1"),
        ([[0.5, 0.25, "=A1+B1"]], "row 1, column 3"),
        ([["A", "=1/2"], ["B", 0.25], ["C", 0.75]], "row 1, column 2"),
    ],
)
def test_an_uncalculated_formula_is_refused(tmp_path, rows, location, replacements):
    with pytest.raises(ValueError, match=f"{location} holds a formula that was never calculated"):
        load(write_workbook(tmp_path / "t.xlsx", rows, replacements))


def test_a_calculated_zero_is_read(tmp_path):
    replacements = [STORED_ZERO, (b'fullCalcOnLoad="1"', b"")]
    assert load(write_workbook(tmp_path / "t.xlsx", [[0.5, "=1-1"]], replacements)).means.tolist() == [0.5, 0]


def test_an_uncalculated_formula_outside_the_selected_columns_is_ignored(tmp_path):
    rows = [["variant", "n", "wins", "rate"], ["A", 8, 2, "=C2/B2"], ["B", 8, 4, "=C3/B3"]]
    model = load(write_workbook(tmp_path / "t.xlsx", rows), successes="wins", trials="n")
    assert model.means.tolist() == [0.25, 0.5]


def test_stored_numbers_and_names_are_not_ambiguous(tmp_path):
    model = load(write_workbook(tmp_path / "t.xlsx", [["# 1 in town", 1.125], ["B", 980]]))
    assert (model.means.tolist(), model.arms) == ([1.125, 980], ("# 1 in town", "B"))
