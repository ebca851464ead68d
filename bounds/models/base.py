"""The interface that every model and instance shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ..array_types import Floats, Names
from ..families import Family
from ..queries import Query


class Subject(ABC):
    """What a bound, a simulation or a figure is about: one instance, or a model's whole population.

    Attributes
    ----------
    family : Family
        The kind of reward distribution.
    query : Query
        The query that is used wherever no other is given.
    n_arms : int
        The number of arms.
    arms : tuple of str or None
        The arms' names.
    shape : tuple of int
        The shape of the batch, or ``()`` for a single subject.
    source : Path or None
        The file that the model was loaded from. Derived subjects keep it, and no output may overwrite it.
    """

    family: Family
    query: Query
    n_arms: int
    arms: Names
    shape: tuple[int, ...]
    source: Path | None = None
    model: Any

    @property
    def n_items(self) -> int:
        """The number of items that a query compares. They are the arms, unless a linear model has others."""
        return self.n_arms

    @property
    def item_names(self) -> Names:
        """The items' names."""
        return self.arms

    def check_query(self, query: Query) -> None:  # noqa: B027
        """Raise a ValueError if the model's structure does not support `query`."""

    @abstractmethod
    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the model's constructor arguments changed."""

    @abstractmethod
    def instances(self) -> Sequence[Instance]:
        """Return the instances that the subject consists of."""

    def _share_source[Derived: Subject](self, derived: Derived) -> Derived:
        derived.source = self.source
        return derived


class Instance(Subject):
    """True means, with a model that says what else they could have been."""

    means: Floats

    @property
    def item_means(self) -> Floats:
        """The true means of the items, which determine the correct answers."""
        return self.means

    @property
    def parameters(self) -> Floats:
        """The true arms' parameters, of shape (..., arms, parameters). The first is the mean."""
        return self.family.build_parameters(self.means)

    def instances(self) -> list[Self]:
        return [self]

    @abstractmethod
    def free(self) -> Instance:
        """Return the same means without the model's structure."""

    @abstractmethod
    def __getitem__(self, index: Any) -> Self:
        """Return part of a batch."""


def validate_instance(instance: object) -> Instance:
    """Return `instance`, or raise a ValueError if it is a population or no model at all."""
    if isinstance(instance, Instance):
        return instance
    if isinstance(instance, Subject):
        raise ValueError(
            "a LatentModel has a bound for each state: pass model.instance(state), or use population_bound"
        )
    raise ValueError(f"expected a Bandit or model.instance(state), but got {type(instance).__name__}")
