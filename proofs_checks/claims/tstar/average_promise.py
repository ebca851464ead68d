from collections.abc import Iterator
from itertools import product

import sympy
from sympy import Rational, log

from ....bounds import lower_bound
from ...evidence.example_models import WALD_MODEL
from ...evidence.reference_procedures import evaluate_wald_test
from ...evidence.symbolic import compute_kl, is_close, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "bounds",
    says="""If the error in each state is at most δ on average over contexts, and each state has one best arm
    whatever the context, then on that average Σₐ E[Nₐ] d(μₐ,ₛ, μₐ,ₛ′) ≥ kl(δ, 1 − δ) − KL(p(X given s) ‖ p(X
    given s′)).""",
    evidence="symbolic",
    method="""The context is then part of the history, and sympy checks that it adds its own divergence to the
    chain rule of `change-of-measure`. Wald's test, started from a context that is worth one pull, meets the
    bound exactly.""",
)
def check(seed: int) -> Iterator[Step]:
    context_rates = sympy.symbols("c:2", positive=True)  # p(x = 1 | s)
    means = [sympy.symbols(f"mu{state}_:2", positive=True) for state in (0, 1)]
    # The context x chooses the arm, which is pulled once. A history is (x, reward).
    history_probabilities = [
        [
            (context_rates[s] if x else 1 - context_rates[s]) * (means[s][x] if reward else 1 - means[s][x])
            for s in (0, 1)
        ]
        for x, reward in product([0, 1], repeat=2)
    ]
    history_divergence = sum(p * log(p / q) for p, q in history_probabilities)
    arm_divergences = list(map(compute_kl, *means, strict=True))
    evidence = (1 - context_rates[0]) * arm_divergences[0] + context_rates[0] * arm_divergences[1]
    yield statement(
        is_zero(history_divergence - evidence - compute_kl(*context_rates)),
        "KL of the histories = the context's KL + Σ E[Nₐ] d",
    )
    instance = WALD_MODEL.replace(context=WALD_MODEL.means).instance(0)
    context_accuracy = Rational(2, 3)
    for barrier in (2, 4, 7):
        favorable = evaluate_wald_test(barrier, 1)
        unfavorable = evaluate_wald_test(barrier, -1)
        delta, pulls = (
            context_accuracy * favorable_value + (1 - context_accuracy) * unfavorable_value
            for favorable_value, unfavorable_value in zip(favorable, unfavorable, strict=True)
        )
        bound = lower_bound(instance, delta=float(delta), promise="average").value
        yield statement(
            is_close(bound, pulls), f"at δ = {delta}, the bound {bound:.10g} is Wald's E[τ], {pulls}"
        )
