"""What the hash of a user's code covers."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from tstar.algorithms.execution.code_hash import hash_object

PROGRAM = """
import helper
import numpy as np
from tstar.algorithms.execution.code_hash import hash_object

STRIDE = 1

class Rule:
    def choose(self, history, rng):
        assert history.name in {"a", "b", "c", "d"}
        return helper.wrap(STRIDE * np.sum(history.counts))

print(np.__file__)
print(hash_object(Rule()))
STRIDE = 3
print(hash_object(Rule()))
Rule.choose = lambda self, history, rng: history.t % 8
print(hash_object(Rule()))
"""


def run_program(directory, offset, *search_paths):
    (directory / "helper.py").write_text(f"def wrap(t):\n    return (t + {offset}) % 8\n")
    python_path = os.pathsep.join([*map(str, search_paths), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": python_path}
    command = [sys.executable, "-B", "-c", PROGRAM]
    return subprocess.check_output(command, cwd=directory, env=environment, text=True).splitlines()


def test_the_hash_depends_on_code_and_globals_but_not_on_the_process(tmp_path):
    first, repeated, edited = (run_program(tmp_path, offset)[1:] for offset in (0, 0, 1))
    assert len(set(first)) == 3
    assert repeated == first
    assert [new == old for new, old in zip(edited, first, strict=True)] == [False, False, True]


def test_the_location_of_numpy_does_not_matter(tmp_path):
    library_directory = tmp_path / "libraries"
    library_directory.mkdir()
    for path in Path(np.__file__).parents[1].glob("numpy*"):
        (library_directory / path.name).symlink_to(path)
    numpy_path, *hashes = run_program(tmp_path, 0, library_directory)
    assert Path(numpy_path).is_relative_to(library_directory)
    assert hashes == run_program(tmp_path, 0)[1:]


@pytest.mark.parametrize("directory_name", ["project", "site-packages"])
def test_the_hash_covers_a_module_imported_inside_a_function(directory_name, tmp_path, monkeypatch):
    def choose_arm(history, rng):
        import strides

        return strides.STRIDE * history.t % 8

    path = tmp_path / directory_name / "strides.py"
    path.parent.mkdir()
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    hashes = []
    for stride in (1, 1, 3):
        path.write_text(f"STRIDE = {stride}\n")
        os.utime(path, (stride, stride))
        hashes.append(hash_object(choose_arm))
        del sys.modules["strides"]
    assert hashes[0] == hashes[1] != hashes[2]


def test_an_unpicklable_object_does_not_hide_the_values_beside_it():
    def make_rule(stride):
        resources = [threading.Lock(), sys.stdout, (arm for arm in range(8)), stride]
        return lambda history, rng: resources[-1] * history.t % 8

    assert hash_object(make_rule(1)) == hash_object(make_rule(1)) != hash_object(make_rule(3))


def test_annotations_are_not_evaluated():
    @dataclass
    class StrideRule:
        stride: int
        note: Undefined | None = None

    assert hash_object(StrideRule(1)) == hash_object(StrideRule(1)) != hash_object(StrideRule(3))

    class Undefined:
        pass


def test_a_global_named_like_an_attribute_is_ignored(monkeypatch):
    def choose_arm(history, rng):
        return history.t % 8

    expected = hash_object(choose_arm)
    monkeypatch.setitem(globals(), "t", 1)
    assert hash_object(choose_arm) == expected
