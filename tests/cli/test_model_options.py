"""The options that describe a model, in every command that takes one."""

import json
import re
import shlex
from dataclasses import dataclass

import pytest
from command_line import run

from tstar.bounds import BestArm, Query, load
from tstar.cli.model_options import load_model, select_subject

NUMBERED = {
    "means": [[2, 0], [0, 2], [0, 3]],
    "states": [1, 2, 3],
    "contexts": [10, 20],
    "context": [[0.5, 0.5]] * 3,
}


@pytest.fixture
def counts_path(tmp_path):
    (tmp_path / "counts.csv").write_text("layout,page views,clicks\nwide,200,10\nnarrow,400,200\n")
    return tmp_path / "counts.csv"


@pytest.mark.parametrize("command", [["bound"], ["simulate", "--runs", 2, "--rule", "uniform"], ["curve"]])
def test_the_advised_flags_work_and_the_output_says_how_the_table_was_read(counts_path, command):
    code, out, err = run(*command, counts_path)
    assert (code, out) == (2, "")
    flags = shlex.split(re.search("give (.*?) if ", err)[1])
    assert flags == ["--successes", "clicks", "--trials", "page views"]
    code, out, _ = run(*command, counts_path, *flags)
    assert code == 0
    assert "read as free means from 'clicks' / 'page views', for 2 arms (wide, narrow)" in out


def test_column_selects_the_means_and_json_stays_valid(counts_path):
    report = json.loads(run("bound", counts_path, "--column", "clicks", "--json").out)
    assert report["instances"][0]["means"] == [10, 200]


def test_switches_are_advised_as_flags(tmp_path):
    (tmp_path / "t.csv").write_text("0,1\n2.5,1\n0.5,3\n")
    assert re.search("give --header if .* give --no-header if", run("bound", tmp_path / "t.csv").err)


def test_a_typed_number_selects_the_label_where_labels_are_numbers():
    instance = select_subject(load(NUMBERED), "1", "20")
    assert (instance.state_name, instance.context_name) == ("1", "20")


@pytest.mark.parametrize("state, context", [("0", "10"), ("1", "1")])
def test_an_index_is_refused_where_labels_are_numbers(state, context):
    with pytest.raises(ValueError, match="index is not accepted"):
        select_subject(load(NUMBERED), state, context)


def test_a_new_query_takes_typed_parameters_after_its_kind(monkeypatch):
    monkeypatch.setattr(Query, "by_kind", dict(Query.by_kind))

    @dataclass(frozen=True, kw_only=True)
    class Typed(BestArm):
        size: int
        reverse: bool = False
        kind = "typed"

    model = load_model(means="0,1", query="typed:size=2,reverse=true", epsilon=0.5).model
    assert model.query == Typed(epsilon=0.5, size=2, reverse=True)
