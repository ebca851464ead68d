"""The bound that an optimal strategy's table proves, computed with none of the solver's code.

A table can have millions of nodes, so this check uses doubles with a margin for rounding, not exact
arithmetic. docs/optimal-strategy.md states the inequalities.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..algorithms.optimal.outcomes import RewardPartition
from ..algorithms.optimal.strategy import TableCertificate
from ..bounds import Bernoulli, Exponential, Family, Gaussian, LatentModel, Poisson, Query
from ..bounds.array_types import Floats
from ..bounds.families.categorical import Categorical
from ..bounds.families.state_gaussian import StateGaussian
from .exact.models import create_alternatives

_ROUNDING_MARGIN = 1e-10  # relative, on each sum of nonnegative terms
_QUADRATURE_TOLERANCE = 1e-13
_CHUNK_SIZE = 8192  # nodes, so that the temporary arrays stay in the cache
# A cell of a reward partition is dropped if a term of its reference's exponent exceeds these limits.
_MAX_LINEAR_TERM = 60
_MAX_QUADRATIC_TERM = 32


class MalformedTableError(ValueError):
    """A table certificate does not have the form that the proof needs."""


def bound_context(
    model: LatentModel, query: Query, context: int | None, delta: float, certificate: TableCertificate
) -> float:
    """Return a lower bound on the sum over states of p(s) p(x | s) E[τ], for the context x."""
    likelihoods = np.exp(model.compute_context_log_likelihood(context))
    states = np.flatnonzero(likelihoods).tolist()
    weights = (model.prior * likelihoods)[states]
    if not weights.any():
        return 0.0
    multipliers = np.array(certificate.multipliers, float)
    levels = [[np.array(axis, float) for axis in axes] for axes in certificate.levels]
    tables = [np.array(table, float, order="C") for table in certificate.values]
    _validate_tables(multipliers, levels, tables, len(states))
    correct_answers = [
        set(create_alternatives(model.instance_at(state, context), query).correct_answers) for state in states
    ]
    error_costs = multipliers * np.array(
        [[answer not in correct for correct in correct_answers] for answer in set().union(*correct_answers)]
    )
    parameters = model.family.build_parameters(model.get_means(context))[states]
    # An arm with one distribution in all states is uninformative, so no optimal strategy pulls it.
    outcomes_by_arm = [
        _list_outcomes(model.family, arm, parameters[:, arm], certificate.partitions.get(arm))
        for arm in range(model.n_arms)
        if (parameters[:, arm] != parameters[0, arm]).any()
    ]
    prior = weights / weights.sum()
    for values, points in _iterate_chunks(levels, tables):
        np.minimum(values, (error_costs @ points).min(axis=0) * (prior @ points > 0), out=values)
    max_ratio = 1.0
    for values, points in _iterate_chunks(levels, tables):
        points = points[:, values > 0]
        for outcomes in outcomes_by_arm:
            children = (outcome[:, np.newaxis] * points for outcome in outcomes)
            expectations = sum(_interpolate(levels, tables, child) for child in children)
            decreases = values[values > 0] - expectations * (1 - _ROUNDING_MARGIN)
            max_ratio = float(np.max(decreases / (prior @ points), initial=max_ratio))
    bound = tables[0].item(0) / max_ratio * (1 - _ROUNDING_MARGIN) - delta * multipliers.sum()
    return float(weights.sum() * bound) if bound > 0 else 0.0


def _validate_tables(
    multipliers: Floats, levels: list[list[Floats]], tables: list[Floats], state_count: int
) -> None:
    if len(tables) != state_count or list(map(len, levels)) != [state_count - 1] * state_count:
        raise MalformedTableError(f"there must be {state_count} tables, each with {state_count - 1} axes")
    arrays: list[tuple[str, Floats, tuple[int, ...]]] = [("multipliers", multipliers, (state_count,))]
    for axes, table in zip(levels, tables, strict=True):
        for axis in axes:
            is_list = axis.ndim == 1 and len(axis) > 1
            if not (is_list and (axis[0], axis[-1]) == (1, 0) and (np.diff(axis) < 0).all()):
                raise MalformedTableError("an axis's levels must be strictly decreasing from 1 to 0")
        arrays.append(("values", table, tuple(map(len, axes))))
    for name, array, shape in arrays:
        if array.shape != shape or not (np.isfinite(array) & (array >= 0)).all():
            raise MalformedTableError(f"{name} must be finite, nonnegative and of shape {shape}")


def _iterate_chunks(levels: list[list[Floats]], tables: list[Floats]) -> Iterator[tuple[Floats, Floats]]:
    """Yield a view of some nodes' values, and their likelihoods [state, node]."""
    for leader, (axes, table) in enumerate(zip(levels, tables, strict=True)):
        for start in range(0, table.size, _CHUNK_SIZE):
            values = table.reshape(-1)[start : start + _CHUNK_SIZE]
            indices = np.unravel_index(start + np.arange(len(values)), (*table.shape, 1))
            rows = [axis[index] for axis, index in zip(axes, indices, strict=False)]
            rows.insert(leader, np.ones(len(values)))
            yield values, np.array(rows)


def _interpolate(levels: list[list[Floats]], tables: list[Floats], points: Floats) -> Floats:
    """Write each column of `points` as a nonnegative combination of nodes, and combine their values."""
    scales = points.max(axis=0)
    is_pending = scales > 0
    results = np.zeros(len(scales))
    for leader, (axes, table) in enumerate(zip(levels, tables, strict=True)):
        columns = np.flatnonzero(is_pending & (points[leader] == scales))
        if not len(columns):
            continue
        is_pending[columns] = False
        ratios = np.delete(points.take(columns, axis=1), leader, axis=0) / scales[columns]
        strides = np.array(table.strides, int) // table.itemsize
        nodes = np.zeros(len(columns), int)
        fractions = np.empty((len(columns), len(axes)))
        for index, axis in enumerate(axes):
            cells = np.searchsorted(-axis[1:], -ratios[index])
            fractions[:, index] = (axis[cells] - ratios[index]) / (axis[:-1] - axis[1:])[cells]
            nodes += strides[index] * cells
        order = np.argsort(-fractions, axis=1)
        totals = np.zeros(len(columns))
        remaining = 1.0
        for fraction, step in zip(np.take_along_axis(fractions, order, 1).T, strides[order].T, strict=True):
            totals += (remaining - fraction) * table.take(nodes)
            remaining = fraction
            nodes += step
        results[columns] = totals + remaining * table.take(nodes)
    return scales * results


def _list_outcomes(family: Family, arm: int, parameters: Floats, partition: RewardPartition | None) -> Floats:
    """Return probabilities [outcome, state] of an experiment that is at least as informative as a pull."""
    means = parameters[:, 0]
    if isinstance(family, Bernoulli):
        return np.array([means, 1 - means])
    if isinstance(family, Categorical):
        return parameters[:, 1:].T
    if isinstance(family, Poisson):
        from scipy.special import gammaln, xlogy

        counts = np.arange(2 * math.ceil(means.max()) + 60)[:, np.newaxis]
        probabilities = np.exp(xlogy(counts, means) - means - gammaln(counts + 1))
        return probabilities[probabilities.max(axis=1) > _ROUNDING_MARGIN]
    if partition is None:
        raise MalformedTableError(f"arm {arm} has continuous rewards, but no partition")
    partition = RewardPartition(*(np.asarray(array, float) for array in partition))
    knots = partition.knots
    is_ascending = knots.ndim == 1 and np.isfinite(knots).all() and (np.diff(knots) > 0).all()
    if not is_ascending or not partition.slopes.shape == partition.precisions.shape == (len(knots) - 1,):
        raise MalformedTableError(f"arm {arm} needs ascending knots, and a reference for each cell")
    if isinstance(family, Exponential):
        if knots[0] < 0:
            raise MalformedTableError(f"arm {arm} has a negative knot, but its rewards are exponential")
        rates = means.max() / means
        return _integrate_cells(
            partition, rates * np.exp(-np.outer(knots, rates)), np.tile(-rates, (len(knots), 1))
        )
    if isinstance(family, Gaussian):
        sigmas = np.broadcast_to(family.sigma, np.shape(family.sigma) or arm + 1)[arm]
    else:
        assert isinstance(family, StateGaussian)
        sigmas = parameters[:, 1]
    scales = sigmas / np.max(sigmas)
    scores = np.subtract.outer(knots, (means - means.min()) / np.max(sigmas)) / scales
    return _integrate_cells(
        partition, np.exp(-(scores**2) / 2) / math.sqrt(math.tau) / scales, -scores / scales
    )


def _integrate_cells(partition: RewardPartition, densities: Floats, log_slopes: Floats) -> Floats:
    """Return the weighted control points, from each quadratic log density's slope at the knots."""
    from scipy.integrate import quad_vec

    knot_weights = np.zeros(len(densities))
    knot_densities = densities.copy()
    inner_outcomes = []
    for cell, width in enumerate(np.diff(partition.knots)):
        linear = partition.slopes[cell] * width
        quadratic = partition.precisions[cell] * width**2 / 2
        if not (abs(linear) <= _MAX_LINEAR_TERM and 0 <= quadratic <= _MAX_QUADRATIC_TERM):
            continue

        def integrand(t: float, linear: float = linear, quadratic: float = quadratic) -> Floats:
            basis = [math.comb(3, power) * t**power * (1 - t) ** (3 - power) for power in range(4)]
            return np.array(basis) * math.exp(t * (linear - quadratic * t))

        weights = width * np.asarray(quad_vec(integrand, 0, 1, epsrel=_QUADRATURE_TOLERANCE)[0])
        references = np.exp([[0], [linear - quadratic]])
        # Rows are the cell's two ends.
        ratios = densities[cell : cell + 2] / references
        exponents = width * log_slopes[cell : cell + 2] - [[linear], [linear - 2 * quadratic]]
        is_valid = (abs(exponents) <= 3).all(axis=0)
        curvatures = np.where(is_valid, np.minimum(exponents[1] - exponents[0], 0), 0)
        max_ratios = ratios.max(axis=0) * np.exp(-curvatures / 8)
        control_points = ratios * (1 + exponents * [[1], [-1]] / 3) - max_ratios * curvatures**2 / 48
        is_valid &= (control_points >= 0).all(axis=0)
        knot_weights[cell : cell + 2] += weights[[0, 3]] / references[:, 0]
        knot_densities[cell : cell + 2] *= is_valid
        inner_outcomes.extend(np.where(is_valid, weights[1:3, np.newaxis] * control_points, 0))
    return np.array([*(knot_weights[:, np.newaxis] * knot_densities), *inner_outcomes])
