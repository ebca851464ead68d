"""The time of a step on linear models, in draws: `python benchmarks/linear.py`."""

from functools import partial

import numpy as np
from simulation import DRAWS, create_capped_study, sum_draws
from timing import (
    ROUNDS,
    Comparison,
    format_duration,
    measure_best_time,
    measure_best_times,
    print_comparisons,
    print_table,
)

from tstar.algorithms import DKM, IDS, RAGE, FrankWolfe, LinGapE, TrackAndStop, Uniform
from tstar.bounds import LinearBandit, characteristic_time

SMALL = LinearBandit(np.vstack([np.eye(6), [np.cos(0.1), np.sin(0.1), 0, 0, 0, 0]]), [2, 0, 0, 0, 0, 0])
_RNG = np.random.default_rng(0)
LARGE = LinearBandit(_RNG.normal(size=(50, 20)) / np.sqrt(20), _RNG.normal(size=20))
STEP_COUNT = 20_000


def compare_with_targets():
    for rule, target in [(LinGapE(), 150), (DKM(), 300), (FrankWolfe(), 400)]:
        work, pull_count = create_capped_study(SMALL, rule, STEP_COUNT * 5)
        seconds, draws = measure_best_times(
            work, partial(sum_draws, np.random.default_rng(0)), repeats=ROUNDS
        )
        name = f"{type(rule).__name__} step, 7 linear arms in 6 dimensions"
        yield Comparison(name, seconds / pull_count, "a draw", draws / DRAWS, at_most=target)


def time_both_sizes():
    bandits = SMALL, LARGE
    yield (
        "T*",
        *(format_duration(measure_best_time(partial(characteristic_time, bandit))) for bandit in bandits),
    )
    for rule in [Uniform(), LinGapE(), RAGE(), IDS(), DKM(), FrankWolfe(), TrackAndStop()]:
        studies = [create_capped_study(bandit, rule, STEP_COUNT) for bandit in bandits]
        times = [
            format_duration(measure_best_time(work, repeats=3) / pull_count) for work, pull_count in studies
        ]
        yield f"{type(rule).__name__} step", *times


if __name__ == "__main__":
    print_comparisons("Linear bandits", compare_with_targets())
    header = ["Work", "7 arms, 6 dimensions", "50 arms, 20 dimensions"]
    print_table("Linear bandits by size", header, time_both_sizes())
