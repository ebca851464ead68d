"""A family's divergence, likelihood and sampler must describe the same distributions."""

from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import Family, OneParameterFamily
from ...bounds.array_types import Floats
from ...bounds.validation import to_float_array

_SAMPLE_SIZE = 5000
_MAX_Z_SCORE = 6.0  # A normal mean exceeds it with probability 2e-9.
_RELATIVE_STEP = 1e-5  # of a central difference
_DERIVATIVE_TOLERANCE = 1e-6  # exceeds that difference's error
_GRID_SIZE = 2001
_GRID_TOLERANCE = 1e-4  # exceeds the error of a smooth minimum on that grid
_ROUNDING_TOLERANCE = 1e-9


def assert_family_conforms(family: Family, means: ArrayLike, *, seed: int = 0) -> None:
    """Check that a family's sampler, likelihood and divergence agree with each other.

    For a `OneParameterFamily`, the variance function, the confidence interval and the transportation cost
    are also compared with the divergence.

    Parameters
    ----------
    family : Family
        The family to check.
    means : array_like of shape (states, arms)
        At least two rows of two arms, with distinct means strictly inside the family's range.
    seed : int, default 0
        The seed of the sampled rewards.

    Raises
    ------
    AssertionError
        Naming the property that fails.
    """
    means = family.check_means("means", to_float_array("means", means))
    if means.ndim != 2 or min(means.shape) < 2:
        raise ValueError(f"means must have at least two states and two arms, but has shape {means.shape}")
    parameters = family.build_parameters(means)
    np.testing.assert_array_equal(parameters[..., 0], means, "the first parameter must be the mean")
    np.testing.assert_array_equal(family.compute_kl(parameters, parameters), 0, "KL(p, p) must be 0")
    rng = np.random.default_rng(seed)
    for state, arm in np.ndindex(means.shape):
        _check_samples(family, parameters, state, arm, rng)
    if isinstance(family, OneParameterFamily):
        for row, other_row in permutations(means, 2):
            _check_variance_function(family, row, other_row)
        for row in means:
            _check_transportation_cost(family, row, rng.uniform(0.1, 1, len(row)))


def _check_samples(
    family: Family, parameters: Floats, state: int, arm: int, rng: np.random.Generator
) -> None:
    kernel = family.kernel
    rewards = np.array([kernel.draw_reward(arm, parameters[state, arm], rng) for _ in range(_SAMPLE_SIZE)])
    if not np.all(family.is_reward(rewards)):
        raise AssertionError("is_reward rejects a reward from draw_reward")
    _assert_mean(rewards, parameters[state, arm, 0], "the mean of draw_reward")
    terms = family.compute_likelihood_terms(parameters)[:, arm]
    log_likelihoods = np.array(
        [[kernel.compute_log_likelihood(reward, row) for reward in rewards] for row in terms]
    )
    divergences = family.compute_kl(parameters[state], parameters)[:, arm]
    is_finite = divergences < np.inf
    if (log_likelihoods[is_finite] == -np.inf).any():
        raise AssertionError("the KL divergence is finite to a distribution that cannot produce a reward")
    all_log_ratios = log_likelihoods[state] - log_likelihoods[is_finite]
    for log_ratios, divergence in zip(all_log_ratios, divergences[is_finite], strict=True):
        _assert_mean(
            log_ratios, divergence, "the mean log-likelihood ratio, which must be the KL divergence,"
        )
    if isinstance(family, OneParameterFamily):
        variance = family.compute_variance(parameters[state, :, 0])[arm]
        _assert_mean((rewards - parameters[state, arm, 0]) ** 2, variance, "the variance of draw_reward")


def _assert_mean(samples: Floats, expected: float, description: str) -> None:
    standard_error = samples.std(ddof=1) / np.sqrt(len(samples))
    if not abs(samples.mean() - expected) <= _MAX_Z_SCORE * standard_error + _ROUNDING_TOLERANCE * abs(
        expected
    ):
        raise AssertionError(
            f"{description} is {samples.mean():.6g} ± {standard_error:.2g}, not {expected:.6g}"
        )


def _check_variance_function(family: OneParameterFamily, means: Floats, others: Floats) -> None:
    shifts = others - means
    divergences = family.divergence(means, others)
    np.testing.assert_allclose(
        family.compute_shifted_divergence(means, shifts),
        divergences,
        _ROUNDING_TOLERANCE,
        err_msg="the shifted divergence",
    )
    step = _RELATIVE_STEP * shifts
    slopes = (family.divergence(means, others + step) - family.divergence(means, others - step)) / (2 * step)
    message = "in an exponential family, ∂d(x, y)/∂y must be (y − x)/V(y)"
    np.testing.assert_allclose(
        slopes, shifts / family.compute_variance(others), _DERIVATIVE_TOLERANCE, err_msg=message
    )
    slopes = (family.compute_variance(others + step) - family.compute_variance(others - step)) / (2 * step)
    expected = [family.kernel.compute_variance_slope(other) for other in others]
    np.testing.assert_allclose(
        slopes, expected, _DERIVATIVE_TOLERANCE, _DERIVATIVE_TOLERANCE, err_msg="the variance slope"
    )
    for arm, (mean, other) in enumerate(zip(means, others, strict=True)):
        low, high = family.kernel.compute_confidence_interval(
            arm, mean, divergences[arm] * (1 + _ROUNDING_TOLERANCE)
        )
        if not low <= other <= high:
            raise AssertionError(f"the confidence interval ({low}, {high}) around {mean} excludes {other}")


def _check_transportation_cost(family: OneParameterFamily, means: Floats, weights: Floats) -> None:
    leader, challenger = int(means.argmax()), int(means.argmin())
    cost, _ = family.kernel.compute_transportation_cost(
        leader, challenger, means, weights, float(np.ptp(means))
    )
    grid = np.linspace(means[challenger], means[leader], _GRID_SIZE)[:, np.newaxis]
    costs = (weights * family.divergence(means, grid))[:, [leader, challenger]].sum(axis=1)
    np.testing.assert_allclose(cost, costs.min(), _GRID_TOLERANCE, err_msg="the transportation cost")
