"""Cache files that end in a checksum.

An interrupted or concurrent write fails the checksum like any corruption, so no temporary file is needed.
"""

import hashlib
from pathlib import Path

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def write_payload(path: Path, payload: bytes) -> None:
    """Write `payload` and its checksum to `path`."""
    path.write_bytes(payload + _compute_checksum(path, payload))


def read_payload(path: Path) -> bytes | None:
    """Return what `write_payload` wrote to `path`, or None if the file is missing, unreadable or corrupt."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    payload = content[:-_CHECKSUM_SIZE]
    return payload if content[-_CHECKSUM_SIZE:] == _compute_checksum(path, payload) else None


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    # The file name is the cache key, so a file that was copied over another entry fails the checksum too.
    return hashlib.sha256(path.name.encode() + payload).digest()
