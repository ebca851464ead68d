"""The rules that a figure compares, and the options that it passes to the simulator."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from ...bounds import Family, Query
from ...bounds.array_types import Floats
from ...bounds.models.base import Instance, Subject
from ...bounds.models.batches import Subjects
from ...bounds.validation import validate_choice, validate_integer
from ..data.provenance import Provenance, record_provenance
from .arguments import DeltaOptions
from .labels import label_strategies

if TYPE_CHECKING:
    from collections.abc import Callable

    from ...algorithms import Rule, Study
    from ...algorithms.stopping.user_defined import StopLike

type RuleLike = Rule | Callable[..., int]
type Strategy = RuleLike | tuple[RuleLike, StopLike | None]
type Rules = RuleLike | Sequence[Strategy] | Mapping[str, Strategy]

_DEFAULT_RUN_COUNT = 1000


class SimulationOptions(TypedDict, total=False):
    """The keywords that a figure passes to `simulate`."""

    stop: StopLike | None
    runs: int
    seed: int
    max_steps: int | None
    believed: Family | Subject | None
    workers: int | None
    cache: str | os.PathLike[str] | None
    progress: bool | None


_OPTION_NAMES = sorted(SimulationOptions.__optional_keys__)


class RuleStudies(NamedTuple):
    """One rule's studies, one for each subject."""

    label: str
    caveat: str
    studies: list[Study]


class Simulations:
    """Runs each of `rules` with the same options and seed, and records what it ran."""

    def __init__(self, rules: Rules, options: SimulationOptions) -> None:
        for name in options:
            validate_choice("option", name, _OPTION_NAMES)
        self.run_count = validate_integer("runs", options.get("runs", _DEFAULT_RUN_COUNT))
        self.seed = validate_integer("seed", options.get("seed", 0), 0)
        self._options = {**options, "runs": self.run_count, "seed": self.seed}
        self._options.pop("stop", None)  # The stopping rule is stored in each of `strategies`.
        items: list[Any]
        if isinstance(rules, Mapping):
            items = list(rules.values())
        else:
            items = (
                list(rules) if isinstance(rules, list | tuple) and type(rules) in (list, tuple) else [rules]
            )
        self.strategies = [item if type(item) is tuple else (item, options.get("stop")) for item in items]
        self._labels = (
            list(map(str, rules)) if isinstance(rules, Mapping) else label_strategies(self.strategies)
        )
        self._records: list[dict[str, object]] = []

    def run_studies(
        self, subjects: Sequence[Subjects], deltas: DeltaOptions, **outputs: bool
    ) -> list[RuleStudies]:
        """Simulate every rule on every subject. `outputs` are the flags `pulls` and `trace`."""
        if not self.strategies:
            raise ValueError("rules is empty, but this figure shows simulated rules")
        from ...algorithms import simulate

        def simulate_all(points: Sequence[Subjects], **overrides: object) -> list[list[Study]]:
            options: dict[str, Any] = {**self._options, **deltas, **outputs, **overrides}
            return [
                [simulate(point, None, rule, stop=stop, **options) for point in points]
                for rule, stop in self.strategies
            ]

        if len(self.strategies) * len(subjects) > 1:
            # One run of each rule on each subject detects invalid input before the long computation.
            samples = [subject if isinstance(subject, Subject) else subject[:1] for subject in subjects]
            simulate_all(samples, runs=1, workers=1, cache=None, progress=False)
        results = []
        self._records = []
        for label, (rule, _), studies in zip(
            self._labels, self.strategies, simulate_all(subjects), strict=True
        ):
            max_steps = max(int(np.max(study.max_steps)) for study in studies)
            self._records.append({"rule": rule, "stop": studies[0].stop, "cap": max_steps})
            caveat = "" if all(study.proven for study in studies) else "stop not proven"
            results.append(RuleStudies(label, caveat, studies))
        return results

    def generate_pull_shares(
        self, instance: Instance, deltas: DeltaOptions
    ) -> Iterator[tuple[str, Floats, str]]:
        """Yield each rule's label, its Nₐ/τ with a row for each run that made a pull, and its caveats."""
        for label, caveat, (study,) in self.run_studies([instance], deltas, pulls=True):
            assert study.pulls is not None
            totals = study.pulls.sum(axis=-1)
            if not totals.any():
                raise ValueError(
                    f"every run of {label} stopped before its first pull, so there are no shares"
                )
            censoring = f"{study.censored.sum():,} runs hit the cap" if study.censored.any() else ""
            shares = study.pulls[totals > 0] / totals[totals > 0, np.newaxis]
            yield label, shares, "; ".join(filter(None, [caveat, censoring]))

    def record_provenance(self, subject: Subjects, query: Query | None, **options: Any) -> Provenance:
        """Return the provenance. Call this after `run_studies`, which resolves the default stops."""
        if self.strategies:
            options |= {
                "rules": self._records,
                "runs": self.run_count,
                "believed": self._options.get("believed"),
            }
        return record_provenance(subject, query, seed=self.seed, **options)
