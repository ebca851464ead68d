"""The commands on logged observations, and on latent models with a distribution for each state."""

import json
import math
import shlex

import pytest
from command_line import run

LOG = "subtype,treatment,rating\n" + "x,a,1\nx,a,2\nx,a,2\nx,b,1\nx,b,1\ny,a,1\ny,a,2\ny,b,2\ny,b,2\ny,b,1\n"


def test_a_sigma_for_each_state_gives_the_closed_form_time():
    report = json.loads(run("bound", "--means", "1,0;0,1", "--sigma", "1;3", "--json").out)
    divergences = [math.log(3) + 2 / 18 - 0.5, -math.log(3) + 10 / 2 - 0.5]
    times = [entry["characteristic_time"] for entry in report["instances"]]
    assert times == pytest.approx([1 / divergence for divergence in divergences])


def test_the_advice_in_each_error_leads_to_a_plug_in_estimate(tmp_path):
    (path := tmp_path / "log.csv").write_text(LOG)
    arguments = ["bound", path, "--family", "categorical"]
    for expected in ("--state-column subtype", "--pseudocount 0.5"):
        result = run(*arguments)
        advice = result.err.partition(": give ")[2].partition(" if ")[0]
        assert (result.code, expected in advice) == (2, True)
        arguments += shlex.split(advice)
    assert "plug-in estimate" in " ".join(run(*arguments).out.split())
    report = json.loads(run(*arguments, "--json").out)
    assert report["instances"][0]["means"] == pytest.approx([1 + 2.5 / 4, 1 + 0.5 / 3])
