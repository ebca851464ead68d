"""Time the top-m oracle beside cvxpy, and inside Track-and-Stop: `python benchmarks/top_m.py`."""

from collections.abc import Iterator
from functools import partial

import cvxpy
import numpy as np
from timing import (
    Comparison,
    format_duration,
    measure_best_time,
    measure_best_times,
    print_comparisons,
    print_table,
)

from tstar.algorithms import GLRStop, TrackAndStop, simulate
from tstar.bounds import Bandit, Bernoulli, Gaussian, TopM, characteristic_time


def solve_with_cvxpy(means: np.ndarray, m: int) -> object:
    """Solve for descending Gaussian means, in the variances of the sample means."""
    variances = cvxpy.Variable(len(means))
    sums = variances[:m, np.newaxis] + variances[np.newaxis, m:]
    constraints = [sums <= np.subtract.outer(means[:m], means[m:]) ** 2 / 2]
    return cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(cvxpy.inv_pos(variances))), constraints).solve("CLARABEL")


def compare_oracles() -> Iterator[Comparison]:
    for arm_count, m in [(20, 5), (1000, 100)]:
        means = np.linspace(1, 0, arm_count) - 0.2 * (np.arange(arm_count) >= m)
        seconds, peer_seconds = measure_best_times(
            lambda means=means, m=m: characteristic_time(Bandit(means), TopM(m)).certificate,
            partial(solve_with_cvxpy, means, m),
            repeats=1,
        )
        yield Comparison(f"Top {m} of {arm_count}", seconds, "cvxpy", peer_seconds, at_least=10)


def measure_steps() -> Iterator[tuple[str, ...]]:
    for family in Gaussian(0.5), Bernoulli():
        cells = []
        for arm_count, m in [(5, 2), (200, 20)]:
            bandit = Bandit(np.linspace(0.9, 0.1, arm_count), family, query=TopM(m))
            run = partial(
                simulate, bandit, None, TrackAndStop(), stop=GLRStop(), delta=0.01, runs=4, max_steps=5000
            )
            cells.append(format_duration(measure_best_time(run, repeats=2) / run().stopping_times.sum()))
        yield family.name, *cells


if __name__ == "__main__":
    print_comparisons("Top-m: T* with its certificate", compare_oracles())
    print_table("A step of Track-and-Stop", ["Family", "Top 2 of 5", "Top 20 of 200"], measure_steps())
