"""Figures and tables over batches of instances, with quantiles and times."""

from dataclasses import replace

import numpy as np
import pytest
from figure_helpers import ADCB, compute_kl, draw_result, get_legend_texts, get_marker_points
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import quantile_test

from tstar.algorithms import LLPT, TrackAndStop, simulate
from tstar.bounds import Bandit, LatentModel
from tstar.figures import (
    compare_instances,
    compare_rules,
    curve,
    load_result,
    measure_step_times,
    pulls,
    stopping_times,
)

GAPS = np.array([1, 2, 3, 4, 0.5])
BATCH = Bandit([[gap, 0] for gap in GAPS])
OPTIONS = {"delta": 0.1, "runs": 10, "seed": 3}
RULES = {"Ours": TrackAndStop()}


@pytest.fixture(scope="module")
def study():
    return simulate(BATCH, None, TrackAndStop(), **OPTIONS)


def test_a_box_shows_the_quartiles_of_the_ratios_to_the_bound(study):
    result = compare_instances(BATCH, rules=RULES, **OPTIONS).ratio()
    expected = study.mean / (8 / GAPS**2 * compute_kl(0.1))
    assert_allclose(result["Ours"].values, expected)
    (box,) = draw_result(result).patches
    assert_allclose(np.unique(box.get_path().vertices[:, 0]), np.sort(expected)[[1, 3]])
    assert_allclose(np.array(result.table().rows[0][3:], float), np.sort(expected), rtol=1e-3)


def test_a_box_marks_censored_instances_and_only_the_statistics_that_they_could_raise():
    instances = [Bandit([9, 0]), Bandit([9, 0, 0]), Bandit([9, 0]), Bandit([0, 0])]
    result = compare_instances(instances, rules=RULES, max_steps=30, **OPTIONS | {"delta": 1e-9})
    assert [cell.startswith("≥") for cell in result.table().rows[0][2:]] == [1, 0, 0, 0, 1, 1]
    assert result.table().rows[1][1] == "3"  # The tie's bound is infinite.
    ax = draw_result(result)
    assert get_marker_points(ax, "^") == [[30, 0]] and get_legend_texts(ax) == ["at least (censored)"]


def test_a_curve_over_a_batch_averages_bounds_and_runs(study):
    result = curve(BATCH, rules=RULES, **OPTIONS)
    assert_allclose(result["Lower bound"].values, np.mean(8 / GAPS**2) * compute_kl(0.1))
    assert_allclose(result["Ours"].values, study.stopping_times.mean())
    variances = study.stopping_times.var(axis=1, ddof=1)
    assert_allclose(result["Ours"].standard_error, np.sqrt(variances.sum() / 10) / 5)
    assert result["Ours"].runs == 50
    swept = curve(BATCH, over="sigma", values=[1, 2], delta=0.1)
    assert_allclose(swept["Lower bound"].values, result["Lower bound"].values * [1, 4])
    (group,) = stopping_times(BATCH, rules=RULES, **OPTIONS).groups
    assert_array_equal(group.samples(), np.sort(study.stopping_times, axis=None))


def test_provenance_distinguishes_batches_that_differ_in_their_last_instance():
    names = {curve([Bandit([1, 0]), Bandit([gap, 0])], delta=0.1).provenance.model_name for gap in (2, 3)}
    assert len(names) == 2


def test_a_sweep_of_integers_passes_python_integers():
    arguments = []

    def create_bandit(arm_count):
        arguments.append(arm_count)
        return Bandit([1] + [0] * (arm_count - 1))

    result = curve(create_bandit, over="K", values=np.array([5, 2, 10]), delta=0.1)
    assert arguments == [2, 5, 10] and {*map(type, arguments)} == {int}
    assert_allclose(result["Lower bound"].values, 2 * (1 + np.sqrt([1, 4, 9])) ** 2 * compute_kl(0.1))


def test_a_quantile_curve_has_the_interval_of_order_statistics():
    options = {"delta": 0.01, "runs": 200}
    model = LatentModel([[0.1, 0], [0, 0.1]])
    times = simulate(model, None, LLPT(), **options).stopping_times
    result = curve(model, rules=LLPT(), quantile=0.75, **options)
    assert result.labels == ["LLPT", "Lower bound on the mean"]
    assert result["LLPT"].values == np.sort(times)[149]
    assert_array_equal(result["LLPT"].interval[:, 0], quantile_test(times, p=0.75).confidence_interval())
    for probability, is_limit in [(0.5, False), (0.9, True)]:
        capped = curve(model, rules=LLPT(), quantile=probability, max_steps=np.sort(times)[149], **options)
        assert capped["LLPT"].censored > 0 and capped["LLPT"].at_least == is_limit
        assert bool(get_marker_points(draw_result(capped), "^")) == is_limit


def test_a_table_keeps_the_order_of_delta_and_has_no_times_unless_requested():
    options = {"delta": [0.01, 0.1], "runs": 40}
    expected = simulate(ADCB, None, LLPT(), **options)
    result = compare_rules(ADCB, rules=LLPT(), **options)
    columns = result.columns()
    assert_array_equal(columns["mean"], expected.mean)
    assert_array_equal(columns["quantile_0.9"], expected.compute_quantiles(0.9))
    assert_allclose(columns["ratio"], expected.mean / columns["lower_bound"])
    assert result.render("json") == compare_rules(ADCB, rules=LLPT(), **options).render("json")
    timed = compare_rules(ADCB, rules=LLPT(), timing=True, **options)
    assert timed.table().header[-1] == "µs per step" and timed.rules[0].seconds_per_step > 0


def test_the_time_per_step_grows_with_the_number_of_arms():
    result = measure_step_times(
        lambda count: Bandit(np.linspace(0, 0.01, count)),
        rules=RULES,
        values=[3, 300],
        delta=0.1,
        runs=1,
        max_steps=3000,
    )
    assert result["Ours"].values[1] > 3 * result["Ours"].values[0] > 0


@pytest.mark.parametrize("compute", [compare_instances, compare_rules, curve])
def test_a_result_is_unchanged_by_saving_and_loading(compute, tmp_path):
    extra = {"quantile": 0.5} if compute is curve else {}
    result = replace(compute(BATCH, rules=RULES, max_steps=40, **OPTIONS, **extra), title="A & B")
    result.save(tmp_path / "result.json", tmp_path / "result.svg")
    loaded = load_result(tmp_path / "result.json")
    assert type(loaded) is type(result)
    for file_format in ("json", "csv", "tex"):
        assert loaded.render(file_format) == result.render(file_format)


@pytest.mark.parametrize(
    ("compute", "model", "options", "message"),
    [
        (compare_instances, BATCH[0], {}, "must be a batch or a list"),
        (pulls, BATCH, {}, "takes one model"),
        (curve, BATCH, {"quantile": 90}, "quantile is 90"),
        (curve, lambda count: BATCH[:count], {"values": [2, 3]}, r"they have \[2, 3\]"),
        (compare_rules, BATCH, {"timing": True, "cache": "runs"}, "cannot be combined with cache"),
        (measure_step_times, BATCH, {"cache": "runs"}, "cache must be None"),
    ],
)
def test_bad_input_names_its_cause(compute, model, options, message):
    with pytest.raises(ValueError, match=message):
        compute(model, rules=RULES, **OPTIONS, **options)
