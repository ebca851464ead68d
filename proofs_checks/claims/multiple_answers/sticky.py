from collections.abc import Iterator

from ....algorithms import StickyTrackAndStop
from ...evidence.estimates import MAX_OPTIMAL_RATIO, estimate_bound_ratio
from ...evidence.example_models import EPSILON_MODEL, create_tied_half_spaces
from ...ledger import Step, Work, claim, statement


@claim(
    Work.SLIDES,
    "part 5, the main result",
    says="""With a good stopping rule, Sticky Track-and-Stop has E[τ]/ln(1/δ) → T*, with any number of correct
    answers.""",
    evidence="statistical",
    method="""It is simulated at ln(1/δ) = 1e4 with proven stopping rules, on three tied half-spaces and on
    the latent model of `epsilon-alternatives`. The confidence region has the radius ln t, which is our
    default and is smaller than the one in the authors' proof. With the proof's radius the limit can be much
    further off.""",
)
def check(seed: int) -> Iterator[Step]:
    tied = create_tied_half_spaces(3)
    latent = EPSILON_MODEL.instance(0)
    for name, instance in [("half-spaces", tied), ("latent ε-best arm", latent)]:
        ratio = estimate_bound_ratio(instance, StickyTrackAndStop(), seed, runs=60)
        yield statement(
            ratio.is_below(MAX_OPTIMAL_RATIO),
            f"{name}: the ratio to the bound is {ratio} ≤ {MAX_OPTIMAL_RATIO}",
        )
