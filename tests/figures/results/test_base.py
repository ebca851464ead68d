"""What every kind of result can do."""

import dataclasses
import io
import json

import matplotlib
import pytest
from figure_helpers import (
    ADCB,
    SIMULATION,
)

from tstar.bounds import Bandit
from tstar.figures import (
    BOUNDS,
    Mean,
    curve,
    load_result,
    oracle_map,
    posterior,
    proportions,
    pulls,
    stopping_times,
)

for_each_kind = pytest.mark.parametrize(
    "compute_result",
    [
        lambda: curve(ADCB, log_delta=[-2, -900], max_steps=30, **SIMULATION),
        lambda: stopping_times(ADCB, delta=0.1, by_state=True, **SIMULATION),
        lambda: pulls(ADCB.instance(0), delta=0.1, **SIMULATION),
        lambda: proportions(ADCB.instance(0), delta=0.1, **SIMULATION),
        lambda: posterior(ADCB, steps=30, **SIMULATION),
        lambda: oracle_map(Bandit([0, 0]), x=[0, 1], y=[0, 1, 2]),
    ],
)


@for_each_kind
def test_a_loaded_result_gives_the_same_files(compute_result, tmp_path):
    result = compute_result()
    result.save(tmp_path / "saved.json")
    json.loads((tmp_path / "saved.json").read_text(), parse_constant=pytest.fail)
    loaded = load_result(tmp_path / "saved.json")
    assert type(loaded) is type(result) and loaded.provenance == result.provenance
    for kind in ("svg", "csv", "tex", "md"):
        assert loaded.render(kind) == result.render(kind)


@for_each_kind
def test_a_result_and_its_parts_print_on_a_cp1252_stream(compute_result):
    result = dataclasses.replace(compute_result(), title="β₁ ≥ 日本")
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    parts = [value for value in vars(result).values() if not isinstance(value, str)]
    print(result, result.table(), parts, BOUNDS, Mean("β"), file=stream, flush=True)
    assert rb"beta\u2081 >= \u65e5\u672c" in stream.buffer.getvalue()


def test_no_global_setting_changes_and_saving_opens_no_window(tmp_path):
    from matplotlib import pyplot

    result = curve(ADCB, delta=[0.1, 0.01])
    pyplot.close(pyplot.figure())
    before, windows = dict(matplotlib.rcParams), pyplot.get_fignums()
    result.save(tmp_path / "curve.pdf")
    assert pyplot.get_fignums() == windows
    pyplot.close(result.plot().figure)
    assert dict(matplotlib.rcParams) == before
