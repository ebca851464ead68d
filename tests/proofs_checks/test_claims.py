"""Each claim has its recorded verdict, and has the opposite one when a fault is injected."""

import re
import sys
from dataclasses import replace

import numpy as np
import pytest
import sympy

from tstar.algorithms import LLPT, DivergenceExplorer, GLRStop, Greedy, TrackAndStop
from tstar.bounds import Bandit, Bernoulli, Gaussian
from tstar.proofs_checks import CertificateError
from tstar.proofs_checks.ledger import FAILS, HOLDS, UNDECIDED, all_claims

CLAIMS = all_claims()


@pytest.mark.parametrize("name", CLAIMS)
def test_the_verdict_is_the_recorded_one(name, seed):
    finding = CLAIMS[name].run(seed)
    assert finding.verdict == CLAIMS[name].recorded, finding.steps


def test_exactly_the_failing_claims_name_a_form_that_holds():
    assert all(bool(claim.instead) == (claim.recorded == FAILS) for claim in CLAIMS.values())


def test_claims_refer_only_to_claims_that_exist():
    text = " ".join(f"{claim.statement} {claim.method} {claim.instead}" for claim in CLAIMS.values())
    mentioned_names = set(re.findall(r"`([a-z0-9]+(?:-[a-z0-9]+)+)`", text))
    assert mentioned_names and mentioned_names <= set(CLAIMS)


# A fault maps the original value of a global in the claim's module to its replacement.
def replace_with(value):
    return lambda original: value


def transform_result(transform):
    return lambda original: lambda *args, **kwargs: transform(original(*args, **kwargs))


def scale_result(factor):
    return transform_result(lambda result: result * factor)


def scale_field(field, factor):
    return transform_result(
        lambda result: replace(result, **{field: np.multiply(getattr(result, field), factor)})
    )


def override_options(**options):
    return lambda original: lambda *args, **kwargs: original(*args, **kwargs | options)


def reject_certificate(oracle, certificate):
    raise CertificateError


def use_favorable_context(proposition1):
    return lambda instance, delta, rho: proposition1(instance.model.instance(0, 1), delta, rho=rho)


def inflate_value_with_rho(proposition1):
    inflated = scale_field("value", 1.01)(proposition1)
    return lambda *args, rho, **kwargs: (inflated if rho else proposition1)(*args, rho=rho, **kwargs)


INFLATED_BOUND = {"lower_bound": scale_field("value", 1.2)}
INFLATED_TIME = {"characteristic_time": scale_field("time", 1 + 1e-6)}
INFLATED_DIVERGENCE = {"derive_divergence": scale_result(sympy.Rational(101, 100))}
FAULTS = {
    "change-of-measure": INFLATED_BOUND,
    "average-promise": INFLATED_BOUND,
    "posterior-promise": INFLATED_BOUND,
    "martingale-bound": INFLATED_BOUND,
    "likeliest-answer-bound": {"lower_bound": scale_field("value", 0.1)},
    "half-space-time": INFLATED_TIME,
    "best-arm-optimality": INFLATED_TIME,
    "threshold-times": INFLATED_TIME,
    "proposition1-lp": INFLATED_TIME,
    "family-divergences": INFLATED_DIVERGENCE,
    "mixture-ratio": INFLATED_DIVERGENCE,
    "kl-factor": {"kl_factor": scale_result(1 + 1e-12)},
    "contraction-constant": {"compute_kl": scale_result(2)},
    "remark1-limit": {"proposition1": inflate_value_with_rho},
    "threshold-calibration": {"compute_gaussian_calibration": scale_result(1 + 1e-8)},
    "example-time": {"SLIDES_BANDIT": replace_with(Bandit([0, 0.1, 0.2, 0.3, 0.401], Bernoulli()))},
    "several-answers-limit": {"compute_sign_error": transform_result(sympy.sqrt)},
    "d-tracking": {"_TARGETS": replace_with(np.full((2, 2), 0.5))},
    "min-max-swap": {"verify": scale_field("interval", [1, 1 + 1e-11])},
    "oracle-proportions": {"characteristic_time": override_options(share=None)},
    "real-discontinuity": {"allocation_time": scale_result(0.4)},
    "set-valued-weights": {"verify": replace_with(reject_certificate)},
    "teflon": {"MAX_OPTIMAL_RATIO": replace_with(2)},
    "e-value-comparisons": {"Gaussian": replace_with(lambda _: Gaussian())},
    "e-value-prior": {"RATIO_WIDTH": replace_with(0.5)},
    "e-value-normal-prior": {"select_deviation": transform_result(lambda atom: (atom[0], 0.99 * atom[1]))},
    "e-value-stop": {"EValueStop": replace_with(lambda: GLRStop("bare"))},
    "latent-stops": {"GLRStop": override_options(scale=0.5)},
    "posterior-stop-on-average": {"PosteriorStop": replace_with(lambda: GLRStop(scale=0.1))},
    "adcb-ranking": {"DivergenceExplorer": replace_with(Greedy)},
    "tempered-divergence": {"TemperedDivergence": replace_with(DivergenceExplorer)},
    # The remaining claims fail as stated, so the injection removes the cause.
    "lemma1": {"log": scale_result(0)},
    "proposition1": {"log": scale_result(0), "proposition1": override_options(rho=False)},
    "remark1-easier": {"proposition1": use_favorable_context},
    "log-factor-bound": {"log": scale_result(sympy.S.Half)},
    "epsilon-alternatives": {"proposition1": scale_field("interval", 1e-3)},
    "several-answers-finite": {"compute_kl": scale_result(sympy.Rational(1, 10))},
    "posterior-stop": {
        "evaluate_wald_test": lambda original: lambda barrier, start: original(barrier),
        "PosteriorStop": replace_with(GLRStop),
    },
    "llpt-weights-with-rho": {"LLPT": replace_with(lambda rho: LLPT())},
    "divergence-explorer-limit": {"DivergenceExplorer": replace_with(lambda over: TrackAndStop())},
}


def run_with_faults(name, faults, monkeypatch, seed):
    module = sys.modules[CLAIMS[name].check.__module__]
    for attribute, fault in faults.items():
        monkeypatch.setattr(module, attribute, fault(getattr(module, attribute)))
    return CLAIMS[name].run(seed)


@pytest.mark.parametrize("name", FAULTS)
def test_an_injected_fault_gives_the_opposite_verdict(name, monkeypatch, seed):
    finding = run_with_faults(name, FAULTS[name], monkeypatch, seed)
    assert finding.verdict == {HOLDS: FAILS, FAILS: HOLDS}[CLAIMS[name].recorded], finding.steps


def test_a_rule_without_a_heavy_tail_does_not_refute_proposition2(monkeypatch, seed):
    # With no long run at either horizon, the two tail probabilities cannot be ordered.
    finding = run_with_faults("proposition2", {"LLPT": replace_with(TrackAndStop)}, monkeypatch, seed)
    assert finding.verdict == UNDECIDED
    assert [step.outcome for step in finding.steps if step.role == "statement"] == [None]
