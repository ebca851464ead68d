"""A count of finished work on standard error, once the work has lasted a second."""

import sys
import time
from threading import Event, Thread
from typing import Self, override

from numba.core import event as numba_event

_INITIAL_DELAY_SECONDS = 1.0
_TERMINAL_INTERVAL_SECONDS = 0.2
_LOG_INTERVAL_SECONDS = 10.0


class ProgressMeter(numba_event.Listener):
    """Prints from its own thread, so that it is updated during a compilation or one long run.

    If `enabled` is None, it prints only to a terminal or a notebook.
    """

    def __init__(self, label: str, total_count: int, enabled: bool | None, unit: str = "runs") -> None:
        self.finished_count = 0
        self._label = label
        self._total_count = total_count
        self._unit = unit
        self._is_interactive = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._enabled = self._is_interactive if enabled is None else enabled
        self._compilation_depth = 0
        self._stopped = Event()
        self._thread = Thread(target=self._print_until_stopped, daemon=True)

    def __enter__(self) -> Self:
        if self._enabled:
            numba_event.register("numba:compile", self)
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._enabled:
            numba_event.unregister("numba:compile", self)
            self._stopped.set()
            self._thread.join()

    @override
    def on_start(self, event: numba_event.Event) -> None:
        self._compilation_depth += 1

    @override
    def on_end(self, event: numba_event.Event) -> None:
        # Another thread may have started this compilation before the listener was registered.
        self._compilation_depth = max(self._compilation_depth - 1, 0)

    def _format_line(self, seconds: float) -> str:
        if self._compilation_depth:
            return f"{self._label}: compiling, {seconds:.0f} s"
        return (
            f"{self._label}: {self.finished_count:,} of {self._total_count:,} {self._unit} in {seconds:.0f} s"
        )

    def _print_until_stopped(self) -> None:
        start_time = time.monotonic()
        timeout = _INITIAL_DELAY_SECONDS
        width = 0  # of the text on the terminal, which the next line must overwrite
        while not self._stopped.wait(timeout):
            line = self._format_line(time.monotonic() - start_time)
            if self._is_interactive:
                width = max(width, len(line))
                print(line.ljust(width), end="\r", file=sys.stderr, flush=True)
                timeout = _TERMINAL_INTERVAL_SECONDS
            else:
                print(line, file=sys.stderr, flush=True)
                timeout = _LOG_INTERVAL_SECONDS
        if width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)
