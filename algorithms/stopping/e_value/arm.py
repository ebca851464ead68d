"""The e-value of one arm against a threshold."""

from typing import NamedTuple

import numpy as np

from ....bounds.jit import part
from ....bounds.jit.decorators import register_subroutine
from ....bounds.solvers.workspace import SparsePoints
from ...history import FreeHistory
from .atoms import Atoms, select_atoms, update_ratios
from .prior import select_lattice
from .tilts import TiltKernel

_MIN_PENALTY = 1.7  # a lower bound on log GLR − ln E, for Gaussian rewards and δ ≤ 0.1


@part
class ArmComparison(NamedTuple):
    tilts: TiltKernel
    atoms: Atoms

    def compute_cap(self, log_ratio: float) -> float:
        return log_ratio - _MIN_PENALTY

    def bound_piece(self, history: FreeHistory, point: SparsePoints, cutoff: float) -> float:
        arm = int(point.arms[0])
        return bound_arm_e_value(self, arm, history.means[arm], history.counts[arm], point.anchors[0])


@register_subroutine
def bound_arm_e_value(
    comparison: ArmComparison, arm: int, mean: float, pull_count: float, threshold: float
) -> float:
    """Return a lower bound on ln E for the claim that the arm is on the sample mean's side of `threshold`."""
    tilts, atoms = comparison.tilts, comparison.atoms
    tilt, error, _ = tilts.estimate_tilt(arm, mean, pull_count, threshold)
    sign = 1.0 if mean > threshold else -1.0
    lattice = select_lattice(abs(tilt) / error)
    atom_count = select_atoms(atoms, tilts, arm, sign, lattice, abs(tilt), error)
    max_log_ratio = update_ratios(atoms, atom_count, tilts, mean, pull_count, threshold)
    total = 0.0
    for atom in range(1, atom_count):
        total += atoms.get_mass(atom) * atoms.get_ratio(atom)
    return max_log_ratio + np.log(total)
