from collections.abc import Iterator

from sympy import Rational

from ....algorithms import LLPT, PosteriorStop, simulate
from ....bounds import LatentModel
from ...evidence.estimates import estimate_error_rate
from ...evidence.reference_procedures import evaluate_wald_test
from ...ledger import FAILS, Step, Work, claim, statement


@claim(
    Work.LATENT,
    "section 4.4, equation 5",
    says="""Stopping once the answer has posterior 1 − δ meets the paper's constraint, an error of at most δ
    in every state and context. The paper offers the rule for that problem, and has no theorem about its
    error.""",
    evidence="exact",
    verdict=FAILS,
    printed=False,
    method="""On Bernoulli (⅔, ⅓) and (⅓, ⅔) the rule is Wald's test, whose error is rational, and we start it
    at odds of 4 to 1 against the true state. A simulation shows the same with Gaussians: (0.5, 0) and (0,
    0.5), a prior of (0.9, 0.1), δ = 0.05, and the second state true.""",
    instead="""The error is at most δ on average over the prior (see `posterior-stop-on-average`).
    `EliminationStop` and `GLRStop` keep it below δ in every state.""",
)
def check(seed: int) -> Iterator[Step]:
    exact_error = evaluate_wald_test(4, -2).error_probability
    delta = Rational(1, 17)
    yield statement(
        exact_error <= delta, f"in the unlikely state the error, {exact_error}, is at most δ = {delta}"
    )
    instance = LatentModel([[0.5, 0], [0, 0.5]], prior=[0.9, 0.1]).instance(1)
    error_rate = estimate_error_rate(
        simulate(instance, None, LLPT(), stop=PosteriorStop(), delta=0.05, runs=10_000, seed=seed)
    )
    yield statement(
        error_rate.is_below(0.05), f"with Gaussians the simulated error, {error_rate}, is at most δ = 0.05"
    )
