"""Saved results. Those of every release must load completely, so never rewrite the stored files."""

import json

import pytest
from environment import DATA_DIRECTORY

from tstar.figures import load_result

STORED = sorted(DATA_DIRECTORY.glob("saved-*/*.json"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_result_opens_whole(path, tmp_path):
    load_result(path).save(tmp_path / "again.json", tmp_path / "again.png")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(path.read_bytes())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format_version is 2"),
        ({"kind": "pie"}, "kind is 'pie'"),
        ({"x": [1, 2]}, "a value at each of the 2 points"),
        ({"x": ["a", "b", "c"]}, "x: .*numbers only"),
        ({"lines": [{"label": "a"}]}, "lines.0.kind"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tie_curve, tmp_path, change, message):
    path = tmp_path / "saved.json"
    path.write_text(json.dumps(json.loads(tie_curve.render("json")) | change))
    with pytest.raises(ValueError, match=f"saved.json.*{message}"):
        load_result(path)
