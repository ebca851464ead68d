"""The finished blocks of a study on disk, and the replay that detects stale ones."""

import io
import os
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from ...bounds.checksummed_files import read_payload, write_payload
from ...bounds.jit.options import PACKAGE
from .code_hash import hash_object, hash_package_source
from .run_blocks import TIMING_KEY, Block, BlockResult

type BlockExecutor = Callable[[dict[int, Block]], Iterable[tuple[int, BlockResult]]]

# The replay takes a tenth of the cached runs, within these limits.
_CACHED_RUNS_PER_REPLAY = 10
_MIN_REPLAY_COUNT = 3
_MIN_REPLAYS_PER_SETTING = 2  # One stopping time can be unchanged by chance.
_MAX_REPLAY_COUNT = 64


class ResultCache:
    """One file for each finished block of one study.

    Studies share no files, since one could then refresh some of another's stale blocks and hide the rest.
    """

    def __init__(self, directory: str | os.PathLike[str], blocks: list[Block]) -> None:
        self._directory = Path(directory)
        self._blocks = blocks
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._directory).close()
        except OSError as error:
            raise ValueError(f"cache must be a writable directory, but {error}") from None
        versions = [sys.version_info[:2], *map(version, (PACKAGE, "numba", "numpy"))]
        self._key = hash_object((versions, hash_package_source(), [block.list_inputs() for block in blocks]))

    def save_result(self, index: int, result: BlockResult) -> None:
        """Store the result of `blocks[index]`."""
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **_remove_timing(result))
        write_payload(self._get_path(index), buffer.getvalue())

    def load_verified_results(self, execute: BlockExecutor) -> dict[int, BlockResult]:
        """Return the stored results by block index, or discard them all if `execute` contradicts one."""
        results = {}
        for index in range(len(self._blocks)):
            if payload := read_payload(self._get_path(index)):
                with np.load(io.BytesIO(payload)) as archive:
                    results[index] = dict(archive)
        if not results:
            return results
        replayed = dict(execute(self._select_replays(list(results))))
        stale_indices = {index for index in replayed if not _is_prefix(replayed[index], results[index])}
        if not stale_indices:
            return results
        # The mismatched blocks are deleted last, so the next call still finds one if this is interrupted.
        for index in sorted(range(len(self._blocks)), key=stale_indices.__contains__):
            self._get_path(index).unlink(missing_ok=True)
        warnings.warn(
            f"the cache in {self._directory} is stale for {self._blocks[0].rule!r}: replayed runs differ "
            f"from the stored ones, so its {len(results)} blocks were discarded and will be recomputed. "
            "Something that the rule or query reads has changed, or it draws random numbers without `rng`",
            stacklevel=2,
            skip_file_prefixes=(str(Path(__file__).parents[1]),),
        )
        return {}

    def _select_replays(self, indices: list[int]) -> dict[int, Block]:
        """Return the first runs of some blocks, spread evenly over settings and then over their blocks."""
        indices_by_setting: dict[int, list[int]] = defaultdict(list)
        # Shuffled, so that a study with more blocks than replays is sampled throughout.
        for index in np.random.default_rng(0).permutation(indices).tolist():
            indices_by_setting[id(self._blocks[index].setting)].append(index)
        run_count = sum(len(self._blocks[index].runs) for index in indices)
        replay_count = max(
            _MIN_REPLAY_COUNT,
            _MIN_REPLAYS_PER_SETTING * len(indices_by_setting),
            run_count // _CACHED_RUNS_PER_REPLAY,
        )
        replay_count = min(replay_count, _MAX_REPLAY_COUNT)
        interleaved = chain.from_iterable(zip_longest(*indices_by_setting.values()))
        selected = [index for index in interleaved if index is not None][:replay_count]
        rows = slice(replay_count // len(selected))
        return {index: self._blocks[index].select_runs(rows) for index in selected}

    def _get_path(self, index: int) -> Path:
        return self._directory / f"{self._key}-{index}.npz"


def _remove_timing(result: BlockResult) -> BlockResult:
    return {name: array for name, array in result.items() if name != TIMING_KEY}


def _is_prefix(replayed: BlockResult, stored: BlockResult) -> bool:
    return all(
        np.array_equal(array, stored[name][: len(array)], equal_nan=True)
        for name, array in _remove_timing(replayed).items()
    )
