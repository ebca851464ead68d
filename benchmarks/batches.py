"""Batches in `simulate`, and sweeps of the bound with several correct answers."""

import numpy as np
from timing import format_duration, measure_best_time, print_table

from tstar.algorithms import TrackAndStop, simulate
from tstar.bounds import Bandit, BestArm, LatentModel, lower_bound
from tstar.figures import curve

POINT_COUNT = 1000


def main() -> None:
    rng = np.random.default_rng(0)
    easy_batch = Bandit(rng.normal(size=(1000, 4)) + np.array([8, 0, 0, 0]))
    bandit = Bandit([1, 0.95, 0.9, 0.5, 0.4])
    latent = LatentModel([[1, 0.95, 0], [0.9, 1.05, 0], [0, 0, 1]]).instance(0)
    large_bandit = Bandit(np.linspace(0, -0.3, 5000))
    large_latent = LatentModel(rng.random((2000, 200))).instance(0)
    random_batch = Bandit(rng.random((POINT_COUNT, 5)))
    deltas = np.geomspace(0.4, 1e-8, POINT_COUNT)
    epsilons = np.linspace(0, 1, POINT_COUNT)
    works = {
        "One short run on each of 1,000 instances": lambda: simulate(
            easy_batch, None, TrackAndStop(), delta=0.1, runs=1
        ),
        "1,000 values of δ, 5 arms": lambda: lower_bound(bandit, BestArm(0.15), deltas),
        "1,000 values of δ, 3 states": lambda: lower_bound(latent, BestArm(0.1), deltas),
        "1,000 values of ε, 5 arms": lambda: curve(bandit, over="epsilon", values=epsilons, delta=0.05),
        "A batch of 1,000 instances, 5 arms": lambda: lower_bound(random_batch, BestArm(0.3), 0.05),
        "5,000 arms, 3,333 correct": lambda: lower_bound(large_bandit, BestArm(0.2), 0.05),
        "2,000 states, 200 arms": lambda: lower_bound(large_latent, BestArm(0.02), 0.05),
    }
    rows = ([name, format_duration(measure_best_time(work, repeats=3))] for name, work in works.items())
    print_table("Batches, and several correct answers", ["Work", "Time"], rows)


if __name__ == "__main__":
    main()
