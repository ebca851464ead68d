"""Random streams. Each run has its own, so that nothing depends on how runs are divided among workers."""

import ctypes
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray

from ...bounds.array_types import Integers
from ...bounds.jit import part
from ...bounds.jit.random_generator import get_generator_addresses

RULE_STREAM, REWARD_STREAM, POPULATION_STREAM = range(3)
# The constants of SplitMix64
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@part
class RandomStream(NamedTuple):
    """A generator that is reseeded in place, since creating one takes as long as many short runs."""

    addresses: tuple[int, ...]
    keys: NDArray[np.uint64]
    words: NDArray[np.uint64]  # SFC64's three words, its counter, and its buffered half word
    run: Integers

    def reseed(self, run: int) -> None:
        self.run[0] = run
        for i in range(3):
            word = self.keys[i] + np.uint64(run) * _INCREMENT
            word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
            word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
            self.words[i] = word ^ (word >> np.uint64(31))
        self.words[3] = 1
        self.words[4] = 0


class _RunSeedSequence(ISpawnableSeedSequence):
    """The seed sequence of the current run, from which `Generator.spawn` derives its children."""

    def __init__(self, seed: int, stream: int, run: Integers) -> None:
        self._key = seed, stream
        self._run = run
        self._sequence: SeedSequence | None = None

    def _get_sequence(self) -> SeedSequence:
        if self._sequence is None or self._sequence.spawn_key[-1] != self._run[0]:
            self._sequence = create_seed_sequence(*self._key, int(self._run[0]))
        return self._sequence

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return _generate_state((*self._key, int(self._run[0])), n_words, dtype).copy()

    def spawn(self, n_children: int) -> Any:
        return self._get_sequence().spawn(n_children)


def create_seed_sequence(seed: int, *spawn_key: int) -> SeedSequence:
    return SeedSequence(seed, spawn_key=spawn_key)


@lru_cache(maxsize=16)
def _generate_state(key: tuple[int, ...], word_count: int, dtype: Any) -> Any:
    """The blocks of a study all start from the same few states, and deriving one is slow."""
    return create_seed_sequence(*key).generate_state(word_count, dtype)


def create_stream(seed: int, stream: int) -> tuple[Generator, RandomStream]:
    """Return a generator and its compiled handle, which is valid while the generator is alive."""
    run = np.zeros(1, np.int64)
    generator = Generator(SFC64(_RunSeedSequence(seed, stream, run)))  # pyright: ignore[reportArgumentType]
    words = (ctypes.c_uint64 * 5).from_address(generator.bit_generator.ctypes.state_address)
    return generator, RandomStream(
        addresses=get_generator_addresses(generator),
        keys=_generate_state((seed, stream), 3, np.uint64).astype(np.uint64),
        words=np.frombuffer(words, np.uint64),
        run=run,
    )
