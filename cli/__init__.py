"""The `tstar` command."""

import atexit
import gc
import io
import os.path
import sys
from collections.abc import Sequence

EXIT_CHECK_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130
_COLLECTION_THRESHOLD = 100_000  # With the default of 2000, collections take a tenth of the start-up time.


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. This always raises `SystemExit`.

    Parameters
    ----------
    arguments : sequence of str, optional
        The arguments after the program's name, which default to those in `sys.argv`.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A code page such as cp1252 cannot encode δ.
    if arguments is None:  # Process-wide settings are changed only when this is the entry point.
        gc.set_threshold(_COLLECTION_THRESHOLD)
        atexit.register(gc.freeze)  # This skips the slow collection at exit.
        if sys.stderr and sys.stderr.isatty():
            _report_first_compilation()
    try:
        from .application import build_application

        build_application()(arguments, prog_name="tstar")
    except (ValueError, OSError) as error:
        message = _format_error(error, sys.argv[1:] if arguments is None else arguments)
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)


def _report_first_compilation() -> None:
    import logging

    def print_notice(_: logging.LogRecord) -> bool:
        print("Compiling. The machine code is cached, so a repeated command does not wait.", file=sys.stderr)
        logger.removeFilter(print_notice)
        return False

    logger = logging.getLogger("tstar.bounds.jit.linking")
    logger.setLevel(logging.INFO)
    logger.addFilter(print_notice)


def _format_error(error: ValueError | OSError, arguments: Sequence[str]) -> str:
    from ..bounds.model_files.table_options import AmbiguousTableError
    from .model_options import format_flag

    if isinstance(error, AmbiguousTableError):
        return error.format_message(format_flag, " ")
    if isinstance(error, OSError) and error.filename is not None:
        # An absolute path can contain the user's name, so it is shown only if it is in `arguments`.
        path = str(error.filename)
        is_given = any(path in argument for argument in arguments)
        return f"{path if is_given or not os.path.isabs(path) else os.path.basename(path)}: {error.strerror}"
    return str(error)
