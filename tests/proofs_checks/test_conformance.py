"""Every built-in family, query, rule and stop conforms, and a faulty one does not."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pytest
from environment import LONG
from two_parameter_family import ProportionalNoise

from tstar.algorithms import LLPT, RAGE, EBTCEpsilon, Learner, OptimalRule, Rule, Stop, TrackAndStop
from tstar.bounds import (
    Bandit,
    Bernoulli,
    CustomQuery,
    Family,
    Gaussian,
    LatentModel,
    LinearBandit,
    Query,
    load,
)
from tstar.bounds.families.profile import ProfileFamily
from tstar.bounds.jit import part
from tstar.bounds.jit.options import is_builtin
from tstar.proofs_checks import assert_family_conforms, assert_query_conforms, assert_strategy_conforms

MEANS = [[0.3, 0.6], [0.5, 0.2]]
REQUIRED_ARGUMENTS = {"threshold": 0.45, "normals": [[1, -1, 0, 0], [1, 1, -1, -2]], "m": 2, "epsilon": 0.1}
REQUIRED_ARGUMENTS |= {"values": [0, 0.4, 1], "probabilities": [[[0.25, 0.5, 0.25]] * 2] * 2}
INSTANCES = [load("adcb").instance(1), Bandit([2, 1, 0]), LinearBandit([[1, 0], [0, 1], [1, 1]], [2, -1])]


def parametrize_registry(name, registry):
    classes = [cls for cls in registry.values() if is_builtin(cls)]
    return pytest.mark.parametrize(name, classes, ids=lambda cls: cls.__name__)


def create_example(cls):
    required = [field.name for field in dataclasses.fields(cls) if field.default is dataclasses.MISSING]
    required += ["epsilon"] if cls is EBTCEpsilon else []
    return cls(**{name: REQUIRED_ARGUMENTS[name] for name in required})


def assert_conforms_where_supported(strategies, seed):
    """Check the first strategy that is accepted, or all of them in the long profile."""
    checked_count = 0
    for instance, rule, stop in strategies:
        try:
            Learner(instance, None, rule, stop=stop, delta=0.1)
        except ValueError as error:
            assert "compile" not in str(error)
            continue
        assert_strategy_conforms(instance, None, rule, stop=stop, seed=seed)
        checked_count += 1
        if not LONG:
            break
    assert checked_count


@parametrize_registry(
    "family", {name: cls for name, cls in Family.by_name.items() if not issubclass(cls, ProfileFamily)}
)
def test_built_in_families_conform(family, seed):
    assert_family_conforms(create_example(family), MEANS, seed=seed)


@pytest.mark.parametrize("family", [Gaussian([0.2, 3]), ProportionalNoise()], ids=repr)
def test_families_with_parameters_conform(family, seed):
    assert_family_conforms(family, MEANS, seed=seed)


@parametrize_registry("query", Query.by_kind)
@pytest.mark.parametrize("means", [[0.7, 0.5, 0.4, 0.2], [0.6, 0.9, 0.5, 0.8]], ids=["low", "high"])
def test_built_in_queries_conform(query, means, seed):
    assert_query_conforms(create_example(query), Bandit(means, Gaussian([1, 2, 1, 0.5])), seed=seed)


@parametrize_registry("rule", Rule.by_name)
def test_built_in_rules_conform(rule, seed):
    # OptimalRule solves its model first, which is slow with six states. Discrete rewards randomize its stop.
    instances = [LatentModel(MEANS, Bernoulli()).instance(0)] if rule is OptimalRule else INSTANCES
    assert_conforms_where_supported([(instance, create_example(rule), None) for instance in instances], seed)


@parametrize_registry("stop", Stop.by_name)
def test_built_in_stops_conform(stop, seed):
    pairs = zip(INSTANCES, [LLPT(), TrackAndStop(), RAGE()], strict=False)
    assert_conforms_where_supported(
        [(instance, rule, create_example(stop)) for instance, rule in pairs], seed
    )


def test_a_family_with_the_wrong_likelihood_is_rejected():
    class WrongLikelihood(Bernoulli):
        def compute_likelihood_terms(self, parameters):
            return 3 * super().compute_likelihood_terms(parameters)

    with pytest.raises(AssertionError, match="must be the KL divergence"):
        assert_family_conforms(WrongLikelihood(), MEANS)


def test_a_query_that_omits_a_piece_is_rejected():
    def find_closest(means, weights, answer):
        point = means.copy()
        point[:2] = np.average(means[:2], weights=weights[:2])
        return point

    query = CustomQuery(range(3), lambda means: [means.argmax()], find_closest)
    with pytest.raises(AssertionError, match="less than the query's closest"):
        assert_query_conforms(query, Bandit([1, 0, 0.8]))


def test_a_rule_that_keeps_state_between_runs_is_rejected():
    @part
    class CounterKernel(NamedTuple):
        count: np.ndarray

        def choose(self, history, rng):
            self.count[0] += 1
            return self.count[0] % len(history.counts)

    class Counter(Rule):
        def kernel(self, setting):
            return CounterKernel(np.zeros(1, np.int64))

    with pytest.raises(AssertionError, match="depends on the runs before it"):
        assert_strategy_conforms(INSTANCES[0], None, Counter())
