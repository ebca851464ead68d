"""The bounds at a finite δ, against their formulas and against algorithms whose cost is known."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from references import (
    close,
    divergence_table,
    each_family,
    families,
    grid,
    kl,
    least_pulls,
    mean_lists,
    mean_tables,
)
from scipy import integrate, stats

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Gaussian,
    LatentModel,
    characteristic_time,
    lower_bound,
    population_bound,
)
from tstar.bounds.finite_delta.lower_bound import compute_lower_bounds

MIRRORED = [[2, 0], [0, 2]]  # T* = ½ in both states
CONTEXT_TABLE = [[0.25, 0.75], [0.75, 0.25]]
FACTOR = kl(0.05, 0.95)


def solve_martingale_bound(time, answer_count, variance, delta):
    """The E with E/T + √((m − 1) V E) = b, from the roots of a quadratic in √E."""
    required_information = (1 - delta) * np.log((1 - delta) / answer_count / delta)
    return np.roots([1 / time, np.sqrt((answer_count - 1) * variance), -required_information]).max() ** 2


def test_one_answer_has_the_kl_factor():
    bound = lower_bound(Bandit([1, 0]), delta=[0.4, 0.05])
    assert bound.value == close([8 * kl(0.4, 0.6), 8 * FACTOR])
    assert bound.value[1] <= 8 * FACTOR
    assert "one correct answer" in bound.method
    assert lower_bound(Bandit([1, 0]), log_delta=-1e6).value == close(8e6)


def test_walds_test_attains_the_bound():
    instance = LatentModel([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], Bernoulli()).instance(0)
    assert lower_bound(instance, delta=1 / 17).value == close(180 / 17)


def test_several_answers_stay_below_an_algorithm_that_the_kl_factor_forbids():
    # Three pulls of arm 0, answered by their sign, err with this probability.
    instance, delta = LatentModel([[0, 0.1], [-1, 0.1], [1, 0.1]]).instance(0), stats.norm.cdf(-np.sqrt(3))
    bound = lower_bound(instance, BestArm(0.5), delta)
    assert 0 < bound.value < 3 < bound.oracle.time * kl(delta, 1 - delta)


@pytest.mark.parametrize("answer_count", [2, 3, 10])
@pytest.mark.parametrize("delta", [0.45, 0.2, 0.05, 1e-3, 1e-30])
def test_several_gaussian_answers_have_the_better_of_two_formulas(answer_count, delta):
    # Each answer has T = 2, and the query has no constraints of its own.
    bound = lower_bound(Bandit([-1] * answer_count), AnyHalfSpace(np.eye(answer_count)), delta)
    probability = (1 - delta) / answer_count
    if probability <= delta:
        assert (bound.value, bound.method) == (0, "m correct answers: 0, since δ ≥ 1/(m + 1)")
    else:
        likeliest, other = 2 * kl(probability, delta), solve_martingale_bound(2, answer_count, 1, delta)
        assert bound.value == close(max(likeliest, other))
        assert ("martingale" in bound.method) == (other > likeliest)


@given(mean_lists(), families, st.sampled_from([0.01, 1e-12, 1e-100]))
def test_the_martingale_bound_uses_no_less_than_the_certificates_variance(means, family, delta):
    bound = lower_bound(Bandit(means, family), BestArm(0.3), delta)
    mixtures, time = bound.oracle.certificate.mixtures.values(), bound.oracle.time
    assume(len(mixtures) > 1)
    theta = family.compute_natural_parameter
    max_mean = np.nextafter(
        family.mean_range[1], 0
    )  # A point just below 1 rounds to it, where θ is infinite.
    slopes = np.array(
        [q.masses @ (theta(means) - theta(q.points(means).clip(max=max_mean))) for q in mixtures]
    )
    exact = solve_martingale_bound(
        time, len(mixtures), (slopes**2 * family.compute_variance(means)).max(), delta
    )
    likeliest = time * kl((1 - delta) / len(mixtures), delta)
    assert likeliest * (1 - 1e-9) <= bound.value
    assert bound.certificate or bound.value <= max(likeliest, exact) * (1 + 1e-9)


@each_family
@pytest.mark.parametrize("last_mean", [0.1, 1e-9])
def test_several_answers_are_tight_as_delta_vanishes(family, last_mean):
    bound = lower_bound(Bandit([0.5, 0.48, 0.45, last_mean], family), BestArm(0.1), log_delta=-1e6)
    assert 0.99 < bound.value / (bound.oracle.time * 1e6) < 1


def test_times_of_zero_and_infinity_give_no_nan():
    assert lower_bound(Bandit([1, 1]), delta=[0.4, 0.1]).value.tolist() == [0, np.inf]
    assert lower_bound(LatentModel([[1, 1], [2, 2]], None).instance(0), delta=0.1).value == 0
    assert lower_bound(LatentModel([[1, 1], [0, 0]], Bernoulli()).instance(0), delta=0.1).value == 0


@pytest.mark.parametrize(
    ("options", "time"),
    [
        ({"weights": [1, 3]}, 32 / 3),
        ({"share": 0.25}, 32 / 3),
        ({"constraints": ([1, 0], 0.25)}, 32 / 3),
        ({"costs": [1, 4]}, 18),
        ({"share": None, "weights": [1, 1]}, 8),
    ],
)
def test_a_narrower_class_of_algorithms_has_its_own_bound(options, time):
    assert lower_bound(Bandit([1, 0]), delta=0.05, **options).value == close(time * FACTOR)


def test_fixed_weights_with_several_answers_use_the_likeliest_answer_bound():
    bound = lower_bound(Bandit([-1, -1, 5]), AnyLowArm(0), 1e-9, weights=[1, 1, 2])
    assert bound.value == close(8 * kl((1 - 1e-9) / 2, 1e-9))


def test_batches_and_sweeps_equal_their_single_calls(seed):
    batch = Bandit(np.random.default_rng(seed).random((3, 4, 3)).round(1) ** 4, Bernoulli())
    deltas = [0.3, 1e-9]
    batch_bound = lower_bound(batch, BestArm(0.2), deltas)
    queries = [BestArm(), BestArm(0.2), BestArm(0.9)]
    for index in np.ndindex(3, 4):
        single_bounds = [[lower_bound(batch[index], query, delta) for delta in deltas] for query in queries]
        assert batch_bound.value[index] == close([single.value for single in single_bounds[1]], 1e-14)
        assert np.broadcast_to(batch_bound.method, (3, 4, 2))[index].tolist() == [
            single.method for single in single_bounds[1]
        ]
        sweep_values = compute_lower_bounds(batch[index], queries, deltas)
        assert sweep_values == close(
            np.array([[single.value for single in row] for row in single_bounds]), 1e-14
        )


@pytest.mark.parametrize("query", [BestArm(0.2), AnyLowArm(0.5)], ids=str)
@pytest.mark.parametrize(
    "family", [Bernoulli(), Gaussian(np.linspace(1, 2, 100_000))], ids=["bernoulli", "sigmas"]
)
def test_a_hundred_thousand_arms_with_many_correct_answers(query, family):
    bandit = Bandit(np.linspace(0.9, 0.1, 100_000), family)
    lower_bound(bandit, query, 1e-9)
    tracemalloc.start()
    bound = lower_bound(bandit, query, 1e-9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert bound.oracle.converged
    assert 0 < bound.value < bound.oracle.time * kl(1e-9, 1 - 1e-9)
    assert peak < 500 * 100_000


@st.composite
def models_with_contexts(draw):
    means = draw(mean_tables().filter(lambda rows: ((rows == rows.max(1)[:, None]).sum(1) == 1).all()))
    prior, likelihood = (draw(mean_lists(len(means), len(means))) for _ in range(2))
    return LatentModel(
        means,
        draw(families),
        prior=prior / prior.sum(),
        context=np.column_stack([likelihood, 1 - likelihood]),
    )


@given(models_with_contexts(), grid)
def test_the_average_promise_subtracts_the_context_divergence(model, delta):
    is_alternative, likelihood = model.means.argmax(1) != model.means[0].argmax(), model.context.table[:, 0]
    right_hand_sides = np.array(
        [kl(delta / 2, 1 - delta / 2) - kl(likelihood[0], other) for other in likelihood]
    )
    expected = least_pulls(
        divergence_table(model.family, model.means)[is_alternative], right_hand_sides[is_alternative]
    )
    bound = lower_bound(model.instance(0), delta=delta / 2, promise="average")
    assert bound.value == pytest.approx(expected, rel=1e-7, abs=1e-12)


def test_the_average_promise_allows_all_pulls_in_the_most_informative_context():
    model = LatentModel(lambda x: np.array(MIRRORED) * (1 + x), context=CONTEXT_TABLE)
    assert lower_bound(model.instance(0), delta=0.05, promise="average").value == close(
        (FACTOR - kl(0.25, 0.75)) / 8
    )


@given(models_with_contexts(), grid)
def test_the_posterior_promise_has_its_formula(model, delta):
    joint, odds = model.prior * model.context.table[:, 1], (delta / 2) / (1 - delta / 2)
    has_same_answer = model.means.argmax(1) == model.means[0].argmax()
    min_success = 1 - odds * joint[~has_same_answer].sum() / joint[0]
    max_errors = odds * joint[has_same_answer].sum() / joint[~has_same_answer]
    right_hand_sides = [kl(min_success, error) if min_success > error else 0 for error in max_errors]
    expected = least_pulls(divergence_table(model.family, model.means)[~has_same_answer], right_hand_sides)
    bound = lower_bound(model.instance(0, 1), delta=delta / 2, promise="posterior")
    assert bound.value == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_the_posterior_promise_tends_to_log_inverse_delta_minus_the_log_posterior_odds():
    instance = LatentModel(MIRRORED, prior=[0.9, 0.1], context=CONTEXT_TABLE).instance(0, 1)
    bound = lower_bound(instance, log_delta=-1e4, promise="posterior")
    assert bound.value == close((1e4 - np.log(3) - np.log(9)) / 2)


def test_a_state_with_no_prior_mass_binds_only_the_pac_promise():
    instance = LatentModel(MIRRORED, prior=[1, 0]).instance(0)
    assert lower_bound(instance, delta=0.05).value == close(FACTOR / 2)
    assert lower_bound(instance, delta=0.05, promise="posterior").value == 0


@given(models_with_contexts(), st.sampled_from(["pac", "posterior", "average"]))
def test_the_population_bound_averages_the_instances(model, promise):
    def compute_value(state, context):
        instance = model.instance(state, None if promise == "average" else context)
        return lower_bound(instance, delta=[0.1, 0.01], promise=promise).value

    probabilities = model.prior[:, np.newaxis] * model.context.table
    bound = population_bound(model, delta=[0.1, 0.01], promise=promise)
    assert bound.value == close(
        sum(probabilities[index] * compute_value(*index) for index in np.ndindex(probabilities.shape))
    )
    assert bound.method.startswith("population average")


@pytest.mark.parametrize(
    ("context", "overlap_mass"),
    [
        ([stats.norm(0), stats.t(3)], 1),
        ([stats.multivariate_normal([0, 0]), stats.multivariate_normal([1, 0])], 1),
        ([stats.poisson(1), stats.poisson(30)], 1),
        ([stats.randint(0, 4), stats.randint(3, 5)], (1 / 4 + 1 / 2) / 2),
        ([[0.5, 0.5, 0], [0, 0.1, 0.9]], (0.5 + 0.1) / 2),
    ],
)
def test_the_population_bound_is_exact_if_contexts_are_enumerable_or_irrelevant(context, overlap_mass):
    bound = population_bound(LatentModel(MIRRORED, context=context), delta=0.05)
    assert (bound.value, bound.standard_error) == (close(overlap_mass * FACTOR / 2, 1e-12), 0)
    assert bound.method.startswith("population average")


def test_a_context_too_rare_to_be_sampled_still_makes_it_an_estimate():
    model = LatentModel(MIRRORED, context=[stats.uniform(0, 1), stats.uniform(1e-9, 1)])
    assert population_bound(model, delta=0.05).method.startswith("estimate from 1000 contexts")


def test_an_estimate_is_labeled_and_has_a_standard_error(seed):
    model = LatentModel(lambda x: np.array(MIRRORED) * x, context=[stats.uniform(1, 1)] * 2)
    bound = population_bound(model, delta=0.05, seed=seed)
    expected = FACTOR / 2 * integrate.quad(lambda x: x**-2, 1, 2)[0]
    assert bound.method.startswith("estimate")
    assert abs(bound.value - expected) < 5 * bound.standard_error
    assert bound.standard_error == close(FACTOR / 2 * np.sqrt((7 / 24 - 1 / 4) / 2000), 0.15)


def test_a_batch_of_models_has_one_population_bound_per_model():
    batch = LatentModel(np.multiply.outer([1, 2], MIRRORED), context=[[0.5, 0.5], [0, 1]])
    expected = 0.75 * np.outer([1 / 2, 1 / 8], [FACTOR, kl(0.1, 0.9)])
    assert population_bound(batch, delta=[0.05, 0.1]).value == close(expected)
    assert characteristic_time(batch.instance(1, 1)).time == close([1 / 2, 1 / 8])


def test_fixed_proportions_never_lower_the_bound():
    bandit = Bandit([0.030, 0.033, 0.035], Bernoulli(), query=BestArm(0.003))
    deltas = [0.05, 1e-9]
    unrestricted = lower_bound(bandit, delta=deltas)
    restricted = lower_bound(bandit, delta=deltas, weights=[[1, 1, 1], [1000, 1, 1]])
    assert restricted.value[0, 0] == unrestricted.value[0]
    assert restricted.method[0, 0] == np.broadcast_to(unrestricted.method, 2)[0]
    assert (restricted.value >= unrestricted.value).all()
    assert (restricted.value[1] > 10 * unrestricted.value).all()
