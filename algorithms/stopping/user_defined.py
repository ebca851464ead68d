"""Users' own stops and thresholds, in plain Python or compiled. The loop calls them by address."""

import numbers
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.array_ops import copy_into
from ...bounds.jit.callback import Callback, create_python_callback
from ...bounds.jit.read_only import view_read_only
from ...bounds.jit.serialization import HEADER_SIZE, deserialize_value, serialize_value
from ...bounds.jit.user_function import UserFunction, require_real
from ..history import NO_ANSWER, History
from ..setting import Setting
from ..user_code.answers import create_memo_table
from ..user_code.binding import (
    BoundFunction,
    bind_compiled_function,
    bind_python_function,
    get_function_name,
    is_compiled,
)
from ..user_code.user_history import create_user_history
from .base import Stop

type StopFunction = Callable[[Any, float], Hashable | np.ndarray | None]
type ThresholdFunction = Callable[[int, Floats, float], float]


class StopObject(Protocol):
    def should_stop(self, history: Any, log_inverse_delta: float, /) -> Hashable | np.ndarray | None: ...


type StopLike = Stop | StopFunction | StopObject

_MIN_QUOTED_LENGTH = 32  # of an invalid string or sequence, in an error message


@part
class CallbackStopKernel(NamedTuple):
    function: BoundFunction
    answer: Integers

    def start(self, history: History) -> None:
        self.function.start_run()

    def should_stop(self, history: History, delta_index: int, answer: Integers) -> bool:
        self.answer[0] = NO_ANSWER
        self.function.callback.call()
        if self.answer[0] == NO_ANSWER:
            return False
        copy_into(answer, self.answer)
        return True

    def compute_statistic(self, history: History) -> float:
        return np.nan


class UserStop(Stop):
    """A function `(history, log_inverse_delta) -> answer or None`, or an object with such a `should_stop`."""

    def __init__(self, stop: Any) -> None:
        self.stop = UserFunction(stop) if is_compiled(stop) else stop

    def __repr__(self) -> str:
        return get_function_name(self.stop)

    @property
    def interpreted(self) -> bool:
        return not isinstance(self.stop, UserFunction)

    @property
    def depends_on_delta(self) -> bool:
        return True  # It may have state, or stop earlier for a smaller δ.

    def kernel(self, setting: Setting) -> NoReturn:
        raise TypeError(f"the kernel of {self!r} belongs to one loop: call bind")

    def bind(self, setting: Setting, history: History, last_pull: Floats) -> CallbackStopKernel:
        user_history = create_user_history(setting, history, last_pull, has_delta=True)
        codec = user_history._codec
        log_inverse_delta = user_history.log_inverse_delta
        answer = np.zeros(len(history.tracked), np.int64)

        def encode_answer(value: object) -> Integers:
            if (code := codec.encode_answer(value, is_compiled=not self.interpreted)) is None:
                raise ValueError(
                    f"the stop {self!r} returned {value!r} after {history.t} pulls, but it must return None "
                    f"to continue, or one of the answers of {setting.query}: {codec.describe_answers()}"
                )
            return code

        def call_stop(should_stop: StopFunction) -> None:
            if (value := should_stop(user_history, log_inverse_delta)) is not None:
                answer[:] = encode_answer(value)

        if self.interpreted:
            function = bind_python_function(self.stop, "should_stop", call_stop, user_history)
            return CallbackStopKernel(function=function, answer=answer)
        serialized = np.zeros(HEADER_SIZE + max(codec.max_length, _MIN_QUOTED_LENGTH), np.int64)
        codes = create_memo_table(lambda key: encode_answer(deserialize_value(key)), serialized, len(answer))
        usage = (
            "A compiled stop takes (history, log_inverse_delta), does not write to history, "
            "and returns an answer or None"
        )
        arguments = user_history, log_inverse_delta, codes, answer
        callback = self.stop.bind(_create_stop_adapter, arguments, usage)
        return CallbackStopKernel(function=bind_compiled_function(callback, user_history), answer=answer)


def _create_stop_adapter(function: StopFunction) -> Callable[[Any], None]:
    def call_stop(arguments: Any) -> None:
        value = function(arguments[0], arguments[1])
        if value is not None:  # Unpacking only here avoids counting references at each step.
            _, _, codes, answer = arguments
            serialize_value(codes.key, value)
            copy_into(answer, codes.values[codes.find_slot()])

    return call_stop


def resolve_stop(stop: Any) -> Stop:
    """Return `stop` as a `Stop`, wrapping a user's function or object."""
    if isinstance(stop, Stop):
        return stop
    if isinstance(stop, type):
        raise ValueError(f"stop is the class {stop.__name__}: pass an instance, {stop.__name__}()")
    if not callable(getattr(stop, "should_stop", stop)):
        raise ValueError(
            "stop must be a stopping rule such as GLRStop(), or a function (history, log_inverse_delta), "
            f"but is {stop!r}"
        )
    return UserStop(stop)


@part
class CallbackThreshold(NamedTuple):
    function: BoundFunction
    value: Floats
    nan_callback: Callback  # raises a ValueError

    def evaluate_now(self) -> float:
        self.function.callback.call()
        if np.isnan(self.value[0]):
            self.nan_callback.call()
        return self.value[0]


def bind_threshold(threshold: ThresholdFunction, setting: Setting, history: History) -> CallbackThreshold:
    """Return a user's threshold as a function of the loop's `history`, at the setting's only δ."""
    step_count, counts = view_read_only(history.step_count), view_read_only(history.counts)
    log_inverse_delta = setting.log_inverse_deltas.item()
    result = np.zeros(1)

    def reject_value(value: object) -> NoReturn:
        raise ValueError(
            f"the threshold {get_function_name(threshold)} returned {value!r}, which is not a number, for "
            f"t={max(step_count[0], 1)}, counts={counts} and log_inverse_delta={log_inverse_delta:.6g}"
        )

    def call_threshold(function: ThresholdFunction) -> None:
        value = function(max(int(step_count[0]), 1), counts, log_inverse_delta)
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            reject_value(value)
        result[0] = value

    if is_compiled(threshold):
        usage = "A compiled threshold takes (t, counts, log_inverse_delta), and returns a number"
        arguments = step_count, counts, log_inverse_delta, result
        callback = UserFunction(threshold).bind(_create_threshold_adapter, arguments, usage)
        function = bind_compiled_function(callback, None)
    else:
        function = bind_python_function(threshold, "__call__", call_threshold, None)
    nan_callback = create_python_callback(lambda: reject_value(np.nan))
    return CallbackThreshold(function=function, value=result, nan_callback=nan_callback)


def _create_threshold_adapter(function: ThresholdFunction) -> Callable[[Any], None]:
    def call_threshold(arguments: Any) -> None:
        step_count, counts, log_inverse_delta, result = arguments
        result[0] = require_real(function(max(step_count[0], 1), counts, log_inverse_delta))

    return call_threshold
