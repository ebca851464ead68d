"""The function kl⁺(·, δ) on the right of each constraint, its tangents, and the value of a dual solution."""

import math
from typing import NamedTuple

from ...jit.decorators import register_function
from ...validation import MACHINE_EPSILON

_TERM_ERROR = 1e-12  # covers the relative error of a divergence, and of exp at arguments down to −745
_MAX_EXPONENT = 40.0  # Beyond this, ln(1 + eˣ) equals x in doubles.


class Confidence(NamedTuple):
    """δ, and the quantities that depend only on it."""

    log_inverse_delta: float
    delta: float
    success: float  # 1 − δ
    log_odds: float  # ln((1 − δ)/δ). Twice this is the slope of kl⁺ at 1 − δ.


@register_function
def create_confidence(log_inverse_delta: float) -> Confidence:
    """Round δ up, since an algorithm that is δ-correct is so for any larger δ."""
    rounded = log_inverse_delta * (1 - 2 * MACHINE_EPSILON)
    delta = math.exp(-rounded)
    return Confidence(rounded, delta, -math.expm1(-rounded), max(rounded + math.log1p(-delta), 0.0))


@register_function
def compute_information(confidence: Confidence, probability: float) -> float:
    """Return kl⁺(probability, δ)."""
    if probability <= confidence.delta:
        return 0.0
    information = probability * (math.log(probability) + confidence.log_inverse_delta)
    if probability < 1:
        information += (1 - probability) * math.log((1 - probability) / confidence.success)
    return max(information, 0.0)


@register_function
def compute_slope(confidence: Confidence, probability: float) -> float:
    """Return the derivative of kl⁺ at `probability`, or at 1 − δ if that is smaller."""
    if probability <= confidence.delta:
        return 0.0
    if probability >= confidence.success:
        return 2 * confidence.log_odds
    log_odds = math.log(probability / (1 - probability))
    return max(confidence.log_odds + min(log_odds, confidence.log_odds), 0.0)


@register_function
def compute_conjugate(confidence: Confidence, slope: float) -> float:
    """Return ψ(g) = ln(1 − δ + δ eᵍ). For g ≥ 0 and every x, kl⁺(x, δ) ≥ g x − ψ(g)."""
    exponent = slope - confidence.log_inverse_delta
    if exponent > _MAX_EXPONENT:
        return exponent
    return math.log1p(-math.exp(exponent) * math.expm1(-slope))


@register_function
def compute_dual_value(
    confidence: Confidence, coverage: float, penalty: float, load: float, term_count: int
) -> float:
    """Return ((1 − δ)·coverage − penalty)/load, rounded down.

    These are minᵢ Σ y g, Σ y ψ(g) and maxₐ Σ y d, which are sums of at most `term_count` nonnegative terms.
    """
    margin = _TERM_ERROR + 2 * term_count * MACHINE_EPSILON
    numerator = confidence.success * coverage * (1 - margin) - penalty * (1 + margin)
    if not (0 < numerator < math.inf and load >= 0):
        return 0.0
    return numerator / (load * (1 + margin)) if load > 0 else math.inf
