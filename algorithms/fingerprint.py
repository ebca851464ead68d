"""Digests that identify a study's problem. Saved studies hold them, so no release may change them."""

import dataclasses
import hashlib
from contextlib import suppress

import numpy as np

from ..bounds import LatentInstance, LatentModel, LinearBandit, Query
from ..bounds.models.base import Instance, Subject

_DIGEST_SIZE = 6  # bytes


def compute_fingerprint(subject: Subject, query: Query) -> str:
    """Return "model=… family=… query=…". Names and the code of users' functions are not covered."""
    components = {"model": _list_model_values(subject), "family": subject.family, "query": query}
    return " ".join(
        f"{name}={hashlib.blake2b(_serialize(value), digest_size=_DIGEST_SIZE).hexdigest()}"
        for name, value in components.items()
    )


def list_differences(fingerprint: str, other_fingerprint: str) -> list[str]:
    """Return which of "model", "family" and "query" differ."""
    other_entries = other_fingerprint.split()
    return [entry.partition("=")[0] for entry in fingerprint.split() if entry not in other_entries]


def _list_model_values(subject: Subject) -> list[object]:
    if isinstance(subject, LatentInstance):
        return [subject.state_means, subject.model.prior, subject.state, subject.context]
    if isinstance(subject, LatentModel):
        tables = list(subject.means.values()) if isinstance(subject.means, dict) else subject.means
        return [tables, subject.prior, subject.context and subject.context.describe_parameters()]
    if isinstance(subject, LinearBandit):
        return [subject.means, subject.features, subject.items]
    assert isinstance(subject, Instance)
    return [subject.means]


def _serialize(value: object) -> bytes:
    """Fields at their defaults are omitted, so that adding an option does not change a digest."""
    if isinstance(value, tuple):  # A family may hold a large table as nested tuples.
        with suppress(TypeError, ValueError):
            value = np.array(value, float)
    if isinstance(value, int | float) or (
        isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf"
    ):
        array = np.asarray(value, "<f8")
        return f"{array.shape}".encode() + array.tobytes()
    if isinstance(value, str):
        return repr(value).encode()
    if isinstance(value, list | tuple):
        return b"[" + b",".join(map(_serialize, value)) + b"]"
    cls = type(value)
    parts = [cls.__name__.encode()]
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.init and (data := _serialize(getattr(value, field.name))) != _serialize(field.default):
            parts.append(f"{field.name}=".encode() + data)
    return b";".join(parts)
