"""An instance whose means are a linear function of known features."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Floats, Names
from ..families import Family, Gaussian
from ..labels import align_by_label, resolve_axis, validate_names
from ..queries import BestArm, Query, Thresholding, TopM
from ..queries.base import resolve_query
from ..solvers.linear_design import Design
from ..solvers.optimal_design import MAX_ARM_COUNT
from ..validation import MAX_MAGNITUDE, to_float_array, validate_range
from .bandit import Bandit, resolve_family
from .base import Instance
from .feature_space import FeatureSpace

LINEAR_QUERY_TYPES = (BestArm, TopM, Thresholding)
_MAX_PRINTED_ENTRIES = 50


class LinearBandit(Instance):
    """Arms with the means ``features @ theta``: the alternatives are all other values of θ.

    Parameters
    ----------
    features : array_like of shape (arms, dimension)
        A row for each arm. The columns may be linearly dependent. A data frame's index names the arms.
    theta : array_like of shape (..., dimension)
        The true parameter. Leading axes are a batch.
    family : Gaussian, optional
        The noise, with one σ or one for each arm. The default is ``Gaussian(sigma=1)``.
    items : array_like of shape (items, dimension), optional
        The features of what the query compares, if that is not the arms. Answers are then indices of items.
    arms : iterable, optional
        The arms' names.
    query : BestArm, TopM or Thresholding, optional
        The query that is used wherever no other is given. The default is ``BestArm()``.

    Attributes
    ----------
    features, theta : ndarray
        The arguments, read-only.
    items : ndarray or None
        None if the items are the arms.
    means : ndarray of shape (..., arms)
        The arms' true means.
    item_means : ndarray of shape (..., items)
        The items' true means.

    Examples
    --------
    >>> LinearBandit([[1, 0], [0, 1], [1, 1]], [2, -1]).means
    array([ 2., -1.,  1.])
    """

    family: Gaussian

    def __init__(
        self,
        features: ArrayLike,
        theta: ArrayLike,
        family: Family | None = None,
        items: ArrayLike | None = None,
        *,
        arms: Iterable[object] | None = None,
        query: Query | None = None,
    ) -> None:
        family = resolve_family(family)
        if not isinstance(family, Gaussian):
            raise ValueError(f"a LinearBandit needs Gaussian rewards, but family is {family!r}")
        features, column_names = resolve_axis("features", features, "columns", None, -1)
        theta = align_by_label("theta", theta, column_names, -1)
        items = align_by_label("items", items, column_names, -1)
        features, arms = resolve_axis("features", features, "arms", arms, -2)
        self.features = _validate_rows("features", features, "arm")
        self.n_arms, dimension = self.features.shape
        if self.n_arms > MAX_ARM_COUNT:
            raise ValueError(f"features has {self.n_arms:,} rows, and the limit is {MAX_ARM_COUNT:,} arms")
        self.theta = _validate_finite("theta", theta)
        if self.theta.shape[-1:] != (dimension,):
            raise ValueError(f"theta has shape {self.theta.shape}, but features has {dimension} columns")
        self.items = None if items is None else _validate_rows("items", items, "item")
        if self.items is not None and self.items.shape[1] != dimension:
            raise ValueError(f"items has {self.items.shape[1]} columns, but features has {dimension}")
        if self.items is not None and np.array_equal(self.items, self.features):
            self.items = None
        self.shape = self.theta.shape[:-1]
        self.arms = validate_names("arms", arms, self.n_arms)
        self.family = family.for_arms(self.arms)  # pyright: ignore[reportIncompatibleVariableOverride]
        self.means = _compute_means("features @ theta", self.features, self.theta)
        self.family.check_means("features @ theta", self.means)
        self._item_means = (
            self.means if self.items is None else _compute_means("items @ theta", self.items, self.theta)
        )
        self.space = FeatureSpace(self.features, self.item_features)
        self.space.compute_condition_number(self.precisions)
        self.query = resolve_query(BestArm() if query is None else query, self)

    @property
    def model(self) -> LinearBandit:
        """A linear bandit is its own model."""
        return self

    @property
    def item_features(self) -> Floats:
        """`items`, or `features` if the items are the arms."""
        return self.features if self.items is None else self.items

    @property
    def item_means(self) -> Floats:
        return self._item_means

    @property
    def n_items(self) -> int:
        return len(self.item_features)

    @property
    def item_names(self) -> Names:
        return self.arms if self.items is None else None

    @property
    def precisions(self) -> Floats:
        """1/σ² of each arm."""
        return np.broadcast_to(self.family.kernel.sigmas, self.n_arms) ** -2.0

    def create_design(self) -> Design:
        """Return a newly allocated `Design` for compiled code. It does not depend on `theta`."""
        return self.space.create_design(self.precisions)

    def check_query(self, query: Query) -> None:
        if type(query) not in LINEAR_QUERY_TYPES:
            raise ValueError(f"a LinearBandit takes BestArm, TopM or Thresholding, but query is {query!r}")
        self.space.check_identifiable(needs_differences_only=not isinstance(query, Thresholding))

    def replace(self, **changes: Any) -> LinearBandit:
        """Return a copy with some of the constructor's arguments changed."""
        if "means" in changes:
            raise ValueError(
                "the means of a LinearBandit follow from theta, so they cannot be set one by one: "
                "replace theta, or sweep a function that builds the model"
            )
        names = ("features", "theta", "family", "items", "arms", "query")
        return self._share_source(LinearBandit(**{name: getattr(self, name) for name in names} | changes))

    def free(self) -> Bandit:
        """Return the arms' means without the features. The items must be the arms."""
        if self.items is not None:
            raise ValueError(
                "this needs free means, but the items of this LinearBandit differ from its arms, "
                "and only the features relate an item's mean to the rewards"
            )
        return self._share_source(Bandit(self.means, self.family, arms=self.arms, query=self.query))

    def __getitem__(self, index: Any) -> LinearBandit:
        if not self.shape:
            raise IndexError("this LinearBandit is not a batch")
        return self.replace(theta=self.theta[index])

    def __repr__(self) -> str:
        arguments = [_format_array(self.features), _format_array(self.theta), str(self.family)]
        if self.items is not None:
            arguments.append(f"items={_format_array(self.items)}")
        if self.arms:
            arguments.append(f"arms={list(self.arms)}")
        return f"LinearBandit({', '.join(arguments)})"


def _validate_finite(field: str, values: object) -> Floats:
    requirement = f"must be finite, up to ±{MAX_MAGNITUDE:g}"
    return validate_range(field, to_float_array(field, values), -MAX_MAGNITUDE, MAX_MAGNITUDE, requirement)


def _validate_rows(field: str, values: object, noun: str) -> Floats:
    array = _validate_finite(field, values)
    if array.ndim != 2:
        raise ValueError(f"{field} must have a row for each {noun}, but has shape {array.shape}")
    return array


def _compute_means(field: str, rows: Floats, theta: Floats) -> Floats:
    # Unlike a matrix product, this sums in one order, so equal rows get equal means in any batch.
    return _validate_finite(field, sum(theta[..., [i]] * column for i, column in enumerate(rows.T)))


def _format_array(array: Floats) -> str:
    return str(array.tolist()) if array.size <= _MAX_PRINTED_ENTRIES else f"<array of shape {array.shape}>"
