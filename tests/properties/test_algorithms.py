"""On generated models: the error is at most δ, the mean is above the bound, and optimal rules approach it.

Each pair of a family and a rule compiles separately, so the short profile
tries all four families with one rule only.
"""

import numpy as np
import pytest
from environment import LONG
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from tstar.algorithms import (
    EBTC,
    LLPT,
    T3C,
    TTTS,
    DivergenceExplorer,
    EliminationStop,
    GLRStop,
    Greedy,
    LatentTopTwo,
    OracleWeights,
    StickyTrackAndStop,
    TemperedDivergence,
    TrackAndStop,
    Uniform,
    simulate,
)
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    BestArm,
    Gaussian,
    LatentModel,
    allocation_time,
    characteristic_time,
)
from tstar.proofs_checks import (
    assert_above_bound,
    assert_approaches_bound,
    assert_delta_correct,
    limit_tolerance,
    strategies,
)

FAMILY = None if LONG else Gaussian()
FEW_EXAMPLES_SETTINGS = settings(max_examples=100 if LONG else 6)
LOG_INVERSE_DELTAS = np.array([10, 100, 1e3, 1e4])
LATENT_RULES = [
    LLPT(),
    LLPT("sampled"),
    DivergenceExplorer(),
    DivergenceExplorer("all"),
    TemperedDivergence(),
    Greedy(),
    LatentTopTwo(),
    TrackAndStop("C"),
    TrackAndStop("D"),
    StickyTrackAndStop(),
    Uniform(),
    OracleWeights(),
]
# Each rule with the weights that its proportions converge to.
FREE_RULES = {
    TrackAndStop("C"): "optimal",
    TrackAndStop("D"): "optimal",
    StickyTrackAndStop(): "optimal",
    OracleWeights(): "optimal",
    TTTS(): "half on the leader",
    T3C(): "half on the leader",
    EBTC(): "half on the leader",
    Uniform(): "uniform",
}
# Uniform weights take over twice as long here as optimal ones.
DISTINCT_LIMITS_BANDIT = Bandit([3] + [0] * 2 + [-9] * 5)
# Doubled gaps keep the runs short.
SHORT_RUN_BANDITS = strategies.bandits(Gaussian(), max_arms=3).map(lambda bandit: Bandit(2 * bandit.means))
# Where every arm distinguishes every pair of states, no rule can stall.
SEPARATED_MODELS = (
    st.integers(2, 4)
    .flatmap(
        lambda size: st.lists(
            st.permutations([0.5 * step for step in range(size)]), min_size=2, max_size=size + 1
        )
    )
    .map(lambda columns: LatentModel(np.transpose(columns) + 0.01 * np.arange(len(columns))))
)


def assert_valid(instance, query, rule, seed, **options):
    assert_delta_correct(instance, query, rule, delta=0.1, seed=seed, **options)
    assert_above_bound(instance, query, rule, delta=0.01, runs=1000, seed=seed, **options)


def assert_optimal(instance, query, rule, seed):
    """The ratio does not rise from one δ to the next, by five standard errors, and ends near 1."""
    study = simulate(instance, query, rule, log_delta=-LOG_INVERSE_DELTAS, runs=40, seed=seed)
    assert_approaches_bound(
        instance,
        query,
        log_delta=-LOG_INVERSE_DELTAS,
        stopping_times=study.stopping_times,
        censored=study.censored,
        tolerance=limit_tolerance(instance, query, log_delta=-LOG_INVERSE_DELTAS[-1]),
    )
    ratios = study.stopping_times / (characteristic_time(instance, query).time * LOG_INVERSE_DELTAS)
    increments = np.diff(ratios, axis=1)
    # A ratio that starts below 1, as with several correct answers, may rise toward it.
    assert (
        (increments.mean(axis=0) <= 5 * increments.std(axis=0) / np.sqrt(40))
        | (ratios.mean(axis=0)[:-1] < 1.05)
    ).all()


@pytest.mark.parametrize("rule", LATENT_RULES, ids=repr)
@FEW_EXAMPLES_SETTINGS
@given(model=SEPARATED_MODELS, epsilon=st.sampled_from([0, 0.25]))
def test_latent_rules_are_correct_and_above_the_bound(rule, model, epsilon, seed):
    assert_valid(model, BestArm(epsilon), rule, seed)


@settings(FEW_EXAMPLES_SETTINGS, max_examples=100 if LONG else 16)
@given(instance=strategies.latent_instances(priors=True, contexts=True), data=st.data())
def test_tempered_divergence_is_correct_and_above_the_bound_for_every_family_and_query(instance, data, seed):
    assert_valid(instance, data.draw(strategies.queries(instance)), TemperedDivergence(), seed)


@pytest.mark.parametrize("stop", [GLRStop(), EliminationStop("prior")], ids=repr)
@FEW_EXAMPLES_SETTINGS
@given(model=SEPARATED_MODELS)
def test_the_other_proven_stops_are_correct_in_an_unlikely_state(stop, model, seed):
    prior = 10.0 ** -np.arange(model.n_states)
    assert_valid(model.replace(prior=prior / prior.sum()), None, LLPT(), seed, stop=stop)


@pytest.mark.parametrize("rule", FREE_RULES, ids=repr)
@settings(FEW_EXAMPLES_SETTINGS, max_examples=100 if LONG else 3)
@given(bandit=strategies.bandits(FAMILY, max_arms=3))
def test_free_rules_are_correct_and_above_the_bound(rule, bandit, seed):
    assert_delta_correct(bandit, None, rule, delta=0.1, runs=200, seed=seed, max_steps=20_000)
    assert_above_bound(bandit, None, rule, delta=0.01, runs=200, seed=seed, max_steps=20_000)


def has_limit(bandit, rule, weights, seed):
    """Return whether the median τ/ln(1/δ) at ln(1/δ) = 1e4 is near the time that these weights take."""
    if weights == "uniform":
        expected = allocation_time(bandit, weights=np.ones(bandit.n_arms))
    else:
        expected = characteristic_time(bandit, share=None if weights == "optimal" else 0.5).time
    study = simulate(bandit, None, rule, log_delta=-1e4, runs=9, seed=seed)
    ratio = np.median(study.stopping_times) / (1e4 * expected)
    # One run's ratio has a standard deviation of √(2/1e4), and 0.95 is over eight for the median.
    return 0.95 <= ratio <= 1 + limit_tolerance(bandit, log_delta=-1e4)


@pytest.mark.parametrize(("rule", "weights"), FREE_RULES.items(), ids=repr)
@settings(FEW_EXAMPLES_SETTINGS, max_examples=100 if LONG else 3)
@given(bandit=SHORT_RUN_BANDITS)
@example(bandit=DISTINCT_LIMITS_BANDIT)
def test_free_rules_take_the_time_of_their_limiting_weights(rule, weights, bandit, seed):
    assert has_limit(bandit, rule, weights, seed)


@pytest.mark.parametrize(("rule", "weights"), [(Uniform(), "optimal"), (EBTC(), "uniform")], ids=repr)
def test_a_rule_does_not_take_the_time_of_other_weights(rule, weights, seed):
    assert not has_limit(DISTINCT_LIMITS_BANDIT, rule, weights, seed)


@FEW_EXAMPLES_SETTINGS
@given(bandit=strategies.bandits(FAMILY), data=st.data())
def test_the_default_stop_is_correct_for_threshold_queries(bandit, data, seed):
    query = data.draw(strategies.queries(bandit).filter(lambda query: isinstance(query, AnyLowArm)))
    assert_delta_correct(bandit, query, StickyTrackAndStop(), delta=0.1, runs=200, seed=seed)


@FEW_EXAMPLES_SETTINGS
@given(model=SEPARATED_MODELS, data=st.data())
def test_llpt_approaches_the_bound_where_its_analysis_applies(model, data, seed):
    """The paper assumes distinct best arms, and Chernoff's lemma that every pull is informative."""
    assume(len(set(model.means.argmax(axis=1))) == model.n_states)
    assert_optimal(data.draw(st.sampled_from(model.instances())), None, LLPT(), seed)


@pytest.mark.parametrize("rule", [TrackAndStop("C"), TrackAndStop("D"), TemperedDivergence()], ids=repr)
@FEW_EXAMPLES_SETTINGS
@given(instance=strategies.latent_instances(FAMILY, priors=True))
def test_optimal_rules_approach_the_bound_on_latent_models(rule, instance, seed):
    assert_optimal(instance, None, rule, seed)


@FEW_EXAMPLES_SETTINGS
@given(model=strategies.latent_models(Gaussian()))
def test_sticky_approaches_the_bound_with_several_correct_answers(model, seed):
    """The runner-up is raised to within ε of the best, and each arm gets a state in which it is wrong."""
    query = BestArm(0.75)
    true_means = model.means[0].copy()
    true_means[np.argsort(true_means)[-2]] = true_means.max() - 0.5
    instance = LatentModel(
        [true_means, *model.means[1:], *(true_means - 1.5 * np.eye(len(true_means)))]
    ).instance(0)
    assert query.count_correct(instance.means) > 1
    assert_optimal(instance, query, StickyTrackAndStop(), seed)


@pytest.mark.parametrize(
    ("rule", "query"), [(TrackAndStop(), BestArm()), (StickyTrackAndStop(), BestArm(1.5))], ids=repr
)
@settings(FEW_EXAMPLES_SETTINGS, max_examples=100 if LONG else 3)
@given(bandit=SHORT_RUN_BANDITS)
@example(bandit=Bandit([1, 2, 0]))
def test_track_and_stop_approaches_the_bound_with_free_means(rule, query, bandit, seed):
    assert_optimal(bandit, query, rule, seed)
