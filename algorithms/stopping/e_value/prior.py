"""The prior on tilts, which depends on neither δ nor the rewards.

It is a mixture of lattices. The lattice of spacing h has an atom at the tilt CENTRAL_TILT·exp(index·h) for
each integer index. The constants only affect the stopping time, provided that the masses sum to at most 1.
"""

from typing import NamedTuple

import numpy as np

from ....bounds.jit import part
from ....bounds.jit.decorators import register_function

CENTRAL_TILT = 0.2
COARSE_SPACING = 0.55
MAX_LEVEL = 20  # Rounding a tilt to this level's lattice lowers the log ratio by a fraction of about 1e-14.
MIN_ATOM_COST = 2.3  # No atom has a mass above exp(−this).
# The levels' masses sum to under 0.999, and the sums of `_compute_density` on a lattice to under 1 + 1e-6.
_COARSE_MASS = 0.949
_FINE_MASS = 0.05
SCALE_WIDTH = 3.5  # of ln(tilt): the tilts from 0.007 to 5.5 have 80% of the mass
RATIO_WIDTH = 2.2  # of the log ratio of a pair's tilts
# Spacings, in relative standard errors of the tilt. A fine lattice has little mass, so it is used late.
_MAX_COARSE_SPACING = 6.0
_MAX_FINE_SPACING = 3.0


@register_function
def _compute_density(value: float, width: float) -> float:
    """Return the density of Student's t with 3 degrees of freedom, scaled by `width`/√3."""
    denominator = width * width + value * value
    return (2 / np.pi) * width * width * width / (denominator * denominator)


@part
class Lattice(NamedTuple):
    spacing: float
    mass: float

    def compute_index(self, tilt: float) -> float:
        """Return the fractional index of a positive tilt."""
        return np.log(tilt / CENTRAL_TILT) / self.spacing

    def compute_tilt(self, index: float) -> float:
        return CENTRAL_TILT * np.exp(index * self.spacing)

    def compute_mass(self, index: float) -> float:
        """Return the prior mass of one arm's tilt, or of the larger tilt of a pair."""
        return self.mass * self.spacing * _compute_density(index * self.spacing, SCALE_WIDTH)


@part
class RatioPrior(NamedTuple):
    """The distribution of ln(u/v), where u is the upper arm's tilt and −v the lower arm's."""

    center: float
    upper_zero_mass: float  # of u = 0
    lower_zero_mass: float  # of v = 0

    def compute_mass(self, lattice: Lattice, index_difference: float) -> float:
        density = _compute_density(index_difference * lattice.spacing - self.center, RATIO_WIDTH)
        return (1 - self.upper_zero_mass - self.lower_zero_mass) * lattice.spacing * density


# The arm with more pulls needs the smaller tilt. With a single leader, that is usually the leader.
SYMMETRIC_PRIOR = RatioPrior(center=0.0, upper_zero_mass=0.15, lower_zero_mass=0.15)
UPPER_LEADER_PRIOR = RatioPrior(center=-0.6, upper_zero_mass=0.25, lower_zero_mass=0.05)
LOWER_LEADER_PRIOR = RatioPrior(center=0.6, upper_zero_mass=0.05, lower_zero_mass=0.25)


@register_function
def get_lattice(level: int) -> Lattice:
    """Return the lattice of a level from 0, the coarsest, to MAX_LEVEL."""
    if level == 0:
        return Lattice(COARSE_SPACING, _COARSE_MASS)
    return Lattice(COARSE_SPACING / (2 << level), _FINE_MASS / (level * (level + 1)))


@register_function
def select_lattice(score: float) -> Lattice:
    """Return the lattice that resolves a tilt of `score` standard errors."""
    level = 0
    if COARSE_SPACING * score > _MAX_COARSE_SPACING:
        level = 1
        while level < MAX_LEVEL and get_lattice(level).spacing * score > _MAX_FINE_SPACING:
            level += 1
    return get_lattice(level)


@register_function
def select_deviation(variance: float) -> tuple[float, float]:
    """Return the atom of the coarse lattice whose square is closest to `variance`, and −ln of its mass."""
    lattice = get_lattice(0)
    index = np.rint(lattice.compute_index(np.sqrt(variance)))
    return lattice.compute_tilt(index), -np.log(lattice.compute_mass(index))
