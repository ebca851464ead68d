"""cvxpy constraints on the means, converted to polyhedra, with tangents in place of nonlinear constraints."""

import operator
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..array_types import Booleans, Floats
from ..families import OneParameterFamily
from ..jit.read_only import view_read_only
from ..solvers.polyhedron_projection import (
    Polyhedron,
    allocate_projection_memory,
    mark_violations,
    project_means,
)

if TYPE_CHECKING:
    from cvxpy import Expression

MIN_RELATIVE_WEIGHT = 1e-14  # replaces a weight of 0, since the projection needs positive weights
_MAX_LINEARIZATIONS = 300
_GRADIENT_OFFSET = 1e-8  # about √ε: the relative distance to a point that has a gradient


class Projection(NamedTuple):
    """The result of projecting the means onto a set."""

    lower_bound: float  # on the cost of every point of the set, and infinite if the set is empty
    shift: Floats | None = None  # the closest point, if it was found
    relative_error: float = 0.0  # the fraction by which its constraint violations lower its cost


class Projector:
    """Calls the compiled projection from Python, for fixed means and weights."""

    def __init__(self, family: OneParameterFamily, means: Floats, weights: Floats) -> None:
        # With the types that the loop passes, the projection is compiled only once.
        self.family = view_read_only(family.kernel)
        self.means = np.array(means)
        self.has_weight = weights > 0
        self.weights = np.where(self.has_weight, weights, MIN_RELATIVE_WEIGHT * weights.max())

    def project(self, region: Polyhedron) -> Projection:
        memory = allocate_projection_memory(len(self.means), len(region.limits))
        lower_bound, error = project_means(self.family, self.means, self.weights, region, memory)
        return Projection(lower_bound, memory.shift, error) if error < np.inf else Projection(lower_bound)

    def find_violations(self, region: Polyhedron, shift: Floats) -> Booleans:
        """Return a mask of the rows that means + shift violates by more than the tolerance."""
        mask = np.zeros(len(region.limits), bool)
        mark_violations(self.means, shift, region, np.zeros(len(mask)), mask)
        return mask


class ConvexSet:
    """A convex set, held as an outer polyhedron that gains a tangent for each violated constraint."""

    def __init__(self, region: Polyhedron, nonlinear_expressions: list[Expression]) -> None:
        self.region = region
        self.nonlinear_expressions = nonlinear_expressions  # each at most 0 in the set

    def project(self, projector: Projector) -> Projection:
        projection = Projection(0.0)
        for _ in range(_MAX_LINEARIZATIONS):
            projection = projector.project(self.region)
            if projection.shift is None:
                return projection
            if (tangents := self._linearize_violated_constraints(projector, projection.shift)) is None:
                break
            if not tangents:
                return self._find_zero_cost_point(projector, projection.shift) or projection
            self.region = stack_polyhedra([self.region, *tangents], len(projector.means))
        return Projection(projection.lower_bound)

    def _find_zero_cost_point(self, projector: Projector, shift: Floats) -> Projection | None:
        """Return a point of cost 0, if shifting only the arms without weight reaches the set."""
        shift = np.where(projector.has_weight, 0.0, shift)
        if not shift.any() or projector.find_violations(self.region, shift).any():
            return None
        return (
            Projection(0.0, shift) if self._linearize_violated_constraints(projector, shift) == [] else None
        )

    def _linearize_violated_constraints(self, projector: Projector, shift: Floats) -> list[Polyhedron] | None:
        """Return tangents to the nonlinear constraints that `shift` violates, or None without a gradient."""
        tangents = []
        for expression in self.nonlinear_expressions:
            if (_evaluate(expression, projector.means + shift) <= 0).all():
                continue
            # On the edge of its domain a function may have no gradient, so try nearby points too.
            offset = _GRADIENT_OFFSET * (abs(shift).max() or 1)
            nearby_shifts = (shift, shift * (1 - _GRADIENT_OFFSET), shift + offset, shift - offset)
            candidates = (_linearize(expression, projector.means + nearby) for nearby in nearby_shifts)
            if not (halfspaces := next(filter(None, candidates), None)):
                return None
            if (rows := projector.find_violations(halfspaces, shift)).any():
                tangents.append(Polyhedron._make(array[rows] for array in halfspaces))
        return tangents


def stack_polyhedra(polyhedra: Iterable[Polyhedron], arm_count: int) -> Polyhedron:
    """Return the polyhedron that has the rows of all `polyhedra`."""
    no_rows = Polyhedron(np.empty((0, arm_count)), np.empty(0), np.empty(0, bool))
    fields = zip(no_rows, *polyhedra, strict=True)
    return Polyhedron(*(np.ascontiguousarray(np.concatenate(arrays)) for arrays in fields))


def build_convex_sets(
    alternative: Callable[[Any, Any], object], answer: Hashable, arm_count: int
) -> list[ConvexSet]:
    """Call a user's `alternative` function, and validate and convert its constraints."""
    import cvxpy
    from cvxpy.constraints import Equality, Inequality  # pyright: ignore[reportPrivateImportUsage]

    means = cvxpy.Variable(arm_count, name="means")
    if not isinstance(constraint_lists := alternative(means, answer), Iterable):
        raise ValueError(f"alternative must return a list of lists of constraints, not {constraint_lists!r}")
    sets = []
    for set_index, constraints in enumerate(constraint_lists):
        location = f"set {set_index} of the alternative to {answer!r}"
        if not isinstance(constraints, list | tuple):
            raise ValueError(f"{location} must be a list of constraints: return a list of such lists")
        expressions = []
        for constraint in constraints:
            if not isinstance(constraint, Equality | Inequality):
                raise ValueError(f"{location} holds {constraint!r}, but only <=, >= and == are allowed")
            if not constraint.is_dcp():
                raise ValueError(f"{location} is not convex by cvxpy's rules: split it into convex sets")
            if any(variable is not means for variable in constraint.variables()):
                raise ValueError(
                    f"{location} has variables of its own, but may only constrain the means: "
                    "for means == X @ θ write scipy.linalg.null_space(X.T).T @ means == 0"
                )
            for condition in [constraint, *constraint.expr.domain]:
                if isinstance(condition, Equality | Inequality):
                    expressions.append(
                        (_replace_infinity_norms(condition.expr), isinstance(condition, Equality))
                    )
        sets.append(_convert_expressions(expressions, arm_count))
    return sets


def _convert_expressions(expressions: list[tuple[Expression, bool]], arm_count: int) -> ConvexSet:
    """Return the set where each expression is at most 0, or equal to 0 if its flag is set."""
    parts = []
    for expression, is_equation in expressions:
        if expression.is_affine() and (halfspaces := _linearize(expression, np.zeros(arm_count))):
            halfspaces.is_equation[:] = is_equation
            parts.append(halfspaces)
            if is_equation:
                parts.append(Polyhedron(-halfspaces.normals, -halfspaces.limits, halfspaces.is_equation))
    nonlinear_expressions = [expression for expression, _ in expressions if not expression.is_affine()]
    return ConvexSet(stack_polyhedra(parts, arm_count), nonlinear_expressions)


def _evaluate(expression: Expression, point: Floats) -> Floats:
    for variable in expression.variables():
        variable.value = point
    with np.errstate(all="ignore"):
        return np.asarray(expression.value, float).ravel(order="F")


def _linearize(expression: Expression, point: Floats) -> Polyhedron | None:
    """Return the half-spaces where the tangent at `point` is at most 0, or None if it has no tangent."""
    values = _evaluate(expression, point)
    try:
        with np.errstate(all="ignore"):
            gradient: Any = next(iter(expression.grad.values()), np.zeros((len(point), len(values))))
    except (NotImplementedError, ValueError) as error:  # cvxpy's gradient of cummax raises the second.
        raise _make_gradient_error(expression) from error
    if gradient is None:
        if not expression.domain:  # Otherwise the point may just lie on the edge of the domain.
            raise _make_gradient_error(expression)
        return None
    gradient = gradient.toarray() if hasattr(gradient, "toarray") else gradient
    normals = np.array(np.reshape(gradient, (len(point), -1)).T, float, order="C")
    if expression.is_affine() and not (np.isfinite(normals).all() and np.isfinite(values).all()):
        raise ValueError(f"the alternative has the constraint {expression} <= 0, which is not finite")
    limits = normals @ point - values
    return Polyhedron(normals, limits, np.zeros(len(limits), bool)) if np.isfinite(limits).all() else None


def _replace_infinity_norms(expression: Any) -> Expression:
    """Rewrite each ∞-norm as max(abs(x)), because cvxpy implements the gradient only of the latter."""
    import cvxpy

    if not expression.args:
        return expression
    arguments = [_replace_infinity_norms(argument) for argument in expression.args]
    if isinstance(expression, cvxpy.norm_inf):
        return cvxpy.max(cvxpy.abs(arguments[0]), axis=expression.axis, keepdims=expression.keepdims)
    is_unchanged = all(map(operator.is_, arguments, expression.args, strict=True))
    return expression if is_unchanged else expression.copy(arguments)


def _make_gradient_error(expression: Expression) -> ValueError:
    atoms = ", ".join(sorted(atom.__name__ for atom in expression.atoms()))
    return ValueError(
        f"cvxpy has no gradient for the constraint {expression} <= 0, whose atoms are {atoms}: "
        "write it with other atoms, or give a CustomQuery a closest-alternative function"
    )
