"""`simulate` on a batch or a list of instances."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from study_comparison import assert_same_results

from tstar.algorithms import LLPT, TrackAndStop, simulate
from tstar.algorithms.execution.run_blocks import Block
from tstar.bounds import Bandit, LatentModel, lower_bound

MEANS = np.array([[[2, 0, 0], [0, 1, 0], [0, 0, 3]], [[0, 0, 1], [1.5, 0, 0], [0, 4, 0]]])
BATCH = Bandit(MEANS)
TABLES = np.array([[[1, 0], [0, 1]], [[0.5, 0], [0, 0.5]]])


def run_study(instance, **options):
    return simulate(instance, None, TrackAndStop(), **{"delta": [0.1, 0.01], "runs": 20} | options)


def test_results_have_the_batch_axes_first_and_belong_to_their_instances(seed):
    study = run_study(BATCH, log_delta=[-20, -30], delta=None, seed=seed, pulls=True, trace=True)
    assert study.stopping_times.shape == (2, 3, 20, 2) and study.pulls.shape == (2, 3, 20, 2, 3)
    assert study.mean.shape == study.standard_error.shape == study.error_rate.shape == (2, 3, 2)
    assert study.max_steps.shape == study.seconds_per_step.shape == study.shape == (2, 3)
    assert (study.answers == MEANS.argmax(axis=-1)[..., None, None]).all() and study.correct.all()
    ratios = study.mean / lower_bound(BATCH, log_delta=[-20, -30]).value
    assert ((ratios > 1) & (ratios < 4)).all()
    member = study[1, 2]
    assert [len(trace.arms) for trace in member.traces] == study.stopping_times[1, 2, :, 1].tolist()
    assert isinstance(member.traces, tuple) and isinstance(member.max_steps, int)
    assert_array_equal(study[:, 1].mean, study.mean[:, 1])
    assert "batch of shape (2, 3), 20 runs" in repr(study)


def test_the_first_instance_equals_a_single_call_and_a_larger_study_extends_a_smaller(seed):
    study = run_study(BATCH, seed=seed)
    assert_same_results(study[0, 0], run_study(BATCH[0, 0], seed=seed))
    smaller = run_study([BATCH[0, 0], BATCH[0, 1]], runs=7, seed=seed)
    assert_array_equal(smaller.stopping_times, study.stopping_times[0, :2, :7])


def test_equal_instances_get_independent_rewards(seed):
    study = run_study(Bandit([[1, 0]] * 30), runs=30, seed=seed, trace=True, max_steps=2)
    first_rewards = [trace.rewards[0] for trace in study.traces.flat]
    assert len(set(first_rewards)) == 900
    # The mean of 30 independent rewards has variance 1/30, across instances as well as across runs.
    for axis in (0, 1):
        assert np.reshape(first_rewards, (30, 30)).mean(axis=axis).var() < 4 / 30


def test_workers_and_the_cache_do_not_change_a_batch(seed, tmp_path):
    expected = run_study(BATCH, seed=seed)
    assert_same_results(run_study(BATCH, seed=seed, workers=2, cache=tmp_path), expected)
    resumed = run_study(BATCH, seed=seed, cache=tmp_path)
    assert_same_results(resumed, expected)
    assert np.isnan(resumed.seconds_per_step).all() and (expected.seconds_per_step > 0).all()
    assert all("seconds" not in path.read_text("latin-1") for path in tmp_path.iterdir())


def test_each_small_instance_is_one_block(monkeypatch):
    members = []
    run_block = Block.run
    monkeypatch.setattr(Block, "run", lambda block, *rest: members.append(block.member) or run_block(block))
    run_study(Bandit([[5, 0]] * 20))
    assert members == list(range(20))


@pytest.mark.parametrize(
    "means", [TABLES, lambda context: TABLES, {0: TABLES, 1: TABLES}], ids=["table", "function", "mapping"]
)
def test_each_latent_model_of_a_batch_draws_its_own_states(means, seed):
    model = LatentModel(means, context=[[0.5, 0.5], [0.5, 0.5]])
    study = simulate(model, None, LLPT(), log_delta=-30, runs=64, seed=seed)
    assert study.states.shape == study.contexts.shape == (2, 64)
    assert (study.states[0] != study.states[1]).any()
    assert_array_equal(study.answers, study.states)
    assert 3 < study.mean[1] / study.mean[0] < 5  # Half the gap takes four times the pulls.


def test_a_list_may_mix_numbers_of_arms():
    study = run_study([Bandit([0, 9]), Bandit([0, 0, 0, 9])], delta=1e-9)
    assert_array_equal(study.answers, [[1] * 20, [3] * 20])


@pytest.mark.parametrize(
    ("instance", "options", "message"),
    [
        (Bandit([[[1, 0], [1, 1]]]), {}, r"instance 0, 1: T\* is infinite"),
        ([], {}, "is empty"),
        ([Bandit([1, 0]), [1, 0]], {}, "item 1 of the list is list"),
        ([BATCH], {}, "item 0 is a batch"),
        ([Bandit([1, 0]), Bandit([1, 0, 0])], {"pulls": True}, "one number of arms"),
        (BATCH, {"runs": 20_000_000}, "the limit is 16,666,666"),
    ],
)
def test_a_bad_batch_names_its_cause(instance, options, message):
    with pytest.raises(ValueError, match=message):
        run_study(instance, **options)
