"""Procedures whose error probability and mean stopping time are known exactly.

A lower bound must not exceed them, so they refute a false bound and show how tight a true one is.
"""

from typing import Any, NamedTuple

import sympy
from sympy import Rational

from ..formulas.symbol_values import to_rational
from .example_models import TWO_ANSWER_MODEL
from .symbolic import Expression, compute_normal_tail


class Performance(NamedTuple):
    """The exact operating characteristics of a procedure."""

    error_probability: Expression
    mean_stopping_time: Expression


def evaluate_wald_test(barrier: int, start: int = 0) -> Performance:
    """On `WALD_MODEL`, pull until the log₂ odds of the true state go from `start` to ±`barrier`."""
    positions = range(1 - barrier, barrier)
    step_probabilities = {1: Rational(2, 3), -1: Rational(1, 3)}
    transitions = sympy.Matrix(
        [[step_probabilities.get(target - source, 0) for target in positions] for source in positions]
    )
    expected_visits: Any = (sympy.eye(len(positions)) - transitions).inv()[positions.index(start), :]
    return Performance(expected_visits[0] * step_probabilities[-1], sum(expected_visits))


def compute_midpoint_error(gap: float, pull_count: int = 1) -> Expression:
    """Return the error of choosing, of two means `gap` apart, the one nearer to the sample mean. σ is 1."""
    return compute_normal_tail(to_rational(gap) * sympy.sqrt(pull_count) / 2)


def compute_sign_error(pull_count: int) -> Expression:
    """Return the largest error on `TWO_ANSWER_MODEL` of answering arm 0 if its sample mean is positive."""
    errors = []
    for means in TWO_ANSWER_MODEL.means:
        z_score = to_rational(float(means[0])) * sympy.sqrt(pull_count)
        answer_probabilities = [compute_normal_tail(-z_score), compute_normal_tail(z_score)]
        correct_arms = TWO_ANSWER_MODEL.query.list_correct(means)
        errors.append(sum(answer_probabilities[arm] for arm in (0, 1) if arm not in correct_arms))
    return max(errors)
