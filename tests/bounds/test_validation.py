"""Bad input to the bounds raises a ValueError that names the field and the cause."""

import re

import numpy as np
import pytest
from scipy import stats

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    Exponential,
    Gaussian,
    LatentModel,
    MinimumThreshold,
    Poisson,
    allocation_time,
    alternative_states,
    characteristic_time,
    kl_factor,
    lower_bound,
    population_bound,
    proposition1,
)

MEANS = [[1, 0], [0, 1]]
BERNOULLI_BANDIT = Bandit([0.6, 0.4], Bernoulli())
MODEL = LatentModel(MEANS, context=[[1, 0], [0.5, 0.5]], states=["mild", "severe"], contexts=["young", "old"])
TIED = LatentModel([[1, 1], [0, 1]])
CONTEXT_DEPENDENT = LatentModel({0: MEANS, 1: MEANS[::-1]}, context=[[0.5, 0.5]] * 2)

INVALID_CALLS = {
    "means[1] is NaN": lambda: Bandit([0, np.nan]),
    "means[1][0] is inf": lambda: LatentModel([[0, 1], [np.inf, 0]]),
    "means is ragged": lambda: LatentModel([[0, 1], [0]]),
    "means is empty": lambda: Bandit([]),
    "means must be a list": lambda: Bandit(0.5),
    "means must hold numbers only": lambda: Bandit(["high", "low"]),
    "one list of means is a Bandit": lambda: LatentModel([0, 1]),
    "means[0] is 1.2, but bernoulli means must lie in [0, 1]": lambda: Bandit([1.2, 0], Bernoulli()),
    "means[1] is -1.0, but poisson": lambda: Bandit([1, -1], Poisson()),
    "means[1] is 0.0, but exponential": lambda: Bandit([1, 0], Exponential()),
    "family must be a family such as": lambda: Bandit([1, 0], Bernoulli),
    "sigma is 0.0, but a standard deviation must be positive": lambda: Gaussian(0),
    "sigma[1] is -1.0": lambda: Gaussian([1, -1]),
    "sigma has 3 values, but the model has 2 arms": lambda: Bandit([1, 0], Gaussian([1, 2, 3])),
    "prior sums to 0.9": lambda: LatentModel(MEANS, prior=[0.5, 0.4]),
    "prior[0] is -0.5": lambda: LatentModel(MEANS, prior=[-0.5, 1.5]),
    "prior has shape (1,), but the model has 2 states": lambda: LatentModel(MEANS, prior=[1]),
    "context[1] sums to 1.1": lambda: LatentModel(MEANS, context=[[1, 0], [0.5, 0.6]]),
    "context covers 1 states": lambda: LatentModel(MEANS, context=[[1, 0]]),
    "mixes discrete and continuous": lambda: LatentModel(MEANS, context=[stats.norm(), stats.poisson(1)]),
    "arms has the name 'a' more than once": lambda: Bandit([1, 0], arms=["a", "a"]),
    "states has 1 names": lambda: LatentModel(MEANS, states=["mild"]),
    "context 'old' is impossible in state 'mild'": lambda: MODEL.instance("mild", "old"),
    "unknown state 'sever': give a number from 0 to 1 or one of 'mild'": lambda: MODEL.instance("sever"),
    "unknown state -1": lambda: MODEL.instance(-1),
    "unknown context 2": lambda: MODEL.instance(0, 2),
    "the model has no contexts": lambda: TIED.instance(0, 0),
    "so a context must be given": lambda: characteristic_time(CONTEXT_DEPENDENT.instance(0)),
    "unknown arm 5": lambda: MODEL.posterior(history=[(5, 0.0)]),
    "reward 0.5 cannot come from": lambda: LatentModel(MEANS, Bernoulli()).posterior(history=[(0, 0.5)]),
    "δ is the error probability, not the confidence": lambda: kl_factor(0.95),
    "delta is 0.5, but δ must lie strictly between 0 and ½": lambda: lower_bound(BERNOULLI_BANDIT, delta=0.5),
    "delta[1] is 0.0": lambda: lower_bound(BERNOULLI_BANDIT, delta=[0.1, 0]),
    "delta is NaN": lambda: kl_factor(np.nan),
    "log_delta is 3.0": lambda: kl_factor(log_delta=3),
    "log_delta is -10000000.0": lambda: kl_factor(log_delta=-1e7),
    "exactly one of delta and log_delta": lambda: lower_bound(BERNOULLI_BANDIT),
    "query must be a query such as BestArm(), but is 0.05": lambda: lower_bound(BERNOULLI_BANDIT, 0.05),
    "epsilon is -0.1": lambda: BestArm(-0.1),
    "epsilon is 1.0, but bernoulli means": lambda: characteristic_time(BERNOULLI_BANDIT, BestArm(1)),
    "threshold is 1.0, but must lie strictly inside": lambda: characteristic_time(
        BERNOULLI_BANDIT, AnyLowArm(1)
    ),
    "threshold is NaN": lambda: MinimumThreshold(np.nan),
    "normals have length 3, but the model has 2": lambda: Bandit([1, 0], query=AnyHalfSpace([1, 1, 1])),
    "normals[1] is all zeros": lambda: AnyHalfSpace([[1, 0], [0, 0]]),
    "normals[0] has no entry of 1e-100 or more": lambda: AnyHalfSpace([[1e-200, 0]]),
    "needs gaussian rewards": lambda: characteristic_time(BERNOULLI_BANDIT, AnyHalfSpace([1, -1])),
    "pass model.instance(state)": lambda: characteristic_time(MODEL),
    "expected a Bandit or model.instance(state), but got list": lambda: characteristic_time([1, 0]),
    "takes a LatentModel, but got Bandit": lambda: population_bound(BERNOULLI_BANDIT, delta=0.1),
    "a Bandit has no alternative states": lambda: alternative_states(BERNOULLI_BANDIT),
    "rho needs an observed context": lambda: proposition1(MODEL.instance(0), 0.1, rho=True),
    "method is 'newton'": lambda: characteristic_time(BERNOULLI_BANDIT, method="newton"),
    "share is 1.0": lambda: characteristic_time(BERNOULLI_BANDIT, share=1),
    "it needs a BestArm query": lambda: characteristic_time(BERNOULLI_BANDIT, AnyLowArm(0.5), share=0.5),
    "share needs one correct answer": lambda: lower_bound(BERNOULLI_BANDIT, BestArm(0.5), 0.1, share=0.5),
    "costs[1] is 0.0": lambda: characteristic_time(BERNOULLI_BANDIT, costs=[1, 0]),
    "constraints leave no weights": lambda: characteristic_time(BERNOULLI_BANDIT, constraints=([1, 1], 0.5)),
    "a column for each of 2 arms": lambda: characteristic_time(BERNOULLI_BANDIT, constraints=([1, 1, 1], 1)),
    "weights[0] is -1.0": lambda: allocation_time(BERNOULLI_BANDIT, weights=[-1, 2]),
    "not all of them 0": lambda: allocation_time(BERNOULLI_BANDIT, weights=[0, 0]),
    "weights has shape (3, 2)": lambda: allocation_time(Bandit(MEANS), weights=np.ones((3, 2))),
    "cannot be combined with share": lambda: lower_bound(
        BERNOULLI_BANDIT, delta=0.1, weights=[1, 1], share=0.5
    ),
    "promise is 'bayes'": lambda: lower_bound(BERNOULLI_BANDIT, delta=0.1, promise="bayes"),
    "which a Bandit does not have": lambda: lower_bound(BERNOULLI_BANDIT, delta=0.1, promise="average"),
    "several correct answers, as state 0": lambda: population_bound(TIED, delta=0.1, promise="posterior"),
    "says nothing of one context": lambda: lower_bound(MODEL.instance(0, 0), delta=0.1, promise="average"),
    "promise needs an observed context": lambda: lower_bound(
        MODEL.instance(0), delta=0.1, promise="posterior"
    ),
    "answers that do not depend on the context": lambda: population_bound(
        CONTEXT_DEPENDENT, delta=0.1, promise="average"
    ),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_the_message_names_the_field_and_the_cause(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        INVALID_CALLS[message]()
