"""Users' rules, stops and thresholds beside the built-in ones: `python benchmarks/own_rules.py`."""

from functools import partial

import numba
import numpy as np
from timing import ROUNDS, Comparison, measure_best_times, print_comparisons

from tstar.algorithms import GLRStop, TrackAndStop, Uniform, simulate
from tstar.bounds import Bandit, Bernoulli

MEANS = [0.5, 0.45, 0.43, 0.4]
HEURISTIC = GLRStop("heuristic")


def track_oracle_weights(history, rng):
    if history.counts.min() < np.sqrt(history.t) - len(history.counts) / 2:
        return history.counts.argmin()
    return (history.t * history.compute_oracle_weights() - history.counts).argmax()


@numba.njit
def pull_in_turn(history, rng):
    return history.t % len(history.counts)


@numba.njit
def compute_threshold(t, counts, log_inverse_delta):
    return log_inverse_delta + np.log(1 + np.log(t))


@numba.njit
def stop_by_glr(history, log_inverse_delta):
    if history.find_closest_alternative().cost > compute_threshold(
        history.t, history.counts, log_inverse_delta
    ):
        return history.find_empirical_answer()
    return None


def compare_steps(name, bandit, step_count, own, built_in, target=None):
    """Time two (rule, stop) pairs at a δ so small that every run reaches `step_count`."""
    options = {"log_delta": -1e6, "max_steps": step_count, "runs": 1}
    works = [partial(simulate, bandit, None, rule, stop=stop, **options) for rule, stop in (own, built_in)]
    own_time, built_in_time = measure_best_times(*works, repeats=ROUNDS)
    return Comparison(name, own_time / step_count, "built in", built_in_time / step_count, at_most=target)


def generate_comparisons():
    gaussian = Bandit(MEANS)
    compiled = numba.njit(track_oracle_weights), HEURISTIC
    built_in = TrackAndStop("D"), HEURISTIC
    for label, bandit, step_count in [
        ("Gaussian, K = 4", gaussian, 200_000),
        ("Bernoulli, K = 4", Bandit(MEANS, Bernoulli()), 100_000),
        ("Gaussian, K = 200", Bandit(np.linspace(1, 0, 200)), 10_000),
    ]:
        yield compare_steps(f"Compiled Track-and-Stop, {label}", bandit, step_count, compiled, built_in, 2)
    yield compare_steps(
        "Python Track-and-Stop", gaussian, 10_000, (track_oracle_weights, HEURISTIC), built_in
    )
    for name, own in [
        ("Compiled round robin", (pull_in_turn, HEURISTIC)),
        ("Compiled threshold", (Uniform(), GLRStop(compute_threshold))),
        ("Compiled GLR stop", (Uniform(), stop_by_glr)),
    ]:
        yield compare_steps(name, gaussian, 1_000_000, own, (Uniform(), HEURISTIC))


if __name__ == "__main__":
    print_comparisons("Users' functions, for one step", generate_comparisons())
