"""The optimization problem in one context, and the limits on its size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.oracle.state_tables import StateTables
from ...bounds.queries import Query
from ..setting import LatentSetting
from .outcomes import check_family

MAX_STATE_COUNT = 7  # The table has a dimension for each state but one.
MIN_DELTA = 1e-12
MAX_EXPECTED_PULLS = 2000  # T* ln(1/δ). Beyond this, interpolation adds more information than a pull.


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimize the mean stopping time under `prior`, with an error of at most δ in each of `states`."""

    tables: StateTables
    query: Query
    log_inverse_delta: float

    def __post_init__(self) -> None:
        check_family(self.tables.family, self.parameters)
        if len(self.states) > MAX_STATE_COUNT:
            raise ValueError(
                f"the model is too large for the optimal strategy's table: {len(self.states)} states are "
                f"possible in one context, and the limit is {MAX_STATE_COUNT}"
            )
        if self.log_inverse_delta > -np.log(MIN_DELTA):
            raise ValueError(
                f"the optimal strategy needs δ ≥ {MIN_DELTA:g}, but ln δ is {-self.log_inverse_delta:g}"
            )
        if (pull_count := self.characteristic_times.max() * self.log_inverse_delta) > MAX_EXPECTED_PULLS:
            raise ValueError(
                f"the model is too large for the optimal strategy's table: T* ln(1/δ) is {pull_count:.4g} in "
                f"state {self.states[self.characteristic_times.argmax()]}, and the limit is "
                f"{MAX_EXPECTED_PULLS:,}"
            )

    @property
    def delta(self) -> float:
        return float(np.exp(-self.log_inverse_delta))

    @cached_property
    def states(self) -> Integers:
        """The model's index of each state that the context allows. The other arrays cover only these."""
        return np.flatnonzero(self.tables.possible)

    @cached_property
    def parameters(self) -> Floats:
        """[state, arm, parameter]"""
        return self.tables.parameters[self.states]

    @cached_property
    def arms(self) -> Integers:
        """The arms whose rewards differ between states, or arm 0 if there are none."""
        arms = np.flatnonzero(np.ptp(self.parameters, axis=0).any(axis=1))
        return arms if len(arms) else np.zeros(1, np.int64)

    @cached_property
    def prior(self) -> Floats:
        log_prior = self.tables.log_prior[self.states]
        weights = np.exp(log_prior - log_prior.max())
        return weights / weights.sum()

    @cached_property
    def answers(self) -> Integers:
        """One column of `tables.correct` for each distinct set of states in which an answer is correct."""
        return np.sort(np.unique(self.tables.correct[self.states], axis=1, return_index=True)[1])

    @cached_property
    def is_wrong(self) -> Booleans:
        """[answer, state]"""
        return np.ascontiguousarray(~self.tables.correct[np.ix_(self.states, self.answers)].T)

    @cached_property
    def characteristic_times(self) -> Floats:
        return self.tables.oracle_table.times[self.states].min(axis=1)

    @property
    def nat_cost(self) -> float:
        """About the largest cost of one nat. Divided by λ, it is a wrong state's posterior at the stop."""
        return float((self.prior * self.characteristic_times).max() + 1)

    def create_setting(self) -> LatentSetting:
        """Return the setting in which a strategy for this problem runs."""
        return LatentSetting(
            family=self.tables.family,
            query=self.query,
            n_arms=self.parameters.shape[1],
            log_inverse_deltas=np.array([self.log_inverse_delta]),
            truth=None,
            tables=self.tables,
        )


def create_problem_key(tables: StateTables, log_inverse_delta: float) -> tuple[object, ...]:
    """Return a hashable value that is equal for equal problems."""
    arrays = tables.parameters, tables.correct, tables.log_prior
    return tables.family, float(log_inverse_delta), *(array.tobytes() for array in arrays)
