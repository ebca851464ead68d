"""Rounding, text tables, strict JSON and ASCII text."""

import json
import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tstar.bounds.formatting import format_table, round_significant, to_ascii, to_strict_json, use_ascii_repr


@given(st.floats(allow_nan=False), st.integers(1, 12))
def test_directed_rounding_encloses_the_value(value, digits):
    assert round_significant(value, digits, ROUND_FLOOR) <= value
    assert round_significant(value, digits, ROUND_CEILING) >= value


def test_a_short_decimal_is_not_changed_by_its_binary_error():
    assert round_significant(0.3, 4, ROUND_FLOOR) == 0.3
    assert round_significant(0.99999, 4, ROUND_FLOOR) == 0.9999


def test_columns_are_aligned_by_terminal_width():
    assert format_table(["a", "b"], [["日本", "1"]]) == "a     b\n----  -\n日本  1"
    assert format_table(["a"], [["10"]], align="right", underline=False) == " a\n10"


def test_strict_json_has_no_non_finite_numbers():
    document = {1: np.array([np.inf, -np.inf, np.nan, 0.5]), "other": (np.int64(2), 1j)}
    converted = to_strict_json(document, default=str)
    assert json.dumps(converted) == '{"1": ["inf", "-inf", null, 0.5], "other": [2, "1j"]}'
    assert to_strict_json(math.nan, nan="nan") == "nan"


def test_ascii_text_spells_out_notation_and_escapes_the_rest():
    assert to_ascii("δ ≥ Λ ± ∞ 日") == r"delta >= Lambda +/- inf \u65e5"


def test_an_ascii_repr_escapes_its_fields():
    @use_ascii_repr
    @dataclass
    class Labeled:
        label: str

    assert repr(Labeled("δ")).endswith(r"Labeled(label='\u03b4')")
