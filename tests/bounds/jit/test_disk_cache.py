"""The cache of machine code: its keys, its damaged files and its cleanup."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest
from environment import ROOT
from numba.core import config

from tstar.bounds.jit.decorators import compile_entry_point

# Appended to a copy of the package. `figures` stands for any package that does not define the entry point.
EXTRA_SOURCES = {
    "bounds/example_constants.py": "SCALE = 2.0\nOFFSETS = (0.0, 1.0)\n",
    "bounds/example_entry_point.py": """
from .example_constants import OFFSETS, SCALE
from .jit.decorators import compile_entry_point

@compile_entry_point
def evaluate(kernel):
    return SCALE * kernel.get_value() + OFFSETS[0]
""",
    "figures/__init__.py": "",
    "figures/example_kernel.py": """
from typing import NamedTuple
from ..bounds.jit import part

@part
class Kernel(NamedTuple):
    value: float

    def get_value(self):
        return self.value + 1
""",
}
PROGRAM = """
from tstar.bounds import Gaussian
from tstar.bounds.example_entry_point import evaluate
from tstar.figures.example_kernel import Kernel
print(Gaussian().divergence(0.0, 2.0), evaluate(Kernel(3.0)))
"""


class UserKernel(NamedTuple):
    value: float


def increment(value):
    return value + 1


def get_nested_value(kernels):
    return kernels[0].value


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    return tmp_path / "tstar"


def is_loaded_from_cache():
    entry_point = compile_entry_point(increment)
    assert entry_point(1) == 2
    return bool(entry_point.stats.cache_hits)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes([content[500] ^ 1]) + content[501:],
    ],
    ids=["empty", "truncated", "bit flipped"],
)
def test_a_damaged_file_is_recompiled_and_replaced(corrupt, cache_directory):
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()
    (path,) = cache_directory.iterdir()
    path.write_bytes(corrupt(path.read_bytes()))
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()


def test_an_unwritable_cache_costs_only_a_compilation(cache_directory):
    cache_directory.touch()
    assert not is_loaded_from_cache()
    assert not is_loaded_from_cache()


def test_a_users_type_is_never_cached(cache_directory):
    entry_point = compile_entry_point(get_nested_value)
    assert entry_point((UserKernel(3.0), 0)) == 3
    assert not cache_directory.exists()


def test_only_unused_entries_are_removed(cache_directory):
    old_release_directory = cache_directory / ("a" * 20)
    old_release_directory.mkdir(parents=True)
    (old_release_directory / "function.nbi").touch()
    (cache_directory / "project").mkdir()
    for name in ("b" * 32 + ".nbc", "notes.txt"):
        (cache_directory / name).touch()
    for path in cache_directory.iterdir():
        os.utime(path, (0, 0))
    recent_path = cache_directory / ("c" * 32 + ".nbc")
    recent_path.touch()
    assert not is_loaded_from_cache()
    remaining = {path.name for path in cache_directory.iterdir()}
    assert remaining > {"project", "notes.txt", recent_path.name}
    assert len(remaining) == 4  # with the new entry


def test_an_edit_recompiles_exactly_the_code_that_depends_on_it(tmp_path):
    package = tmp_path / "tstar"
    shutil.copytree(ROOT / "bounds", package / "bounds")
    (package / "figures").mkdir()
    for name, source in {"__init__.py": "", **EXTRA_SOURCES}.items():
        (package / name).write_text(source)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run_after_edit(name, old, new):
        """Return the program's two results, and the number of cache entries."""
        source = (package / name).read_text(encoding="utf-8")
        assert old in source
        (package / name).write_text(source.replace(old, new, 1), encoding="utf-8")
        output = subprocess.check_output([sys.executable, "-B", "-c", PROGRAM], cwd=tmp_path, env=environment)
        return *map(float, output.split()), len(list((tmp_path / "cache").rglob("*.nbc")))

    assert run_after_edit("__init__.py", "", "") == (2, 8, 2)
    assert run_after_edit("bounds/model_files/readers.py", '"""', '"""Edited. ') == (2, 8, 2)
    assert run_after_edit("bounds/families/gaussian.py", "0.5 * score", "1.5 * score") == (6, 8, 3)
    assert run_after_edit("bounds/example_constants.py", "2.0", "10.0") == (6, 40, 4)
    assert run_after_edit("bounds/example_constants.py", "(0.0,", "(5.0,") == (6, 45, 5)
    assert run_after_edit("figures/example_kernel.py", "+ 1", "+ 20") == (6, 235, 6)


def test_concurrent_processes_share_a_cold_cache(tmp_path):
    program = "from tstar.bounds import Gaussian; print(Gaussian().divergence(0.0, 2.0))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", program]
    processes = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    assert [float(process.communicate()[0]) for process in processes] == pytest.approx([2, 2])
    entries = {path: path.stat().st_size for path in tmp_path.rglob("*.nbc")}
    assert {path.parent for path in entries} == {tmp_path / "tstar"}
    assert float(subprocess.check_output(command, env=environment)) == pytest.approx(2)
    assert {path: path.stat().st_size for path in tmp_path.rglob("*.nbc")} == entries
