"""Overrides, batches, saved files and the evidence of a `Learner`."""

import copy
import json
import math
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tstar.algorithms import (
    LLPT,
    LUCB,
    RAGE,
    T3C,
    GLRStop,
    LatentTopTwo,
    Learner,
    OracleWeights,
    PosteriorStop,
    Rule,
    Stop,
    TrackAndStop,
)
from tstar.algorithms.learner_description import _describe_component, build_component
from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Gaussian,
    LatentModel,
    LinearBandit,
    MinimumThreshold,
    Thresholding,
    TopM,
    load,
)
from tstar.bounds.jit.options import is_builtin

ADCB = load("adcb")
FREE = Bandit([1, 0.5, 0], arms=["a", "b", "c"])
LINEAR = LinearBandit([[1, 0], [0, 1], [1, 1]], [2, -1])
FIXTURE = Path(__file__).parents[1] / "data" / "learner-1.json"


def create_cycle(period):
    return lambda history, rng: history.t % period


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learner.json"


def test_a_reward_is_credited_to_the_arm_that_is_told():
    history = [("a4", 3.0), (1, -2.0), ("a4", 5.5)]
    learner = Learner(ADCB, None, LLPT(), log_delta=-1e3)
    for arm, reward in history:
        learner.tell(reward, arm=arm)
    assert learner.counts.tolist() == [0, 1, 0, 0, 2, 0, 0, 0]
    np.testing.assert_allclose(learner.posterior, ADCB.posterior(history=history))


def test_no_rule_or_stop_runs_before_every_arm_has_a_reward():
    calls = []

    def record_call(history, _):
        calls.append((history.counts.tolist(), history.means.tolist()))

    learner = Learner(
        FREE, None, lambda *arguments: record_call(*arguments) or 0, stop=record_call, delta=0.1
    )
    learner.tell([1.0, 2.0, 3.0, 6.0], arm="c")
    assert (learner.ask(), learner.t, learner.counts.tolist()) == (0, 4, [0, 0, 4])
    learner.tell(-1.0)
    assert (learner.ask(), calls) == (1, [])
    learner.tell(0.5)
    assert calls[0] == ([1, 1, 1], [-1, 0.5, 1])
    assert calls[-1] == ([1, 1, 4], [-1, 0.5, 3])


def test_a_batch_equals_its_rewards_one_by_one(seed):
    rng = np.random.default_rng(seed)
    arms = rng.integers(3, size=40)
    rewards = rng.normal(FREE.means[arms])
    batched, single = (Learner(FREE, None, T3C(), log_delta=-1e3) for _ in range(2))
    batched.tell(rewards, arms)
    for arm, reward in zip(arms, rewards, strict=True):
        single.tell(reward, FREE.arms[arm])
    for reward in rng.normal(size=20):
        assert batched.ask() == single.ask()
        batched.tell(reward)
        single.tell(reward)


def test_cumulative_tracking_compensates_for_overrides():
    """With two arms of equal variance the oracle weights are equal."""
    learner = Learner(Bandit([1, 0]), None, TrackAndStop("C"), log_delta=-1e3)
    learner.tell([1.0] * 30, arm=0)
    for _ in range(30):
        learner.tell(1 - learner.ask())
    assert learner.counts.tolist() == [30, 30]


@pytest.mark.parametrize(
    ("reward", "arm", "message"),
    [
        ([0, 0.5], 1, "cannot come from"),
        ([0, 0], [1, 3], "unknown arm 3"),
        ([0, 0], [1, -1], "unknown arm -1"),
        ([0, 0], [1, 1, 1], "arm has shape"),
        ([[0, 0]], 1, "reward has shape"),
        ([0, 0], None, "pass arm too"),
        ([1, 1, 0], [1, 2, 0], "reward 1.0 on arm 2 is impossible in every state"),
    ],
)
def test_a_refused_batch_changes_nothing(reward, arm, message):
    learner = Learner(LatentModel([[0.1, 0.2, 0], [0.1, 0, 0.2]], Bernoulli()), None, LLPT(), delta=0.1)
    first_arm = learner.ask()
    with pytest.raises(ValueError, match=message):
        learner.tell(reward, arm)
    assert (learner.t, learner.ask(), learner.posterior.tolist()) == (0, first_arm, [0.5, 0.5])


def test_rewards_after_the_stop_are_kept_and_leave_the_answer_unchanged():
    learner = Learner(ADCB, None, LLPT(), delta=0.1)
    history = [(arm, ADCB.means[2, arm]) for arm in range(8)] * 5
    learner.tell([reward for _, reward in history], [arm for arm, _ in history])
    learner.tell(1.0, arm=3)
    assert (learner.t, learner.answer, learner.proven) == (41, 1, True)
    np.testing.assert_allclose(learner.posterior, ADCB.posterior(history=[*history, (3, 1.0)]))
    with pytest.raises(ValueError, match="has stopped"):
        learner.tell(1.0)


def test_a_batch_is_completed_after_a_rule_raises():
    failures = [RuntimeError("transient")]
    steps = []

    def choose_arm(history, rng):
        if history.t == 4 and failures:
            raise failures.pop()
        steps.append(int(history.t))
        return 0

    learner = Learner(FREE, None, choose_arm, delta=0.1)
    with pytest.raises(RuntimeError, match="was recorded"):
        learner.tell(np.zeros(6), [0, 1, 2] * 2)
    assert (learner.ask(), learner.t, steps) == (0, 6, [3, 4, 5, 6])


def test_the_stop_of_rage_is_not_proven_after_an_override():
    learner = Learner(LINEAR, None, RAGE(), delta=0.1)
    learner.tell(LINEAR.means[::-1], [2, 1, 0])
    learner.tell(LINEAR.means[learner.ask()])
    assert learner.proven and math.isnan(learner.evidence) and math.isnan(learner.threshold)
    arm = (learner.ask() + 1) % 3
    learner.tell(LINEAR.means[arm], arm)
    assert not learner.proven


@pytest.mark.parametrize(
    ("instance", "rule"),
    [(load("clinic").instance(1, "old"), LatentTopTwo()), (FREE, T3C()), (LINEAR, RAGE())],
    ids=["latent", "free", "linear"],
)
def test_a_resumed_learner_makes_the_same_pulls(instance, rule, path, seed):
    def save_and_load(learner):
        learner.save(path)
        return Learner.load(path)

    methods = [save_and_load, lambda learner: pickle.loads(pickle.dumps(learner)), copy.copy]
    rng = np.random.default_rng(seed)
    expected, resumed = (Learner(instance, None, rule, delta=1e-9, seed=seed) for _ in range(2))
    restart_steps = [0, 1, 2, *rng.integers(3, 60, size=6)]
    while not expected.stopped and expected.t < 100:
        if expected.t in restart_steps:
            resumed = methods[restart_steps.index(expected.t) % 3](resumed)
        assert resumed.ask() == expected.ask()
        arm = expected.ask() if rng.random() < 0.8 else int(rng.integers(instance.n_arms))
        reward = rng.normal(instance.means, instance.family.sigma)[arm]
        expected.tell(reward, arm)
        resumed.tell(reward, arm)
    resumed = save_and_load(resumed)
    assert repr(resumed) == repr(expected)
    np.testing.assert_array_equal(resumed.posterior, expected.posterior)


def test_every_built_in_component_survives_its_description():
    queries = [
        BestArm(0.1),
        TopM(2),
        Thresholding(1),
        AnyLowArm(0),
        MinimumThreshold(0),
        AnyHalfSpace([[1, 2]]),
    ]
    components = [("query", query) for query in queries] + [("family", Gaussian([1, 2]))]
    for key, base in (("rule", Rule), ("stop", Stop)):
        for cls in filter(is_builtin, base.by_name.values()):
            components.append((key, cls(0.1) if cls.__name__ == "EBTCEpsilon" else cls()))
    for key, component in components:
        assert build_component(key, json.loads(json.dumps(_describe_component(key, component)))) == component


def test_a_file_of_version_1_resumes():
    learner = Learner.load(FIXTURE, model=load("clinic"))
    history = json.loads(FIXTURE.read_text())["pulls"]
    assert (learner.t, learner.stopped, learner.proven) == (6, False, True)
    np.testing.assert_allclose(learner.posterior, load("clinic").posterior("old", history))
    assert repr(Learner.load(FIXTURE)) == repr(learner)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:-40], "invalid JSON"),
        (lambda text: "", "invalid JSON"),
        (lambda text: "[]", "not a saved learner"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "has version 2"),
        (lambda text: text.replace('"seed": 7', '"seed": 8'), "damaged or was edited"),
    ],
)
def test_a_damaged_file_is_refused(corrupt, message, path):
    path.write_text(corrupt(FIXTURE.read_text()))
    with pytest.raises(ValueError, match=message):
        Learner.load(path)


def test_a_file_from_another_model_or_rule_is_refused():
    with pytest.raises(ValueError, match="another model: they differ in family"):
        Learner.load(FIXTURE, model=load("clinic").replace(family=Gaussian(9)))
    with pytest.raises(ValueError, match="another rule"):
        Learner.load(FIXTURE, rule=LLPT())


def test_load_takes_what_the_file_cannot_hold(path):
    model = LatentModel(lambda x: [[x, 0], [0, x]], context=[stats.norm(0), stats.norm(1)])
    stop = GLRStop(lambda t, counts, log_inverse_delta: 50.0 + t)
    arguments = {"model": model, "rule": create_cycle(2), "stop": stop}
    learner = Learner(**arguments, delta=0.1, context=0.7)
    learner.tell(0.3)
    learner.save(path)
    for key in arguments:
        with pytest.raises(ValueError, match=f"pass {key}="):
            Learner.load(path, **arguments | {key: None})
    resumed = Learner.load(path, **arguments)
    assert (resumed.ask(), resumed.threshold) == (1, 51)
    np.testing.assert_array_equal(resumed.posterior, learner.posterior)
    with pytest.warns(RuntimeWarning, match="replaying its pulls gives"):
        assert Learner.load(path, **arguments | {"rule": create_cycle(1)}).t == 1


def test_the_oracle_baseline_is_not_loaded_without_its_instance(path):
    Learner(FREE, None, OracleWeights(), delta=0.1).save(path)
    with pytest.raises(ValueError, match="needs the true instance"):
        Learner.load(path)
    assert Learner.load(path, model=FREE).ask() == 0


def test_a_failed_save_leaves_the_previous_file(path, monkeypatch):
    def raise_disk_error(_):
        raise OSError("disk full")

    learner = Learner(ADCB, None, LLPT(), delta=0.1)
    learner.save(path)
    learner.tell(0.0)
    monkeypatch.setattr(os, "fsync", raise_disk_error)
    with pytest.raises(OSError, match="disk full"):
        learner.save(path)
    assert (Learner.load(path).t, list(path.parent.iterdir())) == (0, [path])


def test_save_neither_names_nor_replaces_the_model_file(path):
    source = path.with_name("model.json")
    source.write_text('{"means": [[1, 0], [0, 1]]}')
    learner = Learner(load(source), None, LLPT(), delta=0.1)
    with pytest.raises(ValueError, match="the model was loaded from"):
        learner.save(source)
    learner.save(path)
    assert path.parent.name not in path.read_text()


@pytest.mark.parametrize(
    ("stop", "expected"), [(None, [10, 100]), (GLRStop(), [10, 100]), (PosteriorStop(), [9, 99])], ids=repr
)
def test_the_evidence_between_two_states_is_their_log_likelihood_ratio(stop, expected):
    learner = Learner(LatentModel([[1, 0], [0, 1]]), None, LLPT(), stop=stop, delta=[0.1, 0.01])
    learner.tell([1.0, 0.75], arm=0)
    assert learner.evidence == pytest.approx(0.75)
    np.testing.assert_allclose(learner.threshold, np.log(expected))


@pytest.mark.parametrize(
    ("rule", "stop"), [(TrackAndStop(), None), (TrackAndStop(), GLRStop()), (LUCB(), None)], ids=repr
)
def test_the_learner_stops_when_the_evidence_reaches_the_threshold(rule, stop):
    learner = Learner(Bandit([2, 0]), None, rule, stop=stop, delta=0.1)
    while not learner.stopped:
        assert 0 <= learner.evidence <= learner.threshold
        learner.tell(2 - 2 * learner.ask())
    assert learner.evidence > learner.threshold
