"""The compiled oracle over a query's pieces, against the Newton oracle of the best arm."""

import numpy as np
import pytest

from tstar.bounds import Bandit, Bernoulli, BestArm, allocation_time, characteristic_time
from tstar.bounds.jit.decorators import compile_entry_point
from tstar.bounds.oracle.generic_oracle import GAP_TOLERANCE, create_generic_oracle
from tstar.bounds.queries.kernel import solve_answer
from tstar.bounds.solvers.workspace import allocate_workspace

solve_compiled = compile_entry_point(solve_answer)


class BernoulliOracle:
    def __init__(self, arm_count):
        self.kernel = create_generic_oracle(BestArm().kernel, arm_count)
        self.workspace = allocate_workspace(self.kernel.get_capacity(arm_count), arm_count)

    def solve(self, means):
        means = np.array(means, float)
        answer = np.array([means.argmax()])
        time = solve_compiled(self.kernel, Bernoulli().kernel, means, answer, self.workspace, 0.0)
        return time, self.workspace.weights.copy()


def generate_sample_means(means, step_count):
    rng = np.random.default_rng(0)
    counts = np.full(len(means), 20)
    totals = rng.binomial(counts, means) + rng.uniform(0, 0.1, len(means))
    for step in range(step_count):
        arm = step % len(means)
        counts[arm] += 1
        totals[arm] += rng.random() < means[arm]
        yield totals / counts


@pytest.mark.parametrize(
    "means",
    [[0.9, 0.5, 0.5], [0.5, 0.45, 0.43, 0.4], [1, 0, 0.5], [0.5, 0.499999, 0.1], np.linspace(0.1, 0.9, 30)],
    ids=["tied-challengers", "published", "range-ends", "near-tie", "30-arms"],
)
def test_a_cold_start_attains_the_characteristic_time(means):
    bandit = Bandit(means, Bernoulli())
    time, weights = BernoulliOracle(len(means)).solve(means)
    assert time == pytest.approx(characteristic_time(bandit).time, rel=GAP_TOLERANCE)
    assert time == pytest.approx(allocation_time(bandit, weights=weights), rel=1e-7)


def test_a_warm_start_follows_moving_means():
    oracle = BernoulliOracle(5)
    path = np.array(list(generate_sample_means([0.6, 0.55, 0.5, 0.4, 0.2], 3000)))
    times = np.array([oracle.solve(means)[0] for means in path])
    losses = 1 - characteristic_time(Bandit(path, Bernoulli())).time / times
    assert losses.min() > -1e-7
    assert losses.mean() < GAP_TOLERANCE
    assert losses[1500:].max() <= GAP_TOLERANCE


def test_zeroed_scratch_memory_discards_the_warm_start():
    oracle = BernoulliOracle(4)
    path = list(generate_sample_means([0.5, 0.45, 0.43, 0.4], 200))
    expected = [oracle.solve(means)[1] for means in path]
    oracle.workspace.scratch[:] = 0
    np.testing.assert_array_equal([oracle.solve(means)[1] for means in path], expected)


def test_a_tie_has_an_infinite_time_and_no_weights():
    oracle = BernoulliOracle(3)
    oracle.solve([0.6, 0.5, 0.1])
    time, weights = oracle.solve([0.5, 0.5, 0.1])
    assert time == np.inf
    assert not weights.any()
