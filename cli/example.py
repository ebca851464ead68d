"""`tstar example`: a model file to start from."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Where to write it. [default: standard output]")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="The bundled model to copy.")] = "clinic",
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Write a commented model file to start from."""
    from ..bounds.model_files import list_bundled_models
    from ..bounds.validation import validate_choice

    bundled_models = list_bundled_models()
    validate_choice("--model", model, bundled_models)
    text = bundled_models[model].read_text("utf-8")
    if file is None:
        print(text, end="")
        return
    if file.suffix.lower() != ".toml":
        raise ValueError(f"{file}: the example is TOML, so the file's name must end in .toml")
    try:
        with file.open("w" if force else "x", encoding="utf-8") as output:
            output.write(text)
    except FileExistsError:
        raise ValueError(
            f"{file} exists already: choose another name, or give --force to replace it"
        ) from None
    print(f"Wrote {file}")
