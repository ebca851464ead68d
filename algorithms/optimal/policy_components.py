"""A `Rule` and a `Stop` that run a policy."""

from abc import abstractmethod
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats
from ...bounds.jit.random_generator import get_generator_addresses
from ..history import History
from ..rules.base import Rule
from ..setting import Setting
from ..stopping.base import Stop
from .policy import OptimalRuleKernel, OptimalStopKernel, Policy

# A loop binds its rule and then its stop, both with its own `last_pull`. They share each run's random draw.
_tilts_by_loop: WeakValueDictionary[int, Floats] = WeakValueDictionary()
_DETACHED_GENERATOR = np.random.default_rng(0)  # for a stop whose draws affect no run
_DETACHED_ADDRESSES = get_generator_addresses(_DETACHED_GENERATOR)


class PolicyRule(Rule):
    """A sampling rule that has a policy for each setting."""

    @abstractmethod
    def get_policy(self, setting: Setting) -> Policy: ...

    def kernel(self, setting: Setting) -> OptimalRuleKernel:
        return self.get_policy(setting).create_rule_kernel()

    def bind(
        self, setting: Setting, history: History, last_pull: Floats, rng: Generator
    ) -> OptimalRuleKernel:
        kernel = self.kernel(setting)
        _tilts_by_loop[id(last_pull)] = kernel.run_tilts
        return kernel

    def create_default_stop(self) -> OptimalStop:
        return OptimalStop(self)

    @property
    def depends_on_delta(self) -> bool:
        return True

    @property
    def depends_on_context(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class FixedPolicyRule(PolicyRule):
    """Runs a candidate policy during calibration."""

    policy: Policy

    def get_policy(self, setting: Setting) -> Policy:
        return self.policy


@dataclass(frozen=True, repr=False)
class OptimalStop(Stop):
    """Stop when answering costs less than continuing, by the table of `rule`. Calibrated, not proven."""

    rule: PolicyRule

    def __repr__(self) -> str:
        return "OptimalStop()"

    def kernel(self, setting: Setting) -> OptimalStopKernel:
        """Return a kernel outside any loop, for the statistic alone."""
        policy = self.rule.get_policy(setting)
        return policy.create_stop_kernel(_DETACHED_ADDRESSES, np.zeros(len(policy.states)))

    def bind_with_generator(
        self, setting: Setting, history: History, last_pull: Floats, generator_addresses: tuple[int, ...]
    ) -> OptimalStopKernel:
        run_tilts = _tilts_by_loop.pop(id(last_pull))
        return self.rule.get_policy(setting).create_stop_kernel(generator_addresses, run_tilts)

    def for_rule(self, rule: object) -> OptimalStop:
        if rule != self.rule:
            raise ValueError(f"this stop is calibrated only for its own strategy's rule, not for {rule!r}")
        return self

    def describe(self, setting: Setting) -> str:
        return "optimal stopping, calibrated by simulation"

    @property
    def depends_on_delta(self) -> bool:
        return True

    @property
    def depends_on_context(self) -> bool:
        return True
