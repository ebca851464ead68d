from collections.abc import Iterator

import numpy as np

from ....bounds import Bandit, MinimumThreshold, allocation_time, characteristic_time
from ...evidence.symbolic import is_close
from ...ledger import Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.SLIDES,
    "part 4, the minimum threshold",
    says="The oracle weights can jump as the means move, even where there is only one correct answer.",
    evidence="exact",
    method="""Two arms lie below the threshold, and the weights are verified on each side of a tie.
    `threshold-times` shows that all the weight goes to the lower arm however small the difference is.""",
)
def check(seed: int) -> Iterator[Step]:
    query = MinimumThreshold(0)
    for gap in (1e-2, 1e-9):
        bandits = Bandit([[-1 - gap, -1], [-1, -1 - gap]])
        oracle = characteristic_time(bandits, query)
        swapped_time = allocation_time(bandits, query, weights=oracle.weights[::-1])
        high = np.asarray(verify(oracle).interval[1])
        yield support(
            is_close(high[0], 2 / (1 + gap) ** 2) and (swapped_time > high).all(),
            "each side's weights are optimal there, and not on the other side",
        )
        weights = oracle.weights.tolist()
        yield statement(
            weights == [[1, 0], [0, 1]], f"{gap:g} from the tie, they jump from {weights[0]} to {weights[1]}"
        )
