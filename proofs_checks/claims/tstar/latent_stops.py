from collections.abc import Iterator

import sympy

from ....algorithms import EliminationStop, GLRStop, StickyTrackAndStop, simulate
from ....bounds import BestArm, LatentModel
from ...evidence.estimates import estimate_error_rate
from ...evidence.symbolic import DENSITIES, is_zero
from ...ledger import Step, Work, claim, statement, support


@claim(
    Work.TSTAR,
    "stopping rules",
    says="""On a latent model, `EliminationStop` and `GLRStop` err with probability at most δ in every state
    and context, whatever the prior and the sampling rule.""",
    evidence="statistical",
    method="""The proof is Ville's inequality, for a fixed mixture of likelihood ratios or with a union bound
    over M − 1 of them. It needs each ratio to have mean 1, which sympy checks. The code is then simulated in
    every state of a model with a skewed prior and several correct answers, where the states are close enough
    for the error to come near δ.""",
)
def check(seed: int) -> Iterator[Step]:
    yield support(
        all(is_zero(density.compute_expectation(sympy.S.One) - 1) for density in DENSITIES.values()),
        "each density has a total of 1, which is the mean of its ratio to another",
    )
    model = LatentModel(
        [[0.5, 0.45, 0], [0, 0.5, 0], [0, 0, 0.5]], prior=[0.9, 0.09, 0.01], query=BestArm(0.1)
    )
    for stop in (EliminationStop(), GLRStop()):
        for instance in model.instances():
            error_rate = estimate_error_rate(
                simulate(instance, None, StickyTrackAndStop(), stop=stop, delta=0.1, runs=20_000, seed=seed)
            )
            yield statement(
                error_rate.is_below(0.1),
                f"{stop.name} in state {instance.state}: the error, {error_rate}, is at most δ = 0.1",
            )
