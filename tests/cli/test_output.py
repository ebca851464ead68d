"""What the command line writes to narrow streams and in errors."""

import io
import sys

import pytest
from command_line import run

from tstar.cli import main


@pytest.mark.parametrize(
    "arguments, code, expected",
    [
        (["bound", "clinic"], 0, "E[tau] >= (delta=0.05)"),
        (["bound", "--help"], 0, "--delta"),
        (["bound", "clinic", "--delta", "0.9"], 2, "error probability"),
    ],
)
def test_a_cp1252_stream_receives_readable_text(monkeypatch, arguments, code, expected):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    with pytest.raises(SystemExit) as exit_info:
        main(arguments)
    assert exit_info.value.code == code
    assert expected in stream.buffer.getvalue().decode("cp1252")


def test_an_os_error_does_not_reveal_a_path_that_was_not_typed(monkeypatch, tmp_path):
    missing_path = tmp_path / "private" / "clinic.toml"
    monkeypatch.setattr("tstar.bounds.model_files.list_bundled_models", lambda: {"clinic": missing_path})
    assert run("example").err == "Error: clinic.toml: No such file or directory\n"
    assert run("bound", missing_path).err.startswith(f"Error: {missing_path}:")
