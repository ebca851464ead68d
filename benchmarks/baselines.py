"""A step of the top-two, best-challenger, LUCB and racing rules: `python benchmarks/baselines.py`.

Runs end under the default stop at δ = 0.01, since the widths of confidence intervals depend on δ.
"""

from functools import partial

import numpy as np
from simulation import DRAWS, sum_draws
from timing import (
    ROUNDS,
    Comparison,
    format_duration,
    measure_best_time,
    measure_best_times,
    print_comparisons,
    print_table,
)

from tstar.algorithms import EBTC, EBTCI, LUCB, TTUCB, BestChallenger, EBTCEpsilon, Racing, simulate
from tstar.bounds import Bandit, Bernoulli, BestArm, TopM

FOUR_ARMS = Bandit([0.5, 0.45, 0.43, 0.4], Bernoulli())
FIVE_ARMS = Bandit([1, 0.8, 0.6, 0.4, 0.2])
MANY_ARMS = Bandit(np.linspace(0.9, 0.1, 200), Bernoulli())


def create_study(bandit, query, rule, **options):
    """Return a function that runs a study, and the study's number of pulls."""
    run_study = partial(simulate, bandit, query, rule, delta=0.01, **options)
    return run_study, run_study().stopping_times.sum()


def compare_with_targets():
    for name, bandit, query, rule, target in [
        ("Best challenger step, Bernoulli, K = 4", FOUR_ARMS, None, BestChallenger(), 50),
        ("KL-LUCB step, Bernoulli, K = 4", FOUR_ARMS, None, LUCB(), 53),
        ("KL-Racing step, Bernoulli, K = 4", FOUR_ARMS, None, Racing(), 26),
        ("LUCB step, Gaussian, top 2 of 5", FIVE_ARMS, TopM(2), LUCB(), 40),
    ]:
        run_study, pull_count = create_study(bandit, query, rule, runs=50)
        run_draws = partial(sum_draws, np.random.default_rng(0))
        study_seconds, draw_seconds = measure_best_times(run_study, run_draws, repeats=ROUNDS)
        yield Comparison(name, study_seconds / pull_count, "a draw", draw_seconds / DRAWS, at_most=target)


def time_many_arms():
    for rule in [EBTC(), EBTCI(), TTUCB(), EBTCEpsilon(epsilon=0.01), BestChallenger(), LUCB(), Racing()]:
        durations = []
        for query in (BestArm(), TopM(10)):
            run_study, pull_count = create_study(MANY_ARMS, query, rule, runs=1, max_steps=20_000)
            durations.append(format_duration(measure_best_time(run_study, repeats=3) / pull_count))
        yield repr(rule), *durations


if __name__ == "__main__":
    print_comparisons("Baselines", compare_with_targets())
    print_table("A step on 200 Bernoulli arms", ["Rule", "Best arm", "Top 10"], time_many_arms())
