"""How a top-two rule divides its pulls between the leader and the challenger."""

from typing import NamedTuple

from numpy.random import Generator

from ....bounds.array_types import Floats
from ....bounds.jit import part
from ....bounds.jit.array_ops import fill
from ....bounds.jit.decorators import register_function
from ...components.pieces import FreePieces
from ...history import FreeHistory

TRACKINGS = (None, "leader", "pair")
SAMPLED, BY_LEADER, BY_PAIR = range(len(TRACKINGS))


@register_function
def compute_ids_share(pieces: FreePieces, history: FreeHistory, piece: int, leader: int) -> float:
    """Return the fraction of the piece's cost that moving `leader` accounts for, or ½ if the cost is 0."""
    pieces.load_point(history, history.tracked, history.counts, piece)
    leader_cost = total_cost = 0.0
    for move in range(pieces.points.move_count[0]):
        arm = int(pieces.points.arms[move])
        cost = history.counts[arm] * pieces.points.compute_divergence(history.family, history.means, move)
        total_cost += cost
        leader_cost += cost if arm == leader else 0.0
    return leader_cost / total_cost if total_cost > 0 else 0.5


@part
class ShareAllocator(NamedTuple):
    tracking: int
    deficits: Floats  # target − pulls: of the leader [leader, 0], or of the challenger [leader, challenger]

    def reset(self) -> None:
        for leader in range(len(self.deficits)):
            fill(self.deficits[leader], 0.0)

    def should_pull_leader(self, leader: int, challenger: int, share: float, rng: Generator) -> bool:
        if self.tracking == SAMPLED:
            return rng.random() < share
        if self.tracking == BY_LEADER:
            return self.track(leader, 0, share)
        return not self.track(leader, challenger, 1 - share)

    def track(self, row: int, column: int, increment: float) -> bool:
        """Add `increment` to a target, and count a pull unless the earlier pulls exceed that target."""
        deficit = self.deficits[row, column] + increment
        is_pulled = deficit >= 0
        self.deficits[row, column] = deficit - is_pulled
        return is_pulled
