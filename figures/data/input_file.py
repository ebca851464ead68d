"""The name and digest of a model file. The directory is omitted, because it can contain a user name."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ...bounds.formatting import use_ascii_repr


@use_ascii_repr
@dataclass(frozen=True)
class InputFile:
    """A file that a result was computed from, and that no output may replace.

    Attributes
    ----------
    name : str
        The file name, which identifies the file after it is edited.
    digest : str or None
        The SHA-256 digest of its contents, which identifies it after it is renamed.
    """

    name: str
    digest: str | None = None

    @classmethod
    def from_path(cls, path: Path) -> InputFile:
        """Identify the file at `path`. A pipe or a deleted file has no digest."""
        if not path.is_file():
            return cls(path.name)
        with path.open("rb") as file:
            return cls(path.name, hashlib.file_digest(file, "sha256").hexdigest())
