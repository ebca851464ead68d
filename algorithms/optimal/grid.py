"""The nodes of a table, and their placement where the interpolation error is largest.

A likelihood vector is scaled so that its largest entry, the leader's, is 1. Each leader has an axis for each
other state, with levels of its own. A table lists the leaders in order, each with its nodes in C order.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers

BITS_OF_ONE = int(np.float64(1).view(np.int64))
MAX_LEVEL_COUNT = 4000
_MIN_LEVEL_COUNT = 3  # A second difference needs three.
_TAIL_SCALE = 1.5  # nats, over which the density of levels falls by a factor e below the last finite cell
_TAIL_ERROR_FACTOR = 4  # A second difference misses most of the curvature between the last level and 0.
_DEPTHS_PER_LEVEL = 48
# A table is linear within a cell, so it ranks no arm in one that is much wider than a pull's step. These
# floors keep cells narrow in regions that the strategy has not visited.
_MIN_RELATIVE_DENSITY = 1.0
_EQUAL_AXES_DEPTH = 120  # nats. Each axis's relative error is at least (the grid's depth / this value)².


class Grid(NamedTuple):
    """A level is the double whose bits are those of 1 minus (depth << `shift`). Each axis ends with 0.

    The bits of a double are nearly linear in its logarithm, so a small table maps a ratio's bits to its cell.
    """

    shift: int
    depths: tuple[tuple[Integers, ...], ...]  # [leader][axis]

    @property
    def state_count(self) -> int:
        return len(self.depths)

    @property
    def levels(self) -> list[list[Floats]]:
        """[leader][axis]"""
        return [
            [np.append(BITS_OF_ONE - (axis << self.shift), 0).view(np.float64) for axis in axes]
            for axes in self.depths
        ]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(len(axis) + 1 for axis in axes) for axes in self.depths]

    @property
    def node_count(self) -> int:
        return sum(map(math.prod, self.shapes))

    def split_by_leader(self, table: Floats) -> list[Floats]:
        """Return a view of each leader's rows of `table`, with a dimension for each axis."""
        parts = np.split(table, np.cumsum([math.prod(shape) for shape in self.shapes])[:-1])
        return [part.reshape(shape + part.shape[1:]) for part, shape in zip(parts, self.shapes, strict=True)]

    def list_points(self) -> Floats:
        """Return the likelihood vector of each node."""
        points = np.ones((self.node_count, self.state_count))
        for leader, (part, axes) in enumerate(zip(self.split_by_leader(points), self.levels, strict=True)):
            for axis, levels in enumerate(np.ix_(*axes)):
                part[..., axis + (axis >= leader)] = levels
        return points


def create_uniform_grid(state_count: int, level_count: int, uniform_depth: float) -> Grid:
    """Space the levels evenly in ln ℓ down to −`uniform_depth`, and ever more widely below it."""
    levels = _place_levels(np.array([0, -uniform_depth]), np.array([uniform_depth, _TAIL_SCALE]), level_count)
    return _round_levels([[levels] * (state_count - 1)] * state_count)


def refine_grid(grid: Grid, values: Floats, visits: Floats, node_count: int) -> Grid:
    """Return a grid of at most `node_count` nodes that minimizes the estimated error of interpolation.

    `visits` has the strategy's expected visits to each node of `grid`. Dividing a cell into k parts divides
    its error by k², so the best k is proportional to the cube root of that error.
    """
    levels = grid.levels
    leader_tables = zip(levels, grid.split_by_leader(values), grid.split_by_leader(visits), strict=True)
    densities = [[np.cbrt(errors) for errors in _estimate_cell_errors(*tables)] for tables in leader_tables]
    # With n cells in the best positions, an axis has this error divided by n².
    axis_errors = np.array([[density.sum() ** 3 for density in axes] for axes in densities])
    depth = -math.log(min(axis[-2] for axes in levels for axis in axes))
    axis_errors += (depth / _EQUAL_AXES_DEPTH) ** 2 * (axis_errors.max() or 1)
    level_counts = _allocate_levels(axis_errors, node_count)
    for (leader, axis), level_count in np.ndenumerate(level_counts):
        density = densities[leader][axis]
        density += _MIN_RELATIVE_DENSITY * (density.mean() or 1)
        levels[leader][axis] = _place_levels(np.log(levels[leader][axis][:-1]), density, int(level_count))
    return _round_levels(levels)


def _estimate_cell_errors(axes: Sequence[Floats], values: Floats, visits: Floats) -> Iterator[Floats]:
    """Yield, for each axis of one leader, the second differences in each cell, weighted by the visits."""
    for axis, levels in enumerate(axes):
        rows = np.moveaxis(values, axis, -1).reshape(-1, len(levels))
        weights = np.moveaxis(visits, axis, -1).reshape(-1, len(levels))
        fractions = (levels[:-2] - levels[1:-1]) / (levels[:-2] - levels[2:])
        surpluses = abs(rows[:, 1:-1] - rows[:, :-2] * (1 - fractions) - rows[:, 2:] * fractions)
        # The first level has no second difference, so it takes its neighbor's. At 0 there is no error.
        errors = np.append((np.hstack([surpluses[:, :1], surpluses]) * abs(weights[:, :-1])).sum(axis=0), 0)
        errors[0] *= 2  # Its visits come from one cell only.
        cell_errors = errors[:-1] + errors[1:]
        cell_errors[-1] *= _TAIL_ERROR_FACTOR
        yield cell_errors


def _allocate_levels(axis_errors: Floats, node_count: int) -> Integers:
    """Add levels one at a time, each to the axis with the largest error reduction per new node."""
    counts = np.full(axis_errors.shape, _MIN_LEVEL_COUNT)
    while True:
        sizes = counts.prod(axis=1, keepdims=True)
        costs = sizes // counts
        is_allowed = (sizes.sum() + costs <= node_count) & (counts < MAX_LEVEL_COUNT)
        if not is_allowed.any():
            return counts
        gains = axis_errors * (1 / (counts - 1) ** 2 - 1 / counts**2)
        counts.flat[(gains / costs * is_allowed).argmax()] += 1


def _place_levels(log_levels: Floats, weights: Floats, level_count: int) -> Floats:
    """Return positive levels whose cells have equal weights, given the weight below each of `log_levels`."""
    cumulative = np.append(0, np.cumsum(weights))
    positions = np.linspace(0, cumulative[-1], level_count)[:-1]
    tail_fractions = np.maximum(positions - cumulative[-2], 0) / weights[-1]
    return np.exp(np.interp(positions, cumulative[:-1], log_levels)) * (1 - tail_fractions) ** _TAIL_SCALE


def _round_levels(levels: Sequence[Sequence[Floats]]) -> Grid:
    distances = [[BITS_OF_ONE - axis.view(np.int64) for axis in axes] for axes in levels]
    all_axes = [axis for axes in distances for axis in axes] or [np.zeros(1)]
    shift = (int(max(map(np.max, all_axes))) // (_DEPTHS_PER_LEVEL * max(map(len, all_axes)))).bit_length()
    return Grid(shift, tuple(tuple(np.unique(axis >> shift) for axis in axes) for axes in distances))
