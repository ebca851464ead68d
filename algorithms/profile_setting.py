"""The setting of free means in a family whose arms have a shape, which the history estimates."""

from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..bounds import TopM
from ..bounds.array_types import Floats, Integers
from ..bounds.families.profile import ProfileFamily
from ..bounds.jit import part
from ..bounds.jit.array_ops import copy_into, fill
from ..bounds.oracle.generic_oracle import GAP_TOLERANCE, create_generic_oracle
from ..bounds.oracle.profile_solver import create_profile_kernel
from ..bounds.queries import CompiledQuery
from ..bounds.solvers.workspace import Workspace, allocate_workspace
from .components.weight_oracle import FreeWeightOracle
from .history import FreeHistory, ProfileHistory, allocate_statistics
from .setting import FreeSetting

# Until an arm's count has grown by this factor, its estimate moves by about a fifth of its standard error.
_REFRESH_FACTOR = 1 + 1 / 32


@part
class LazyWeightOracle(NamedTuple):
    """Caches the oracle weights until their answer is wrong or some arm's count has grown by 3%."""

    oracle: FreeWeightOracle
    weights: Floats  # those of `oracle`
    answer: Integers
    refresh_counts: Floats

    def reset(self) -> None:
        self.oracle.reset()
        fill(self.refresh_counts, 0.0)

    def load_optimal_weights(self, history: FreeHistory, answer: Integers) -> None:
        is_stale = False
        for arm in range(len(self.weights)):
            is_stale |= history.counts[arm] >= self.refresh_counts[arm]
        if is_stale or not self.oracle.query.is_correct(history.means, self.answer):
            self.oracle.load_optimal_weights(history, self.answer)
            for arm in range(len(self.weights)):
                self.refresh_counts[arm] = _REFRESH_FACTOR * history.counts[arm]
        copy_into(answer, self.answer)


@dataclass(frozen=True, eq=False, kw_only=True)
class ProfileSetting(FreeSetting):
    """`family` holds none of the true shapes."""

    family: ProfileFamily  # pyright: ignore[reportIncompatibleVariableOverride]
    query: CompiledQuery

    def create_history(self) -> ProfileHistory:  # pyright: ignore[reportIncompatibleMethodOverride]
        statistics = allocate_statistics(self.n_arms, len(self.encode_answer(0)))
        estimator = self.family.create_estimator(statistics["counts"], statistics["means"])
        return ProfileHistory(family=estimator, **statistics)

    def create_weight_oracle(self) -> LazyWeightOracle:  # pyright: ignore[reportIncompatibleMethodOverride]
        oracle = super().create_weight_oracle()
        return LazyWeightOracle(
            oracle=oracle,
            weights=oracle.weights,
            answer=self.encode_answer(0),
            refresh_counts=np.zeros(self.n_arms),
        )

    def create_confidence_region(self) -> NoReturn:
        self.check_one_parameter("StickyTrackAndStop")

    def check_one_parameter(self, user: str) -> NoReturn:
        raise ValueError(
            f"{user} needs a family in which the mean determines the distribution, but the family is "
            f"{self.family.name}: use TrackAndStop, a top-two rule, FrankWolfe or IDS, with the default stop"
        )

    def includes_truth(self) -> bool:
        return self.truth is None or self.family.includes_family(self.truth.family)

    def _create_query_kernel(self, *, needs_oracle: bool) -> tuple[Any, Workspace]:
        kernel = create_profile_kernel(self.query, GAP_TOLERANCE)
        if needs_oracle and isinstance(self.query, TopM):
            kernel = create_generic_oracle(kernel, self.n_arms)
        return kernel, allocate_workspace(kernel.get_capacity(self.n_arms), self.n_arms)
