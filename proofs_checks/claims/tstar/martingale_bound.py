from collections.abc import Iterator

import sympy
from sympy import log, sqrt

from ....bounds import characteristic_time, lower_bound
from ...evidence.example_models import TWO_ANSWER_MODEL
from ...evidence.reference_procedures import compute_sign_error
from ...evidence.symbolic import (
    DENSITIES,
    MEAN,
    OTHER,
    derive_divergence,
    derive_variance,
    is_close,
    is_positive,
    is_zero,
)
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "bounds",
    says="""With m correct answers, b = (1 − δ) ln((1 − δ)/(mδ)) > 0, and V a bound on the variance of one
    pull's log-likelihood ratio averaged over an answer's mixture, E[τ]/T* + √((m − 1) V E[τ]) ≥ b. For
    Gaussians this gives E[τ] ≥ T* (√(b + h) − √h)², with h = (m − 1)/2.""",
    evidence="symbolic",
    method="""On the event of answer i, of probability pᵢ, the averaged log ratio contributes at least pᵢ
    ln(pᵢ/δ). It is a drift of at most τ/T* plus a martingale, whose covariance with the event the
    Cauchy–Schwarz inequality limits. Sympy checks the algebra of each step, but not the probability that
    joins them. The bound is also compared with tests of fixed length, which it nearly meets.""",
)
def check(seed: int) -> Iterator[Step]:
    p, delta, m, b, h = sympy.symbols("p delta m b h", positive=True)
    yield statement(
        is_positive((p * log(p / delta)).diff(p, 2)),
        "p ln(p/δ) is convex, so equal probabilities are the worst",
    )
    yield statement(
        is_zero(m - 1 - p * (m - p) - (1 - p) * (m - 1 - p)),
        "for probabilities that sum to P ≤ 1, (Σ √(pᵢ(1 − pᵢ)))² ≤ P(m − P) = m − 1 − (1 − P)(m − 1 − P)",
    )
    density = DENSITIES["gaussian"]
    slope = (log(density.formula) - log(density.formula.subs(MEAN, OTHER))).diff(density.reward)
    yield statement(
        is_zero(slope**2 * derive_variance("gaussian") - 2 * derive_divergence("gaussian")),
        "a Gaussian log ratio has variance 2d, so V ≤ 2/T*",
    )
    root = sqrt(b + h) - sqrt(h)
    yield statement(is_zero(root**2 + 2 * sqrt(h) * root - b), "(√(b + h) − √h)² solves x + 2√(hx) = b")
    instance = TWO_ANSWER_MODEL.instance(0)
    for pulls in (30, 1000, 10**5):
        error = compute_sign_error(pulls).n(30)
        values = {b: (1 - error) * log((1 - error) / (2 * error)), h: sympy.S.Half}
        bound = characteristic_time(instance).time * root.subs(values) ** 2
        library_value = lower_bound(instance, log_delta=float(log(error))).value
        yield statement(
            bound <= pulls and is_close(library_value, bound),
            f"it is {library_value:.6g} ≤ {pulls} pulls taken",
        )
