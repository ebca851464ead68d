"""`EValueStop` beside the bound and the GLR thresholds: `python benchmarks/stopping_rules.py [PART ...]`.

The parts are the keys of `INSTANCES`, "step-times" and "figure". By default, all but the figure run.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import Comparison, measure_best_times, print_comparisons, print_table

from tstar.algorithms import EBTC, EValueStop, GLRStop, Learner, TrackAndStop, simulate
from tstar.bounds import (
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    MinimumThreshold,
    Poisson,
    Query,
    Thresholding,
    TopM,
    lower_bound,
)
from tstar.figures import curve

DELTA = 0.05
PILOT_FRACTION = 0.1  # of the runs, to select the best proven threshold
GAUSSIAN = Bandit([1, 0.8, 0.75, 0.7])
BERNOULLI = Bandit([0.5, 0.45, 0.43, 0.4], Bernoulli())
# A row has a label, an instance, a query and the number of runs.
INSTANCES = {
    "gaussian": [
        ("Gaussian (1, 0.8, 0.75, 0.7)", GAUSSIAN, BestArm(), 600),
        ("Gaussian (0.5, 0)", Bandit([0.5, 0]), BestArm(), 2000),
        ("Gaussian (3, 0, 0, −3)", Bandit([3, 0, 0, -3]), BestArm(), 2000),
        ("Gaussian (10, 0, −5)", Bandit([10, 0, -5]), BestArm(), 2000),
        ("Gaussian, 1 and 99 arms at 0", Bandit(np.eye(100)[0]), BestArm(), 40),
    ],
    "bernoulli": [
        ("Bernoulli (0.5, 0.45, 0.43, 0.4)", BERNOULLI, BestArm(), 200),
        ("The same with ε = 0.05", BERNOULLI, BestArm(0.05), 200),
        ("Bernoulli (0.030, 0.033, 0.035)", Bandit([0.03, 0.033, 0.035], Bernoulli()), BestArm(), 20),
        ("Bernoulli (0.8, 0.5, 0.3)", Bandit([0.8, 0.5, 0.3], Bernoulli()), BestArm(), 1000),
    ],
    "other-families": [
        ("Poisson (3, 2.5, 2.2, 2)", Bandit([3, 2.5, 2.2, 2], Poisson()), BestArm(), 400),
        ("Exponential (4, 3, 2)", Bandit([4, 3, 2], Exponential()), BestArm(), 400),
    ],
    "low-arms": [
        (
            "Minimum threshold 0, Gaussian (0.3, 0.4, 0.5, 0.6, 0.8)",
            Bandit([0.3, 0.4, 0.5, 0.6, 0.8]),
            MinimumThreshold(0),
            1000,
        ),
        (
            "Any low arm at 0, Gaussian (−0.3, −0.2, 0.5, 0.6, 0.8)",
            Bandit([-0.3, -0.2, 0.5, 0.6, 0.8]),
            AnyLowArm(0),
            1000,
        ),
    ],
    "sets": [
        ("Signs of Gaussian (0.5, 0.25, −0.2, −0.4)", Bandit([0.5, 0.25, -0.2, -0.4]), Thresholding(0), 600),
        ("Top 2 of Gaussian (1, 0.8, 0.6, 0.4, 0.2)", Bandit([1, 0.8, 0.6, 0.4, 0.2]), TopM(2), 300),
    ],
}


def list_proven_stops(bandit: Bandit, query: Query) -> list[GLRStop]:
    names = ["bernoulli", "gaussian", "mixture", *["subset"] * bool(query.get_comparisons(bandit.n_arms))]
    stops = map(GLRStop, names)
    return [stop for stop in stops if Learner(bandit, query, TrackAndStop(), stop=stop, delta=DELTA).proven]


def compare_pulls(label: str, bandit: Bandit, query: Query, runs: int) -> list[str]:
    run = partial(simulate, bandit, query, TrackAndStop(), delta=DELTA)
    best_stop = min(
        list_proven_stops(bandit, query),
        key=lambda stop: run(stop=stop, runs=int(PILOT_FRACTION * runs)).mean,
    )
    studies = [run(stop=stop, runs=runs) for stop in (EValueStop(), best_stop, GLRStop("heuristic"))]
    e_value, published, heuristic = (f"{study.mean:,.0f} ± {study.standard_error:,.0f}" for study in studies)
    bound = lower_bound(bandit, query, delta=DELTA).value
    gain = studies[1].mean / studies[0].mean
    return [
        label,
        f"{bound:,.{0 if bound >= 10 else 1}f}",
        e_value,
        f"{published} ({best_stop.threshold})",
        f"{gain:.2f}",
        heuristic,
    ]


def compare_step_times() -> Iterator[Comparison]:
    for rule in EBTC(), TrackAndStop():
        for means, runs in ([1, 0.8, 0.75, 0.7], 100), ([1, 0.5, 0.4, 0], 1000), ([3, 0, 0, 0], 5000):
            run = partial(simulate, Bandit(means), None, rule, delta=DELTA, runs=runs)
            works = [partial(run, stop=stop) for stop in (EValueStop(), GLRStop())]
            step_counts = [work().stopping_times.sum() for work in works]
            e_value, glr = np.divide(measure_best_times(*works, repeats=3), step_counts)
            label = f"{type(rule).__name__} step, in runs of {step_counts[0] / runs:,.0f} pulls"
            yield Comparison(label, e_value, "GLRStop", glr, at_most=1.5)


def save_figure() -> None:
    stops = {
        "E-values": EValueStop(),
        "Best published proven": GLRStop("gaussian"),
        "Heuristic": GLRStop("heuristic"),
    }
    rules = {label: (TrackAndStop(), stop) for label, stop in stops.items()}
    curve(GAUSSIAN, delta=np.geomspace(0.1, 1e-6, 6), rules=rules, runs=200).save(
        "stopping-rules.png", dpi=150
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or [*INSTANCES, "step-times"]
    if rows := [row for part in parts for row in INSTANCES.get(part, [])]:
        header = ["Instance", "Lower bound", "`EValueStop`", "Best published proven", "Gain", "Heuristic"]
        print_table(
            f"Mean pulls of Track-and-Stop at δ = {DELTA}", header, (compare_pulls(*row) for row in rows)
        )
    if "step-times" in parts:
        print_comparisons("The time of a step under EValueStop", compare_step_times())
    if "figure" in parts:
        save_figure()
