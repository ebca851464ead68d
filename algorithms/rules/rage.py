"""RAGE (Fiez, Jain, Jamieson and Ratliff, 2019), and its stop, which holds only under its sampling rule."""

from dataclasses import dataclass, field
from typing import NamedTuple

from numpy.random import Generator

from ...bounds.array_types import Integers
from ...bounds.jit import part
from ...bounds.validation import validate_choice
from ..history import NO_ANSWER, LinearHistory
from ..linear_setting import require_linear_setting
from ..setting import Setting
from ..stopping.base import Stop
from .base import Rule
from .rage_phases import Phases, create_phases


@part
class RAGEKernel(NamedTuple):
    phases: Phases

    def start(self, history: LinearHistory) -> None:
        self.phases.reset()

    def choose(self, history: LinearHistory, rng: Generator) -> int:
        phases = self.phases
        phases.advance(history)
        if phases.answer[0] != NO_ANSWER:  # Another stop needs more pulls.
            phases.reset()
            phases.advance(history)
        # The arms' pulls are interleaved, so that another stop can end the run within a phase.
        best_arm, max_fraction = 0, 0.0
        for arm in range(len(phases.allocation)):
            fraction = phases.count_remaining_pulls(history, arm) / max(phases.allocation[arm], 1.0)
            if fraction > max_fraction:
                best_arm, max_fraction = arm, fraction
        return best_arm


@dataclass(frozen=True)
class RAGE(Rule):
    """Find the best item of a linear model in phases, each of which halves the gaps of the active items.

    Phase k pulls by the design that minimizes the largest variance of a difference of active items, until
    that difference is known to within 2⁻ᵏσ. It then removes every item that another beats. The default stop,
    `RAGEStop`, ends the run with the last item. Under any other stop, the phases then begin again with all
    items. The rule depends on δ, and does not reach T*.

    Parameters
    ----------
    reuse_samples : bool, default False
        Whether a phase estimates θ from all rewards so far. By default it uses only its own, as published.
        With reuse `RAGEStop` is not proven, so the default stop is the model's.
    """

    reuse_samples: bool = False

    name = "rage"

    def __post_init__(self) -> None:
        validate_choice("reuse_samples", self.reuse_samples, (False, True))

    @property
    def depends_on_delta(self) -> bool:
        return True

    def create_default_stop(self) -> RAGEStop | None:
        return None if self.reuse_samples else RAGEStop()

    def kernel(self, setting: Setting) -> RAGEKernel:
        linear_setting = require_linear_setting(setting, self)
        return RAGEKernel(create_phases(linear_setting, reuses_samples=bool(self.reuse_samples)))


@part
class RAGEStopKernel(NamedTuple):
    phases: Phases

    def start(self, history: LinearHistory) -> None:
        self.phases.reset()

    def should_stop(self, history: LinearHistory, delta_index: int, answer: Integers) -> bool:
        self.phases.advance(history)
        answer[0] = self.phases.answer[0]
        return answer[0] != NO_ANSWER

    def compute_statistic(self, history: LinearHistory) -> float:
        return self.phases.phase[0]


@dataclass(frozen=True)
class RAGEStop(Stop):
    """Stop at the end of a phase of `RAGE` once one item is left, or no active item can beat one by ε.

    It is proven only if each phase uses its own rewards, whose design is fixed before they are drawn. The
    statistic in a trace is the number of the phase.
    """

    rule: RAGE = field(default=RAGE(), init=False, repr=False)

    name = "rage"

    def for_rule(self, rule: object) -> RAGEStop:
        if type(rule) is not RAGE:
            raise ValueError(f"RAGEStop follows the phases of the rule RAGE(), but the rule is {rule!r}")
        stop = RAGEStop()
        object.__setattr__(stop, "rule", rule)
        return stop

    def kernel(self, setting: Setting) -> RAGEStopKernel:
        return RAGEStopKernel(self.rule.kernel(setting).phases)

    def describe(self, setting: Setting) -> str:
        samples = "all rewards" if self.rule.reuse_samples else "each phase's own rewards"
        return f"RAGE's elimination on {samples}, level ln(2|Z|²k²/δ)"

    def is_proven(self, setting: Setting) -> bool:
        return not self.rule.reuse_samples
