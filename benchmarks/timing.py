"""What the benchmarks share: a stopwatch and a table of results."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

# The first call must compile, or a timed one would. Each script imports this module before tstar.
os.environ["TSTAR_INTERPRET_SECONDS"] = "0"
os.environ["TSTAR_INLINE_SECONDS"] = "0"  # Steps are timed as in a long study.

ROUNDS = 10  # for a ratio that has a target


def measure_best_times(
    *works: Callable[[], object], repeats: int = 5, min_seconds: float = 0.02
) -> list[float]:
    """Seconds for one call of each work, from the fastest of `repeats` rounds of at least `min_seconds`.

    A first call, which is not timed, does any compiling. Noise only adds time, so the minimum is taken.
    The works take turns, because a shared machine's speed drifts.
    """
    for work in works:
        work()
    rounds = [[_measure_round(work, min_seconds) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def _measure_round(work: Callable[[], object], min_seconds: float) -> float:
    calls, start = 0, time.perf_counter()
    while not calls or time.perf_counter() - start < min_seconds:
        work()
        calls += 1
    return (time.perf_counter() - start) / calls


def measure_best_time(work: Callable[[], object], repeats: int = 5, min_seconds: float = 0.02) -> float:
    return measure_best_times(work, repeats=repeats, min_seconds=min_seconds)[0]


def format_duration(seconds: float) -> str:
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


class Comparison(NamedTuple):
    """Our time for some work beside a peer's, both in seconds.

    The target is a speed-up of `at_least` over the peer, or a cost of `at_most` times the peer, as when the
    peer is a draw. A peer that is not installed has no time.
    """

    work: str
    seconds: float
    peer: str
    peer_seconds: float | None
    at_least: float | None = None
    at_most: float | None = None

    def format_cells(self) -> list[str]:
        if self.peer_seconds is None:
            return [self.work, format_duration(self.seconds), f"{self.peer}: not installed", "", "", ""]
        if self.at_most is not None:
            ratio = self.seconds / self.peer_seconds
            comparison, target, met = f"{ratio:.3g}× its cost", f"≤ {self.at_most:g}×", ratio <= self.at_most
        else:
            ratio = self.peer_seconds / self.seconds
            comparison = f"{ratio:,.{0 if ratio >= 100 else 1}f}× faster"
            target, met = (f"≥ {self.at_least:g}×", ratio >= self.at_least) if self.at_least else ("", None)
        peer = f"{self.peer}: {format_duration(self.peer_seconds)}"
        verdict = "" if met is None else "yes" if met else "**no**"
        return [self.work, format_duration(self.seconds), peer, comparison, target, verdict]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table. Each row is printed as soon as `rows` yields it."""
    print(f"\n### {title}\n")
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def print_comparisons(title: str, comparisons: Iterable[Comparison]) -> None:
    header = ["Work", "tstar", "Peer", "Ratio", "Target", "Met"]
    print_table(title, header, (comparison.format_cells() for comparison in comparisons))
