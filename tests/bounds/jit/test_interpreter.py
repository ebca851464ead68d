"""Small jobs run without compiling anything, and give the results of compiled code."""

import json
import os
import runpy
import subprocess
import sys

import pytest

PROGRAM = """
import json
from tstar.algorithms import LLPT, TrackAndStop, simulate
from tstar.bounds import *

adcb = load("adcb")
instances = [adcb.instance(1), Bandit([0.5, 0.45, 0.43, 0.4], Bernoulli()), Bandit([1, 0, 1], Bernoulli())]
intervals = [list(characteristic_time(instance).interval) for instance in instances]
intervals.append(list(characteristic_time(Bandit([1, 0.8, 0.6, 0.4, 0.2]), TopM(2)).interval))
strategies = [(adcb, LLPT()), (Bandit([2, 0, -1]), TrackAndStop())]
times = [simulate(model, None, rule, delta=0.1, runs=4).stopping_times.tolist() for model, rule in strategies]
results = [intervals, times]
print(json.dumps(results))
"""


@pytest.mark.parametrize(
    "variable", [{"TSTAR_INTERPRET_SECONDS": "100"}, {"NUMBA_DISABLE_JIT": "1"}], ids=str
)
def test_uncompiled_results_equal_compiled_ones(variable, tmp_path):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM, encoding="utf-8")
    environment = os.environ | variable | {"NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.run([sys.executable, path], env=environment, capture_output=True, check=True).stdout
    assert json.loads(output) == runpy.run_path(str(path))["results"]
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize(
    "call",
    ["Gaussian().divergence(0, range(10_000))", "[Gaussian().divergence(0, 1) for _ in range(10_000)]"],
    ids=["large", "repeated"],
)
def test_enough_work_is_compiled(call, tmp_path):
    environment = os.environ | {"TSTAR_INTERPRET_SECONDS": "0.01", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", f"from tstar.bounds import Gaussian; {call}"], env=environment, check=True
    )
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_command_says_on_a_terminal_that_it_compiles(tmp_path):
    controller, terminal = os.openpty()
    command = [sys.executable, "-c", "from tstar.cli import main; main()", "bound", "--means", "1,0"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=terminal) as process:
        os.close(terminal)
        message = os.read(controller, 1000)
        process.kill()
    os.close(controller)
    assert message.startswith(b"Compiling.")
