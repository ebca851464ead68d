from collections.abc import Iterator
from fractions import Fraction
from typing import cast

from sympy import Rational, log

from ....bounds import Gaussian, OneParameterFamily
from ...evidence.symbolic import (
    MEAN,
    OTHER,
    ROUNDING_TOLERANCE,
    SIGMA,
    derive_divergence,
    derive_variance,
    is_close,
    is_zero,
)
from ...exact.families import create_exact_arms
from ...ledger import Step, Work, claim, statement

_MEAN_PAIRS = [(0.3, 0.7), (0.5, 0.5 + 1e-12), (1e-9, 0.999), (1 - 1e-12, 1e-30), (1e-20, 1.01e-20)]


@claim(
    Work.TSTAR,
    "basics",
    says="""The divergence d(x, y) is (x − y)²/(2σ²) for Gaussians, x ln(x/y) + (1 − x) ln((1 − x)/(1 − y))
    for Bernoulli, x ln(x/y) + y − x for Poisson and x/y − 1 − ln(x/y) for exponential rewards. Its slope in y
    is (y − x)/V(y), where V is the variance.""",
    evidence="symbolic",
    method="""Sympy integrates or sums each density. The solvers' floating-point code and the verifier's
    intervals are both compared with the result, at means that are far apart, tiny, and 1e-12 apart.""",
)
def check(seed: int) -> Iterator[Step]:
    x = MEAN
    y = OTHER
    formulas = {
        "gaussian": (x - y) ** 2 / (2 * SIGMA**2),
        "bernoulli": x * log(x / y) + (1 - x) * log((1 - x) / (1 - y)),
        "poisson": x * log(x / y) + y - x,
        "exponential": x / y - 1 - log(x / y),
    }
    for name, formula in formulas.items():
        derived = derive_divergence(name)
        yield statement(is_zero(derived - formula), f"{name}: the density gives the formula")
        yield statement(
            is_zero(derived.diff(y) - (y - x) / derive_variance(name).subs(x, y)), f"{name}: and that slope"
        )
        family = (
            Gaussian(3)
            if name == "gaussian"
            else cast(OneParameterFamily, OneParameterFamily.by_name[name]())
        )
        solvers_agree = verifier_encloses = True
        for mean, other in _MEAN_PAIRS:
            value = derived.subs({x: Rational(mean), y: Rational(other), SIGMA: 3})
            solvers_agree &= is_close(family.divergence(mean, other), value, ROUNDING_TOLERANCE)
            low, high = create_exact_arms(family, 1)[0].enclose_divergence(Fraction(mean), Fraction(other))
            verifier_encloses &= bool(Rational(low) <= value <= Rational(high))
        yield statement(
            solvers_agree and verifier_encloses,
            f"{name}: the solvers agree to 1e-14, and the verifier encloses it",
        )
