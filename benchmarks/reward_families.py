"""Steps with unknown variances and with bounded rewards: `python benchmarks/reward_families.py`."""

import time
from functools import partial

import numpy as np
from scipy.stats import betabinom
from timing import Comparison, measure_best_times, print_comparisons

from tstar.algorithms import EBTCI, TTTS, TTUCB, Learner, TopTwo, TrackAndStop, simulate
from tstar.bounds import Bandit, Bernoulli, Bounded, GaussianUnknownVariance

MEANS = np.array([0.5, 0.45, 0.43, 0.4])
RULES = [TrackAndStop(), TopTwo(), EBTCI(), TTUCB(), TTTS()]
PROBABILITIES = betabinom.pmf(np.arange(10), 9, 2 * MEANS[:, np.newaxis], 2 - 2 * MEANS[:, np.newaxis])
BERNOULLI = Bandit(MEANS, Bernoulli())
TARGETS = {
    "unknown variance": (Bandit(MEANS, GaussianUnknownVariance([0.5, 0.3, 0.6, 0.4])), 5),
    "ten values": (Bandit.from_distributions(np.linspace(0, 1, 10), PROBABILITIES, Bounded(0, 1)), 20),
}


def compare_steps(rule):
    instances = [BERNOULLI, *(instance for instance, _ in TARGETS.values())]
    works = [partial(simulate, instance, None, rule, delta=0.01, runs=20) for instance in instances]
    step_counts = [20 * work().mean for work in works]
    bernoulli, *others = np.divide(measure_best_times(*works, repeats=3), step_counts)
    for (name, (_, limit)), seconds in zip(TARGETS.items(), others, strict=True):
        yield Comparison(f"{type(rule).__name__}, {name}", seconds, "Bernoulli", bernoulli, at_most=limit)


def compare_run_lengths():
    """Tied arms never stop, and no two of their rewards are equal."""
    learner = Learner(Bounded(0, 1), None, TopTwo(), arms=4, delta=1e-9)
    rng = np.random.default_rng(0)
    seconds = []
    for pull_count in (2000, 2000, 60_000, 2000):
        start_time = time.process_time()
        learner.tell(rng.beta(2, 5, pull_count), np.arange(pull_count) % 4)
        seconds.append((time.process_time() - start_time) / pull_count)
    yield Comparison("Learner, real rewards, t = 65,000", seconds[3], "t = 3,000", seconds[1], at_most=1.5)


if __name__ == "__main__":
    print_comparisons(
        "One step, with the default stop", (row for rule in RULES for row in compare_steps(rule))
    )
    print_comparisons("One step against the length of the run", compare_run_lengths())
