"""joblib's backends, terminated workers and cancellation."""

import os
import signal
import threading
import traceback

import joblib
import pytest
from joblib.parallel import ThreadingBackend
from study_comparison import assert_same_results

from tstar.algorithms import LLPT, simulate
from tstar.algorithms.execution.run_blocks import Block
from tstar.bounds import load

ADCB = load("adcb")
TIMEOUT_SECONDS = 30


class NonStreamingBackend(ThreadingBackend):
    """Like third-party backends that return only lists."""

    supports_return_generator = False


def make_random_rule():
    """Return a closure, which is sent to workers by value because they cannot import this module."""
    return lambda history, rng: rng.integers(8)


def make_rule_that_kills_one_worker(marker_path):
    parent_id = os.getpid()

    def choose_arm(history, rng):
        if os.getpid() != parent_id and history.t == 20 and not marker_path.exists():
            marker_path.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rng.integers(8)

    return choose_arm


@pytest.mark.parametrize(
    "backend", ["loky", "multiprocessing", "threading", "sequential", NonStreamingBackend()]
)
def test_every_backend_gives_the_serial_results(backend, seed):
    options = {"delta": 0.01, "runs": 50, "seed": seed}
    for rule in (LLPT(), make_random_rule()):
        with joblib.parallel_config(backend=backend, n_jobs=2):
            actual = simulate(ADCB, None, rule, **options)
        assert_same_results(actual, simulate(ADCB, None, rule, workers=1, **options))


def test_n_jobs_from_parallel_config_runs_two_blocks_at_once(monkeypatch):
    barrier = threading.Barrier(2, timeout=TIMEOUT_SECONDS)
    thread_ids = set()
    run_block = Block.run

    def run_in_pairs(block, should_continue):
        thread_ids.add(threading.get_ident())
        barrier.wait()
        return run_block(block, should_continue)

    monkeypatch.setattr(Block, "run", run_in_pairs)
    with joblib.parallel_config(n_jobs=2):
        simulate(ADCB.instance(0), None, LLPT(), delta=0.1, runs=2)
    assert len(thread_ids) == 2


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_a_killed_worker_does_not_change_the_results(backend, seed, tmp_path):
    rule = make_rule_that_kills_one_worker(tmp_path / "killed")
    options = {"delta": 0.01, "runs": 50, "seed": seed}
    with joblib.parallel_config(backend=backend):
        actual = simulate(ADCB, None, rule, workers=2, **options)
    assert (tmp_path / "killed").exists()
    assert_same_results(actual, simulate(ADCB, None, rule, **options))


def test_a_rule_that_always_kills_its_worker_fails_after_three_attempts(tmp_path):
    parent_id = os.getpid()

    def kill_worker(history, rng):
        assert os.getpid() != parent_id
        (tmp_path / str(os.getpid())).touch()
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ChildProcessError, match="3 consecutive attempts to run kill_worker"):
        simulate(ADCB.instance(0), None, kill_worker, delta=0.001, runs=1, workers=2)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_dask_cluster_gives_the_serial_results_even_if_a_worker_is_killed(seed, tmp_path):
    from distributed import Client, LocalCluster

    rules = LLPT(), make_rule_that_kills_one_worker(tmp_path / "killed")
    options = {"delta": [0.1, 0.001], "runs": 100, "seed": seed}
    expected_studies = [simulate(ADCB, None, rule, **options) for rule in rules]
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        for rule, expected in zip(rules, expected_studies, strict=True):
            assert_same_results(simulate(ADCB, None, rule, **options), expected)
    assert (tmp_path / "killed").exists()


def test_an_error_in_one_thread_cancels_the_other_threads_of_that_study_only(monkeypatch):
    barrier = threading.Barrier(2, timeout=TIMEOUT_SECONDS)
    callbacks = []

    def raise_error(block, should_continue):
        assert should_continue()
        callbacks.append(should_continue)
        barrier.wait()
        raise ZeroDivisionError

    monkeypatch.setattr(Block, "run", raise_error)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            simulate(ADCB.instance(0), None, LLPT(), delta=0.1, runs=2, workers=2)
    assert [should_continue() for should_continue in callbacks] == [False] * 4


def test_an_unpicklable_rule_is_reported_with_its_cause():
    lock = threading.Lock()

    def choose_arm(history, rng):
        with lock:
            return history.t % 8

    with pytest.raises(ValueError, match="workers need a rule and a query that can be pickled") as error:
        simulate(ADCB, None, choose_arm, delta=0.1, runs=8, workers=2)
    assert "_thread.lock" in "".join(traceback.format_exception(error.value))
