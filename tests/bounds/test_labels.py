"""Labeled input is matched to the model's names or refused, and so is an integer that is also a name."""

import io

import numpy as np
import pandas as pd
import pytest
from references import close
from scipy import stats

from tstar.bounds import Bandit, Gaussian, LatentModel, allocation_time, characteristic_time, population_bound

FRAME = pd.DataFrame([[2, 0, 1], [0, 2, 1]], ["mild", "severe"], ["rest", "diet", "drug"])
SIGMA = pd.Series({"drug": 3, "rest": 1, "diet": 2})
TABLE = [[0.25, 0.75], [0.75, 0.25]]


def test_a_labeled_sigma_follows_the_arms():
    assert LatentModel(FRAME, Gaussian(SIGMA)).family == Gaussian([1, 2, 3])
    assert Bandit(FRAME.loc["mild"], Gaussian(SIGMA)).family.divergence(0, 6).tolist() == [18, 4.5, 2]
    with pytest.raises(ValueError, match="sigma is labeled"):
        LatentModel(FRAME, Gaussian(SIGMA.rename({"drug": "pill"})))


@pytest.mark.parametrize("heading", [None, "State"])
def test_a_column_of_row_numbers_is_not_taken_for_an_arm(heading):
    frame = pd.read_csv(io.StringIO(FRAME.reset_index(drop=True).to_csv(index_label=heading)))
    for model_class in (Bandit, LatentModel):
        with pytest.raises(ValueError, match="set_index"):
            model_class(frame)
    assert LatentModel(frame.set_index(frame.columns[0])).n_arms == 3
    assert LatentModel(frame, arms=frame.columns).n_arms == 4


def test_one_column_is_one_bandit():
    bandit = Bandit(FRAME.T[["mild"]])
    assert (bandit.means.tolist(), bandit.arms) == ([2, 0, 1], ("rest", "diet", "drug"))


def test_a_frame_for_each_context_keeps_its_labels():
    means = {"old": 2 * FRAME, "young": FRAME}
    patient = LatentModel(means, context=TABLE, contexts=["young", "old"]).instance("severe", "old")
    assert (patient.means.tolist(), patient.arms) == ([0, 4, 2], ("rest", "diet", "drug"))
    with pytest.raises(ValueError, match="contexts must name the columns"):
        LatentModel(means, context=TABLE)


MEANS = np.array([[2.0, 0, 1], [0, 1, 0.5], [0, 0, 3]])
ROWS = np.array([[0.25, 0.75], [0.6, 0.4], [0.9, 0.1]])
# The model's names, and labels for them in the same order.
LABELINGS = {
    "no names": (None, [0, 1, 2]),
    "float labels": (None, [0.0, 1.0, 2.0]),
    "names that count from 0": ([0, 1, 2], [0, 1, 2]),
    "names that permute the default index": ([1, 2, 0], [1, 2, 0]),
    "names that count from 1": ([1, 2, 3], [1.0, 2.0, 3.0]),
    "text": (list("abc"), list("abc")),
}
each_labeling = pytest.mark.parametrize(("names", "labels"), LABELINGS.values(), ids=LABELINGS)
each_order = pytest.mark.parametrize("order", [[2, 0, 1], [2, 1, 0]], ids=["rotated", "reversed"])


def test_a_prior_from_value_counts_is_matched_to_unnamed_states():
    prior = pd.Series([1] * 9 + [0]).value_counts(normalize=True)
    model = LatentModel([[2, 0], [0, 1]], prior=prior)
    assert model.prior == close([0.1, 0.9])
    assert population_bound(model, delta=0.05).value == close(0.5 * 0.9 * np.log(19))


@each_labeling
@each_order
def test_input_labeled_by_state_is_reordered(names, labels, order):
    prior = pd.Series([0.5, 0.3, 0.2], labels).iloc[order]
    model = LatentModel(MEANS, prior=prior, context=pd.DataFrame(ROWS, labels).iloc[order], states=names)
    assert model.prior == close([0.5, 0.3, 0.2])
    assert model.context.table == close(ROWS)
    distributions = pd.Series([stats.norm(mean) for mean in range(3)], labels).iloc[order]
    for context in (distributions, distributions.to_dict()):
        model = LatentModel(MEANS, prior=prior.to_dict(), context=context, states=names)
        assert [distribution.mean() for distribution in model.context.distributions] == [0, 1, 2]
        assert model.prior == close([0.5, 0.3, 0.2])


@each_labeling
@each_order
def test_input_labeled_by_arm_is_reordered(names, labels, order):
    def shuffle(values):
        return pd.Series(values, labels).iloc[order]

    assert Bandit(MEANS[0], Gaussian(shuffle([1, 2, 3])), arms=names).family == Gaussian([1, 2, 3])
    instance = LatentModel(MEANS, arms=names).instance_at(0)
    expected = characteristic_time(instance, costs=[1, 2, 9]).time
    assert characteristic_time(instance, costs=shuffle([1, 2, 9])).time == expected
    weights = np.array([[1, 2, 9], [5, 1, 1]])
    expected = allocation_time(instance, weights=weights).tolist()
    assert allocation_time(instance, weights=shuffle(weights[0])) == expected[0]
    for batch in (pd.DataFrame(weights, columns=labels).iloc[:, order], list(map(shuffle, weights))):
        assert allocation_time(instance, weights=batch).tolist() == expected
    matrix = pd.DataFrame([[1, 0, 0], [0, 1, 0]], ["first", "second"], labels)
    limits = pd.Series([0.1, 0.8], matrix.index)
    expected = characteristic_time(instance, constraints=(matrix.to_numpy(), limits.to_numpy())).time
    assert characteristic_time(instance, constraints=(matrix.iloc[:, order], limits[::-1])).time == expected


def test_a_default_index_is_positional_for_other_names():
    assert LatentModel(FRAME, prior=pd.Series([0.9, 0.1])).prior == close([0.9, 0.1])


@pytest.mark.parametrize("labels", [["severe", "mild"], [2, 1], [True, False]])
def test_labels_that_an_unnamed_model_cannot_match_are_refused(labels):
    with pytest.raises(ValueError, match=r"prior is labeled .* no names to match"):
        LatentModel(MEANS[:2], prior=pd.Series([0.9, 0.1], labels))
    with pytest.raises(ValueError, match=r"sigma is labeled .* no names to match"):
        Bandit([1, 0], Gaussian(pd.Series([1, 2], labels)))


def test_explicit_names_reorder_the_same_labels_and_replace_others():
    context = pd.DataFrame(ROWS[:2], FRAME.index, ["young", "old"])
    model = LatentModel(
        FRAME,
        context=context,
        arms=["drug", "rest", "diet"],
        states=["severe", "mild"],
        contexts=["old", "young"],
    )
    assert model.means.tolist() == [[1, 0, 2], [1, 2, 0]]
    assert model.context.table == close(ROWS[1::-1, ::-1])
    assert LatentModel(FRAME, arms=list("xyz")).means.tolist() == FRAME.to_numpy().tolist()
    with pytest.raises(ValueError, match="use the same names in both"):
        LatentModel(FRAME, arms=["diet", "rest", "pill"])


def test_rows_given_as_series_are_matched_to_the_first():
    model = LatentModel([FRAME.loc["mild"], FRAME.loc["severe"][::-1]])
    assert model.arms == tuple(FRAME.columns)
    assert model.means.tolist() == FRAME.to_numpy().tolist()


@pytest.mark.parametrize("frame", [FRAME, pd.DataFrame(FRAME.to_numpy())], ids=["named", "default index"])
def test_each_contexts_table_is_matched_by_label(frame):
    tables = {0: frame, 1: 2 * frame.iloc[::-1, ::-1]}
    for means, context in [(tables, TABLE), (tables.get, TABLE), (tables.get, [stats.bernoulli(0.3)] * 2)]:
        model = LatentModel(means, context=context)
        state = frame.index[0]
        arm_order = [list(map(str, frame.columns)).index(arm) for arm in model.arms or "012"]
        for context_value in (0, 1):
            expected = (1 + context_value) * frame.iloc[0, arm_order]
            assert (
                model.instance(str(state) if model.states else 0, context_value).means.tolist()
                == expected.tolist()
            )


NUMBERED = LatentModel(MEANS, context=ROWS, arms=[1, 2, 3], states=[1, 2, 3], contexts=[1, 2])


@pytest.mark.parametrize(
    "call",
    [
        lambda: NUMBERED.instance(1),
        lambda: NUMBERED.instance(np.int64(1)),
        lambda: NUMBERED.instance("1", 1),
        lambda: NUMBERED.instance("1", [0, 1]),
        lambda: NUMBERED.instance("1", np.array([0, 1], np.uint8)),
        lambda: NUMBERED.instance("1", pd.Series([2, 1])),
        lambda: NUMBERED.posterior(1),
        lambda: NUMBERED.posterior(history=[(1, 0.5)]),
        lambda: LatentModel(MEANS, states=[1.0, 2.0, 3.0]).instance(1),
    ],
)
def test_an_integer_with_two_readings_is_refused_with_a_spelling_of_each(call):
    with pytest.raises(
        ValueError, match=r"1 is ambiguous.*'1(\.0)?' for .* index 0, or '2(\.0)?' for .* index 1"
    ):
        call()


def test_an_integer_with_one_reading_is_accepted():
    assert [NUMBERED.instance(key).state_name for key in ("1", "2", 0, 3)] == ["1", "2", "1", "3"]
    assert LatentModel(MEANS, states=[0, 1, 2]).instance(1).state == 1
    assert NUMBERED.instance_at(1, [1, 0]).context.tolist() == [1, 0]
    with pytest.raises(ValueError, match="unknown context 2"):
        NUMBERED.instance_at(1, 2)


def test_an_instances_indices_can_be_passed_back():
    for instance in NUMBERED.instances():
        copy = NUMBERED.instance(instance.state, instance.context)
        assert (copy.state_name, copy.context_name) == (instance.state_name, instance.context_name)
