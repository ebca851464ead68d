"""The constraints that each kind of model and query contributes, and the certificate of a solution."""

from abc import ABC, abstractmethod
from typing import Any, cast

import numpy as np

from ...array_types import Floats, Integers
from ...certificate import BoundCertificate, Mixture
from ...families.one_parameter import OneParameterKernel
from ...jit.decorators import compile_entry_point
from ...models.bandit import Bandit
from ...models.latent_instance import LatentInstance
from ...oracle.latent_solver import LatentSolver
from ...oracle.solver import Solver
from ...queries import AnyLowArm, BestArm
from ...solvers.arm_pairs import compute_gap
from ...validation import MACHINE_EPSILON
from .dual import compute_conjugate, compute_dual_value, create_confidence
from .free_solver import (
    MOVE_SLOPES,
    MOVE_WEIGHT,
    TIME_MULTIPLIERS,
    TIME_SLOPES,
    FreePrograms,
    solve_free_programs,
)
from .latent_solver import MULTIPLIERS, SLOPES, solve_latent_programs

_MAX_TIME_RATIO = 1e12  # Times and costs are capped at this multiple of T*, so that all are finite.
_MAX_TIME = 1e280  # so that sums of such multiples do not overflow
_MAX_ALLOWANCE = 2e-3  # twice the fraction of ε within which `compute_gap` may round a gap to 0


class Programs(ABC):
    """The programs of some `rows` of a solver's flattened batch, given their T* and counts of answers."""

    def __init__(
        self, solver: Solver[Any, Any], rows: Integers, times: Floats, answer_counts: Floats
    ) -> None:
        self.solver = solver
        self.rows = rows
        self.times = times
        self.answer_counts = answer_counts
        self.means = solver.instance.means.reshape(-1, solver.instance.n_arms)[rows]

    @abstractmethod
    def compute_values(self, log_inverse_deltas: Floats) -> Floats:
        """Return a lower bound for each row and δ."""

    @abstractmethod
    def build_certificate(self, log_inverse_delta: float) -> BoundCertificate:
        """Return the multipliers behind a positive value, given only one row."""


def create_programs(
    solver: Solver[Any, Any], rows: Integers, times: Floats, answer_counts: Floats
) -> Programs:
    """Select the constraints for a model and a query. A subclass of a query gets only the general ones."""
    if isinstance(solver.instance, LatentInstance):
        return _LatentPrograms(solver, rows, times, answer_counts)
    if isinstance(solver.instance, Bandit) and type(solver.query) is AnyLowArm:
        return _LowArmPrograms(solver, rows, times, answer_counts)
    return _FreePrograms(solver, rows, times, answer_counts)


class _LatentPrograms(Programs):
    """One constraint for each possible state."""

    def _select_rows(self, array: np.ndarray, axis_count: int) -> Any:
        shape = array.shape[-axis_count:]
        if batch_shape := self.solver.instance.shape:
            array = np.broadcast_to(array, (*batch_shape, *shape))
        return np.ascontiguousarray(array.reshape(-1, *shape)[self.rows])

    def _solve(self, log_inverse_deltas: Floats) -> tuple[Floats, Floats]:
        instance = self.solver.instance
        is_correct = self._select_rows(cast(LatentSolver, self.solver).tabulate_answers(instance)[1], 2)
        is_wrong = ~is_correct & self._select_rows(instance.possible, 1)[..., np.newaxis]
        divergences = self._select_rows(instance.divergences(), 2)
        is_truly_correct = is_correct[:, instance.state].copy()
        return solve_latent_programs(divergences, is_truly_correct, is_wrong, self.times, log_inverse_deltas)

    def compute_values(self, log_inverse_deltas: Floats) -> Floats:
        return self._solve(log_inverse_deltas)[0]

    def build_certificate(self, log_inverse_delta: float) -> BoundCertificate:
        solution = self._solve(np.array([log_inverse_delta]))[1]
        (state_means,) = self._select_rows(self.solver.instance.state_means, 2)
        # The multipliers are scaled to sum to 1, which does not change the bound.
        points = Mixture.from_rows(
            solution[MULTIPLIERS], self.means[0], state_means, np.zeros(state_means.shape), latent=True
        )
        return BoundCertificate(points, solution[SLOPES][points.states], {})


class _LowArmPrograms(Programs):
    """Raising every low arm above the threshold makes all correct answers wrong at once."""

    @property
    def _target_means(self) -> Floats:
        return np.nextafter(self.solver.list_query_values("threshold", self.rows), np.inf)[:, np.newaxis]

    def compute_values(self, log_inverse_deltas: Floats) -> Floats:
        target_means = self._target_means
        divergences = self.solver.family.divergence(self.means, target_means)
        loads = divergences.max(axis=1, where=self.means < target_means, initial=0)
        unit_values = []
        for confidence in map(create_confidence, log_inverse_deltas.tolist()):
            slope = 2 * confidence.log_odds
            unit_values.append(
                compute_dual_value(confidence, slope, compute_conjugate(confidence, slope), 1, 1)
            )
        # T* is infinite if the least mean equals the threshold. "none" is then correct, and stays so.
        return (
            np.array(unit_values)
            / np.where((self.times < np.inf) & (loads > 0), loads, np.inf)[:, np.newaxis]
        )

    def build_certificate(self, log_inverse_delta: float) -> BoundCertificate:
        raised_means = np.maximum(self.means, self._target_means)
        points = Mixture.from_rows(np.ones(1), self.means[0], raised_means, np.zeros(self.means.shape))
        return BoundCertificate(points, np.array([2 * create_confidence(log_inverse_delta).log_odds]), {})


class _FreePrograms(Programs):
    """A constraint for each answer's Tᵢ and, for the ε-best arm of free means, one for each arm."""

    def _build_programs(self) -> tuple[np.ndarray, FreePrograms, Floats]:
        """Return a mask of the rows that have a program, those programs, and each arm's shift and cost."""
        solver = self.solver
        has_moves = isinstance(solver.instance, Bandit) and type(solver.query) is BestArm
        can_list_answer_times = solver.can_list_times(self.answer_counts)
        # Without per-answer times or per-arm constraints, the value equals the likeliest answer's bound.
        mask = (self.times > 0) & (self.times < _MAX_TIME) & (can_list_answer_times | has_moves)
        counts = self.answer_counts[mask].astype(np.int64)
        min_times = self.times[mask, np.newaxis]
        times = np.zeros((len(counts), counts.max(initial=0)))
        if (listed := can_list_answer_times[mask]).any():
            listed_times = solver.list_lower_times(self.rows[mask][listed], int(counts[listed].max()))
            times[listed, : listed_times.shape[1]] = listed_times
        times = np.minimum(np.maximum(times, min_times), _MAX_TIME_RATIO * min_times)
        programs = FreePrograms(counts, times, np.zeros(times.shape), np.zeros(len(counts)))
        moves = np.zeros((2, len(counts), self.means.shape[1]))
        if has_moves:
            epsilons = solver.list_query_values("epsilon", self.rows[mask])
            sign = solver.query.ranking.sign
            _fill_moves(solver.family.kernel, self.means[mask], epsilons, sign, programs, moves)
        return mask, programs, moves

    def compute_values(self, log_inverse_deltas: Floats) -> Floats:
        mask, programs, _ = self._build_programs()
        values = np.zeros((len(mask), len(log_inverse_deltas)))
        values[mask] = solve_free_programs(programs, log_inverse_deltas)[0]
        return values

    def build_certificate(self, log_inverse_delta: float) -> BoundCertificate:
        _, programs, ((shifts,), (costs,)) = self._build_programs()
        solution = solve_free_programs(programs, np.array([log_inverse_delta]))[1]
        instance, query = self.solver.instance, self.solver.query
        correct = query.list_correct(instance.item_means.reshape(-1, instance.n_items)[self.rows[0]])
        arms = np.flatnonzero(costs * solution[MOVE_WEIGHT, 0])
        slope_by_answer = dict(zip(correct, solution[MOVE_SLOPES].tolist(), strict=True))
        max_slope = 2 * create_confidence(log_inverse_delta).log_odds
        answers = query.answers(instance.n_items)
        tangents = zip(correct, *solution[[TIME_MULTIPLIERS, TIME_SLOPES]].tolist(), strict=True)
        return BoundCertificate(
            points=Mixture(costs[arms], np.arange(len(arms)), arms, self.means[0, arms], shifts[arms]),
            slopes=np.array([slope_by_answer.get(arm, max_slope) for arm in arms.tolist()]),
            answer_tangents={
                answers[i]: (multiplier, slope) for i, multiplier, slope in tangents if multiplier
            },
        )


@compile_entry_point
def _fill_moves(
    family: OneParameterKernel,
    means: Floats,
    epsilons: Floats,
    sign: int,
    programs: FreePrograms,
    moves: Floats,
) -> None:
    """Move each arm more than ε past the best other arm, so that every other answer is wrong."""
    for row in range(len(means)):
        epsilon = epsilons[row]
        best = second = -np.inf
        for mean in means[row]:
            second = max(second, min(best, sign * mean))
            best = max(best, sign * mean)
        min_time = np.inf
        for i in range(programs.answer_counts[row]):
            min_time = min(min_time, programs.times[row, i])
        answer = 0
        for arm in range(means.shape[1]):
            mean = means[row, arm]
            other_mean = second if sign * mean == best else best
            difference = other_mean - sign * mean
            allowance = min(4 * MACHINE_EPSILON * (abs(other_mean) + epsilon), _MAX_ALLOWANCE * epsilon)
            rounding = 4 * MACHINE_EPSILON * (abs(difference) + epsilon)
            shift = sign * (difference + epsilon + allowance + rounding)
            cost = 0.0
            if family.min_mean < mean + shift < family.max_mean:
                cost = min(
                    1 / family.compute_shifted_divergence(arm, mean, shift), _MAX_TIME_RATIO * min_time
                )
            moves[0, row, arm] = shift
            moves[1, row, arm] = cost
            if compute_gap(sign * mean, best, epsilon) >= 0:
                programs.costs[row, answer] = cost
                answer += 1
            else:
                programs.common_costs[row] += cost
        programs.common_costs[row] *= 1 - means.shape[1] * MACHINE_EPSILON  # for the rounding of its sum
