from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ....algorithms.components.tracking import create_tracker
from ...ledger import Step, Work, claim, statement, support

_TARGETS = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5]])
_MAX_SHARE_ERROR = 0.01  # C-tracking's error is of order 1/√t, and D-tracking's is 1/6.


def _generate_counts(tracking: str, pulls: int) -> Iterator[np.ndarray]:
    """Yield the counts after each pull, with one initial pull of each arm and alternating targets."""
    arm_count = _TARGETS.shape[1]
    tracker = create_tracker(tracking, arm_count)
    counts = np.ones(arm_count)
    tracker.reset(arm_count)
    for t in range(arm_count, pulls):
        counts[tracker.select_arm(_TARGETS[t % 2], counts, t)] += 1
        yield counts.copy()


@claim(
    Work.SLIDES,
    "part 4, the theorem on D-tracking",
    says="With D-tracking, the proportions of the pulls may fail to converge to the set of oracle weights.",
    evidence="exact",
    method="""The library's trackers are given (½, ½, 0) and (½, 0, ½) in turn, so every mixture has ½ on arm
    0. D-tracking then compares only differences of counts, and these come back to where they were, so the
    cycle repeats forever. This shows the mechanism with chosen targets, not on a bandit.""",
)
def check(seed: int) -> Iterator[Step]:
    count_history = list(_generate_counts("D", 60))
    cycle = (count_history[-1] - count_history[-7]).astype(int).tolist()
    yield support(
        len(set(cycle)) == 1, f"six pulls add {cycle}, which leaves every difference of counts as it was"
    )
    share = Fraction(cycle[0], sum(cycle))
    yield statement(share != Fraction(1, 2), f"D-tracking gives arm 0 a share of {share}, not ½")
    *_, counts = _generate_counts("C", 4000)
    shares = counts / counts.sum()
    yield support(
        abs(shares - _TARGETS.mean(axis=0)).max() < _MAX_SHARE_ERROR, f"C-tracking reaches {shares.round(3)}"
    )
