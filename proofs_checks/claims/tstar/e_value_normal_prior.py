from collections.abc import Iterator

import numpy as np
import sympy
from sympy import exp, log, oo, pi, sqrt

from ....algorithms import EValueStop, Uniform
from ....algorithms.stopping.e_value.prior import select_deviation
from ....algorithms.strategy import build_strategy
from ....bounds import AnyHalfSpace, Bandit, LinearBandit, Thresholding
from ...evidence.symbolic import Expression, is_close, is_zero
from ...ledger import Step, Work, claim, statement


@claim(
    Work.TSTAR,
    "stopping rules",
    says="""For a Gaussian arm with N pulls, a normal prior of precision κ on the tilt gives the e-value with
    ln E = N² d(μ̂, λ)/(N + κ) − ½ ln(1 + N/κ) against the mean λ. `EValueStop` uses it for any query on
    Gaussian arms, and along each principal axis of a linear model.""",
    evidence="symbolic",
    method="""Sympy integrates the likelihood ratio against the prior. The stop's statistic is compared
    with the result on one free arm, and on a linear model of dimension 1.""",
)
def check(seed: int) -> Iterator[Step]:
    count, precision, score = sympy.symbols("N kappa m", positive=True)
    tilt, offset = sympy.symbols("u w", real=True)
    exponent = count * (tilt * score - tilt**2 / 2) - precision * tilt**2 / 2
    peak = count * score / (count + precision)
    centered = sympy.factor(exponent.subs(tilt, peak + offset) - exponent.subs(tilt, peak))
    integral: Expression = sympy.integrate(sqrt(precision / (2 * pi)) * exp(centered), (offset, -oo, oo))
    expected = count**2 * score**2 / 2 / (count + precision) - log(1 + count / precision) / 2
    yield statement(
        is_zero(exponent.subs(tilt, peak) + log(sympy.simplify(integral**2)) / 2 - expected),
        "the integral has that closed form",
    )
    pull_count, mean = 100, 0.5
    deviation, atom_cost = select_deviation(mean**2)
    value = expected.subs({count: pull_count, score: mean, precision: deviation**-2}) - atom_cost
    for model, query in (Bandit([mean]), AnyHalfSpace([1])), (LinearBandit([[1]], [mean]), Thresholding(0)):
        setting = build_strategy(model, query, Uniform(), None).create_setting(np.ones(1), model, None)
        history = setting.create_history()
        for _ in range(pull_count):
            history.observe(0, mean)
        statistic = EValueStop().kernel(setting).compute_statistic(history)
        yield statement(
            is_close(statistic, value), f"{type(model).__name__}: the statistic is {statistic:.6f}"
        )
