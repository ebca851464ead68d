from collections.abc import Iterator

from ....algorithms import LLPT, PosteriorStop, TrackAndStop, simulate
from ....bounds import characteristic_time
from ...evidence.estimates import (
    MAX_OPTIMAL_RATIO,
    estimate_bound_ratio,
    estimate_mean_stopping_time,
    estimate_probability,
)
from ...evidence.example_models import STARVED_ARM_INSTANCE
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 5, Proposition 2",
    says="""If no two states share a best arm, LLPT's E[τ]/ln(1/δ) tends to at most α T* for some constant α,
    in each state and so over a population. The appendix arrives at α = 1, by showing that τ has an
    exponential tail.""",
    evidence="statistical",
    verdict=FAILS,
    method="""Take (0, 0, 0.1, 0.05), (0, 0, −0.9, 0.05), (0.2, 0, 0.1, 0.05) and (0, 0.2, −0.9, 0.05), where
    T* = 52. Under t·w* − N, a surplus on one arm starves the arm that would correct the MAP state, and each
    time that the MAP state changes, the wait for that arm grows about twelvefold. A finite mean needs t·P(τ >
    t) to fall to 0, and at δ = 0.01 it grows from t = 1e4 to 1e5. Smaller δ only lengthens each run. This is
    strong evidence of an infinite mean, but no simulation can prove one.""",
    instead="""The limit holds with α = 1 under C-tracking with forced exploration, which is `TrackAndStop`.
    The lemmas that the appendix borrows, for the MAP state and for the proportions, assume exploration that
    LLPT does not have.""",
)
def check(seed: int) -> Iterator[Step]:
    instance = STARVED_ARM_INSTANCE
    yield support(len(set(instance.state_means.argmax(axis=1))) == 4, "each state has its own best arm")
    options = {"stop": PosteriorStop(), "delta": 0.01, "runs": 600, "seed": seed, "max_steps": 10**5}
    study = simulate(instance, None, LLPT(), **options)
    early_tail = estimate_probability(study.stopping_times > 1e4).scale(1e4)
    late_tail = estimate_probability(study.censored).scale(1e5)
    yield statement(
        late_tail.is_below(early_tail), f"t·P(τ > t) falls from {early_tail} at t = 1e4 to {late_tail} at 1e5"
    )
    mean = estimate_mean_stopping_time(simulate(instance, None, TrackAndStop(), **options))
    yield support(mean.is_below(late_tail), f"C-tracking's whole mean, {mean}, is less than that tail alone")
    limit_ratio = estimate_bound_ratio(instance, TrackAndStop(), seed, runs=24, stop=PosteriorStop())
    time = characteristic_time(instance).time
    yield support(
        limit_ratio.is_below(MAX_OPTIMAL_RATIO),
        f"its ratio to {time:g} ln(1/δ) at ln(1/δ) = 1e4 is {limit_ratio}",
    )
