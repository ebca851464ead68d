"""The model, the options, the seed and the version that produced a result."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from ...bounds import Family, LatentInstance, LatentModel, LinearBandit, Query
from ...bounds.formatting import to_strict_json, use_ascii_repr
from ...bounds.models.base import Subject
from ...bounds.models.batches import Subjects, list_members
from .input_file import InputFile

_MAX_EMBEDDED_LENGTH = 20_000  # characters of a model in an image's metadata or a table's comment
_REPR_KEYS = ("family", "query")
_QUOTED_PATH = re.compile(r"""(['"])(?:[/~]|\\\\|[A-Za-z]:)(?:(?!\1).)*[/\\](?:(?!\1).)*\1""")


@use_ascii_repr
@dataclass(frozen=True)
class Provenance:
    """The inputs of a result. It holds no directory, because results are sent to anonymous review.

    Attributes
    ----------
    model : dict
        The means, the family, the query and so on. A function is recorded by its name.
    options : dict
        The other arguments that determine the numbers.
    seed : int or None
    version : str
        The version of tstar.
    model_file : str or None
        The name of the file that the model was loaded from.
    input_files : tuple of InputFile
        Every model file that was used. No output may replace one.
    """

    model: dict[str, Any]
    options: dict[str, Any]
    seed: int | None = None
    version: str = version("tstar")
    model_file: str | None = None
    input_files: tuple[InputFile, ...] = ()

    def __post_init__(self) -> None:
        # This also runs on loading, and release 0.1.0 saved absolute paths.
        reprs = {key: redact_paths(self.model[key]) for key in _REPR_KEYS if key in self.model}
        object.__setattr__(self, "model", self.model | reprs)
        object.__setattr__(self, "options", redact_paths(self.options))
        if self.model_file:
            name = PureWindowsPath(self.model_file).name  # splits at either separator
            object.__setattr__(self, "model_file", name)
            object.__setattr__(self, "input_files", self.input_files or (InputFile(name),))

    @property
    def model_name(self) -> str:
        """The file name, if there is one, and a digest that changes whenever the model does."""
        digest = hashlib.sha256(json.dumps(self.model).encode()).hexdigest()[:12]
        return f"{self.model_file} {digest}" if self.model_file else digest

    def text(self) -> str:
        """Return one line of JSON, for an image's metadata or a table's comment."""
        is_short = len(str(self.model)) < _MAX_EMBEDDED_LENGTH
        model = {"name": self.model_name} | (self.model if is_short else {})
        return json.dumps({"tstar": self.version, "seed": self.seed, "options": self.options, "model": model})

    def columns(self) -> dict[str, str | float]:
        """Return the last four columns of a CSV file."""
        keys = (*_REPR_KEYS, "state", "observed", "instance_count")
        settings = {key: self.model[key] for key in keys if key in self.model} | self.options
        options = "; ".join(f"{key}={value}" for key, value in settings.items())
        return {
            "model": self.model_name,
            "options": re.sub(r"""[,'"{}]""", "", options),  # so that the cell needs no quoting
            "seed": np.nan if self.seed is None else self.seed,
            "version": self.version,
        }


def redact_paths(value: Any) -> Any:
    """Replace each quoted absolute path with '<path>', in a repr or in a JSON value that holds reprs."""
    if isinstance(value, dict):
        return {key: redact_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(redact_paths, value))
    return _QUOTED_PATH.sub("'<path>'", value) if isinstance(value, str) else value


def record_provenance(
    subject: Subjects,
    query: Query | None = None,
    *,
    seed: int | None = None,
    other_subjects: Iterable[Subjects] = (),
    **options: object,
) -> Provenance:
    """Record `subject`, the `options` that are not None, and the files of all subjects involved."""
    shape, members = list_members(subject)
    first = members[0]
    subjects = [
        *members,
        *(member for other in other_subjects for member in list_members(other)[1]),
        *(value for value in options.values() if isinstance(value, Subject)),
    ]
    paths = dict.fromkeys(item.source for item in subjects if item.source)
    return Provenance(
        model=_describe_members(members, query) if shape else _describe_subject(first, query),
        options=_describe_fields(options),
        seed=None if seed is None else int(seed),
        model_file=first.source.name if first.source else None,
        input_files=tuple(map(InputFile.from_path, paths)),
    )


def _describe_fields(fields: dict[str, object]) -> dict[str, Any]:
    present = {name: value for name, value in fields.items() if value is not None}
    return to_strict_json(present, default=_describe_object)


def _describe_members(members: list[Subject], query: Query | None) -> dict[str, Any]:
    """Describe several subjects. A field that they all share is recorded once."""
    records = [_describe_subject(member, query) for member in members]
    shared = {
        key: value for key, value in records[0].items() if all(record.get(key) == value for record in records)
    }
    instances = [
        {
            key: redact_paths(value) if key in _REPR_KEYS else value
            for key, value in record.items()
            if key not in shared
        }
        for record in records
    ]
    return shared | {"instance_count": len(members), "instances": instances}


def _describe_subject(subject: Subject, query: Query | None = None) -> dict[str, Any]:
    model = subject.model
    fields = {"family": model.family, "query": query or model.query, "means": model.means, "arms": model.arms}
    if isinstance(model, LatentModel):
        fields |= {"states": model.states, "prior": model.prior, "contexts": model.contexts}
        if model.context:
            fields["context"] = model.context.describe_parameters()
    if isinstance(model, LinearBandit):
        fields |= {"features": model.features, "theta": model.theta, "items": model.items}
    if isinstance(subject, LatentInstance):
        fields |= {"state": subject.state_name, "observed": subject.context_name}
    return _describe_fields(fields)


def _describe_object(value: object) -> object:
    if isinstance(value, Subject):
        return _describe_subject(value)
    if isinstance(value, Family) or (dataclasses.is_dataclass(value) and " at 0x" not in repr(value)):
        return repr(value)
    return getattr(value, "__qualname__", type(value).__qualname__)
