from collections.abc import Iterator

import sympy

from ....bounds import Bandit, BestArm, Gaussian, characteristic_time
from ...evidence.symbolic import DENSITIES, MEAN, OTHER, derive_divergence, is_close, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "oracles",
    says="""For the ε-best arm, let each challenger's closest alternative cost the leader Aₐ and the
    challenger Bₐ, at relative weight xₐ. If all Aₐ + xₐBₐ equal y and Σ Aₐ/Bₐ = 1, then the weights (1, x)
    and the mixture q ∝ 1/B are both optimal, and T = (1 + Σ x)/y. With ε = 0 that alternative is at the
    weighted mean, and this is Theorem 5 of Garivier and Kaufmann (2016).""",
    evidence="symbolic",
    method="""For three challengers with symbolic costs, sympy finds that the mixture gives all arms the same
    mean divergence and that its lower bound equals the weights' upper bound. It also solves two Gaussian
    arms, and the oracle is compared with that.""",
)
def check(seed: int) -> Iterator[Step]:
    common_cost = sympy.Symbol("y")
    leader_costs = list(sympy.symbols("A:2"))
    challenger_costs = sympy.symbols("B:3")
    # The last Aₐ follows from Σ Aₐ/Bₐ = 1.
    partial_sum = sum(a / b for a, b in zip(leader_costs, challenger_costs[:2], strict=True))
    leader_costs.append(challenger_costs[2] * (1 - partial_sum))
    weights = [(common_cost - a) / b for a, b in zip(leader_costs, challenger_costs, strict=True)]
    normalizer = sum(1 / b for b in challenger_costs)
    masses = [1 / b / normalizer for b in challenger_costs]
    arm_divergences = [
        sum(map(sympy.Mul, masses, leader_costs, strict=True)),
        *map(sympy.Mul, masses, challenger_costs, strict=True),
    ]
    yield statement(
        all(
            is_zero(arm_divergence * (1 + sum(weights)) / common_cost - 1)
            for arm_divergence in arm_divergences
        ),
        "the mixture gives every arm the mean divergence y/(1 + Σ x), the rate of the weights",
    )
    leader_mean, challenger_mean, weight, first_sigma, second_sigma, gap, shift = sympy.symbols(
        "leader challenger w s1 s2 gap shift", positive=True
    )
    for name in DENSITIES:
        divergence = derive_divergence(name)
        cost = divergence.subs(MEAN, leader_mean) + weight * divergence.subs(MEAN, challenger_mean)
        slope = cost.diff(OTHER).subs(OTHER, (leader_mean + weight * challenger_mean) / (1 + weight))
        yield statement(is_zero(slope), f"{name}: with ε = 0, the cost is stationary at the weighted mean")
    leader_cost = weight * shift**2 / (2 * first_sigma**2)
    cost = leader_cost + (1 - weight) * (gap - shift) ** 2 / (2 * second_sigma**2)
    saddle = {
        weight: first_sigma / (first_sigma + second_sigma),
        shift: gap * first_sigma / (first_sigma + second_sigma),
    }
    time = 2 * (first_sigma + second_sigma) ** 2 / gap**2
    yield statement(
        all(is_zero(term.subs(saddle)) for term in (cost.diff(weight), cost.diff(shift), cost - 1 / time)),
        "two Gaussian arms have a saddle point at w ∝ σ, with T = 2(σ₁ + σ₂)²/(Δ + ε)²",
    )
    library_value = characteristic_time(Bandit([1, 0], Gaussian([1, 3])), BestArm(0.5)).time
    yield statement(
        is_close(library_value, time.subs({first_sigma: 1, second_sigma: 3, gap: 1.5})),
        f"the oracle gives {library_value:.10g}",
    )
