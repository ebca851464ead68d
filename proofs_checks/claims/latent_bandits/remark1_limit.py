from collections.abc import Iterator

import sympy

from ....bounds import LatentModel, kl_factor, proposition1
from ...evidence.symbolic import compute_kl
from ...ledger import Step, Work, claim, statement


@claim(
    Work.LATENT,
    "section 3, Remark 1",
    says="As δ → 0, the context's influence on the LP vanishes.",
    evidence="symbolic",
    method="""The LP's value grows with its right-hand sides and scales with them, so it lies between T* times
    the least and the largest of 1 − ρ/kl(δ, 1 − δ). Sympy takes the limit of those for any finite ρ, and the
    library's LP is compared with them.""",
)
def check(seed: int) -> Iterator[Step]:
    delta = sympy.Symbol("delta", positive=True)
    rho = sympy.Symbol("rho", real=True)
    yield statement(
        sympy.limit(1 - rho / compute_kl(delta, 1 - delta), delta, 0) == 1, "1 − ρ/kl(δ, 1 − δ) → 1"
    )
    model = LatentModel([[1, 0, 0], [0, 1, 0], [1, 0, 2]], context=[[0.2, 0.8], [0.8, 0.2], [0.1, 0.9]])
    for log_inverse_delta in (10, 1e3, 1e6):
        with_rho, without_rho = (
            proposition1(model.instance(0, 0), log_delta=-log_inverse_delta, rho=use_rho)
            for use_rho in (True, False)
        )
        change = with_rho.value / without_rho.value - 1
        max_change = float(sympy.log(4)) / kl_factor(log_delta=-log_inverse_delta)
        yield statement(
            abs(change) <= max_change,
            f"at ln(1/δ) = {log_inverse_delta:g}, ρ changes the value by {change:.3g} ≤ {max_change:.3g}",
        )
