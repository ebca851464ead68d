"""Verdicts follow from the steps, and `tstar check` reports them."""

import json
from dataclasses import replace

import pytest
from command_line import run
from environment import ROOT

from tstar.proofs_checks import ledger
from tstar.proofs_checks.ledger import FAILS, HOLDS, UNDECIDED, Finding, all_claims, statement, support
from tstar.proofs_checks.ledger_page import render_page

CLAIMS = all_claims()


def test_the_generated_page_is_current():
    saved_page = (ROOT / "docs" / "claims.md").read_text(encoding="utf-8")
    assert saved_page == render_page(), "run: python -m tstar.proofs_checks.ledger_page > docs/claims.md"


def test_each_claim_file_gives_one_claim_in_its_sources_directory():
    directories = {"LATENT": "latent_bandits", "SLIDES": "multiple_answers", "TSTAR": "tstar"}
    paths = (ROOT / "proofs_checks" / "claims").rglob("[!_]*.py")
    expected = sorted((path.parent.name, path.stem.replace("_", "-")) for path in paths)
    assert sorted((directories[claim.work.name], name) for name, claim in CLAIMS.items()) == expected


def test_reprs_print_in_any_encoding():
    finding = CLAIMS["lemma1"].run()
    assert not finding.steps[0].text.isascii()
    assert repr(CLAIMS).isascii() and repr(finding).isascii()


@pytest.mark.parametrize(
    ("asserted", "supporting", "verdict"),
    [
        ([True, True], [True], HOLDS),
        ([True, False, None], [], FAILS),
        ([True, None], [True], UNDECIDED),
        ([False], [False], UNDECIDED),
        ([True], [None], UNDECIDED),
        ([], [True], UNDECIDED),
    ],
)
def test_a_verdict_needs_its_premises_and_a_clear_result(asserted, supporting, verdict):
    steps = [statement(outcome, "") for outcome in asserted] + [
        support(outcome, "") for outcome in supporting
    ]
    assert Finding(CLAIMS["lemma1"], tuple(steps)).verdict == verdict


def test_listing_names_every_claim_and_runs_none(monkeypatch):
    monkeypatch.delattr(ledger.Claim, "run")
    result = run("check", "--list")
    assert result.code == 0
    assert [line.split()[0] for line in result.out.splitlines()[2:]] == list(CLAIMS)


def test_a_named_claim_is_shown_with_its_steps():
    result = run("check", "log-factor-bound")
    assert result.code == 0
    assert "log-factor-bound: fails as stated (exact evidence)" in result.out
    assert "FALSE: at δ = 1/17, E[τ] = 180/17" in result.out


def test_json_has_the_verdict_and_follows_the_seed():
    first, repeated, other = (
        json.loads(run("check", "posterior-stop", "--json", "--seed", seed).out)["claims"] for seed in "112"
    )
    assert [(entry["name"], entry["verdict"], entry["evidence"]) for entry in first] == [
        ("posterior-stop", FAILS, "exact")
    ]
    assert first == repeated != other


def test_a_verdict_that_is_not_the_recorded_one_exits_1(monkeypatch):
    misrecorded = {"lemma1": replace(CLAIMS["lemma1"], recorded=HOLDS), "kl-factor": CLAIMS["kl-factor"]}
    monkeypatch.setattr(ledger, "all_claims", lambda: misrecorded)
    result = run("check")
    assert result.code == 1
    assert result.err == 'lemma1 came out "fails as stated", but "holds" is recorded\n'
    assert [line.split()[:2] for line in result.out.splitlines()[2:]] == [
        ["lemma1", "fails"],
        ["kl-factor", "holds"],
    ]


def test_an_unknown_claim_is_bad_input():
    result = run("check", "lemma-1")
    assert (result.code, result.out) == (2, "")
    assert "did you mean lemma1?" in result.err
