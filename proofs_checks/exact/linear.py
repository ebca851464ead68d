"""The alternatives of a linear model, in rationals.

The true means of the arms and of the items are taken as the model's doubles, as they are for free means. An
alternative adds X·v to the first and Z·v to the second, where X and Z are the features of arms and items.
"""

import math
from collections.abc import Hashable
from fractions import Fraction
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from ...bounds import BestArm, LinearBandit, Query, Thresholding, TopM
from .alternatives import Alternatives
from .intervals import Real, Vector, compute_dot_product, round_down, round_up, to_fractions
from .queries import ExactQuery, create_exact_query

_MAX_RELATIVE_REPAIR = Fraction(1, 10**6)  # A larger change to a point is not a rounding error.
_MAX_RELATIVE_RESIDUAL = Fraction(1, 10**11)  # of a column that the model treats as dependent


class _HalfSpace(NamedTuple):
    """The v for which (Z·v)[raised] − (Z·v)[lowered] ≥ gap. The last row of Z is the origin."""

    raised: int
    lowered: int
    gap: Real


class LinearAlternatives(Alternatives):
    """Any θ, without the columns that depend on the others up to rounding."""

    def __init__(self, bandit: LinearBandit, query: Query) -> None:
        super().__init__(bandit)
        columns = bandit.space.columns
        _check_dropped_columns(bandit)
        self._query = query
        self._item_means = to_fractions(bandit.item_means)
        self._features = [to_fractions(row) for row in bandit.features[:, columns]]
        self._items = [to_fractions(row) for row in bandit.item_features[:, columns]]
        self._items.append([Fraction(0)] * len(columns))
        self._variances = [arm.compute_variance(Fraction(0)) for arm in self.arms]
        # Floating point only proposes each v. Whatever it proposes is then checked exactly.
        deviations = np.broadcast_to(bandit.family.sigma, bandit.n_arms)
        whitened = bandit.features[:, columns] / deviations[:, np.newaxis]
        lengths = np.linalg.norm(whitened, axis=0)
        self._pseudoinverse = np.linalg.pinv(whitened / lengths) / deviations / lengths[:, np.newaxis]
        self.correct_answers = cast(ExactQuery, create_exact_query(query)).list_correct(self._item_means)

    def _list_half_spaces(self, answer: Hashable) -> list[_HalfSpace]:
        """Return the pieces of the alternative that are not empty."""
        query, means = self._query, self._item_means
        members = cast(tuple[int, ...], answer if isinstance(answer, tuple) else (answer,))
        others = [item for item in range(len(means)) if item not in members]
        if isinstance(query, Thresholding):
            origin, threshold = len(means), Fraction(query.threshold)
            half_spaces = [_HalfSpace(origin, item, means[item] - threshold) for item in members]
            half_spaces += [_HalfSpace(item, origin, threshold - means[item]) for item in others]
        else:
            assert isinstance(query, BestArm | TopM)
            pair_query = cast(ExactQuery, create_exact_query(BestArm(query.epsilon)))
            half_spaces = [
                _HalfSpace(raised, lowered, pair_query.compute_margin(0, [means[lowered], means[raised]]))
                for raised, lowered in (
                    product(members, others) if query.minimize else product(others, members)
                )
            ]
        return [each for each in half_spaces if self._items[each.raised] != self._items[each.lowered]]

    def is_alternative(self, answer: Hashable, point: Vector) -> bool:
        return self.match_alternative(answer, dict(enumerate(point))) is not None

    def match_alternative(
        self, answer: Hashable, changed_means: dict[int, Fraction]
    ) -> dict[int, Fraction] | None:
        """Doubles are seldom exactly in the span of the features, so a point may move by rounding."""
        half_spaces = self._list_half_spaces(answer)
        shifts = [changed_means.get(arm, mean) - mean for arm, mean in enumerate(self.means)]
        if not any(shifts):
            return {} if any(each.gap == 0 for each in half_spaces) else None
        direction = to_fractions(self._pseudoinverse @ np.array(shifts, float))
        item_shifts = [compute_dot_product(row, direction) for row in self._items]
        scales = [
            each.gap / change
            for each in half_spaces
            if (change := item_shifts[each.raised] - item_shifts[each.lowered]) > 0
        ]
        if not scales or min(scales) > 1 + _MAX_RELATIVE_REPAIR:
            return None
        scale = Fraction(round_up(max(min(scales), Fraction(1))))
        exact_shifts = [scale * compute_dot_product(row, direction) for row in self._features]
        repair = max(abs(exact - shift) for exact, shift in zip(exact_shifts, shifts, strict=True))
        if repair > _MAX_RELATIVE_REPAIR * max(map(abs, shifts)):
            return None
        return {arm: mean + exact_shifts[arm] for arm, mean in enumerate(self.means)}

    def bound_cost(self, answer: Hashable, weights: Vector) -> Real:
        # Rounding down lowers every cost, and keeps the denominators short.
        precisions = [
            _truncate(weight / variance) for weight, variance in zip(weights, self._variances, strict=True)
        ]
        pivots, coordinates = _diagonalize(self._features, precisions, self._items)
        costs: list[Real] = [math.inf]
        for raised, lowered, gap in self._list_half_spaces(answer):
            variance = Fraction(0)
            for pivot, first, second in zip(pivots, coordinates[raised], coordinates[lowered], strict=True):
                if first != second:
                    if not pivot:  # θ can move in this direction at no cost.
                        return Fraction(0)
                    variance += (first - second) ** 2 / pivot
            costs.append(gap**2 / (2 * variance))
        return min(costs)


def _truncate(value: Fraction) -> Fraction:
    return Fraction(round_down(value))


def _diagonalize(rows: list[Vector], weights: Vector, points: list[Vector]) -> tuple[Vector, list[Vector]]:
    """Diagonalize Σ weight·row·rowᵀ by a change of basis. Return the diagonal, and `points` in that basis."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    weighted = [[weight * entry for weight, entry in zip(weights, column, strict=True)] for column in columns]
    matrix = [[compute_dot_product(first, second) for second in columns] for first in weighted]
    points = [list(point) for point in points]
    for i, pivot_row in enumerate(matrix):
        if not pivot_row[i]:  # The matrix is positive semidefinite, so the rest of this row is 0 too.
            continue
        for j in range(i + 1, len(matrix)):
            if factor := pivot_row[j] / pivot_row[i]:
                for row in range(i + 1, j + 1):  # Only the upper triangle is kept.
                    matrix[row][j] -= factor * pivot_row[row]
                for point in points:
                    point[j] -= factor * point[i]
    return [row[i] for i, row in enumerate(matrix)], points


def _check_dropped_columns(bandit: LinearBandit) -> None:
    """Raise a ValueError unless each column outside the model's basis is in its span up to rounding."""
    kept = bandit.space.columns.tolist()
    ones = [Fraction(1)] * bandit.n_arms
    for column in sorted(set(range(bandit.features.shape[1])) - set(kept)):
        rows = [to_fractions(row) for row in bandit.features[:, [*kept, column]]]
        squared_residual = _diagonalize(rows, ones, [])[0][-1]
        if squared_residual > _MAX_RELATIVE_RESIDUAL**2 * sum(row[-1] ** 2 for row in rows):
            raise ValueError(f"cannot verify this model: column {column} of features is not dependent")
