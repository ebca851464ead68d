from collections.abc import Iterator

import sympy
from sympy import exp, log

from ....bounds import Bandit, BestArm, lower_bound
from ...evidence.symbolic import compute_kl, is_positive, is_zero
from ...ledger import Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.TSTAR,
    "bounds",
    says="""Let each model k have the divergences dₖₐ, and make the correct answers Sₖ wrong. With
    ψ(g) = ln(1 − δ + δ eᵍ) and any y, g ≥ 0, every δ-PAC algorithm has
    E[τ] ≥ ((1 − δ) minᵢ Σ yₖ gₖ − Σ yₖ ψ(gₖ)) / maxₐ Σ yₖ dₖₐ, where the first sum is over the Sₖ that
    contain i.""",
    evidence="symbolic",
    method="""`change-of-measure` bounds Σₐ E[Nₐ] dₖₐ by kl(x, q), where x and q ≤ δ are the probabilities of
    an answer in Sₖ. sympy checks that this is at least g x − ψ(g). The rest is a sum with the multipliers y,
    which `verify` evaluates exactly on one instance.""",
)
def check(seed: int) -> Iterator[Step]:
    x, q, g, growth = sympy.symbols("x q g growth", positive=True)
    normalizer = 1 - q + q * exp(g)
    tilted = q * exp(g) / normalizer
    gap = compute_kl(x, q) - (g * x - log(normalizer))
    # The gap is strictly convex in x, and it and its derivative vanish at the tilted probability.
    yield statement(is_zero(gap.diff(x, 2) - 1 / (x * (1 - x))), "kl(x, q) − g x is convex in x")
    odds = x * (1 - q) / ((1 - x) * q * exp(g))
    yield statement(
        is_zero(exp(gap.diff(x)) - odds) and is_zero(odds.subs(x, tilted) - 1),
        "its minimum is at x = q eᵍ/(1 − q + q eᵍ)",
    )
    yield statement(
        is_zero(exp(gap - x * gap.diff(x)).simplify() - (1 - x) * normalizer / (1 - q))
        and is_zero((1 - tilted) * normalizer / (1 - q) - 1),
        "that minimum is −ln(1 − q + q eᵍ)",
    )
    yield statement(
        is_positive(log(normalizer).diff(q).subs(exp(g), 1 + growth), q),
        "ln(1 − q + q eᵍ) increases in q for g > 0, so q may be replaced by δ",
    )
    bound = lower_bound(Bandit([1, 0.95, 0.9, 0.5, 0.4]), BestArm(0.15), 0.05)
    proven_value = verify(bound).lower_bound
    yield support(
        bound.certificate is not None and proven_value is not None and bool(bound.value <= proven_value),
        f"on (1, 0.95, 0.9, 0.5, 0.4) with ε = 0.15 and δ = 0.05, the multipliers prove {proven_value:.4g}",
    )
