"""Group sequential testing: the runs are analyzed at run counts that are fixed in advance.

Both error probabilities are divided equally among the analyses. By the union bound the confidence limits then
hold at all of them together, so they are valid at whichever one the test ends.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...bounds.validation import validate_float

DEFAULT_FALSE_ALARM = 1e-6
_TYPE_II_ERROR_RATE = 0.01  # the probability that a pass overlooks the stated violation


class Inconclusive(AssertionError):
    """The runs can neither contradict the property nor rule out its violation."""


class Levels(NamedTuple):
    """The significance levels of one analysis."""

    failure: float
    success: float


class Analysis(NamedTuple):
    """The result of an analysis that did not fail."""

    score: float  # larger when closer to a failure
    reason: str | None = None  # why the runs do not pass, or None if they do
    is_futile: bool = False  # whether more runs cannot be expected to decide


def compute_levels(false_alarm: float, test_count: int, analysis_count: int) -> Levels:
    """Apply Bonferroni's correction. A pass needs every test to pass, so its level ignores `test_count`."""
    if not 0 < validate_float("false_alarm", false_alarm) < 0.5:
        raise ValueError(f"false_alarm is {false_alarm!r}, but must lie strictly between 0 and ½")
    if not test_count:
        raise ValueError("an assertion needs at least one δ")
    return Levels(false_alarm / (test_count * analysis_count), _TYPE_II_ERROR_RATE / analysis_count)


def select_run_counts(options: dict[str, Any], default_run_counts: Sequence[int]) -> Sequence[int]:
    """Return the cumulative run count of each analysis. An explicit `runs` has a single analysis."""
    return [options["runs"]] if "runs" in options else default_run_counts


def merge_analyses(analyses: Sequence[Analysis]) -> Analysis:
    """Return an analysis that passes only if all of these do."""
    undecided = [analysis for analysis in analyses if analysis.reason]
    score = max(analysis.score for analysis in analyses)
    if not undecided:
        return Analysis(score)
    return Analysis(score, undecided[0].reason, all(analysis.is_futile for analysis in undecided))


def run_sequential_test[Sample](samples: Iterable[Sample], analyze: Callable[[Sample], Analysis]) -> Analysis:
    """Return the first analysis that passes or is futile, or else the last. `analyze` raises a failure."""
    __tracebackhide__ = True
    analysis = None
    for sample in samples:
        analysis = analyze(sample)
        if analysis.reason is None or analysis.is_futile:
            break
    assert analysis is not None
    return analysis


def conclude_assertion(label: str, analyses: Sequence[Analysis]) -> None:
    """Raise `Inconclusive` unless all analyses pass, and pass the score to `hypothesis.target`."""
    __tracebackhide__ = True
    analysis = merge_analyses(analyses)
    if analysis.reason:
        raise Inconclusive(analysis.reason)
    if "hypothesis" in sys.modules:  # Otherwise no test is running, and the import is slow.
        from hypothesis import target
        from hypothesis.errors import InvalidArgument

        # `target` raises for a call outside a test, a repeated label and a score that is not finite.
        with suppress(InvalidArgument):
            target(float(analysis.score), label=label)
