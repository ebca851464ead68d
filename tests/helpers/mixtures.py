"""The mixtures of `EValueStop` in extended precision, from the densities and with every atom that matters."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import t as student

LOG_TILT_RADIUS = 14


def shift_mean(family, mean, tilt, sigma):
    """Return the mean at η(mean) + tilt."""
    if family == "gaussian":
        return mean + sigma * tilt
    scaled = mean * np.exp(tilt)
    return scaled / (1 - mean + scaled) if family == "bernoulli" else scaled


def compute_log_density(family, reward, mean, sigma):
    """Return ln p(reward | mean), less a term in the reward alone. It is affine in the reward."""
    if family == "gaussian":
        return (reward * mean - mean**2 / 2) / sigma**2
    if family == "bernoulli":
        return reward * np.log(mean) + (1 - reward) * np.log1p(-mean)
    return reward * np.log(mean) - mean if family == "poisson" else -np.log(mean) - reward / mean


class Arm(NamedTuple):
    family: str
    mean: float
    count: float
    sigma: float = 1.0

    def compute_log_ratios(self, null_mean, tilts):
        null_mean = np.longdouble(null_mean)
        shifted = shift_mean(self.family, null_mean, np.asarray(tilts, np.longdouble), self.sigma)
        if self.family == "bernoulli":
            shifted = np.minimum(shifted, np.nextafter(np.longdouble(1), 0))
        densities = [compute_log_density(self.family, self.mean, x, self.sigma) for x in (shifted, null_mean)]
        return self.count * (densities[0] - densities[1])


def add_logarithms(values):
    return values.max() + np.log(np.exp(values - values.max()).sum())


def list_atoms(level, center=None):
    """Return the spacing, the log tilts less ln 0.2, and their log masses. `center` keeps 120 of them."""
    spacing = 0.55 / 2 ** (level + 1) if level else 0.55
    mass = 0.05 / (level * (level + 1)) if level else 0.949
    if center is None:
        indices = np.arange(-LOG_TILT_RADIUS // spacing, 7 // spacing)
    else:
        indices = round(np.log(center / 0.2) / spacing) + np.arange(-60, 60)
    offsets = spacing * indices
    return spacing, offsets, np.log(mass * spacing) + student.logpdf(offsets, 3, scale=3.5 / 3**0.5)


def integrate_arm(arm, threshold, level=0, center=None):
    """Return ln of one level's part of the one-arm e-value."""
    _, offsets, log_masses = list_atoms(level, center)
    tilts = np.sign(arm.mean - threshold) * 0.2 * np.exp(offsets)
    return float(add_logarithms(log_masses + arm.compute_log_ratios(threshold, tilts)))


def create_pair_mixture(upper, lower, epsilon, prior, level=0, centers=(None, None)):
    """Return the function from a null mean to ln of one level's part of the pair's mixture."""
    spacing, upper_offsets, upper_masses = list_atoms(level, centers[0])
    _, lower_offsets, lower_masses = list_atoms(level, centers[1])
    differences = upper_offsets[:, np.newaxis] - lower_offsets
    log_masses = np.where(differences > 0, upper_masses[:, np.newaxis], lower_masses)
    log_masses += np.log((1 - prior.upper_zero_mass - prior.lower_zero_mass) * spacing)
    log_masses += student.logpdf(differences, 3, loc=prior.center, scale=2.2 / 3**0.5)

    def evaluate(null_mean):
        upper_ratios = upper.compute_log_ratios(null_mean, 0.2 * np.exp(upper_offsets))
        lower_ratios = lower.compute_log_ratios(null_mean + epsilon, -0.2 * np.exp(lower_offsets))
        terms = [
            (log_masses + upper_ratios[:, np.newaxis] + lower_ratios).ravel(),
            np.log(prior.lower_zero_mass) + upper_masses + upper_ratios,
            np.log(prior.upper_zero_mass) + lower_masses + lower_ratios,
        ]
        return float(add_logarithms(np.concatenate(terms)))

    return evaluate


def minimize_over_range(function, low, high):
    """Return the least value on a grid, refined between the neighbors of its best point."""
    grid = np.linspace(low, high, 17)
    values = [function(point) for point in grid]
    best = int(np.argmin(values))
    left, right = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    refined = minimize_scalar(
        lambda fraction: function(left + fraction * (right - left)),
        bounds=(0, 1),
        method="bounded",
        options={"xatol": 1e-9},
    )
    return min(refined.fun, values[best])
