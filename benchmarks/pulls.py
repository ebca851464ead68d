"""How many pulls the latent rules take under the default stop: `python benchmarks/pulls.py`."""

import numpy as np
from timing import print_table

from tstar.algorithms import LLPT, DivergenceExplorer, StickyTrackAndStop, TemperedDivergence, simulate
from tstar.bounds import LatentModel, characteristic_time, load

RULES = [TemperedDivergence(), DivergenceExplorer(), LLPT(), StickyTrackAndStop()]
NAMES = ["Tempered", "Divergence", "LLPT", "Sticky"]
LEVEL = 1e4
HARD = {
    "LLPT starves an arm": LatentModel(
        [[0, 0, 0.1, 0.05], [0, 0, -0.9, 0.05], [0.2, 0, 0.1, 0.05], [0, 0.2, -0.9, 0.05]]
    ).instance(0),
    "A shared best arm": LatentModel([[1, 0, 0], [1, 0, -3], [0, 0.5, 0]], prior=[0.4, 0.3, 0.3]).instance(1),
    "Two binding alternatives": LatentModel([[0, 0, 0.1], [1, 0, 0.9], [0, 1, -0.7]]).instance(0),
    "A near twin with the same answer": LatentModel([[0.5, 0, 0], [0.5, 0, 0.25], [0.5, 1, 0]]).instance(0),
}


def measure_adcb():
    for sigma in (1, 5, 10, 15):
        studies = [
            simulate(load("adcb", sigma=sigma), None, rule, delta=[0.01, 1e-6], runs=100_000, workers=-1)
            for rule in RULES
        ]
        yield sigma, *(" / ".join(f"{mean:.4g}" for mean in study.mean) for study in studies)


def measure_ratio(instance, rule, runs):
    scale = LEVEL * characteristic_time(instance).time
    study = simulate(instance, None, rule, log_delta=-LEVEL, runs=runs, max_steps=int(20 * scale), workers=-1)
    return study.mean_at_least / scale, study.censored.any()


def measure_limits():
    def shown(value, censored):
        return f"{'≥ ' if censored else ''}{value:.3f}"

    for name, instance in HARD.items():
        yield name, *(shown(*measure_ratio(instance, rule, 40)) for rule in RULES)
    rng, instances = np.random.default_rng(2), []
    while len(instances) < 60:
        instance = LatentModel(rng.normal(size=rng.integers(3, 9, 2))).instance(0)
        if 0.5 <= characteristic_time(instance).time <= 8:
            instances.append(instance)
    worst = (max(measure_ratio(instance, rule, 10) for instance in instances) for rule in RULES)
    yield "The worst of 60 random models, T* from 0.5 to 8", *(shown(*each) for each in worst)


if __name__ == "__main__":
    print_table("Mean pulls on ADCB at δ = 0.01 / 1e-6", ["σ", *NAMES], measure_adcb())
    print_table("E[τ] / (T* ln(1/δ)) at ln(1/δ) = 1e4", ["Model", *NAMES], measure_limits())
