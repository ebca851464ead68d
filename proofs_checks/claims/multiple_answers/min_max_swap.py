from collections.abc import Iterator

from ....bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    Poisson,
    characteristic_time,
)
from ...ledger import Step, Work, claim, statement
from ...verifier import verify

_MAX_RELATIVE_GAP = 1e-12  # some thousands of roundings in the solvers


@claim(
    Work.SLIDES,
    "part 5, the proof ideas",
    says="""The best weights against the closest alternative have the same value as the best mixture of
    alternatives against the most informative arm, and K points are enough for the mixture.""",
    evidence="exact",
    method="""Weights bound the value from one side and a mixture from the other. For each family and for
    three queries, the verifier finds the two within 1e-12 of each other. These are cases of the theorem, not
    a proof.""",
)
def check(seed: int) -> Iterator[Step]:
    problems = [
        (family, BestArm(0.1)) for family in (Gaussian([1, 2, 3]), Bernoulli(), Poisson(), Exponential())
    ]
    for family, query in [*problems, (Gaussian(), AnyLowArm(0.1)), (Gaussian(), AnyHalfSpace([1, -2, 0.5]))]:
        oracle = characteristic_time(Bandit([0.5, 0.45, 0.2], family), query)
        low, high = verify(oracle).interval
        points = len(oracle.certificate.mixtures[oracle.answer].masses)
        yield statement(
            high <= low * (1 + _MAX_RELATIVE_GAP) and points <= 3,
            f"{family.name}, {query.kind}: T* = {low:.6g}, to {high / low - 1:.0e}, points: {points}",
        )
