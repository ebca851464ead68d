"""What a result records, and that it records no directory."""

import dataclasses
import json

import pytest
from environment import DATA_DIRECTORY
from figure_helpers import (
    ADCB,
)

from tstar.algorithms import LLPT
from tstar.bounds import BestArm, load
from tstar.figures import curve, load_result


def test_provenance_holds_the_model_the_options_the_seed_and_the_version():
    provenance = curve(ADCB.instance("s1"), BestArm(0.5), delta=0.1, rules=LLPT(), runs=4, seed=11).provenance
    assert provenance.model["means"] == ADCB.means.tolist()
    assert (provenance.model["state"], provenance.model["query"]) == ("s1", "BestArm(epsilon=0.5)")
    assert (provenance.seed, provenance.options["runs"]) == (11, 4)
    assert provenance.options["rules"][0]["rule"] == repr(LLPT())
    assert provenance.version in provenance.text() and str(ADCB.source.parent) not in provenance.text()
    other = dataclasses.replace(provenance, model=provenance.model | {"state": "s2"})
    assert other.model_name != provenance.model_name


FORMATS = ("json", "csv", "tex", "md", "pdf", "svg", "png")


@dataclasses.dataclass(frozen=True)
class RuleWithFiles(LLPT):
    path: object = None
    path_text: str = ""


def test_no_saved_file_names_a_directory(tmp_path):
    path = tmp_path / "jane o'jane" / "trial.toml"
    path.parent.mkdir()
    path.write_bytes(ADCB.source.read_bytes())
    model = load(path)
    options = {
        "rules": RuleWithFiles(path=path.parent, path_text=str(path.parent)),
        "believed": model,
        "runs": 2,
    }
    result = curve(model, delta=0.1, **options)
    assert result.provenance.model_name.startswith("trial.toml ")
    for file_format in FORMATS:
        assert b"jane" not in result.render(file_format)
    assert "jane" not in repr(result)


@pytest.mark.parametrize(
    "path", ["/home/jane/trial.csv", r"C:\Users\jane\trial.csv", r"\\host\jane\trial.csv"]
)
def test_resaving_a_result_of_release_0_1_0_removes_its_directories(path, tmp_path):
    document = json.loads((DATA_DIRECTORY / "saved-1" / "curve.json").read_bytes())
    document["provenance"]["model_file"] = path
    document["provenance"]["options"]["rules"][0]["rule"] = f"Mine(table={path!r})"
    (tmp_path / "old.json").write_text(json.dumps(document))
    result = load_result(tmp_path / "old.json")
    for file_format in FORMATS:
        assert b"jane" not in result.render(file_format)
    (tmp_path / "trial.csv").write_text("1,0\n")
    with pytest.raises(ValueError, match="would replace the model file"):
        result.save(tmp_path / "trial.csv")
