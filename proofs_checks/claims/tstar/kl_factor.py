from collections.abc import Iterator

import sympy
from sympy import Rational, exp, log

from ....bounds import kl_factor
from ...evidence.symbolic import ROUNDING_TOLERANCE, compute_kl, is_close, is_positive, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "basics",
    says="""kl(δ, 1 − δ) = (1 − 2δ) ln((1 − δ)/δ). Its ratio to ln(1/δ) tends to 1, and it is never below
    ln(1/(2.4δ)).""",
    evidence="symbolic",
    method="""Sympy checks the identity and the limit. For the inequality, the difference of the two sides is
    convex, so it lies above its tangent at δ = 0.324, and that tangent is positive on all of [0, 1].""",
)
def check(seed: int) -> Iterator[Step]:
    delta = sympy.Symbol("delta", positive=True)
    factor = compute_kl(delta, 1 - delta)
    yield statement(
        is_zero(factor - (1 - 2 * delta) * log((1 - delta) / delta)), "the closed form is the divergence"
    )
    yield statement(sympy.limit(factor / log(1 / delta), delta, 0) == 1, "its ratio to ln(1/δ) tends to 1")
    excess = factor + log(Rational(12, 5) * delta)
    tangent_point = Rational(324, 1000)
    yield statement(is_positive(excess.diff(delta, 2), delta), "kl − ln(1/(2.4δ)) is convex on (0, 1)")
    tangent_minimum = min(
        (excess + excess.diff(delta) * (end - delta)).subs(delta, tangent_point) for end in (0, 1)
    )
    yield statement(tangent_minimum > 0, f"its tangent is at least {tangent_minimum.n(3)} > 0")
    agrees_when_small = is_close(
        kl_factor(log_delta=-1e6), factor.subs(delta, exp(-(10**6))), ROUNDING_TOLERANCE
    )
    agrees_elsewhere = all(
        is_close(kl_factor(value), factor.subs(delta, Rational(value)), ROUNDING_TOLERANCE)
        for value in (0.05, 0.5 - 1e-12)
    )
    yield statement(
        agrees_when_small and agrees_elsewhere,
        "`kl_factor` agrees to 1e-14, from δ = exp(−1e6) to 1e-12 below ½",
    )
