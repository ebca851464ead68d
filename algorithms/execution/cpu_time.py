"""The CPU time of the current thread, without the time that numba spends compiling or loading code."""

import threading
import time
from typing import override

from numba.core import event as numba_event


class _CompilationTimer(threading.local, numba_event.Listener):
    """Sums the time for which each thread holds the compiler's lock, which is reentrant."""

    depth = 0
    start_time = 0.0
    total_seconds = 0.0

    @override
    def on_start(self, event: numba_event.Event) -> None:
        if not self.depth:
            self.start_time = time.thread_time()
        self.depth += 1

    @override
    def on_end(self, event: numba_event.Event) -> None:
        if self.depth == 1:
            self.total_seconds += time.thread_time() - self.start_time
        self.depth = max(self.depth - 1, 0)  # The lock may have been held when this module was imported.


_COMPILATION_TIMER = _CompilationTimer()
numba_event.register("numba:compiler_lock", _COMPILATION_TIMER)


def get_execution_time() -> float:
    """Return seconds from an arbitrary origin. Only differences within one thread are meaningful."""
    return time.thread_time() - _COMPILATION_TIMER.total_seconds
