"""The generalized likelihood ratio stop, for every model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into
from ...bounds.jit.decorators import register_function
from ...bounds.jit.user_function import UserFunction
from ...bounds.validation import validate_choice, validate_float
from ..components.pieces import Pieces
from ..history import NO_ANSWER, History
from ..setting import LatentSetting, Setting
from ..user_code.binding import get_function_name, is_compiled
from .base import Stop, StopKernel, apply_rounding_margin
from .thresholds import FREE_THRESHOLDS, TimeTerm, select_threshold
from .user_defined import CallbackThreshold, ThresholdFunction, bind_threshold


@register_function
def find_best_answer(self: Any, history: Any, min_statistic: float) -> tuple[int, float]:
    """Return the row of `pieces.answers` whose statistic is largest, if that exceeds `min_statistic`."""
    best_row = NO_ANSWER
    for row in range(self.pieces.list_answers(history)):
        answer = self.pieces.answers[row]
        statistic = np.inf
        for piece in range(self.pieces.prepare(history, answer, history.counts)):
            statistic = min(statistic, self.pieces.compute_log_ratio(history, answer, piece))
            if statistic <= min_statistic:
                break
        else:
            best_row, min_statistic = row, statistic
    return best_row, min_statistic


@register_function
def compute_statistic(self: Any, history: History) -> float:
    return self.find_best_answer(history, 0.0)[1]


@part
class GLRStopKernel(NamedTuple):
    """The threshold is `delta_terms[delta_index]` plus the time term, which never decreases."""

    delta_terms: Floats
    time_term: TimeTerm
    pieces: Pieces
    cached_time_term: Floats

    find_best_answer = find_best_answer
    compute_statistic = compute_statistic

    def start(self, history: History) -> None:
        self.cached_time_term[0] = 0.0

    def should_stop(self, history: History, delta_index: int, answer: Integers) -> bool:
        row, statistic = self.find_best_answer(
            history, self.delta_terms[delta_index] + self.cached_time_term[0]
        )
        if row == NO_ANSWER:
            return False
        self.cached_time_term[0] = self.time_term.evaluate(max(history.t, 1), history.counts)
        copy_into(answer, self.pieces.answers[row])
        return statistic > self.delta_terms[delta_index] + self.cached_time_term[0]


@part
class UserThresholdStopKernel(NamedTuple):
    """A user's threshold may decrease, so it is evaluated at every step."""

    threshold: CallbackThreshold
    scale: float
    pieces: Pieces

    find_best_answer = find_best_answer
    compute_statistic = compute_statistic

    def start(self, history: History) -> None:
        self.threshold.function.start_run()

    def should_stop(self, history: History, delta_index: int, answer: Integers) -> bool:
        threshold = self.scale * self.threshold.evaluate_now()
        row, statistic = self.find_best_answer(history, threshold)
        if row == NO_ANSWER:
            return False
        copy_into(answer, self.pieces.answers[row])
        return statistic > threshold


@dataclass(frozen=True)
class GLRStop(Stop):
    """Stop when the best fit where some answer is correct exceeds the best fit elsewhere by a threshold.

    Parameters
    ----------
    threshold : {"bernoulli", "gaussian", "subset", "mixture", "heuristic", "bare"} or callable, optional
        By default, one that is proven for the model and the query. The last two are not proven, and are
        the only names that a latent model takes. A function ``(t, counts, log_inverse_delta) -> float``, in
        Python or compiled with `numba.njit`, serves every model and is never reported as proven.
    scale : float, default 1.0
        Multiplies the threshold. Below 1, the stop is not proven.
    """

    threshold: str | ThresholdFunction | None = None
    scale: float = 1.0

    name = "glr"

    def __post_init__(self) -> None:
        if not callable(self.threshold):
            validate_choice("threshold", self.threshold, (None, *FREE_THRESHOLDS))
        if not validate_float("scale", self.scale) > 0:
            raise ValueError(f"scale is {self.scale!r}, but must be positive")

    def __repr__(self) -> str:
        threshold = get_function_name(self.threshold) if callable(self.threshold) else repr(self.threshold)
        return f"{type(self).__name__}(threshold={threshold}, scale={self.scale!r})"

    def __getstate__(self) -> dict[str, Any]:
        if callable(self.threshold) and is_compiled(self.threshold):
            return vars(self) | {"threshold": UserFunction(self.threshold).create_dispatcher()}
        return vars(self)

    @property
    def interpreted(self) -> bool:
        return callable(self.threshold) and not is_compiled(self.threshold)

    @property
    def depends_on_delta(self) -> bool:
        return callable(self.threshold)

    def bind(self, setting: Setting, history: History, last_pull: Floats) -> StopKernel:
        if not callable(self.threshold):
            return self.kernel(setting)
        scale = float(self.scale)
        return UserThresholdStopKernel(
            threshold=bind_threshold(self.threshold, setting, history),
            scale=apply_rounding_margin(scale) if isinstance(setting, LatentSetting) else scale,
            pieces=setting.create_pieces(),
        )

    def kernel(self, setting: Setting) -> GLRStopKernel:
        if callable(self.threshold):
            raise TypeError(f"the kernel of {self!r} belongs to one loop: call bind")
        threshold = select_threshold(self.threshold, setting)
        delta_terms = [
            threshold.compute_delta_term(value, setting) for value in setting.log_inverse_deltas.tolist()
        ]
        return GLRStopKernel(
            delta_terms=float(self.scale) * np.array(delta_terms),
            time_term=threshold.time_term._replace(scale=float(self.scale)),
            pieces=setting.create_pieces(),
            cached_time_term=np.zeros(1),
        )

    def describe(self, setting: Setting) -> str:
        if callable(self.threshold):
            formula = get_function_name(self.threshold)
        else:
            formula = select_threshold(self.threshold, setting).formula
        return f"GLR, threshold {formula if self.scale == 1 else f'{self.scale:g} × ({formula})'}"

    def is_proven(self, setting: Setting) -> bool:
        if callable(self.threshold):
            return False
        return self.scale >= 1 and select_threshold(self.threshold, setting).is_proven(setting)
