"""From a file's path to a model."""

from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, NamedTuple

from ..models.bandit import Bandit
from ..models.latent_model import LatentModel
from ..models.linear_bandit import LinearBandit
from .limits import MAX_FILE_BYTES, check_limit
from .table import format_labels
from .table_options import Document, TableOptions, prefix_error

type ModelSource = str | PathLike[str] | Mapping[str, Any]

_DOCUMENT_SUFFIXES = (".toml", ".json")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_UNSUPPORTED_SUFFIXES = ".xls .xlsb .ods .numbers .yaml .yml .npy .npz .parquet .pkl .mat"


class LoadedModel(NamedTuple):
    """A model, and a phrase that says how it was read if its file is a table."""

    model: Bandit | LatentModel | LinearBandit
    table_description: str | None


def list_bundled_models() -> dict[str, Path]:
    """Return the path of each model that comes with the package, by name."""
    return {path.stem: path for path in sorted((Path(__file__).parent / "bundled").glob("*.toml"))}


def load(
    source: ModelSource,
    *,
    column: str | None = None,
    successes: str | None = None,
    trials: str | None = None,
    arm_column: str | None = None,
    reward_column: str | None = None,
    state_column: str | None = None,
    count_column: str | None = None,
    sigma_column: str | None = None,
    rows: str | None = None,
    header: bool | None = None,
    index: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    **overrides: Any,
) -> Bandit | LatentModel | LinearBandit:
    """Load a model from a TOML or JSON file, a table, a bundled model's name or a dict.

    Parameters
    ----------
    source : str, path or dict
        A file's path, the name of a bundled model such as "adcb", or a dict with a model file's keys.
    column : str, optional
        The heading of the means, in a table with a row for each arm.
    successes, trials : str, optional
        The headings of the counts whose ratio is each arm's mean. The family then defaults to Bernoulli.
    arm_column, reward_column, state_column, count_column, sigma_column : str, optional
        Headings in a table with a row for each observation. The model is then that of `estimate_model`.
    rows : {"states", "arms"}, optional
        What each row of a table is.
    header, index : bool, optional
        Whether a table's first row, and its first column, hold labels.
    separator : {"comma", "semicolon", "tab", "space"}, optional
        What separates the cells of a text table.
    decimal : {"point", "comma"}, optional
        The decimal mark. If it is given, the other mark and spaces may separate thousands.
    sheet : str, optional
        The sheet of a workbook.
    **overrides
        Keys that replace the file's, as in ``load("adcb", sigma=3, query={"epsilon": 1})``.

    Returns
    -------
    Bandit, LatentModel or LinearBandit
        The model, with the file's query. Its `source` is the file's path.

    Raises
    ------
    ValueError
        If the file is invalid, or is an ambiguous table. The message names the option to give.
    """
    arguments = locals()
    options = TableOptions(**{field.name: arguments.get(field.name) for field in fields(TableOptions)})
    return read_model(source, options, overrides).model


def read_model(source: ModelSource, options: TableOptions, overrides: Mapping[str, Any]) -> LoadedModel:
    """Return the model as `load` does, with a description of how a table was read."""
    from .builder import build_model

    if isinstance(source, Mapping):
        options.reject()
        return LoadedModel(build_model(source, overrides), None)
    if not isinstance(source, str | PathLike):
        raise ValueError(f"load takes a file's path, a bundled model's name or a dict, but got {source!r}")
    try:
        path = _resolve_path(source)
        content, table_description = _read_document(path, options)
        model = build_model(content, overrides)
    except OSError as error:
        raise ValueError(f"{source}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise prefix_error(f"{source}: ", error) from None
    model.source = path.resolve()
    if options.reward_column is not None:
        states = f"{format_labels('states', model.states)} and " if isinstance(model, LatentModel) else ""
        table_description = (
            f"{table_description} of {states}{format_labels('arms', model.arms)}. The {model.family.name} "
            "model is a plug-in estimate: the results treat it as exact, and ignore its sampling error"
        )
    return LoadedModel(model, table_description)


def _resolve_path(source: str | PathLike[str]) -> Path:
    path = Path(expanduser(source))
    bundled_models = list_bundled_models()
    if isinstance(source, str) and source.casefold() in bundled_models and not path.is_file():
        return bundled_models[source.casefold()]
    if not path.exists():
        raise ValueError(f"no such file, and the bundled models are {', '.join(bundled_models)}")
    return path


def _read_bytes(path: Path) -> bytes:
    check_limit("bytes", path.stat().st_size, MAX_FILE_BYTES)
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    check_limit("bytes", len(data), MAX_FILE_BYTES)  # A pipe has no size until it is read.
    if not data.strip():
        raise ValueError("the file is empty")
    return data


def _read_document(path: Path, options: TableOptions) -> Document:
    from .readers import decode_text, detect_separator, parse_keys, read_delimited
    from .table_model import parse_table

    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES.split():
        raise ValueError(f"{suffix} files cannot be read: save the model as CSV, xlsx, TOML or JSON")
    data = _read_bytes(path)
    if suffix in _DOCUMENT_SUFFIXES:
        options.reject()
        return Document(parse_keys(decode_text(data), suffix))
    if suffix in _WORKBOOK_SUFFIXES:
        from .workbook import read_workbook

        options.reject("separator")
        return parse_table(read_workbook(data, options.sheet), options)
    options.reject("sheet")
    text = decode_text(data)
    separator = options.separator or detect_separator(text)
    return parse_table(read_delimited(text, separator), replace(options, used_separator=separator))
