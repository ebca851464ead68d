from collections.abc import Iterator

import numpy as np
import sympy
from sympy import I, exp, oo, pi

from ....algorithms.stopping.e_value.prior import (
    COARSE_SPACING,
    MAX_LEVEL,
    RATIO_WIDTH,
    SCALE_WIDTH,
    get_lattice,
)
from ...evidence.symbolic import Expression, is_close, is_zero
from ...formulas.symbol_values import to_rational
from ...ledger import Step, Work, claim, statement, support


@claim(
    Work.TSTAR,
    "stopping rules",
    says="The atoms in the prior of `EValueStop` have a total mass below 1, for one arm and for a pair.",
    evidence="symbolic",
    method="""A mass is the lattice's spacing times a density. Sympy finds that density's Fourier transform
    from its residue. Poisson's summation formula then bounds the sum over any lattice, and the coarsest
    lattice has the largest bound.""",
)
def check(seed: int) -> Iterator[Step]:
    value, frequency = sympy.symbols("y omega", positive=True)
    density: Expression = 2 / pi / (1 + value**2) ** 2
    point = sympy.Symbol("z")
    residue = (2 / pi * exp(I * frequency * point) / (point + I) ** 2).diff(point).subs(point, I)
    yield support(
        is_zero(2 * pi * I * residue - (1 + frequency) * exp(-frequency))
        and sympy.integrate(density, (value, 0, oo)) == sympy.S.Half,
        "the density of width 1 has the transform (1 + ω) exp(−ω)",
    )
    coarse = get_lattice(0)
    expected_mass = (
        coarse.mass * coarse.spacing / SCALE_WIDTH * density.subs(value, coarse.spacing / SCALE_WIDTH)
    )
    yield support(is_close(coarse.compute_mass(1), expected_mass), "the code's masses use that density")
    bound = sum(to_rational(get_lattice(level).mass) for level in range(MAX_LEVEL + 1))
    for width in SCALE_WIDTH, RATIO_WIDTH:
        # (1 + kω) exp(−kω) is at most q^k, where q is its value at k = 1.
        first_frequency = 2 * pi * to_rational(width) / to_rational(COARSE_SPACING)
        ratio = (1 + first_frequency) * exp(-first_frequency)
        bound *= 1 + 2 * ratio / (1 - ratio)
    yield statement(bound < 1, f"the total mass is at most {np.ceil(1e4 * float(bound)) / 1e4}")
