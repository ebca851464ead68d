"""The error probability δ, held as L = ln(1/δ) so that it never underflows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .array_types import FloatOrArray, Floats
from .validation import to_float_array, unwrap_scalar, validate_range

MIN_LOG_DELTA = -1e6
_MIN_ACCURATE_PROBABILITY = 1e-300  # Doubles lose precision soon below this, and p/q overflows.
_LOG_2 = math.log(2)
_LOG_2_ROUNDING = 2.3190468138462996e-17  # ln 2 − _LOG_2


def compute_log_inverse_delta(delta: ArrayLike | None, log_delta: ArrayLike | None) -> Floats:
    """Return L = ln(1/δ) from whichever argument is not None, with the same shape."""
    if (delta is None) == (log_delta is None):
        raise ValueError("give exactly one of delta and log_delta")
    if delta is None:
        requirement = f"ln δ must lie in [{MIN_LOG_DELTA:g}, ln ½), so that 0 < δ < ½"
        max_log_delta = math.nextafter(-_LOG_2, -1)
        log_deltas = to_float_array("log_delta", log_delta)
        return np.asarray(-validate_range("log_delta", log_deltas, MIN_LOG_DELTA, max_log_delta, requirement))
    deltas = to_float_array("delta", delta)
    requirement = "δ must lie strictly between 0 and ½"
    if (confidences := deltas[(deltas > 0.5) & (deltas < 1)]).size:
        requirement += (
            ": δ is the error probability, not the confidence. "
            f"For {100 * confidences[0]:g}% confidence use delta = {1 - confidences[0]:.6g}"
        )
    return np.asarray(
        -np.log(validate_range("delta", deltas, math.ulp(0), math.nextafter(0.5, 0), requirement))
    )


def kl_factor(delta: ArrayLike | None = None, *, log_delta: ArrayLike | None = None) -> FloatOrArray:
    """Return kl(δ, 1 − δ) = (1 − 2δ) ln((1 − δ)/δ), the factor that turns T* into a bound on E[τ].

    Parameters
    ----------
    delta, log_delta : array_like
        The error probability δ, or ln δ. Pass exactly one.

    Returns
    -------
    float or ndarray
        The factor, with the shape of δ.
    """
    log_inverse_delta = compute_log_inverse_delta(delta, log_delta)
    if delta is None:
        margin = -np.expm1((_LOG_2 - log_inverse_delta) + _LOG_2_ROUNDING)
    else:
        margin = 1 - 2 * np.asarray(delta, dtype=float)
    # Near ½ the two logarithms cancel, and 2 artanh(1 − 2δ) is the same quantity.
    log_odds = np.where(
        margin < 0.5,
        2 * np.arctanh(np.minimum(margin, 0.5)),
        log_inverse_delta + np.log1p(-np.exp(-log_inverse_delta)),
    )
    return unwrap_scalar(margin * log_odds)


def compute_binary_divergence(log_p: Floats, log_q: Floats) -> Floats:
    """Return kl(p, q) where p > q, and 0 elsewhere. Logarithms let q be as small as exp(−1e6)."""
    from .families import Bernoulli

    p, q = np.exp(np.minimum(log_p, 0)), np.exp(np.minimum(log_q, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        tiny_q_limit = p * (log_p - log_q) + np.where(p < 1, (1 - p) * np.log1p(-p), 0)
    return np.where(
        p > q, np.where(q > _MIN_ACCURATE_PROBABILITY, Bernoulli().divergence(p, q), tiny_q_limit), 0
    )
