"""`tstar bound` and `tstar example`, and what all commands share."""

import json
import math
import re
import subprocess
import sys
from decimal import Decimal
from importlib.metadata import version
from time import sleep

import pytest
from command_line import run
from hypothesis import given
from hypothesis import strategies as st

from tstar.bounds import load, lower_bound, population_bound
from tstar.cli import bound
from tstar.cli.bound_text import print_report
from tstar.cli.output import format_interval, format_lower_bound

KL = 0.9 * math.log(19)  # kl(0.05, 0.95)
# Each arm has divergence 2 between the two states, so T* = 1/2. With free means T* = 8σ²/Δ² = 2.
MIRROR = """
arms = ["left", "[bold]right"]
states = ["a", "b"]
means = [[2, 0], [0, 2]]
contexts = ["young", "old"]
context = [[0.25, 0.75], [0.75, 0.25]]
"""


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror.toml").write_text(MIRROR)
    return tmp_path / "mirror.toml"


def get_report(*arguments):
    code, out, err = run("bound", *arguments, "--json")
    assert (code, err) == (0, "")
    return json.loads(out, parse_constant=lambda name: pytest.fail(f"{name} is not strict JSON"))


def test_json_has_an_entry_for_each_state_and_context(mirror):
    report = get_report(mirror, "--delta", 0.05, "--delta", 0.01)
    bounds = pytest.approx([KL / 2, 0.98 * math.log(99) / 2], rel=1e-9)
    assert [(each["state"], each["context"]) for each in report["instances"]] == [
        (state, context) for state in "ab" for context in ("young", "old")
    ]
    first = report["instances"][0]
    assert (first["answer_name"], first["alternative_states"]) == ("left", ["b"])
    assert first["characteristic_time"] == pytest.approx(0.5, rel=1e-9)
    assert first["free"]["characteristic_time"] == pytest.approx(2, rel=1e-9)
    assert first["lower_bound"] == bounds
    assert report["population_bound"] == bounds


def test_both_forms_of_proposition_1_are_labeled(mirror):
    (entry,) = get_report(mirror, "--state", 0, "--context", "young")["instances"]
    plain, with_rho = entry["proposition1"]["without_rho"], entry["proposition1"]["with_rho"]
    assert (plain["proven"], with_rho["proven"]) == (True, False)
    assert plain["value"] + with_rho["value"] == pytest.approx([KL / 2, (KL + math.log(3)) / 2], rel=1e-9)
    assert re.search(r"a +young +1\.32499 proven +1\.8743 NOT proven", run("bound", mirror).out)


def test_the_average_promise_has_an_entry_for_each_state(mirror):
    entries = get_report(mirror, "--promise", "average")["instances"]
    assert [each["context"] for each in entries] == [None, None]
    assert entries[0]["lower_bound"] == pytest.approx([(KL - math.log(3) / 2) / 2], rel=1e-9)


def test_means_that_depend_on_the_context_have_a_time_in_each(tmp_path):
    means = "means.young = [[2, 0], [0, 2]]\nmeans.old = [[4, 0], [0, 4]]"
    (path := tmp_path / "m.toml").write_text(MIRROR.replace("means = [[2, 0], [0, 2]]", means))
    times = [each["characteristic_time"] for each in get_report(path, "--state", "a")["instances"]]
    assert times == pytest.approx([1 / 2, 1 / 8], rel=1e-9)
    assert format_lower_bound((KL - math.log(3) / 2) / 8) in run("bound", path, "--promise", "average").out


@pytest.mark.parametrize(
    "options, time",
    [
        ("--means 0,1", 8),
        ("--means -1,0 --sigma 1,3", 32),
        ("--means 0,1 --epsilon 0.5", 8 / 1.5**2),
        ("--means 0,1 --query best-arm:epsilon=0.5 --family gaussian:sigma=2", 32 / 1.5**2),
        ("--means 0,1 --share 0.25", 2 * (4 + 4 / 3)),
        ("--means 0,1 --costs 1,4", 18),
        ("--means 1,2 --query minimum-threshold --threshold 0", 2 + 1 / 2),
        ("--means -1,-2 --query any-low-arm --threshold 0", 1 / 2),
        ("--means 1,2 --query any-half-space --normals 1,0;1,-1", 2),
    ],
)
def test_options_reach_the_closed_forms(options, time):
    (entry,) = get_report(*options.split())["instances"]
    assert entry["characteristic_time"] == pytest.approx(time, rel=1e-6)
    assert run("bound", *options.split()).code == 0


def test_given_weights_have_their_own_time_and_bound():
    (entry,) = get_report("--means", "0,1", "--weights", "1,3")["instances"]
    report = [entry["characteristic_time"], entry["allocation_time"], *entry["lower_bound"]]
    assert report == pytest.approx([8, 32 / 3, KL * 32 / 3], rel=1e-9)


def test_each_lp_is_solved_once_and_the_population_bound_agrees_with_the_library(monkeypatch):
    expected = population_bound(load("clinic"), delta=[0.05])
    module = sys.modules[lower_bound.__module__]
    calls = []

    def record_call(*arguments, compute=module.characteristic_time, **options):
        calls.append(arguments)
        return compute(*arguments, **options)

    monkeypatch.setattr(module, "characteristic_time", record_call)
    report = get_report("clinic")
    assert len(calls) == len(report["instances"]) == 6
    assert report["population_bound"] == pytest.approx(expected.value, rel=1e-12)
    assert report["population_method"] == expected.method


@pytest.mark.parametrize("promise", ["average", "posterior"])
def test_the_population_bound_agrees_with_the_library_under_other_promises(promise):
    expected = population_bound(load("clinic"), delta=[0.05], promise=promise).value
    assert get_report("clinic", "--promise", promise)["population_bound"] == pytest.approx(
        expected, rel=1e-12
    )


def test_a_long_computation_shows_progress(monkeypatch):
    def compute_slowly(*arguments, **options):
        sleep(0.015)
        return lower_bound(*arguments, **options)

    get_report("--means", "2,0;0,2")  # The meter reports compilation separately.
    monkeypatch.setattr("tstar.bounds.report.lower_bound", compute_slowly)
    code, _, err = run("bound", "--means", "2,0;0,2;" * 50)
    assert code == 0
    assert re.search(r"\d+ of 100", err)


def test_the_bernoulli_example_has_the_published_time():
    assert "200.38" in run("bound", "--means", "0,0.1,0.2,0.3,0.4", "--family", "bernoulli").out


@pytest.mark.parametrize("means, time, reason", [("1,1", "inf", "tied"), ("1,0;2,0", 0, "no alternative")])
def test_a_time_of_zero_or_infinity_comes_with_its_reason(means, time, reason):
    assert get_report("--means", means)["instances"][0]["characteristic_time"] == time
    assert reason in run("bound", "--means", means).out


def test_an_unclosed_interval_is_shown_as_one(capsys):
    report = get_report("--means", "0,1")
    report["instances"][0] |= {
        "converged": False,
        "interval": [7.9999999, 9.0000001],
        "reason": "did not close",
    }
    print_report(report)
    assert "[7.99999, 9.00001] [1]" in capsys.readouterr().out


def test_tables_keep_names_and_numbers_whole_in_a_narrow_terminal(mirror, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    out = run("bound", mirror, "--delta=0.05", *(f"--delta=1e-{power}" for power in range(2, 12))).out
    row = next(line for line in out.splitlines() if "[bold]right" in line).split()
    assert (row[-11], row[-1]) == ("1.32499", "12.6642")


@given(st.floats(0, 1e300, allow_subnormal=False))
def test_printed_ends_still_enclose_the_number(value):
    low, high = format_interval((value, value)).strip("[]").split(", ")
    assert float(low) <= value <= float(high)
    assert Decimal(high) - Decimal(low) <= Decimal(value) / 10**5


def test_verify_proves_the_interval(mirror):
    low, high = get_report(mirror, "--verify")["instances"][0]["verified_interval"]
    assert low <= 0.5 <= high < low * (1 + 1e-9)


def test_a_false_certificate_gives_no_result(mirror, monkeypatch):
    def verify_wrong_interval(oracle, verify_interval=bound._verify_interval):
        vars(oracle)["interval"] = (0.6, 0.6)
        return verify_interval(oracle)

    monkeypatch.setattr(bound, "_verify_interval", verify_wrong_interval)
    code, out, err = run("bound", mirror, "--verify")
    assert (code, out) == (1, "")
    assert "Verification failed" in err


@pytest.mark.parametrize(
    "text, options, message",
    [
        (None, "--means 0,nan", r"means\[1\] is NaN"),
        (None, "--means 1,2;3", "means is ragged"),
        (None, "--means 0,x", "--means takes numbers"),
        (None, "--means 0,1.5 --family bernoulli", r"means\[1\] is 1.5.*\[0, 1\]"),
        (None, "--means 0,1 --state 0", "need a latent model"),
        (None, "--means 0,1 --promise posterior", "Bandit does not have"),
        (None, "adcb --sigma 0", "sigma.*positive"),
        (None, "adcb --family cauchy", "unknown family 'cauchy'"),
        (None, "adcb --threshold 1", "threshold belongs to"),
        (None, "adcb --query any-half-space --normals 1,2", "normals have length 2"),
        (None, "adcb --query best-arm:epsilon=1 --epsilon 2", "epsilon is given twice"),
        (None, "adcb --query best-arm:epsilon", "option=value"),
        (None, "adcb --column mean", "another kind of file"),
        (None, "adcb --state s9", "unknown state 's9'"),
        (None, "adcb --context old", "no contexts"),
        (None, "adcb --promise hope", "promise is 'hope'"),
        (None, "adcb --delta 0", "delta.*between 0 and ½"),
        (None, "adcb --delta 0.5", "delta.*between 0 and ½"),
        (None, "adcb --delta 0.95", "error probability"),
        (None, "adcb --delta 0.1 --log-delta -3", "not both"),
        (None, "adcb --sheet one", "another kind of file"),
        (None, "adcb --means 0,1", "either MODEL"),
        (None, "", "either MODEL"),
        (None, "missing.toml", "missing.toml: no such file"),
        (None, ".", "cannot be read"),
        (MIRROR + "prior = [0.5, 0.6]", "", "prior sums to 1.1"),
        (MIRROR + "colour = 1", "", "unknown model key 'colour'"),
        (
            MIRROR.replace("[0.25, 0.75]", "[0, 1]"),
            "--state a --context young",
            "'young' is impossible in state 'a'",
        ),
        (MIRROR, "--context old --promise average", "takes no --context"),
    ],
)
def test_bad_input_exits_2_with_one_message(tmp_path, text, options, message):
    if text:
        (tmp_path / "m.toml").write_text(text)
    code, out, err = run("bound", *([tmp_path / "m.toml"] if text else []), *options.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert re.search(message, err)


def test_example_is_a_model_and_replaces_a_file_only_by_force(tmp_path):
    (path := tmp_path / "m.toml").write_text("mine")
    assert (run("example", path).code, path.read_text()) == (2, "mine")
    assert run("example", path, "--force").code == 0
    assert path.read_text() == run("example").out
    assert load(path).n_states == 3


def test_ctrl_c_exits_quietly(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("tstar.bounds.report._build_entry", interrupt)
    code, out, err = run("bound", "adcb")
    assert (code, out, err.strip()) == (130, "", "")


def test_version_prints_the_installed_version():
    assert run("--version").out == f"tstar {version('tstar')}\n"


@pytest.mark.parametrize(
    "arguments, forbidden_modules",
    [
        (["--help"], {"numpy", "numba", "pydantic"}),
        (["bound", "adcb"], {"cvxpy", "sympy", "pandas", "scipy.stats"}),
    ],
)
def test_slow_libraries_stay_unimported(arguments, forbidden_modules):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from tstar.cli import main; main()"
    )
    process = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    )
    imported = set(process.stdout.splitlines()[-1].split())
    assert "typer" in imported
    assert not imported & forbidden_modules
