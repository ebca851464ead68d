"""A stop's current statistic, and the threshold that it must reach."""

import copy

import numpy as np

from ..bounds.array_types import Floats
from ..bounds.jit.decorators import compile_entry_point
from ..bounds.jit.method_dispatch import call_start
from ..bounds.jit.read_only import view_read_only
from .history import History
from .rules.rage import RAGEStop
from .setting import Setting
from .stopping.base import Stop, StopKernel
from .stopping.confidence_interval import ConfidenceIntervalStopKernel
from .stopping.e_value.rule import EValueStopKernel
from .stopping.elimination import EliminationStopKernel
from .stopping.glr import GLRStop, GLRStopKernel
from .stopping.posterior import PosteriorStopKernel
from .stopping.user_defined import UserStop


def compute_evidence(stop: Stop, setting: Setting, history: History) -> float:
    """Return the statistic of `stop`, or NaN if it has none. The run's own kernel is not modified."""
    if isinstance(stop, UserStop | RAGEStop):
        return np.nan
    if history.t < history.initial_pull_count:
        return 0.0
    return float(_compute_statistic(stop.bind(setting, history, np.zeros(2)), history))


def compute_thresholds(stop: Stop, setting: Setting, history: History) -> Floats:
    """Return the current threshold of `stop` for each δ, or NaN if it has none."""
    t = max(int(history.t), 1)
    counts = np.maximum(history.counts, min(history.initial_pull_count, 1))
    log_inverse_deltas = setting.log_inverse_deltas
    if isinstance(stop, GLRStop) and callable(stop.threshold):
        function = copy.deepcopy(stop.threshold)  # A callable object may have state.
        return np.array([stop.scale * function(t, counts, log_inverse_deltas.item())])
    match None if isinstance(stop, UserStop) else stop.kernel(setting):
        case EValueStopKernel():
            return log_inverse_deltas
        case EliminationStopKernel() | PosteriorStopKernel() as kernel:
            return kernel.thresholds[: len(log_inverse_deltas)]
        case GLRStopKernel() as kernel:
            return kernel.delta_terms + kernel.time_term.evaluate(t, counts)
        case ConfidenceIntervalStopKernel(threshold=threshold):
            time_factor = threshold.compute_time_factor(t)
            indices = range(len(log_inverse_deltas))
            return np.array([threshold.evaluate(index, time_factor) for index in indices])
    return np.full(len(log_inverse_deltas), np.nan)


@compile_entry_point
def _compute_statistic(stop: StopKernel, writable_history: History) -> float:
    history = view_read_only(writable_history)
    call_start(stop, history)
    return stop.compute_statistic(history)
