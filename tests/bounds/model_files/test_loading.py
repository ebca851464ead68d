"""TOML and JSON model files: what they describe, what overrides them, and how they fail."""

import io
import json
import tomllib
import tracemalloc
import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Bounded,
    Family,
    Gaussian,
    GaussianUnknownVariance,
    LatentModel,
    Query,
    load,
)
from tstar.bounds.model_files import limits, list_bundled_models

TOML = """
family = "gaussian"
sigma = 5
arms = ["placebo", "drug"]
states = ["mild", "sévère"]
means = [[0.5, 0], [0, 0.75]]
prior = [0.25, 0.75]
contexts = ["young", "old"]
context = [[0.25, 0.75], [0.5, 0.5]]

[query]
kind = "best-arm"
epsilon = 0.1
"""
KEYS = tomllib.loads(TOML)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name, text", [("m.toml", TOML), ("m.JSON", json.dumps(KEYS, ensure_ascii=False))])
def test_every_key_reaches_the_model(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text, encoding)
    model = load(tmp_path / name)
    assert (model.family, model.query) == (Gaussian(5), BestArm(0.1))
    assert (model.arms, model.states, model.contexts) == (
        ("placebo", "drug"),
        ("mild", "sévère"),
        ("young", "old"),
    )
    assert model.means.tolist() == [[0.5, 0], [0, 0.75]]
    assert model.prior.tolist() == [0.25, 0.75]
    assert model.context.table.tolist() == [[0.25, 0.75], [0.5, 0.5]]
    assert model.source == (tmp_path / name).resolve()


def test_letter_case_does_not_matter():
    model = load(
        {"Means": [0.2, 0.4], "FAMILY": "Bernoulli", "Query": {"Kind": "Any_Low_Arm", "THRESHOLD": 0.3}}
    )
    assert isinstance(model, Bandit)
    assert (model.family, model.query) == (Bernoulli(), AnyLowArm(0.3))


def test_means_for_each_context_are_matched_by_name():
    model = load(KEYS, means={"old": [[3, 4], [4, 3]], "young": [[1, 2], [2, 1]]})
    assert model.instance("mild", "young").means.tolist() == [1, 2]
    assert model.instance("mild", "old").means.tolist() == [3, 4]


@pytest.mark.parametrize(
    "overrides, family, query",
    [
        ({"sigma": [1, 2]}, Gaussian([1, 2]), BestArm(0.1)),
        ({"family": "GAUSSIAN", "query": "best-arm"}, Gaussian(5), BestArm(0.1)),
        ({"family": "bernoulli", "query": {"epsilon": 0}}, Bernoulli(), BestArm()),
        ({"query": {"kind": "any-low-arm", "threshold": 1}}, Gaussian(5), AnyLowArm(1)),
        ({"family": Gaussian(2), "query": AnyLowArm(1)}, Gaussian(2), AnyLowArm(1)),
    ],
)
def test_overrides_replace_only_the_keys_they_name(overrides, family, query):
    model = load(KEYS, **overrides)
    assert (model.family, model.query) == (family, query)


def test_a_new_query_can_be_named_in_a_file(monkeypatch):
    monkeypatch.setattr(Query, "by_kind", dict(Query.by_kind))

    @dataclass(frozen=True)
    class Labeled(BestArm):
        tag_number: int = 0
        kind = "labeled"

    assert load({"means": [0, 1], "query": {"kind": "labeled", "tag_number": 3}}).query == Labeled(
        tag_number=3
    )


@pytest.fixture
def typed_query(monkeypatch):
    monkeypatch.setattr(Query, "by_kind", dict(Query.by_kind))

    @dataclass(frozen=True, kw_only=True)
    class Typed(BestArm):
        size: int
        reverse: bool = False
        kind = "typed"

    return Typed


def test_query_fields_take_integers_floats_and_booleans(typed_query):
    keys = {"kind": "typed", "size": 2.0, "reverse": True, "epsilon": 0.5}
    query = load({"means": [0, 1], "query": keys}).query
    assert query == typed_query(epsilon=0.5, size=2, reverse=True)
    assert type(query.size) is int


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"size": 2.5}, "size is 2.5, but must be an integer"),
        ({"size": True}, "size is True, but must be a number"),
        ({"size": 2, "reverse": "false"}, "reverse is 'false', but must be true or false"),
        ({}, "needs size"),
    ],
)
def test_a_query_field_of_the_wrong_type_is_refused(typed_query, keys, message):
    with pytest.raises(ValueError, match=message):
        load({"means": [0, 1], "query": {"kind": "typed", **keys}})


@pytest.mark.parametrize(
    "registry, keys", [(Family.by_name, {"family": "plain"}), (Query.by_kind, {"query": "plain"})]
)
def test_a_registered_class_that_is_not_a_dataclass_does_not_break_load(monkeypatch, registry, keys):
    class Plain:
        def __init__(self, scale):
            self.scale = scale

    monkeypatch.setitem(registry, "plain", Plain)
    assert load("adcb").family == Gaussian(5)
    with pytest.raises(ValueError, match="plain must be a dataclass"):
        load("adcb", **keys)


def test_bundled_models_load_by_name():
    adcb = load("adcb")
    assert (adcb.family, adcb.means.shape) == (Gaussian(5), (6, 8))
    assert adcb.prior == pytest.approx(1 / 6, rel=1e-15)
    assert adcb.means.argmax(axis=1).tolist() == [4, 7, 1, 2, 3, 7]
    assert load("clinic").contexts == ("young", "old")


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("m.toml", "means = [1, 2]\nsgima = 2", "unknown model key 'sgima': did you mean 'sigma'"),
        ("m.toml", "sigma = 2", "means is missing"),
        ("m.toml", "means = [1, true]", r"means\[1\] is True"),
        ("m.toml", "means = [[1, 2], 3]", r"means\[1\] is 3, but must be a list"),
        ("m.toml", "means = [1, 2]\nsigma = '2'", "sigma is '2'"),
        ("m.toml", "means = [1, 2]\nMeans = [2, 1]", "'means' is given twice"),
        ("m.toml", "means = [1, 2]\nprior = [0.5, 0.5]", "prior needs latent states"),
        ("m.toml", "means = [1, 2]\nepsilon = 1", r"epsilon.*\[query\]"),
        ("m.toml", "[query]\nepsilon = 1\nmeans = [1, 2]", r"means.*above \[query\]"),
        ("m.toml", "means = [0, 1]\nfamily = 'bernoulli'\nsigma = 1", "sigma belongs to the family gaussian"),
        ("m.toml", "means = [1, 2]\nquery = 'any-low-arm'", "needs threshold"),
        ("m.toml", "means = [1, 2\nsigma = 1", "not valid TOML.*line 2"),
        ("m.toml", "means = [[[1, 2]]]", "nested too deeply"),
        ("m.toml", "means = " + "[" * 100_000, "nested too deeply"),
        ("m.json", "[" * 1_000_000, "nested too deeply"),
        ("m.json", '{"means": [1, 2], "means": [2, 1]}', "'means' is given twice"),
        ("m.json", '{"means": [1, null]}', r"means\[1\] is None"),
        ("m.json", "[1, 2]", "must have keys such as 'means'"),
        ("m.xlsx", "1,2", "xlsx workbook"),
        ("m.yaml", "means: [1, 2]", "save the model as"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_the_file_the_field_and_the_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load(tmp_path / name)


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "m.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    load("adcb")
    tracemalloc.start()
    with pytest.raises(ValueError, match="100,000,000 bytes"):
        load(tmp_path / "m.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < limits.MAX_FILE_BYTES / 10


@pytest.mark.parametrize(
    "name, limit, unit",
    [
        ("m.csv", "readers.MAX_CELL_COUNT", "cells"),
        ("m.xlsx", "readers.MAX_CELL_COUNT", "cells"),
        ("m.xlsx", "workbook.MAX_UNZIPPED_BYTES", "bytes"),
    ],
)
def test_tables_past_a_limit_are_refused(tmp_path, monkeypatch, name, limit, unit):
    (tmp_path / name).write_bytes(VALID_FILES[name])
    monkeypatch.setattr(f"tstar.bounds.model_files.{limit}", 8)
    with pytest.raises(ValueError, match=f"more than 8 {unit}"):
        load(tmp_path / name)


def test_memory_grows_with_the_table(tmp_path):
    def measure_peak(states):
        np.savetxt(tmp_path / "m.csv", np.random.default_rng(0).random((states, 20)), delimiter=",")
        tracemalloc.start()
        assert load(tmp_path / "m.csv").n_states == states
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    measure_peak(2)
    assert measure_peak(2000) < 12 * measure_peak(200)


def write_workbook(frame):
    frame.to_excel(data := io.BytesIO())
    return data.getvalue()


FRAME = pd.DataFrame(KEYS["means"], KEYS["states"], KEYS["arms"])
VALID_FILES = {
    "m.toml": TOML.encode(),
    "clinic.toml": list_bundled_models()["clinic"].read_bytes(),
    "m.json": json.dumps(KEYS).encode(),
    "m.csv": FRAME.to_csv().encode(),
    "m.txt": FRAME.to_csv(sep=";", decimal=",").encode("utf-16"),
    "m.xlsx": write_workbook(FRAME),
}
INSERTIONS = st.binary(max_size=3) | st.text('[]{}",;=#.-e019 \t\r\n', max_size=4).map(str.encode)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.just(10**400)
    | st.floats()
    | st.sampled_from(["", "old", "poisson"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["young", "old", "kind", "normals"]), inner)
    ),
    max_leaves=8,
)


def corrupt_bytes(data, content):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        content = content[:start] + data.draw(INSERTIONS) + content[start + data.draw(st.integers(0, 12)) :]
    return content


def assert_model_or_message(path):
    try:
        assert isinstance(load(path), Bandit | LatentModel)
    except ValueError as error:
        assert str(error).startswith(f"{path}: ")
        assert "\n" not in str(error)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("corrupt")


@settings(max_examples=settings().max_examples * 10)
@given(name=st.sampled_from(sorted(VALID_FILES)), data=st.data())
def test_corrupt_bytes_give_a_model_or_a_message(directory, name, data):
    (directory / name).write_bytes(corrupt_bytes(data, VALID_FILES[name]))
    assert_model_or_message(directory / name)


@given(data=st.data())
def test_a_corrupt_sheet_gives_a_model_or_a_message(directory, data):
    with (
        zipfile.ZipFile(io.BytesIO(VALID_FILES["m.xlsx"])) as original,
        zipfile.ZipFile(directory / "m.xlsx", "w") as copy,
    ):
        for name in original.namelist():
            copy.writestr(
                name, corrupt_bytes(data, original.read(name)) if "sheet1" in name else original.read(name)
            )
    assert_model_or_message(directory / "m.xlsx")


@settings(max_examples=settings().max_examples * 10)
@given(overrides=st.dictionaries(st.sampled_from(sorted(KEYS)), VALUES, min_size=1, max_size=2))
def test_values_of_any_type_give_a_model_or_a_message(directory, overrides):
    (directory / "m.json").write_text(json.dumps(KEYS | overrides))
    assert_model_or_message(directory / "m.json")


def test_a_file_gives_each_state_its_own_distributions(tmp_path):
    model = load(KEYS, sigma=[[1, 2], [3, 4]])
    assert model.instance("sévère").parameters.tolist() == [[0, 3], [0.75, 4]]
    keys = {
        "values": [4, 0],
        "probabilities": [[[0.5, 0.5], [0, 1]], [[0.25, 0.75], [1, 0]]],
        "arms": ["a", "b"],
    }
    (tmp_path / "m.json").write_text(json.dumps(keys))
    model = load(tmp_path / "m.json")
    assert (model.means.tolist(), model.arms) == ([[2, 0], [1, 4]], ("a", "b"))
    assert model.instance(1).parameters.tolist() == [[1, 0.75, 0.25], [4, 0, 1]]
    with pytest.raises(ValueError, match="means cannot be combined"):
        load(keys, means=[[1, 2], [2, 1]])
    with pytest.raises(ValueError, match="needs values"):
        load(keys | {"values": None})


def test_a_file_describes_free_means_with_unknown_shapes():
    keys = {"values": [1, 3], "probabilities": [[0.5, 0.5], [0.25, 0.75]], "low": 0, "high": 5}
    bandit = load(keys)
    expected = Bandit.from_distributions(keys["values"], keys["probabilities"], Bounded(0, 5))
    assert (bandit.means.tolist(), bandit.family) == ([2, 2.5], expected.family)
    assert load({"means": [2, 3], "family": "bounded", "high": 5}).family == Bounded(0, 5)
    bandit = load({"means": [0, 1], "sigma": [1, 2]}, family="gaussian-unknown-variance")
    assert bandit.family == GaussianUnknownVariance([1, 2])
    with pytest.raises(ValueError, match=r"gaussian-unknown-variance|GaussianUnknownVariance"):
        load("adcb", family="gaussian-unknown-variance")
