"""`tstar check FILE.py` runs the claims of a user's file."""

import json
import sys
from pathlib import Path

import pytest
from command_line import run

HEADER = """\
from tstar.proofs_checks import claim, statement, support
from tstar.proofs_checks.claims.latent_bandits.lemma1 import check as imported_claim
"""


def create_source(name, body, options="evidence='exact'", parameters="seed"):
    return f"@claim(says='A statement.', {options})\ndef {name}({parameters}):\n    {body}\n"


@pytest.fixture
def check_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write_and_check(source, *arguments):
        Path("my_paper.py").write_text(HEADER + source, "utf-8")
        return run("check", "my_paper.py", *arguments)

    return write_and_check


def test_only_the_claims_of_the_file_run_and_their_prints_stay_out_of_the_json(check_file):
    Path("paper_constants.py").write_text("LIMIT = 5")
    source = "from paper_constants import LIMIT\nprint('loading')\n"
    source += create_source("small_seed", "print('running'); yield statement(seed < LIMIT, f'δ [b]{seed}')")
    source += create_source(
        "check", "yield statement(False, 'no')", "evidence='exact', verdict='fails as stated'"
    )
    result = check_file(
        source + "if __name__ == '__main__':\n    raise RuntimeError\n", "--json", "--seed", 3
    )
    first, second = json.loads(result.out)["claims"]
    assert (result.code, result.err) == (0, "loading\nrunning\n")
    assert (first["name"], first["verdict"]) == ("small-seed", "holds")
    assert first["steps"] == [{"outcome": True, "text": "δ [b]3", "role": "statement"}]
    assert (second["name"], second["verdict"]) == ("my-paper", "fails as stated")


@pytest.mark.parametrize(("outcome", "verdict"), [(False, "fails as stated"), (None, "undecided")])
def test_a_claim_that_does_not_hold_exits_1(check_file, outcome, verdict):
    result = check_file(create_source("lemma", f"yield statement({outcome}, 'x')"), "lemma")
    assert (result.code, result.err) == (1, f'lemma came out "{verdict}", but "holds" is recorded\n')
    assert result.out.startswith(f"lemma: {verdict} (exact evidence)")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield statement(1 / 0 > 0, 'x')", "my_paper.py, line 5: ZeroDivisionError"),
        ("raise SystemExit(0)", "line 5: SystemExit"),
        ("yield statement(0.3, 'a number')", "outcome must be True, False or None, but is 0.3"),
        ("yield statement('True', True)", "outcome must be True, False or None"),
        ("import sympy; yield statement(sympy.Symbol('x') > 0, 'x')", "but is x > 0"),
        ("yield True", "must yield statement"),
        ("statement(False, 'not yielded')", "must yield statement"),
    ],
)
def test_a_faulty_check_exits_2_and_the_other_claims_still_run(check_file, body, message):
    result = check_file(create_source("faulty", body) + create_source("sound", "yield statement(True, 'x')"))
    assert result.code == 2
    assert result.err.startswith("Error in faulty: ") and message in result.err
    assert [line.split()[:2] for line in result.out.splitlines()[2:]] == [
        ["faulty", "error"],
        ["sound", "holds"],
    ]


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("", [], "my_paper.py defines no claim"),
        ("def (", [], "SyntaxError: invalid syntax (my_paper.py, line 3)"),
        ("import missing_module", [], "my_paper.py, line 3: ModuleNotFoundError"),
        (create_source("lemma", "pass") * 2, [], "a second claim is named 'lemma'"),
        (create_source("lemma", "pass", "evidence='proof'"), [], "line 3: ValueError: evidence is 'proof'"),
        (create_source("lemma", "pass", parameters=""), [], "must take one parameter, the seed"),
        (create_source("lemma", "pass"), ["lemma1"], "did you mean lemma? `tstar check my_paper.py --list`"),
        (create_source("lemma", "pass"), ["missing.py"], "missing.py: no such file"),
    ],
)
def test_a_faulty_file_is_bad_input(check_file, source, arguments, message):
    result = check_file(source, *arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
