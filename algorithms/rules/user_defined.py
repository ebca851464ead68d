"""Users' own rules, in plain Python or compiled. One compiled loop calls both kinds by address."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np
from numpy.random import Generator

from ...bounds.array_types import Floats, Integers
from ...bounds.jit import part
from ...bounds.jit.random_generator import get_generator_addresses, load_generator
from ...bounds.jit.reference import write_to_address
from ...bounds.jit.user_function import UserFunction, require_integer
from ..history import History
from ..setting import Setting
from ..user_code.binding import (
    BoundFunction,
    bind_compiled_function,
    bind_python_function,
    get_function_name,
    is_compiled,
)
from ..user_code.user_history import create_user_history
from .base import Rule, create_invalid_arm_error

_INTEGER_TYPES = (int, np.integer)

type RuleFunction = Callable[[Any, Generator], int]


class RuleObject(Protocol):
    def choose(self, history: Any, rng: Generator, /) -> int: ...


type RuleLike = Rule | RuleFunction | RuleObject


def requires_delta[Target](rule: Target) -> Target:
    """Declare that a rule reads ``history.log_inverse_delta``. Each δ then gets its own trajectory.

    Parameters
    ----------
    rule : callable or class
        A user's function, compiled or not, or a class with a method `choose`.

    Returns
    -------
    callable or class
        The same object, with the attribute `depends_on_delta` set.
    """
    if isinstance(rule, Rule):
        raise ValueError(f"requires_delta takes a function or a class, but got the rule {rule!r}")
    rule.depends_on_delta = True  # pyright: ignore[reportAttributeAccessIssue]
    return rule


@part
class CallbackRuleKernel(NamedTuple):
    function: BoundFunction
    arm: Integers

    def start(self, history: History) -> None:
        self.function.start_run()

    def choose(self, history: History, rng: Generator) -> int:
        self.function.callback.call()
        return self.arm[0]


class _CallbackRule(Rule):
    def __init__(self, rule: object) -> None:
        owner = getattr(rule, "__self__", None)  # of a bound method
        self._has_delta = any(getattr(each, "depends_on_delta", False) for each in (rule, owner))

    @property
    def depends_on_delta(self) -> bool:
        return self._has_delta

    def kernel(self, setting: Setting) -> NoReturn:
        raise TypeError(f"the kernel of {self!r} belongs to one loop: call bind")


class PythonRule(_CallbackRule):
    """A function `(history, rng) -> arm`, or an object with such a `choose` and perhaps a `start`."""

    interpreted = True

    def __init__(self, rule: Any) -> None:
        super().__init__(rule)
        self.rule = rule

    def __repr__(self) -> str:
        return get_function_name(self.rule)

    def bind(
        self, setting: Setting, history: History, last_pull: Floats, rng: Generator
    ) -> CallbackRuleKernel:
        user_history = create_user_history(setting, history, last_pull, has_delta=self.depends_on_delta)
        chosen_arm = np.zeros(1, np.int64)
        arm_count = setting.n_arms

        def choose_arm(choose: RuleFunction) -> None:
            arm = choose(user_history, rng)
            if not isinstance(arm, _INTEGER_TYPES) or type(arm) is bool or not 0 <= arm < arm_count:
                raise create_invalid_arm_error(self, arm, history)
            chosen_arm[0] = arm

        function = bind_python_function(self.rule, "choose", choose_arm, user_history)
        return CallbackRuleKernel(function=function, arm=chosen_arm)


class CompiledRule(_CallbackRule):
    """A sampling rule that numba compiles. A function decorated with `numba.njit` is wrapped automatically.

    Its array indices are checked unless it sets ``boundscheck=False``, and it is compiled again whenever a
    global that it reads has changed.

    Parameters
    ----------
    function : callable
        ``function(history, rng)`` returns the next arm.
    """

    def __init__(self, function: RuleFunction) -> None:
        super().__init__(function)
        self.function = UserFunction(function)

    def __repr__(self) -> str:
        return repr(self.function)

    def bind(
        self, setting: Setting, history: History, last_pull: Floats, rng: Generator
    ) -> CallbackRuleKernel:
        user_history = create_user_history(setting, history, last_pull, has_delta=self.depends_on_delta)
        arm = np.zeros(1, np.int64)
        usage = "A compiled rule takes (history, rng), does not write to history, and returns an integer"
        callback = self.function.bind(
            _create_adapter, (user_history, get_generator_addresses(rng), arm.ctypes.data), usage
        )
        return CallbackRuleKernel(function=bind_compiled_function(callback, user_history), arm=arm)


def _create_adapter(function: RuleFunction) -> Callable[[Any], None]:
    def call_rule(arguments: Any) -> None:
        history, rng_addresses, arm_address = arguments  # An array would be reference-counted at each step.
        write_to_address(
            arm_address, np.int64(require_integer(function(history, load_generator(rng_addresses))))
        )

    return call_rule


def resolve_rule(rule: Any) -> Rule:
    """Return `rule` as a `Rule`, wrapping a user's function or object."""
    if isinstance(rule, Rule):
        return rule
    if isinstance(rule, type):
        raise ValueError(f"rule is the class {rule.__name__}: pass an instance, {rule.__name__}()")
    if is_compiled(rule):
        return CompiledRule(rule)
    if not callable(getattr(rule, "choose", rule)):
        raise ValueError(
            f"rule must be a rule such as LLPT(), or have a method choose(history, rng), but is {rule!r}"
        )
    return PythonRule(rule)
