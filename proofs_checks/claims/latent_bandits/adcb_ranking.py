from collections.abc import Iterator
from itertools import pairwise, product

from ....algorithms import (
    LLPT,
    T3C,
    DivergenceExplorer,
    GLRStop,
    Greedy,
    LatentTopTwo,
    PosteriorStop,
    Rule,
    Stop,
    simulate,
)
from ....bounds import load
from ...evidence.estimates import Estimate, estimate_mean_stopping_time
from ...ledger import Step, Work, claim, statement


@claim(
    Work.LATENT,
    "section 6.3, Figures 2 and 3",
    says="""On the Alzheimer's benchmark the Divergence Explorer stops sooner than LLPT, both stop sooner than
    the latent baselines, and every latent rule stops sooner than top-two sampling without the latent
    model.""",
    evidence="statistical",
    method="""The rules are simulated on the ADCB table with σ = 5 and δ = 0.01. The prior is uniform and
    there is no context, since the paper's come from restricted data. T3C gets the heuristic threshold, which
    favors it.""",
)
def check(seed: int) -> Iterator[Step]:
    def simulate_rule(rule: Rule, stop: Stop, runs: int) -> dict[str, Estimate]:
        study = simulate(load("adcb", sigma=5), None, rule, stop=stop, delta=0.01, runs=runs, seed=seed)
        return {rule.name: estimate_mean_stopping_time(study)}

    explorer, llpt, top_two, greedy = (
        simulate_rule(rule, PosteriorStop(), 3000)
        for rule in (DivergenceExplorer(), LLPT(), LatentTopTwo(), Greedy())
    )
    ranks = [explorer, llpt, top_two | greedy, simulate_rule(T3C(), GLRStop("heuristic"), 600)]
    for faster, slower in pairwise(ranks):
        for (faster_name, faster_mean), (slower_name, slower_mean) in product(faster.items(), slower.items()):
            yield statement(
                faster_mean.is_below(slower_mean),
                f"{faster_name} takes {faster_mean}, and {slower_name} more: {slower_mean}",
            )
