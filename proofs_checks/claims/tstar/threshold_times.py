from collections.abc import Iterator

import sympy
from sympy import Rational

from ....bounds import AnyLowArm, Bandit, MinimumThreshold, characteristic_time
from ...evidence.symbolic import is_close, is_positive, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "oracles",
    says="""Let dₐ = d(μₐ, γ). Showing that every arm is above a threshold γ takes Σ 1/dₐ, with weights ∝
    1/dₐ. Showing that arm a is below it takes 1/dₐ, and that some arm is takes the least of those, with all
    the weight on that arm.""",
    evidence="symbolic",
    method="""For three arms with symbolic divergences, sympy finds weights and a mixture with the same value.
    The oracles of both threshold queries are compared with the formulas.""",
)
def check(seed: int) -> Iterator[Step]:
    rates, weights, gaps = (sympy.symbols(names, positive=True) for names in ("d:3", "w:3", "lead:2"))
    time = sum(1 / rate for rate in rates)
    equalized = sympy.solve(
        [sum(weights) - 1, *(w * d - 1 / time for w, d in zip(weights, rates, strict=True))], weights
    )
    yield statement(
        all(is_zero(equalized[w] * d * time - 1) for w, d in zip(weights, rates, strict=True)),
        "all high: shares ∝ 1/dₐ give each arm the value 1/Σ(1/dₐ), as weights and as a mixture",
    )
    best = rates[0] + sum(gaps)
    cost = weights[0] * best + weights[1] * (best - gaps[0]) + weights[2] * (best - gaps[1])
    yield statement(
        is_positive(best * sum(weights) - cost), "some low: weight on a less clear arm only lowers Σ wₐdₐ"
    )
    times = [2 / Rational(mean) ** 2 for mean in (1, 2, 3)]
    high = Bandit([1, 2, 3])
    low = Bandit([-1, -2, 3])
    for query in (MinimumThreshold(0), AnyLowArm(0)):
        high_time, low_time = (characteristic_time(bandit, query).time for bandit in (high, low))
        yield statement(
            is_close(high_time, sum(times)) and is_close(low_time, min(times[:2])),
            f"{query.kind}: the oracle gives {high_time:.6g} and {low_time:.6g}, as the formulas do",
        )
