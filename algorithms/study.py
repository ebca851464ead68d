"""The result of a simulation."""

import math
from dataclasses import dataclass, fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..bounds.array_types import Booleans, FloatOrArray, Floats, Integers
from ..bounds.formatting import to_ascii, use_ascii_repr
from ..bounds.validation import to_float_array, unwrap_scalar, validate_range
from .components.log_weights import normalize_log_weights
from .engine.loop import TRACE_COLUMNS
from .json_files import STUDY_FORMAT
from .quantiles import compute_quantile_limits
from .setting import Setting

_MAX_PRINTED_VALUES = 50
_BATCHED_FIELDS = (
    *("stopping_times", "answers", "correct", "states", "contexts", "pulls", "sample_means", "traces"),
    *("max_steps", "seconds_per_step", "fingerprint"),
)


@dataclass(frozen=True, eq=False)
class Trace:
    """One run, with an entry for each pull.

    Attributes
    ----------
    arms, rewards : ndarray
        The arm that was pulled, and its reward.
    statistic : ndarray
        The stopping rule's statistic after the pull.
    tracked : ndarray
        The index of the answer that the sampling rule targeted, or −1 if it names none.
    posterior : ndarray or None
        On a latent model, the posterior over the states after the pull.
    """

    arms: Integers
    rewards: Floats
    statistic: Floats
    tracked: Integers
    posterior: Floats | None

    @classmethod
    def from_rows(cls, rows: Floats, setting: Setting) -> Trace:
        """Convert the rows that the loop records."""
        columns, tracked, log_posterior = np.hsplit(
            rows, [len(TRACE_COLUMNS), rows.shape[1] - len(setting.log_prior)]
        )
        _, arms, rewards, statistic = columns.T
        return cls(
            arms=arms.astype(np.int64),
            rewards=rewards,
            statistic=statistic,
            tracked=setting.decode_answers(tracked.astype(np.int64)),
            posterior=normalize_log_weights(log_posterior) if len(setting.log_prior) else None,
        )


@use_ascii_repr
@dataclass(frozen=True, eq=False)
class Study:
    """Runs of one strategy. Arrays have the batch's axes, then an axis of runs, and then the axes of δ.

    For a batch, ``study[index]`` is the study of some of its instances.

    Attributes
    ----------
    stopping_times : ndarray
        τ, or `max_steps` where the run was censored.
    answers : ndarray
        Each answer's index in ``query.answers(K)``, or −1 where the run was censored.
    correct : ndarray
        Whether the answer is correct. It is False where the run was censored.
    log_delta : float or ndarray
        ln δ, in the shape that was given.
    rule, stop : str
        What ran, with the stop's threshold.
    proven : bool
        Whether the error is proven to be at most δ. It is not if the algorithm believes a wrong model, or
        uses a family or a stop of your own.
    seed : int
        The seed that was used.
    max_steps : int or ndarray
        The cap of each instance.
    states, contexts : ndarray or None
        What each run drew.
    pulls, sample_means : ndarray or None
        Each arm's count and sample mean at the stop, if they were requested.
    traces : tuple of Trace or None
        Every step of each run, if that was requested. For a batch it is an array of objects.
    shape : tuple of int
        The shape of the batch, or ``()`` for one instance.
    seconds_per_step : float or ndarray
        The CPU time of one pull with its stopping test, for each instance, without set-up and compilation. It
        is measured, so it differs between equal studies. It is NaN if every run came from the cache.
    fingerprint : str, ndarray or None
        Digests of each instance's model, family and query, by which `assert_no_regression` recognizes them.
    """

    stopping_times: Integers
    answers: Integers
    correct: Booleans
    log_delta: float | Floats
    rule: str
    stop: str
    proven: bool
    seed: int
    max_steps: int | Integers
    states: Integers | None = None
    contexts: np.ndarray | None = None
    pulls: Integers | None = None
    sample_means: Floats | None = None
    traces: tuple[Trace, ...] | np.ndarray | None = None
    shape: tuple[int, ...] = ()
    seconds_per_step: FloatOrArray = np.nan
    fingerprint: str | np.ndarray | None = None

    def __getitem__(self, index: Any) -> Self:
        if not self.shape:
            raise IndexError("this study is not a batch")
        members = np.arange(np.prod(self.shape)).reshape(self.shape)[index]
        positions = np.unravel_index(members, self.shape)
        changes = {
            name: unwrap_scalar(array[positions])
            for name in _BATCHED_FIELDS
            if (array := getattr(self, name)) is not None
        }
        if "traces" in changes and not members.shape:
            changes["traces"] = tuple(changes["traces"])
        return replace(self, **changes, shape=members.shape)

    @property
    def _run_axis(self) -> int:
        return len(self.shape)

    @property
    def run_count(self) -> int:
        """The number of runs on each instance."""
        return self.answers.shape[self._run_axis]

    @property
    def censored(self) -> Booleans:
        """Where a run reached `max_steps` without stopping."""
        return self.answers < 0

    @property
    def wrong(self) -> Booleans:
        """Where a run stopped with a wrong answer. A censored run is neither `correct` nor `wrong`."""
        return ~self.correct & ~self.censored

    @property
    def mean(self) -> FloatOrArray:
        """The mean stopping time, or NaN if a run was censored, since the runs then do not determine it."""
        return self._mask_censored(self.mean_at_least)

    @property
    def mean_at_least(self) -> FloatOrArray:
        """The mean of min(τ, `max_steps`)."""
        return unwrap_scalar(self.stopping_times.mean(axis=self._run_axis))

    @property
    def standard_error(self) -> FloatOrArray:
        """The standard error of `mean`."""
        if self.run_count == 1:
            return self._mask_censored(np.nan)
        deviation = self.stopping_times.std(axis=self._run_axis, ddof=1)
        return self._mask_censored(deviation / np.sqrt(self.run_count))

    @property
    def error_rate(self) -> FloatOrArray:
        """The fraction of all runs that stopped with a wrong answer."""
        return unwrap_scalar(self.wrong.mean(axis=self._run_axis))

    def compute_quantiles(self, probabilities: ArrayLike, *, at_least: bool = False) -> FloatOrArray:
        """Compute the least time by which a given fraction of the runs had stopped.

        Parameters
        ----------
        probabilities : float or array_like
            The fractions, from 0 to 1. The median is 0.5.
        at_least : bool, default False
            Where too many runs were censored to determine a quantile, return `max_steps`, which is a lower
            limit, instead of NaN.

        Returns
        -------
        float or ndarray
            The axes of `probabilities` replace the axis of runs.
        """
        fractions = to_float_array("probabilities", probabilities)
        validate_range("probabilities", fractions, 0, 1, "a probability lies in [0, 1]")
        low, high = compute_quantile_limits(self.stopping_times, self.censored, fractions, self._run_axis)
        return unwrap_scalar(low if at_least else np.where(low == high, low, np.nan))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole study to a JSON file, atomically.

        Parameters
        ----------
        path : str or path-like
            The file to create, or a saved study to replace.
        """
        path = Path(path)
        if path.is_file() and (content := path.read_bytes()) and not STUDY_FORMAT.has_header(content):
            raise ValueError(f"path is {path}, which exists and is not a saved study: choose another")
        STUDY_FORMAT.write_document(path, {"study": _encode_value(self)})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a study that `save` wrote. No code in the file is run.

        Parameters
        ----------
        path : str or path-like
            The file to read.

        Returns
        -------
        Study

        Raises
        ------
        ValueError
            If the file is damaged, is not a saved study, or has a later version of the format.
        """
        document = STUDY_FORMAT.read_document(Path(path))
        return cls(**{name: _decode_value(value) for name, value in document["study"].items()})

    def _mask_censored(self, values: float | Floats) -> Any:
        return unwrap_scalar(np.where(self.censored.any(axis=self._run_axis), np.nan, values))

    def __repr__(self) -> str:
        def format_values(values: Any) -> str:
            return np.array2string(
                np.asarray(values),
                formatter={"float_kind": "{:.6g}".format},
                separator=", ",
                threshold=_MAX_PRINTED_VALUES,
            )

        names = ("log_delta", "mean", "standard_error", "error_rate")
        figures = ", ".join(f"{name}={format_values(getattr(self, name))}" for name in names)
        strategy = f"{self.rule}; {to_ascii(self.stop)}, {'proven' if self.proven else 'not proven'}"
        censored = format_values(self.censored.sum(axis=self._run_axis))
        batch = f"batch of shape {self.shape}, " if self.shape else ""
        return f"Study({strategy}; {batch}{self.run_count} runs, {figures}, censored={censored})"


def _encode_value(value: Any) -> Any:
    """Return JSON data. JSON has no NaN or infinity, so those become strings, which numpy parses."""
    if is_dataclass(value):
        return {field.name: _encode_value(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [_encode_value(item) for item in value]
    if not isinstance(value, float | np.ndarray | np.generic):
        return value
    array = np.asarray(value)
    items = array.ravel().tolist()
    if array.dtype == object:
        items = [_encode_value(item) for item in items]
    elif array.dtype.kind == "f":
        items = [item if math.isfinite(item) else str(item) for item in items]
    dtype = "str" if array.dtype.kind == "U" else array.dtype.name
    return {"dtype": dtype, "shape": array.shape, "values": items}


def _decode_value(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decode_value, data))
    if not isinstance(data, dict):
        return data
    if "dtype" not in data:
        return Trace(**{name: _decode_value(item) for name, item in data.items()})
    items = list(map(_decode_value, data["values"])) if data["dtype"] == "object" else data["values"]
    return unwrap_scalar(np.array(items, data["dtype"]).reshape(data["shape"]))
