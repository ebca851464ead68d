from collections.abc import Iterator

from ....algorithms import LLPT, PosteriorStop, TrackAndStop
from ....bounds import allocation_time, characteristic_time
from ...evidence.estimates import MAX_OPTIMAL_RATIO, estimate_bound_ratio
from ...evidence.example_models import SHARED_BEST_ARM_INSTANCE
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 4.1",
    says="""LLPT matches the lower bound as δ → 0, also where states share a best arm. The paper's analysis
    excludes this case, and its algorithm is meant for it.""",
    evidence="statistical",
    verdict=FAILS,
    printed=False,
    method="""Take (1, 0, 0), (1, 0, −3) and (0, 0.5, 0), a prior of (0.4, 0.3, 0.3), and the second state
    true. The first state's weights never pull the one arm that tells it from the second, so it stays the MAP
    state, and its weights take nine times T*.""",
    instead="Forced exploration corrects it, as in `TrackAndStop`.",
)
def check(seed: int) -> Iterator[Step]:
    instance = SHARED_BEST_ARM_INSTANCE
    weights = characteristic_time(instance.model.instance(0)).weights
    predicted_ratio = allocation_time(instance, weights=weights) / characteristic_time(instance).time
    yield support(
        weights[2] == 0, f"the first state's weights are {weights}, and take {predicted_ratio:.4g} T*"
    )
    llpt_ratio, tracking_ratio = (
        estimate_bound_ratio(instance, rule, seed, stop=PosteriorStop()) for rule in (LLPT(), TrackAndStop())
    )
    yield statement(
        llpt_ratio.is_below(MAX_OPTIMAL_RATIO),
        f"at ln(1/δ) = 1e4, LLPT's ratio to the bound, {llpt_ratio}, is near 1",
    )
    yield support(
        tracking_ratio.is_below(llpt_ratio.scale(0.5)), f"with forced exploration it is {tracking_ratio}"
    )
