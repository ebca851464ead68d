"""T* on a latent model, from the optimal basis of each correct answer's LP.

The LP is min Σ γ subject to D γ ≥ 1 and γ ≥ 0, where D has a row of divergences for each state in which the
answer is wrong. A basis is a square submatrix B, with γ = B⁻¹ 1 on its arms and the dual y = B⁻ᵀ 1 on its
states. Then Σ γ = Σ y, so this is the LP's value wherever both are feasible. Where only y is feasible it is a
lower bound, which is enough to show that an answer is not the fastest.
"""

import math
from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import sympy
from sympy.polys.matrices import DomainMatrix

from ...bounds import LatentInstance
from ...bounds.array_types import Floats
from ...bounds.solvers.covering_lp import solve_covering
from .answers import require_same_answers
from .problem import DIGITS, SymbolicProblem, shorten
from .result import Expression, TimeFormula
from .symbol_values import Expressions

_MAX_ANSWER_COUNT = 20
_MAX_TERM_COUNT = 12_000  # in all the determinants, which then take a few seconds
_MAX_CANDIDATE_BASES = 50_000
_TIGHT_TOLERANCE = 1e-7  # far above the LP's error, so that no constraint that is exactly tight is missed
_MAX_CONDITION_NUMBER = 1e13  # A basis with a larger condition number is singular in doubles.
_ZERO_TOLERANCE = sympy.Rational(1, 10 ** (DIGITS - 20))  # allows for `_MAX_CONDITION_NUMBER`

type Basis = tuple[list[int], list[int]]  # rows and columns


class _BasicSolution(NamedTuple):
    """Every entry is multiplied by the determinant, and so is a polynomial in the divergences."""

    determinant: Expression
    pulls: list[Expression]  # of the basic arms
    primal_slacks: list[Expression]  # non-negative if γ is feasible
    dual_slacks: list[Expression]  # non-negative if y is feasible


class _Program(NamedTuple):
    divergences: Expressions
    basis: Basis
    sign: int  # of the determinant at the instance
    time: Expression  # at the instance


def derive_latent_formula(problem: SymbolicProblem, instance: LatentInstance) -> TimeFormula:
    query, true_state = problem.query, instance.state
    if (answer_count := query.count_correct(instance.means)) > _MAX_ANSWER_COUNT:
        raise ValueError(
            f"{answer_count:,.0f} answers are correct, but the limit for a formula is {_MAX_ANSWER_COUNT}"
        )
    answers = query.answers(instance.n_arms)
    is_correct = {
        answers[i]: query.is_correct(instance.state_means, i) for i in query.list_correct(instance.means)
    }
    states = np.flatnonzero(instance.possible).tolist()
    compute_divergences = np.frompyfunc(problem.compute_divergence, 4, 1)
    divergences = compute_divergences(
        problem.means[true_state], problem.means, problem.sigmas[true_state], problem.sigmas
    )
    # Any positive weight on an arm with an infinite divergence rules its state out.
    is_finite = np.array([not any(entry.has(sympy.oo) for entry in row) for row in divergences])
    programs = [
        _solve_program(problem, divergences[~mask & instance.possible & is_finite])
        for mask in is_correct.values()
    ]
    if (term_count := sum(map(_estimate_term_count, programs))) > _MAX_TERM_COUNT:
        raise ValueError(
            f"the optimal basis has {max(len(program.basis[0]) for program in programs)} states, so the "
            f"conditions would have up to {term_count:,} terms, and the limit is {_MAX_TERM_COUNT:,}"
        )
    statuses = {state: {answer: bool(mask[state]) for answer, mask in is_correct.items()} for state in states}
    require_same_answers(problem, true_state, statuses)
    best = min(programs, key=lambda program: program.time)
    solution = _derive_solution(problem, best, is_best=True)
    numerator = sympy.Add(*solution.pulls)
    for program in programs:
        if program is not best and best.time > 0:
            other = _derive_solution(problem, program, is_best=False)
            _require_nonnegative(
                problem, sympy.Add(*other.pulls) * solution.determinant - numerator * other.determinant
            )
    pulls = np.zeros(instance.n_arms, object)
    pulls[best.basis[1]] = [each / solution.determinant for each in solution.pulls]
    return problem.create_formula(pulls, numerator / solution.determinant)


def _solve_program(problem: SymbolicProblem, divergences: Expressions) -> _Program:
    """Return a basis whose primal and dual are both feasible at the instance, in exact arithmetic."""
    if not len(divergences):
        return _Program(divergences, ([], []), sign=1, time=0)
    values = np.frompyfunc(problem.evaluate, 1, 1)(divergences)
    for basis in _list_candidate_bases(values.astype(float)):
        determinant, pulls, primal_slacks, dual_slacks = _solve_basis(values, basis)
        time = sum(pulls) / determinant
        if min(slack / determinant for slack in primal_slacks + dual_slacks) >= -_ZERO_TOLERANCE * (1 + time):
            return _Program(divergences, basis, 1 if determinant > 0 else -1, time)
    raise problem.create_rounding_error()


def _list_candidate_bases(divergences: Floats) -> Iterator[Basis]:
    """Yield the bases that are optimal in doubles, smallest first. A degenerate LP has several."""
    covering = solve_covering(divergences[np.newaxis], np.ones((1, len(divergences))))
    rows = np.flatnonzero(divergences @ covering.pulls[0] <= 1 + _TIGHT_TOLERANCE).tolist()
    columns = np.flatnonzero(covering.dual_variables[0] @ divergences >= 1 - _TIGHT_TOLERANCE).tolist()
    # Every state needs a basic arm with a positive divergence, so a sparse table has no small basis.
    min_size = math.ceil(len(divergences) / (divergences > 0).sum(axis=0).max())
    candidate_count = 0
    for size in range(min_size, min(len(rows), len(columns)) + 1):
        candidate_count += math.comb(len(rows), size) * math.comb(len(columns), size)
        if candidate_count > _MAX_CANDIDATE_BASES:
            raise ValueError(
                f"{len(rows)} states and {len(columns)} arms are tight at the optimum, which exceeds "
                f"the limit of {_MAX_CANDIDATE_BASES:,} bases to search"
            )
        bases = np.array(list(product(combinations(rows, size), combinations(columns, size))))
        matrices = divergences[bases[:, 0, :, np.newaxis], bases[:, 1, np.newaxis]]
        is_regular = np.linalg.cond(matrices) < _MAX_CONDITION_NUMBER
        inverses = np.linalg.inv(matrices[is_regular]) / covering.value[0]
        is_optimal = abs(inverses.sum(axis=(1, 2)) - 1) <= _TIGHT_TOLERANCE
        is_optimal &= np.minimum(inverses.sum(axis=1), inverses.sum(axis=2)).min(axis=1) >= -_TIGHT_TOLERANCE
        yield from map(tuple, bases[is_regular][is_optimal].tolist())


def _solve_basis(entries: Expressions, basis: Basis) -> _BasicSolution:
    """Solve a basis of a table of rationals or polynomials, without division."""
    rows, columns = basis
    table = DomainMatrix.from_Matrix(sympy.Matrix(entries))
    matrix = table.extract(rows, columns)
    determinant = matrix.det()
    pulls, duals = _apply_cramers_rule(matrix), _apply_cramers_rule(matrix.transpose())
    evidence = table.extract(range(len(entries)), columns) * pulls
    loads = table.extract(rows, range(entries.shape[1])).transpose() * duals
    to_sympy = table.domain.to_sympy
    pulls, duals = (list(map(to_sympy, vector.to_list_flat())) for vector in (pulls, duals))
    return _BasicSolution(
        determinant=to_sympy(determinant),
        pulls=pulls,
        primal_slacks=pulls + [to_sympy(each - determinant) for each in evidence.to_list_flat()],
        dual_slacks=duals + [to_sympy(determinant - each) for each in loads.to_list_flat()],
    )


def _apply_cramers_rule(matrix: DomainMatrix) -> DomainMatrix:
    """Return det(B) B⁻¹ 1 as a column. sympy's `adj_det` fails on some matrices of polynomials."""
    size, domain = matrix.shape[0], matrix.domain
    numerators = [
        [
            DomainMatrix(
                [[*row[:j], domain.one, *row[j + 1 :]] for row in matrix.to_list()], matrix.shape, domain
            ).det()
        ]
        for j in range(size)
    ]
    return DomainMatrix(numerators, (size, 1), domain).to_sparse()


def _split_coefficient(divergence: Expression) -> tuple[Expression, Expression]:
    """Return a non-negative rational and an expression that is non-negative wherever `divergence` is."""
    coefficient, factor = divergence.as_coeff_Mul()
    return (coefficient, factor) if coefficient >= 0 else (-coefficient, -factor)


def _estimate_term_count(program: _Program) -> int:
    """Return an estimate of the number of monomials in the program's slacks, before they are computed."""
    rows, columns = program.basis
    factor_count = len({_split_coefficient(entry)[1] for entry in program.divergences.flat} - {1})
    row_sizes = (program.divergences[np.ix_(rows, columns)] != 0).sum(axis=1).tolist()
    determinant_size = min(math.factorial(len(rows)), math.prod(row_sizes))
    slack_size = min((len(rows) + 1) * determinant_size, math.comb(factor_count + len(rows), factor_count))
    return sum(program.divergences.shape) * slack_size


def _derive_solution(problem: SymbolicProblem, program: _Program, *, is_best: bool) -> _BasicSolution:
    """Require a feasible dual, and a feasible primal if `is_best`. The result has a positive determinant."""
    if not len(program.divergences):
        return _BasicSolution(sympy.S.One, [], [], [])
    # Each distinct divergence is one variable, so that nothing inside it is expanded.
    variables: dict[Expression, Expression] = {}
    entries = np.empty_like(program.divergences)
    for index, divergence in np.ndenumerate(program.divergences):
        coefficient, factor = _split_coefficient(divergence)
        variable = 1 if factor == 1 else variables.setdefault(factor, sympy.Dummy(nonnegative=True))
        entries[index] = coefficient * variable
    definitions = {variable: factor for factor, variable in variables.items()}

    def substitute(polynomial: Expression) -> Expression:
        return sympy.expand_mul(program.sign * polynomial, deep=False).xreplace(definitions)

    determinant, pulls, primal_slacks, dual_slacks = _solve_basis(entries, program.basis)
    for slack in dual_slacks + (primal_slacks if is_best else []):
        if not (program.sign * slack).is_nonnegative:
            _require_nonnegative(problem, substitute(slack))
    problem.require(shorten(substitute(determinant)) > 0)
    return _BasicSolution(substitute(determinant), list(map(substitute, pulls)), [], [])


def _require_nonnegative(problem: SymbolicProblem, expression: Expression) -> None:
    problem.require(sympy.Ge(shorten(expression), 0))
