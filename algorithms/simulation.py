"""Many runs of one strategy."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..bounds import Family, Query
from ..bounds.array_types import Booleans, Floats
from ..bounds.delta import compute_log_inverse_delta
from ..bounds.models.base import Subject
from ..bounds.models.batches import Subjects, list_members
from ..bounds.queries import CompiledQuery
from ..bounds.validation import unwrap_scalar, validate_integer
from .execution.parallel import execute_blocks
from .execution.planning import Plan, RunOptions, plan_runs, plan_shared_runs
from .execution.run_blocks import TIMING_KEY, Block, BlockResult
from .history import NO_ANSWER
from .rules.user_defined import RuleLike, resolve_rule
from .stopping.user_defined import StopLike
from .strategy import build_strategy
from .study import Study, Trace

MAX_RESULT_COUNT = 200_000_000  # instances × runs × δs, and × 2K if pulls are kept


def simulate(
    instance: Subjects,
    query: Query | None = None,
    rule: RuleLike | None = None,
    *,
    stop: StopLike | None = None,
    delta: ArrayLike | None = None,
    log_delta: ArrayLike | None = None,
    runs: int = 1000,
    seed: int = 0,
    max_steps: int | None = None,
    workers: int | None = None,
    believed: Family | Subject | None = None,
    pulls: bool = False,
    trace: bool = False,
    cache: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Study:
    """Run a sampling rule until a stopping rule ends it, many times.

    Parameters
    ----------
    instance : Bandit, LatentInstance, LatentModel or list
        Given a whole `LatentModel`, each run draws a state and a context. A batch or a list of instances
        gives results with the batch's axes first.
    query : Query, optional
        By default the model's own.
    rule : Rule or callable
        A built-in rule, a function ``(history, rng) -> arm``, or an object with such a method `choose`.
    stop : Stop or callable, optional
        By default, one that is proven δ-correct for the model and the query. A function
        ``(history, log_inverse_delta)`` returns an answer, or None to continue.
    delta, log_delta : float or array_like
        Exactly one of δ and ln δ. One trajectory serves every value, unless the rule depends on δ
        or the stop or its threshold is a user's function.
    runs : int, default 1000
        The number of runs on each instance.
    seed : int, default 0
        Each run's random streams depend only on this, the run's index and the instance's index.
    max_steps : int, optional
        A run that reaches it is censored. The default is far above the instance's mean stopping time.
    workers : int, optional
        joblib's ``n_jobs``. It never changes the result.
    believed : Family or model, optional
        What the algorithm assumes in place of the truth.
    pulls : bool, default False
        Whether to keep each arm's count and sample mean at the stop.
    trace : bool, default False
        Whether to keep every step.
    cache : path, optional
        A directory for finished blocks of runs, from which the same call resumes.
    progress : bool, optional
        Whether to show progress on standard error. By default, only in a terminal or a notebook.

    Returns
    -------
    Study
        The stopping times and answers of all runs.
    """
    shape, subjects = list_members(instance)
    requested = compute_log_inverse_delta(delta, log_delta)
    log_inverse_deltas, columns = np.unique(requested, return_inverse=True)
    arm_counts = sorted({subject.n_arms for subject in subjects})
    if pulls and len(arm_counts) > 1:
        raise ValueError(f"pulls needs instances with one number of arms, but they have {arm_counts}")
    results_per_run = len(subjects) * requested.size * (2 * arm_counts[0] if pulls else 1)
    runs = validate_integer("runs", runs, 1, MAX_RESULT_COUNT // results_per_run)
    seed = validate_integer("seed", seed, 0)
    workers = workers if workers in (None, -1) else validate_integer("workers", workers)
    if max_steps is not None:
        max_steps = validate_integer("max_steps", max_steps, 1, 2**62)
    rule = resolve_rule(rule)

    options = RunOptions(log_inverse_deltas, len(subjects), runs, seed, max_steps, pulls, trace)

    def plan_member(member: int) -> Plan:
        try:
            strategy = build_strategy(subjects[member], query, rule, stop, believed)
            return plan_runs(subjects[member], strategy, member, options)
        except ValueError as error:
            if not shape:
                raise
            index = ", ".join(map(str, np.unravel_index(member, shape)))
            raise ValueError(f"instance {index}: {error}") from error

    plans = None
    if shape:
        with suppress(ValueError):  # `plan_member` then names the invalid instance.
            plans = plan_shared_runs(
                subjects, build_strategy(subjects[0], query, rule, stop, believed), options
            )
    plans = plans or list(map(plan_member, range(len(subjects))))
    blocks = [block for plan in plans for block in plan.blocks]
    arrays, traces, seconds_per_step = _gather_results(
        execute_blocks(blocks, workers, cache, progress), options
    )
    return Study(
        **{name: _unflatten(array[:, :, columns], shape) for name, array in arrays.items()},
        log_delta=unwrap_scalar(-requested),
        rule=repr(rule),
        stop="; ".join(dict.fromkeys(plan.stop_description for plan in plans)),
        proven=all(plan.is_proven for plan in plans),
        seed=seed,
        max_steps=unwrap_scalar(np.reshape([plan.max_steps for plan in plans], shape)),
        states=_stack_draws([plan.population.states for plan in plans], shape),
        contexts=_stack_draws([plan.population.contexts for plan in plans], shape),
        traces=None if traces is None else _unflatten(traces, shape) if shape else tuple(traces[0]),
        shape=shape,
        seconds_per_step=unwrap_scalar(seconds_per_step.reshape(shape)),
        fingerprint=unwrap_scalar(np.reshape([plan.fingerprint for plan in plans], shape)),
    )


def _gather_results(
    results: Iterable[tuple[Block, BlockResult]], options: RunOptions
) -> tuple[dict[str, Any], np.ndarray | None, Floats]:
    """Return the arrays by name, the traces and the time per step, each with a row for each member."""
    shape = options.member_count, options.run_count
    arrays: dict[str, np.ndarray] = {}
    traces = np.empty(shape, object) if options.trace else None
    seconds = np.zeros(options.member_count)
    timed_steps = np.zeros(options.member_count)
    for block, result in results:
        setting = block.setting
        if TIMING_KEY in result:  # A cached block has no timing.
            step_counts = result["stopping_times"][:, -1]
            seconds_per_step = result.pop(TIMING_KEY) / max(step_counts.sum(), 1)
            if isinstance(block.member, int):
                step_counts = step_counts.sum()
            np.add.at(seconds, block.member, seconds_per_step * step_counts)
            np.add.at(timed_steps, block.member, step_counts)
        trace_rows = result.pop("trace")
        if traces is not None:
            run_rows = np.split(trace_rows, np.searchsorted(trace_rows[:, 0], np.arange(1, len(block.runs))))
            traces[block.member, block.runs] = [Trace.from_rows(rows, setting) for rows in run_rows]
        answers = result["answers"] = setting.decode_answers(result["answers"])
        result["correct"] = _mark_correct(block, np.maximum(answers, 0)) & (answers != NO_ANSWER)
        result["pulls"] = result["pulls"].astype(np.int64)
        for name, array in result.items():
            if not len(array):
                continue
            if name not in arrays:
                delta_count = len(options.log_inverse_deltas)
                arrays[name] = np.empty((*shape, delta_count, *array.shape[2:]), array.dtype)
            if array.dtype == object:  # Only some members may have answer indices beyond int64.
                arrays[name] = arrays[name].astype(object, copy=False)
            arrays[name][block.member, block.runs, block.columns] = array
    return arrays, traces, seconds / np.where(timed_steps > 0, timed_steps, np.nan)


def _mark_correct(block: Block, answers: np.ndarray) -> Booleans:
    query = block.setting.query
    if not block.contexts:
        assert block.setting.truth is not None
        return query.is_correct(block.setting.truth.item_means, answers)
    means = block.contexts.true_parameters[..., 0]
    arm_count = means.shape[1]
    if isinstance(query, CompiledQuery) and query.count_answers(arm_count) <= arm_count + 1:
        return np.take_along_axis(query.correct(means), answers, axis=1)
    # A mask over all answers could be too large, so consecutive runs with equal means are tested together.
    starts = np.flatnonzero(np.diff(means, axis=0, prepend=np.nan).any(axis=1))
    return np.concatenate(
        list(map(query.is_correct, means[starts], np.split(answers, starts[1:]), strict=True))
    )


def _unflatten(array: np.ndarray, shape: tuple[int, ...]) -> Any:
    return array.reshape(*shape, *array.shape[1:])


def _stack_draws(draws: list[Any], shape: tuple[int, ...]) -> Any:
    """Return the members' states or contexts as one array, or None unless all have them in one shape."""
    if any(draw is None or draw.shape != draws[0].shape for draw in draws):
        return None
    return _unflatten(np.array(draws), shape)
