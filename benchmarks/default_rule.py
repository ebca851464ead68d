"""Pulls of each rule at δ = 0.05 under the default stop: `python benchmarks/default_rule.py [QUERY ...]`.

Each cell is the geometric mean, over random instances, of a rule's mean pulls relative to the first rule's.
"""

import sys

import numpy as np
from timing import print_table

from tstar.algorithms import DKM, EBTCI, IDS, FrankWolfe, StickyTrackAndStop, TrackAndStop, simulate
from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    BestArm,
    MinimumThreshold,
    Thresholding,
    TopM,
    characteristic_time,
)

QUERIES = {
    "best-arm": BestArm(),
    "epsilon-best-arm": BestArm(0.3),
    "top-m": TopM(2),
    "thresholding": Thresholding(0),
    "minimum-threshold": MinimumThreshold(-0.5),
    "any-low-arm": AnyLowArm(-0.5),
    "any-half-space": AnyHalfSpace(np.random.default_rng(1).normal(size=(3, 6))),
}
RULES = {
    "Sticky, C": StickyTrackAndStop(),
    "Sticky, D": StickyTrackAndStop(tracking="D"),
    "Track-and-Stop, C": TrackAndStop(),
    "Track-and-Stop, D": TrackAndStop("D"),
    "Frank-Wolfe": FrankWolfe(),
    "DKM": DKM(),
    "IDS": IDS(),
    "EB-TCI, IDS share": EBTCI(share="ids"),
}
INSTANCE_COUNT, ARM_COUNT, RUN_COUNT = 20, 6, 50


def draw_instances(query):
    means = np.random.default_rng(0).normal(0, 0.5, (1000, ARM_COUNT))
    times = characteristic_time(Bandit(means), query).time
    return Bandit(means[(times > 2) & (times < 200)][:INSTANCE_COUNT])


def measure_row(name):
    query = QUERIES[name]
    instances = draw_instances(query)
    cells, reference = [], None
    for rule in RULES.values():
        try:
            study = simulate(instances, query, rule, delta=0.05, runs=RUN_COUNT)
        except ValueError:
            cells.append("–")
            continue
        reference = study.mean_at_least if reference is None else reference
        ratio = np.exp(np.log(study.mean_at_least / reference).mean())
        cells.append(f"{'≥ ' if study.censored.any() else ''}{ratio:.2f}")
    return f"`{name}`", *cells


if __name__ == "__main__":
    print_table("Sampling rules at δ = 0.05", ["Query", *RULES], map(measure_row, sys.argv[1:] or QUERIES))
