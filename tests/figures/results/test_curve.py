"""Ratios, error rates and the columns of a curve."""

import numpy as np
import pandas
from figure_helpers import (
    ADCB,
    DELTAS,
    SIMULATION,
    TWO_STATES,
    compute_kl,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tstar.algorithms import LLPT
from tstar.figures import curve


def test_the_ratio_divides_values_and_intervals_by_the_bound(seed):
    result = curve(TWO_STATES, delta=DELTAS, rules=LLPT(), runs=30, seed=seed)
    ratio = result.ratio()
    assert_allclose(ratio.x, -np.log(DELTAS))
    assert_allclose(ratio["LLPT"].values, result["LLPT"].values / (compute_kl(DELTAS) / 2))
    assert_allclose(ratio["LLPT"].interval, result["LLPT"].interval / (compute_kl(DELTAS) / 2))


def test_the_error_rate_has_the_exact_binomial_interval(seed):
    result = curve(ADCB, delta=[0.45, 1e-30], rules=LLPT(), runs=300, seed=seed)
    rates = result.error_rate()
    for point, errors in enumerate(result["LLPT"].errors):
        test = stats.binomtest(int(errors), 300)
        assert rates["LLPT"].values[point] == test.statistic
        assert_allclose(rates["LLPT"].interval[:, point], test.proportion_ci(), atol=1e-10)
    assert_allclose(rates["δ"].values, [0.45, 1e-30])
    assert rates.table().rows[1][1] == "0 (≤ 0.013)"


def test_pandas_reads_every_digit_and_the_provenance(tmp_path, seed):
    result = curve(ADCB, delta=[0.1, 0.01], seed=seed, **SIMULATION)
    result.save(tmp_path / "curve.csv")
    frame = pandas.read_csv(
        tmp_path / "curve.csv", converters=dict.fromkeys(["stopping_time", "low", "high"], float)
    )
    assert frame.label.tolist() == ["LLPT", "LLPT", "Lower bound", "Lower bound"]
    assert_array_equal(frame.delta, [0.1, 0.01] * 2)
    assert_array_equal(frame.stopping_time, np.concatenate([line.values for line in result.lines]))
    assert_array_equal(frame[["low", "high"]][:2].T, result["LLPT"].interval)
    assert set(frame.seed) == {seed} and frame.model[0].startswith("adcb.toml ")
    assert '"' not in (tmp_path / "curve.csv").read_text()


def test_infinity_survives_each_format(tie_curve, tmp_path):
    tie_curve.save(tmp_path / "tie.csv")
    assert pandas.read_csv(tmp_path / "tie.csv").stopping_time[2] == np.inf
    assert r"$1$ & $\infty$ \\" in tie_curve.table().latex()
    assert "| 1 | ∞ |" in tie_curve.table().markdown()
