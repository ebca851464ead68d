"""How long curves and `tstar reproduce` take. `--cold` also times `reproduce` with nothing compiled."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from timing import format_duration, measure_best_time, print_table

from tstar.bounds import AnyLowArm, Bandit, Bernoulli, MinimumThreshold, load
from tstar.figures import Mean, curve

POINT_COUNT = 1000
CURVE_TARGET = 0.1  # seconds
REPRODUCE_TARGET = 120
MEANS = [0.5, 0.45, 0.43, 0.4]


def generate_sweeps(model, mean, low, high, epsilon):
    def bind_sweep(name, low, high, query=None):
        return partial(curve, model, query, over=name, values=np.linspace(low, high, POINT_COUNT), delta=0.01)

    yield "δ", partial(curve, model, delta=np.geomspace(1e-12, 0.1, POINT_COUNT))
    if model.family.name == "gaussian":
        yield "σ", bind_sweep("sigma", 1, 15)
    yield "ε", bind_sweep("epsilon", 0, epsilon)
    yield "minimum threshold", bind_sweep("threshold", low, high, MinimumThreshold(low))
    yield "any low arm's threshold", bind_sweep("threshold", low, high, AnyLowArm(low))
    yield "one mean", bind_sweep(mean, low, high)


def format_timing(seconds, target):
    return format_duration(seconds), f"< {format_duration(target)}", "yes" if seconds < target else "**no**"


def time_curves():
    for name, *setting in [
        ("ADCB, all six states", load("adcb"), Mean("a0", "s0"), -10, 16, 25),
        ("Gaussian, K = 4", Bandit(MEANS), Mean(3), 0.3, 0.6, 0.2),
        ("Bernoulli, K = 4", Bandit(MEANS, Bernoulli()), Mean(3), 0.3, 0.6, 0.2),
    ]:
        for swept, compute_curve in generate_sweeps(*setting):
            yield name, swept, *format_timing(measure_best_time(compute_curve), CURVE_TARGET)


def time_reproduce(**environment):
    with tempfile.TemporaryDirectory() as output_directory:
        command = [
            sys.executable,
            "-c",
            "from tstar.cli import main; main()",
            "reproduce",
            "--out",
            output_directory,
        ]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
        return format_timing(time.perf_counter() - start, REPRODUCE_TARGET)


def time_reproductions():
    with tempfile.TemporaryDirectory() as cache_directory:
        cache = {"NUMBA_CACHE_DIR": cache_directory} if "--cold" in sys.argv else {}
        yield "first run, nothing compiled" if cache else "first run", *time_reproduce(**cache)
        yield "second run", *time_reproduce(**cache)


if __name__ == "__main__":
    print_table(
        f"A bound curve of {POINT_COUNT:,} points", ["Model", "Sweep", "Time", "Target", "Met"], time_curves()
    )
    print_table("tstar reproduce, on one core", ["Run", "Time", "Target", "Met"], time_reproductions())
