"""The files of saved learners and studies: versioned JSON with a checksum, written atomically."""

import hashlib
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_HEADER_SIZE = 200  # in bytes, which leaves room for any indentation

type Document = dict[str, Any]


@dataclass(frozen=True)
class FileFormat:
    """The format in which one kind of object, such as "learner", is saved."""

    kind: str
    version: int

    @property
    def name(self) -> str:
        return f"tstar-{self.kind}"

    def has_header(self, content: bytes) -> bool:
        """Return whether `content` begins as a file of this format does, even if the rest is damaged."""
        return b"".join(content[:_HEADER_SIZE].split()).startswith(f'{{"format":"{self.name}"'.encode())

    def write_document(self, path: Path, content: Document) -> None:
        """Replace `path` with `content`. If the process is killed, the previous file remains intact."""
        document = {"format": self.name, "version": self.version} | content
        document["sha256"] = _compute_checksum(document)
        path = path.resolve()  # A symbolic link must keep its target.
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".tmp", delete_on_close=False) as file:
            file.write(f"{_format_json(document)}\n".encode())
            file.flush()
            os.fsync(file.fileno())
            file.close()
            os.replace(file.name, path)

    def read_document(self, path: Path) -> Document:
        """Return what `write_document` wrote, or raise a ValueError that names the cause."""
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{path} is damaged, or is not a saved {self.kind}: invalid JSON ({error})"
            ) from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise ValueError(f"{path} is not a saved {self.kind}: its format is not {self.name!r}")
        if (version := document.get("version")) != self.version:
            raise ValueError(
                f"{path} has version {version!r}, but this release of tstar reads {self.version}"
            )
        if document.pop("sha256", None) != _compute_checksum(document):
            raise ValueError(f"{path} is damaged or was edited: its sha256 does not match its content")
        return document


LEARNER_FORMAT = FileFormat("learner", version=1)
STUDY_FORMAT = FileFormat("study", version=1)


def _compute_checksum(document: Document) -> str:
    """The checksum covers the values, so whitespace and line endings may change."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _format_json(value: object, indent: str = "") -> str:
    """Write a line for each key and for each row of a table. `json.dumps` gives each number a line."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{json.dumps(key)}: {_format_json(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list):
        return "[\n" + ",\n".join(inner + json.dumps(row) for row in value) + f"\n{indent}]"
    return json.dumps(value)
