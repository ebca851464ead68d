from collections.abc import Iterator

import sympy
from sympy import exp, log, oo, sqrt

from ....bounds import characteristic_time
from ...evidence.example_models import TWO_ANSWER_MODEL
from ...evidence.reference_procedures import compute_sign_error
from ...ledger import Step, Work, claim, statement
from ...verifier import verify

_MAX_RATIO_ERROR = 1e-3  # The error is of order ln(n)/n after n pulls.


@claim(
    Work.SLIDES,
    "part 5, the lower bound",
    says="""With several correct answers and sub-Gaussian arms, liminf E[τ]/ln(1/δ) is at least T*, the least
    time of any correct answer.""",
    evidence="symbolic",
    method="""It follows from `martingale-bound` wherever that bound's variance is finite: sympy takes the
    limit for any number of answers. A test of fixed length, whose error is known, shows that the constant
    cannot be raised.""",
)
def check(seed: int) -> Iterator[Step]:
    log_inverse_delta, answer_count, variance_term = sympy.symbols("L m h", positive=True)
    required_evidence = (1 - exp(-log_inverse_delta)) * (
        log(1 - exp(-log_inverse_delta)) - log(answer_count) + log_inverse_delta
    )
    bound = (sqrt(required_evidence + variance_term) - sqrt(variance_term)) ** 2
    yield statement(
        sympy.limit(bound / log_inverse_delta, log_inverse_delta, oo) == 1,
        "the martingale bound over T* ln(1/δ) tends to 1",
    )
    time = verify(characteristic_time(TWO_ANSWER_MODEL.instance(0))).interval[0]
    ratios = [float(pulls / -log(compute_sign_error(pulls)).n(30)) / time for pulls in (10, 1000, 10**5)]
    yield statement(
        abs(ratios[-1] - 1) < _MAX_RATIO_ERROR,
        f"10, 1e3 and 1e5 pulls are {', '.join(f'{ratio:.4f}' for ratio in ratios)} of T* ln(1/δ), nearing 1",
    )
