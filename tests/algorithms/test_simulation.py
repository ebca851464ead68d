"""What `simulate` and `Learner` promise, whatever the rule."""

import _thread
import gc
import json
import signal
import threading
import time

import numba
import numpy as np
import pytest
from command_line import run
from scipy import stats

from tstar.algorithms import (
    EBTC,
    LLPT,
    T3C,
    TTTS,
    CompiledRule,
    DivergenceExplorer,
    EliminationStop,
    GLRStop,
    Greedy,
    LatentTopTwo,
    Learner,
    PosteriorStop,
    StickyTrackAndStop,
    TemperedDivergence,
    TrackAndStop,
    Uniform,
    simulate,
)
from tstar.algorithms.engine.random_streams import create_stream
from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    CustomQuery,
    Exponential,
    Gaussian,
    LatentModel,
    Poisson,
    load,
    population_bound,
)

ADCB = load("adcb")
FREE = Bandit([1, 0.5, 0])


def test_reseeding_writes_the_state_that_numpy_reads():
    generator, seeds = create_stream(1, 0)
    generator.integers(5, dtype=np.int32)  # leaves half a word buffered
    with np.errstate(over="ignore"):
        seeds.reseed(3)
    state = generator.bit_generator.state
    assert list(state["state"]["state"]) == list(seeds.words[:4])
    assert (state["has_uint32"], state["uinteger"]) == (0, 0)


@pytest.mark.parametrize(
    ("bandit", "distributions"),
    [
        (Bandit([0.03, 0.7], Bernoulli()), [stats.bernoulli(0.03), stats.bernoulli(0.7)]),
        (Bandit([0.8, 12, 4000], Poisson()), [stats.poisson(mean) for mean in (0.8, 12, 4000)]),
        (Bandit([0.1, 30], Exponential()), [stats.expon(scale=0.1), stats.expon(scale=30)]),
        (Bandit([-3, 5], Gaussian([0.1, 7])), [stats.norm(-3, 0.1), stats.norm(5, 7)]),
    ],
    ids=lambda value: getattr(getattr(value, "family", None), "name", ""),
)
def test_rewards_follow_their_family(bandit, distributions, seed):
    study = simulate(
        bandit, None, Uniform(), delta=0.1, max_steps=len(distributions), runs=100_000, pulls=True, seed=seed
    )
    for rewards, distribution in zip(study.sample_means.T, distributions, strict=True):
        # By the Dvoretzky-Kiefer-Wolfowitz inequality, 0.009 is exceeded with chance 2e-7.
        assert abs(stats.ecdf(rewards).cdf.evaluate(rewards) - distribution.cdf(rewards)).max() < 0.009


def test_rewards_of_different_runs_are_independent_normals(seed):
    study = simulate(FREE, None, Uniform(), delta=0.1, max_steps=3, runs=50_000, pulls=True, seed=seed)
    noise = study.sample_means - FREE.means
    assert stats.kstest(noise.ravel(), "norm").pvalue > 1e-6
    correlations = np.corrcoef(np.hstack([noise[1:], noise[:-1]]).T) - np.eye(6)
    assert abs(correlations).max() < 5.5 / np.sqrt(len(noise))


@pytest.mark.parametrize(
    ("subject", "rule"), [(ADCB, TemperedDivergence()), (FREE, TrackAndStop())], ids=["latent", "free"]
)
def test_a_run_depends_only_on_the_seed_and_its_number(subject, rule, seed):
    deltas = [0.01, 0.2, 1e-4, 0.01]
    whole = simulate(subject, None, rule, delta=deltas, runs=200, seed=seed)
    assert whole.stopping_times.shape == whole.correct.shape == whole.censored.shape == (200, 4)
    for column, delta in enumerate(deltas):
        alone = simulate(subject, None, rule, delta=delta, runs=70, seed=seed, workers=2)
        np.testing.assert_array_equal(alone.stopping_times, whole.stopping_times[:70, column])
    other = simulate(subject, None, rule, delta=deltas, runs=200, seed=seed + 1)
    assert (other.stopping_times != whole.stopping_times).any()


@pytest.mark.parametrize(
    ("instance", "rule"),
    [
        (ADCB.instance(1), rule)
        for rule in (LLPT(), TemperedDivergence(), LatentTopTwo(), StickyTrackAndStop())
    ]
    + [(FREE, rule) for rule in (TrackAndStop(), T3C(), TTTS())],
    ids=lambda value: type(value).__name__,
)
def test_the_learner_agrees_with_the_simulator_pull_for_pull(instance, rule, seed):
    study = simulate(instance, None, rule, log_delta=-30, runs=1, seed=seed, trace=True)
    learner = Learner(instance, None, rule, log_delta=-30, seed=seed)
    for arm, reward in zip(study.traces[0].arms, study.traces[0].rewards, strict=True):
        assert (learner.stopped, learner.ask(), learner.ask()) == (False, arm, arm)
        learner.tell(reward)
    assert (learner.stopped, learner.t, learner.answer) == (True, study.stopping_times[0], study.answers[0])
    with pytest.raises(ValueError, match="has stopped"):
        learner.ask()


def test_traces_hold_every_step(seed):
    model = load("clinic")
    study = simulate(
        model, None, LLPT(), stop=GLRStop(), log_delta=-2000, runs=3, seed=seed, trace=True, pulls=True
    )
    for run_index, trace in enumerate(study.traces):
        assert len(trace.arms) == study.stopping_times[run_index]
        assert list(np.bincount(trace.arms, minlength=model.n_arms)) == list(study.pulls[run_index])
        history = list(zip(trace.arms[:5], trace.rewards[:5], strict=True))
        np.testing.assert_allclose(trace.posterior[4], model.posterior(study.contexts[run_index], history))
        assert trace.statistic[:-1].max() < 2000 + np.log(2) <= trace.statistic[-1]
        assert trace.tracked[-1] == study.answers[run_index]
    assert simulate(ADCB, None, LLPT(), delta=0.1, runs=3).traces is None


def test_a_censored_run_is_never_averaged_in(seed):
    study = simulate(ADCB, None, LLPT(), delta=[0.4, 1e-200], max_steps=100, runs=100, seed=seed)
    assert list(study.censored.sum(axis=0)) == [0, 100]
    assert np.isnan([study.mean[1], study.standard_error[1]]).all() and study.mean[0] < 100
    assert (study.mean_at_least[1], study.error_rate[1], study.correct[:, 1].any()) == (100, 0, False)


def test_a_stalled_rule_meets_the_default_cap():
    instance = LatentModel([[1, 0], [1, 2]], prior=[0.6, 0.4]).instance(1)
    study = simulate(instance, None, Greedy("map"), delta=0.1, runs=2)
    # Arm 1 has the divergence 2, so T* = ½.
    assert study.max_steps == int(1e5 + 100 * 2 * 0.5 * (np.log(10) + 10))
    assert study.censored.all() and (study.stopping_times == study.max_steps).all()


def test_an_infinite_time_needs_a_cap():
    with pytest.raises(ValueError, match=r"T\* is infinite: the best arms are tied.*max_steps"):
        simulate(Bandit([1, 1]), None, Uniform(), delta=0.1)
    assert simulate(Bandit([1, 1]), None, Uniform(), delta=1e-12, max_steps=50, runs=5).censored.all()


def test_no_alternative_needs_no_pull():
    study = simulate(LatentModel([[1, 0], [2, 0]]), None, LLPT(), delta=0.01, runs=5)
    assert (study.mean, study.correct.all()) == (0, True)


@pytest.mark.parametrize("rule", [LLPT(), TemperedDivergence()], ids=repr)
def test_an_arm_with_an_infinite_divergence_is_still_pulled(rule, seed):
    # Only arm 2 tells state 1 from the truth, and the LP gives it no weight.
    model = LatentModel([[0.6, 0.4, 0.3], [0.6, 0.4, 1], [0.4, 0.6, 0.3]], Bernoulli())
    study = simulate(model, None, rule, delta=1e-9, runs=300, seed=seed)
    assert study.correct.all()


def test_an_impossible_reward_is_refused_and_changes_nothing():
    learner = Learner(
        LatentModel([[1, 0.2], [1, 1], [0.5, 0.9]], Bernoulli(), context=[[1, 0], [1, 0], [0, 1]]),
        BestArm(),
        LLPT(),
        delta=0.1,
        context=0,
    )
    assert learner.stopped and learner.answer == 0  # The context leaves two states, which agree.
    learner = Learner(LatentModel([[0, 0.2, 0.1], [0, 0.1, 0.2]], Bernoulli()), None, LLPT(), delta=0.1)
    for reward, message in [
        (1, "impossible in every state"),
        (0.5, "cannot come from"),
        (np.nan, "cannot come from"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.tell(reward)
    assert (learner.t, learner.ask()) == (0, 0)


def test_states_and_contexts_are_drawn_from_the_model(seed):
    model = LatentModel([[2, 0], [0, 2]], prior=[0.3, 0.7], context=[[0.99, 0.01], [0.4, 0.6]])
    study = simulate(model, None, LLPT(), stop=PosteriorStop(), delta=0.05, runs=20_000, seed=seed)
    counts = np.bincount(2 * study.states + study.contexts)
    assert stats.chisquare(counts, 20_000 * np.array([0.297, 0.003, 0.28, 0.42])).pvalue > 1e-6
    # The second context alone gives state 1 a posterior of 0.993.
    np.testing.assert_array_equal(study.stopping_times == 0, study.contexts == 1)


@pytest.mark.parametrize("shift", [None, 1.0], ids=["fixed means", "means that follow the context"])
def test_continuous_contexts_set_each_runs_prior(shift, seed):
    table = np.array([[2.0, 0], [0, 2]])
    means = table if shift is None else lambda x: table + shift * x
    model = LatentModel(means, context=[stats.norm(-1), stats.norm(1)])
    study = simulate(model, None, LLPT(), stop=PosteriorStop(), delta=0.05, runs=300, seed=seed)
    np.testing.assert_array_equal(study.stopping_times == 0, 2 * abs(study.contexts) >= np.log(19))
    assert study.error_rate < 0.05 + 5 * np.sqrt(0.05 / 300)


def test_elimination_weights_can_use_the_prior(seed):
    instance = LatentModel(np.eye(6), prior=[0.95] + [0.01] * 5).instance(0)
    plain, informed = (
        simulate(instance, None, LLPT(), stop=EliminationStop(weights), delta=0.01, runs=5000, seed=seed)
        for weights in ("uniform", "prior")
    )
    assert informed.proven and informed.mean < plain.mean


def test_a_wrong_belief_voids_the_guarantee(seed):
    study = simulate(ADCB, None, LLPT(), delta=0.01, believed=Gaussian(1), runs=5000, seed=seed)
    assert not study.proven and study.error_rate > 0.05
    assert simulate(ADCB, None, LLPT(), delta=0.01, believed=Gaussian(5), runs=1).proven


def test_a_free_rule_ignores_the_states(seed):
    instance = ADCB.instance(0)
    latent, free = (
        simulate(each, None, T3C(), delta=0.1, runs=20, seed=seed) for each in (instance, instance.free())
    )
    np.testing.assert_array_equal(latent.stopping_times, free.stopping_times)


@pytest.mark.parametrize(
    ("model", "query", "stop", "formula", "proven"),
    [
        (Bandit([0.6, 0.4], Bernoulli()), BestArm(), GLRStop(), "ln(2t(K − 1)/δ)", True),
        (Bandit([0.6, 0.4], Bernoulli()), BestArm(0.1), GLRStop(), "C_exp", True),
        (Bandit([0.6, 0.4], Bernoulli()), BestArm(), GLRStop("gaussian"), "C_G", False),
        (FREE, BestArm(0.1), GLRStop(), "C_G", True),
        (FREE, BestArm(0.1), None, "e-values of pairs", True),
        (FREE, AnyLowArm(0.7), None, "e-values of single arms", True),
        (FREE, BestArm(), GLRStop(scale=0.5), "0.5 ×", False),
        (ADCB, None, None, "elimination", True),
        (ADCB, None, PosteriorStop(), "posterior", False),
    ],
)
def test_a_result_names_its_stop_and_says_whether_it_is_proven(model, query, stop, formula, proven):
    rule = LLPT() if model is ADCB else TrackAndStop()
    study = simulate(model, query, rule, stop=stop, delta=0.1, runs=1)
    assert formula in study.stop and study.proven == proven


class Cycle:
    """Keeps a counter, and has no method that resets it."""

    def __init__(self):
        self.index = -1

    def choose(self, history, rng):
        self.index += 1
        return self.index % len(history.counts)


def test_users_rules_match_the_built_in_one(seed):
    @numba.njit
    def compiled(history, rng):
        return np.argmin(history.counts + np.zeros(len(history.counts)))

    expected = simulate(ADCB, None, Uniform(), delta=0.01, runs=100, seed=seed).stopping_times
    for rule in (Cycle(), lambda history, rng: history.t % 8, compiled):
        study = simulate(ADCB, None, rule, delta=0.01, runs=100, seed=seed)
        np.testing.assert_array_equal(study.stopping_times, expected)


def test_a_rule_written_from_the_paper_matches_the_divergence_explorer(seed):
    def explorer(history, rng):
        posterior = np.exp(history.log_posterior - history.log_posterior.max())
        state = np.searchsorted(posterior.cumsum(), posterior.sum() * rng.random(), side="right")
        means = history.state_means
        alternatives = means.argmax(axis=1) != means[state].argmax()
        return ((posterior * alternatives) @ (means - means[state]) ** 2).argmax()

    ours, papers = (
        simulate(ADCB, None, rule, delta=1e-4, runs=200, seed=seed)
        for rule in (DivergenceExplorer(), explorer)
    )
    np.testing.assert_array_equal(ours.stopping_times, papers.stopping_times)


@pytest.mark.parametrize("arm", [8, -1, 1.0, None, "a0", True])
def test_a_bad_arm_is_named(arm):
    with pytest.raises(
        ValueError, match=f"chose {arm!r} after 0 pulls, but an arm is a whole number from 0 to 7"
    ):
        simulate(ADCB, None, lambda history, rng: arm, delta=0.1)


def test_a_compiled_rules_bad_arm_is_named():
    with pytest.raises(ValueError, match="chose 8 after 8 pulls"):
        simulate(ADCB, None, CompiledRule(lambda history, rng: history.t), delta=1e-200)


def test_a_rules_exception_comes_through_and_it_cannot_change_the_history():
    def write_counts(history, rng):
        history.counts[0] = 5

    with pytest.raises(ValueError, match="read-only"):
        simulate(ADCB, None, write_counts, delta=0.1)


def test_track_and_stop_works_on_a_users_query(seed):
    query = CustomQuery(
        answers=["up", "down"],
        correct=lambda means: ["up" if means.sum() > 0 else "down"],
        closest=lambda means, weights, answer: means - means.sum() / weights / (1 / weights).sum(),
    )
    bandit = Bandit([1.5, 1.5])
    custom, compiled = (
        simulate(bandit, each, StickyTrackAndStop(), delta=0.01, runs=5, seed=seed)
        for each in (query, AnyHalfSpace([[1, 1]]))
    )
    assert custom.correct.all()
    np.testing.assert_array_equal(custom.stopping_times, compiled.stopping_times)


@pytest.fixture
def interruptible():
    """A process that was started in the background ignores Ctrl-C."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    # Python discards an interrupt that lands in a collector's callback, and Hypothesis installs one.
    gc.disable()
    yield
    gc.enable()
    signal.signal(signal.SIGINT, previous)


def test_an_interrupt_inside_a_python_rule_comes_through_as_one(interruptible):
    simulate(ADCB, None, Cycle(), delta=0.1, runs=1)
    for _ in range(20):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.01, _thread.interrupt_main).start()
            simulate(ADCB, None, lambda history, rng: 0, log_delta=-1e6, runs=1, max_steps=1e7)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupt_ends_a_long_run(workers, interruptible):
    simulate(ADCB, None, LLPT(), delta=0.1, runs=1)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):  # Left alone, each run would take a minute.
        simulate(
            load("adcb", sigma=5000), None, LLPT(), log_delta=-1e5, runs=2, max_steps=1.5e9, workers=workers
        )
    time.sleep(0.5)
    used = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - used < 0.15  # no thread keeps running


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((FREE, None, LLPT()), {}, "needs a LatentModel"),
        ((FREE, None, Uniform()), {"stop": PosteriorStop()}, "needs a LatentModel"),
        ((FREE, AnyLowArm(0.7), EBTC()), {}, "looks for the best arm"),
        ((ADCB, None, LLPT), {}, "pass an instance"),
        ((ADCB, None, "llpt"), {}, "rule must be"),
        ((ADCB, None, LLPT()), {"stop": "glr"}, "stop must be"),
        ((ADCB, None, LLPT()), {"stop": GLRStop("mixture")}, "on a latent model"),
        ((ADCB, None, LLPT()), {"runs": 0}, "runs must be a whole number"),
        ((ADCB, None, LLPT()), {"runs": 10**12}, "the limit is"),
        ((ADCB, None, LLPT()), {"seed": -1}, "seed must be"),
        ((ADCB, None, LLPT()), {"believed": FREE}, "with 8 arms"),
        ((ADCB, None, StickyTrackAndStop(order=[9])), {}, "order holds 9"),
        ((Bandit([1e-9, 0]), None, Uniform()), {}, "each run would take"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        simulate(*arguments, delta=0.1, **options)


def test_the_command_prints_what_the_library_computes():
    options = [
        "adcb",
        "--rule",
        "llpt",
        "--rule",
        "greedy:state=map",
        "--delta",
        "0.1",
        "--delta",
        "0.01",
        "--runs",
        "200",
    ]
    printed = json.loads(run("simulate", *options, "--json").out)
    study, bound = (
        simulate(ADCB, None, LLPT(), delta=[0.1, 0.01], runs=200),
        population_bound(ADCB, delta=[0.1, 0.01]),
    )
    assert printed["rules"][0]["mean"] == list(study.mean)
    assert printed["rules"][0]["ratio"] == list(study.mean / bound.value)
    assert printed["rules"][1]["rule"] == "Greedy(state='map')"
    table = run("simulate", *options).out
    assert f"{study.mean[1]:.6g}" in table and "proven δ-correct" in table
    capped = run("simulate", *options, "--max-steps", "3").out
    assert "≥" in capped and "cut off at 3 pulls" in capped


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rule", "lpt"], "must be one of"),
        (["--rule", "llpt:color=red"], "its options are state, rho"),
        (["--rule", "track-and-stop:tracking=E"], "tracking is 'E'"),
        (["--state", "9"], "unknown state"),
    ],
)
def test_the_command_refuses_bad_options(options, message):
    result = run("simulate", "adcb", *options)
    assert result.code == 2 and message in result.err
