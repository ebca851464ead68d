from collections.abc import Iterator

from ....algorithms import LLPT, PosteriorStop, TemperedDivergence, simulate
from ....bounds import load
from ...evidence.estimates import MAX_OPTIMAL_RATIO, estimate_bound_ratio, estimate_mean_stopping_time
from ...evidence.example_models import DIVERGENCE_EXPLORER_COUNTEREXAMPLES, SHARED_BEST_ARM_INSTANCE
from ...ledger import Step, Work, claim, statement

_COUNTEREXAMPLES = {
    "divergence-explorer-limit": DIVERGENCE_EXPLORER_COUNTEREXAMPLES["alternatives"],
    "llpt-shared-best-arm": SHARED_BEST_ARM_INSTANCE,
}


@claim(
    Work.TSTAR,
    "sampling rules",
    says="""`TemperedDivergence` comes near the bound on the models where the Divergence Explorer and LLPT do
    not, and is still faster than LLPT on the Alzheimer's benchmark.""",
    evidence="statistical",
    method="""It is simulated on those models at ln(1/δ) = 1e4, and on the ADCB table with σ = 5 and δ = 0.01.
    We have no proof that it is asymptotically optimal, and this claim is about these models only.""",
)
def check(seed: int) -> Iterator[Step]:
    for name, instance in _COUNTEREXAMPLES.items():
        ratio = estimate_bound_ratio(instance, TemperedDivergence(), seed, stop=PosteriorStop())
        yield statement(
            ratio.is_below(MAX_OPTIMAL_RATIO),
            f"on the model of `{name}`, its ratio is {ratio} ≤ {MAX_OPTIMAL_RATIO}",
        )
    model = load("adcb", sigma=5)
    options = {"stop": PosteriorStop(), "delta": 0.01, "runs": 6000, "seed": seed}
    tempered_mean, llpt_mean = (
        estimate_mean_stopping_time(simulate(model, None, rule, **options))
        for rule in (TemperedDivergence(), LLPT())
    )
    yield statement(
        tempered_mean.is_below(llpt_mean), f"on ADCB it takes {tempered_mean}, and LLPT more: {llpt_mean}"
    )
