"""A strategy's inputs before its first pull, and the compiled components for each kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..bounds import Family, OneParameterFamily, Query
from ..bounds.array_types import Floats, Integers
from ..bounds.families.state_family import StateFamily
from ..bounds.jit.read_only import view_read_only
from ..bounds.models.base import Instance
from ..bounds.oracle.generic_oracle import create_generic_oracle
from ..bounds.oracle.state_tables import StateTables
from ..bounds.queries import CompiledQuery
from ..bounds.queries.custom import ListedQuery
from ..bounds.solvers.workspace import Workspace, allocate_workspace
from .components.confidence_region import ConfidenceRegion, FreeConfidenceRegion, LatentConfidenceRegion
from .components.pieces import FreePieces, LatentPieces, Pieces
from .components.user_query import create_user_query_kernel
from .components.weight_oracle import (
    FreeWeightOracle,
    LatentWeightOracle,
    WeightOracle,
    create_latent_weight_oracle,
)
from .history import NO_ANSWER, FreeHistory, History, LatentHistory, allocate_statistics

_MAX_ORDERED_ANSWERS = 200_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting(ABC):
    """The argument of a rule's or a stop's `kernel` method. Each `create_` method returns new memory.

    Attributes
    ----------
    family : Family
        The family that the algorithm assumes.
    query : Query
        The question to answer.
    n_arms : int
        The number of arms.
    log_inverse_deltas : ndarray
        Each ln(1/δ) that one trajectory serves, in ascending order.
    truth : Instance or None
        The true instance, if it is known. Only an oracle baseline may read it.
    """

    family: Family
    query: Query
    n_arms: int
    log_inverse_deltas: Floats
    truth: Instance | None

    @property
    def n_items(self) -> int:
        """The number of items that the query compares, which are the arms unless the model is linear."""
        return self.n_arms

    @property
    def states(self) -> StateTables:
        """The latent model's tables."""
        raise ValueError(
            "this rule or stop needs a LatentModel, but there are no states: "
            "the model is a Bandit or a LinearBandit, or the sampling rule is one that ignores latent states"
        )

    @property
    def log_prior(self) -> Floats:
        """ln p(s | x) up to a constant, which is empty with free means."""
        return np.zeros(0)

    @property
    def interpreted(self) -> bool:
        """Whether steps may call a query in Python."""
        return False

    @abstractmethod
    def create_history(self) -> History: ...

    @abstractmethod
    def create_pieces(self) -> Pieces:
        """Return the pieces of any answer's alternative at the current estimate."""

    @abstractmethod
    def create_weight_oracle(self) -> WeightOracle:
        """Return the oracle weights at the current estimate."""

    @abstractmethod
    def create_confidence_region(self) -> ConfidenceRegion: ...

    @abstractmethod
    def order_answers(self, first_answers: Iterable[int]) -> Integers:
        """Return all encoded answers, a row each, starting with those whose indices are given."""

    @abstractmethod
    def _decode_valid_answers(self, codes: Integers) -> np.ndarray: ...

    def encode_answer(self, index: int) -> Integers:
        """Return the encoding of the query's answer with this index."""
        return self.query.encode_answer(index, self.n_items)

    def decode_answers(self, codes: Integers) -> np.ndarray:
        """Return the query's index of each encoded answer on the last axis, or −1 for NO_ANSWER."""
        is_valid = codes[..., 0] != NO_ANSWER
        dtype = np.int64 if self.query.count_answers(self.n_items) < 2**63 else object
        if is_valid.all():
            return self._decode_valid_answers(codes).astype(dtype, copy=False)
        indices = np.full(is_valid.shape, NO_ANSWER, dtype)
        indices[is_valid] = self._decode_valid_answers(codes[is_valid])
        return indices

    def check_one_parameter(self, user: str) -> None:  # noqa: B027
        """Raise a ValueError that names the rule or stop `user` if the arms have shapes to estimate."""

    def includes_truth(self) -> bool:
        """Return whether the assumed model contains the true instance, if that is known."""
        return self.truth is None or self.family == self.truth.family

    def check_resolution(self, pull_counts: Floats) -> None:
        """Raise a ValueError if doubles cannot simulate this many pulls of the true arms accurately."""
        assert self.truth is not None
        self.truth.family.check_resolution(self.truth.means, pull_counts)

    def list_inputs(self) -> tuple[object, ...]:
        """Return everything that determines a run, for a cache key."""
        truth = self.truth and (
            self.truth.family,
            np.array(self.truth.means),
            getattr(self.truth, "state", None),
        )
        return self.family, self.query, self.log_inverse_deltas, truth


@dataclass(frozen=True, eq=False, kw_only=True)
class QueryEncodedSetting(Setting):
    """In compiled code, an answer has the query's own encoding."""

    def order_answers(self, first_answers: Iterable[int]) -> Integers:
        if (count := self.query.count_answers(self.n_items)) > _MAX_ORDERED_ANSWERS:
            raise ValueError(
                f"this rule puts all answers in order, and the limit is {_MAX_ORDERED_ANSWERS:,}, but "
                f"{self.query} has more: use TrackAndStop"
            )
        indices = dict.fromkeys([*first_answers, *range(count)])
        return np.array([self.query.encode_answer(index, self.n_items) for index in indices])

    def _decode_valid_answers(self, codes: Integers) -> np.ndarray:
        return self.query.decode_answers(codes)


@dataclass(frozen=True, eq=False, kw_only=True)
class FreeSetting(QueryEncodedSetting):
    family: OneParameterFamily

    @property
    def interpreted(self) -> bool:
        if isinstance(self.query, ListedQuery):
            return self.query.interpreted
        return not isinstance(self.query, CompiledQuery)

    def create_history(self) -> FreeHistory:
        statistics = allocate_statistics(self.n_arms, len(self.query.encode_answer(0, self.n_arms)))
        return FreeHistory(family=view_read_only(self.family.kernel), **statistics)

    def create_pieces(self) -> FreePieces:
        query, workspace = self._create_query_kernel(needs_oracle=False)
        return FreePieces(
            query=query, answers=workspace.answers, points=workspace.mixture, scratch=workspace.scratch
        )

    def create_weight_oracle(self) -> FreeWeightOracle:
        query, workspace = self._create_query_kernel(needs_oracle=True)
        return FreeWeightOracle(query=query, workspace=workspace, weights=workspace.weights)

    def create_confidence_region(self) -> FreeConfidenceRegion:
        query, workspace = self._create_query_kernel(needs_oracle=True)
        vertex = np.zeros(self.n_arms)
        return FreeConfidenceRegion(
            query=query, workspace=workspace, vertex=vertex, read_only_vertex=view_read_only(vertex)
        )

    def _create_query_kernel(self, *, needs_oracle: bool) -> tuple[Any, Workspace]:
        if isinstance(self.query, CompiledQuery):
            kernel = self.query.kernel
        else:
            kernel = create_user_query_kernel(self.query, self.family, self.n_arms)
        if needs_oracle and not hasattr(kernel, "solve"):
            kernel = create_generic_oracle(kernel, self.n_arms)
        return kernel, allocate_workspace(kernel.get_capacity(self.n_arms), self.n_arms)


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentSetting(Setting):
    """In compiled code, an answer is encoded as its column of `states.correct`."""

    tables: StateTables

    @property
    def states(self) -> StateTables:
        return self.tables

    @property
    def log_prior(self) -> Floats:
        return self.states.log_prior

    def create_history(self) -> LatentHistory:
        states = self.states
        return LatentHistory(
            family=view_read_only(self.family.kernel),
            **allocate_statistics(self.n_arms, 1),
            state_means=view_read_only(np.ascontiguousarray(states.means)),
            state_parameters=states.parameters,
            likelihood_terms=states.likelihood_terms,
            correct=states.correct,
            log_likelihood=np.zeros(len(states)),
            log_prior=np.zeros(len(states)),
            log_posterior=np.zeros(len(states)),
            likeliest_state=np.zeros(1, np.int64),
            most_probable_state=np.zeros(1, np.int64),
        )

    def create_pieces(self) -> LatentPieces:
        return LatentPieces(
            correct=self.states.correct_by_answer,
            preferred_answers=self.states.preferred_answers,
            answers=np.zeros((len(self.states.answers), 1), np.int64),
        )

    def create_weight_oracle(self) -> LatentWeightOracle:
        return create_latent_weight_oracle(self.states)

    def create_confidence_region(self) -> LatentConfidenceRegion:
        return LatentConfidenceRegion(self.states.is_oracle_answer)

    def order_answers(self, first_answers: Iterable[int]) -> Integers:
        columns = {answer: column for column, answer in enumerate(self.states.answers.tolist())}
        return np.array(
            [[columns[answer]] for answer in dict.fromkeys([*first_answers, *columns]) if answer in columns]
        )

    def _decode_valid_answers(self, codes: Integers) -> np.ndarray:
        columns = codes[..., 0]
        return np.where(columns >= 0, self.states.answers[np.maximum(columns, 0)], NO_ANSWER - 1 - columns)

    def encode_answer(self, index: int) -> Integers:
        """An answer that is correct in no state has no column, so its code lies below NO_ANSWER."""
        if len(columns := np.flatnonzero(self.states.answers == index)):
            return columns
        if (code := NO_ANSWER - 1 - index) < np.iinfo(np.int64).min:
            answer = self.query.answers(self.n_arms)[index]
            raise ValueError(f"the answer {answer} is correct in no state, and its index exceeds 64 bits")
        return np.array([code])

    def find_true_state(self) -> int | None:
        """Return a possible state that has the true distributions, or else one that has the true means."""
        assert self.truth is not None
        has_true_means = (self.states.means == self.truth.means).all(axis=1) & self.states.possible
        matches = np.flatnonzero(has_true_means).tolist()
        return max(matches, key=self._has_true_distributions, default=None)

    def _has_true_distributions(self, state: int) -> bool:
        assert self.truth is not None
        if isinstance(self.family, StateFamily):
            is_comparable = self.family.has_same_parameterization(self.truth.family)
        else:
            is_comparable = self.family == self.truth.family
        return is_comparable and np.array_equal(self.states.parameters[state], self.truth.parameters)

    def includes_truth(self) -> bool:
        if self.truth is None:
            return True
        state = self.find_true_state()
        return state is not None and self._has_true_distributions(state)

    def check_resolution(self, pull_counts: Floats) -> None:
        super().check_resolution(np.minimum(pull_counts, 1))  # Likelihoods use rewards, not sample means.

    def list_inputs(self) -> tuple[object, ...]:
        return *super().list_inputs(), self.states.means, self.log_prior, self.states.context_log_likelihood
