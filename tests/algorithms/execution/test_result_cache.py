"""Resuming a study, and recovering from stale or damaged blocks."""

import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from study_comparison import assert_same_results

from tstar.algorithms import LLPT, GLRStop, TemperedDivergence, simulate
from tstar.algorithms.execution import result_cache
from tstar.algorithms.execution.result_cache import ResultCache
from tstar.algorithms.execution.run_blocks import Block
from tstar.bounds import BestArm, load

ADCB = load("adcb")
pytestmark = pytest.mark.filterwarnings("error:the cache in")


@pytest.fixture
def executed_runs(monkeypatch):
    """The index of every run that is simulated, including replays."""
    indices = []
    run_block = Block.run

    def record_runs(block, should_continue):
        indices.extend(block.runs)
        return run_block(block, should_continue)

    monkeypatch.setattr(Block, "run", record_runs)
    return indices


def simulate_until_interrupted(block_count, *arguments, **options):
    save_result = ResultCache.save_result

    def save_or_interrupt(cache, index, result):
        if index == block_count:
            raise KeyboardInterrupt
        save_result(cache, index, result)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ResultCache, "save_result", save_or_interrupt)
        simulate(*arguments, **options)


def make_rule_with_attribute():
    def choose_arm(history, rng):
        return rng.integers(choose_arm.arm_count)

    choose_arm.arm_count = 8
    return choose_arm


def test_an_interrupted_study_resumes(tmp_path, executed_runs, seed):
    arguments = ADCB.instance(0), None, LLPT()
    options = {"delta": 0.01, "runs": 160, "seed": seed, "trace": True, "pulls": True}
    expected = simulate(*arguments, **options)
    simulate_until_interrupted(5, *arguments, cache=tmp_path, **options)
    executed_runs.clear()
    resumed = simulate(*arguments, cache=tmp_path, **options)
    assert len(executed_runs) == 5 + 110  # a tenth of the 50 cached runs, and the other runs
    assert_same_results(resumed, expected)
    np.testing.assert_array_equal(resumed.traces[0].rewards, expected.traces[0].rewards)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[:100],
        lambda content: content[:-1],
        lambda content: content[:200] + bytes([content[200] ^ 1]) + content[201:],
    ],
    ids=["empty", "truncated", "last byte missing", "bit flipped"],
)
def test_a_damaged_block_is_recomputed(corrupt, tmp_path, seed):
    options = {"delta": 0.01, "runs": 50, "seed": seed, "cache": tmp_path}
    expected = simulate(ADCB, None, LLPT(), **options)
    contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    path = min(contents)
    path.write_bytes(corrupt(contents[path]))
    assert_same_results(simulate(ADCB, None, LLPT(), **options), expected)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


def test_a_failed_write_leaves_no_file(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupt)
    with pytest.raises(KeyboardInterrupt):
        simulate(ADCB, None, LLPT(), delta=0.1, runs=1, cache=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        {"instance": load("adcb", sigma=5.001).instance(0)},
        {"instance": ADCB.replace(means=ADCB.means + 1e-9 * np.eye(6, 8, -1)).instance(0)},
        {"instance": ADCB.replace(prior=[0.5] + [0.1] * 5).instance(0)},
        {"query": BestArm(0.001)},
        {"rule": LLPT("sampled")},
        {"rule": TemperedDivergence()},
        {"stop": GLRStop()},
        {"delta": 0.011},
        {"seed": 1},
        {"max_steps": 999},
        "version",
    ],
    ids=lambda change: change if isinstance(change, str) else next(iter(change)),
)
def test_a_changed_study_reuses_no_block(change, tmp_path, monkeypatch):
    study = {"instance": ADCB.instance(0), "rule": LLPT(), "delta": 0.01, "runs": 4, "max_steps": 1000}
    for _ in range(2):
        simulate(**study, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 4
    if change == "version":
        monkeypatch.setattr(result_cache, "version", lambda name: "99")
    else:
        study |= change
    simulate(**study, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 8


@pytest.mark.parametrize("cached_block_count", [2, 12])
def test_stale_blocks_are_not_mixed_with_new_blocks(cached_block_count, tmp_path, seed):
    rule = make_rule_with_attribute()
    options = {"delta": 0.01, "runs": 64, "seed": seed, "max_steps": 2000}
    simulate_until_interrupted(cached_block_count, ADCB, None, rule, cache=tmp_path, **options)
    rule.arm_count = 7
    expected = simulate(ADCB, None, rule, **options)
    with pytest.warns(UserWarning, match=f"stale for choose_arm.* {cached_block_count} blocks"):
        assert_same_results(simulate(ADCB, None, rule, cache=tmp_path, **options), expected)
    assert_same_results(simulate(ADCB, None, rule, cache=tmp_path, **options), expected)


def test_a_changed_file_discards_only_the_blocks_of_its_study(tmp_path, seed):
    settings_path = tmp_path / "arm_count.npz"

    class FileRule:
        def start(self, history):
            self.arm_count = int(settings_path.read_text())

        def choose(self, history, rng):
            return rng.integers(self.arm_count)

    options = {"delta": 0.01, "runs": 20, "seed": seed, "max_steps": 2000}
    simulate(ADCB, None, LLPT(), cache=tmp_path, **options)
    other_paths = {settings_path, *tmp_path.iterdir()}
    settings_path.write_text("8")
    simulate(ADCB, None, FileRule(), cache=tmp_path, **options)
    settings_path.write_text("7")
    with pytest.warns(UserWarning, match="stale for FileRule"):
        simulate_until_interrupted(0, ADCB, None, FileRule(), cache=tmp_path, **options)
    assert set(tmp_path.iterdir()) == other_paths
    assert_same_results(
        simulate(ADCB, None, FileRule(), cache=tmp_path, **options),
        simulate(ADCB, None, FileRule(), **options),
    )


@pytest.mark.parametrize("state", range(6))
def test_a_change_in_one_state_is_detected(state, tmp_path, monkeypatch, seed):
    options = {"delta": 0.01, "runs": 60, "seed": seed, "pulls": True, "cache": tmp_path}
    is_affected = simulate(ADCB, None, LLPT(), **options).states == state
    run_block = Block.run

    def run_with_other_rewards(block, should_continue):
        return run_block(replace(block, seed=seed + int(is_affected[block.runs[0]])), should_continue)

    monkeypatch.setattr(Block, "run", run_with_other_rewards)
    with pytest.warns(UserWarning, match="stale"):
        simulate(ADCB, None, LLPT(), **options)


def test_a_rule_that_uses_a_lock_and_a_module_is_cached(tmp_path, executed_runs):
    lock = threading.Lock()

    def choose_arm(history, rng):
        with lock:
            return np.argmin(history.counts)

    for _ in range(2):
        simulate(ADCB.instance(0), None, choose_arm, delta=0.1, runs=16, cache=tmp_path)
    assert len(executed_runs) == 16 + 3


def test_the_command_line_reports_a_stale_cache(tmp_path):
    program = """
import contextlib, sys
from tstar.algorithms.execution.run_blocks import Block
from tstar.cli import main

with contextlib.suppress(SystemExit):
    main(sys.argv[1:])
print("second call", file=sys.stderr)
run_block = Block.run
Block.run = lambda *arguments: {name: array + 1 for name, array in run_block(*arguments).items()} | {
    "answers": run_block(*arguments)["answers"]
}
main(sys.argv[1:])
"""
    arguments = ["simulate", "adcb", "--rule", "llpt", "--delta", "0.1", "--runs", "4", "--cache", tmp_path]
    process = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    first_errors, second_errors = process.stderr.split("second call")
    assert "stale" not in first_errors
    assert "is stale for LLPT" in second_errors
    assert process.returncode == 0


def test_a_cache_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="cache must be a writable directory"):
        simulate(ADCB, None, LLPT(), delta=0.1, runs=1, cache=tmp_path / "file")
