"""Rounding in tables."""

from tstar.bounds import Bandit
from tstar.figures import Mean, Table, curve
from tstar.figures.export.number_format import Number, format_estimate, format_lower_limit


def test_tables_round_bounds_down_and_means_to_their_error(tie_curve):
    assert tie_curve.table().rows[0] == ["0", "21.19"]  # 8 kl(0.05, 0.95) = 21.19996
    assert [format_lower_limit(x) for x in (0.99999, 123456.7, 3e-9)] == ["0.9999", "123400", "3e-09"]
    assert [format_estimate(7.3812, 0.1234), format_estimate(2036.4, 88.2), format_estimate(0.5, 1e-18)] == [
        "7.38 ± 0.12",
        "2036 ± 88",
        "0.5",
    ]
    assert (
        r"$10^{-5}$ & $\geq 1.5 \times 10^{12}$"
        in Table("ab", [[Number("1e-05"), Number("≥ 1.5e+12")]]).latex()
    )


def test_close_points_are_distinct_in_a_table():
    result = curve(Bandit([1, 0]), over=Mean(1), values=[1, 1.0000001], delta=0.05)
    assert [row[0] for row in result.table().rows] == ["1", "1.0000001"]
