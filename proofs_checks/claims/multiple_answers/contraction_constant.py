from collections.abc import Iterator

import sympy

from ...evidence.symbolic import compute_kl, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.SLIDES,
    "part 5, rethinking the lower bound",
    says="With several correct answers, the usual contraction argument gives the wrong leading constant.",
    evidence="symbolic",
    method="""With m correct answers the likeliest may have a probability of only (1 − δ)/m, and contraction
    on that event gives T* kl((1 − δ)/m, δ). Sympy finds its constant to be T*/m, where
    `several-answers-limit` has T*.""",
)
def check(seed: int) -> Iterator[Step]:
    delta, other_answer_count = sympy.symbols("delta others", positive=True)
    constant = sympy.limit(
        compute_kl((1 - delta) / (1 + other_answer_count), delta) / sympy.log(1 / delta), delta, 0
    )
    yield statement(
        is_zero(constant - 1 / (1 + other_answer_count)), "kl((1 − δ)/m, δ)/ln(1/δ) → 1/m, which is below 1"
    )
