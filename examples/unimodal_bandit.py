"""The best arm when the means rise to one mode and then fall. A query given as a union of polyhedra."""

import numba

from tstar.algorithms import TrackAndStop, simulate
from tstar.bounds import Bandit, ConvexQuery, characteristic_time


@numba.njit
def correct(means):
    return [means.argmax()]


def alternative(means, mode):
    """Unimodal means have another mode exactly when a neighbor of `mode` is at least as high."""
    return [[means[arm] >= means[mode]] for arm in (mode - 1, mode + 1) if 0 <= arm < means.size]


def create_unimodal_query(arm_count):
    return ConvexQuery(range(arm_count), correct, alternative)


if __name__ == "__main__":
    bandit = Bandit([0.2, 0.5, 0.8, 1, 0.7, 0.3, 0.1])
    query = create_unimodal_query(7)
    oracle = characteristic_time(bandit, query)
    print(f"answer: {oracle.answer}")
    print(f"T*: {oracle.time:.3f}")
    print(f"weights: {oracle.weights.round(2)}")
    print(f"T* without the structure: {characteristic_time(bandit).time:.3f}")
    study = simulate(bandit, query, TrackAndStop(), delta=0.05, runs=10, seed=0)
    print(
        f"correct runs: {study.correct.sum()} of 10, with {study.stopping_times.mean():.0f} pulls on average"
    )
