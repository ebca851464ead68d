from collections.abc import Iterator

from sympy import Rational

from ....algorithms import LLPT, PosteriorStop, simulate
from ....bounds import load
from ...evidence.estimates import estimate_error_rate
from ...evidence.reference_procedures import evaluate_wald_test
from ...ledger import Step, Work, claim, statement


@claim(
    Work.LATENT,
    "section 6.2, correctness",
    says="Over patients drawn from the model, the posterior rule errs with probability at most δ.",
    evidence="statistical",
    method="""The error given the history is at most δ at each stop, so its mean is too. LLPT is simulated on
    the ADCB table with σ = 10, and the example of `posterior-stop` is averaged over its prior exactly.""",
)
def check(seed: int) -> Iterator[Step]:
    model = load("adcb", sigma=10)
    error_rate = estimate_error_rate(
        simulate(model, None, LLPT(), stop=PosteriorStop(), delta=0.1, runs=20_000, seed=seed)
    )
    yield statement(
        error_rate.is_below(0.1), f"on ADCB the simulated error, {error_rate}, is at most δ = 0.1"
    )
    average = (
        evaluate_wald_test(4, -2).error_probability + 4 * evaluate_wald_test(4, 2).error_probability
    ) / 5
    yield statement(
        average <= Rational(1, 17), f"Wald's test from odds of 4 to 1 has a mean error of {average} ≤ 1/17"
    )
