"""What every query provides to Python."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..array_types import Booleans, Floats, Integers, Names
from ..certificate import Mixture
from ..families import Family, OneParameterFamily
from ..registry import register_subclass

MAX_LISTED_ENTRIES = 1_000_000  # integers in the encoded correct answers of one vector of means
_COST_TOLERANCE_FACTOR = 100  # times `Query.tolerance`: how far a point's cost may exceed the lower bound


class AlternativeSet(NamedTuple):
    """The closest points of an alternative's closest pieces, a row each at anchors + shifts."""

    cost: float  # a lower bound on the cost of every piece
    anchors: Floats
    shifts: Floats
    error: float = 0.0  # relative, if a numerical solver found the points

    def compute_gradients(self, family: OneParameterFamily, means: Floats) -> Floats:
        """Return d(means, λ) for each point and arm, rounded up by `error`."""
        anchored = family.divergence(means, self.anchors) if len(self.anchors) else 0.0
        shifted = family.compute_shifted_divergence(means, self.shifts)
        return np.where(self.shifts == 0, anchored, shifted) * (1 + self.error)


class Ranking(NamedTuple):
    """A query for the `m` largest of sign·μ, up to `epsilon`.

    Attributes
    ----------
    m : int
        The number of arms in an answer. They are the first `m` entries of its encoding.
    epsilon : float
        How much better than a member an omitted arm may be.
    sign : int
        1 if a larger mean is better, and −1 if a smaller one is.
    """

    m: int
    epsilon: float
    sign: int


class Comparisons(NamedTuple):
    """The union bound for a query whose pieces each move one arm to a threshold, or two arms to each other.

    Attributes
    ----------
    size : int
        The number of arms in one comparison, 1 or 2.
    union_count : int
        The number of pieces in a list that depends only on the true means, and that has, for each wrong
        answer, a piece of its alternative that contains the true means.
    """

    size: int
    union_count: int


class Query(ABC):
    """A question about the means: it says which answers are correct.

    Methods identify an answer by its index in `answers`. A subclass that is a frozen dataclass with a `kind`
    can be selected in model files.

    Attributes
    ----------
    kind : str
        The name in model files and on the command line.
    tolerance : float
        The relative width at which an interval around T* counts as closed.
    boundary : str
        Why T* is infinite, when it is.
    """

    by_kind: ClassVar[dict[str, type[Query]]] = {}
    kind: ClassVar[str]
    tolerance: ClassVar[float] = 1e-9
    boundary: ClassVar[str] = "the means lie on the boundary of the alternative"

    def __init_subclass__(cls) -> None:
        register_subclass(Query.by_kind, cls, "kind")
        if "get_comparisons" not in vars(cls):  # A subclass's pieces may invalidate the bound.
            cls.get_comparisons = Query.get_comparisons

    @property
    def ranking(self) -> Ranking | None:
        """The parameters of a query for the best arms, or None for any other."""
        return None

    def get_comparisons(self, arm_count: int) -> Comparisons | None:
        """Return the union bound over comparisons of one or two arms, if any. It is not inherited."""
        return None

    @abstractmethod
    def answers(self, arm_count: int) -> Sequence[Hashable]:
        """Return every possible answer in a fixed order, as a sequence that may be lazy."""

    @abstractmethod
    def correct(self, means: Floats) -> Booleans:
        """Return a mask of shape (..., answers), for means of shape (..., arms)."""

    @abstractmethod
    def find_alternatives(
        self, family: OneParameterFamily, means: Floats, weights: Floats, answer: int
    ) -> AlternativeSet:
        """Return the closest points of the closest pieces of the alternative to a correct answer."""

    def check(self, family: Family, arm_count: int) -> None:  # noqa: B027
        """Raise a ValueError if the query is not defined for such a model."""

    def for_arms(self, arms: Names) -> Query:
        """Return the query with any labeled parameters in the order of `arms`."""
        return self

    def check_free(self, family: Family) -> None:  # noqa: B027
        """Raise a ValueError if the closest alternative among free means cannot be found."""

    def check_alternatives(self, family: Family, means: Floats, mixture: Mixture, answer: int) -> None:  # noqa: B027
        """Raise a ValueError if a point of `mixture` is not an alternative to the answer."""

    def count_answers(self, arm_count: int) -> int:
        """Return the number of possible answers, which may be too large for `len`."""
        return len(self.answers(arm_count))

    def can_list(self, correct_count: float, arm_count: int) -> bool:
        """Return whether `list_correct` is practical where this many answers are correct."""
        return correct_count <= MAX_LISTED_ENTRIES

    def is_correct(self, means: Floats, answer: int | np.ndarray) -> Booleans:
        """Return whether one answer is correct in each row of `means`, or each of many in one vector."""
        return self.correct(means)[..., answer]

    def list_correct(self, means: Floats) -> list[int]:
        """Return the ascending indices of the correct answers, for one vector of means."""
        return np.flatnonzero(self.correct(means)).tolist()

    def count_correct(self, means: Floats) -> Floats:
        """Return the number of correct answers, for means of shape (..., arms)."""
        return np.asarray(self.correct(means).sum(axis=-1), float)

    def tabulate_answers(self, means: Floats) -> tuple[Sequence[int], Booleans]:
        """Return ascending answer indices, and a mask of shape (..., indices) of where each is correct.

        The indices include every answer that is correct in some row of `means`.
        """
        correct = self.correct(means)
        return range(correct.shape[-1]), correct

    def is_empirical_answer_optimal(self, family: OneParameterFamily) -> bool:
        """Return True only if, for all free means, the answer that they favor is an oracle answer."""
        return False

    def get_preferred_mask(self, means: Floats) -> Booleans:
        """Return the mask of `tabulate_answers`, reduced to what the latent paper's rules target."""
        return self.tabulate_answers(means)[1]

    def encode_answer(self, answer: int, arm_count: int) -> Integers:
        """Return the vector that stands for an answer index in compiled code."""
        return np.array([answer])

    def decode_answers(self, codes: Integers) -> np.ndarray:
        """Return the index of each encoded answer on the last axis, as objects if int64 is too small."""
        return codes[..., 0]

    def compute_rates(self, family: OneParameterFamily, means: Floats, weights: Floats) -> Floats:
        """Return the closest alternative's cost for each row, maximized over the correct answers.

        It is the cost of a point that was found, so a solver's error can only raise it.
        """
        rates = np.zeros(len(means))
        for row, (row_means, row_weights) in enumerate(zip(means, weights, strict=True)):
            for answer in self.list_correct(row_means):
                alternatives = self.find_alternatives(family, row_means, row_weights, answer)
                gradients = np.where(row_weights > 0, alternatives.compute_gradients(family, row_means), 0)
                cost = (gradients @ row_weights).min(initial=np.inf)
                if cost > alternatives.cost * (1 + _COST_TOLERANCE_FACTOR * self.tolerance):
                    raise ValueError(
                        f"the closest alternative at the weights {row_weights.tolist()} was not found: "
                        f"its cost is only known to lie between {alternatives.cost:.6g} and {cost:.6g}"
                    )
                rates[row] = max(rates[row], cost)
        return rates

    def list_vertices(
        self, family: OneParameterFamily, means: Floats, answer: int, weights: Floats
    ) -> Floats:
        """Return the vertices of the set of oracle weights, a row each, given one member `weights`."""
        return weights[np.newaxis]

    def describe(self, answer: Hashable, arms: Names) -> str:
        """Return an answer in words, with the arm's name if it has one."""
        return arms[answer] if arms and isinstance(answer, int) else str(answer)


def resolve_query(query: object, subject: Any) -> Query:
    """Return `query` once it is validated for a model or instance, or the subject's own if it is None."""
    family = getattr(subject, "family", None)
    if not isinstance(family, Family):
        raise ValueError(f"expected a Bandit or a latent instance, but got {type(subject).__name__}")
    if query is None:
        return subject.query
    if not isinstance(query, Query):
        raise ValueError(f"query must be a query such as BestArm(), but is {query!r}")
    subject.check_query(query)
    query.check(family, subject.n_items)
    return query.for_arms(subject.item_names)
