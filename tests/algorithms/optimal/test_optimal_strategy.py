"""The bracket against independent optima, and the strategy in the simulator."""

import itertools
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from command_line import run
from environment import LONG
from figure_helpers import draw_result
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse, stats
from scipy.optimize import linprog

from tstar.algorithms import (
    LLPT,
    EliminationStop,
    Learner,
    OptimalRule,
    TemperedDivergence,
    compute_optimal_strategy,
    simulate,
)
from tstar.bounds import (
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    LatentModel,
    Poisson,
    load,
    population_bound,
)
from tstar.figures import curve
from tstar.proofs_checks import CertificateError, verify

WALD = LatentModel([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], Bernoulli())
TINY_MODELS = {
    "two states": LatentModel([[0.9, 0.3], [0.2, 0.8]], Bernoulli(), prior=[0.7, 0.3]),
    "shared answer": LatentModel([[0.9, 0.2], [0.1, 0.7], [0.3, 0.95]], Bernoulli(), prior=[0.5, 0.2, 0.3]),
    "several answers": LatentModel([[1, 0.1], [0.1, 0.9], [0.5, 0.55]], Bernoulli(), query=BestArm(0.1)),
    # The first arm has one mean in both states, and a reward of 1 from it excludes the first state.
    "categorical": LatentModel.from_distributions(
        [0, 1, 2], [[[0.5, 0, 0.5], [0.3, 0.3, 0.4]], [[0.2, 0.6, 0.2], [0.5, 0.3, 0.2]]]
    ),
}
GAUSSIAN = LatentModel([[1, 0, 0.3], [0, 1, 0.5], [0.4, 0, 1.2]], Gaussian([1, 0.8, 1]))
STANDARD_ERRORS = 4.5


@cache
def solve_gaussian_model():
    return compute_optimal_strategy(GAUSSIAN, delta=0.05, max_nodes=3000)


def solve_history_program(model, delta, horizon):
    """Return the least E[τ] of randomized strategies that stop by `horizon`, as an LP over the counts."""
    is_bernoulli = isinstance(model.family, Bernoulli)
    table = np.dstack([model.means, 1 - model.means]) if is_bernoulli else model.family.probability_table
    value_count = table.shape[2]
    probabilities = table.reshape(model.n_states, -1)
    is_wrong = ~model.query.correct(model.means)
    outcomes = range(probabilities.shape[1])
    nodes = [
        tuple(map(history.count, outcomes))
        for length in range(horizon + 1)
        for history in itertools.combinations_with_replacement(outcomes, length)
        if probabilities[:, history].prod(axis=1).any()
    ]
    rows = {counts: row for row, counts in enumerate(nodes)}
    flows = sparse.lil_array((len(nodes), len(nodes) * 2 * model.n_arms))
    costs = np.zeros(flows.shape[1])
    errors = np.zeros((model.n_states, flows.shape[1]))
    # A variable is the probability of an action at a node, summed over the states.
    for counts, row in rows.items():
        likelihoods = (probabilities**counts).prod(axis=1)
        posterior = likelihoods / likelihoods.sum()
        for arm in range(model.n_arms):
            answer_column = 2 * (row * model.n_arms + arm)
            flows[row, answer_column] = 1
            errors[:, answer_column] = posterior * is_wrong[:, arm]
            if sum(counts) < horizon:
                flows[row, answer_column + 1] = 1
                costs[answer_column + 1] = posterior @ model.prior
                for outcome in range(value_count * arm, value_count * (arm + 1)):
                    child = tuple(count + (index == outcome) for index, count in enumerate(counts))
                    if child in rows:
                        flows[rows[child], answer_column + 1] = -posterior @ probabilities[:, outcome]
    sources = np.eye(1, len(nodes))[0] * model.n_states
    result = linprog(costs, errors, np.full(model.n_states, delta), flows.tocsr(), sources)
    assert result.success
    return result.fun


def assert_errors_within_delta(strategy, seed, runs=4000):
    for instance in strategy.model.instances():
        study = simulate(
            instance,
            strategy.query,
            strategy.rule,
            stop=strategy.stop,
            delta=strategy.delta,
            runs=runs,
            seed=seed,
        )
        assert not study.proven and not study.censored.any()
        entry = instance.state if instance.context is None else (instance.state, instance.context)
        assert strategy.error_rates[entry] <= strategy.error_limits[entry] <= strategy.delta
        assert stats.binom.sf(study.wrong.sum() - 1, runs, strategy.error_limits[entry]) > 1e-6


def test_the_bracket_encloses_walds_test_within_one_percent():
    strategy = compute_optimal_strategy(WALD, delta=1 / 17, tolerance=0.02)
    assert 180 / 17 * 0.999 <= strategy.lower_bound <= 180 / 17 * (1 + 1e-12)
    assert -STANDARD_ERRORS * strategy.standard_error <= strategy.mean_stopping_time - 180 / 17 <= 1.8 / 17


@pytest.mark.parametrize("name", TINY_MODELS)
def test_the_bracket_agrees_with_a_linear_program_over_histories(name, seed):
    model = TINY_MODELS[name]
    optimum = solve_history_program(model, 0.08, horizon=8 if name == "categorical" else 12)
    strategy = compute_optimal_strategy(model, delta=0.08, tolerance=0.02, max_nodes=20_000)
    assert 0.98 * optimum <= strategy.lower_bound <= optimum
    assert strategy.mean_stopping_time >= strategy.lower_bound
    assert strategy.mean_stopping_time == pytest.approx(optimum, rel=0.03)
    assert verify(strategy).lower_bound >= strategy.lower_bound
    assert_errors_within_delta(strategy, seed)


def test_simulate_reproduces_the_reported_mean_and_errors(seed):
    strategy = solve_gaussian_model()
    assert strategy.lower_bound > 1.05 * population_bound(GAUSSIAN, delta=0.05).value
    study = simulate(GAUSSIAN, None, strategy.rule, delta=0.05, runs=6000, seed=seed)
    standard_error = np.hypot(study.standard_error, strategy.standard_error)
    assert abs(study.mean - strategy.mean_stopping_time) < STANDARD_ERRORS * standard_error
    assert_errors_within_delta(strategy, seed)


def test_a_learner_runs_the_strategy_with_its_reported_mean(seed):
    strategy = solve_gaussian_model()
    rng = np.random.default_rng(seed)
    stopping_times = []
    for index in range(150):
        learner = Learner(GAUSSIAN, None, strategy.rule, stop=strategy.stop, delta=0.05, seed=index)
        while not learner.stopped:
            arm = learner.ask()
            learner.tell(rng.normal(GAUSSIAN.means[index % 3, arm], GAUSSIAN.family.sigma[arm]))
        stopping_times.append(learner.t)
    assert not learner.proven and learner.evidence > 0 and "calibrated" in repr(learner)
    assert abs(np.mean(stopping_times) - strategy.mean_stopping_time) < STANDARD_ERRORS * stats.sem(
        stopping_times
    )


def test_the_rule_is_proven_and_competitive_under_the_elimination_stop(seed):
    strategy = solve_gaussian_model()
    study, baseline = (
        simulate(GAUSSIAN, None, rule, stop=EliminationStop(), delta=0.05, runs=4000, seed=seed)
        for rule in (strategy.rule, TemperedDivergence())
    )
    assert study.proven and not study.censored.any()
    assert strategy.lower_bound < study.mean < 1.1 * baseline.mean


def test_each_context_is_solved_with_its_own_prior_and_states(seed):
    means = [[0.9, 0.2, 0.4], [0.2, 0.8, 0.4], [0.3, 0.3, 0.9]]
    model = LatentModel(
        means, Bernoulli(), prior=[0.6, 0.4, 0], context=[[0.5, 0.5, 0], [1, 0, 0], [0, 0, 1]]
    )
    strategy = compute_optimal_strategy(model, delta=0.05, tolerance=0.02, max_nodes=2000)
    # Only context 0, which has the probability 0.7, leaves more than one state.
    conditional = LatentModel(means[:2], Bernoulli(), prior=[3 / 7, 4 / 7])
    expected = compute_optimal_strategy(conditional, delta=0.05, tolerance=0.02, max_nodes=2000)
    assert strategy.lower_bound == pytest.approx(0.7 * expected.lower_bound, rel=0.01)
    assert verify(strategy).lower_bound >= strategy.lower_bound
    assert_errors_within_delta(strategy, seed)


def test_a_state_with_a_prior_of_zero_keeps_its_error_constraint(seed):
    strategy = compute_optimal_strategy(WALD.replace(prior=[1, 0]), delta=0.05, max_nodes=200)
    assert verify(strategy).lower_bound >= strategy.lower_bound * (1 - 1e-12)
    assert_errors_within_delta(strategy, seed)


@pytest.mark.parametrize("family", [Bernoulli(), *[Gaussian(0.4), Poisson(), Exponential()] * LONG], ids=repr)
def test_no_proven_strategy_beats_the_bound_on_generated_models(family, seed):
    rng = np.random.default_rng(seed)
    for _ in range(3 if LONG else 1):
        means = rng.uniform(0.05, 0.35, (3, 3)) + 0.55 * np.eye(3)
        model = LatentModel(means, family, prior=rng.dirichlet([3] * 3))
        strategy = compute_optimal_strategy(model, delta=0.05, max_nodes=5000, seed=seed)
        assert verify(strategy).lower_bound >= strategy.lower_bound * (1 - 1e-12)
        study = simulate(model, None, TemperedDivergence(), delta=0.05, runs=2000, seed=seed)
        assert study.proven and study.mean > strategy.lower_bound
        assert strategy.mean_stopping_time + STANDARD_ERRORS * strategy.standard_error > strategy.lower_bound
        assert_errors_within_delta(strategy, seed)


def test_states_that_differ_only_in_sigma_on_the_informative_arm_are_bracketed(seed):
    model = LatentModel([[0, 0.01], [0, -0.01]], Gaussian([[1, 1], [2, 1]]))
    strategy = compute_optimal_strategy(model, delta=0.05, max_nodes=2000)
    assert strategy.lower_bound > 1.1 * population_bound(model, delta=0.05).value
    assert -STANDARD_ERRORS * strategy.standard_error < strategy.mean_stopping_time - strategy.lower_bound
    assert strategy.gap < 0.08
    assert verify(strategy).lower_bound == pytest.approx(strategy.lower_bound, rel=1e-6)
    assert_errors_within_delta(strategy, seed)


@pytest.mark.skipif(not LONG, reason="takes half a minute")
def test_the_default_effort_brackets_adcb():
    strategy = compute_optimal_strategy(load("adcb", sigma=10), delta=0.01)
    assert 12.3 <= strategy.lower_bound <= verify(strategy).lower_bound <= strategy.mean_stopping_time <= 14.5


def test_verify_rejects_an_inflated_bound_or_table():
    strategy = solve_gaussian_model()
    assert verify(strategy).lower_bound == pytest.approx(strategy.lower_bound, rel=1e-6)
    inflated = replace(strategy, lower_bound=1.001 * strategy.lower_bound)
    table = strategy.certificate[None]
    raised_root = [values.copy() for values in table.values]
    raised_root[0][0, 0] += 0.1
    for values in table.values, [1.05 * values for values in table.values], raised_root:
        with pytest.raises(CertificateError, match="proves only"):
            verify(inflated, {None: table._replace(values=values)})
    ascending_levels = [[axis[::-1] for axis in axes] for axes in table.levels]
    for changes in {"multipliers": -table.multipliers}, {"levels": ascending_levels}, {"partitions": {}}:
        with pytest.raises(CertificateError, match=r"must be|no partition"):
            verify(strategy, {None: table._replace(**changes)})


def test_the_number_of_workers_does_not_change_the_result():
    first, second = (
        compute_optimal_strategy(WALD, delta=0.1, max_nodes=200, workers=count) for count in (1, 3)
    )
    assert (first.lower_bound, first.mean_stopping_time) == (second.lower_bound, second.mean_stopping_time)
    assert_array_equal(first.error_rates, second.error_rates)


def test_an_expired_time_limit_leaves_the_coarsest_table():
    strategy = compute_optimal_strategy(GAUSSIAN, delta=0.05, tolerance=1e-3, time_limit=1e-9)
    assert sum(values.size for values in strategy.certificate[None].values) <= 1500
    assert (strategy.error_limits <= 0.05).all()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (LatentModel(np.eye(8)), {}, "8 states are possible in one context, and the limit is 7"),
        (LatentModel(np.eye(2) / 100), {}, "the limit is 2,000"),
        (LatentModel(linalg.circulant(np.arange(7) * 1500), Poisson()), {}, "7 states need 28,672 nodes"),
        (LatentModel(np.eye(2), Gaussian([[1, 1], [1, 1e5]])), {}, "for arm 1 it is 100000"),
        (WALD.replace(context=np.full((2, 40), 1 / 40)), {}, "40 contexts, and the limit is 32"),
        (WALD.replace(context=[stats.norm(0), stats.norm(1)]), {}, "must be a table"),
        (Bandit([1, 0]), {}, "one whole LatentModel"),
        (WALD, {"delta": [0.1, 0.01]}, "takes one δ"),
        (WALD, {"delta": 1e-13}, "δ ≥ 1e-12"),
        (WALD, {"tolerance": 0}, "tolerance"),
        (WALD, {"time_limit": -1}, "time_limit"),
    ],
)
def test_input_beyond_a_limit_is_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        compute_optimal_strategy(model, **{"delta": 0.05} | options)


def test_the_calibrated_stop_refuses_another_rule():
    with pytest.raises(ValueError, match="only for its own strategy's rule"):
        simulate(GAUSSIAN, None, LLPT(), stop=solve_gaussian_model().stop, delta=0.05)


def test_a_curve_draws_the_optimum_as_a_band_around_walds_means():
    # Wald's tests with thresholds of 4 and 5 successes.
    deltas, means = [1 / 17, 1 / 33], np.array([180 / 17, 465 / 33])
    result = curve(WALD, delta=deltas, bounds="optimal", rules=OptimalRule(), runs=200)
    low, high = result.lines[1].interval[:, np.argsort(-result.x)]
    assert_allclose(low, means, rtol=1e-3)
    assert (means < high).all() and (high < 1.08 * means).all()
    assert result.lines[0].caveat
    heights = np.concatenate([item.get_paths()[0].vertices[:, 1] for item in draw_result(result).collections])
    assert set(low) | set(high) <= set(heights)


def test_the_command_line_prints_the_bracket_and_runs_the_rule(tmp_path):
    path = tmp_path / "wald.json"
    path.write_text(json.dumps({"means": WALD.means.tolist(), "family": "bernoulli"}))
    arguments = str(path), "--delta", str(1 / 17)
    (entry,) = json.loads(run("bound", *arguments, "--optimal", "--verify", "--json").out)["optimal"]
    assert entry["lower_bound"] == pytest.approx(180 / 17) and entry["verified"] and not entry["proven"]
    assert "calibrated by simulation" in run("bound", *arguments, "--optimal", "--tolerance", "0.2").out
    assert "NOT proven" in run("simulate", *arguments, "--rule", "optimal", "--runs", "50").out
    assert run("bound", *arguments, "--optimal", "--state", "0").code == 2
    assert run("bound", *arguments, "--tolerance", "0.1").code == 2
