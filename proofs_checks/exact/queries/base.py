"""The interface of a query in exact arithmetic.

Users type decimals, so a margin that differs from 0 only by the rounding of the inputs counts as 0. That is
part of the queries' definition. It applies to the model's means, and never to a certificate's points.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, TypeIs

from ....bounds import Family, Query
from ..families import ExactArm
from ..intervals import Real, Vector

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

MACHINE_EPSILON = Fraction(1, 2**52)

type Subset = tuple[int, ...]


def is_subset(answer: object, arm_count: int) -> TypeIs[Subset]:
    """Return whether `answer` is a sorted tuple of distinct arms."""
    return isinstance(answer, tuple) and answer == tuple(sorted(set(answer) & set(range(arm_count))))


class ExactQuery[Answer: Hashable](ABC):
    """The definition of one query. Answers are values of `Query.answers`, not indices.

    Attributes
    ----------
    query_type : type
        The query that this class mirrors, and that its constructor takes. Setting it registers the class
        with `verify` and `strategies`.
    shrink_rank : int
        Hypothesis shrinks toward the query with the lowest rank.
    """

    by_query_type: ClassVar[dict[type[Query], type[ExactQuery]]] = {}
    query_type: ClassVar[type[Query]]
    shrink_rank: ClassVar[int] = 100

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "query_type" in vars(cls):
            ExactQuery.by_query_type[cls.query_type] = cls

    @abstractmethod
    def __init__(self, query: Query) -> None: ...

    @classmethod
    @abstractmethod
    def create_strategy(cls, family: Family, arm_count: int, grid: list[float]) -> SearchStrategy[Query]:
        """Return what `strategies.queries` draws for means on `grid`: `nothing()` if the model does not fit.

        Import Hypothesis inside the method, since the verifier does not need it.
        """

    @abstractmethod
    def list_correct(self, means: Vector) -> list[Answer]:
        """Return the answers whose margin is at least 0. Do not enumerate answers that are numerous."""

    def is_correct(self, answer: object, means: Vector) -> bool:
        """Return whether any value is a correct answer."""
        return answer in self.list_correct(means)

    def list_undominated(self, arms: list[ExactArm], means: Vector) -> list[Answer]:
        """Return correct answers that include one of least time, with free means and any weights."""
        return self.list_correct(means)

    @abstractmethod
    def compute_margin(self, answer: Answer, means: Vector) -> Real:
        """Return a number that is positive if `answer` is correct, 0 on the boundary, and else negative."""

    @abstractmethod
    def is_alternative(self, answer: Answer, point: Vector) -> bool:
        """Return whether `point` is in the closure of the set of means where `answer` is wrong."""

    @abstractmethod
    def bound_cost(self, answer: Answer, arms: list[ExactArm], means: Vector, weights: Vector) -> Real:
        """Return a lower bound on Σ weights·d(means, λ) over the alternatives λ, given a positive margin."""


def create_exact_query(query: Query) -> ExactQuery | None:
    """Return the exact definition of a built-in query, or None for a query that a user's code defines.

    A subclass of a built-in query is refused: it inherits code that may disagree with what it overrides.
    """
    for base_type in type(query).__mro__:
        if base_type in ExactQuery.by_query_type:
            if base_type is not type(query):
                raise ValueError(
                    f"cannot verify the query {type(query).__name__}: it is a subclass of "
                    f"{base_type.__name__}, and the verifier has a definition only for that class itself"
                )
            return ExactQuery.by_query_type[base_type](query)
    return None
