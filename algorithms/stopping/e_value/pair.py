"""The e-value of a pair of arms: the infimum, over the upper arm's null mean x, of a convex function."""

from typing import NamedTuple

import numpy as np

from ....bounds.array_types import Floats
from ....bounds.jit import part
from ....bounds.jit.decorators import register_function, register_subroutine
from ....bounds.solvers.workspace import SparsePoints
from ...history import FreeHistory
from .atoms import MAX_ATOM_COUNT, Atoms, allocate_atoms, select_atoms, update_ratios
from .prior import Lattice, RatioPrior, select_lattice
from .tilts import TiltKernel

_TOLERANCE = 0.03  # of ln E; it delays the stop by about 0.2% at δ = 0.05
_MAX_ITERATIONS = 60
_INITIAL_STEP = 0.4  # in standard errors of a mean
_MAX_SCALE_DECREASE = 0.25  # The null mean of a scale family stays positive.
_MIN_FRACTION = 0.05  # of the bracket, between the next point and either end
_MIN_SUM = 1e-250  # Below this, terms that underflowed could have changed the slope.
# The coefficients of an empirical lower bound on log GLR − ln E, for Gaussian rewards.
_PENALTY_INTERCEPT = 1.9
_PENALTY_SLOPE = 0.17
_MAX_PENALTY = 3.3


class Sample(NamedTuple):
    arm: int
    mean: float
    pull_count: float


class _Tangent(NamedTuple):
    null_mean: float
    value: float
    slope: float


@part
class PairComparison(NamedTuple):
    """Tests that the lower arm's mean is less than the upper arm's plus `epsilon`."""

    tilts: TiltKernel
    prior: RatioPrior
    epsilon: float
    min_null_mean: float
    max_null_mean: float
    upper_atoms: Atoms
    lower_atoms: Atoms
    masses: Floats  # [upper atom, lower atom]

    def compute_cap(self, log_ratio: float) -> float:
        return log_ratio - min(_PENALTY_INTERCEPT + _PENALTY_SLOPE * log_ratio, _MAX_PENALTY)

    def bound_piece(self, history: FreeHistory, point: SparsePoints, cutoff: float) -> float:
        upper_move = int(point.shifts[1] < point.shifts[0])
        upper, lower = int(point.arms[upper_move]), int(point.arms[1 - upper_move])
        decrease, increase = -point.shifts[upper_move], point.shifts[1 - upper_move]
        start = history.means[upper] - decrease
        if increase < decrease:  # The shorter shift has the smaller rounding error.
            start = history.means[lower] + increase - self.epsilon
        return bound_pair_e_value(
            self,
            Sample(upper, history.means[upper], history.counts[upper]),
            Sample(lower, history.means[lower], history.counts[lower]),
            start,
            cutoff,
        )

    def clip_null_mean(self, null_mean: float) -> float:
        return min(max(null_mean, self.min_null_mean), self.max_null_mean)

    def fill_masses(self, lattice: Lattice, upper_count: int, lower_count: int) -> None:
        upper, lower, prior = self.upper_atoms, self.lower_atoms, self.prior
        for j in range(1, lower_count):
            self.masses[0, j] = prior.upper_zero_mass * lower.get_mass(j)
        for i in range(1, upper_count):
            self.masses[i, 0] = prior.lower_zero_mass * upper.get_mass(i)
            for j in range(1, lower_count):
                difference = upper.get_index(i) - lower.get_index(j)
                scale_mass = upper.get_mass(i) if difference > 0 else lower.get_mass(j)
                self.masses[i, j] = scale_mass * prior.compute_mass(lattice, difference)

    def sum_mixture(self, upper_count: int, lower_count: int) -> tuple[float, float]:
        """Return the mixture of the latest ratios, and its derivative."""
        total = derivative = 0.0
        for i in range(upper_count):
            row_total = row_derivative = 0.0
            for j in range(lower_count):
                term = self.masses[i, j] * self.lower_atoms.get_ratio(j)
                row_total += term
                row_derivative += term * self.lower_atoms.get_slope(j)
            ratio = self.upper_atoms.get_ratio(i)
            total += ratio * row_total
            derivative += ratio * (row_derivative + row_total * self.upper_atoms.get_slope(i))
        return total, derivative


def create_pair_comparison(
    tilts: TiltKernel, prior: RatioPrior, epsilon: float, min_mean: float, max_mean: float
) -> PairComparison:
    return PairComparison(
        tilts=tilts,
        prior=prior,
        epsilon=epsilon,
        min_null_mean=min_mean,
        max_null_mean=max_mean - epsilon,
        upper_atoms=allocate_atoms(),
        lower_atoms=allocate_atoms(),
        masses=np.zeros((MAX_ATOM_COUNT, MAX_ATOM_COUNT)),
    )


@register_function
def _intersect_tangents(left: _Tangent, right: _Tangent, is_scale_family: bool) -> tuple[float, float]:
    """Return the value where the tangents cross, and the fraction of the bracket at which they do."""
    width = right.null_mean - left.null_mean
    mean_ratio = left.null_mean / right.null_mean if is_scale_family else 1.0  # for tangents in −1/x
    left_change = left.slope * width * mean_ratio
    right_change = right.slope * width / mean_ratio
    fraction = (left.value - right.value + right_change) / (right_change - left_change)
    fraction = min(max(fraction, 0.0), 1.0)
    # The two are equal, unless rounding moved the fraction. The smaller is then still a lower bound.
    value = min(left.value + fraction * left_change, right.value - (1 - fraction) * right_change)
    return value, fraction


@register_subroutine
def bound_pair_e_value(
    comparison: PairComparison, upper: Sample, lower: Sample, start: float, cutoff: float
) -> float:
    """Return a lower bound on ln E, or −∞ as soon as that bound cannot exceed `cutoff`.

    The search for the infimum begins at the null mean `start`.
    """
    tilts, epsilon = comparison.tilts, comparison.epsilon
    upper_atoms, lower_atoms = comparison.upper_atoms, comparison.lower_atoms
    null_mean = comparison.clip_null_mean(start)
    u, u_error, upper_error = tilts.estimate_tilt(upper.arm, upper.mean, upper.pull_count, null_mean)
    v, v_error, lower_error = tilts.estimate_tilt(
        lower.arm, lower.mean, lower.pull_count, null_mean + epsilon
    )
    lattice = select_lattice(max(u / u_error, -v / v_error))
    upper_count = select_atoms(upper_atoms, tilts, upper.arm, 1.0, lattice, u, u_error)
    lower_count = select_atoms(lower_atoms, tilts, lower.arm, -1.0, lattice, -v, v_error)
    comparison.fill_masses(lattice, upper_count, lower_count)

    step = _INITIAL_STEP * min(upper_error, lower_error)
    left = _Tangent(-np.inf, np.inf, 0.0)
    right = _Tangent(np.inf, np.inf, 0.0)
    lower_bound, upper_bound = -np.inf, np.inf
    for _ in range(_MAX_ITERATIONS):
        value = update_ratios(upper_atoms, upper_count, tilts, upper.mean, upper.pull_count, null_mean)
        value += update_ratios(
            lower_atoms, lower_count, tilts, lower.mean, lower.pull_count, null_mean + epsilon
        )
        total, derivative = comparison.sum_mixture(upper_count, lower_count)
        value += np.log(total)
        if not (value > cutoff and total > _MIN_SUM and abs(derivative) < np.inf):
            return -np.inf
        upper_bound = min(upper_bound, value)
        if derivative > 0:
            right = _Tangent(null_mean, value, derivative / total)
        else:
            left = _Tangent(null_mean, value, derivative / total)
        if right.null_mean == comparison.min_null_mean or left.null_mean == comparison.max_null_mean:
            return upper_bound  # The function is monotone on the whole range.
        if left.null_mean == -np.inf:
            limit = _MAX_SCALE_DECREASE * null_mean if tilts.is_scale_family else -np.inf
            null_mean = comparison.clip_null_mean(max(null_mean - step, limit))
        elif right.null_mean == np.inf:
            if tilts.is_scale_family:  # The range of −1/x ends at 0, so one tangent is a bound.
                lower_bound = value + left.slope * null_mean
                if upper_bound - lower_bound < _TOLERANCE:
                    break
            null_mean = comparison.clip_null_mean(null_mean + step)
        else:
            lower_bound, fraction = _intersect_tangents(left, right, tilts.is_scale_family)
            if upper_bound - lower_bound < _TOLERANCE:
                break
            fraction = min(max(fraction, _MIN_FRACTION), 1 - _MIN_FRACTION)
            null_mean = left.null_mean + fraction * (right.null_mean - left.null_mean)
        step = max(2 * step, abs(null_mean) * 2.0**-52)  # A smaller step would be rounded away.
    return min(lower_bound, upper_bound)
