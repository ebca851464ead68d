"""Models from a table with a row for each observation, against pandas' own statistics."""

import numpy as np
import pandas as pd
import pytest
from tables import load_text

from tstar.bounds import (
    Bernoulli,
    Bounded,
    Exponential,
    Gaussian,
    GaussianUnknownVariance,
    Poisson,
    TopM,
    estimate_model,
    load,
)
from tstar.bounds.model_files.table_options import AmbiguousTableError

RNG = np.random.default_rng(0)
LOG = pd.DataFrame(
    {
        "subtype": RNG.choice(["severe", "mild"], 300),
        "treatment": RNG.choice(["placebo", "drug", "surgery"], 300),
        "outcome": RNG.normal(5, 2, 300),
        "rating": RNG.integers(1, 5, 300),
        "cured": RNG.random(300) < 0.4,
    }
)
COLUMNS = {"arm_column": "treatment", "state_column": "subtype"}
GROUPS = LOG.groupby(["subtype", "treatment"])
SMALL = {"state": list("xxxxyyyy"), "arm": list("aabbaabb"), "reward": [1, 2, 1, 2, 1, 1, 1, 2]}


@pytest.fixture(params=["frame", "columns", "csv", "semicolon", "xlsx"])
def estimate(request, tmp_path):
    def estimate(frame, **options):
        if request.param in ("frame", "columns"):
            return estimate_model(frame if request.param == "frame" else frame.to_dict("list"), **options)
        path = tmp_path / ("log.xlsx" if request.param == "xlsx" else "log.csv")
        if request.param == "xlsx":
            frame.to_excel(path)
        else:
            frame.to_csv(path, **{"sep": ";", "decimal": ","} if request.param == "semicolon" else {})
        return load(path, **options)

    return estimate


def test_real_rewards_give_a_mean_and_a_sigma_for_each_state_and_arm(estimate):
    model = estimate(LOG, reward_column="outcome", **COLUMNS)
    assert (model.states, model.arms) == (("mild", "severe"), ("drug", "placebo", "surgery"))
    assert model.means == pytest.approx(GROUPS.outcome.mean().unstack().to_numpy())
    assert np.array(model.family.sigma) == pytest.approx(GROUPS.outcome.std().unstack().to_numpy())
    assert model.prior.tolist() == [0.5, 0.5]


def test_binary_rewards_are_bernoulli(estimate):
    model = estimate(LOG, reward_column="cured", **COLUMNS)
    assert model.family == Bernoulli()
    assert model.means.tolist() == GROUPS.cured.mean().unstack().to_numpy().tolist()


def test_ratings_and_their_counts_give_the_same_categorical_model(estimate):
    model = estimate(LOG, reward_column="rating", family="categorical", **COLUMNS)
    frequencies = pd.crosstab([LOG.subtype, LOG.treatment], LOG.rating, normalize="index")
    assert np.reshape(model.family.probabilities, (6, 4)) == pytest.approx(frequencies.to_numpy())
    counts = GROUPS.rating.value_counts().reset_index()
    options = {"reward_column": "rating", "count_column": "count", **COLUMNS}
    assert estimate(counts, family="categorical", **options).family == model.family
    sigmas = np.array(estimate(counts, **options).family.sigma)
    assert sigmas == pytest.approx(GROUPS.rating.std().unstack().to_numpy())


def test_a_summary_gives_the_model_of_its_observations(estimate):
    summary = GROUPS.outcome.agg(["mean", "std"]).reset_index()
    model = estimate(summary, reward_column="mean", sigma_column="std", **COLUMNS)
    expected = estimate_model(LOG, reward_column="outcome", **COLUMNS)
    assert model.instance(1).parameters == pytest.approx(expected.instance(1).parameters)


def test_without_states_the_means_are_free():
    options = {"arm_column": "treatment", "reward_column": "rating"}
    ratings = LOG.groupby("treatment").rating
    families = [
        (None, GaussianUnknownVariance),
        (GaussianUnknownVariance(), GaussianUnknownVariance),
        ("Gaussian", Gaussian),
        (Bounded(1, 5), Bounded),
        ("poisson", Poisson),
        (Exponential(), Exponential),
    ]
    for family, expected_type in families:
        bandit = estimate_model(LOG, family=family, **options)
        assert type(bandit.family) is expected_type
        assert bandit.means == pytest.approx(ratings.mean().to_numpy())
        if expected_type in (Gaussian, GaussianUnknownVariance):
            assert bandit.family.sigma == pytest.approx(ratings.std().tolist())
    for known in ({"sigma": 3}, {"family": Gaussian(3)}):
        assert estimate_model(LOG, **options, **known).family == Gaussian(3)
    labeled = Gaussian(pd.Series({"surgery": 3, "drug": 1, "placebo": 2}))
    assert estimate_model(LOG, family=labeled, **options).family == Gaussian([1, 2, 3])


def test_the_order_of_the_rows_changes_no_digit():
    model, shuffled = (
        estimate_model(frame, reward_column="outcome", **COLUMNS)
        for frame in (LOG, LOG.sample(frac=1, random_state=0))
    )
    assert (model.means.tolist(), model.family) == (shuffled.means.tolist(), shuffled.family)


def test_names_reorder_the_model_and_other_keys_reach_it():
    keys = {"arms": ["b", "a"], "states": ["y", "x"], "prior": {"x": 0.25, "y": 0.75}, "query": TopM(1)}
    model = estimate_model(SMALL, state_column="state", sigma=1, **keys)
    assert (model.means.tolist(), model.prior.tolist()) == ([[1.5, 1], [1.5, 1.5]], [0.75, 0.25])
    assert model.query == TopM(1)
    assert estimate_model({"arm": [10, 2, 5], "reward": [1, 0, 1]}).arms == ("2", "5", "10")


@pytest.mark.parametrize(
    "family, offset, event, smoothed_mean",
    [
        ("categorical", 0, "the reward 2", 1 + 0.5 / 3),
        ("bernoulli", 1, "the reward 1", 0.5 / 3),
        ("poisson", 1, "a positive reward", 0.5 / 2),
    ],
)
def test_a_reward_unseen_in_one_state_needs_a_pseudocount(family, offset, event, smoothed_mean):
    data = SMALL | {"reward": np.array(SMALL["reward"]) - offset}
    options = {"state_column": "state", "family": family}
    with pytest.raises(ValueError, match=f"arm 'a' in state 'y' never shows {event}.*pseudocount=0.5"):
        estimate_model(data, **options)
    assert estimate_model(data, pseudocount=0, **options).instance("x").divergences()[1, 0] == np.inf
    smoothed = estimate_model(data, pseudocount=0.5, **options)
    assert smoothed.means[1, 0] == pytest.approx(smoothed_mean)
    assert np.isfinite(smoothed.instance("x").divergences()).all()


@pytest.mark.parametrize(
    "changes, options, message",
    [
        ({}, {}, "arm 'a' in state 'y' has only rewards of 1, so its standard deviation"),
        ({"arm": list("aabbabbb")}, {}, "arm 'a' in state 'y' has one observation"),
        ({"arm": list("aabbaaaa")}, {}, "arm 'b' in state 'y' has no observation"),
        ({"arm": list("bbbbaabb")}, {}, "arm 'a' in state 'x' has no observation"),
        ({"arm": list("aabbaabB")}, {}, "the arms 'B' and 'b' look like one"),
        ({"arm": [*"aabbaab", None]}, {}, r"arm\[7\] is missing"),
        ({"state": pd.array([*"xxxxyyy", pd.NA])}, {}, r"state\[7\] is missing"),
        ({"reward": [np.nan] + [1] * 7}, {}, r"rewards\[0\] is NaN"),
        ({"reward": ["good"] * 8}, {}, "reward must hold numbers only"),
        ({"reward": [1, 2]}, {}, r"one length, but have \[2, 8\]"),
        ({"reward": []}, {}, "non-empty"),
        ({}, {"reward_column": "score"}, "no column 'score'.*'reward'"),
        ({}, {"family": "bernoulli"}, "reward 2.0 cannot come from the bernoulli"),
        ({"reward": [-1] + [3] * 7}, {"family": "exponential"}, "reward -1.0 cannot come"),
        ({}, {"family": "bounded"}, "with a column of states: use categorical"),
        ({}, {"family": "categorical", "state_column": None}, "without a column of states: use bounded"),
        ({}, {"family": "bounded", "state_column": None}, "from 1 to 2, so the family bounded needs low"),
        ({}, {"values": [2, 3]}, "the reward 1 is not among values"),
        ({}, {"sigma": 1, "pseudocount": 1}, "pseudocount must be"),
        ({}, {"sigma": 1, "arms": ["a", "c"]}, "arms must list each name in the data"),
        ({}, {"means": [1, 2]}, "means is estimated"),
        ({"n": [-1] * 8}, {"count_column": "n"}, r"counts\[0\] is -1"),
        ({"n": [0.5] * 8}, {"count_column": "n"}, "only from counts that are integers"),
        ({"sd": [1] * 8}, {"sigma_column": "sd", "sigma": 1}, "no other sigma"),
        ({}, {"values": list(range(1001))}, "1,001 values, and the limit is 1,000"),
        ({"sd": [1] * 8}, {"sigma_column": "sd"}, "arm 'a' in state 'x' has several rows"),
    ],
)
def test_data_that_gives_no_model_names_the_cause(changes, options, message):
    with pytest.raises(ValueError, match=message):
        estimate_model(SMALL | changes, **{"state_column": "state"} | options)


@pytest.mark.parametrize(
    "last_row, message",
    [
        ("b,", "row 6, column 2 is empty"),
        (",1", "row 6, column 1 holds '' in place of a name"),
        ("NA,1", "row 6, column 1 holds 'NA'"),
        ("b,good", "row 6, column 2 holds 'good'"),
        ("Total,3", "row 6 is named 'Total'"),
    ],
)
def test_an_invalid_cell_of_a_log_is_reported_with_its_location(tmp_path, last_row, message):
    with pytest.raises(ValueError, match=message):
        load_text(
            tmp_path,
            f"arm,reward\na,1\na,0\nb,1\nb,1\n{last_row}\n",
            arm_column="arm",
            reward_column="reward",
        )


@pytest.mark.parametrize(
    "frame",
    [
        LOG[["subtype", "treatment", "outcome"]],
        LOG[["treatment", "outcome"]],
        LOG[["treatment", "outcome"]].assign(treatment=LOG.rating),
        LOG[["treatment", "outcome"]].rename(columns={"treatment": "Gruppe", "outcome": "Wert"}),
    ],
)
def test_a_log_without_options_is_refused_and_the_first_advice_reads_it(tmp_path, frame):
    text = frame.to_csv(index=False)
    with pytest.raises(AmbiguousTableError) as caught:
        load_text(tmp_path, text)
    model = load_text(tmp_path, text, **next(iter(caught.value.remedies.values())))
    *labels, reward = frame.columns
    assert model.means.ravel() == pytest.approx(frame.groupby(labels)[reward].mean().to_numpy())
