from collections.abc import Iterator

from sympy import Rational

from ....bounds import LatentModel, proposition1
from ...evidence.symbolic import is_close
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "appendix A.2, equation 21",
    says="As δ → 0, the rate C*_δ of Proposition 1 tends to the least Σ γ of the LP without ρ.",
    evidence="exact",
    verdict=FAILS,
    method="""Proposition 1 defines C*_δ as 1/Σ γ. Without a context the LP does not depend on δ, so the limit
    can be read off: on (1, 0) and (0, 1), Σ γ = 2 and C*_δ = ½.""",
    instead="A notational error: the LP's value is 1/C*, which is T*. The rest of the appendix uses it so.",
)
def check(seed: int) -> Iterator[Step]:
    min_total = 1 / Rational(1, 2)  # Both arms have divergence ½ from the one alternative.
    solution = proposition1(LatentModel([[1, 0], [0, 1]]).instance(0), log_delta=[-1, -1e6], rho=False)
    yield support(
        all(is_close(gamma.sum(), min_total) for gamma in solution.gamma),
        f"the least Σ γ is {min_total} at any δ",
    )
    rate = 1 / solution.gamma[-1].sum()
    yield statement(is_close(rate, min_total), f"C*_δ = {rate:g} equals it")
    yield support(is_close(1 / rate, min_total), "1/C*_δ equals it")
