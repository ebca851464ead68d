"""The instances on which a stopping rule is most likely to err."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...bounds import Bounded, Family, LatentInstance, LinearBandit, Query
from ...bounds.array_types import Booleans, Floats
from ...bounds.models.base import Instance
from ...bounds.validation import MAX_MAGNITUDE

MAX_INSTANCE_COUNT = 48
# Distances from a tie, in units of about one standard deviation. No simulated horizon resolves the last.
_RELATIVE_GAPS = (2.0, 0.1, 0.01, 1e-4)
_EXTREME_FACTOR = 50  # between an extreme mean and a central one
_BISECTION_STEPS = 60
_DIGITS = 10  # kept below the unit, which removes the rounding errors of the bisection from printed means


class Candidate(NamedTuple):
    """An instance to test, and versions of it with larger gaps for shrinking, largest gap first."""

    instance: Instance
    simplifications: tuple[Instance, ...] = ()

    @property
    def closeness(self) -> int:
        """The rank of the gap, which is 0 for the largest."""
        return len(self.simplifications)


def _get_mean_range(family: Family) -> tuple[float, float]:
    """Return `mean_range` without the limits that only prevent overflow."""
    low, high = family.mean_range
    return low if low > -MAX_MAGNITUDE else -math.inf, high if high < MAX_MAGNITUDE else math.inf


def get_mean_unit(family: Family, mean: float) -> float:
    """Return about one standard deviation at `mean`, such that twice this stays inside the family's range."""
    low, high = _get_mean_range(family)
    distance = min(mean - low, high - mean)
    return float(np.max(getattr(family, "sigma", 1))) if math.isinf(distance) else 0.4 * distance


def list_centers(family: Family) -> list[float]:
    """Return a central mean, and then extreme ones."""
    low, high = _get_mean_range(family)
    if math.isinf(low) and math.isinf(high):
        return [0.0, _EXTREME_FACTOR * get_mean_unit(family, 0.0)]
    if math.isinf(low) or math.isinf(high):
        end, sign = (low, 1) if math.isinf(high) else (high, -1)
        return [end + sign * distance for distance in (1, 1 / _EXTREME_FACTOR, _EXTREME_FACTOR)]
    return [low + fraction * (high - low) for fraction in (0.5, 1 / _EXTREME_FACTOR, 1 - 1 / _EXTREME_FACTOR)]


def list_near_ties(template: Instance, query: Query, rng: np.random.Generator) -> list[Candidate]:
    """Return instances of the same model next to points where an answer becomes wrong.

    The first instance has the largest gap. The points are found by bisection on `query.list_correct`, so any
    query is supported. For a linear model the coordinates are those of θ.
    """
    if isinstance(family := template.family, Bounded):
        # Rewards at the two ends reach every mean, which given distributions may not.
        template = template.replace(family=Bounded(family.low, family.high))
    is_linear = isinstance(template, LinearBandit)

    def build_instance(vector: Floats) -> Instance:
        return template.replace(**{"theta" if is_linear else "means": vector})

    def list_correct(vector: Floats) -> set[int]:
        return set(query.list_correct(build_instance(vector).item_means if is_linear else vector))

    size = len(template.theta) if is_linear else template.n_arms
    candidates: dict[tuple[float, ...], Candidate] = {}
    for center_index, center in enumerate(list_centers(family)):
        grid = _create_sweep_grid(family, center)
        for base, is_moving in _list_patterns(family, center, size):
            for vectors in _generate_boundary_vectors(family, base, is_moving, grid, center, list_correct):
                instances = tuple(map(build_instance, vectors))
                # Large gaps expose other bugs, such as a wrong sign, and one center is enough for those.
                for index in [-1] if center_index else [0, 1, -1]:
                    key = tuple(vectors[index] if is_linear else np.sort(vectors[index]))
                    candidates.setdefault(key, Candidate(instances[index], instances[:index]))
    if not candidates:
        raise ValueError(f"the correct answers of {query} are the same on every instance that was tried")
    first, *others = candidates.values()
    indices = np.sort(rng.permutation(len(others))[: MAX_INSTANCE_COUNT - 1])
    return [first, *(others[index] for index in indices)]


def _create_sweep_grid(family: Family, center: float) -> Floats:
    """Return ascending means at all scales around `center`, which is itself omitted as an exact tie."""
    low, high = _get_mean_range(family)
    distances = get_mean_unit(family, center) * np.logspace(-3, 9, 13)
    grid = np.concatenate([center - distances, center + distances])
    ends = [end + (center - end) * 1e-6 for end in (low, high) if math.isfinite(end)]
    return np.sort([*grid[(low < grid) & (grid < high)], *ends])


def _list_patterns(family: Family, center: float, size: int) -> Iterator[tuple[Floats, Booleans]]:
    """Yield a vector of means, and a mask of those that move together."""
    positions = np.arange(size)
    for moving_count in range(1, size + 1):
        yield np.full(size, center), positions < moving_count
    # A run on two nearly tied arms stops sooner if the other arms are far above or below them.
    is_unbounded = all(map(math.isinf, _get_mean_range(family)))
    distance = (5 if is_unbounded else 2) * get_mean_unit(family, center)
    for high_count in range(size - 1 if size > 2 else 0):
        signs = np.where(positions < 2, 0, np.where(positions < 2 + high_count, 1, -1))
        yield np.round(center + distance * signs, _count_decimals(distance)), positions == 0


def _generate_boundary_vectors(
    family: Family,
    base: Floats,
    is_moving: Booleans,
    grid: Floats,
    center: float,
    list_correct: Callable[[Floats], set[int]],
) -> Iterator[list[Floats]]:
    """Yield a vector for each gap, on either side of the nearest boundaries below and above `center`."""

    def list_correct_at(value: float) -> set[int]:
        return list_correct(np.where(is_moving, value, base))

    points = pairwise((value, list_correct_at(value)) for value in grid.tolist())
    brackets = [(left, right) for left, right in points if left[1] != right[1]]
    lower_count = sum(left[0] < center for left, _ in brackets)
    for (low, low_answers), (high, high_answers) in brackets[max(lower_count - 1, 0) : lower_count + 1]:
        for _ in range(_BISECTION_STEPS):
            middle = (low + high) / 2
            low, high = (middle, high) if list_correct_at(middle) == low_answers else (low, middle)
        unit = get_mean_unit(family, high)
        for sign, wrong_answers in ((1, low_answers - high_answers), (-1, high_answers - low_answers)):
            if wrong_answers:
                values = np.round(high + sign * unit * np.array(_RELATIVE_GAPS), _count_decimals(unit))
                yield [np.where(is_moving, value, base) for value in values]


def _count_decimals(unit: float) -> int:
    return _DIGITS - math.floor(math.log10(unit))


def list_unlikely_states(instances: Sequence[LatentInstance], rng: np.random.Generator) -> list[Candidate]:
    """Return the instances whose state is least probable given the context, in that order."""
    shuffled = [instances[index] for index in rng.permutation(len(instances))]  # for ties
    return [Candidate(each) for each in sorted(shuffled, key=_compute_posterior)[:MAX_INSTANCE_COUNT]]


def _compute_posterior(instance: LatentInstance) -> float:
    weights = instance.model.prior * np.exp(
        instance.context_log_likelihood - instance.context_log_likelihood.max()
    )
    return weights[instance.state] / weights.sum() if weights.any() else 0.0
