"""One instance in rationals: its correct answers, and the alternatives to each."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from fractions import Fraction
from functools import cached_property

import numpy as np

from ...bounds import Bandit, LatentInstance, Query
from ...bounds.models.base import Instance
from .families import ExactArm, create_exact_arms
from .intervals import Interval, Real, Vector, apply_weight, sum_reals, to_fractions
from .queries import create_exact_query
from .state_distributions import STATE_DIVERGENCES
from .state_screening import bound_state_costs


class Alternatives(ABC):
    """The alternatives that one kind of model allows."""

    correct_answers: list[Hashable]

    def __init__(self, instance: Instance) -> None:
        self.means = to_fractions(instance.means)
        self.arms = self._create_arms(instance)

    def _create_arms(self, instance: Instance) -> list[ExactArm]:
        return create_exact_arms(instance.family, instance.n_arms)

    def has_valid_means(self, changed_means: dict[int, Fraction]) -> bool:
        """Return whether a point's means are in the family's range."""
        return all(self.arms[arm].is_valid_mean(mean) for arm, mean in changed_means.items())

    def bound_divergences(self, changed_means: dict[int, Fraction], state: int | None) -> dict[int, Real]:
        """Return upper limits on the nonzero divergences to a point, by arm. A point may name its `state`."""
        return {
            arm: self.arms[arm].enclose_divergence(self.means[arm], mean).high
            for arm, mean in changed_means.items()
        }

    def is_correct(self, answer: Hashable) -> bool:
        """Return whether any value is a correct answer."""
        return answer in self.correct_answers

    def list_undominated(self) -> list[Hashable]:
        """Return correct answers that include one of least time, if the weights are unconstrained."""
        return self.correct_answers

    @abstractmethod
    def is_alternative(self, answer: Hashable, point: Vector) -> bool:
        """Return whether a mixture for the correct `answer` may contain `point`."""

    def match_alternative(
        self, answer: Hashable, changed_means: dict[int, Fraction]
    ) -> dict[int, Fraction] | None:
        """Return the changed means of the alternative that a mixture's point stands for, if there is one."""
        point = [changed_means.get(arm, mean) for arm, mean in enumerate(self.means)]
        return changed_means if self.is_alternative(answer, point) else None

    @abstractmethod
    def bound_cost(self, answer: Hashable, weights: Vector) -> Real:
        """Return a lower bound on Σ weights·d(means, λ) over the alternatives λ to the correct `answer`."""


class FreeAlternatives(Alternatives):
    """Any means in the family's range."""

    def __init__(self, bandit: Bandit, query: Query) -> None:
        super().__init__(bandit)
        exact_query = create_exact_query(query)
        if exact_query is None:
            raise ValueError(
                f"cannot verify {query!r} with free means: its closest alternative comes from your own "
                "function or from a numerical solver, and nothing exact shows that none is closer"
            )
        self.query = exact_query

    @cached_property
    def correct_answers(self) -> list[Hashable]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.query.list_correct(self.means)

    def is_correct(self, answer: Hashable) -> bool:
        return self.query.is_correct(answer, self.means)

    def list_undominated(self) -> list[Hashable]:
        return self.query.list_undominated(self.arms, self.means)

    def is_alternative(self, answer: Hashable, point: Vector) -> bool:
        if point == self.means:
            return self.query.compute_margin(answer, self.means) == 0
        return self.query.is_alternative(answer, point)

    def bound_cost(self, answer: Hashable, weights: Vector) -> Real:
        margin = self.query.compute_margin(answer, self.means)
        return margin and self.query.bound_cost(answer, self.arms, self.means, weights)


class LatentAlternatives(Alternatives):
    """The states that are possible in the instance's context. Only those in use are made rational."""

    def __init__(self, instance: LatentInstance, query: Query) -> None:
        super().__init__(instance)
        self._instance = instance
        self._query = query
        self._exact_query = create_exact_query(query)
        if self._exact_query is None:  # A user's function is the definition of their query.
            answers = query.answers(instance.n_arms)
            self.correct_answers = [answers[index] for index in query.list_correct(instance.means)]
        else:
            self.correct_answers = self._exact_query.list_correct(self.means)
        self._enclosures: dict[tuple[int, int], Interval] = {}

    def _is_wrong(self, answer: Hashable, state: int) -> bool:
        means = self._instance.state_means[state]
        if self._exact_query is None:
            return not self._query.is_correct(means, self._query.answers(len(means)).index(answer))
        return self._exact_query.compute_margin(answer, to_fractions(means)) < 0

    def _find_states(self, point: Vector) -> list[int]:
        """Return the possible states whose means are `point`."""
        try:
            doubles = list(map(float, point))
        except OverflowError:
            return []
        if list(map(float.as_integer_ratio, doubles)) != list(map(Fraction.as_integer_ratio, point)):
            return []
        is_equal = (self._instance.state_means == doubles).all(axis=1)
        return np.flatnonzero(is_equal & self._instance.possible).tolist()

    def _compute_enclosure(self, state: int, arm: int) -> Interval:
        other_mean = Fraction(self._instance.state_means.item(state, arm))
        return self.arms[arm].enclose_divergence(self.means[arm], other_mean)

    def _enclose_divergence(self, state: int, arm: int) -> Interval:
        if (state, arm) not in self._enclosures:
            self._enclosures[state, arm] = self._compute_enclosure(state, arm)
        return self._enclosures[state, arm]

    def _select_state(self, states: list[int], named_state: int | None) -> int | None:
        """Return the state that a point stands for, among `states`, which all have its means."""
        return next(iter(states), None)

    def bound_divergences(self, changed_means: dict[int, Fraction], state: int | None) -> dict[int, Real]:
        point = [changed_means.get(arm, mean) for arm, mean in enumerate(self.means)]
        if (state := self._select_state(self._find_states(point), state)) is None:
            return dict.fromkeys(range(len(point)), math.inf)  # Such a point proves nothing.
        return {arm: self._enclose_divergence(state, arm).high for arm in range(len(point))}

    def is_alternative(self, answer: Hashable, point: Vector) -> bool:
        return any(self._is_wrong(answer, state) for state in self._find_states(point)[:1])

    def bound_cost(self, answer: Hashable, weights: Vector) -> Real:
        instance = self._instance
        lower_bounds = bound_state_costs(instance.family, instance.state_parameters, instance.state, weights)
        min_cost: Real = math.inf
        for state in lower_bounds.argsort().tolist():
            if lower_bounds.item(state) >= min_cost:
                break
            if instance.possible[state] and self._is_wrong(answer, state):
                cost = sum_reals(
                    apply_weight(weight, self._enclose_divergence(state, arm).low)
                    for arm, weight in enumerate(weights)
                    if weight
                )
                min_cost = min(min_cost, cost)
        return min_cost


class StateAlternatives(LatentAlternatives):
    """The possible states, where two of them may have equal means and different distributions."""

    def _create_arms(self, instance: Instance) -> list[ExactArm]:
        return []  # A mean does not determine a distribution.

    def has_valid_means(self, changed_means: dict[int, Fraction]) -> bool:
        return True  # `bound_divergences` compares them with the state's.

    def _compute_enclosure(self, state: int, arm: int) -> Interval:
        instance = self._instance
        arms = instance.state_parameters[[instance.state, state], arm]
        return STATE_DIVERGENCES[type(instance.family)](*map(to_fractions, arms))

    def _select_state(self, states: list[int], named_state: int | None) -> int | None:
        return named_state if named_state in states else None
