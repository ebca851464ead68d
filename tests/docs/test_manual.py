"""Every example in the manual runs and prints what the page shows, and every internal link resolves.

An untitled `text` block directly after a `python` block is that block's whole output. One that follows a `sh`
block and a paragraph ending in "begins:" is the start of the first command's output.
"""

import inspect
import re
import runpy
import shlex
from annotationlib import Format
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
from command_line import run
from environment import ROOT

from tstar import algorithms, bounds, figures, proofs_checks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(?P<language>\w*)(?P<attributes>.*?)\n(?P<code>.*?)^```", re.M | re.S)
OUTPUT_SEPARATOR = "\0"
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class CodeBlock(NamedTuple):
    language: str
    title: str | None
    code: str
    expected_output: str | None = None


def parse_code_blocks(markdown):
    blocks = []
    previous_end = 0
    for match in CODE_BLOCK.finditer(markdown):
        title = re.search(r'title="(.+?)"', match["attributes"])
        prose = markdown[previous_end : match.start()].strip()
        previous_end = match.end()
        if blocks and match["language"] == "text" and not title:
            previous_language = blocks[-1].language
            if (previous_language == "python" and not prose) or (
                previous_language == "sh" and prose.endswith("begins:")
            ):
                blocks[-1] = blocks[-1]._replace(expected_output=match["code"])
        blocks.append(CodeBlock(match["language"], title and title[1], match["code"]))
    return blocks


def normalize_output(text):
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def run_shell_block(block):
    outputs = []
    for line in block.code.replace("\\\n", " ").splitlines():
        if line.startswith("tstar "):
            result = run(*shlex.split(line, comments=True)[1:])
            assert result.code == 0, f"{line}\n{result.err}"
            outputs.append(normalize_output(result.out))
    if block.expected_output is not None:
        expected = normalize_output(block.expected_output)
        assert outputs[0][: len(expected)] == expected


def run_python_blocks(blocks, capsys):
    # The blocks run as one file, since numba and Hypothesis read the source of a function.
    program = f"print(end={OUTPUT_SEPARATOR!r})\n".join(block.code for block in blocks)
    Path("page.py").write_text(program, "utf-8")
    capsys.readouterr()
    namespace = runpy.run_path("page.py")
    for block, output in zip(blocks, capsys.readouterr().out.split(OUTPUT_SEPARATOR), strict=bool(blocks)):
        if block.expected_output is not None:
            assert normalize_output(output) == normalize_output(block.expected_output), block.code
    for name, value in namespace.items():
        if name.startswith("test_"):
            value()


def run_examples(markdown, capsys):
    blocks = parse_code_blocks(markdown)
    for block in blocks:
        if block.title:
            Path(block.title).write_text(block.code, "utf-8")
        if block.language == "sh":
            run_shell_block(block)
    run_python_blocks([block for block in blocks if block.language == "python"], capsys)


@parametrize_pages
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_examples(page.read_text("utf-8"), capsys)


@pytest.mark.parametrize(
    "template",
    [
        "```python\nprint(0)\n```\n\n```python\nprint('lemma1')\n```\n\n```text\n{}\n```\n",
        "```sh\ntstar check lemma1 --list\n```\n\nIt begins:\n\n```text\n{}\n```\n",
    ],
    ids=["python", "sh"],
)
def test_an_outdated_output_is_detected(template, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_examples(template.format("lemma1"), capsys)
    with pytest.raises(AssertionError):
        run_examples(template.format("lemma2"), capsys)


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def list_anchors(page):
    """Return GitHub's anchors for the page's headings. Repeats get the suffixes -1, -2 and so on."""
    headings = re.findall(r"^#{1,6} +(.+?) *$", read_prose(page), re.M)
    slugs = Counter(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return [f"{slug}-{index}" if index else slug for slug, count in slugs.items() for index in range(count)]


def list_broken_links(page):
    broken_links = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)[^)]*\)", read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in list_anchors(target)):
            broken_links.append(link)
    return broken_links


@parametrize_pages
def test_links_and_anchors_resolve(page):
    assert list_broken_links(page) == []


def test_a_missing_file_or_anchor_is_detected(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `T*` bound\n[a](#the-t-bound) [b](page.md#bound) [c](other.md) [d](#t)\n", "utf-8")
    assert list_broken_links(page) == ["page.md#bound", "other.md", "#t"]


@pytest.mark.parametrize(
    "package", [bounds, algorithms, proofs_checks, figures], ids=lambda package: package.__name__
)
def test_every_public_signature_can_be_evaluated(package):
    exports = [getattr(package, name) for name in package.__all__]
    methods = [
        method
        for exported_class in filter(inspect.isclass, exports)
        for name, method in inspect.getmembers(exported_class)
        if not name.startswith("_") or name == "__init__"
    ]
    for function in filter(inspect.isfunction, exports + methods):
        expected = inspect.signature(function, annotation_format=Format.STRING).parameters
        assert list(inspect.signature(function).parameters) == list(expected)
