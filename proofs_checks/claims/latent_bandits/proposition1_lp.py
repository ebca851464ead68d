from collections.abc import Iterator
from typing import Any

import sympy
from sympy import Matrix, Rational, ones
from sympy.solvers.simplex import linprog

from ....bounds import LatentModel, characteristic_time
from ...evidence.symbolic import is_close, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.LATENT,
    "appendix A.1, equations 16 to 19",
    says="""With γₐ = E[Nₐ]/kl(δ, 1 − δ), minimizing E[τ] under the lemma's constraints is the LP of
    Proposition 1. We add that its dual is a mixture of the alternatives, and that without ρ its value is
    T*.""",
    evidence="symbolic",
    method="""The substitution and the duality gap are expanded for a table of symbols. The primal, the dual
    and the library are then compared on one model, in rationals.""",
)
def check(seed: int) -> Iterator[Step]:
    table: Any = Matrix(2, 3, sympy.symbols("d:2:3", positive=True))
    gamma, duals, rho = (Matrix(sympy.symbols(names, real=True)) for names in ("gamma:3", "y:2", "rho:2"))
    factor = sympy.Symbol("kl", positive=True)
    pulls = factor * gamma
    right_hand_sides = ones(2, 1) - rho / factor
    lemma = table * pulls + rho - factor * ones(2, 1)
    slack = table * gamma - right_hand_sides
    yield statement(
        all(map(is_zero, lemma - factor * slack)), "each of the lemma's constraints is kl times the LP's"
    )
    gap = gamma.dot(ones(3, 1)) - duals.dot(right_hand_sides)
    yield statement(
        is_zero(gap - duals.dot(slack) - gamma.dot(ones(3, 1) - table.T * duals)),
        "primal − dual = duals · primal slack + γ · dual slack, so a feasible dual is a lower bound",
    )
    means = [[3, 1, 0], [1, 2, 0], [2, 1, 3], [2, 3, 1]]
    table = Matrix(
        [[Rational((x - y) ** 2, 2) for x, y in zip(means[0], row, strict=True)] for row in means[1:]]
    )
    primal = linprog(ones(1, 3), -table, -ones(3, 1))[0]
    dual = -linprog(-ones(1, 3), table.T, ones(3, 1))[0]
    time = characteristic_time(LatentModel(means).instance(0)).time
    yield statement(
        primal == dual and is_close(time, primal), f"primal {primal} = dual {dual} = T* {time:.10g}"
    )
