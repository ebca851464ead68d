"""Output files, which are checked before the computation starts and replaced all together or not at all."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ..data.input_file import InputFile

type PathName = str | os.PathLike[str]

IMAGE_FORMATS = ("pdf", "svg", "png")
FORMATS = (*IMAGE_FORMATS, "csv", "tex", "md", "json")

_PROVENANCE_SIGNATURE = rb'\{"tstar": "[^"]+", "seed": '
_SIGNATURES = {
    "csv": rb"\A[^\n]*,model,options,seed,version\r?\n",
    "json": rb'\A\{"format_version": \d+, "kind": ',
    "md": _PROVENANCE_SIGNATURE + rb"|\A# [^\n]*\s+From [^\n]*\. Made by tstar ",
}


def get_file_format(path: PathName, formats: Collection[str] = FORMATS) -> str:
    """Return the lowercase suffix of `path` without its dot, which must be one of `formats`."""
    if (suffix := Path(path).suffix.lower()[1:]) not in formats:
        suffixes = ", ".join(f".{name}" for name in formats)
        raise ValueError(f"cannot write {os.fspath(path)!r}: its name must end in one of {suffixes}")
    return suffix


def is_generated_file(path: Path) -> bool:
    """Return whether an existing file has the provenance that tstar writes in files of its format."""
    signature = _SIGNATURES.get(path.suffix.lower()[1:], _PROVENANCE_SIGNATURE)
    return re.search(signature, path.read_bytes()) is not None


def check_outputs(paths: Iterable[PathName], protected: Iterable[PathName | InputFile | None] = ()) -> None:
    """Check that output files can be written, before a long computation.

    Parameters
    ----------
    paths : iterable of path-like
        The output files.
    protected : iterable of path-like
        Input files, such as ``model.source``, that no output may replace under any name.

    Raises
    ------
    ValueError
        If a path has an unknown suffix, cannot be written, or is a protected file.
    """
    input_files = [item for item in protected if item is not None]
    for path in paths:
        get_file_format(path)
        try:
            reason = _find_write_error(_resolve_target(path), input_files)
        except OSError as error:
            reason = error.strerror
        if reason:
            raise ValueError(f"cannot write {os.fspath(path)!r}: {reason}")


def add_companion_paths(paths: Collection[Path], model_name: str) -> list[Path]:
    """Return `paths` and a CSV path beside each image, unless that would replace an unrelated file.

    An existing CSV file is related if tstar wrote it, and either its image exists or it has `model_name`.
    """
    images = [path for path in paths if get_file_format(path) in IMAGE_FORMATS]
    named_targets = set(map(_resolve_target, paths))
    companions = {image.with_suffix(".csv"): image for image in sorted(images, key=Path.exists)}
    for companion, image in companions.items():
        if not companion.is_file() or _resolve_target(companion) in named_targets:
            continue
        if not is_generated_file(companion) or not (image.exists() or _read_model(companion) == model_name):
            raise ValueError(
                f"cannot write {str(image)!r}: its data would replace {str(companion)!r}, which is not the "
                "data of this figure; choose another name, or move that file"
            )
    return list(dict.fromkeys([*paths, *companions]))


def _read_model(csv_path: Path) -> str | None:
    with csv_path.open(encoding="utf-8", errors="replace", newline="") as file:
        return next(csv.DictReader(file), {}).get("model")


def _resolve_target(path: PathName) -> Path:
    """Follow symbolic links, so that writing replaces a link's target and not the link."""
    return Path(os.path.realpath(path))


def _find_write_error(target: Path, input_files: Iterable[PathName | InputFile]) -> str | None:
    if not target.parent.is_dir():
        return f"there is no directory {os.fspath(target.parent)!r}"
    try:
        target.stat()  # Unlike `exists`, this raises for a name that is too long.
    except FileNotFoundError:
        pass
    else:
        if not target.is_file():
            return "it exists and is not a regular file"
        if any(_is_input_file(target, input_file) for input_file in input_files):
            return "that would replace the model file that the result is computed from; choose another name"
        if not os.access(target, os.W_OK):
            return "it is read-only"
    tempfile.TemporaryFile(dir=target.parent).close()
    return None


def _is_input_file(target: Path, input_file: PathName | InputFile) -> bool:
    if not isinstance(input_file, InputFile):
        return os.path.exists(input_file) and target.samefile(input_file)
    if target.name.casefold() == input_file.name.casefold() and not is_generated_file(target):
        return True
    return InputFile.from_path(target).digest == input_file.digest


class _Replacement(NamedTuple):
    target: Path
    temporary_file: Path
    backup: Path

    def undo(self) -> None:
        if self.temporary_file.exists():  # The temporary file was not renamed, so `target` is unchanged.
            return
        if not self.backup.exists():
            self.target.unlink()
            return
        try:
            self.backup.replace(self.target)
        except OSError:  # The error that stopped a rename may stop this one too.
            shutil.copy2(self.backup, self.target)


def write_outputs[Key: PathName](contents: Mapping[Key, bytes], protected: Iterable[InputFile] = ()) -> None:
    """Write every file, or leave all of them unchanged if a write or a rename fails or is interrupted."""
    check_outputs(contents, protected)
    with ExitStack() as cleanup:
        replacements = []
        for target, content in {_resolve_target(path): data for path, data in contents.items()}.items():
            directory = Path(tempfile.mkdtemp(prefix=".tstar-", dir=target.parent))
            cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
            replacement = _Replacement(target, directory / f"new{target.suffix}", directory / "backup")
            replacement.temporary_file.write_bytes(content)
            if target.exists():
                shutil.copy2(target, replacement.backup)
                shutil.copymode(target, replacement.temporary_file)
            replacements.append(replacement)
        try:
            for replacement in replacements:
                replacement.temporary_file.replace(replacement.target)
        except BaseException:
            deferred_cleanup = cleanup.pop_all()  # If a restore fails, the backups must stay.
            for replacement in replacements:
                replacement.undo()
            deferred_cleanup.close()
            raise
