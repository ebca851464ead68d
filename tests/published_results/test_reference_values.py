"""Values from exact rational LPs and 50-digit root finding, kept in tests/data."""

import json

import numpy as np
import pytest
from environment import DATA_DIRECTORY

from tstar.bounds import Bandit, BestArm, Family, LatentModel, Query, characteristic_time, proposition1


def parametrize_cases(name):
    cases = json.loads((DATA_DIRECTORY / name).read_text())
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


def create_family(case):
    return Family.by_name[case["family"]](*([case["sigma"]] if "sigma" in case else []))


def assert_certified(oracle, time):
    low, high = oracle.interval
    assert oracle.time == pytest.approx(time, rel=1e-9, abs=0)
    assert low <= oracle.time <= high
    assert low * (1 - 1e-12) <= time <= high * (1 + 1e-12)  # the references have 13 digits
    assert oracle.converged


@parametrize_cases("free.json")
def test_free_times_and_weights_match_the_references(case):
    oracle = characteristic_time(
        Bandit(case["means"], create_family(case)), Query.by_kind[case["query"]](case["parameter"])
    )
    assert_certified(oracle, float(case["time"]))
    if "weights" in case:
        np.testing.assert_allclose(oracle.weights, case["weights"], rtol=1e-7)


@parametrize_cases("free.json")
def test_cutting_planes_reach_the_same_times(case):
    query = Query.by_kind[case["query"]](case["parameter"])
    oracle = characteristic_time(Bandit(case["means"], create_family(case)), query, method="cutting-planes")
    assert_certified(oracle, float(case["time"]))


@parametrize_cases("latent.json")
@pytest.mark.parametrize("solver", ["simplex", "cvxpy", "exact"])
def test_latent_times_and_proposition1_match_the_references(case, solver):
    likelihood = np.array(case.get("likelihood", [0.5] * len(case["means"])))
    model = LatentModel(
        case["means"], create_family(case), context=np.column_stack([likelihood, 1 - likelihood])
    )
    instance = model.instance(case["state"], 0)
    assert_certified(characteristic_time(instance, BestArm(case["epsilon"])), case["time"])
    for rho, key in [(False, "proposition1"), (True, "proposition1_rho")]:
        solution = proposition1(instance, case["delta"], rho=rho, epsilon=case["epsilon"], solver=solver)
        assert solution.value == pytest.approx(case.get(key, case["proposition1"]), rel=1e-9, abs=0)
