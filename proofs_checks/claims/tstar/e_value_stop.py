from collections.abc import Iterator

from ....algorithms import EValueStop, TrackAndStop
from ....bounds import Bandit, Bernoulli, Gaussian
from ...evidence.estimates import (
    MAX_OPTIMAL_RATIO,
    estimate_bound_ratio,
    estimate_error_rate,
    simulate_near_tie,
)
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "stopping rules",
    says="""`EValueStop` errs with probability at most δ under any sampling rule. With Track-and-Stop, its
    ratio to T* ln(1/δ) tends to 1.""",
    evidence="statistical",
    method="""The proof of the first statement is Ville's inequality with a union bound, and its steps are
    `e-value-comparisons`, `e-value-prior` and `e-value-normal-prior`. The code is simulated on the near-tie
    of `free-thresholds`, where the threshold ln(1/δ) fails, and at ln(1/δ) = 1e4.""",
)
def check(seed: int) -> Iterator[Step]:
    for family in Gaussian(), Bernoulli():
        error_rate = estimate_error_rate(simulate_near_tie(family, EValueStop(), seed))
        yield statement(
            error_rate.is_below(0.1), f"{family.name}: the error, {error_rate}, is at most δ = 0.1"
        )
    ratio = estimate_bound_ratio(Bandit([3, 0, -1]), TrackAndStop(), seed, stop=EValueStop())
    yield statement(ratio.is_below(MAX_OPTIMAL_RATIO), f"the ratio, {ratio}, is at most {MAX_OPTIMAL_RATIO}")
