"""The generated pages match the source."""

import runpy

import pytest
from environment import ROOT

GENERATORS = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))["GENERATORS"]


@pytest.mark.parametrize("file_name", GENERATORS)
def test_a_generated_page_is_current(file_name):
    assert (ROOT / "docs" / file_name).read_text(encoding="utf-8") == GENERATORS[file_name]()
