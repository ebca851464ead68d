"""pdflatex, for tests of the LaTeX that tstar writes and documents."""

import shutil
import subprocess

import pytest

requires_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compile_document(directory, package, body):
    """Compile an article that loads one package, and return the log."""
    source = rf"\documentclass{{article}}\usepackage{{{package}}}\begin{{document}}"
    (directory / "document.tex").write_text(f"{source}\n{body}\n\\end{{document}}\n", "utf-8")
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "document.tex"]
    process = subprocess.run(command, cwd=directory, capture_output=True, timeout=120, check=False)
    log = process.stdout.decode(errors="replace")
    assert process.returncode == 0, [line for line in log.splitlines() if line.startswith("!")][:20] or log
    return log
