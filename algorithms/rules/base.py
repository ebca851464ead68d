"""The interface of sampling rules."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol

from numpy.random import Generator

from ...bounds.array_types import Floats
from ...bounds.registry import register_subclass
from ..history import History
from ..setting import Setting
from ..stopping.base import Stop


class RuleKernel(Protocol):
    """The compiled part of a rule: a NamedTuple of its parameters and its state.

    A kernel with state also has `start(history)`, which resets it before each run.
    """

    def choose(self, history: Any, rng: Generator) -> int:
        """Return the next arm. `history` is read-only."""
        ...


class Rule(ABC):
    """A sampling rule. A subclass that is a frozen dataclass with a `name` works on the command line.

    Attributes
    ----------
    name : str
        The name on the command line.
    ignores_states : bool
        Whether it treats a latent model's means as free.
    interpreted : bool
        Whether it calls Python at each step.
    """

    by_name: ClassVar[dict[str, type[Rule]]] = {}
    name: ClassVar[str]
    ignores_states: ClassVar[bool] = False
    interpreted: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        register_subclass(Rule.by_name, cls, "name")

    @abstractmethod
    def kernel(self, setting: Setting) -> RuleKernel:
        """Return a new kernel, or raise a ValueError if the rule cannot serve `setting`."""

    def bind(self, setting: Setting, history: History, last_pull: Floats, rng: Generator) -> RuleKernel:
        """Return the kernel for one loop. Only a rule that calls back needs the loop's memory."""
        return self.kernel(setting)

    def create_default_stop(self) -> Stop | None:
        """Return the proven stop that the rule is designed for, or None for the model's default."""
        return None

    @property
    def depends_on_delta(self) -> bool:
        """Whether each δ needs its own trajectory."""
        return False

    @property
    def depends_on_context(self) -> bool:
        """Whether `kernel` reads the context's likelihood, which the history also holds."""
        return False


def create_invalid_arm_error(rule: Rule, arm: object, history: History) -> ValueError:
    return ValueError(
        f"the rule {rule!r} chose {arm!r} after {history.t} pulls, "
        f"but an arm is a whole number from 0 to {len(history.counts) - 1}"
    )
