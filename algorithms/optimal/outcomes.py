"""Finitely many outcomes that are at least as informative as an arm's reward.

Each function returns an array [outcome, state] of probabilities, whose columns sum to at most 1.
docs/optimal-strategy.md proves that using them in place of the reward can only lower the value function.
"""

import math
from typing import NamedTuple

import numpy as np

from ...bounds import Bernoulli, Exponential, Family, Gaussian, Poisson
from ...bounds.array_types import Floats
from ...bounds.families.categorical import Categorical
from ...bounds.families.state_gaussian import StateGaussian

MAX_POISSON_MEAN = 10_000  # Each count is an outcome, and about 10 √mean of them are kept.
MAX_SIGMA_RATIO = 10_000  # between the states of one arm, so that doubles resolve the narrowest density
_TAIL_PROBABILITY = 1e-7
_GAUSSIAN_SCORES = np.linspace(-4.8, 4.8, 193)
_EXPONENTIAL_SCORES = np.linspace(0, 14, 281)
_NORMAL_CUBE_ROOT_INTEGRAL = 3.2  # ∫ φ^⅓, so that one normal density gets `resolution` cells
_MASS_LOSS_FACTOR = 0.02  # A pull may lose this much probability, divided by `resolution` squared.
_MIN_TAIL_DENSITY = 1e-5
_MIN_TAIL_RATIO = 0.01  # relative to δ
_MAX_TAIL_EXPONENT = 2.0  # a cell's width times the spread of the slopes
_LOOKAHEAD_RESOLUTION = 6
_LOOKAHEAD_CELL_WIDTH = 0.5  # standard deviations of a Poisson count
_OUTCOMES_PER_CELL = 3
# Within these limits the quadrature of a cell's weights is accurate to rounding.
_QUADRATURE_ORDER = 48
_MAX_LINEAR_TERM = 60.0
_MAX_QUADRATIC_TERM = 32.0


class RewardPartition(NamedTuple):
    """Cells of a continuous reward, each with a reference density.

    A Gaussian reward is measured from the arm's smallest mean, in units of its largest σ. An exponential one
    is measured in units of the largest mean.

    Attributes
    ----------
    knots : ndarray
        The cells' ends, in ascending order.
    slopes, precisions : ndarray
        At a distance d from a cell's left end, the reference density is exp(slope · d − precision · d²/2).
    """

    knots: Floats
    slopes: Floats
    precisions: Floats


def check_family(family: Family, parameters: Floats) -> None:
    """Raise a ValueError unless rewards with `parameters` [state, arm, parameter] can be discretized."""
    if type(family) not in (Gaussian, StateGaussian, Bernoulli, Categorical, Poisson, Exponential):
        raise ValueError(
            "the optimal strategy needs Gaussian, Bernoulli, categorical, Poisson or exponential rewards, "
            f"not {family!r}"
        )
    if isinstance(family, Poisson) and (mean := parameters[..., 0].max()) > MAX_POISSON_MEAN:
        raise ValueError(
            f"the optimal strategy takes Poisson means up to {MAX_POISSON_MEAN:,}, but one is {mean:g}"
        )
    if isinstance(family, StateGaussian):
        ratios = parameters[..., 1].max(axis=0) / parameters[..., 1].min(axis=0)
        if ratios.max() > MAX_SIGMA_RATIO:
            raise ValueError(
                f"the optimal strategy takes an arm's sigma to differ between states by a factor of up to "
                f"{MAX_SIGMA_RATIO:,}, but for arm {ratios.argmax()} it is {ratios.max():g}"
            )


def discretize_rewards(
    family: Family, arm: int, parameters: Floats, resolution: int, delta: float
) -> tuple[Floats, RewardPartition | None]:
    """Return the outcomes of `arm`, whose `parameters` have a row for each state, and any cells."""
    means = parameters[:, 0]
    if isinstance(family, Bernoulli):
        return np.array([1 - means, means]), None
    if isinstance(family, Categorical):
        probabilities = parameters[:, 1:].T
        return probabilities[probabilities.any(axis=1)], None
    if isinstance(family, Poisson):
        from scipy.stats import poisson

        counts = np.arange(int(means.max() + 10 * math.sqrt(means.max())) + 20)
        probabilities = poisson.pmf(counts[:, np.newaxis], means)
        return probabilities[probabilities.max(axis=1) > _TAIL_PROBABILITY], None
    if isinstance(family, Exponential):
        density = _Density(means / means.max(), means / means.max(), is_gaussian=False)
    else:
        is_shared = isinstance(family, Gaussian)
        sigmas = np.full(len(means), family.kernel.get_sigma(arm)) if is_shared else parameters[:, 1]
        density = _Density((means - means.min()) / sigmas.max(), sigmas / sigmas.max(), is_gaussian=True)
    partition = _create_partition(density, resolution, delta)
    return _compute_control_points(density, partition), partition


def approximate_rewards(family: Family, arm: int, parameters: Floats, delta: float) -> Floats:
    """Return fewer outcomes, for a policy's lookahead at every pull. They prove no bound."""
    outcomes, partition = discretize_rewards(family, arm, parameters, _LOOKAHEAD_RESOLUTION, delta)
    if partition is not None:
        group_size = _OUTCOMES_PER_CELL
    elif isinstance(family, Poisson):
        group_size = max(int(_LOOKAHEAD_CELL_WIDTH * math.sqrt(parameters[:, 0].min())), 1)
    else:
        return outcomes
    # The last group takes the remainder.
    merged = np.add.reduceat(outcomes, group_size * np.arange(len(outcomes) // group_size))
    return merged / np.maximum(merged.sum(axis=0), np.finfo(float).tiny)


class _Density(NamedTuple):
    """The Gaussian or exponential density in each state. Methods return arrays [reward, state]."""

    means: Floats
    sigmas: Floats
    is_gaussian: bool

    @property
    def precisions(self) -> Floats:
        """The negated second derivative of each log density."""
        return self.is_gaussian / self.sigmas**2

    def evaluate(self, rewards: Floats) -> Floats:
        column = rewards[:, np.newaxis]
        if self.is_gaussian:
            return np.exp(-0.5 * self.precisions * (column - self.means) ** 2) / (
                math.sqrt(math.tau) * self.sigmas
            )
        return np.exp(-column / self.means) / self.means

    def compute_slopes(self, rewards: Floats) -> Floats:
        """Return the derivative of each log density."""
        slopes = self.precisions * (self.means - rewards[:, np.newaxis])
        return slopes if self.is_gaussian else slopes - 1 / self.means

    def compute_references(self, rewards: Floats) -> tuple[Floats, Floats]:
        """Return the posterior means of the slope and the precision, for a uniform prior."""
        weights = self.evaluate(rewards) + np.finfo(float).tiny
        weights /= weights.sum(axis=1, keepdims=True)
        return np.vecdot(weights, self.compute_slopes(rewards)), weights @ self.precisions


def _create_partition(density: _Density, resolution: int, delta: float) -> RewardPartition:
    """Space the knots to minimize two errors: the information that is added, and the mass that is lost."""
    scores = _GAUSSIAN_SCORES if density.is_gaussian else _EXPONENTIAL_SCORES
    samples = np.unique(density.means * density.is_gaussian + np.outer(scores, density.sigmas))
    widths = np.diff(samples)
    midpoints = samples[:-1] + widths / 2
    values = density.evaluate(midpoints)
    slopes, precisions = density.compute_references(midpoints)
    deviations = np.sqrt(
        (density.compute_slopes(midpoints) - slopes[:, np.newaxis]) ** 2
        + 3 * abs(density.precisions - precisions[:, np.newaxis])
    )
    # A cell of width w adds the variance w²/18, and loses the fraction (w · deviation)⁴/720 of its mass.
    information_rates = np.cbrt((values / density.sigmas**2).mean(axis=1))
    information_rates *= resolution / _NORMAL_CUBE_ROOT_INTEGRAL
    mass_rates = ((values**0.2 * deviations**0.8) ** 5).mean(axis=1) ** 0.2 / 720**0.2
    mass_rates *= (mass_rates @ widths * resolution**2 / _MASS_LOSS_FACTOR) ** 0.25
    # Both rates vanish in the tails, where one wide cell would have negative control points.
    # Dropping a state there adds information, unless its likelihood ratio is already well below δ.
    is_relevant = values * density.sigmas > _MIN_TAIL_DENSITY
    is_gap = ~is_relevant.any(axis=1)
    is_relevant |= (values > _MIN_TAIL_RATIO * delta * values.max(axis=1, keepdims=True)) & ~is_gap[
        :, np.newaxis
    ]
    tail_rates = (deviations * is_relevant).max(axis=1) / _MAX_TAIL_EXPONENT
    rates = np.maximum.reduce([information_rates, mass_rates, tail_rates])
    cumulative = np.append(0, np.cumsum(rates * widths))
    knots = np.interp(np.linspace(0, cumulative[-1], math.ceil(cumulative[-1]) + 1), cumulative, samples)
    # A gap lies between Gaussian states whose rewards do not overlap.
    gaps = np.flatnonzero(is_gap & (widths > density.sigmas.min()))
    knots = np.unique(np.concatenate([knots, samples[gaps], samples[gaps + 1]]))
    slopes, precisions = density.compute_references((knots[:-1] + knots[1:]) / 2)
    return RewardPartition(knots, slopes + precisions * np.diff(knots) / 2, precisions)


def _compute_control_points(density: _Density, partition: RewardPartition) -> Floats:
    """Bound each likelihood ratio from below by a cubic, written in Bernstein form."""
    knots = partition.knots
    widths = np.diff(knots)[:, np.newaxis]
    linear_terms = partition.slopes[:, np.newaxis] * widths
    quadratic_terms = partition.precisions[:, np.newaxis] * widths**2 / 2
    is_accurate = (abs(linear_terms) <= _MAX_LINEAR_TERM) & (quadratic_terms <= _MAX_QUADRATIC_TERM)
    linear_terms *= is_accurate
    quadratic_terms *= is_accurate
    nodes, node_weights = np.polynomial.legendre.leggauss(_QUADRATURE_ORDER)
    t = (nodes + 1) / 2
    basis = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) * node_weights / 2
    weights = np.exp(linear_terms * t - quadratic_terms * t**2) @ basis.T * widths * is_accurate
    right_factors = np.exp(quadratic_terms - linear_terms)  # 1 over the reference density at the right end

    values = density.evaluate(knots)
    slopes = density.compute_slopes(knots)
    left_ratios = values[:-1]
    right_ratios = values[1:] * right_factors
    left_slopes = slopes[:-1] * widths - linear_terms
    right_slopes = slopes[1:] * widths - linear_terms + 2 * quadratic_terms
    is_kept = np.maximum(abs(left_slopes), abs(right_slopes)) <= 3
    concavities = np.maximum(left_slopes - right_slopes, 0) * is_kept
    remainders = concavities**2 / 48 * np.exp(concavities / 8) * np.maximum(left_ratios, right_ratios)
    left_points = left_ratios * (1 + left_slopes / 3) - remainders
    right_points = right_ratios * (1 - right_slopes / 3) - remainders
    is_kept &= np.minimum(left_points, right_points) >= 0

    is_dropped = np.pad(is_accurate & ~is_kept, ((1, 1), (0, 0)))
    end_weights = np.append(weights[:, 0], 0) + np.append(0, weights[:, 3:] * right_factors)
    outcomes = np.empty((_OUTCOMES_PER_CELL * len(widths) + 1, len(density.means)))
    outcomes[::3] = values * end_weights[:, np.newaxis] * ~(is_dropped[:-1] | is_dropped[1:])
    outcomes[1::3] = left_points * weights[:, 1:2] * is_kept
    outcomes[2::3] = right_points * weights[:, 2:3] * is_kept
    return abs(outcomes)  # A dropped entry may be −0.
