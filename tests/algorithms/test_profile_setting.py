import numpy as np
import pytest
from environment import LONG
from scipy.optimize import brentq
from scipy.stats import binom
from shaped_models import RATINGS, SHAPED_BANDITS, UNKNOWN_VARIANCE, get_family_name

from tstar.algorithms import (
    DKM,
    IDS,
    LUCB,
    TTTS,
    TTUCB,
    ConfidenceIntervalStop,
    FrankWolfe,
    GLRStop,
    Learner,
    OptimisticTrackAndStop,
    Racing,
    StickyTrackAndStop,
    TopTwo,
    TrackAndStop,
    simulate,
)
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Bounded,
    Gaussian,
    GaussianUnknownVariance,
    MinimumThreshold,
    Poisson,
    Thresholding,
    TopM,
    characteristic_time,
)
from tstar.proofs_checks import estimate_error

each_bandit = pytest.mark.parametrize("bandit", SHAPED_BANDITS, ids=get_family_name)
LIMIT_CASES = [(BestArm(), rule) for rule in (TopTwo(), TrackAndStop())]
if LONG:
    LIMIT_CASES += [(BestArm(), FrankWolfe()), (BestArm(), IDS())]
    QUERIES = [BestArm(0.5, True), TopM(2, 0.3), Thresholding(2.5), MinimumThreshold(2.6), AnyLowArm(2.6)]
    LIMIT_CASES += [(query, TrackAndStop()) for query in QUERIES]
NEAR_TIES = {
    "unequal variances": Bandit([0.002, 0], GaussianUnknownVariance([30, 0.01])),
    "equal variances": Bandit([0.002, 0], GaussianUnknownVariance()),
    "rare high reward": Bandit.from_distributions([0, 0.0199, 1], [[0.98, 0, 0.02], [0, 1, 0]], Bounded()),
    "opposite skews": Bandit.from_distributions(
        [0, 0.4445, 0.5555, 1], [[0, 0.9, 0, 0.1], [0.1, 0, 0.9, 0]], Bounded()
    ),
}


@each_bandit
@pytest.mark.parametrize("query, rule", LIMIT_CASES, ids=repr)
def test_stopping_time_approaches_the_bound(bandit, query, rule, seed):
    study = simulate(bandit, query, rule, log_delta=-5000, runs=4, seed=seed)
    assert study.proven
    assert 0.95 < study.mean / (5000 * characteristic_time(bandit, query).time) < 1.1


@each_bandit
@pytest.mark.parametrize("rule", [TTTS(), TTUCB()], ids=repr)
def test_other_leaders_approach_the_time_of_their_share(bandit, rule, seed):
    study = simulate(bandit, None, rule, log_delta=-3000, runs=4, seed=seed)
    assert 0.95 < study.mean / (3000 * characteristic_time(bandit).time) < 2


def compute_student_interval(rewards, level):
    """Root finding on the t-test's mixture martingale, as the manual states it."""
    count = len(rewards)

    def compute_excess(shift):
        y = shift**2 / rewards.var()
        return count / 2 * np.log((count + 1) * (1 + y) / (count + 1 + y)) - np.log(count + 1) / 2 - level

    return brentq(compute_excess, 0, 1e6) if compute_excess(1e6) > 0 else np.inf


def test_interval_stop_fires_when_the_student_intervals_separate(seed):
    rewards = np.random.default_rng(seed).normal([2, 0], [1, 0.5], (200, 2))
    learner = Learner(GaussianUnknownVariance(), None, Racing(), arms=2, delta=0.01)
    learner.tell(rewards[:2].ravel(), arm=[0, 1, 0, 1])
    for t in range(4, rewards.size):
        learner.tell(rewards.flat[t], arm=t % 2)
        samples = rewards[: t // 2 + 1, 0], rewards[: (t + 1) // 2, 1]
        widths = [compute_student_interval(each, np.log(2 / 0.01) * 1.0001) for each in samples]
        assert learner.stopped == (abs(samples[0].mean() - samples[1].mean()) >= sum(widths))
        if learner.stopped:
            break
    assert learner.answer == 0 and learner.proven


def test_interval_stop_on_constant_bounded_rewards_has_its_closed_form():
    # Each arm's interval reaches 1 − exp(−b/N) from its end of the range.
    study = simulate(Bandit([1, 0], Bounded()), None, LUCB(), delta=1e-6, runs=1)

    def compute_width(count):
        return -np.expm1(-(np.log(2e6) + np.log(4 * (count + 1)) / 2) / count)

    expected = next(t for t in range(2, 999) if compute_width(t // 2) + compute_width(t - t // 2) <= 1)
    assert study.stopping_times[0] == expected and study.proven


@pytest.mark.skipif(not LONG, reason="compiles each rule for each family")
@pytest.mark.parametrize("rule", [LUCB(), Racing()], ids=repr)
@pytest.mark.parametrize("name", NEAR_TIES)
def test_interval_rules_keep_their_error_below_delta(rule, name, seed):
    study = simulate(NEAR_TIES[name], None, rule, delta=0.1, runs=1000, max_steps=3000, seed=seed)
    assert study.proven and study.wrong.sum() <= binom.isf(1e-6, 1000, 0.1)


@pytest.mark.parametrize("name", NEAR_TIES)
def test_error_is_below_delta_at_near_ties(name, seed):
    run_count, max_steps = (1000, 3000) if LONG else (200, 1000)
    study = simulate(
        NEAR_TIES[name], None, TopTwo(), delta=0.2, runs=run_count, max_steps=max_steps, seed=seed
    )
    assert (study.answers == 1).sum() <= binom.isf(1e-4, run_count, 0.2)


@pytest.mark.skipif(not LONG, reason="It compiles another stop.")
def test_near_tie_exposes_the_heuristic_threshold(seed):
    options = {"stop": GLRStop("heuristic"), "delta": 0.1, "runs": 2000, "max_steps": 1000, "seed": seed}
    study = simulate(NEAR_TIES["equal variances"], None, TopTwo(), **options)
    assert not study.proven
    assert (study.answers == 1).sum() > binom.isf(1e-4, 2000, 0.1)


@pytest.mark.parametrize("rule", [TopTwo(), TrackAndStop(), TTTS(), TTUCB()], ids=repr)
@pytest.mark.parametrize(
    "family, rewards",
    [
        (GaussianUnknownVariance(), [0.1, 7.3, 0]),
        (GaussianUnknownVariance(), [0, 0, 0]),
        (Bounded(), [0.1, 0.1, 0.1]),
        (Bounded(), [1, 1, 0]),
    ],
    ids=repr,
)
def test_constant_rewards_cause_no_stop_and_no_nan(family, rewards, rule):
    learner = Learner(family, None, rule, arms=3, delta=0.4)
    for _ in range(300):
        learner.tell(rewards[learner.ask()])
        assert not learner.stopped
    assert 0 <= learner.evidence < learner.threshold


def test_arm_without_a_variance_estimate_is_pulled_again():
    learner = Learner(GaussianUnknownVariance(), None, TopTwo(), arms=2, delta=0.1)
    learner.tell(-50.0, 1)
    learner.tell(np.resize([1.0, -1.0], 100), 0)
    for reward in np.resize([1.0, -1.0], 20):
        learner.tell(reward)
    assert learner.counts[1] > 1


@pytest.mark.parametrize("family", [GaussianUnknownVariance(), Bounded(-1e6, 1e6)], ids=repr)
def test_first_pulls_cause_no_stop(family):
    learner = Learner(family, None, TopTwo(), arms=2, delta=0.4)
    for reward, arm in [(1e6, 0), (-1e6, 1), (1e6 - 1e-3, 0)]:
        learner.tell(reward, arm)
        assert not learner.stopped
        assert 0 <= learner.evidence < learner.threshold


@each_bandit
def test_saved_learner_resumes_exactly_and_holds_no_true_shape(bandit, tmp_path, seed):
    rng = np.random.default_rng(seed)
    path = tmp_path / "learner.json"
    original = Learner(bandit, None, TrackAndStop(), delta=1e-30, seed=seed)
    original.tell(rng.uniform(1, 5, 400), np.arange(400) % 3)
    original.save(path)
    loaded = Learner.load(path)
    for reward in rng.uniform(1, 5, 100):
        assert loaded.ask() == original.ask()
        loaded.tell(reward)
        original.tell(reward)
    assert loaded.evidence == original.evidence
    assert Learner.load(path, model=bandit.family).t == 400


def test_learner_refuses_a_reward_outside_the_range():
    with pytest.raises(ValueError, match="cannot come from the bounded family"):
        Learner(Bounded(1, 5), None, TopTwo(), arms=2, delta=0.1).tell(5.5)


@pytest.mark.skipif(not LONG, reason="Each statistic compiles again for each family.")
@each_bandit
def test_user_rule_reads_the_estimated_shapes(bandit, seed):
    def track_oracle(history, rng):
        lower, upper = history.compute_confidence_bounds(2.0)
        assert (lower <= history.means).all() and (history.means <= upper).all()
        assert history.find_closest_alternative().cost == history.compute_piece_costs().min()
        return int(
            np.argmax((history.t * history.compute_oracle_weights() + history.t**0.5) / history.counts)
        )

    study = simulate(bandit, None, track_oracle, log_delta=-300, runs=3, seed=seed)
    assert 0.9 < study.mean / (300 * characteristic_time(bandit).time) < 1.3


@each_bandit
@pytest.mark.parametrize(
    "rule, stop, message",
    [
        *(
            (rule, None, "mean determines the distribution")
            for rule in (DKM(), LUCB("heuristic"), OptimisticTrackAndStop(), StickyTrackAndStop())
        ),
        (TopTwo(), ConfidenceIntervalStop("heuristic"), "mean determines the distribution"),
        (TopTwo(), GLRStop(), "no GLR threshold is proven"),
    ],
)
def test_unsupported_strategies_are_refused(bandit, rule, stop, message):
    with pytest.raises(ValueError, match=message):
        Learner(bandit, None, rule, stop=stop, delta=0.1)


@each_bandit
def test_importance_sampling_is_refused(bandit):
    with pytest.raises(ValueError, match="importance sampling needs"):
        estimate_error(bandit, None, TopTwo(), delta=0.01)


@pytest.mark.parametrize(
    "truth, believed, stop, expected",
    [
        (Bandit([0.5, 0.4], Bernoulli()), Bounded(0, 2), None, True),
        (Bandit([1, 0], Gaussian([1, 3])), GaussianUnknownVariance(), None, True),
        (Bandit([2, 1], Poisson()), GaussianUnknownVariance(), None, False),
        (RATINGS, GaussianUnknownVariance(), None, False),
        (UNKNOWN_VARIANCE, Gaussian(0.5), None, False),
        *(
            (bandit, None, GLRStop(name), False)
            for bandit in SHAPED_BANDITS
            for name in ("mixture", "gaussian")
        ),
    ],
)
def test_only_covered_runs_are_proven(truth, believed, stop, expected):
    strategy = build_strategy(truth, None, TopTwo(), stop, believed)
    assert strategy.is_proven(strategy.create_setting(np.ones(1), truth, None)) == expected


def test_believed_range_must_contain_the_true_rewards():
    with pytest.raises(ValueError, match="cannot take all rewards"):
        build_strategy(RATINGS, None, TopTwo(), None, Bounded(1, 4))
