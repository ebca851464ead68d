from collections.abc import Iterator
from itertools import product

import sympy
from sympy import Rational, log

from ....bounds import lower_bound
from ...evidence.example_models import WALD_MODEL
from ...evidence.reference_procedures import evaluate_wald_test
from ...evidence.symbolic import compute_kl, is_close, is_positive, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "bounds",
    says="""With one correct answer, a δ-PAC algorithm has Σₐ E[Nₐ] d(μₐ, λₐ) ≥ kl(δ, 1 − δ) for each
    alternative λ, in every context. So E[τ] ≥ T* kl(δ, 1 − δ), and no larger factor holds at every δ.""",
    evidence="symbolic",
    method="""This is the argument of Kaufmann, Cappé and Garivier (2016), which both sources build on. Sympy
    checks its two steps: the chain rule, for an adaptive strategy on arms with any Bernoulli means, and the
    convexity behind the data-processing inequality. Wald's tests then meet the bound exactly.""",
)
def check(seed: int) -> Iterator[Step]:
    true_means = sympy.symbols("mu:2", positive=True)
    other_means = sympy.symbols("lambda:2", positive=True)
    # Pull arm 0, and after a success arm 1. A history is its rewards.
    histories = [(0,), *product([1], [0, 1])]
    probabilities = [
        [
            sympy.prod(means[arm] if reward else 1 - means[arm] for arm, reward in enumerate(history))
            for means in (true_means, other_means)
        ]
        for history in histories
    ]
    arm_divergences = list(map(compute_kl, true_means, other_means, strict=True))
    evidence = arm_divergences[0] + true_means[0] * arm_divergences[1]
    yield statement(
        is_zero(sum(p * log(p / q) for p, q in probabilities) - evidence), "KL of the histories = Σ E[Nₐ] d"
    )
    p = sympy.Symbol("p", positive=True)
    yield statement(
        is_positive((p * log(p)).diff(p, 2)), "p ln p is convex, so no event has a larger KL than that"
    )
    time = 1 / compute_kl(Rational(2, 3), Rational(1, 3))
    for delta, pulls in map(evaluate_wald_test, (1, 3, 7)):
        attained = is_zero(time * compute_kl(delta, 1 - delta) - pulls)
        matches_library = is_close(lower_bound(WALD_MODEL.instance(0), delta=float(delta)).value, pulls)
        yield statement(
            attained and matches_library, f"at δ = {delta}, the bound and Wald's E[τ] are both {pulls}"
        )
