from collections.abc import Iterator

from sympy import Rational, log

from ....bounds import lower_bound
from ...evidence.example_models import WALD_MODEL
from ...evidence.reference_procedures import evaluate_wald_test
from ...evidence.symbolic import compute_kl, is_close, is_zero
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.SLIDES,
    "part 3, the lower bound",
    says="With one correct answer, every δ-correct strategy has E[τ] ≥ T* ln(1/δ).",
    evidence="exact",
    verdict=FAILS,
    method="""Let the only models be Bernoulli (⅔, ⅓) and (⅓, ⅔). Wald's test, which stops at odds of 16 to 1,
    has a rational error and mean stopping time, and is faster than the bound.""",
    instead="""E[τ] ≥ T* kl(δ, 1 − δ), which this test attains. The two factors agree as δ → 0 (see
    `kl-factor`), so the slide is a fair shorthand there.""",
)
def check(seed: int) -> Iterator[Step]:
    delta, pulls = evaluate_wald_test(4)
    time = 1 / compute_kl(Rational(2, 3), Rational(1, 3))
    printed_value = time * log(1 / delta)
    corrected_bound = time * compute_kl(delta, 1 - delta)
    yield statement(
        pulls >= printed_value,
        f"at δ = {delta}, E[τ] = {pulls} = {pulls.n(4)} ≥ T* ln(1/δ) = {printed_value.n(4)}",
    )
    yield support(is_zero(pulls - corrected_bound), "E[τ] = T* kl(δ, 1 − δ) exactly")
    yield support(
        is_close(lower_bound(WALD_MODEL.instance(0), delta=float(delta)).value, corrected_bound),
        "`lower_bound` agrees",
    )
