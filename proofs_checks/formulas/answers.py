"""The conditions under which the same answers are correct as at the instance."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import sympy

from ...bounds import AnyHalfSpace, AnyLowArm, BestArm, MinimumThreshold, Thresholding, TopM
from .problem import SymbolicProblem
from .result import Expression, NoClosedFormError
from .symbol_values import Expressions, to_rational

_QUERY_TYPES = BestArm, TopM, Thresholding, MinimumThreshold, AnyLowArm, AnyHalfSpace


def require_same_answers(
    problem: SymbolicProblem, true_state: int, statuses: dict[int, dict[Hashable, bool]]
) -> None:
    """Require that no other answer is correct in the true state, and that `statuses` continues to hold.

    `statuses` says for each possible state whether each correct answer of the true state is correct there.
    """
    inputs = [*problem.means.flat, problem.epsilon, problem.threshold]
    if not any(expression.free_symbols for expression in inputs):
        return
    if type(problem.query) not in _QUERY_TYPES:
        raise NoClosedFormError(
            f"symbolic means need a built-in query, since {type(problem.query).__name__} cannot say where "
            "an answer is correct as a formula; only sigma can be symbolic"
        )
    for state, is_correct_by_answer in statuses.items():
        for answer, is_correct in is_correct_by_answer.items():
            condition = _build_correctness(problem, answer, problem.means[state])
            problem.require(condition if is_correct else sympy.to_nnf(~condition, simplify=False))
    exclusions = _list_exclusions(problem, problem.means[true_state])
    problem.require(*filter(problem.is_true, exclusions))


def _build_correctness(problem: SymbolicProblem, answer: Any, means: Expressions) -> Expression:
    query, threshold = problem.query, problem.threshold
    if query.ranking:
        members = np.atleast_1d(answer).tolist()
        return sympy.And(
            *(
                query.ranking.sign * (means[member] - other) + problem.epsilon >= 0
                for member in members
                for other in np.delete(means, members)
            )
        )
    if isinstance(query, AnyHalfSpace):
        plane, side = answer
        return side * np.dot(list(map(to_rational, query.normals[plane])), means) >= 0
    if isinstance(query, Thresholding):
        return sympy.And(
            *(mean >= threshold if arm in answer else mean <= threshold for arm, mean in enumerate(means))
        )
    if answer in ("hi", "none"):
        return sympy.And(*(mean >= threshold for mean in means))
    return sympy.Or(*(mean <= threshold for mean in (means if answer == "lo" else [means[answer]])))


def _list_exclusions(problem: SymbolicProblem, means: Expressions) -> list[Expression]:
    """Return candidate conditions. Those that hold at the instance imply that wrong answers stay wrong."""
    query = problem.query
    if query.ranking:
        # A wrong answer omits one of the best m arms, and includes another that is more than ε worse.
        scores = sorted(query.ranking.sign * means, key=problem.evaluate, reverse=True)
        best, rest = scores[: query.ranking.m], scores[query.ranking.m :]
        return [score - other - problem.epsilon > 0 for score in best for other in rest]
    if isinstance(query, Thresholding):
        return [relation(mean, problem.threshold) for mean in means for relation in (sympy.Gt, sympy.Lt)]
    conditions = (_build_correctness(problem, answer, means) for answer in query.answers(len(means)))
    return [sympy.to_nnf(~condition, simplify=False) for condition in conditions]
