"""The runs that an assertion evaluates, simulated here or produced by other code."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...algorithms import Study, simulate
from ...algorithms.rules.user_defined import RuleLike
from ...bounds import AnyHalfSpace, LatentModel, Query
from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.labels import resolve_index
from ...bounds.models.base import Instance, Subject
from ...bounds.models.contexts import ContextDistributions
from ...bounds.queries.base import resolve_query
from ...bounds.queries.subset_base import SubsetQuery
from ...bounds.validation import MAX_MAGNITUDE, to_float_array, validate_range
from .sequential import select_run_counts

_MAX_PRINTED_LOG_INVERSE_DELTA = 700  # δ underflows soon after this value.


@dataclass(frozen=True, eq=False)
class RunSample:
    """Runs on one instance. Arrays have a row for each run and a column for each δ."""

    instance: Subject
    query: Query
    log_inverse_deltas: Floats
    source: str
    censored: Booleans
    stopping_times: Floats | None
    wrong: Booleans | None

    def get_stopping_times(self, delta_index: int) -> Floats:
        if self.stopping_times is None:
            raise ValueError("this assertion needs the stopping_times")
        return self.stopping_times[:, delta_index]

    def format_heading(self, delta_index: int) -> str:
        """Describe the problem and the runs at one δ, for an assertion's message."""
        log_delta = -self.log_inverse_deltas[delta_index]
        is_printable = -log_delta < _MAX_PRINTED_LOG_INVERSE_DELTA
        delta = f"{np.exp(log_delta):.3g}" if is_printable else f"exp({log_delta:g})"
        return f"{self.query} on {self.instance}\n{self.source}; {len(self.censored):,} runs at δ = {delta}"


def validate_subject(subject: object) -> Subject:
    if not isinstance(subject, Subject):
        raise ValueError(f"instance must be a model or an instance, but is {type(subject).__name__}")
    if subject.shape:
        raise ValueError(f"an assertion takes one instance or model, not a batch of shape {subject.shape}")
    return subject


def list_instances(subject: Subject) -> Sequence[Instance]:
    """Return the instances on which a guarantee must hold: for a model, every state and context."""
    validate_subject(subject)
    if isinstance(subject, LatentModel) and isinstance(subject.context, ContextDistributions):
        raise ValueError(
            "model.context is a list of distributions, so its contexts cannot be enumerated: "
            "pass model.instance(state, context)"
        )
    return subject.instances()


def resolve_problem(
    subject: Subject, query: Query | None, rule: RuleLike | None, options: dict[str, Any]
) -> tuple[Query, Sequence[Instance]]:
    """Validate an assertion's arguments, and return the query and the instances to test."""
    instances = list_instances(subject)
    if (rule is None) == all(options.get(name) is None for name in ("stopping_times", "answers")):
        raise ValueError("give either a rule to simulate, or the stopping_times and answers from other code")
    if rule is None and len(instances) > 1:
        raise ValueError("results from other code belong to one true state: pass model.instance(state)")
    return resolve_query(query, subject), instances


def collect_samples(
    instance: Instance,
    query: Query,
    rule: RuleLike | None,
    log_inverse_deltas: Floats,
    run_counts: Sequence[int],
    options: dict[str, Any],
) -> Iterable[RunSample]:
    """Return the samples of `simulate_samples`, or without a rule the one sample that `options` holds."""
    if rule is None:
        return [load_external_sample(instance, query, log_inverse_deltas, **options)]
    return simulate_samples(instance, query, rule, log_inverse_deltas, run_counts, options)


def simulate_samples(
    subject: Subject,
    query: Query,
    rule: RuleLike | None,
    log_inverse_deltas: Floats,
    run_counts: Sequence[int],
    options: dict[str, Any],
) -> Iterator[RunSample]:
    """Yield a sample of each size in `run_counts`, or only of `options["runs"]`. Each extends the last."""
    simulate_runs = partial(simulate, subject, query, rule, log_delta=-log_inverse_deltas)
    first_count, *later_counts = select_run_counts(options, run_counts)
    study = simulate_runs(**dict(options, runs=first_count))
    sample = convert_study(study, subject, query)
    yield sample
    for run_count in later_counts:
        increment: dict[str, Any] = {
            "runs": run_count - len(sample.censored),
            "seed": derive_seed(study.seed, run_count),
        }
        extension = convert_study(simulate_runs(**options | increment), subject, query)
        arrays = {
            name: np.concatenate([getattr(sample, name), getattr(extension, name)])
            for name in ("censored", "stopping_times", "wrong")
        }
        sample = replace(sample, **arrays)
        yield sample


def derive_seed(seed: int, key: int) -> int:
    """Return a seed whose runs are independent of those of `seed`, and of those for any other `key`."""
    return int(np.random.SeedSequence(seed, spawn_key=(key,)).generate_state(1, np.uint64)[0])


def convert_study(
    study: Study, subject: Subject, query: Query, columns: Integers | slice = slice(None)
) -> RunSample:
    """Convert a study to a `RunSample` with the δs that `columns` selects."""
    shape = study.run_count, -1
    return RunSample(
        subject,
        query,
        log_inverse_deltas=-np.ravel(study.log_delta)[columns],
        source=f"{study.rule}; {study.stop}; seed {study.seed}",
        censored=study.censored.reshape(shape)[:, columns],
        stopping_times=study.stopping_times.reshape(shape)[:, columns].astype(float),
        wrong=study.wrong.reshape(shape)[:, columns],
    )


def load_external_sample(
    instance: Instance,
    query: Query,
    log_inverse_deltas: Floats,
    stopping_times: ArrayLike | None = None,
    answers: ArrayLike | None = None,
    censored: ArrayLike | None = None,
) -> RunSample:
    """Validate results from other code. Answers are as in `query.answers`, with arms by index or by name."""
    arrays: dict[str, NDArray] = {}
    if stopping_times is not None:
        times = to_float_array("stopping_times", stopping_times)
        validate_range("stopping_times", times, 0, MAX_MAGNITUDE, "a stopping time is a number of pulls")
        arrays["stopping_times"] = times
    if answers is not None:
        arrays["answers"] = _to_answer_array(answers, query, query.answers(instance.n_items)[0])
    if censored is not None:
        arrays["censored"] = to_float_array("censored", censored)
        if not np.isin(arrays["censored"], (0, 1)).all():
            raise ValueError("censored must hold only True and False, or 1 and 0")
    arrays = {name: _reshape_by_delta(name, array, len(log_inverse_deltas)) for name, array in arrays.items()}
    shape, *other_shapes = {array.shape for array in arrays.values()}
    if other_shapes:
        raise ValueError("stopping_times, answers and censored must cover the same runs")
    censored_mask = arrays.get("censored", np.zeros(shape)) > 0
    return RunSample(
        instance,
        query,
        log_inverse_deltas,
        source="results from other code",
        censored=censored_mask,
        stopping_times=arrays.get("stopping_times"),
        wrong=None
        if answers is None
        else _evaluate_answers(instance, query, arrays["answers"], censored_mask),
    )


def _evaluate_answers(instance: Instance, query: Query, answers: NDArray, censored: Booleans) -> Booleans:
    """Return where an uncensored answer is wrong."""
    wrong = np.zeros(answers.shape, bool)
    is_wrong_by_answer: dict[Hashable, bool] = {}
    for run_index, delta_index in np.argwhere(~censored).tolist():
        answer = answers[run_index, delta_index]
        answer = tuple(answer) if isinstance(answer, list | set | frozenset | np.ndarray) else answer
        if answer not in is_wrong_by_answer:
            try:
                answer_index = _resolve_answer_index(instance, query, answer)
            except ValueError as error:
                raise ValueError(f"answers[{run_index}] is {answer!r}: {error}") from None
            is_wrong_by_answer[answer] = not query.is_correct(instance.item_means, answer_index)
        wrong[run_index, delta_index] = is_wrong_by_answer[answer]
    return wrong


def _resolve_answer_index(instance: Instance, query: Query, answer: Hashable) -> int:
    """Return the index in `query.answers`. Raise a ValueError if `answer` is unknown or ambiguous."""
    possible_answers = query.answers(instance.n_items)
    if not isinstance(answer, tuple):
        resolved = _resolve_arm(instance, answer)
    elif isinstance(query, AnyHalfSpace):  # Its answers are (normal, side), and name no arm.
        resolved = answer
    else:
        resolved = tuple(_resolve_arm(instance, entry) for entry in answer)
        if isinstance(query, SubsetQuery) and all(isinstance(arm, int | np.integer) for arm in resolved):
            resolved = tuple(sorted(resolved))  # pyright: ignore[reportArgumentType]
    matches = {candidate for candidate in (answer, resolved) if candidate in possible_answers}
    if not matches:
        raise ValueError("that is not one of the query's answers (arms count from 0)")
    if len(matches) > 1:
        raise ValueError("that is both one of the query's answers and the name of an arm; rename the arm")
    return possible_answers.index(matches.pop())


def _resolve_arm(instance: Instance, key: Hashable) -> Hashable:
    """Return the index of the arm that `key` denotes, or `key` itself if it denotes none."""
    if isinstance(key, bool | np.bool_ | float | np.floating) and float(key).is_integer():
        key = int(key)
    try:
        return resolve_index("arm", key, instance.arms, instance.n_arms)
    except ValueError:
        if key in range(instance.n_arms):  # A valid index is rejected only if it is ambiguous.
            raise
        return key


def _to_answer_array(answers: ArrayLike, query: Query, example_answer: Hashable) -> NDArray:
    """Return an object array in which an answer that is a tuple is one element."""
    array = np.array(answers, dtype=object)
    if isinstance(query, SubsetQuery):  # numpy unpacks equally sized sets along the last axis.
        is_unpacked = array.ndim > 1 and all(map(np.isscalar, array.flat))
    else:
        is_unpacked = isinstance(example_answer, tuple) and array.shape[-1:] == (len(example_answer),)
    if not is_unpacked:
        return array
    rows = (array[index] for index in np.ndindex(array.shape[:-1]))
    return np.fromiter(map(tuple, rows), object).reshape(array.shape[:-1])


def _reshape_by_delta(name: str, array: NDArray, delta_count: int) -> NDArray:
    if array.ndim == 1 and delta_count == 1:
        array = array[:, np.newaxis]
    if array.shape[1:] != (delta_count,) or not len(array):
        raise ValueError(
            f"{name} has shape {array.shape}, but needs the shape (runs, {delta_count}): a column for each δ"
        )
    return array
