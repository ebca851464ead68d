"""An instance whose means could have been anything in the family's range."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..families import Bounded, Family, Gaussian
from ..families.profile import ProfileFamily
from ..labels import align_by_label, is_pandas, resolve_arm_axis, resolve_axis, validate_names
from ..queries import BestArm, Query
from ..queries.base import resolve_query
from ..validation import to_float_array
from .base import Instance

_STANDARD_GAUSSIAN = Gaussian()
_BEST_ARM = BestArm()
_MAX_PRINTED_MEANS = 50


class Bandit(Instance):
    """Arms with free means: the alternatives are all other vectors of means.

    Parameters
    ----------
    means : array_like of shape (..., arms)
        The true means. Leading axes are a batch, and pandas labels name the arms. A data frame with one
        column is one bandit, as such a table is in a file.
    family : Family, optional
        The kind of reward distribution. The default is ``Gaussian(sigma=1)``.
    arms : iterable, optional
        The arms' names. Labeled input is matched to them.
    query : Query, optional
        The query that is used wherever no other is given. The default is ``BestArm()``.

    Attributes
    ----------
    means : ndarray of shape (..., arms)
        The true means, read-only.
    """

    def __init__(
        self,
        means: ArrayLike,
        family: Family | None = None,
        *,
        arms: Iterable[object] | None = None,
        query: Query | None = None,
    ) -> None:
        self.family = resolve_family(family)
        means, arms = resolve_arm_axis(_squeeze_column(means), arms)
        self.means = to_float_array("means", means)
        if not self.means.ndim:
            raise ValueError("means must be a list, with a mean for each arm")
        self.family.check_means("means", self.means)
        self.shape = self.means.shape[:-1]
        self.n_arms = self.means.shape[-1]
        self.arms = validate_names("arms", arms, self.n_arms)
        self.family = self.family.for_arms(self.arms).for_means(self.means)
        self.query = _BEST_ARM if query is None else resolve_query(query, self)

    @classmethod
    def from_distributions(
        cls,
        values: ArrayLike,
        probabilities: ArrayLike,
        family: Bounded,
        *,
        arms: Iterable[object] | None = None,
        query: Query | None = None,
    ) -> Bandit:
        """Create arms with bounded rewards, whose alternatives are all distributions on the same range.

        Parameters
        ----------
        values : array_like of shape (values,)
            The rewards that the true arms give.
        probabilities : array_like of shape (..., arms, values)
            The probability of each value. Leading axes are a batch. A data frame's rows name the arms, and
            its columns are matched to `values`.
        family : Bounded
            The range that the algorithm knows, such as ``Bounded(0, 1)``.
        arms, query : optional
            As in the constructor.

        Returns
        -------
        Bandit

        Examples
        --------
        >>> Bandit.from_distributions([1, 3, 5], [[0.2, 0.3, 0.5], [0.4, 0.4, 0.2]], Bounded(1, 5)).means
        array([3.6, 2.6])
        """
        if not isinstance(family, Bounded):
            raise ValueError(f"family must be the rewards' range, such as Bounded(0, 1), but is {family!r}")
        table, arms = resolve_axis("probabilities", probabilities, "arms", arms, -2)
        value_labels = tuple(map(str, to_float_array("values", values).flat))
        table = align_by_label("probabilities", table, value_labels, -1)
        family = replace(family, values=values, probabilities=to_float_array("probabilities", table))
        return cls(family.means, family, arms=arms, query=query)

    @property
    def model(self) -> Bandit:
        """A bandit is its own model."""
        return self

    def replace(self, **changes: Any) -> Bandit:
        """Return a copy with some of the constructor's arguments changed."""
        arguments = {name: getattr(self, name) for name in ("means", "family", "arms", "query")}
        return self._share_source(Bandit(**arguments | changes))

    def free(self) -> Bandit:
        """Return the bandit itself, whose means are already free."""
        return self

    def __getitem__(self, index: Any) -> Bandit:
        if not self.shape:
            raise IndexError("this Bandit is not a batch")
        return self.replace(means=self.means[index], family=self.family.select_member(self.shape, index))

    def __repr__(self) -> str:
        means = (
            self.means.tolist()
            if self.means.size <= _MAX_PRINTED_MEANS
            else f"<means of shape {self.means.shape}>"
        )
        return f"Bandit({means}, {self.family}{f', arms={list(self.arms)}' if self.arms else ''})"


def create_placeholder_bandit(family: Family, arm_count: int, **options: Any) -> Bandit:
    """Return a bandit with arbitrary means and no true shapes, as the model that an algorithm assumes."""
    family = family.remove_shapes() if isinstance(family, ProfileFamily) else family
    return Bandit(np.full(arm_count, np.clip(0.5, *family.mean_range)), family, **options)


def _squeeze_column(means: Any) -> Any:
    """Return a data frame with one column and several rows as a Series, and other input unchanged."""
    is_column = is_pandas(means) and means.shape[1:] == (1,) and len(means) > 1
    return means.iloc[:, 0] if is_column else means


def resolve_family(family: object) -> Family:
    """Return `family`, or the standard Gaussian if it is None."""
    if family is None:
        return _STANDARD_GAUSSIAN
    if not isinstance(family, Family):
        raise ValueError(
            f"family must be a family such as Gaussian(sigma=1) or Bernoulli(), but is {family!r}"
        )
    return family
