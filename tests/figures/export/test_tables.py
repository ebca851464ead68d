"""Users' labels in LaTeX, Markdown and CSV tables."""

import dataclasses
import re

import numpy as np
import pandas
import pytest
from environment import ROOT
from latex import compile_document, requires_pdflatex

from tstar.figures import Axis, Curve, Line, Provenance, Table

LABELS = [
    *["=1+1", r"$\oops{$", "_hidden", "50% & #1 ~^", "[a]|*b*", "<!-- x -->", "two\nlines", 'a,"b"'],
    *[
        "#",
        "%",
        "a, b",
        '"',
        '" "',
        "}",
        "{",
        "end\\",
        r"\par",
        "^^M^^5c",
        " lead",
        "β₁ x² é ą 日本 😀",
        "`'",
    ],
]


@pytest.fixture(scope="module")
def result():
    """Line i has the values i + 1 and i + 1.5."""
    lines = tuple(Line(label, "series", np.array([1, 1.5]) + index) for index, label in enumerate(LABELS))
    provenance = Provenance({"state": LABELS[3]}, {"over": LABELS[1]}, model_file="a,#%{.toml")
    axes = Axis("delta", "δ"), Axis("stopping_time", "τ")
    return Curve(*axes, np.array([0.25, 0.125]), lines, provenance=provenance, title=" ".join(LABELS))


@requires_pdflatex
def test_the_documented_pgfplots_snippet_reads_every_value_whatever_the_labels(result, tmp_path):
    result.save(tmp_path / "curve.csv")
    (snippet,) = re.findall(r"```latex\n(.*?)```", (ROOT / "docs/figures.md").read_text("utf-8"), re.S)
    all_lines = snippet.replace("{0:0}", f"{{0:{len(LABELS)}}}")
    log_point = r"\pgfmathprintnumberto[assume math mode]{\pgfkeysvalueof{/data point/y}}\y\typeout{y=\y}"
    options = f"scatter, scatter/@pre marker code/.code={{{log_point}}}, scatter/@post marker code/.code={{}}"
    body = rf"\begin{{tikzpicture}}\begin{{axis}}[{options}]{all_lines}\end{{axis}}\end{{tikzpicture}} 5\%"
    log = compile_document(tmp_path, "pgfplots", body)
    plotted = list(map(float, re.findall(r"^y=(\S+)", log, re.M)))
    assert plotted == np.arange(1, len(LABELS) + 1, 0.5).tolist()


@requires_pdflatex
def test_a_latex_table_compiles_whatever_the_labels(result, tmp_path):
    result.save(tmp_path / "curve.tex")
    code_points = [*range(0x2800), *range(0x3000, 0x3100), *range(0xFB00, 0x10000), 0x1D6FD]
    rows = [[chr(code_point)] for code_point in code_points]
    rows = [["".join(cell for (cell,) in rows[start : start + 64])] for start in range(0, len(rows), 64)]
    rows += [[label] for label in LABELS]
    (tmp_path / "characters.tex").write_text(Table(["Text"], rows).latex(), "utf-8")
    log = compile_document(tmp_path, "booktabs", r"\input{curve}\par\input{characters}")
    assert "characters.tex" in log


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("β₁", r"$\beta$\textsubscript{1}"),
        ("e\u0301 ≈ x²", r"é $\approx$ x\textsuperscript{2}"),
        ("日", r"\tstarcharacter{日}{65E5}"),
        ("a---b", "a-{}-{}-b"),
        (r"$\oops{$", r"\$\textbackslash{}oops\{\$"),
        ("[50%] & #1_", r"{[}50\%{]} \& \#1\_"),
    ],
)
def test_a_label_is_typeset_as_text(label, expected):
    assert f"\n{expected} \\\\\n" in Table(["Label"], [[label]]).latex()


def test_labels_are_not_markdown_markup(result):
    markdown = dataclasses.replace(result, title="").table().markdown()
    assert r"\[a\]\|\*b\*" in markdown
    assert markdown.count("<!--") == 2 and r"\<!--" in markdown
    assert markdown.count("-->") == 1


def test_pandas_reads_the_labels_back_and_none_is_a_formula(result, tmp_path):
    result.save(tmp_path / "curve.csv")
    labels = pandas.read_csv(tmp_path / "curve.csv").label[::2].tolist()
    assert labels == ["'=1+1", *(label.replace("\n", " ") for label in LABELS[1:])]
