from collections.abc import Iterator

from ....bounds import AnyLowArm, Bandit, BestArm, allocation_time, characteristic_time
from ...evidence.symbolic import SOLVER_TOLERANCE
from ...ledger import Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.SLIDES,
    "part 5, the discontinuity",
    says="""With several correct answers the oracle weights no longer form a convex set: a mixture of two
    answers' weights can serve neither.""",
    evidence="exact",
    method="""For the slides' two queries, any low arm and the ε-best arm, two tied arms are both oracle
    answers. The average of their weights is slower than the verified T*.""",
)
def check(seed: int) -> Iterator[Step]:
    for bandit, query in [(Bandit([-1, -1, 1]), AnyLowArm(0)), (Bandit([1, 1, 0.9]), BestArm(0.5))]:
        oracle = characteristic_time(bandit, query)
        high = verify(oracle).interval[1]
        yield support(oracle.oracle_answers == (0, 1), f"{query}: arms 0 and 1 are both oracle answers")
        mixed_time = allocation_time(bandit, query, weights=oracle.weights + oracle.weights[[1, 0, 2]])
        yield statement(
            mixed_time > high * (1 + SOLVER_TOLERANCE),
            f"their average takes {mixed_time:.5g} > T* = {high:.5g}",
        )
