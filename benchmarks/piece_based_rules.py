"""A step of DKM, Frank-Wolfe, IDS and optimistic Track-and-Stop: `python benchmarks/piece_based_rules.py`."""

from functools import partial

import numpy as np
from simulation import DRAWS, create_capped_study, measure_step_time, sum_draws
from timing import ROUNDS, Comparison, format_duration, measure_best_times, print_comparisons, print_table

from tstar.algorithms import DKM, IDS, FrankWolfe, OptimisticTrackAndStop
from tstar.bounds import Bandit, Bernoulli, BestArm, Gaussian, LatentModel, LinearBandit, TopM

GAUSSIAN = Bandit([1, 0.85, 0.8, 0.7])
BERNOULLI = Bandit([0.3, 0.21, 0.2, 0.19, 0.18], Bernoulli())
LINEAR = LinearBandit(np.vstack([np.eye(6), [np.cos(0.1), np.sin(0.1), 0, 0, 0, 0]]), 2 * np.eye(6)[0])


def compare_with_targets():
    for name, instance, targets in [
        ("4 Gaussian arms", GAUSSIAN, {DKM(): 80, FrankWolfe(): 100}),
        ("5 Bernoulli arms", BERNOULLI, {DKM(): 400, FrankWolfe(): 200}),
        ("7 linear arms in 6 dimensions", LINEAR, {DKM(): 300, FrankWolfe(): 400}),
    ]:
        for rule, target in targets.items():
            work, step_count = create_capped_study(instance, rule, 10_000, runs=20)
            ours, draws = measure_best_times(
                work, partial(sum_draws, np.random.default_rng(0)), repeats=ROUNDS
            )
            yield Comparison(
                f"{rule} step, {name}", ours / step_count, "a draw", draws / DRAWS, at_most=target
            )


def time_large_models():
    rng = np.random.default_rng(0)
    free = Bandit(rng.normal(size=200))
    latent = LatentModel(rng.normal(size=(300, 50)), Gaussian(9)).instance(0)
    linear = LinearBandit(rng.normal(size=(50, 20)), rng.normal(size=20))
    for name, instance, query, rules in [
        ("best of 200 arms", free, BestArm(), [DKM(), FrankWolfe(), IDS(), OptimisticTrackAndStop()]),
        ("top 20 of 200 arms", free, TopM(20), [DKM(), FrankWolfe(), IDS()]),
        ("300 states × 50 arms", latent, BestArm(), [DKM(), FrankWolfe(), IDS(), OptimisticTrackAndStop()]),
        ("50 linear arms in 20 dimensions", linear, BestArm(), [DKM(), FrankWolfe(), IDS()]),
    ]:
        for rule in rules:
            yield name, repr(rule), format_duration(measure_step_time(instance, rule, 5000, query))


if __name__ == "__main__":
    print_comparisons("Piece-based rules", compare_with_targets())
    print_table("A step on large models", ["Model", "Rule", "Time"], time_large_models())
