"""The interface of stopping rules."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol

from ...bounds.array_types import Floats, Integers
from ...bounds.registry import register_subclass
from ..history import History
from ..setting import Setting

_ROUNDING_MARGIN = 1e-13


class StopKernel(Protocol):
    """The compiled part of a stop. One with state also has `start(history)`, called before each run."""

    def should_stop(self, history: Any, delta_index: int, answer: Integers) -> bool:
        """Return whether to stop now at one δ, and if so write the encoded answer to `answer`.

        It is called after every pull for the largest δ that has not stopped, and then for the next if it
        returned True. So a stop that can come earlier for a smaller δ must set `depends_on_delta`.
        """
        ...

    def compute_statistic(self, history: Any) -> float:
        """Return the quantity that is compared with the threshold, for traces."""
        ...


class Stop(ABC):
    """A stopping rule. A subclass that is a frozen dataclass with a `name` works on the command line.

    Attributes
    ----------
    name : str
        The name on the command line.
    """

    by_name: ClassVar[dict[str, type[Stop]]] = {}
    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        register_subclass(Stop.by_name, cls, "name")

    @abstractmethod
    def kernel(self, setting: Setting) -> StopKernel:
        """Return a new kernel, or raise a ValueError if the stop cannot serve `setting`."""

    def bind(self, setting: Setting, history: History, last_pull: Floats) -> StopKernel:
        """Return the kernel for one loop. Only a stop that calls back needs the loop's memory."""
        return self.kernel(setting)

    def bind_with_generator(
        self, setting: Setting, history: History, last_pull: Floats, generator_addresses: tuple[int, ...]
    ) -> StopKernel:
        """Return the kernel for one loop. A randomized stop calls `load_generator(generator_addresses)`."""
        return self.bind(setting, history, last_pull)

    def for_rule(self, rule: object) -> Stop:
        """Return the stop to run with `rule`, or raise a ValueError if it needs another sampling rule."""
        return self

    def describe(self, setting: Setting) -> str:
        """Return the rule and its threshold, in words."""
        return repr(self)

    def is_proven(self, setting: Setting) -> bool:
        """Return whether the error is proven to be at most δ in every model that `setting` allows."""
        return False

    @property
    def interpreted(self) -> bool:
        """Whether it calls Python at each step."""
        return False

    @property
    def depends_on_delta(self) -> bool:
        """Whether each δ needs its own trajectory, because a smaller δ might stop earlier."""
        return False

    @property
    def depends_on_context(self) -> bool:
        """Whether `kernel` reads the context's likelihood, which the history also holds."""
        return False


def apply_rounding_margin[Values: (float, Floats)](thresholds: Values) -> Values:
    """Lower `thresholds` by a rounding error, since on a lattice a statistic can equal one exactly."""
    return thresholds * (1 - _ROUNDING_MARGIN)
