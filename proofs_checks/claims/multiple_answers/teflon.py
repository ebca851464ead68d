from collections.abc import Iterator

from ....algorithms import StickyTrackAndStop, TrackAndStop
from ...evidence.estimates import MAX_OPTIMAL_RATIO, estimate_bound_ratio
from ...evidence.example_models import create_tied_half_spaces
from ...ledger import Step, Work, claim, statement, support


@claim(
    Work.SLIDES,
    "part 5, the Teflon rule",
    says="""With several correct answers, Track-and-Stop that follows the oracle answer of the estimate
    can stay above the bound however small δ is.""",
    evidence="statistical",
    method="""Five Gaussian arms have the mean −1, and normal k is 1 on arm k and 0.1 elsewhere, so five
    half-spaces tie at T* = 2. Both rules are simulated there at ln(1/δ) = 1e4, with a proven threshold.""",
)
def check(seed: int) -> Iterator[Step]:
    bandit = create_tied_half_spaces(5)
    teflon_ratio = estimate_bound_ratio(bandit, TrackAndStop(), seed, runs=100)
    sticky_ratio = estimate_bound_ratio(bandit, StickyTrackAndStop(), seed)
    yield statement(
        teflon_ratio.is_above(MAX_OPTIMAL_RATIO),
        f"its ratio to the bound is {teflon_ratio} > {MAX_OPTIMAL_RATIO}",
    )
    yield support(sticky_ratio.is_below(teflon_ratio), f"Sticky's is lower: {sticky_ratio}")
