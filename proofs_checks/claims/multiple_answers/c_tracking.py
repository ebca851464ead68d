from collections.abc import Iterator

from ....algorithms import TrackAndStop, simulate
from ....bounds import Bandit, MinimumThreshold
from ...evidence.estimates import MAX_OPTIMAL_RATIO, estimate_bound_ratio, estimate_error_rate
from ...ledger import Step, Work, claim, statement


@claim(
    Work.SLIDES,
    "part 4, the theorem on C-tracking",
    says="""With one correct answer, Track-and-Stop with C-tracking is δ-correct and asymptotically optimal,
    even where the oracle weights are not unique.""",
    evidence="statistical",
    method="""It is simulated with a proven threshold, on a best-arm problem and on a minimum threshold with
    two tied low arms, whose oracle weights form a segment.""",
)
def check(seed: int) -> Iterator[Step]:
    for bandit in (Bandit([2, 0, -1]), Bandit([-1, -1, 1], query=MinimumThreshold(0))):
        error_rate = estimate_error_rate(
            simulate(bandit, None, TrackAndStop(), delta=0.1, runs=500, seed=seed)
        )
        yield statement(
            error_rate.is_below(0.1), f"{bandit.query.kind}: the error, {error_rate}, is at most δ = 0.1"
        )
        ratio = estimate_bound_ratio(bandit, TrackAndStop(), seed)
        yield statement(
            ratio.is_below(MAX_OPTIMAL_RATIO), f"at ln(1/δ) = 1e4, the ratio is {ratio} ≤ {MAX_OPTIMAL_RATIO}"
        )
