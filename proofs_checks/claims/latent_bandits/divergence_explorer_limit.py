from collections.abc import Iterator

from ....algorithms import DivergenceExplorer, PosteriorStop, TrackAndStop
from ...evidence.estimates import MAX_OPTIMAL_RATIO, estimate_bound_ratio
from ...evidence.example_models import DIVERGENCE_EXPLORER_COUNTEREXAMPLES
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 6.3, the Divergence Explorer",
    says="""The Divergence Explorer's mean stopping time approaches the lower bound as δ → 0. The paper
    reports this of its experiment, and we test it as a property of the rule.""",
    evidence="statistical",
    verdict=FAILS,
    printed=False,
    method="""The ratio to T* ln(1/δ) is simulated at ln(1/δ) = 1e4: for section 4.2's rule on (0, 0, 0.1),
    (1, 0, 0.9) and (0, 1, −0.7), and for line 12 of Algorithm 1, which sums over all states, on (0.5, 0, 0),
    (0.5, 0, 0.25) and (0.5, 1, 0).""",
    instead="""It is a good rule at moderate δ (see `adcb-ranking`). For the limit use `TrackAndStop`, or see
    `tempered-divergence`.""",
)
def check(seed: int) -> Iterator[Step]:
    for over, instance in DIVERGENCE_EXPLORER_COUNTEREXAMPLES.items():
        rule = DivergenceExplorer(over=over)
        explorer_ratio, tracking_ratio = (
            estimate_bound_ratio(instance, candidate, seed, stop=PosteriorStop())
            for candidate in (rule, TrackAndStop())
        )
        yield statement(
            explorer_ratio.is_below(MAX_OPTIMAL_RATIO),
            f"{rule} has a ratio of {explorer_ratio} ≤ {MAX_OPTIMAL_RATIO}",
        )
        yield support(tracking_ratio.is_below(MAX_OPTIMAL_RATIO), f"Track-and-Stop has {tracking_ratio}")
