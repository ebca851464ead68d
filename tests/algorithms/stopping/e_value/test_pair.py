"""The pair's bound against the whole mixture, and its martingale property."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from environment import LONG
from mixtures import Arm, create_pair_mixture, minimize_over_range

from tstar.algorithms.stopping.e_value.atoms import select_atoms, update_ratios
from tstar.algorithms.stopping.e_value.pair import Sample, bound_pair_e_value, create_pair_comparison
from tstar.algorithms.stopping.e_value.prior import SYMMETRIC_PRIOR, UPPER_LEADER_PRIOR, get_lattice
from tstar.algorithms.stopping.e_value.tilts import create_tilt_kernel
from tstar.bounds import Bernoulli, Exponential, Gaussian, Poisson

SIGMAS = (0.3, 0.8)
FAMILIES = [Gaussian(SIGMAS), Bernoulli(), Poisson(), Exponential()]
parametrize_families = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def create_comparison(family, epsilon, prior=UPPER_LEADER_PRIOR):
    kernel = family.kernel
    return create_pair_comparison(
        create_tilt_kernel(family), prior, epsilon, kernel.min_mean, kernel.max_mean
    )


def find_closest_mean(family, means, counts, epsilon):
    gap = means[0] + epsilon - means[1]
    return (
        means[0] - family.kernel.compute_transportation_cost(0, 1, np.array(means), np.array(counts), gap)[1]
    )


def compute_bound(family, means, counts, epsilon, start=None, cutoff=-np.inf):
    with np.errstate(all="ignore"):
        start = find_closest_mean(family, means, counts, epsilon) if start is None else start
        samples = [Sample(arm, np.float64(means[arm]), np.float64(counts[arm])) for arm in range(2)]
        return bound_pair_e_value(create_comparison(family, epsilon), *samples, start, cutoff)


def integrate(family, means, counts, epsilon, level=0, centers=(None, None), limits=None):
    arms = [Arm(family.name, means[arm], counts[arm], SIGMAS[arm]) for arm in range(2)]
    mixture = create_pair_mixture(*arms, epsilon, UPPER_LEADER_PRIOR, level, centers)
    ranges = {"gaussian": (-3, 3), "bernoulli": (1e-13, 1 - epsilon - 1e-13)}
    return minimize_over_range(mixture, *(limits or ranges.get(family.name, (1e-13, 3))))


@parametrize_families
@pytest.mark.parametrize(
    ("means", "counts", "epsilon"),
    [
        ((0.6, 0.45), (400, 300), 0.0),
        ((0.8, 0.1), (1e5, 10), 0.0),  # The infimum is outside the sample means.
        ((0.8, 0.3), (12, 1e5), 0.0),
        ((0.4, 0.42), (700, 500), 0.15),
        ((0.9, 0.1), (10, 10), 0.05),
    ],
)
def test_the_bound_is_just_below_the_infimum_of_the_mixture(family, means, counts, epsilon):
    expected = integrate(family, means, counts, epsilon)
    bound = compute_bound(family, means, counts, epsilon)
    assert bound <= expected + 1e-9
    assert bound >= expected - 0.4 or expected < 1


@pytest.mark.parametrize(
    ("family", "means", "counts", "epsilon"),
    [
        (Bernoulli(), (0.035, 0.03), (4e4, 5e4), 0.0),
        (Poisson(), (0.002, 0.0), (4e3, 5e3), 0.0),
        (Bernoulli(), (1.0, 0.0), (7, 6), 0.0),
        (Bernoulli(), (0.0, 0.0), (5, 80), 0.1),
        (Bernoulli(), (1.0, 1.0), (80, 5), 0.1),
        (Bernoulli(), (0.5, 0.5), (10, 10), 0.9),
        (Poisson(), (0.0, 0.0), (5, 80), 0.1),
        (Poisson(), (2.0, 0.0), (6, 8), 0.0),
    ],
)
def test_the_bound_holds_near_the_ends_of_the_range(family, means, counts, epsilon):
    expected = integrate(family, means, counts, epsilon)
    # At an end, the ratio never decreases with the tilt, so the omitted tail of the prior is significant.
    assert expected - 1 <= compute_bound(family, means, counts, epsilon) <= expected + 1e-9


@parametrize_families
def test_the_bound_holds_from_any_start(family, seed):
    rng = np.random.default_rng(seed)
    for _ in range(300 if LONG else 12):
        means = np.sort(rng.uniform(0.02, 0.98, 2))[::-1]
        counts = np.ceil(np.exp(rng.uniform(0, 3.5, 2)))
        epsilon = rng.choice([0.0, 0.2])
        bound = compute_bound(family, means, counts, epsilon, start=rng.uniform(0.2, 0.7))
        assert bound <= integrate(family, means, counts, epsilon) + 1e-9


@parametrize_families
@pytest.mark.parametrize("count", [1e5, 1e8])
def test_the_bound_is_one_level_of_the_mixture_at_small_deltas(family, count):
    means, counts, epsilon = (0.6, 0.4), (count, 2 * count), 0.05
    closest = find_closest_mean(family, means, counts, epsilon)
    tilts = create_tilt_kernel(family)
    centers = [
        abs(tilts.estimate_tilt(arm, means[arm], count, closest + arm * epsilon).tilt) for arm in (0, 1)
    ]
    limits = closest - 10 / count**0.5, closest + 10 / count**0.5
    first_level = round(np.log2(count) / 2) - 7
    levels = [
        integrate(family, means, counts, epsilon, level, centers, limits)
        for level in range(first_level, first_level + 4)
    ]
    shortfalls = np.array(levels) - compute_bound(family, means, counts, epsilon)
    assert ((shortfalls > -1e-6) & (shortfalls < 0.2)).any()


@pytest.mark.parametrize(
    ("family", "means", "counts", "epsilon"),
    [
        (Exponential(), (1e100, 1e-100), (1, 1), 0.0),
        (Exponential(), (1e-50, 1e-50), (3, 3), 1.0),
        (Bernoulli(), (1.0, 0.0), (1e6, 30), 0.0),
        (Bernoulli(), (1.0, 1 - 1e-9), (3e11, 3e11), 0.0),
        (Poisson(), (1e12, 0.0), (1, 1), 0.0),
        (Gaussian([1e-8, 1e8]), (1e9, 0.0), (3, 30), 0.0),
    ],
)
def test_the_bound_is_near_the_glr_at_extreme_scales(family, means, counts, epsilon):
    gap = means[0] + epsilon - means[1]
    log_ratio = family.kernel.compute_transportation_cost(0, 1, np.array(means), np.array(counts), gap)[0]
    # A tilt is at most about 100, which limits what one pull can contribute.
    expected = min(log_ratio, 100 * counts[1]) if family.name == "exponential" else log_ratio
    max_penalty = 10 + 2 * np.log(expected)  # The mass of an atom is polynomial in the GLR statistic.
    assert expected - max_penalty < compute_bound(family, means, counts, epsilon) < log_ratio


@parametrize_families
def test_a_cutoff_changes_only_bounds_that_do_not_exceed_it(family):
    arguments = family, (0.6, 0.4), (300, 200), 0.02
    bound = compute_bound(*arguments)
    assert compute_bound(*arguments, cutoff=bound - 1e-9) == bound
    assert compute_bound(*arguments, cutoff=bound + 0.1) <= bound


@pytest.mark.parametrize("epsilon", [0.0, 0.2])
def test_the_mixture_keeps_its_mean_under_an_adaptive_rule(epsilon):
    comparison = create_comparison(Bernoulli(), epsilon)
    atoms = comparison.upper_atoms, comparison.lower_atoms
    true_means = 0.3, 0.3 + epsilon
    lattice = get_lattice(0)
    sizes = [
        select_atoms(atoms[arm], comparison.tilts, arm, 1 - 2 * arm, lattice, 1.0, 0.5) for arm in (0, 1)
    ]
    comparison.fill_masses(lattice, *sizes)
    expectation = 0.0
    for rewards in product((0, 1), repeat=8):
        counts, sums = np.zeros((2, 2))
        probability = 1.0
        arm = 0
        for reward in rewards:
            counts[arm] += 1
            sums[arm] += reward
            probability *= true_means[arm] if reward else 1 - true_means[arm]
            arm = reward  # Stay on an arm for as long as it is contrary to the claim.
        means = sums / np.maximum(counts, 1)
        log_scale = sum(
            update_ratios(atoms[arm], sizes[arm], comparison.tilts, means[arm], counts[arm], true_means[arm])
            for arm in (0, 1)
        )
        expectation += probability * np.exp(log_scale) * comparison.sum_mixture(*sizes)[0]
    assert expectation == pytest.approx(comparison.masses.sum(), rel=1e-13)
    assert 0.3 < expectation < 1


@pytest.mark.parametrize("epsilon", [0.0, 0.3])
def test_no_sampling_rule_and_stopping_time_give_the_bound_a_mean_above_one(epsilon):
    horizon = 24 if LONG else 10
    comparison = create_comparison(Bernoulli(), epsilon, SYMMETRIC_PRIOR)

    @cache
    def compute_e_value(state):
        (upper_count, upper_sum), (lower_count, lower_sum) = state
        if not upper_count or not lower_count or upper_sum / upper_count + epsilon <= lower_sum / lower_count:
            return 0.0
        samples = [Sample(arm, total / count, count) for arm, (count, total) in enumerate(state)]
        start = (upper_sum + lower_sum) / (upper_count + lower_count)
        return np.exp(bound_pair_e_value(comparison, *samples, start, -np.inf))

    @cache
    def maximize_mean(state, null_mean):
        values = [compute_e_value(state)]
        if state[0][0] + state[1][0] < horizon:
            for arm, mean in enumerate([null_mean, null_mean + epsilon]):
                count, total = state[arm]
                failure, success = (
                    maximize_mean((*state[:arm], (count + 1, total + reward), *state[arm + 1 :]), null_mean)
                    for reward in (0, 1)
                )
                values.append(mean * success + (1 - mean) * failure)
        return max(values)

    for null_mean in (0.05, 0.35, 0.65):
        assert 0 < maximize_mean(((0, 0), (0, 0)), null_mean) <= 1
