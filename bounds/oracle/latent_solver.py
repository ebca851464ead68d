"""T* on a latent instance. Each state where an answer is wrong is a piece, so each answer takes one LP."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..array_types import Booleans, Floats, Integers
from ..certificate import Mixture
from ..models.latent_instance import LatentInstance
from ..queries import Query
from ..solvers.covering_lp import Covering, solve_covering
from ..solvers.vertices import enumerate_optimal_vertices
from .solution import AnswerSolution, BatchSolution, is_shorter_time, to_index_array
from .solver import BatchIndex, Solver

_MIN_WEIGHT = 2.0**-70  # positive, and too small to change any sum of weights


class _Alternatives(NamedTuple):
    """An entry for each pair of an instance in the flattened batch and one of its correct answers."""

    rows: Integers
    answers: np.ndarray
    state_masks: Booleans  # the possible states in which the answer is wrong


def compute_flat_divergences(instance: LatentInstance) -> Floats:
    """Return the divergences from the true state, with shape (flattened batch, states, arms)."""
    return instance.divergences().reshape(-1, instance.model.n_states, instance.n_arms)


class LatentSolver(Solver[LatentInstance, Query]):
    _solved_programs: tuple[_Alternatives, Covering] | None = None  # kept for the certificate of one instance

    def solve_best_answers(self) -> BatchSolution:
        (rows, answers, _), covering = programs = self._solve_programs(self.instance)
        if not self.instance.shape:
            self._solved_programs = programs
        times = covering.value
        if len(rows) == rows[-1] + 1:  # Each instance has one correct answer.
            weights = self.constraints.to_pull_fractions(covering.weights.copy())
            return BatchSolution(answers, times, covering.interval, weights)
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        tied = np.flatnonzero(
            np.logical_not(is_shorter_time(np.minimum.reduceat(times, starts)[rows], times))
        )
        best = tied[np.searchsorted(tied, starts)]
        intervals = covering.interval[best]
        intervals[:, 0] = np.minimum.reduceat(covering.interval[:, 0], starts)
        return BatchSolution(
            answers[best], times[best], intervals, self.constraints.to_pull_fractions(covering.weights[best])
        )

    def _solve_all_answers(self, instance: LatentInstance) -> dict[int, AnswerSolution]:
        alternatives, covering = self._solved_programs or self._solve_programs(instance)
        shifts = np.zeros(instance.state_means.shape)
        mixtures = [
            Mixture.from_rows(masses, instance.means, instance.state_means, shifts, latent=True)
            for masses in covering.dual_variables
        ]
        weights = self.constraints.to_pull_fractions(covering.weights)
        solutions = map(
            AnswerSolution,
            covering.value.tolist(),
            *covering.interval.T.tolist(),
            weights,
            mixtures,
            strict=True,
        )
        return dict(zip(alternatives.answers.tolist(), solutions, strict=True))

    def compute_rates(self, weights: Floats) -> Floats:
        instance = self.instance
        divergences = instance.divergences()
        correct = self.tabulate_answers(instance)[1]
        is_infinite = np.isinf(divergences)
        column = weights[..., np.newaxis]
        costs = np.where(is_infinite @ (column > 0), np.inf, np.where(is_infinite, 0, divergences) @ column)
        is_alternative = ~correct & instance.possible[..., np.newaxis]
        costs = np.broadcast_to(costs, np.broadcast_shapes(costs.shape, is_alternative.shape))
        min_costs = costs.min(axis=-2, where=is_alternative, initial=np.inf)
        return min_costs.max(axis=-1, where=correct[..., instance.state, :], initial=0)

    def list_vertices(self, index: BatchIndex, answer: int, weights: Floats) -> Floats:
        instance = self.get_instance(index)
        solution = self.solve_all_answers(index)[answer]
        divergences = instance.divergences()
        masses = np.zeros(len(divergences))
        masses[solution.mixture.states] = solution.mixture.masses
        _, answers, state_masks = self._list_alternatives(instance)
        states = state_masks[answers == answer][0] & np.isfinite(divergences).all(axis=1)
        vertices = enumerate_optimal_vertices(divergences[states], masses[states], solution.time)
        return vertices if len(vertices) > 1 else weights[np.newaxis]

    def explain_zero_time(self, index: BatchIndex) -> str:
        if self._list_alternatives(self.get_instance(index)).state_masks.any(axis=1).all():
            return (
                "every alternative has an infinite divergence: one reward can rule it out, however small δ is"
            )
        return "there is no alternative: the answer is correct in every state"

    def explain_infinite_time(self, index: BatchIndex, answer: int) -> str:
        state = int(np.asarray(self.solve_all_answers(index)[answer].mixture.states)[0])
        names = self.instance.model.states
        label = names[state] if names else state
        return f"no arm can tell the true state from state {label!r}, where the answer is wrong"

    def tabulate_answers(self, instance: LatentInstance) -> tuple[Sequence[int], Booleans]:
        """Return `Query.tabulate_answers` for the states of the batch, or of one of its instances."""
        return self.query.tabulate_answers(instance.state_means)

    def _list_alternatives(self, instance: LatentInstance) -> _Alternatives:
        state_count = instance.model.n_states
        answers, correct = self.tabulate_answers(instance)
        is_wrong = (~correct & instance.possible[..., np.newaxis]).reshape(-1, state_count, len(answers))
        rows, columns = np.nonzero(correct[..., instance.state, :].reshape(-1, len(answers)))
        return _Alternatives(rows, to_index_array(answers)[columns], is_wrong[rows, :, columns])

    def _solve_programs(self, instance: LatentInstance) -> tuple[_Alternatives, Covering]:
        alternatives = rows, answers, state_masks = self._list_alternatives(instance)
        divergences = compute_flat_divergences(instance)
        if self.constraints.costs is not None:
            divergences /= self.constraints.costs
        if self.constraints.share is not None:  # The constraint differs from answer to answer.
            parts = [
                self._solve_constrained(divergences, rows[[i]], state_masks[[i]], answer)
                for i, answer in enumerate(answers.tolist())
            ]
            return alternatives, Covering(*map(np.concatenate, zip(*parts, strict=True)))
        if self.constraints.constraints is not None:
            return alternatives, self._solve_constrained(divergences, rows, state_masks, 0)
        return alternatives, solve_covering(divergences, state_masks, rows)

    def _solve_constrained(
        self, divergences: Floats, rows: Integers, state_masks: Booleans, answer: int
    ) -> Covering:
        arm_count = self.instance.n_arms
        distinct_rows, tables = np.unique(rows, return_inverse=True)
        is_usable, interior_point = self.constraints.find_interior_point(arm_count, answer)
        # An arm that may not be pulled gives no information, even where its divergence is infinite.
        divergences = np.where(is_usable, divergences[distinct_rows], 0)
        side_constraints = self.constraints.build_side_constraints(arm_count, answer)
        covering = solve_covering(divergences, state_masks, tables, side_constraints)
        # An arm with an infinite divergence needs a positive weight, which must satisfy the constraints too.
        has_infinite = divergences.max(axis=(1, 2))[tables] == np.inf
        needs_weight = has_infinite & (covering.value < np.inf) | (covering.value == 0)
        totals = covering.value[needs_weight, np.newaxis]
        interior_costs = interior_point * self.constraints.get_unit_costs(arm_count)
        weights = covering.pulls[needs_weight] / np.where(totals > 0, totals, 1)
        weights += _MIN_WEIGHT * interior_costs / interior_costs.sum()
        covering.weights[needs_weight] = weights / weights.sum(axis=1, keepdims=True)
        return covering
