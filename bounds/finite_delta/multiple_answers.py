"""Bounds at a finite δ where m ≥ 2 answers are correct, and T* kl(δ, 1 − δ) is false."""

from collections.abc import Callable, Iterable

import numpy as np

from ..array_types import Floats, Integers
from ..certificate import Mixture
from ..delta import compute_binary_divergence
from ..families import Family, OneParameterFamily
from ..oracle.solution import AnswerSolution

LIKELIEST_ANSWER = "m correct answers: T* kl((1 − δ)/m, δ)"
MARTINGALE = "m correct answers: martingale bound"
TRIVIAL_BOUND = "m correct answers: 0, since δ ≥ 1/(m + 1)"
METHODS = (LIKELIEST_ANSWER, MARTINGALE, TRIVIAL_BOUND)

# If V·T*, which is 2 for Gaussian rewards, exceeds this value, compute V from the certificate's mixtures.
_REFINEMENT_THRESHOLD = 8
_MAX_REFINEMENT_SIZE = 1_000_000  # correct answers times arms
_TIME_TOLERANCE = 1e-12  # covers the rounding between two solves of one answer's time
_MIDPOINT_THRESHOLD = 1e-5  # Below this relative change of variance, the midpoint rule is within 1e-10.
_VARIANCE_MARGIN = 1e-9  # covers the error of either formula for the slope


def compute_multiple_answer_bound(
    time: Floats, answer_counts: Floats, variance: Floats, log_inverse_delta: Floats
) -> tuple[Floats, Integers]:
    """Return the larger of two bounds, and its index in `METHODS`.

    Both start from p = (1 − δ)/m, a lower bound on the probability of the likeliest correct answer.
    """
    log_probability = np.log1p(-np.exp(-log_inverse_delta)) - np.log(answer_counts)
    is_informative = log_probability > -log_inverse_delta
    with np.errstate(all="ignore"):
        likeliest_bound = time * compute_binary_divergence(log_probability, -log_inverse_delta)
        # The root of E[τ]/T* + √((m − 1) V E[τ]) = b, written without a difference of square roots.
        required_information = -np.expm1(-log_inverse_delta) * (log_probability + log_inverse_delta)
        noise_term = (answer_counts - 1) * variance * time / 4
        martingale_bound = (
            time
            * (required_information / (np.sqrt(required_information + noise_term) + np.sqrt(noise_term))) ** 2
        )
    value = np.where(is_informative, np.fmax(likeliest_bound, martingale_bound), 0)
    return value, np.where(is_informative, martingale_bound > likeliest_bound, 2)


def compute_ratio_variance(
    family: Family,
    means: Floats,
    time: Floats,
    answer_counts: Floats,
    solve_all_answers: Callable[[int], Iterable[AnswerSolution]],
) -> Floats:
    """Return V, which bounds the variance of one pull's log-likelihood ratio, averaged over a mixture.

    The bound covers every arm and correct answer. d is convex in θ, so a mixture's mean θ is within a
    divergence 1/T* of the truth on every arm, which bounds V in closed form. That is loose near an end of the
    family's range, where `solve_all_answers(row)` supplies the mixtures themselves.
    """
    if not isinstance(family, OneParameterFamily):
        return np.full(len(time), np.inf)
    with np.errstate(all="ignore"):
        scaled_constant = family.compute_bernstein_constant(means).max(axis=1) / time
        variance = (scaled_constant + np.sqrt(scaled_constant**2 + 8 / time)) ** 2 / 4
        should_refine = (variance * time > _REFINEMENT_THRESHOLD) & (
            answer_counts * means.shape[1] <= _MAX_REFINEMENT_SIZE
        )
    for row in np.flatnonzero(should_refine).tolist():
        solutions = list(solve_all_answers(row))
        if all(solution.low >= time[row] * (1 - _TIME_TOLERANCE) for solution in solutions):
            mixture_variance = max(
                _compute_mixture_variance(family, means[row], solution.mixture) for solution in solutions
            )
            variance[row] = min(variance[row], mixture_variance)
    return variance


def _compute_mixture_variance(family: OneParameterFamily, means: Floats, mixture: Mixture) -> float:
    # The log ratio is linear in the reward, with slope θ(μ) − θ(λ). A reward that cannot vary adds nothing.
    if not len(mixture.arms):
        return 0.0
    true_means = means[mixture.arms]
    arms, arm_indices = np.unique(mixture.arms, return_inverse=True)
    alternative_means = mixture.anchors + mixture.shifts
    masses = mixture.masses[mixture.owners]
    shifts = (mixture.anchors - true_means) + mixture.shifts
    variances = family.compute_variance([true_means, true_means + shifts / 2, alternative_means])
    with np.errstate(invalid="ignore", divide="ignore"):
        # For close means the difference of θ cancels, and the midpoint rule on θ′ = 1/variance does not.
        is_close = np.ptp(variances, axis=0) < _MIDPOINT_THRESHOLD * variances[0]
        slopes = np.where(
            is_close,
            -shifts / variances[1],
            family.compute_natural_parameter(true_means)
            - family.compute_natural_parameter(alternative_means),
        )
        slopes = np.where((masses > 0) & (variances[0] > 0), masses * slopes, 0)
    return float((family.compute_variance(means[arms]) * np.bincount(arm_indices, slopes) ** 2).max()) * (
        1 + _VARIANCE_MARGIN
    )
