"""Simulation speed through `simulate`, in draws: `python benchmarks/simulation.py`.

Each target is a peer's time divided by the speed-up that we aim at, in draws of 4 ns.
"""

import time
from functools import partial

import numba
import numpy as np
from timing import (
    ROUNDS,
    Comparison,
    format_duration,
    measure_best_time,
    measure_best_times,
    print_comparisons,
    print_table,
)

from tstar.algorithms import (
    EBTC,
    LLPT,
    T3C,
    TTTS,
    DivergenceExplorer,
    Greedy,
    LatentTopTwo,
    Learner,
    OracleWeights,
    Rule,
    StickyTrackAndStop,
    TemperedDivergence,
    TrackAndStop,
    Uniform,
    simulate,
)
from tstar.bounds import Bandit, Bernoulli, BestArm, Gaussian, LatentModel, load

ADCB = load("adcb")
MEANS = [0.5, 0.45, 0.43, 0.4]
GAUSSIAN, BERNOULLI = Bandit(MEANS), Bandit(MEANS, Bernoulli())
DRAWS = 10_000_000


@numba.njit
def sum_draws(rng):
    """One `standard_normal()` inside a compiled loop is the floor under any simulation step."""
    total = 0.0
    for _ in range(DRAWS):
        total += rng.standard_normal()
    return total


def create_capped_study(instance, rule, steps, query=None, runs=1):
    """A study, and its number of pulls. δ is so small that no run ends before the cap."""
    work = partial(simulate, instance, query, rule, log_delta=-1e6, max_steps=steps, runs=runs)
    return work, work().stopping_times.sum()


def measure_step_time(*arguments, **options):
    """Seconds for one pull with its stopping test."""
    work, pulls = create_capped_study(*arguments, **options)
    return measure_best_time(work, repeats=3) / pulls


def compare_with_draws():
    short = partial(simulate, ADCB, None, LLPT(), delta=0.01, runs=1_000_000), 1e6
    for name, (work, size), target in [
        (
            "Track-and-Stop step, Gaussian, K = 4",
            create_capped_study(GAUSSIAN, TrackAndStop(), 50_000, runs=8),
            200,
        ),
        (
            "Track-and-Stop step, Bernoulli, K = 4",
            create_capped_study(BERNOULLI, TrackAndStop(), 50_000, runs=8),
            400,
        ),
        ("EB-TC step, Gaussian, K = 4", create_capped_study(GAUSSIAN, EBTC(), 2_000_000), 13),
        ("T3C step, Gaussian, K = 4", create_capped_study(GAUSSIAN, T3C(), 1_000_000), 131),
        ("T3C step, Bernoulli, K = 4", create_capped_study(BERNOULLI, T3C(), 1_000_000), 68),
        ("LLPT step on ADCB, long runs", create_capped_study(ADCB, LLPT(), 300_000, runs=12), 15),
        ("One of 1e6 short LLPT runs on ADCB", short, 500),
    ]:
        ours, draws = measure_best_times(work, partial(sum_draws, np.random.default_rng(0)), repeats=ROUNDS)
        yield Comparison(name, ours / size, "a draw", draws / DRAWS, at_most=target)

    study = partial(simulate, ADCB, None, LLPT(), log_delta=-1e4, runs=6000)
    one, two = measure_best_times(partial(study, workers=1), partial(study, workers=2), repeats=ROUNDS)
    yield Comparison("Two workers", two, "one worker", one, at_least=1.8)


def pull_in_turn(history, rng):
    return history.t % len(history.counts)


def time_rules():
    rng = np.random.default_rng(0)
    latent = (
        LatentModel(rng.normal(size=(6, 8)), Gaussian(9)),
        LatentModel(rng.normal(size=(300, 50)), Gaussian(9)),
    )
    for rule in [
        LLPT(),
        DivergenceExplorer(),
        TemperedDivergence(),
        Greedy(),
        LatentTopTwo(),
        TrackAndStop(),
        StickyTrackAndStop(),
        Uniform(),
        OracleWeights(),
        numba.njit(pull_in_turn),
        pull_in_turn,
    ]:
        times = [
            measure_step_time(model.instance(0), rule, steps)
            for model, steps in zip(latent, (300_000, 100_000), strict=True)
        ]
        name = "A user's rule, " + ("compiled" if hasattr(rule, "py_func") else "in Python")
        yield (
            repr(rule) if isinstance(rule, Rule) else name,
            "latent: 6 × 8, 300 × 50",
            *map(format_duration, times),
        )
    free = Bandit(rng.normal(size=4), Gaussian(9)), Bandit(rng.normal(size=200), Gaussian(9))
    for rule in [TrackAndStop(), StickyTrackAndStop(), TTTS(), T3C(), EBTC(), Uniform(), OracleWeights()]:
        times = [
            measure_step_time(bandit, rule, steps, BestArm(0.5))
            for bandit, steps in zip(free, (100_000, 5000), strict=True)
        ]
        yield repr(rule), "free, ε-best: K = 4, K = 200", *map(format_duration, times)


def time_other_paths():
    learner = Learner(ADCB, None, LLPT(), log_delta=-1e6)
    yield (
        "`Learner.ask` and `tell`",
        format_duration(measure_best_time(lambda: learner.tell(ADCB.means[0, learner.ask()]))),
    )
    yield (
        "`simulate` with one short run",
        format_duration(measure_best_time(lambda: simulate(ADCB, None, LLPT(), delta=0.1, runs=1))),
    )
    traced = {"log_delta": -1e6, "max_steps": 100_000, "runs": 1, "trace": True}
    yield (
        "An LLPT step with a trace",
        format_duration(measure_best_time(lambda: simulate(ADCB, None, LLPT(), **traced)) / 1e5),
    )
    for runs in (10**6, 10**7):
        started = time.perf_counter()
        simulate(ADCB, None, LLPT(), delta=[0.1, 0.01], runs=runs)
        yield f"{runs:,} runs at two δs", format_duration(time.perf_counter() - started)


if __name__ == "__main__":
    print_comparisons("Simulation", compare_with_draws())
    print_table(
        "A step of every rule, with the default stop", ["Rule", "Models", "Small", "Large"], time_rules()
    )
    print_table("Other paths", ["Work", "Time"], time_other_paths())
