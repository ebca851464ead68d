from collections.abc import Iterator

from ....algorithms import LLPT, PosteriorStop, simulate
from ....bounds import load
from ...evidence.estimates import estimate_mean_stopping_time
from ...ledger import Step, Work, claim, statement


@claim(
    Work.LATENT,
    "section 5, after Proposition 2",
    says="In experiments, LLPT does slightly better with a sampled state than with the MAP state.",
    evidence="statistical",
    method="Both are simulated on the ADCB table with σ = 5 and δ = 0.01, a uniform prior and no context.",
)
def check(seed: int) -> Iterator[Step]:
    model = load("adcb", sigma=5)
    options = {"stop": PosteriorStop(), "delta": 0.01, "runs": 120_000, "seed": seed}
    sampled_mean, map_mean = (
        estimate_mean_stopping_time(simulate(model, None, LLPT(state), **options))
        for state in ("sampled", "map")
    )
    yield statement(
        sampled_mean.is_below(map_mean),
        f"the sampled state takes {sampled_mean}, and the MAP state more: {map_mean}",
    )
