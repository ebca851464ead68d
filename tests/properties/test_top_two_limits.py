"""The top-two rules with the IDS share, and the best challenger, approach T* on every query that they serve.

Each combination of a family, a query and a rule compiles separately, so the short profile tries few.
"""

import numpy as np
import pytest
from environment import LONG
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tstar.algorithms import EBTCI, T3C, TTTS, TTUCB, BestChallenger, EBTCEpsilon
from tstar.bounds import Bandit, Bernoulli, BestArm, Gaussian, Thresholding, TopM, characteristic_time
from tstar.proofs_checks import assert_approaches_bound

# Each query's threshold and ε lie between the points of the grid.
MEAN_GRID = [0.1, 0.3, 0.7, 0.9]
QUERIES = [BestArm(), BestArm(0.25), TopM(2), TopM(2, 0.25, minimize=True), Thresholding(0.5)]
FAMILIES = [Gaussian(0.1)]
RULES = [EBTCI("ids"), EBTCEpsilon()]
if LONG:
    QUERIES += [BestArm(minimize=True), BestArm(0.25, minimize=True)]
    FAMILIES += [Bernoulli()]
    RULES += [T3C("ids"), TTTS("ids"), TTUCB("ids"), BestChallenger("oracle")]
CASES = [
    (query, rule)
    for query in QUERIES
    for rule in RULES
    if not isinstance(rule, EBTCEpsilon) or getattr(query, "epsilon", 0) > 0
] + [(BestArm(), BestChallenger("oracle"))] * (not LONG)


@pytest.mark.parametrize(("query", "rule"), CASES, ids=repr)
@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@settings(max_examples=5 if LONG else 2)
@given(means=st.lists(st.sampled_from(MEAN_GRID), min_size=3, max_size=5))
def test_the_rule_approaches_the_bound(family, query, rule, means, seed):
    if ranking := query.ranking:  # The leader converges only if the top set is unique.
        scores = np.sort(ranking.sign * np.array(means))[::-1]
        assume(scores[ranking.m - 1] > scores[ranking.m])
    bandit = Bandit(means, family)
    assume(characteristic_time(bandit, query).time < 100)
    assert_approaches_bound(bandit, query, rule, seed=seed)
