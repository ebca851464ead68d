from collections.abc import Iterator

import sympy
from sympy import log

from ....bounds import characteristic_time, lower_bound
from ...evidence.example_models import TWO_ANSWER_MODEL
from ...evidence.reference_procedures import compute_sign_error
from ...evidence.symbolic import SOLVER_TOLERANCE, compute_kl, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "bounds",
    says="With m correct answers and p = (1 − δ)/m > δ, every δ-PAC algorithm has E[τ] ≥ T* kl(p, δ).",
    evidence="symbolic",
    method="""Some correct answer has a probability of p or more in the true model, and of δ or less in each
    of its alternatives. `change-of-measure` on that event needs kl to be monotone in both, which sympy
    checks. The bound is also compared with tests of fixed length.""",
)
def check(seed: int) -> Iterator[Step]:
    p, q = sympy.symbols("p q", positive=True)
    slope_in_p = log(p / q) + log((1 - q) / (1 - p))
    slope_in_q = (q - p) / (q * (1 - q))
    yield statement(
        is_zero(compute_kl(p, q).diff(p) - slope_in_p),
        "∂kl/∂p = ln(p/q) + ln((1 − q)/(1 − p)), positive for p > q",
    )
    yield statement(
        is_zero(compute_kl(p, q).diff(q) - slope_in_q), "∂kl/∂q = (q − p)/(q(1 − q)), negative for p > q"
    )
    instance = TWO_ANSWER_MODEL.instance(0)
    for pulls in (1, 2, 3):
        delta = compute_sign_error(pulls)
        bound = characteristic_time(instance).time * compute_kl((1 - delta) / 2, delta)
        library_value = lower_bound(instance, delta=float(delta)).value
        yield statement(
            bound <= library_value * (1 + SOLVER_TOLERANCE) <= pulls,
            f"at δ = {delta.n(3)}, it is {bound.n(3)} ≤ `lower_bound`'s {library_value:.3g} "
            f"≤ the {pulls} taken",
        )
