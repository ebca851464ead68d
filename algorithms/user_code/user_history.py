"""The `history` that a user's function receives. Each method runs both in Python and compiled."""

from typing import Any, NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.jit.callback import call_lazily
from ...bounds.jit.decorators import register_allocating_subroutine
from ...bounds.jit.read_only import view_read_only
from ...bounds.jit.reference import Reference
from ...bounds.jit.user_function import require_integer
from ..history import History
from ..setting import Setting
from . import statistics
from .answers import AnswerCodec, AnswerFormat, MemoTable, create_memo_table
from .statistics import Buffers, Handles


class Alternative(NamedTuple):
    """The closest point of one piece of the alternative to the empirical answer.

    Attributes
    ----------
    piece : int
        The piece's index. If no piece has a finite cost it is −1, and the arrays are NaN.
    cost : float
        The piece's cost.
    means : ndarray
        Each arm's mean at the point.
    divergences : ndarray
        Each arm's divergence from the estimate to the point, which is the cost's gradient in the weights.
    """

    piece: int
    cost: float
    means: Floats
    divergences: Floats


class _Contents(NamedTuple):
    observed: History
    last_pull: Floats
    declared_log_inverse_delta: float  # or NaN
    buffers: Buffers
    handles: Handles
    decoded_answers: MemoTable
    answer_strings: np.ndarray | None


class UserHistory(Reference):
    """What a user's rule or stop has observed, and statistics of it that are computed on demand.

    Its arrays are read-only and change with each pull. Its methods return new arrays.

    Attributes
    ----------
    t : int
        The number of pulls so far.
    counts, sums, means : ndarray
        Each arm's number of pulls, total reward and sample mean.
    family : tuple
        ``family.divergence(arm, mean, other)`` is the divergence of one arm.
    state_means, correct : ndarray
        On a latent model: the means by state and arm, and flags by state and answer.
    log_likelihood, log_posterior : ndarray
        On a latent model: for each state, up to a constant.
    likeliest, most_probable : int
        On a latent model: the states that maximize those two.
    """

    counts: Floats
    _observed: History
    _last_pull: Floats
    _declared_log_inverse_delta: float
    _buffers: Buffers
    _handles: Handles
    _decoded_answers: MemoTable
    _answer_strings: np.ndarray
    _codec: AnswerCodec

    @property
    def t(self) -> int:
        return self._observed.step_count[0]

    @property
    def initial_pull_count(self) -> int:
        return self._observed.initial_pull_count

    @property
    def likeliest(self) -> int:
        return self._observed.likeliest  # pyright: ignore[reportAttributeAccessIssue]

    @property
    def most_probable(self) -> int:
        return self._observed.most_probable  # pyright: ignore[reportAttributeAccessIssue]

    @property
    def last_arm(self) -> int:
        """The arm of the latest pull, or −1 before the first."""
        return int(self._last_pull[0])

    @property
    def last_reward(self) -> float:
        """The reward of the latest pull, or NaN before the first."""
        return self._last_pull[1]

    @property
    def log_inverse_delta(self) -> float:
        """ln(1/δ), for a stop, or for a rule that has declared `requires_delta`."""
        if np.isnan(self._declared_log_inverse_delta):
            raise ValueError(
                "the rule read history.log_inverse_delta, but one trajectory serves every delta: "
                "decorate the rule with @requires_delta, so that each delta gets its own"
            )
        return self._declared_log_inverse_delta

    def find_empirical_answer(self) -> Any:
        """Return the answer that the estimate favors, which is the sample means or the likeliest state.

        Returns
        -------
        answer
            One of the query's answers. In compiled code a tuple is an array, and if the query's answers
            have several types, it is an index into them.
        """
        call_lazily(self._handles.answer)
        return self._codec.answers[self._codec.decode_index(self._buffers.answer)]

    def compute_piece_costs(self, weights: Floats | None = None) -> Floats:
        """Return the cost of each piece of the alternative to the empirical answer.

        Parameters
        ----------
        weights : array_like, optional
            A non-negative number for each arm. The cost is the least Σ weights·d(estimate, λ) over λ in the
            piece. Without weights it is the log-likelihood ratio, whose minimum `GLRStop` tests.

        Returns
        -------
        ndarray
            On a latent model each state is a piece, of infinite cost if the answer is correct in it.
        """
        self._prepare_pieces(weights)
        integers = self._buffers.integers
        integers[statistics.COSTS_ADDRESS] = 0
        call_lazily(self._handles.costs)
        costs = np.empty(integers[statistics.PIECE_COUNT])
        integers[statistics.COSTS_ADDRESS] = costs.ctypes.data
        call_lazily(self._handles.costs)
        return costs

    def find_closest_alternative(
        self, weights: Floats | None = None, piece: int | None = None
    ) -> Alternative:
        """Return the point of the alternative to the empirical answer that has the least cost.

        Parameters
        ----------
        weights : array_like, optional
            As in `compute_piece_costs`.
        piece : int, optional
            The index of the only piece to search.

        Returns
        -------
        Alternative
            The fields `piece`, `cost`, `means` and `divergences`.
        """
        self._prepare_pieces(weights)
        integers, vectors = self._buffers.integers, self._buffers.vectors
        integers[statistics.PIECE] = statistics.CLOSEST_PIECE
        if piece is not None:
            if piece < 0 or piece != int(piece):
                raise ValueError("piece must be an index of the array that compute_piece_costs returns")
            integers[statistics.PIECE] = require_integer(piece)
        call_lazily(self._handles.alternative)
        return Alternative(
            int(integers[statistics.PIECE]),
            self._buffers.floats[statistics.COST],
            vectors[statistics.MEANS].copy(),
            vectors[statistics.DIVERGENCES].copy(),
        )

    def compute_oracle_weights(self) -> Floats:
        """Return the oracle weights w* of the estimate, as `TrackAndStop` computes them.

        Returns
        -------
        ndarray
            They sum to 1, and are uniform if T* of the estimate is 0 or infinite.
        """
        call_lazily(self._handles.oracle)
        return self._buffers.vectors[statistics.ORACLE_WEIGHTS].copy()

    def compute_confidence_bounds(self, radius: float) -> tuple[Floats, Floats]:
        """Return the range of each arm's mean over the models whose log-likelihood ratio is at most `radius`.

        Parameters
        ----------
        radius : float
            With free means, the bounds are the extreme values q with N·d(sample mean, q) ≤ `radius`.

        Returns
        -------
        lower, upper : ndarray
            The bounds of each arm.
        """
        if not 0 <= radius < np.inf:
            raise ValueError("radius must be finite and non-negative")
        self._buffers.floats[statistics.RADIUS] = radius
        call_lazily(self._handles.bounds)
        vectors = self._buffers.vectors
        return vectors[statistics.LOWER].copy(), vectors[statistics.UPPER].copy()

    def _prepare_pieces(self, weights: Floats | None) -> None:
        target = self._buffers.vectors[statistics.WEIGHTS]
        self._buffers.integers[statistics.HAS_WEIGHTS] = weights is not None
        if weights is None:
            _copy_weights(target, self.counts)
        else:
            _copy_weights(target, weights)
        call_lazily(self._handles.answer)

    def _find_answer_slot(self) -> int:
        call_lazily(self._handles.answer)
        return self._decoded_answers.find_slot()


@register_allocating_subroutine
def _copy_weights(target: Floats, weights: Floats) -> None:
    if len(weights) != len(target):
        raise ValueError("weights must have one entry for each arm")
    for arm in range(len(target)):
        if not 0 <= weights[arm] < np.inf:
            raise ValueError("weights must be finite and non-negative")
        target[arm] = weights[arm]


# Compiled code needs one type for the answer, so each format has a class.
class IntegerAnswerHistory(UserHistory):
    def find_empirical_answer_compiled(self) -> int:
        return self._decoded_answers.values[self._find_answer_slot(), 1]


class StringAnswerHistory(UserHistory):
    def find_empirical_answer_compiled(self) -> str:
        return str(self._answer_strings[self._decoded_answers.values[self._find_answer_slot(), 1]])


class ArrayAnswerHistory(UserHistory):
    def find_empirical_answer_compiled(self) -> np.ndarray:
        row = self._decoded_answers.values[self._find_answer_slot()]
        return row[1 : 1 + row[0]].copy()


_HISTORY_CLASSES = {AnswerFormat.STRING: StringAnswerHistory, AnswerFormat.ARRAY: ArrayAnswerHistory}


def create_user_history(
    setting: Setting, history: History, last_pull: Floats, *, has_delta: bool
) -> UserHistory:
    """Return a view of the loop's `history` and `last_pull`, through which neither can be written."""
    codec = AnswerCodec(setting)
    buffers = statistics.allocate_buffers(history)
    contents = _Contents(
        observed=history._make(map(view_read_only, history)),
        last_pull=view_read_only(last_pull),
        declared_log_inverse_delta=setting.log_inverse_deltas.item() if has_delta else np.nan,
        buffers=buffers,
        handles=statistics.create_handles(setting, view_read_only(history), buffers),
        decoded_answers=create_memo_table(
            codec.decode_for_compiled_code, buffers.answer, 1 + codec.max_length
        ),
        answer_strings=np.array(codec.answers) if codec.format is AnswerFormat.STRING else None,
    )
    user_history = _HISTORY_CLASSES.get(codec.format, IntegerAnswerHistory)(contents)
    vars(user_history)["_codec"] = codec
    return user_history
