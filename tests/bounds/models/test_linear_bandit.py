"""A linear bandit validates its input, and loads from a model file."""

import numpy as np
import pandas as pd
import pytest

from tstar.bounds import Bernoulli, Gaussian, LinearBandit, MinimumThreshold, Thresholding, TopM, load

FEATURES = [[1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"theta": [1, 2, 3]}, r"theta has shape \(3,\), but features has 2 columns"),
        ({"theta": [1, np.nan]}, r"theta\[1\] is NaN"),
        ({"features": [1, 2]}, "features must have a row for each arm"),
        ({"features": [[1, 0], [1]]}, "features is ragged"),
        ({"features": [[0, 0], [0, 0]]}, "features are all 0"),
        ({"features": [[1, 1], [1, 1 + 1e-11]]}, "nearly dependent"),
        ({"features": np.ones((2001, 2))}, "the limit is 2,000 arms"),
        ({"items": [[1, 2, 3]]}, "items has 3 columns, but features has 2"),
        ({"family": Bernoulli()}, "needs Gaussian rewards"),
        ({"family": Gaussian([1, 2])}, "sigma has 2 values, but the model has 3 arms"),
        ({"query": MinimumThreshold(0)}, "takes BestArm, TopM or Thresholding"),
        ({"items": [[1, 0], [0, 2]], "query": TopM(2)}, "m is 2"),
        ({"features": [[1, 0], [2, 0]], "items": [[1, 0], [1, 1e-9]]}, "cannot identify the answer"),
    ],
)
def test_invalid_arguments_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        LinearBandit(**{"features": FEATURES, "theta": [1, 2]} | changes)


def test_an_unobserved_offset_prevents_thresholding_but_not_ranking():
    bandit = LinearBandit([[1, 0], [2, 0]], [1, 1], items=[[1, 5], [3, 5]])
    with pytest.raises(ValueError, match=r"rank 1 of 2, and items\[0\] is not a linear combination"):
        bandit.replace(query=Thresholding(0))


def test_only_a_bandit_whose_items_are_its_arms_has_free_means():
    assert LinearBandit(FEATURES, [1, 2], items=FEATURES).free().means.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="differ from its arms"):
        LinearBandit(FEATURES, [1, 2], items=[[1, 0], [0, 2]]).free()


def test_labeled_columns_are_matched_by_label():
    features = pd.DataFrame(FEATURES, ["a", "b", "c"], ["dose", "age"])
    items = pd.DataFrame([[0, 1], [3, 0]], columns=["age", "dose"])
    bandit = LinearBandit(features, pd.Series({"age": 2, "dose": 1}), items=items)
    assert bandit.arms == ("a", "b", "c")
    assert bandit.means.tolist() == [1, 2, 3]
    assert bandit.item_means.tolist() == [1, 6]


def test_a_model_file_gives_features_theta_and_items():
    keys = {"features": FEATURES, "theta": [1, 2], "items": [[1, 0], [0, 2]], "sigma": [1, 2, 3]}
    bandit = load(keys | {"query": {"kind": "thresholding", "threshold": 2}})
    assert bandit.item_means.tolist() == [1, 4]
    assert (bandit.family, bandit.query) == (Gaussian([1, 2, 3]), Thresholding(2))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"features": FEATURES}, "theta is missing"),
        ({"features": FEATURES, "theta": [[1, 2]]}, "theta must be one list"),
        ({"features": FEATURES, "theta": [1, 2], "means": [1, 2, 3]}, "means cannot be combined"),
    ],
)
def test_an_incomplete_or_mixed_model_file_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        load(keys)
