"""The bounds that a curve can show, and whether each is proven."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import (
    BestArm,
    LatentInstance,
    LatentModel,
    Query,
    characteristic_time,
    lower_bound,
    population_bound,
    proposition1,
)
from ...bounds.array_types import Floats
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.finite_delta.lower_bound import compute_lower_bounds
from ...bounds.finite_delta.population import compute_population_average, needs_samples
from ...bounds.formatting import use_ascii_repr
from ...bounds.models.base import Instance, Subject, validate_instance
from ...bounds.models.batches import Subjects
from ...bounds.validation import validate_choice
from .arguments import DeltaOptions


class BoundValues(NamedTuple):
    """A bound at each point. It is an estimate if it averages over sampled contexts."""

    values: Floats
    standard_error: Floats
    is_estimate: bool = False
    is_proven: bool = True


def _create_bound_values(
    value: ArrayLike, standard_error: ArrayLike = 0.0, is_estimate: bool = False
) -> BoundValues:
    return BoundValues(np.asarray(value), np.broadcast_to(standard_error, np.shape(value)), is_estimate)


def _average_over_instances(
    subject: Subject,
    compute_value: Callable[[Instance], float | Floats],
    seed: int,
    uses_context: bool = False,
) -> BoundValues:
    if not isinstance(subject, LatentModel):
        return _create_bound_values(compute_value(validate_instance(subject)))
    value, error = compute_population_average(subject, compute_value, seed=seed, uses_context=uses_context)
    return _create_bound_values(value, error, needs_samples(subject, uses_context))


def _compute_lower_bound(
    subject: Subject, query: Query, deltas: DeltaOptions, seed: int, promise: str
) -> BoundValues:
    if isinstance(subject, LatentModel):
        bound = population_bound(subject, query, **deltas, promise=promise, seed=seed)
    else:
        bound = lower_bound(validate_instance(subject), query, **deltas, promise=promise)
    return _create_bound_values(bound.value, bound.standard_error, bound.is_estimate)


def _compute_proposition1(
    subject: Subject, query: Query, deltas: DeltaOptions, seed: int, rho: bool
) -> BoundValues:
    if not isinstance(subject.model, LatentModel) or not isinstance(query, BestArm):
        raise ValueError("Proposition 1 needs a latent model and the query BestArm")
    subject = subject.replace(query=query)
    proven_flags = []

    def compute_value(instance: Instance) -> float | Floats:
        assert isinstance(instance, LatentInstance)
        result = proposition1(instance, **deltas, rho=rho)
        proven_flags.append(np.all(result.proven))
        return result.interval[0]

    values = _average_over_instances(subject, compute_value, seed, uses_context=rho)
    return values._replace(is_proven=all(proven_flags))


def _compute_asymptotic_bound(subject: Subject, query: Query, deltas: DeltaOptions, seed: int) -> BoundValues:
    log_inverse_delta = compute_log_inverse_delta(deltas.get("delta"), deltas.get("log_delta"))

    def compute_value(instance: Instance) -> Floats:
        return np.multiply.outer(characteristic_time(instance, query).time, log_inverse_delta)

    return _average_over_instances(subject, compute_value, seed)._replace(is_proven=False)


def _compute_free_bound(subject: Subject, query: Query, deltas: DeltaOptions, seed: int) -> BoundValues:
    return _average_over_instances(
        subject, lambda instance: lower_bound(instance.free(), query, **deltas).value, seed
    )


def compute_bound_for_queries(
    subject: Subject, queries: Sequence[Query], deltas: DeltaOptions, seed: int, has_free_means: bool
) -> BoundValues:
    """Compute the bound "lower" or "free" for many queries, much faster than one at a time."""

    def compute_value(instance: Instance) -> Floats:
        batch = instance.free() if has_free_means else instance
        members = (batch[index] if index else batch for index in np.ndindex(batch.shape))
        values = [compute_lower_bounds(member, queries, **deltas) for member in members]
        return np.reshape(values, (*batch.shape, len(queries)))

    return _average_over_instances(subject, compute_value, seed)


@use_ascii_repr
class BoundKind(NamedTuple):
    """A bound's label, and the function that computes it from a subject, a query, δ and a seed."""

    label: str
    compute: Callable[[Subject, Query, DeltaOptions, int], BoundValues]


BOUNDS = {
    "lower": BoundKind("Lower bound", partial(_compute_lower_bound, promise="pac")),
    "posterior": BoundKind("Bound for a posterior stop", partial(_compute_lower_bound, promise="posterior")),
    "average": BoundKind(
        "Bound for error averaged over contexts", partial(_compute_lower_bound, promise="average")
    ),
    "proposition1": BoundKind("Proposition 1", partial(_compute_proposition1, rho=False)),
    "proposition1-rho": BoundKind("Proposition 1 with ρ", partial(_compute_proposition1, rho=True)),
    "asymptotic": BoundKind("T* ln(1/δ)", _compute_asymptotic_bound),
    "free": BoundKind("Bound with free means", _compute_free_bound),
}


def validate_bound_names(bounds: str | Iterable[str], *extra_names: str) -> list[str]:
    """Return the distinct keys of `BOUNDS`, or `extra_names`, that the argument `bounds` names."""
    names = [bounds] if isinstance(bounds, str) else list(bounds)
    for name in names:
        validate_choice("bound", name, [*BOUNDS, *extra_names])
    return list(dict.fromkeys(names))


def compute_mean_bound(name: str, subjects: Subjects, deltas: DeltaOptions, seed: int) -> BoundValues:
    """Compute ``BOUNDS[name]`` for one subject, or its mean over a list of subjects."""
    members = [subjects] if isinstance(subjects, Subject) else subjects
    return average_bounds([BOUNDS[name].compute(member, member.query, deltas, seed) for member in members])


def compute_bound_with_progress(
    subjects: Subjects, deltas: DeltaOptions, seed: int, progress: bool | None
) -> BoundValues:
    """Compute the bound "lower". On a population, `progress` counts states as `simulate` counts runs."""
    if not isinstance(subjects, LatentModel):
        return compute_mean_bound("lower", subjects, deltas, seed)
    from ...algorithms.execution.progress import ProgressMeter

    with ProgressMeter("Lower bound", subjects.n_states, progress, unit="states") as meter:
        on_progress = partial(setattr, meter, "finished_count")
        bound = population_bound(subjects, **deltas, seed=seed, on_progress=on_progress)
    return _create_bound_values(bound.value, bound.standard_error, bound.is_estimate)


def average_bounds(bounds: Sequence[BoundValues]) -> BoundValues:
    """Return the mean. The errors are averaged too, since estimates that share a seed are correlated."""
    values, errors, estimate_flags, proven_flags = zip(*bounds, strict=True)
    return BoundValues(
        np.mean(values, axis=0), np.mean(errors, axis=0), any(estimate_flags), all(proven_flags)
    )


def concatenate_bounds(bounds: Sequence[BoundValues], order: list[int] | slice = slice(None)) -> BoundValues:
    """Return the points of all `bounds` in one sequence, indexed by `order`."""
    values, errors, estimate_flags, proven_flags = zip(*bounds, strict=True)
    return BoundValues(
        np.hstack(values)[order], np.hstack(errors)[order], any(estimate_flags), all(proven_flags)
    )
