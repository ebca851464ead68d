from collections.abc import Iterator

import numpy as np

from ....bounds import allocation_time, characteristic_time
from ...evidence.example_models import SLIDES_BANDIT
from ...evidence.symbolic import SOLVER_TOLERANCE
from ...ledger import FAILS, Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.SLIDES,
    "part 3, the example",
    says="""For the Bernoulli arms (0, 0.1, 0.2, 0.3, 0.4), the oracle weights are (0.45, 0.46, 0.06, 0.02,
    0.01).""",
    evidence="exact",
    verdict=FAILS,
    method="""Verified oracle weights, which are unique here, are rounded to two decimals and compared in both
    orders.""",
    instead="The same figures in reverse order: (0.010, 0.023, 0.061, 0.456, 0.450).",
)
def check(seed: int) -> Iterator[Step]:
    bandit = SLIDES_BANDIT
    printed_weights = [0.45, 0.46, 0.06, 0.02, 0.01]
    oracle = characteristic_time(bandit)
    low, high = verify(oracle).interval
    weights = np.round(oracle.weights, 2).tolist()
    printed_time = allocation_time(bandit, weights=printed_weights)
    yield support(high <= low * (1 + SOLVER_TOLERANCE), f"the weights {weights} attain T* = {high:.5g}")
    yield statement(
        weights == printed_weights, f"they are the printed ones, which take a time of {printed_time:.5g}"
    )
    yield support(weights == printed_weights[::-1], "they are the printed ones reversed")
