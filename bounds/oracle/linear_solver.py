"""T* of a linear model. Both ends are recomputed from the certificate, with margins for rounding."""

from functools import cached_property

import numpy as np

from ..array_types import Floats, Integers
from ..certificate import Mixture
from ..jit.callback import CallbackError, pop_exception
from ..jit.decorators import compile_entry_point
from ..models.linear_bandit import LinearBandit
from ..queries import CompiledQuery
from ..queries.linear_comparisons import LinearComparisons, create_comparisons
from ..solvers.linear_design import MIN_RELATIVE_WEIGHT
from ..solvers.optimal_design import DesignProgram, allocate_program, evaluate_pairs
from ..validation import MACHINE_EPSILON
from .solution import AnswerSolution
from .solver import BatchIndex, Solver
from .weight_constraints import WeightConstraints

_SOLVER_TOLERANCE = 2e-11
_ERROR_FACTOR = 4  # roundings for each coordinate, in the change of basis and in the factorization
_NEGLIGIBLE_WEIGHT = 1e-8  # The interior-point method approaches a weight of 0, but never reaches it.
_MAX_SPARSITY_LOSS = 1e-11  # Setting such weights to 0 may lengthen the time by this fraction.
_NEGLIGIBLE_MASS = 1e-13  # in total, of the points that a mixture omits
_UNOBSERVED_COST_RATIO = 1e3 * MIN_RELATIVE_WEIGHT  # Such a cost is due to the floor on the weights.


class LinearSolver(Solver[LinearBandit, CompiledQuery]):
    """Weights are solved for as fractions of the total cost, with each precision divided by its cost."""

    def __init__(self, instance: LinearBandit, query: CompiledQuery, constraints: WeightConstraints) -> None:
        if constraints.share is not None or constraints.constraints is not None:
            raise ValueError("a LinearBandit takes costs, but neither share nor constraints")
        super().__init__(instance, query, constraints)
        self._precisions = instance.precisions / constraints.get_unit_costs(instance.n_arms)

    @cached_property
    def _comparisons(self) -> LinearComparisons:
        return create_comparisons(self.query, self.instance.n_items)

    @cached_property
    def _program(self) -> DesignProgram:
        design = self.instance.space.create_design(self._precisions)
        return allocate_program(design, self._comparisons.piece_count)

    @cached_property
    def _unit_error(self) -> float:
        """The relative perturbation of the features that rounding amounts to."""
        space = self.instance.space
        roundings = _ERROR_FACTOR * (len(space.columns) + np.sqrt(self.instance.n_arms))
        return MACHINE_EPSILON * roundings * space.compute_condition_number(self._precisions)

    def _solve_all_answers(self, instance: LinearBandit) -> dict[int, AnswerSolution]:
        item_means = instance.item_means
        return {
            answer: self._solve_answer(instance, answer) for answer in self.query.list_correct(item_means)
        }

    def compute_rates(self, weights: Floats) -> Floats:
        item_count = self.instance.n_items
        item_means = np.broadcast_to(self.instance.item_means, (*weights.shape[:-1], item_count))
        rows = zip(item_means.reshape(-1, item_count), weights.reshape(-1, weights.shape[-1]), strict=True)
        return np.array([self._compute_rate(*row) for row in rows])

    def list_vertices(self, index: BatchIndex, answer: int, weights: Floats) -> Floats:
        return weights[np.newaxis]

    def _load_answer(self, item_means: Floats, answer: int) -> int:
        code = self.query.encode_answer(answer, len(item_means))
        return _load_program(self._comparisons, self._program, item_means.copy(), code)

    def _compute_rate(self, item_means: Floats, weights: Floats) -> float:
        """Return an upper bound on the closest alternative's cost, maximized over the correct answers."""
        rate = 0.0
        for answer in self.query.list_correct(item_means):
            if (pair_count := self._load_answer(item_means, answer)) < 0:
                continue
            uniform_costs = self._evaluate_costs(pair_count, np.ones(len(weights)))[0]
            costs, errors = self._evaluate_costs(pair_count, weights)
            is_observed = costs > _UNOBSERVED_COST_RATIO * uniform_costs
            rate = max(rate, np.where(is_observed, costs * (1 + errors), 0).min(initial=np.inf))
        return rate

    def _evaluate_costs(self, pair_count: int, weights: Floats) -> tuple[Floats, Floats]:
        """Return each pair's cost, and a first-order bound on its relative error."""
        program = self._program
        _evaluate_pairs(program, pair_count, weights.copy())
        deviations = np.sqrt(program.variances[:pair_count])
        lengths = np.linalg.norm(program.design.features, axis=0)[program.pairs[:pair_count]].sum(axis=1)
        with np.errstate(all="ignore"):
            sensitivities = np.linalg.norm(program.loadings[:pair_count], axis=1)
            errors = self._unit_error * sensitivities * (lengths / deviations + np.sqrt(weights.max()))
            return 0.5 * (program.gaps[:pair_count] / deviations) ** 2, errors

    def _solve_answer(self, instance: LinearBandit, answer: int) -> AnswerSolution:
        program = self._program
        arm_count = instance.n_arms
        pair_count = self._load_answer(instance.item_means, answer)
        if pair_count <= 0:
            # An infinite time is proved by the true means themselves, which lie on the boundary.
            time, masses = (np.inf, np.ones(1)) if pair_count else (0.0, np.ones(0))
            mixture = _create_mixture(masses, instance.means, np.zeros((len(masses), arm_count)))
            return AnswerSolution(time, time, time, np.full(arm_count, 1 / arm_count), mixture)

        gaps = program.gaps[:pair_count].copy()
        self._evaluate_costs(pair_count, np.ones(arm_count))
        # Normalize the gaps to prevent overflow.
        program.gaps[:pair_count] /= (gaps / np.sqrt(program.variances[:pair_count])).min()
        program.reset()
        try:
            program.solve(pair_count, 0, _SOLVER_TOLERANCE)
        except CallbackError:  # Ctrl-C interrupted the compilation.
            raise pop_exception() from None
        program.gaps[:pair_count] = gaps
        weights = program.weights.copy()
        low, mixture = self._compute_lower_end(instance.means, pair_count, weights)
        high, weights = self._compute_upper_end(pair_count, weights)
        return AnswerSolution(
            high, min(low, high), high, self.constraints.to_pull_fractions(weights), mixture
        )

    def _compute_lower_end(self, means: Floats, pair_count: int, weights: Floats) -> tuple[float, Mixture]:
        program = self._program
        costs, errors = self._evaluate_costs(pair_count, weights)
        masses = program.iterates[0, 1, len(weights) : len(weights) + pair_count]
        masses = masses / masses.sum()
        masses[masses < _NEGLIGIBLE_MASS / pair_count] = 0
        with np.errstate(all="ignore"):
            scores = np.sqrt(2 * costs)[:, np.newaxis] * program.loadings[:pair_count]
            gradient = (masses * (1 + 2 * errors))[masses > 0] @ (0.5 * scores[masses > 0] ** 2)
            margin = self._unit_error * np.sqrt(len(weights)) + pair_count * MACHINE_EPSILON
            low = float(masses.sum() / gradient.max() * (1 - margin))
        mixture = _create_mixture(masses, means, scores / np.sqrt(self._precisions))
        return low if low > 0 else 0.0, mixture  # NaN proves nothing.

    def _compute_upper_end(self, pair_count: int, weights: Floats) -> tuple[float, Floats]:
        """Return an upper bound with its weights, which have exact zeros if the other arms have full rank."""
        high = self._compute_time(pair_count, weights)
        is_used = weights > _NEGLIGIBLE_WEIGHT
        arm_features = self._program.design.features[:, : len(weights)] * np.sqrt(self._precisions)
        if np.linalg.matrix_rank(arm_features[:, is_used], _NEGLIGIBLE_WEIGHT**0.5) < len(arm_features):
            return high, weights
        sparse_weights = weights * is_used / weights[is_used].sum()
        sparse_high = self._compute_time(pair_count, sparse_weights)
        return (
            (sparse_high, sparse_weights)
            if sparse_high <= high * (1 + _MAX_SPARSITY_LOSS)
            else (high, weights)
        )

    def _compute_time(self, pair_count: int, weights: Floats) -> float:
        costs, errors = self._evaluate_costs(pair_count, weights)
        with np.errstate(all="ignore"):
            time = float(1 / (costs * (1 - errors)).min())
        return time if time > 0 else np.inf


def _create_mixture(masses: Floats, means: Floats, shifts: Floats) -> Mixture:
    return Mixture.from_rows(masses, means, np.broadcast_to(means, shifts.shape), shifts)


_evaluate_pairs = compile_entry_point(evaluate_pairs)


@compile_entry_point
def _load_program(
    comparisons: LinearComparisons, program: DesignProgram, item_means: Floats, answer: Integers
) -> int:
    return comparisons.load_program(program, item_means, answer)
