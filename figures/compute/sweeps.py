"""Parameter sweeps, which build the model at each point of a curve and compute a bound at all points."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import Family, Gaussian, LatentModel, Query
from ...bounds.array_types import Floats
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.families.state_gaussian import StateGaussian
from ...bounds.models.base import Subject
from ...bounds.models.batches import Subjects
from ...bounds.queries.base import resolve_query
from ...bounds.validation import validate_integer
from ..data.line import DELTA_AXIS, LOG_INVERSE_DELTA_AXIS, Axis
from .arguments import DeltaOptions, resolve_subjects, validate_points, validate_single_delta
from .bounds import (
    BOUNDS,
    BoundValues,
    average_bounds,
    compute_bound_for_queries,
    compute_mean_bound,
    concatenate_bounds,
)
from .means import Mean, create_mean_axis, replace_means

_FIELD_LABELS = {"sigma": "Noise level σ", "epsilon": "Tolerance ε", "threshold": "Threshold"}


@dataclass(frozen=True)
class Sweep[Source: Subjects]:
    """The points `x` of a curve. The base class sweeps δ, so one subject and one run serve every point."""

    axis: Axis
    x: Floats
    subject: Source
    deltas: DeltaOptions

    def list_subjects(self) -> Sequence[Subjects]:
        """Return the subjects to simulate. Each gives one point, or one point for each δ."""
        return [self.subject]

    def compute_bound(self, name: str, seed: int) -> BoundValues:
        """Compute the bound ``BOUNDS[name]`` at every point."""
        subjects = self.list_subjects()
        return concatenate_bounds([compute_mean_bound(name, item, self.deltas, seed) for item in subjects])


@dataclass(frozen=True)
class SubjectSweep(Sweep[Subjects]):
    """A sweep with an arbitrary subject at each point."""

    subjects: Sequence[Subjects]

    def list_subjects(self) -> Sequence[Subjects]:
        return self.subjects


class GaussianSigmaSweep(Sweep[Subject]):
    """Every Gaussian divergence is proportional to 1/σ², so one bound is scaled to all points."""

    def list_subjects(self) -> Sequence[Subject]:
        return [self.subject.replace(family=Gaussian(sigma)) for sigma in self.x]

    def compute_bound(self, name: str, seed: int) -> BoundValues:
        subject = self.subject.replace(family=Gaussian(self.x[0]))
        bound = BOUNDS[name].compute(subject, subject.query, self.deltas, seed)
        with np.errstate(over="ignore"):
            ratio = self.x / self.x[0]
            return bound._replace(
                values=bound.values * ratio * ratio, standard_error=bound.standard_error * ratio * ratio
            )


@dataclass(frozen=True)
class QuerySweep(Sweep[Subject]):
    """A sweep of a query's field, which solves equivalent queries only once."""

    queries: Sequence[Query]

    def list_subjects(self) -> Sequence[Subject]:
        return [self.subject.replace(query=query) for query in self.queries]

    def compute_bound(self, name: str, seed: int) -> BoundValues:
        model = self.subject.model
        keys: Sequence[Hashable] = range(len(self.queries))
        if isinstance(model, LatentModel) and not model.depends_on_context and name != "free":
            # A latent bound depends on the query only through the correct answers in each state.
            tables = (query.tabulate_answers(model.means) for query in self.queries)
            keys = [(tuple(answers), is_correct.tobytes()) for answers, is_correct in tables]
        query_by_key = dict(zip(keys, self.queries, strict=True))
        queries = list(query_by_key.values())
        if name in ("lower", "free"):
            bounds = [compute_bound_for_queries(self.subject, queries, self.deltas, seed, name == "free")]
        else:
            bounds = [BOUNDS[name].compute(self.subject, query, self.deltas, seed) for query in queries]
        index_by_key = {key: index for index, key in enumerate(query_by_key)}
        return concatenate_bounds(bounds, [index_by_key[key] for key in keys])


@dataclass(frozen=True)
class MeanSweep(Sweep[Subject]):
    """A sweep of one mean, whose bounds are computed as one batch."""

    mean: Mean
    batch: Subject

    def list_subjects(self) -> Sequence[Subject]:
        return [replace_means(self.subject, [(self.mean, value)]) for value in self.x]

    def compute_bound(self, name: str, seed: int) -> BoundValues:
        return BOUNDS[name].compute(self.batch, self.batch.query, self.deltas, seed)


@dataclass(frozen=True)
class BatchSweep(Sweep[Subjects]):
    """The same sweep of each member of a batch. Each point is the mean over the members."""

    sweeps: Sequence[Sweep]

    def list_subjects(self) -> Sequence[Subjects]:
        points = zip(*(sweep.list_subjects() for sweep in self.sweeps), strict=True)
        return [list(members) for members in points]

    def compute_bound(self, name: str, seed: int) -> BoundValues:
        return average_bounds([sweep.compute_bound(name, seed) for sweep in self.sweeps])


def create_sweep(
    model: Subjects | Callable[[Any], Subjects],
    query: Query | None,
    over: str | Mean | None,
    values: ArrayLike | None,
    delta: ArrayLike | None,
    log_delta: ArrayLike | None,
) -> Sweep:
    """Build the sweep for the arguments of `curve`, and validate every point before any is simulated."""
    if callable(model):
        x = _validate_values(values)
        points = np.unique(np.asarray(values))  # Integers, such as numbers of arms, stay integers.
        if not np.issubdtype(points.dtype, np.integer) or len(points) != len(x):
            points = x
        deltas = validate_single_delta(delta, log_delta)
        subjects = [resolve_subjects(model(point), query) for point in points.tolist()]
        return SubjectSweep(Axis("x", "x" if over is None else str(over)), x, subjects[0], deltas, subjects)
    subject = resolve_subjects(model, query)
    if isinstance(subject, list):
        sweeps = [create_sweep(member, None, over, values, delta, log_delta) for member in subject]
        return BatchSweep(sweeps[0].axis, sweeps[0].x, subject, sweeps[0].deltas, sweeps)
    if over in (None, "delta"):
        if values is not None:
            raise ValueError("values needs over, to say what it sweeps; to sweep δ, give a list in delta")
        return _create_delta_sweep(subject, delta, log_delta)
    x = _validate_values(values)
    deltas = validate_single_delta(delta, log_delta)
    if isinstance(over, Mean):
        batch = replace_means(subject, [(over, x)])
        return MeanSweep(create_mean_axis(subject, over), x, subject, deltas, over, batch)
    return _create_field_sweep(subject, str(over), x, deltas)


def _validate_values(values: ArrayLike | None) -> Floats:
    if values is None:
        raise ValueError("values must list the points of the sweep")
    return validate_points("values", values)


def _create_delta_sweep(subject: Subject, delta: ArrayLike | None, log_delta: ArrayLike | None) -> Sweep:
    compute_log_inverse_delta(delta, log_delta)  # validates both
    if delta is None:
        descending = validate_points("log_delta", log_delta)[::-1]
        return Sweep(LOG_INVERSE_DELTA_AXIS, -descending, subject, {"log_delta": descending})
    descending = validate_points("delta", delta)[::-1]
    return Sweep(DELTA_AXIS, descending, subject, {"delta": descending})


def _create_field_sweep(subject: Subject, over: str, x: Floats, deltas: DeltaOptions) -> Sweep:
    component, field = _find_numeric_field(subject, over)
    if np.ptp(getattr(component, field.name)):
        raise ValueError(
            f"this model has a {field.name} for each arm or state, so sweep a function that builds it"
        )
    axis = Axis(field.name, _FIELD_LABELS.get(field.name, field.name))
    if type(component) in (Gaussian, StateGaussian):
        Gaussian(x)  # validates every σ
        return GaussianSigmaSweep(axis, x, subject, deltas)
    values = x.tolist()
    if field.type in (int, "int"):
        values = [validate_integer(field.name, value, np.iinfo(int).min) for value in values]
    variants = [dataclasses.replace(component, **{field.name: value}) for value in values]
    if isinstance(component, Family):
        return SubjectSweep(axis, x, subject, deltas, [subject.replace(family=family) for family in variants])
    return QuerySweep(axis, x, subject, deltas, [resolve_query(query, subject) for query in variants])


def _find_numeric_field(subject: Subject, name: str) -> tuple[Any, dataclasses.Field[Any]]:
    """Return the query or the family, and its field that `name` or "query.name" or "family.name" means."""
    candidates = {
        f"{owner}.{field.name}": (component, field)
        for owner, component in [("query", subject.query), ("family", subject.family)]
        if dataclasses.is_dataclass(component)
        for field in dataclasses.fields(component)
        if field.init and _is_numeric(getattr(component, field.name), isinstance(component, Family))
    }
    matches = [path for path, (_, field) in candidates.items() if name in (path, field.name)]
    if len(matches) > 1:
        raise ValueError(f"over is {name!r}, which is ambiguous: use {' or '.join(map(repr, matches))}")
    if not matches:
        choices = ", ".join(repr(field.name) for _, field in candidates.values())
        raise ValueError(
            f"over is {name!r}, but this model has no {name} to sweep: the numeric fields of "
            f"{type(subject.query).__name__} and {type(subject.family).__name__} are {choices or 'none'}"
        )
    return candidates[matches[0]]


def _is_numeric(value: object, allow_tuple: bool) -> bool:
    if allow_tuple and isinstance(value, tuple):  # a family's parameter for each arm
        return bool(value) and _is_numeric(value[0], allow_tuple)
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)
