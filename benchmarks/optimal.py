"""The optimal strategy's brackets and times: `python benchmarks/optimal.py`, about three minutes.

With `--narrow`, it also brackets ADCB on the largest table, which takes ten more minutes and 3.4 GB.
"""

import resource
import sys
import time

import numpy as np
from timing import format_duration, print_table

from tstar.algorithms import compute_optimal_strategy
from tstar.bounds import Bernoulli, Gaussian, LatentModel, characteristic_time, load
from tstar.proofs_checks import verify

DELTA = 0.01
MAX_TIME = 25  # T* in the hardest state
MODELS_PER_SIZE = 3


def generate_model(rng, state_count):
    """Return a random Gaussian model whose σ gives the hardest state a T* of `MAX_TIME`."""
    means = rng.random((state_count, state_count + 1))
    model = LatentModel(means, Gaussian(1), prior=rng.dirichlet([4] * state_count))
    max_time = max(characteristic_time(instance).time for instance in model.instances())
    if max_time == 0:  # All states have the same best arm.
        return generate_model(rng, state_count)
    return model.replace(family=Gaussian(np.sqrt(MAX_TIME / max_time)))


def measure_row(name, model, target, is_met, delta=DELTA, **options):
    start, cpu_start = time.perf_counter(), time.process_time()
    strategy = compute_optimal_strategy(model, delta=delta, **options)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    verify(strategy)
    return [
        name,
        f"{strategy.lower_bound:.3f}",
        f"{strategy.mean_stopping_time:.2f} ± {strategy.standard_error:.2f}",
        f"{strategy.gap:.1%}",
        f"{format_duration(seconds)} ({format_duration(cpu_seconds)} of CPU)",
        f"{peak_gigabytes:.2f} GB",
        target,
        "yes" if is_met(strategy, seconds, peak_gigabytes) else "**no**",
    ]


def measure_rows():
    adcb = load("adcb", sigma=10)
    yield measure_row(  # It is first, so that it includes any compilation.
        "ADCB, σ = 10",
        adcb,
        "12.3 to 14.5, 120 s, 2 GB",
        lambda strategy, seconds, gigabytes: (
            strategy.lower_bound >= 12.3
            and strategy.mean_stopping_time <= 14.5
            and seconds < 120
            and gigabytes < 2
        ),
    )
    yield measure_row(
        "Wald's test, tolerance=0.01",
        LatentModel([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], Bernoulli()),
        "1%",
        lambda strategy, *_: strategy.gap <= 0.01,
        delta=1 / 17,
        tolerance=0.01,
    )
    rng = np.random.default_rng(0)
    for state_count, max_gap in (3, 0.04), (4, 0.12):
        for _ in range(MODELS_PER_SIZE):
            yield measure_row(
                f"{state_count} random states, T* up to {MAX_TIME}",
                generate_model(rng, state_count),
                f"{max_gap:.0%}, 30 s",
                lambda strategy, seconds, _, max_gap=max_gap: strategy.gap <= max_gap and seconds < 30,
            )
    if "--narrow" in sys.argv:
        yield measure_row(
            "ADCB, largest table",
            adcb,
            "5%",
            lambda strategy, *_: strategy.gap <= 0.05,
            tolerance=0.015,
            max_nodes=2_000_000,
        )


if __name__ == "__main__":
    header = ["Model", "Verified bound", "Strategy", "Gap", "Time", "Peak memory so far", "Target", "Met"]
    print_table("The optimal strategy", header, measure_rows())
