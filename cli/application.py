"""The typer application. Each module here that defines `command` is a subcommand of that name.

Those modules import the library inside `command`, so that `--help` does not wait for numpy or numba.
"""

import importlib
import pkgutil
from pathlib import Path
from typing import Annotated

import typer


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"tstar {version('tstar')}")
        raise typer.Exit


def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Certified sample-complexity bounds and fast algorithms for pure exploration in bandits."""


def build_application() -> typer.Typer:
    """Return the application, with a subcommand for each module that defines `command`."""
    application = typer.Typer(
        callback=_handle_global_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module_info in pkgutil.iter_modules([str(Path(__file__).parent)]):
        module = importlib.import_module(f".{module_info.name}", __package__)
        if hasattr(module, "command"):
            application.command(module_info.name)(module.command)
    return application
