"""Count and list the sets of m arms in which no member is more than ε worse than a non-member.

Sort the arms from best to worst, and let p be the first position that a set omits. If p = m, it is the top
set. Otherwise it has the first p arms, and any m − p of the later ones that are within ε of position p.
"""

from ..array_types import Floats, Integers
from ..jit.array_ops import fill
from ..jit.decorators import register_function, register_subroutine
from ..solvers.arm_order import sort_arms
from ..solvers.arm_pairs import compute_gap
from .base import Ranking

SCRATCH_ROW_COUNT = 3  # at the end of `answers`: the chosen positions, a mask over the arms, and the order


@register_function
def _reset_unless_permutation(order: Integers, mask: Integers) -> None:
    fill(mask, 0)
    for position in range(len(order)):
        arm = int(order[position])
        if not 0 <= arm < len(order) or mask[arm]:
            for arm in range(len(order)):
                order[arm] = arm
            return
        mask[arm] = 1


@register_function
def _find_last_eligible(ranking: Ranking, means: Floats, order: Integers, omitted: int) -> int:
    """Return the last position from m on whose arm is within ε of position `omitted`, or else m − 1."""
    omitted_mean = ranking.sign * means[int(order[omitted])]
    for position in range(ranking.m, len(order)):
        if compute_gap(ranking.sign * means[int(order[position])], omitted_mean, ranking.epsilon) < 0:
            return position - 1
    return len(order) - 1


@register_function
def count_top_sets(ranking: Ranking, means: Floats, order: Integers) -> float:
    """Return the number of correct sets, given the sorted `order`."""
    total = 1.0
    for omitted in range(ranking.m - 1, -1, -1):
        spare_count = _find_last_eligible(ranking, means, order, omitted) - ranking.m
        if spare_count < 0:
            break
        binomial = 1.0
        for chosen_count in range(1, ranking.m - omitted + 1):
            binomial = binomial * (spare_count + chosen_count) / chosen_count
        total += binomial
    return total


@register_function
def _encode_positions(m: int, positions: Integers, order: Integers, mask: Integers, answer: Integers) -> None:
    fill(mask, 0)
    for i in range(m):
        mask[order[positions[i]]] = 1
    member_count = 0
    for arm in range(len(order)):
        answer[member_count if mask[arm] else m + arm - member_count] = arm
        member_count += mask[arm]


@register_function
def _advance_combination(positions: Integers, start: int, m: int, last: int) -> bool:
    """Set positions[start:m] to the next combination with entries up to `last`, if there is one."""
    for i in range(m - 1, start - 1, -1):
        if positions[i] < last - (m - 1 - i):
            positions[i] += 1
            for later in range(i + 1, m):
                positions[later] = positions[later - 1] + 1
            return True
    return False


@register_subroutine
def list_top_sets(ranking: Ranking, means: Floats, answers: Integers, max_count: int) -> int:
    """Write up to `max_count` encoded correct sets to `answers`, the top set first. Return their number."""
    m = ranking.m
    positions, mask, order = answers[-3], answers[-2], answers[-1]
    _reset_unless_permutation(order, mask)
    sort_arms(means, ranking.sign, order)
    count = 0
    for omitted in range(m, -1, -1):
        last = m if omitted == m else _find_last_eligible(ranking, means, order, omitted)
        if last < m:
            break
        for i in range(m):
            positions[i] = i + (i >= omitted)
        has_combination = True
        while has_combination:
            _encode_positions(m, positions, order, mask, answers[count])
            count += 1
            if count == max_count:
                return count
            has_combination = _advance_combination(positions, omitted, m, last)
    return count
