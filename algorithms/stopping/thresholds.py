"""Thresholds β(t, δ) for the GLR stop, and the settings in which each is proven."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ...bounds import Bernoulli, BestArm, Gaussian, OneParameterFamily, Query, TopM
from ...bounds.array_types import Floats
from ...bounds.jit import part
from ...bounds.queries.base import Comparisons
from ...bounds.queries.subset_base import SubsetQuery
from ...bounds.validation import validate_choice
from ..linear_setting import LinearSetting
from ..setting import LatentSetting, Setting
from .base import apply_rounding_margin


@part
class TimeTerm(NamedTuple):
    """The part of β that grows with the pulls."""

    log_coefficient: float = 0.0  # of ln t
    log_log_coefficient: float = 0.0  # of ln(log_log_offset + ln t)
    log_log_offset: float = 1.0
    count_coefficient: float = 0.0  # of Σ ln(1 + ln N)
    counted_arms: int = 0  # 1 or 2 restricts that sum to the largest count or the two largest
    scale: float = 1.0

    def evaluate(self, t: int, counts: Floats) -> float:
        value = self.log_coefficient * np.log(t) + self.log_log_coefficient * np.log(
            self.log_log_offset + np.log(t)
        )
        if self.counted_arms > 0:
            largest = second_largest = 1.0
            for arm in range(len(counts)):
                second_largest = max(second_largest, min(largest, counts[arm]))
                largest = max(largest, counts[arm])
            product = (1 + np.log(largest)) * (1 + (self.counted_arms - 1) * np.log(second_largest))
            value += self.count_coefficient * np.log(product)
        elif self.count_coefficient > 0:
            for arm in range(len(counts)):
                value += self.count_coefficient * np.log(1 + np.log(counts[arm]))
        return self.scale * value


class Threshold(NamedTuple):
    formula: str
    compute_delta_term: Callable[[float, Setting], float]  # of ln(1/δ)
    time_term: TimeTerm
    is_proven: Callable[[Setting], bool]


def _invert_h(y: float) -> float:
    """Return the root u ≥ 1 of u − ln u = y > 1, by Newton's method. Lambert's W would underflow."""
    u = y + math.log(2 * y)
    for _ in range(50):
        u -= (u - math.log(u) - y) / (1 - 1 / u)
    return u


def compute_exponential_calibration(x: float) -> float:
    """Return C_exp(x) of Kaufmann and Koolen (2021)."""
    y = (_invert_h(1 + x) + math.log(math.pi**2 / 3)) / 2
    knot = 1 / math.log(1.5)
    if y < knot - math.log(knot):
        return 3 * (y + math.log(knot))
    return 2 * _invert_h(y) * math.exp(1 / _invert_h(y))


@cache
def compute_gaussian_calibration(x: float) -> float:
    """Return C_G(x) of Kaufmann and Koolen (2021). Every λ is valid, so an inexact minimum is safe."""
    from scipy.special import zeta  # scipy.optimize would add 0.2 s to the start of a command.

    # The range of ln(1 − λ). Each iteration narrows it to the neighbors of the grid's minimizer.
    low, high = math.log(1e-12), math.log(0.4999)
    minimum = math.inf
    for _ in range(5):
        grid = np.linspace(low, high, 65)
        lambdas = 1 - np.exp(grid)
        values = (
            2 * lambdas * (1 - np.log(4 * lambdas)) + np.log(zeta(2 * lambdas)) - grid / 2 + x
        ) / lambdas
        best = int(values.argmin())
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, 64)]
        minimum = float(values[best])
    return minimum


def _compute_union_term(count: int) -> float:
    """Return the cost of a union bound over all but one of `count` arms or states."""
    return math.log(max(count - 1, 1))


def _create_bernoulli_threshold(setting: Setting) -> Threshold:
    """Garivier and Kaufmann (2016), Theorem 10."""
    query = setting.query
    return Threshold(
        "ln(2t(K − 1)/δ)",
        lambda x, setting: x + math.log(2) + _compute_union_term(setting.n_arms),
        TimeTerm(log_coefficient=1.0),
        lambda _: isinstance(setting.family, Bernoulli) and type(query) is BestArm and query.epsilon == 0,
    )


def _format_calibration(name: str, comparisons: Comparisons, query: Query) -> str:
    count = "K" if comparisons.size == 1 else "m(K − m)" if isinstance(query, TopM) else "(K − 1)"
    return f"{name}(ln({count}/δ))" if comparisons.size == 1 else f"2 {name}(ln({count}/δ)/2)"


def _calibrate(calibration: Callable[[float], float], comparisons: Comparisons, x: float) -> float:
    """Return |S|·C((x + ln n)/|S|), for a union bound over n sets S of arms."""
    return comparisons.size * calibration((x + math.log(comparisons.union_count)) / comparisons.size)


def _create_gaussian_threshold(setting: Setting) -> Threshold:
    """Kaufmann and Koolen (2021), for the one or two Gaussian arms of a comparison."""
    query = setting.query
    proven = query.get_comparisons(setting.n_items) if isinstance(query, BestArm | SubsetQuery) else None
    comparisons = proven or Comparisons(size=2, union_count=max(setting.n_arms - 1, 1))
    return Threshold(
        f"{2 * comparisons.size} ln(4 + ln t) + {_format_calibration('C_G', comparisons, query)}",
        lambda x, _: _calibrate(compute_gaussian_calibration, comparisons, x),
        TimeTerm(log_log_coefficient=2.0 * comparisons.size, log_log_offset=4.0),
        lambda _: proven is not None and isinstance(setting.family, Gaussian),
    )


def _create_subset_threshold(setting: Setting) -> Threshold:
    """Kaufmann and Koolen (2021), Theorem 7. The largest counts bound those of any comparison's arms."""
    comparisons = setting.query.get_comparisons(setting.n_items)
    if comparisons is None:
        raise ValueError(
            "the threshold 'subset' needs a query that compares one or two arms at a time, but the query is "
            f"{setting.query}: use 'mixture'"
        )
    count_term = "3 ln(1 + ln N₁)" + " + 3 ln(1 + ln N₂)" * (comparisons.size - 1)
    return Threshold(
        f"{count_term} + {_format_calibration('C_exp', comparisons, setting.query)}",
        lambda x, _: _calibrate(compute_exponential_calibration, comparisons, x),
        TimeTerm(count_coefficient=3.0, counted_arms=comparisons.size),
        lambda _: isinstance(setting.family, OneParameterFamily),
    )


_FIXED_THRESHOLDS = {
    "mixture": Threshold(  # Kaufmann and Koolen (2021), Theorem 7
        "3 Σ ln(1 + ln N) + K C_exp(ln(1/δ)/K)",
        lambda x, setting: setting.n_arms * compute_exponential_calibration(x / setting.n_arms),
        TimeTerm(count_coefficient=3.0),
        lambda setting: isinstance(setting.family, OneParameterFamily),
    ),
    "heuristic": Threshold(
        "ln((1 + ln t)/δ)", lambda x, _: x, TimeTerm(log_log_coefficient=1.0), lambda _: False
    ),
    "bare": Threshold("ln(1/δ)", lambda x, _: x, TimeTerm(), lambda _: False),
}
FREE_THRESHOLDS: dict[str, Callable[[Setting], Threshold]] = {
    "bernoulli": _create_bernoulli_threshold,
    "gaussian": _create_gaussian_threshold,
    "subset": _create_subset_threshold,
    **{name: lambda _, threshold=threshold: threshold for name, threshold in _FIXED_THRESHOLDS.items()},
}
_LATENT_THRESHOLDS = {
    None: Threshold(
        "ln((M − 1)/δ)",
        lambda x, setting: x + _compute_union_term(len(setting.states)),
        TimeTerm(),
        lambda _: True,
    ),
    "heuristic": _FIXED_THRESHOLDS["heuristic"],
    "bare": _FIXED_THRESHOLDS["bare"],
}


def select_threshold(name: str | None, setting: Setting) -> Threshold:
    """Return the named threshold, or by default one that is proven for `setting`."""
    if isinstance(setting, LatentSetting):
        validate_choice("on a latent model, threshold", name, _LATENT_THRESHOLDS)
        threshold = _LATENT_THRESHOLDS[name]
        return threshold._replace(
            compute_delta_term=lambda *args: apply_rounding_margin(threshold.compute_delta_term(*args))
        )
    if isinstance(setting, LinearSetting):
        # Least squares projects the sample means, so only a bound on the sum over all arms carries over.
        threshold = FREE_THRESHOLDS[name or "mixture"](setting)
        return threshold._replace(is_proven=lambda _: name in (None, "mixture"))
    if name:
        return FREE_THRESHOLDS[name](setting)
    query = setting.query
    uses_subset = isinstance(query, SubsetQuery) and query.get_comparisons(setting.n_arms) is not None
    for default_name in ("bernoulli", "gaussian", "subset" if uses_subset else "mixture"):
        if (threshold := FREE_THRESHOLDS[default_name](setting)).is_proven(setting):
            return threshold
    raise ValueError(
        f"no GLR threshold is proven for {setting.family!r}: name one, such as GLRStop('heuristic')"
    )
