"""The covariance of least-squares predictions under a weight for each arm.

With V = Σₐ wₐ xₐ xₐᵀ/σₐ² and S Sᵀ = V⁻¹, a design keeps the factor Sᵀz of every point z. The points are the
arms, the items and the origin. A variance is then a sum of squares, which rounding cannot make negative.
"""

from typing import NamedTuple

import numpy as np

from ..array_types import Floats, Integers
from ..jit import part
from ..jit.array_ops import fill
from ..jit.decorators import register_subroutine

# Relative to the largest weight. It keeps V invertible, and its root is far above the rounding error.
MIN_RELATIVE_WEIGHT = 1e-20
_MIN_WEIGHT = 1e-100  # for weights that are all 0


@register_subroutine
def _orthonormalize(features: Floats, arm_precisions: Floats, factors: Floats) -> None:
    """Apply modified Gram–Schmidt to the rows, which loses half as many digits as factorizing V does."""
    dimension, point_count = features.shape
    for row in range(dimension):
        for point in range(point_count):
            factors[row, point] = features[row, point]
    for row in range(dimension):
        squared_norm = 0.0
        for arm in range(len(arm_precisions)):
            squared_norm += arm_precisions[arm] * factors[row, arm] * factors[row, arm]
        inverse = 1 / squared_norm
        for later_row in range(row + 1, dimension):
            product = 0.0
            for arm in range(len(arm_precisions)):
                product += arm_precisions[arm] * factors[row, arm] * factors[later_row, arm]
            product *= inverse
            for point in range(point_count):
                factors[later_row, point] -= product * factors[row, point]
        scale = np.sqrt(inverse)
        for point in range(point_count):
            factors[row, point] *= scale


@part
class Design(NamedTuple):
    features: Floats  # [coordinate, point], in a basis where V is the identity for weights of 1
    precisions: Floats  # 1/σ² of each arm
    item_points: Integers  # Items with equal features have the same point.
    factors: Floats  # [coordinate, point]
    weighted_precisions: Floats  # those of the latest `factorize`

    @property
    def origin(self) -> int:
        """The point whose features are 0."""
        return self.features.shape[1] - 1

    def factorize(self, weights: Floats) -> None:
        """Compute `factors` for non-negative weights of any sum."""
        min_weight = _MIN_WEIGHT
        for arm in range(len(weights)):
            min_weight = max(min_weight, MIN_RELATIVE_WEIGHT * weights[arm])
        for arm in range(len(weights)):
            self.weighted_precisions[arm] = max(weights[arm], min_weight) * self.precisions[arm]
        _orthonormalize(self.features, self.weighted_precisions, self.factors)

    def compute_variance(self, first: int, second: int) -> float:
        """Return yᵀV⁻¹y, where y is the difference of two points."""
        variance = 0.0
        for row in range(len(self.factors)):
            difference = self.factors[row, first] - self.factors[row, second]
            variance += difference * difference
        return variance

    def fill_covariances(self, first: int, second: int, covariances: Floats) -> None:
        """Write zᵀV⁻¹y for as many points z as `covariances` has entries. The arms come first."""
        fill(covariances, 0.0)
        for row in range(len(self.factors)):
            difference = self.factors[row, first] - self.factors[row, second]
            for point in range(len(covariances)):
                covariances[point] += difference * self.factors[row, point]

    def fill_arm_variances(self, variances: Floats) -> None:
        """Write xᵀV⁻¹x for each arm."""
        fill(variances, 0.0)
        for row in range(len(self.factors)):
            for arm in range(len(variances)):
                variances[arm] += self.factors[row, arm] * self.factors[row, arm]

    def fill_predictions(self, means: Floats, predictions: Floats) -> None:
        """Write each point's least-squares prediction, with the weights of the latest `factorize`."""
        fill(predictions, 0.0)
        for row in range(len(self.factors)):
            coefficient = 0.0
            for arm in range(len(means)):  # Fitting the residuals is stable even if the rows are inexact.
                residual = means[arm] - predictions[arm]
                coefficient += self.weighted_precisions[arm] * self.factors[row, arm] * residual
            for point in range(len(predictions)):
                predictions[point] += coefficient * self.factors[row, point]

    def add_pull(self, arm: int, reward: float, predictions: Floats, covariances: Floats) -> None:
        """Update `factors` and `predictions` by Potter's square-root formula. `covariances` is scratch."""
        self.fill_covariances(arm, self.origin, covariances)
        precision = self.precisions[arm]
        growth = 1 + precision * covariances[arm]
        gain = precision * (reward - predictions[arm]) / growth
        for point in range(len(predictions)):
            predictions[point] += gain * covariances[point]
        shrinkage = precision / (growth + np.sqrt(growth))
        for row in range(len(self.factors)):
            coefficient = shrinkage * self.factors[row, arm]
            for point in range(len(predictions)):
                self.factors[row, point] -= coefficient * covariances[point]
