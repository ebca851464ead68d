"""Track-and-Stop on users' queries: `python benchmarks/own_queries.py`."""

import runpy
from functools import partial
from pathlib import Path

import numba
import numpy as np
from simulation import DRAWS, sum_draws
from timing import Comparison, measure_best_times, print_comparisons

from tstar.algorithms import TrackAndStop, simulate
from tstar.bounds import Bandit, Bernoulli, ConvexQuery, CustomQuery

ROOT = Path(__file__).parents[1]
EXAMPLE = runpy.run_path(str(ROOT / "examples" / "all_good_arms.py"))
BEST_ARM = runpy.run_path(str(ROOT / "tests" / "helpers" / "user_queries.py"))
MEANS = [0.6, 0.5, 0.45, 0.4, 0.2]
TARGET_DRAWS = 5000


def compare_step(name, bandit, query, step_count, at_most=None):
    """δ is so small that every run takes `step_count` steps."""
    options = {"log_delta": -1e6, "max_steps": step_count + bandit.n_arms, "runs": 1}
    work = partial(simulate, bandit, query, TrackAndStop(), **options)
    seconds, draw_seconds = measure_best_times(work, partial(sum_draws, np.random.default_rng(0)), repeats=3)
    return Comparison(name, seconds / step_count, "a draw", draw_seconds / DRAWS, at_most=at_most)


def list_comparisons():
    correct = numba.njit(BEST_ARM["find_best_arms"])
    closest = numba.njit(BEST_ARM["merge_with_challengers"])
    good_arms = EXAMPLE["create_all_good_arms"](5, 0.25)
    yield compare_step(
        "All ε-good arms, 5 arms", Bandit([1, 0.9, 0.6, 0.5, 0.2]), good_arms, 5000, TARGET_DRAWS
    )
    for name, bandit in {"Gaussian": Bandit(MEANS), "Bernoulli": Bandit(MEANS, Bernoulli())}.items():
        query = CustomQuery(range(5), correct, closest)
        yield compare_step(f"numba functions, 5 {name} arms", bandit, query, 5000, TARGET_DRAWS)
        query = ConvexQuery(range(5), correct, BEST_ARM["list_half_spaces"])
        yield compare_step(f"Polyhedra, 5 {name} arms", bandit, query, 20_000, TARGET_DRAWS)
    query = CustomQuery(range(5), BEST_ARM["find_best_arms"], BEST_ARM["merge_with_challengers"])
    yield compare_step("Python functions, 5 Gaussian arms", Bandit(MEANS), query, 2000)
    query = CustomQuery(range(200), correct, closest)
    yield compare_step("numba functions, 200 Gaussian arms", Bandit(np.linspace(0, 200, 200)), query, 20)


if __name__ == "__main__":
    print_comparisons("A step of Track-and-Stop on a user's query", list_comparisons())
