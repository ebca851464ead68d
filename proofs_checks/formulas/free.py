"""The closed forms of T* with free means. Pull counts are per unit of ln(1/δ)."""

import numpy as np
import sympy
from sympy import exp, log, sqrt

from ...bounds import (
    AnyHalfSpace,
    AnyLowArm,
    BestArm,
    Exponential,
    MinimumThreshold,
    Poisson,
    Thresholding,
    TopM,
)
from .problem import SymbolicProblem, shorten
from .result import Expression, NoClosedFormError, TimeFormula
from .symbol_values import to_rational


def derive_free_formula(problem: SymbolicProblem) -> TimeFormula:
    query_type = type(problem.query)
    if query_type in (BestArm, TopM):
        return _derive_ranking(problem)
    if query_type in (Thresholding, MinimumThreshold, AnyLowArm):
        return _derive_threshold(problem)
    if query_type is AnyHalfSpace:
        return _derive_half_space(problem)
    raise NoClosedFormError(
        f"with free means, formulas need a built-in query, but this is {query_type.__name__}"
    )


def _derive_threshold(problem: SymbolicProblem) -> TimeFormula:
    means, threshold = problem.means, problem.threshold
    divergences = [
        problem.compute_divergence(mean, threshold, sigma, sigma)
        for mean, sigma in zip(means, problem.sigmas, strict=True)
    ]
    low_arms = [arm for arm, mean in enumerate(means) if problem.is_true(mean < threshold)]
    if isinstance(problem.query, Thresholding) or not low_arms:
        # The answer is wrong once any one arm crosses the threshold.
        relation = sympy.Ne if isinstance(problem.query, Thresholding) else sympy.Gt
        problem.require(*(relation(mean, threshold) for mean in means))
        return problem.create_formula(1 / divergence for divergence in divergences)
    # Only the low arm of largest divergence is pulled. With equal deviations, that is the lowest arm.
    best = max(low_arms, key=lambda arm: problem.evaluate(divergences[arm]))
    problem.require(means[best] < threshold)
    for arm, mean in enumerate(means):
        if problem.sigmas[arm] == problem.sigmas[best]:
            problem.require(mean >= means[best])
        else:
            problem.require(
                (threshold - mean) / problem.sigmas[arm] <= (threshold - means[best]) / problem.sigmas[best]
            )
    return problem.create_formula(1 / divergences[best] if arm == best else 0 for arm in range(len(means)))


def _derive_half_space(problem: SymbolicProblem) -> TimeFormula:
    """The normal u has the time 2 (Σ |uₐ| σₐ)²/⟨u, μ⟩², with weights proportional to |uₐ| σₐ."""
    assert isinstance(problem.query, AnyHalfSpace)
    normals = np.array([[to_rational(entry) for entry in normal] for normal in problem.query.normals])
    shares = abs(normals) * problem.sigmas
    products = normals @ problem.means
    rates = products**2 / shares.sum(axis=1) ** 2
    best = max(range(len(rates)), key=lambda plane: problem.evaluate(rates[plane]))
    problem.require(
        sympy.Ne(products[best], 0), *(rates[best] >= rate for rate in rates if rate != rates[best])
    )
    time = 2 / rates[best]
    return problem.create_formula(time * shares[best] / shares[best].sum(), time)


def _derive_ranking(problem: SymbolicProblem) -> TimeFormula:
    """Solve an instance with one mean in the answer and one outside it, so that all pairs have one gap."""
    assert problem.query.ranking is not None
    member_count, _, sign = problem.query.ranking
    means, sigmas = problem.means, problem.sigmas
    if len(means) == 1:
        return problem.create_formula([0])
    order = sorted(
        range(len(means)), key=lambda arm: tuple(map(problem.evaluate, (-sign * means[arm], sigmas[arm])))
    )
    members, others = order[:member_count], order[member_count:]
    ties: list[Expression] = [
        sympy.Eq(means[arm], means[side[0]]) for side in (members, others) for arm in side
    ]
    equalities = sympy.And(*ties)
    if not problem.is_true(equalities):
        raise NoClosedFormError(
            f"T* of {problem.query} has a closed form only if the arms in the answer have one mean and the "
            "other arms another. Here it is the root of an equation: use characteristic_time"
        )
    gap = sign * (means[members[0]] - means[others[0]])
    problem.require(equalities, gap >= 0, gap + problem.epsilon > 0)
    if not problem.is_gaussian:
        return _derive_balanced_ranking(problem, members, others)
    # No other ε-good answer may be faster. One is no faster if it differs by exchanging arms of equal σ,
    # or if its one arm is no better and has no lower σ. With two arms, both answers have the same form.
    if len(means) > 2 and problem.epsilon != 0:
        relation = sympy.Ge if member_count == 1 else sympy.Eq
        has_best_sigmas = sympy.And(*(relation(sigma, sigmas[members[0]]) for sigma in sigmas))
        is_fastest = (gap >= problem.epsilon) | has_best_sigmas
        if not problem.is_true(is_fastest):
            raise NoClosedFormError(
                "with these deviations another ε-good answer may be faster, and its time has no closed form"
            )
        problem.require(is_fastest)
    # Minimizing Σ Nₐ subject to σₐ²/Nₐ + σ_b²/N_b ≤ (gap + ε)²/2 gives one σ²/N to each side.
    norms = [_compute_norm(sigmas[side].tolist()) for side in (members, others)]
    scale = 2 * sum(norms) / (gap + problem.epsilon) ** 2
    pulls = [scale * sigma**2 / norms[arm not in members] for arm, sigma in enumerate(sigmas)]
    return problem.create_formula(pulls, scale * sum(norms))


def _compute_norm(sigmas: list[Expression]) -> Expression:
    """Return √Σ σ². sympy would not take a common σ out of the root unless it was declared positive."""
    return sigmas[0] * sqrt(len(sigmas)) if len(set(sigmas)) == 1 else sqrt(sum(sigma**2 for sigma in sigmas))


def _derive_balanced_ranking(problem: SymbolicProblem, members: list[int], others: list[int]) -> TimeFormula:
    """With n arms on each side, T* = n/d(μ, λ) at the λ with equal divergence from both means."""
    if len(members) != len(others) or problem.evaluate(problem.epsilon) != 0:
        raise NoClosedFormError(
            f"with {problem.family.name} rewards, T* of {problem.query} has an elementary closed form "
            "only if epsilon is 0 and the answer has half of the arms. Here it is the root of an equation"
        )
    problem.require(sympy.Eq(problem.epsilon, 0))
    first, second = problem.means[members[0]], problem.means[others[0]]

    def compute_divergence(mean: Expression, other: Expression) -> Expression:
        return problem.compute_divergence(mean, other, 0, 0)

    # d(first, λ) − d(second, λ) is linear in λ's natural parameter, which is 0 at `origin`.
    if isinstance(problem.family, Exponential):
        midpoint = (first - second) / log(first / second)
    else:
        origin = sympy.S.One if isinstance(problem.family, Poisson) else sympy.S.Half
        difference = compute_divergence(first, origin) - compute_divergence(second, origin)
        odds = exp(shorten(difference) / (first - second))
        midpoint = odds if isinstance(problem.family, Poisson) else odds / (1 + odds)
    rate = compute_divergence(first, midpoint)
    member_share = (midpoint - second) / (first - second)
    shares = [member_share if arm in members else 1 - member_share for arm in range(len(problem.means))]
    return problem.create_formula((share / rate for share in shares), len(members) / rate)
