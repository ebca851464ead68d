"""Which arms are within ε of the best? A query of two numba functions, for Gaussian arms with one σ.

The alternative is that of Al Marjani, Kocák and Garivier (2022).
"""

from itertools import combinations

import numba
import numpy as np

from tstar.algorithms import TrackAndStop, simulate
from tstar.bounds import Bandit, CustomQuery, characteristic_time


def create_all_good_arms(arm_count, epsilon):
    """An answer is the sorted tuple of the good arms. The compiled functions hold it as an array."""

    @numba.njit
    def correct(means):
        return [np.flatnonzero(means >= means.max() - epsilon)]

    @numba.njit
    def closest(means, weights, good_arms):
        points = []
        for arm in range(arm_count):
            if arm in good_arms:
                # A good arm becomes bad once any challenger is ε above it.
                for challenger in range(arm_count):
                    if challenger != arm:
                        gap = means[arm] + epsilon - means[challenger]
                        point = means.copy()
                        point[arm] -= gap * weights[challenger] / (weights[arm] + weights[challenger])
                        point[challenger] = point[arm] + epsilon
                        points.append(point)
            else:
                # A bad arm becomes good by rising to a level, while all arms above level + ε fall to that.
                level = means[arm]
                total_weight = weights[arm]
                for challenger in np.argsort(-means):
                    if means[challenger] - epsilon > level:
                        total_weight += weights[challenger]
                        level += (means[challenger] - epsilon - level) * weights[challenger] / total_weight
                point = np.minimum(means, level + epsilon)
                point[arm] = level
                points.append(point)
        return points

    answers = [arms for size in range(1, arm_count + 1) for arms in combinations(range(arm_count), size)]
    return CustomQuery(answers, correct, closest)


if __name__ == "__main__":
    bandit = Bandit([1, 0.9, 0.6, 0.5])
    query = create_all_good_arms(4, epsilon=0.25)
    oracle = characteristic_time(bandit, query)
    print(f"answer: {oracle.answer}")
    print(f"T*: {oracle.time:.3f}")
    study = simulate(bandit, query, TrackAndStop(), delta=0.05, runs=10, seed=0)
    print(
        f"correct runs: {study.correct.sum()} of 10, with {study.stopping_times.mean():.0f} pulls on average"
    )
