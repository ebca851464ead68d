"""Selecting one mean of a model, and replacing it with other values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import LatentInstance, LatentModel, LinearBandit
from ...bounds.formatting import use_ascii_repr
from ...bounds.labels import resolve_index
from ...bounds.models.base import Subject
from ...bounds.validation import validate_range
from ..data.line import Axis
from .labels import list_labels


@use_ascii_repr
@dataclass(frozen=True)
class Mean:
    """One mean of a model, for a sweep or a map.

    Attributes
    ----------
    arm : int or str
        The arm's index or name. An integer that is one arm's index and another's name is refused.
    state : int or str, optional
        In a latent model, the state's index or name. For an instance, the default is its true state.
    """

    arm: int | str
    state: int | str | None = None


def _locate_mean(subject: Subject, mean: Mean) -> tuple[int, ...]:
    """Return the index of `mean` in ``subject.model.means``."""
    model = subject.model
    if isinstance(model, LinearBandit):
        raise ValueError("the means of a LinearBandit follow from theta, so sweep a function that builds it")
    arm = resolve_index("arm", mean.arm, model.arms, model.n_arms)
    if not isinstance(model, LatentModel):
        if mean.state is not None:
            raise ValueError(f"state {mean.state!r} was given, but a {type(model).__name__} has no states")
        return (arm,)
    if model.depends_on_context:
        raise ValueError("this model's means depend on the context, so sweep a function that builds it")
    if mean.state is not None:
        return resolve_index("state", mean.state, model.states, model.n_states), arm
    if isinstance(subject, LatentInstance):
        return subject.state, arm
    raise ValueError(f"arm {mean.arm!r} has a mean in each state, so name the state too")


def create_mean_axis(subject: Subject, mean: Mean, name: str = "mean") -> Axis:
    """Return an axis that is labeled with the arm and the state of `mean`."""
    model = subject.model
    index = _locate_mean(subject, mean)
    label = f"Mean of {list_labels('arm', model.arms, model.n_arms)[index[-1]]}"
    if isinstance(model, LatentModel):
        label += f" in {list_labels('state', model.states, model.n_states)[index[0]]}"
    return Axis(name, label)


def replace_means[Kind: Subject](subject: Kind, changes: Sequence[tuple[Mean, ArrayLike]]) -> Kind:
    """Return `subject` with some means replaced. Arrays of values broadcast to a batch."""
    values_by_index = {_locate_mean(subject, mean): np.asarray(values) for mean, values in changes}
    if len(values_by_index) < len(changes):
        raise ValueError("the two axes name the same mean")
    batch_shape = np.broadcast_shapes(*(values.shape for values in values_by_index.values()))
    means = np.broadcast_to(subject.model.means, (*batch_shape, *subject.model.means.shape)).copy()
    low, high = subject.family.mean_range
    requirement = f"{subject.family.name} means must lie in [{low:g}, {high:g}]"
    for index, values in values_by_index.items():
        means[(..., *index)] = validate_range("values", values, low, high, requirement)
    return subject.replace(means=means)
