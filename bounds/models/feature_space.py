"""What a linear model's features can identify, and a basis in which to compute."""

from functools import cached_property
from typing import cast

import numpy as np

from ..array_types import Floats, Integers
from ..solvers.linear_design import Design
from ..validation import to_float_array

# With each column scaled to length 1, a direction of at most this length is rounding noise.
RANK_TOLERANCE = 1e-12
_MAX_CONDITION_NUMBER = 1e10  # Beyond it, fewer than six digits of a variance would be correct.
_SPAN_TOLERANCE = 1e-13  # of an item's residual, relative to its size and times the condition number


class FeatureSpace:
    """The features of the arms and of the items, without the columns that depend on the others.

    Attributes
    ----------
    columns : ndarray
        The indices of a largest set of linearly independent columns of the arms' features.
    """

    def __init__(self, features: Floats, items: Floats) -> None:
        from scipy.linalg import qr

        self._features = features
        self._items = items
        lengths = np.linalg.norm(features, axis=0)
        if not lengths.any():
            raise ValueError("features are all 0, so no pull says anything about theta")
        self._lengths = np.where(lengths > 0, lengths, 1)
        r_factor, order = cast(tuple[Floats, Integers], qr(features / self._lengths, mode="r", pivoting=True))
        self.columns: Integers = np.sort(order[: (abs(np.diag(r_factor)) > RANK_TOLERANCE).sum()])

    @cached_property
    def _item_residuals(self) -> tuple[Floats, float]:
        """The part of each item that is outside the span of the arms, and its rounding error."""
        features, items = self._features / self._lengths, self._items / self._lengths
        basis = features[:, self.columns]
        coefficients = np.linalg.lstsq(basis, features)[0]
        error = _SPAN_TOLERANCE * np.linalg.cond(basis) * abs(items[:, self.columns]).max()
        residuals = np.delete(items - items[:, self.columns] @ coefficients, self.columns, axis=1)
        return residuals, float(error)

    def check_identifiable(self, *, needs_differences_only: bool) -> None:
        """Raise a ValueError unless pulls determine the items' means, or only their differences."""
        if self._items is self._features:
            return
        residuals, error = self._item_residuals
        if needs_differences_only:
            residuals = residuals - residuals[0]
        if len(items := np.flatnonzero((abs(residuals) > error).any(axis=1))):
            vector = f"items[{items[0]}]" + (" − items[0]" if needs_differences_only else "")
            raise ValueError(
                f"the features cannot identify the answer: they have rank {len(self.columns)} of "
                f"{self._features.shape[1]}, and {vector} is not a linear combination of their rows"
            )

    def compute_condition_number(self, precisions: Floats) -> float:
        """Return the factor by which the change of basis in `create_design` amplifies rounding errors."""
        basis = self._features[:, self.columns] * np.sqrt(precisions / precisions.max())[:, np.newaxis]
        condition_number = float(np.linalg.cond(basis / np.linalg.norm(basis, axis=0)))
        if not condition_number <= _MAX_CONDITION_NUMBER:
            raise ValueError(
                f"the columns of features are nearly dependent: divided by sigma, they have the condition "
                f"number {condition_number:.1e}, and the limit is {_MAX_CONDITION_NUMBER:.0e}. "
                "Center or remove some of them"
            )
        return condition_number

    def create_design(self, precisions: Floats) -> Design:
        """Return a newly allocated `Design` for arms whose rewards have the variances 1/`precisions`."""
        from scipy.linalg import solve_triangular

        arms = self._features[:, self.columns]
        origin = np.zeros((1, len(self.columns)))
        items = self._items[:, self.columns]
        points = np.vstack([arms, origin] if self._items is self._features else [arms, items, origin])
        # Equal points are transformed once, so that they stay equal.
        distinct, first_indices, inverse = np.unique(points, axis=0, return_index=True, return_inverse=True)
        first_indices[inverse[-1]] = len(points) - 1
        r_factor = np.linalg.qr(arms * np.sqrt(precisions)[:, np.newaxis], mode="r")
        features = to_float_array("features", solve_triangular(r_factor, distinct.T, trans=1)[:, inverse])
        return Design(
            features=features,
            precisions=to_float_array("precisions", precisions),
            item_points=first_indices[inverse[-1 - len(items) : -1]],
            factors=features.copy(),
            weighted_precisions=precisions.copy(),
        )
