"""The compiled oracles against closed forms, cutting planes and exact checks of their certificates."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from references import FAMILIES, close, divergence, each_family, exact_divergence, families, grid, mean_lists
from scipy.optimize import minimize_scalar

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    MinimumThreshold,
    Poisson,
    allocation_time,
    characteristic_time,
)
from tstar.bounds.queries.kernel import solve_answer
from tstar.proofs_checks.verifier import verify

best_arm_queries = st.sampled_from([BestArm(), BestArm(1 / 16), BestArm(0.3)])


@st.composite
def unequal_gaussians(draw):
    means = draw(mean_lists())
    return Bandit(means, Gaussian(4 * draw(mean_lists(len(means), len(means)))))


def assert_cutting_planes_agree(bandit, query):
    own, general = (characteristic_time(bandit, query, method=way) for way in ("auto", "cutting-planes"))
    assert own.converged
    assert general.converged
    assert own.times == close(general.times)
    assert own.time == close(general.time)
    assert own.oracle_answers == general.oracle_answers
    assert allocation_time(bandit, query, weights=own.weights) == close(own.time)


@given(st.builds(Bandit, mean_lists(), families) | unequal_gaussians(), best_arm_queries)
def test_best_arm_agrees_with_cutting_planes(bandit, query):
    assert_cutting_planes_agree(bandit, query)


@given(mean_lists(1), grid, st.sampled_from([(MinimumThreshold, Bernoulli()), (AnyLowArm, Poisson())]))
def test_thresholds_agree_with_cutting_planes(means, threshold, kind):
    assert_cutting_planes_agree(Bandit(means, kind[1]), kind[0](threshold))


@given(unequal_gaussians(), st.data())
def test_half_spaces_agree_with_their_closed_form_and_cutting_planes(bandit, data):
    row = st.lists(st.integers(-2, 2), min_size=bandit.n_arms, max_size=bandit.n_arms).filter(any)
    normals = np.array(data.draw(st.lists(row, min_size=1, max_size=3)))
    expected = {
        (plane, side): 2 * (abs(normal) @ bandit.family.sigma / height) ** 2 if height else np.inf
        for plane, (normal, height) in enumerate(zip(normals, normals @ bandit.means, strict=True))
        for side in (-1, 1)
        if side * height >= 0
    }
    assert characteristic_time(bandit, AnyHalfSpace(normals)).times == close(expected)
    assert_cutting_planes_agree(bandit, AnyHalfSpace(normals))


@each_family
def test_thresholds_have_their_closed_forms(family):
    bandit = Bandit([0.2, 0.6, 0.3], family)
    above, below = ([1 / divergence(family, mean, level) for mean in bandit.means] for level in (0.1, 0.5))
    assert characteristic_time(bandit, AnyLowArm(0.5)).times == close({0: below[0], 2: below[2]})
    assert characteristic_time(bandit, MinimumThreshold(0.5)).time == close(below[0])
    for query, answer in [(AnyLowArm(0.1), "none"), (MinimumThreshold(0.1), "hi")]:
        oracle = characteristic_time(bandit, query)
        assert (oracle.answer, oracle.time) == (answer, close(sum(above)))
        assert oracle.weights == close(np.array(above) / sum(above))


@given(st.floats(1e-9, 1e6), st.floats(1e-6, 1e6), st.floats(1e-6, 1e6), st.sampled_from([0, 0.1]))
def test_two_gaussian_arms(gap, one, other, epsilon):
    oracle = characteristic_time(Bandit([gap, 0], Gaussian([one, other])), BestArm(epsilon))
    assert oracle.time == close(2 * ((one + other) / (gap + epsilon)) ** 2)
    assert oracle.weights == pytest.approx(np.array([one, other]) / (one + other), abs=1e-9)


@given(mean_lists(2, 2, unique=True), families)
def test_two_arms_meet_where_their_divergences_are_equal(means, family):
    def excess(point):
        return exact_divergence(family, means[0], point) - exact_divergence(family, means[1], point)

    with mpmath.workdps(30):
        meeting = mpmath.findroot(excess, tuple(means), solver="anderson")
    assert characteristic_time(Bandit(means, family)).time == close(1 / divergence(family, means[0], meeting))


@given(mean_lists(2, 30, unique=True), st.floats(0.01, 100))
def test_the_gaussian_time_lies_between_h_and_twice_h(means, sigma):
    gaps = np.sort(means.max() - means)
    hardness = (2 * sigma**2 / np.append(gaps[1], gaps[1:]) ** 2).sum()
    assert hardness <= characteristic_time(Bandit(means, Gaussian(sigma))).time <= 2 * hardness * (1 + 1e-12)


@given(mean_lists(unique=True), families, st.sampled_from([0, 0.3]), st.data())
def test_an_allocation_takes_the_time_of_its_closest_crossing(means, family, epsilon, data):
    weights = data.draw(mean_lists(len(means), len(means)))

    def crossing(leader, challenger):
        def cost(level):
            pairs = [(leader, level), (challenger, level + epsilon)]
            return sum(weights[arm] * family.divergence(means[arm], to) for arm, to in pairs) / weights.sum()

        top = min(means[leader], 1 - epsilon) if family.name == "bernoulli" else means[leader]
        ends = (max(means[challenger] - epsilon, family.mean_range[0]), top)
        return minimize_scalar(cost, bounds=ends, options={"xatol": 1e-12}).fun

    good = np.flatnonzero(means >= means.max() - epsilon)
    rate = max(
        min(crossing(arm, challenger) for challenger in range(len(means)) if challenger != arm)
        for arm in good
    )
    assert allocation_time(Bandit(means, family), BestArm(epsilon), weights=weights) == close(1 / rate, 1e-7)


def test_an_allocation_that_never_pulls_an_arm():
    times = allocation_time(Bandit([0.5, 0], Bernoulli()), BestArm(), weights=[[0, 1], [1, 0]])
    assert times.tolist() == [np.inf, np.inf]
    sure = allocation_time(Bandit([1, 1], Bernoulli()), BestArm(0.1), weights=[1, 0])
    assert sure == close(-1 / np.log(0.9))


EXTREMES = [
    ([1, 1 - 1e-9, 0], Gaussian(), 0),
    ([1e6, 0, -1e6, -1e-9], Gaussian(), 0),
    ([1e-9, 0, -1e6], Gaussian(), 0),
    ([1e8 + 1, 1e8, 1e8 - 1e-3], Gaussian(1e-8), 0),
    ([1, 0.5, 0], Gaussian([1e-8, 1, 1e8]), 0),
    ([1, 0.95, 0.9], Gaussian([1e6, 1e-6, 1]), 0.2),
    ([1, 0, 0], Bernoulli(), 0),
    ([1, 1 - 1e-9, 0], Bernoulli(), 0),
    ([1e-9, 0], Bernoulli(), 0),
    ([1, 1, 0], Bernoulli(), 0.1),
    ([0.95, 1, 0.2], Bernoulli(), 0.1),
    ([0.99, 0.999999, 0.5], Bernoulli(), 0.6),
    ([4.5e-13, 0.6, 1, 3.8e-10, 0.32], Bernoulli(), 0.99),
    ([0, 0, 1e-12], Bernoulli(), 0.5),
    ([1e6, 0], Poisson(), 0),
    ([1e-9, 0, 0], Poisson(), 0),
    ([0, 0], Poisson(), 2),
    ([1e6, 1e6 - 1e-3, 0], Poisson(), 0),
    ([1e8, 1e-8], Exponential(), 0),
    ([1, 1 - 1e-9, 1e-9], Exponential(), 0),
    ([1e-8, 2e-8], Exponential(), 1),
]


@pytest.mark.parametrize(("means", "family", "epsilon"), EXTREMES, ids=str)
@pytest.mark.parametrize("share", [None, 0.5])
def test_extreme_instances_are_proved_in_exact_arithmetic(means, family, epsilon, share):
    oracle = characteristic_time(Bandit(means, family), BestArm(epsilon), share=share)
    assert verify(oracle).interval == close((oracle.time, oracle.time))
    assert oracle.converged
    assert oracle.weights.sum() == close(1)


@pytest.mark.parametrize("family", [*FAMILIES, Gaussian([1e-5, 3, 1e5, 1e-2])], ids=str)
@pytest.mark.parametrize("epsilon", [0, 1e-9, 0.1, 0.99])
def test_thousands_of_awkward_instances_close(family, epsilon, seed):
    rng = np.random.default_rng(seed)
    plain, tiny = rng.random((2000, 4)), 10 ** rng.uniform(-14, 0, (2000, 4))
    kinds = [plain, tiny, 1 - tiny, plain.round(), plain.round(1), plain[:, :1] * (1 - tiny)]
    means = np.choose(rng.integers(len(kinds), size=plain.shape), kinds) + 1e-14 * (
        family.name == "exponential"
    )
    oracle = characteristic_time(Bandit(means, family), BestArm(epsilon))
    assert oracle.converged.all()
    assert (oracle.interval[0] <= oracle.time).all()
    assert oracle.weights.sum(axis=1) == close(np.ones(2000))


@each_family
def test_a_thousand_equal_challengers(family):
    """By symmetry the challengers share their weight, which leaves a search over one number."""
    means = np.append(0.6, np.full(999, 0.4))

    def time(share):
        each = (1 - share) / 999
        meeting = (share * 0.6 + each * 0.4) / (share + each)
        return 1 / (share * divergence(family, 0.6, meeting) + each * divergence(family, 0.4, meeting))

    expected = minimize_scalar(time, bounds=(0, 1), options={"xatol": 1e-10}).fun
    assert characteristic_time(Bandit(means, family)).time == close(expected)


@pytest.mark.parametrize(
    ("means", "query", "reason"),
    [
        ([0.5, 0.5, 0.1], BestArm(), "tied"),
        ([0.0, 0.0], BestArm(), "tied"),
        ([0.3, 0.7], AnyLowArm(0.3), "equals the threshold"),
        ([0.3, 0.7], MinimumThreshold(0.3), "equals the threshold"),
        ([0.1, 0.2, 0.3], AnyHalfSpace([1, 1, -1]), "on every hyperplane"),
    ],
)
def test_means_on_the_boundary_take_for_ever(means, query, reason):
    oracle = characteristic_time(Bandit(means), query)
    assert (oracle.time, oracle.interval) == (np.inf, (np.inf, np.inf))
    assert reason in oracle.reason
    assert oracle.weights == close(np.full(len(means), 1 / len(means)))


def test_an_arm_exactly_epsilon_below_is_correct_but_cannot_be_shown():
    assert characteristic_time(Bandit([0.4, 0.3]), BestArm(0.1)).times == close({0: 8 / 0.2**2, 1: np.inf})


@pytest.mark.parametrize("method", ["auto", "cutting-planes"])
def test_one_arm_needs_no_pull(method):
    oracle = characteristic_time(Bandit([0.3]), method=method)
    assert (oracle.time, oracle.answer, oracle.weights.tolist()) == (0, 0, [1])


def test_tied_low_arms_give_a_set_of_weights():
    bandit = Bandit([-1, 2, -1, -0.5])
    assert characteristic_time(bandit, MinimumThreshold(0)).corners.tolist() == [[1, 0, 0, 0], [0, 0, 1, 0]]
    by_answer = characteristic_time(bandit, AnyLowArm(0)).corners_by_answer
    assert {arm: rows.tolist() for arm, rows in by_answer.items()} == {0: [[1, 0, 0, 0]], 2: [[0, 0, 1, 0]]}


def test_arms_that_are_worse_and_noisier_are_rightly_skipped(seed):
    rng = np.random.default_rng(seed)
    batch = Bandit(rng.random((40, 8)).round(1), Gaussian(10 ** rng.uniform(-1, 1, 8)))
    oracle = characteristic_time(batch, BestArm(0.6))
    assert oracle.time == close([min(times.values()) for times in oracle.times])


@pytest.mark.parametrize("query", [BestArm(), BestArm(0.2), AnyLowArm(0.3), MinimumThreshold(0.3)], ids=str)
def test_a_batch_equals_its_single_calls(query, seed):
    batch = Bandit(np.random.default_rng(seed).random((5, 8, 3)).round(1), Bernoulli())
    together, allocated = characteristic_time(batch, query), allocation_time(batch, query, weights=[1, 2, 3])
    for index in np.ndindex(5, 8):
        alone = characteristic_time(batch[index], query)
        assert (together.time[index], together.answer[index]) == (alone.time, alone.answer)
        assert tuple(end[index] for end in together.interval) == alone.interval
        assert together.weights[index].tolist() == alone.weights.tolist()
        assert allocated[index] == allocation_time(batch[index], query, weights=[1, 2, 3])


def test_a_warm_start_gives_the_same_time_for_less_work():
    """Python can run a kernel too, and so count its divergences."""
    calls = []

    class Counting(type(Bernoulli().kernel)):
        def compute_shifted_divergence(self, *arguments):
            calls.append(arguments)
            return super().compute_shifted_divergence(*arguments)

    def solve(means, work):
        calls.clear()
        return solve_answer(BestArm().kernel, Counting(), np.array(means), [0], work, 1e-6), len(calls)

    used, before, after = BestArm().create_workspace(4), [0.5, 0.45, 0.43, 0.4], [0.51, 0.45, 0.42, 0.4]
    (cold, cold_calls), (again, warm_calls) = solve(before, used), solve(before, used)
    assert again == close(cold, 1e-5)
    assert warm_calls < cold_calls / 2
    assert solve(after, used)[0] == close(characteristic_time(Bandit(after, Bernoulli())).time, 1e-5)
