"""The base class of the rules that select arms by confidence intervals."""

from dataclasses import dataclass

from ..rule_components.arm_intervals import validate_threshold_name
from ..stopping.confidence_interval import ConfidenceIntervalStop
from .base import Rule


@dataclass(frozen=True)
class IntervalRule(Rule):
    threshold: str | None = None

    ignores_states = True

    def __post_init__(self) -> None:
        validate_threshold_name(self.threshold)

    @property
    def depends_on_delta(self) -> bool:
        return True

    def create_default_stop(self) -> ConfidenceIntervalStop:
        return ConfidenceIntervalStop()
