"""The setting of a linear model."""

from dataclasses import dataclass

import numpy as np

from ..bounds import Gaussian, LinearBandit
from ..bounds.jit.read_only import view_read_only
from ..bounds.queries import CompiledQuery
from ..bounds.queries.linear_comparisons import LinearComparisons, create_comparisons
from ..bounds.solvers.optimal_design import allocate_program
from .components.linear import LinearConfidenceRegion, LinearPieces, LinearWeightOracle
from .history import LinearHistory, allocate_statistics
from .setting import QueryEncodedSetting, Setting

_WARM_START_COUNT = 17  # a prime, since answers are hashed to slots


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearSetting(QueryEncodedSetting):
    """The estimate is the least-squares θ.

    Attributes
    ----------
    model : LinearBandit
        The assumed features and items. No rule or stop may read its `theta` or its means.
    """

    family: Gaussian
    query: CompiledQuery
    model: LinearBandit

    @property
    def n_items(self) -> int:
        return self.model.n_items

    def create_history(self) -> LinearHistory:
        design = self.model.create_design()
        predictions = np.zeros(design.origin + 1)
        return LinearHistory(
            family=view_read_only(self.family.kernel),
            **allocate_statistics(self.n_arms, len(self.query.encode_answer(0, self.n_items))),
            design=design,
            predictions=predictions,
            item_means=predictions[design.origin - self.n_items : design.origin],
            covariances=np.zeros(len(predictions)),
        )

    def create_comparisons(self) -> LinearComparisons:
        """Return the query's pieces as comparisons of items."""
        return create_comparisons(self.query, self.n_items)

    def create_pieces(self) -> LinearPieces:  # pyright: ignore[reportIncompatibleMethodOverride]
        comparisons = self.create_comparisons()
        return LinearPieces(
            comparisons=comparisons,
            answers=comparisons.answers,
            design=self.model.create_design(),
            uses_counts=np.zeros(1, bool),
            arm_values=np.zeros(self.n_arms),
        )

    def create_weight_oracle(self) -> LinearWeightOracle:  # pyright: ignore[reportIncompatibleMethodOverride]
        comparisons = self.create_comparisons()
        program = allocate_program(self.model.create_design(), comparisons.piece_count, _WARM_START_COUNT)
        return LinearWeightOracle(comparisons=comparisons, program=program, weights=program.weights)

    def create_confidence_region(self) -> LinearConfidenceRegion:  # pyright: ignore[reportIncompatibleMethodOverride]
        return LinearConfidenceRegion(oracle=self.create_weight_oracle(), variances=np.zeros(self.n_arms))

    def includes_truth(self) -> bool:
        truth = self.truth
        return truth is None or (
            super().includes_truth()
            and isinstance(truth, LinearBandit)
            and np.array_equal(truth.features, self.model.features)
            and np.array_equal(truth.item_features, self.model.item_features)
        )

    def list_inputs(self) -> tuple[object, ...]:
        return *super().list_inputs(), self.model.features, self.model.item_features


def require_linear_setting(setting: Setting, user: object) -> LinearSetting:
    """Return `setting`, or raise a ValueError that names the rule or stop `user` if it is not linear."""
    if not isinstance(setting, LinearSetting):
        raise ValueError(
            f"{type(user).__name__} needs a LinearBandit. "
            "Free Gaussian means are LinearBandit(numpy.eye(len(means)), means)"
        )
    return setting
