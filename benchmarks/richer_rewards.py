"""Latent models with a shape for each state, and logged data: `python benchmarks/richer_rewards.py`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from simulation import create_capped_study
from timing import Comparison, measure_best_times, print_comparisons

from tstar.algorithms import TemperedDivergence
from tstar.bounds import Gaussian, LatentModel, estimate_model, load

STEP_COUNT = 200_000
ROW_COUNT = 200_000
RNG = np.random.default_rng(0)


def compare_steps():
    adcb = load("adcb")
    models = {
        "a σ for each state and arm": adcb.replace(family=Gaussian(RNG.uniform(4, 6, adcb.means.shape))),
        "ratings on 5 values": LatentModel.from_distributions(range(5), RNG.dirichlet([9] * 5, (6, 8))),
    }
    baseline, baseline_pulls = create_capped_study(adcb.instance(0), TemperedDivergence(), STEP_COUNT)
    for name, model in models.items():
        work, pull_count = create_capped_study(model.instance(0), TemperedDivergence(), STEP_COUNT)
        seconds, baseline_seconds = measure_best_times(work, baseline)
        name = f"TemperedDivergence step, 6 states and 8 arms, {name}"
        yield Comparison(name, seconds / pull_count, "one σ", baseline_seconds / baseline_pulls, at_most=2)


def compare_estimates(path):
    labels = {name: RNG.choice(list("abcdef"), ROW_COUNT) for name in ("state", "arm")}
    log = pd.DataFrame(labels | {"reward": RNG.normal(size=ROW_COUNT)})
    log.to_csv(path, index=False)
    columns = {"arm_column": "arm", "reward_column": "reward", "state_column": "state"}

    def aggregate(frame):
        return frame.groupby(["state", "arm"]).reward.agg(["mean", "std"])

    for source, work, peer in [
        ("a data frame", partial(estimate_model, log, **columns), partial(aggregate, log)),
        ("a CSV file", partial(load, path, **columns), lambda: aggregate(pd.read_csv(path))),
    ]:
        seconds, peer_seconds = measure_best_times(work, peer, repeats=2)
        yield Comparison(f"A model from {ROW_COUNT:,} rows of {source}", seconds, "pandas", peer_seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        comparisons = [*compare_steps(), *compare_estimates(Path(directory) / "log.csv")]
    print_comparisons("Richer rewards and logged data", comparisons)
