"""The atoms of the prior near one arm's estimated tilt. Omitting the others only lowers an e-value."""

from typing import NamedTuple

import numpy as np

from ....bounds.array_types import Floats
from ....bounds.jit import part
from ....bounds.jit.decorators import register_subroutine
from .prior import Lattice
from .tilts import TiltKernel

MAX_ATOM_COUNT = 10  # The first is the tilt 0.
_WINDOW_RADIUS = 2.5  # in standard errors of the tilt
_MIN_RELATIVE_TILT = 0.03  # relative to the window's largest tilt; the atom at 0 replaces smaller ones
_INDEX, _MASS, _TILT, _FACTOR, _RATIO, _SLOPE = range(6)


@part
class Atoms(NamedTuple):
    """One arm's selected atoms, a row each, with their likelihood ratios at the latest null mean."""

    table: Floats

    def get_index(self, atom: int) -> float:
        return self.table[atom, _INDEX]

    def get_mass(self, atom: int) -> float:
        return self.table[atom, _MASS]

    def get_ratio(self, atom: int) -> float:
        """Return the likelihood ratio, divided by the largest."""
        return self.table[atom, _RATIO]

    def get_slope(self, atom: int) -> float:
        """Return the derivative of the log ratio with respect to the null mean."""
        return self.table[atom, _SLOPE]


def allocate_atoms() -> Atoms:
    return Atoms(np.zeros((MAX_ATOM_COUNT, _SLOPE + 1)))


@register_subroutine
def select_atoms(
    atoms: Atoms, tilts: TiltKernel, arm: int, sign: float, lattice: Lattice, size: float, error: float
) -> int:
    """Write the atoms near the tilt `sign`·`size`, of standard error `error`, and return their number."""
    size = min(max(size, 0.0), tilts.max_tilt)
    largest = min(size + _WINDOW_RADIUS * error, tilts.max_tilt)
    smallest = max(size - _WINDOW_RADIUS * error, _MIN_RELATIVE_TILT * largest)
    first_index = np.ceil(lattice.compute_index(largest))
    span = first_index - np.floor(lattice.compute_index(smallest))
    if not span >= 0:  # The estimate overflowed.
        return 1
    stride = max(np.ceil(span / (MAX_ATOM_COUNT - 2)), 1.0)
    count = 2 + int(np.ceil(span / stride))
    for atom in range(1, count):
        index = first_index - (atom - 1) * stride
        tilt = sign * lattice.compute_tilt(index)
        atoms.table[atom, _INDEX] = index
        atoms.table[atom, _MASS] = lattice.compute_mass(index)
        atoms.table[atom, _TILT] = tilt
        atoms.table[atom, _FACTOR] = tilts.compute_factor(arm, tilt)
    return count


@register_subroutine
def update_ratios(
    atoms: Atoms, atom_count: int, tilts: TiltKernel, mean: float, pull_count: float, null_mean: float
) -> float:
    """Write each atom's likelihood ratio against `null_mean`, and return the logarithm of the largest."""
    table = atoms.table
    max_log_ratio = table[0, _RATIO] = 0.0
    for atom in range(1, atom_count):
        log_ratio, slope = tilts.compute_log_ratio(mean, null_mean, table[atom, _TILT], table[atom, _FACTOR])
        table[atom, _RATIO] = pull_count * log_ratio
        table[atom, _SLOPE] = pull_count * slope
        max_log_ratio = max(max_log_ratio, pull_count * log_ratio)
    for atom in range(atom_count):
        table[atom, _RATIO] = np.exp(table[atom, _RATIO] - max_log_ratio)
    return max_log_ratio
