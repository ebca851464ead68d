"""A lazily linked entry point is compiled at its first call, and its exceptions reach the caller."""

import numpy as np
import pytest
from numba.core import config
from numba.core.errors import TypingError

from tstar.bounds.jit.decorators import compile_entry_point
from tstar.bounds.jit.lazy_linking import link_lazily


@compile_entry_point
def increment(values):
    if values[0] < 0:
        raise ValueError("values[0] is negative")
    values[0] += 1


increment_lazily = link_lazily(increment)


@compile_entry_point
def repeat_increment(values, count):
    for _ in range(count):
        increment_lazily(values)


@pytest.fixture(autouse=True)
def use_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))


def test_the_callee_is_compiled_only_once_it_is_reached():
    values = np.zeros(1)
    repeat_increment(values, 0)
    assert not increment.signatures
    repeat_increment(values, 3)
    assert values[0] == 3
    with pytest.raises(ValueError, match="is negative"):
        repeat_increment(-values, 1)


def test_an_error_during_compilation_reaches_the_caller():
    with pytest.raises(TypingError):
        repeat_increment(1.0, 1)
