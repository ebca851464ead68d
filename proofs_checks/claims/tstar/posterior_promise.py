from collections.abc import Iterator

import sympy
from sympy import log

from ....bounds import lower_bound
from ...evidence.example_models import WALD_MODEL
from ...evidence.reference_procedures import evaluate_wald_test
from ...evidence.symbolic import compute_kl, is_close, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "bounds",
    says="""Suppose that the answer has posterior 1 − δ or more at every stop. Let π be the posterior given
    the context, G the states that share the best arm of s, and o = δ/(1 − δ). Then Σₐ E[Nₐ] d(μₐ,ₛ, μₐ,ₛ′) ≥
    kl(1 − e, f) wherever 1 − e > f, with e = o (1 − π(G))/πₛ and f = o π(G)/πₛ′. For G = {s} this is ln(1/δ)
    − ρ − ln(p(s)/p(s′)) + o(1).""",
    evidence="symbolic",
    method="""At a stop, the posterior outside the answer is at most o times that inside, which limits the
    error in s to e and the probability of its answer in s′ to f. Sympy takes the limit of the result, and it
    is compared with Wald's test from uneven odds. This is the promise that the paper's algorithms keep, and
    the reason that they can beat the δ-PAC bound.""",
)
def check(seed: int) -> Iterator[Step]:
    odds, prior_ratio = sympy.symbols("o r", positive=True)  # prior_ratio = πₛ/πₛ′ for two states
    required_evidence = compute_kl(1 - odds / prior_ratio, odds * prior_ratio)
    remainder = sympy.limit(required_evidence - log((1 + odds) / odds), odds, 0)
    yield statement(is_zero(remainder + log(prior_ratio)), "kl(1 − e, f) − ln(1/δ) → −ln(πₛ/πₛ′)")
    for barrier, start in [(4, 0), (4, 2), (4, -2), (10, 3)]:
        ratio = sympy.Integer(2) ** start
        pulls = evaluate_wald_test(barrier, start).mean_stopping_time
        model = WALD_MODEL.replace(prior=[float(ratio / (1 + ratio)), float(1 / (1 + ratio))])
        library_value = lower_bound(model.instance(0), delta=1 / (1 + 2**barrier), promise="posterior").value
        bound = required_evidence.subs({odds: sympy.Rational(1, 2**barrier), prior_ratio: ratio}) * 3 / log(2)
        yield statement(
            bound <= pulls and is_close(library_value, bound),
            f"from odds of {ratio} to odds of {2**barrier}, it is {library_value:.4g} "
            f"≤ Wald's E[τ], {pulls.n(4)}",
        )
