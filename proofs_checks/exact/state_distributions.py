"""Exact divergences for the families in which a latent state has more parameters than its means."""

from collections.abc import Callable
from fractions import Fraction

from ...bounds.families.categorical import Categorical
from ...bounds.families.state_gaussian import StateGaussian
from .intervals import INFINITE_INTERVAL, Interval, Vector, enclose_log


def _enclose_gaussian_divergence(parameters: Vector, other_parameters: Vector) -> Interval:
    """ln(σ′/σ) + (σ² + (μ − μ′)²)/(2σ′²) − 1/2"""
    mean, sigma = parameters
    other_mean, other_sigma = other_parameters
    rational_term = (sigma**2 + (mean - other_mean) ** 2) / (2 * other_sigma**2) - Fraction(1, 2)
    return Interval(*(limit + rational_term for limit in enclose_log(other_sigma / sigma)))


def _enclose_categorical_divergence(parameters: Vector, other_parameters: Vector) -> Interval:
    """Σ p ln(p/q), where each list of probabilities is scaled to sum to 1 exactly."""
    masses = parameters[1:]
    other_masses = other_parameters[1:]
    total = sum(masses)
    other_total = sum(other_masses)
    low = high = Fraction(0)
    for mass, other_mass in zip(masses, other_masses, strict=True):
        if mass and not other_mass:
            return INFINITE_INTERVAL
        if mass:
            log_ratio = enclose_log(mass * other_total / (other_mass * total))
            low += mass / total * log_ratio.low
            high += mass / total * log_ratio.high
    return Interval(max(low, Fraction(0)), high)


STATE_DIVERGENCES: dict[type, Callable[[Vector, Vector], Interval]] = {
    StateGaussian: _enclose_gaussian_divergence,
    Categorical: _enclose_categorical_divergence,
}
