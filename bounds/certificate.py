"""Evidence for both ends of an interval around T*, which can be checked without trusting a solver."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from .array_types import Floats, Integers
from .formatting import use_ascii_repr


@dataclass(frozen=True, eq=False)
class Mixture:
    """Finitely many alternatives to one answer, with a mass on each. It proves 1/Tᵢ ≤ maxₐ E d(μₐ, λₐ).

    The points are sparse. Each equals the true means, except that move j sets arm ``arms[j]`` of point
    ``owners[j]`` to the exact sum ``anchors[j] + shifts[j]``, which a double could not always hold.

    Attributes
    ----------
    masses : ndarray
        The probability of each point.
    owners, arms, anchors, shifts : ndarray
        An entry for each move.
    states : ndarray or None
        On a latent model, the state index of each point.
    prices : ndarray or None
        Under constraints on the weights, the Lagrange multiplier of each.
    """

    masses: Floats
    owners: Integers
    arms: Integers
    anchors: Floats
    shifts: Floats
    states: Integers | None = None
    prices: Floats | None = None

    @classmethod
    def from_rows(
        cls, masses: Floats, means: Floats, anchors: Floats, shifts: Floats, *, latent: bool = False
    ) -> Mixture:
        """Build a mixture from one dense row per point. Extra `masses` are the constraints' multipliers."""
        multipliers = masses[len(anchors) :]
        total_mass = masses[: len(anchors)].sum() or 1.0
        support = np.flatnonzero(masses[: len(anchors)])
        anchors, shifts = anchors[support], shifts[support]
        point_indices, arms = np.nonzero((anchors != means) | (shifts != 0))
        return cls(
            masses=masses[support] / total_mass,
            owners=point_indices,
            arms=arms,
            anchors=anchors[point_indices, arms],
            shifts=shifts[point_indices, arms],
            states=support if latent else None,
            prices=multipliers / total_mass if len(multipliers) else None,
        )

    def points(self, means: Floats) -> Floats:
        """The alternatives as rows of means, rounded to doubles."""
        rows = np.tile(means, (len(self.masses), 1))
        rows[self.owners, self.arms] = self.anchors + self.shifts
        return rows


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class Certificate:
    """Weights for one correct answer bound T* from above, and a mixture for each bounds it from below.

    Attributes
    ----------
    answer : hashable
        The answer that `weights` are for.
    weights : ndarray
        A weight for each arm.
    mixtures : dict
        A `Mixture` for each correct answer, except those that the query shows to be dominated.
    """

    answer: Hashable
    weights: Floats
    mixtures: dict[Hashable, Mixture]


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class BoundCertificate:
    """Multipliers that prove a lower bound on E[τ] where several answers are correct.

    Each constraint k is Σₐ E[Nₐ] dₖₐ ≥ gₖ P(the answer is in Sₖ) − ψ(gₖ), with ψ(g) = ln(1 − δ + δ eᵍ).
    With a multiplier yₖ for each, E[τ] ≥ ((1 − δ) minᵢ Σ yₖ gₖ − Σ yₖ ψ(gₖ)) / maxₐ Σ yₖ dₖₐ, where the first
    sum is over the constraints whose Sₖ contains the correct answer i.

    Attributes
    ----------
    points : Mixture
        A model for each constraint, with its multiplier as its mass. Sₖ is the correct answers that are wrong
        there.
    slopes : ndarray
        The slope g of each point.
    answer_tangents : dict
        Further constraints, as (y, g) for an answer i. Sₖ is that answer, and every arm's dₖₐ is 1/Tᵢ, which
        the oracle's mixture for that answer proves.
    """

    points: Mixture
    slopes: Floats
    answer_tangents: dict[Hashable, tuple[float, float]]
