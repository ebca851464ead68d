"""Sticky Track-and-Stop (Degenne and Koolen, 2019)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into, is_equal
from ...bounds.jit.decorators import register_function
from ...bounds.queries.subset_base import SubsetQuery
from ...bounds.validation import validate_float
from ..components.confidence_region import ConfidenceRegion
from ..components.log_weights import NO_INDEX
from ..components.pieces import Pieces
from ..components.tracking import Tracker, create_tracker
from ..components.weight_oracle import WeightOracle
from ..history import History
from ..setting import QueryEncodedSetting, Setting
from .base import Rule

_PROOF_EXPONENT = 10.0


@register_function
def _precedes(first: Integers, second: Integers) -> bool:
    """Compare two encoded answers lexicographically."""
    for i in range(len(first)):
        if first[i] != second[i]:
            return first[i] < second[i]
    return False


@part
class StickyKernel(NamedTuple):
    """Rows of `order` from `fixed_count` on, if any, take the answers that are correct at the estimate.

    That suffices: an oracle answer of finite time is eventually correct at every estimate.
    """

    order: Integers  # encoded answers
    fixed_count: int
    exponent: float
    log_constant: float
    oracle: WeightOracle
    region: ConfidenceRegion
    pieces: Pieces
    tracker: Tracker

    def start(self, history: History) -> None:
        self.oracle.reset()
        self.region.reset()
        self.tracker.reset(history.initial_pull_count)

    def fill_order(self, history: Any) -> int:
        """Return the number of rows of `order` that are in use."""
        if self.fixed_count == len(self.order):
            return self.fixed_count
        answers = self.pieces.answers
        count = self.pieces.list_answers(history)
        for row in range(count):
            rank = self.fixed_count
            for other in range(count):
                rank += other != row and _precedes(answers[other], answers[row])
            copy_into(self.order[rank], answers[row])
        return self.fixed_count + count

    def choose(self, history: Any, rng: Generator) -> int:
        answer = history.tracked
        self.oracle.load_optimal_weights(history, answer)
        radius = self.log_constant + self.exponent * np.log(max(history.t, 1))
        order = self.order[: self.fill_order(history)]
        row = self.region.find_first_candidate(history, order, answer, radius)
        if row != NO_INDEX and not is_equal(self.order[row], answer):
            copy_into(answer, self.order[row])
            # If all weights are optimal for this answer at the estimate, the loaded oracle weights are kept.
            if self.region.has_positive_rate(history, answer):
                self.oracle.load_weights(history, answer)
        return self.tracker.select_arm(self.oracle.weights, history.counts, history.t)


@dataclass(frozen=True, repr=False)
class StickyTrackAndStop(Rule):
    """Track the first answer, in a fixed order, that is an oracle answer somewhere in Σ N·d(μ̂, μ′) ≤ f(t).

    Here f(t) = ln(constant · t^region). The error is at most δ with any f.

    Parameters
    ----------
    order : sequence of answers, optional
        The answers to try first. The others follow in the query's order.
    region : float or "proof", default 1.0
        "proof" is the exponent 10 of the optimality proof, which can keep a slow answer for very long.
        The default has no such proof.
    constant : float, default 1.0
        1 or more.
    tracking : {"C", "D"}
        As in `TrackAndStop`. The optimality proof is for "C".
    """

    order: Any = None
    region: float | str = 1.0
    constant: float = 1.0
    tracking: str = "C"

    name = "sticky"

    def __post_init__(self) -> None:
        create_tracker(self.tracking, 0)
        if self.exponent < 0 or validate_float("constant", self.constant) < 1:
            raise ValueError(
                'region must be "proof" or an exponent of 0 or more, and constant must be 1 or more'
            )
        if self.order is not None:
            if isinstance(self.order, str) or not np.iterable(self.order):
                raise ValueError(f"order must be a list of answers, but is {self.order!r}")
            object.__setattr__(self, "order", tuple(self.order))

    @property
    def exponent(self) -> float:
        """`region` as a number."""
        return _PROOF_EXPONENT if self.region == "proof" else validate_float("region", self.region)

    def __repr__(self) -> str:
        order = "" if self.order is None else f", order={list(self.order)}"
        exponent = "" if self.exponent == 1 else f"{self.exponent:g} "
        constant = "" if self.constant == 1 else f" + ln {self.constant:g}"
        tracking = "" if self.tracking == "C" else f", tracking={self.tracking!r}"
        return f"StickyTrackAndStop(f = {exponent}ln t{constant}{order}{tracking})"

    def kernel(self, setting: Setting) -> StickyKernel:
        answers = setting.query.answers(setting.n_items)
        for answer in self.order or ():
            if answer not in answers:
                raise ValueError(f"order holds {answer!r}, which is not one of the query's answers")
        first_answers = list(map(answers.index, self.order or ()))
        pieces = setting.create_pieces()
        if isinstance(setting, QueryEncodedSetting) and isinstance(setting.query, SubsetQuery):
            codes = [setting.query.encode_answer(index, setting.n_items) for index in first_answers]
            order = np.vstack([*codes, np.zeros_like(pieces.answers)])
            fixed_count = len(codes)
        else:
            order = setting.order_answers(first_answers)
            fixed_count = len(order)
        return StickyKernel(
            order=order,
            fixed_count=fixed_count,
            pieces=pieces,
            exponent=self.exponent,
            log_constant=float(np.log(self.constant)),
            oracle=setting.create_weight_oracle(),
            region=setting.create_confidence_region(),
            tracker=create_tracker(self.tracking, setting.n_arms),
        )
