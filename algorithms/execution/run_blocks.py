"""A block of runs: the unit of work that is sent to a worker and stored in the result cache."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...bounds.array_types import Floats, Integers
from ..engine.reward_sources import create_true_source
from ..engine.runner import Runner
from ..rules.base import Rule
from ..setting import Setting
from ..stopping.base import Stop
from .cpu_time import get_execution_time
from .run_tables import RunContexts, create_context_source, share_rows

type BlockResult = dict[str, np.ndarray]

TIMING_KEY = "seconds"  # the only entry of a result that is not reproducible
_STREAMS_PER_MEMBER = 2**32  # above the limit on the number of runs


@dataclass(frozen=True, eq=False)
class Block:
    """Runs that share a setting. A run's outcome depends on `seed`, `member` and its index only."""

    setting: Setting
    rule: Rule
    stop: Stop
    seed: int
    member: int | Integers  # the instance's index in the flattened batch, or each run's
    runs: Integers  # indices among the member's runs
    columns: slice  # the study's δs that this block serves
    log_priors: Floats | None  # a row for each run, if their contexts differ
    contexts: RunContexts | None  # if the runs' means or tables differ
    max_steps: int | Integers  # for all runs, or for each
    pulls: bool
    trace: bool
    study_run_count: int  # of all blocks

    @property
    def interpreted(self) -> bool:
        """Whether the runs call Python code, which holds the GIL."""
        return self.rule.interpreted or self.stop.interpreted or self.setting.interpreted

    def select_runs(self, rows: slice) -> Self:
        """Return the block of `runs[rows]`."""
        log_priors = None if self.log_priors is None else self.log_priors[rows]
        contexts = self.contexts and self.contexts.select_runs(rows)
        member, max_steps = (
            each if isinstance(each, int) else each[rows] for each in (self.member, self.max_steps)
        )
        return replace(
            self,
            member=member,
            runs=self.runs[rows],
            log_priors=log_priors,
            contexts=contexts,
            max_steps=max_steps,
        )

    def run(self, should_continue: Callable[[], bool] = lambda: True) -> BlockResult | None:
        """Simulate the runs, or return None once `should_continue` returns False.

        Each array has a row for each run, or no rows if it was not requested. "trace" has a row for
        each step, with the run's index in this block in its first column. `TIMING_KEY` has the CPU time.
        """
        truth = self.setting.truth
        assert truth is not None
        max_steps = self.max_steps
        if self.contexts:
            setting, source = create_context_source(self.setting, truth.family, self.contexts)
            max_steps = share_rows(source.buffer, np.full(len(self.runs), max_steps)[:, np.newaxis])
        else:
            setting = self.setting
            source = create_true_source(truth.family, truth.parameters)
        runner = Runner(
            setting,
            self.rule,
            self.stop,
            seed=self.seed,
            runs=self.member * _STREAMS_PER_MEMBER + self.runs,
            max_steps=max_steps,
            source=source,
            log_priors=self.log_priors,
            pulls=self.pulls,
            trace=self.trace,
            study_run_count=self.study_run_count,
        )
        runner.run_steps(0)  # The first call resolves the argument types, so it is not timed.
        start_time = get_execution_time()
        if not runner.run_to_completion(should_continue):
            return None
        seconds = np.array(get_execution_time() - start_time)
        return {
            **runner.outcomes._asdict(),
            "trace": np.concatenate(runner.trace_chunks),
            TIMING_KEY: seconds,
        }

    def list_inputs(self) -> tuple[object, ...]:
        """Return everything that determines the result, for the cache key."""
        options = self.seed, self.member, self.max_steps, self.pulls, self.trace
        rows = self.runs, self.log_priors, tuple(self.contexts or ())
        return self.setting.list_inputs(), self.rule, self.stop, rows, options
