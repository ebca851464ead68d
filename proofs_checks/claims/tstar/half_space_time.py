from collections.abc import Iterator

import sympy

from ....bounds import AnyHalfSpace, Bandit, Gaussian, characteristic_time
from ...evidence.symbolic import is_close, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "oracles",
    says="""For Gaussians, finding the side of a hyperplane with normal u takes 2 (Σ σₐ |uₐ|)²/⟨u, μ⟩², with
    weights ∝ σₐ |uₐ|.""",
    evidence="symbolic",
    method="""For three arms, sympy solves for the closest point of the hyperplane at those weights, and finds
    that its divergence is the same on all arms, so it is an optimal mixture too. Reflecting an arm changes
    the sign of uₐ and nothing else.""",
)
def check(seed: int) -> Iterator[Step]:
    normal = sympy.symbols("u:3", positive=True)
    sigmas = sympy.symbols("sigma:3", positive=True)
    shifts = sympy.symbols("shift:3")
    offset, multiplier = sympy.symbols("offset multiplier")
    weights = list(map(sympy.Mul, normal, sigmas, strict=True))
    arm_divergences = [shift**2 / (2 * sigma**2) for shift, sigma in zip(shifts, sigmas, strict=True)]
    lagrangian = sum(map(sympy.Mul, weights, arm_divergences, strict=True)) + multiplier * (
        offset + sum(map(sympy.Mul, normal, shifts, strict=True))
    )
    closest = sympy.solve(
        [sympy.diff(lagrangian, variable) for variable in (*shifts, multiplier)], (*shifts, multiplier)
    )
    time = 2 * sum(weights) ** 2 / offset**2
    yield statement(
        all(is_zero(arm_divergence.subs(closest) * time - 1) for arm_divergence in arm_divergences),
        "the closest point has the divergence 1/T on each arm",
    )
    library_value = characteristic_time(Bandit([3, 1, 2], Gaussian([1, 2, 3])), AnyHalfSpace([2, -1, 4])).time
    expected = time.subs(dict(zip((*normal, *sigmas, offset), (2, 1, 4, 1, 2, 3, 13), strict=True)))
    yield statement(
        is_close(library_value, expected), f"the oracle gives {library_value:.10g}, which is {expected}"
    )
