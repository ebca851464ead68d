import math
from itertools import combinations

import pytest

from tstar.bounds.queries.subsets import Combinations, PowerSet


@pytest.mark.parametrize("size", [1, 3, 6])
def test_combinations_have_the_order_of_itertools(size):
    expected = list(combinations(range(7), size))
    assert list(Combinations(7, size)) == expected
    assert list(map(Combinations(7, size).index, expected)) == list(range(len(expected)))


def test_a_huge_sequence_is_indexed_without_enumeration():
    answers = Combinations(1000, 100)
    assert answers[-1] == tuple(range(900, 1000))
    assert answers.index(answers[10**100]) == 10**100
    assert answers.size == math.comb(1000, 100)
    assert PowerSet(1000)[2**999 + 5] == (0, 2, 999)


@pytest.mark.parametrize("value", [(1, 0), (1, 1), (0, 5), (-1, 0), (0,), [0, 1], (0.5, 1), 3])
def test_only_sorted_tuples_of_arms_are_members(value):
    assert value not in Combinations(5, 2)
    with pytest.raises(ValueError, match="sorted tuples"):
        Combinations(5, 2).index(value)
