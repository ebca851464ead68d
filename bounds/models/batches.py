"""A batch or a list of subjects, as its individual members."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from .base import Instance, Subject

type Subjects = Subject | Sequence[Subject]


def list_members(subjects: Subjects) -> tuple[tuple[int, ...], list[Subject]]:
    """Return the shape of a subject, a batch or a list, and its members in row-major order."""
    if isinstance(subjects, Subject):
        indices = np.ndindex(subjects.shape)
        return subjects.shape, [_select_member(subjects, index) if index else subjects for index in indices]
    expected = "a Bandit, a LatentModel or model.instance(state)"
    if not isinstance(subjects, list | tuple):
        raise ValueError(f"expected {expected}, or a list of them, but got {type(subjects).__name__}")
    if not subjects:
        raise ValueError("the list of instances is empty")
    for index, member in enumerate(subjects):
        if not isinstance(member, Subject):
            raise ValueError(f"expected {expected}, but item {index} of the list is {type(member).__name__}")
        if member.shape:
            raise ValueError(f"a list holds single instances, but item {index} is a batch of {member.shape}")
    return (len(subjects),), list(subjects)


def _select_member(batch: Subject, index: tuple[int, ...]) -> Subject:
    if isinstance(batch, Instance):
        return batch[index]
    means = batch.model.means
    replace = partial(batch.replace, family=batch.family.select_member(batch.shape, index))
    if isinstance(means, Mapping):
        return replace(means={context: table[index] for context, table in means.items()})
    if callable(means):
        return replace(means=lambda context: np.asarray(means(context))[index])
    return replace(means=means[index])
