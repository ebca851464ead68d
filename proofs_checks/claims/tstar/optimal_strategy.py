from collections.abc import Iterator

from ....algorithms import (
    LLPT,
    DivergenceExplorer,
    Greedy,
    LatentTopTwo,
    TemperedDivergence,
    compute_optimal_strategy,
    simulate,
)
from ....bounds import Bernoulli, LatentModel, load
from ...evidence.estimates import estimate_mean_stopping_time
from ...ledger import HOLDS, Step, Work, claim, statement
from ...verifier import verify

_WALD_MEAN = 180 / 17
_MAX_WALD_GAP = 0.01
_STANDARD_ERRORS = 4.5


@claim(
    Work.TSTAR,
    "sampling rules",
    says="""`compute_optimal_strategy` brackets the optimum of the latent paper's equation 1. On the
    Alzheimer's benchmark, each of the paper's rules takes more pulls than that optimum when it has to keep
    the error at most δ in every state.""",
    evidence="statistical",
    verdict=HOLDS,
    method="""With two Bernoulli states the optimum is Wald's test, whose mean is 180/17. On the ADCB table
    with σ = 10 and δ = 0.01, each rule runs under `EliminationStop`, and is compared with the bracket of a
    table of 30,000 nodes. The strategy's error is calibrated by simulation, and not proven.""",
)
def check(seed: int) -> Iterator[Step]:
    two_states = LatentModel([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], Bernoulli())
    wald = compute_optimal_strategy(two_states, delta=1 / 17, tolerance=0.02, seed=seed)
    proven_bound = verify(wald).lower_bound
    assert proven_bound is not None
    yield statement(
        bool(_WALD_MEAN * (1 - _MAX_WALD_GAP) <= proven_bound <= _WALD_MEAN * (1 + 1e-12)),
        f"with two states, the verified bound {proven_bound:.4f} is within 1% below 180/17",
    )
    yield statement(
        abs(wald.mean_stopping_time - _WALD_MEAN)
        <= _MAX_WALD_GAP * _WALD_MEAN + _STANDARD_ERRORS * wald.standard_error,
        f"the strategy's mean, {wald.mean_stopping_time:.2f} ± {wald.standard_error:.2f}, is within 1% of it",
    )
    model = load("adcb", sigma=10)
    assert isinstance(model, LatentModel)
    optimum = compute_optimal_strategy(model, delta=0.01, max_nodes=30_000, seed=seed)
    upper_limit = optimum.mean_stopping_time + _STANDARD_ERRORS * optimum.standard_error
    for rule in (TemperedDivergence(), DivergenceExplorer(), LLPT(), LatentTopTwo(), Greedy()):
        study = simulate(model, None, rule, delta=0.01, runs=4000, seed=seed)
        yield statement(
            estimate_mean_stopping_time(study).is_above(upper_limit),
            f"on ADCB, {rule!r} takes {study.mean:.1f} pulls, which is "
            f"{study.mean / optimum.mean_stopping_time:.2f} to {study.mean / optimum.lower_bound:.2f} times "
            "the optimum",
        )
