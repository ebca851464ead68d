"""The exact verifier accepts what the solvers prove, and nothing else."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from environment import DATA_DIRECTORY

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    CustomQuery,
    Exponential,
    Family,
    Gaussian,
    LatentModel,
    MinimumThreshold,
    Poisson,
    Query,
    characteristic_time,
)
from tstar.proofs_checks.verifier import CertificateError, verify

CASES = [
    case for name in ("free.json", "latent.json") for case in json.loads((DATA_DIRECTORY / name).read_text())
]
MEANS = [0.5, 0.45, 0.2]
LATENT_MODEL = LatentModel([[1, 0.95, 0], [0.9, 1.05, 0], [0, 0, 1], [0.5, 1, 0.3]])
WEIGHT_CONSTRAINTS = ([[1, 0, 0], [0, 0, -1]], [0.2, -0.3])


@pytest.fixture(params=["free", "latent"])
def oracle(request):
    instance = Bandit(MEANS) if request.param == "free" else LATENT_MODEL.instance(0)
    return characteristic_time(instance, BestArm(0.1))


def replace_mixture(oracle, **changes):
    certificate = oracle.certificate
    changed = replace(certificate.mixtures[oracle.answer], **changes)
    return replace(certificate, mixtures=certificate.mixtures | {oracle.answer: changed})


def assert_verified(oracle):
    low, high = verify(oracle).interval
    assert np.all((oracle.interval[0] <= low) & (low <= high) & (high <= oracle.interval[1]))
    return low, high


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_verified_interval_contains_the_reference_value(case):
    family = Family.by_name[case["family"]](*([case["sigma"]] if "sigma" in case else []))
    if "state" in case:
        problem = LatentModel(case["means"], family).instance(case["state"]), BestArm(case["epsilon"])
    else:
        problem = Bandit(case["means"], family), Query.by_kind[case["query"]](case["parameter"])
    assert assert_verified(characteristic_time(*problem)) == pytest.approx(
        [float(case["time"])] * 2, rel=1e-9
    )


@pytest.mark.parametrize("family", [Gaussian, Bernoulli, Poisson, Exponential])
def test_batches_of_extreme_means_are_verified(family, seed):
    rng = np.random.default_rng(seed)
    uniform = rng.random((12, 3))
    small = 10 ** rng.uniform(-14, 0, (12, 3))
    means = np.choose(rng.integers(0, 3, (12, 3)), [uniform, small, uniform[:, :1] * (1 - small)])
    for epsilon in (0, 0.1):
        assert assert_verified(characteristic_time(Bandit(means, family()), BestArm(epsilon)))[0].shape == (
            12,
        )
        assert_verified(characteristic_time(LatentModel(means.reshape(3, 4, 3), family()).instance(0)))


@pytest.mark.parametrize("instance", [Bandit(MEANS), LATENT_MODEL.instance(0)], ids=["free", "latent"])
@pytest.mark.parametrize(
    "query",
    [
        AnyLowArm(0.47),
        AnyLowArm(-1),
        MinimumThreshold(0.47),
        MinimumThreshold(-1),
        AnyHalfSpace(np.tri(3) - 0.1),
    ],
    ids=repr,
)
def test_every_query_is_verified(instance, query):
    assert_verified(characteristic_time(instance, query))


@pytest.mark.parametrize("instance", [Bandit(MEANS), LATENT_MODEL.instance(3)], ids=["free", "latent"])
@pytest.mark.parametrize(
    "options",
    [
        {"share": 0.3},
        {"costs": [5, 1, 0.7]},
        {"constraints": WEIGHT_CONSTRAINTS},
        {"share": 0.1, "costs": [5, 1, 0.7]},
    ],
    ids=str,
)
def test_weight_constraints_are_verified_and_binding(instance, options):
    restricted = characteristic_time(instance, **options)
    assert_verified(restricted)
    unrestricted = replace(restricted.certificate, weights=characteristic_time(instance).weights)
    with pytest.raises(CertificateError, match="weights"):
        verify(restricted, unrestricted)


@pytest.mark.parametrize(
    ("instance", "query", "time"),
    [
        (Bandit([0.3]), BestArm(), 0),
        (Bandit([0.3, 0.3]), BestArm(), np.inf),
        (Bandit([0.3, 0.5]), MinimumThreshold(0.3), np.inf),
        (Bandit([0.1, 0.2, 0.3]), AnyHalfSpace([1, 1, -1]), np.inf),
        (LatentModel([[1, 0], [2, 0]]).instance(0), BestArm(), 0),
        (LatentModel([[0.5, 0.2], [0, 0.2]], Bernoulli()).instance(0), BestArm(), 0),
        (LatentModel([[1, 0], [0, 1]], context=[[1, 0], [0, 1]]).instance(0, 0), BestArm(), 0),
    ],
)
def test_zero_and_infinity_are_verified(instance, query, time):
    assert assert_verified(characteristic_time(instance, query)) == (time, time)


def test_an_answer_that_the_constraints_exclude_has_infinite_time():
    oracle = characteristic_time(Bandit(MEANS), BestArm(0.1), share=0.3, constraints=WEIGHT_CONSTRAINTS)
    assert oracle.times[0] == np.inf > assert_verified(oracle)[1]


def test_a_forbidden_arm_cannot_reveal_an_alternative():
    instance = LatentModel([[0.5, 0.2], [0, 0.4]], Bernoulli()).instance(0)
    time = 1 / (0.2 * np.log(0.2 / 0.4) + 0.8 * np.log(0.8 / 0.6))
    assert assert_verified(characteristic_time(instance, constraints=([1, 0], 0))) == pytest.approx(
        [time] * 2
    )


def test_an_arm_exactly_epsilon_below_in_decimals_needs_a_mixture():
    oracle = characteristic_time(Bandit([0.4, 0.3]), BestArm(0.1))
    assert_verified(oracle)
    with pytest.raises(CertificateError, match="answer 1 has no mixture"):
        verify(oracle, replace(oracle.certificate, mixtures={0: oracle.certificate.mixtures[0]}))


def test_a_users_query_is_verified_on_a_latent_model_and_refused_with_free_means():
    query = CustomQuery(
        ["up", "down"], lambda m: ["up" if m[0] > 0.7 else "down"], lambda m, w, a: [0.7, *m[1:]]
    )
    assert_verified(characteristic_time(LATENT_MODEL.instance(0), query))
    with pytest.raises(ValueError, match="cannot verify") as exception_info:
        verify(characteristic_time(Bandit(MEANS), query))
    assert not isinstance(exception_info.value, CertificateError)


@pytest.mark.parametrize("is_latent", [False, True], ids=["free", "latent"])
@pytest.mark.parametrize("query", [BestArm(0.1), AnyLowArm(0.47), MinimumThreshold(0.47)], ids=repr)
def test_a_subclass_of_a_query_is_not_verified_as_its_parent(query, is_latent):
    subclass = type("UserQuery", (type(query),), {})
    instance = LATENT_MODEL.instance(0) if is_latent else Bandit(MEANS)
    oracle = characteristic_time(instance, subclass(**asdict(query)))
    with pytest.raises(ValueError, match="cannot verify the query UserQuery") as exception_info:
        verify(oracle)
    assert not isinstance(exception_info.value, CertificateError)


def test_a_subclass_of_a_family_is_not_verified_as_its_parent(monkeypatch):
    monkeypatch.setattr(Family, "by_name", dict(Family.by_name))
    family = type("UserFamily", (Gaussian,), {})()
    oracle = characteristic_time(Bandit(MEANS, family))
    with pytest.raises(ValueError, match="cannot verify the family UserFamily"):
        verify(oracle)


@pytest.mark.parametrize("change", [[1e-4, 1e-4, 1e-4], [0, 1e-4, 0], [-2, 0, 0], [np.nan, 0, 0]])
def test_changed_weights_are_rejected(oracle, change):
    with pytest.raises(CertificateError, match="weights"):
        verify(oracle, replace(oracle.certificate, weights=oracle.weights + change))


def test_changed_masses_are_rejected():
    oracle = characteristic_time(Bandit(MEANS))
    masses = oracle.certificate.mixtures[0].masses
    for changed in (masses * [1, 1 + 1e-8], masses * [1, -1], masses * 0, masses[:1]):
        with pytest.raises(CertificateError):
            verify(oracle, replace_mixture(oracle, masses=changed))


def test_points_that_fall_just_short_of_the_alternative_are_rejected(oracle):
    mixture = oracle.certificate.mixtures[oracle.answer]
    shifts = mixture.anchors + mixture.shifts - oracle.solver.instance.means[mixture.arms]
    with pytest.raises(CertificateError, match="not an alternative"):
        verify(oracle, replace_mixture(oracle, shifts=mixture.shifts - 1e-13 * shifts))


def test_a_point_outside_the_family_is_rejected():
    oracle = characteristic_time(Bandit(MEANS, Bernoulli()))
    with pytest.raises(CertificateError, match="range"):
        verify(oracle, replace_mixture(oracle, shifts=oracle.certificate.mixtures[0].shifts * 100))


def test_one_answers_mixture_does_not_serve_another():
    oracle = characteristic_time(LATENT_MODEL.instance(0), BestArm(0.1))
    with pytest.raises(CertificateError, match="not an alternative"):
        verify(oracle, replace_mixture(oracle, **vars(oracle.certificate.mixtures[1 - oracle.answer])))


@pytest.mark.parametrize("retained_answer", [0, 1])
def test_a_missing_mixture_is_rejected(oracle, retained_answer):
    with pytest.raises(CertificateError, match=f"answer {1 - retained_answer} has no mixture"):
        verify(
            oracle,
            replace(
                oracle.certificate, mixtures={retained_answer: oracle.certificate.mixtures[retained_answer]}
            ),
        )


def test_a_wrong_answer_is_rejected(oracle):
    with pytest.raises(CertificateError, match="not correct"):
        verify(oracle, replace(oracle.certificate, answer=2))


def test_an_interval_narrowed_by_one_double_is_rejected(oracle):
    low, high = verify(oracle).interval
    assert verify(replace(oracle, interval=(low, high), time=low)).interval == (low, high)
    for interval in [(np.nextafter(low, np.inf), 2 * high), (0, np.nextafter(high, 0)), (np.nan, high)]:
        with pytest.raises(CertificateError, match="prove only"):
            verify(replace(oracle, interval=interval))
    with pytest.raises(CertificateError, match="outside its interval"):
        verify(replace(oracle, time=2 * high))


def test_a_batch_names_the_instance_that_fails():
    oracle = characteristic_time(Bandit([MEANS, [0.5, 0.4, 0.2]]))
    with pytest.raises(CertificateError, match=r"instance \[1\]"):
        verify(oracle, oracle.certificate[[0, 0]])
    with pytest.raises(ValueError, match="shape"):
        verify(oracle, oracle.certificate[0])


def test_importing_the_verifier_imports_neither_sympy_nor_hypothesis():
    code = "import sys, tstar.proofs_checks.verifier; print({'sympy', 'hypothesis'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("means", [[0.0, 0.0], [0.8, 0.4, 0.2, 0.1, 0.0], [0.9, 0.04, 0.65], [0.002, 0.01]])
@pytest.mark.parametrize("epsilon", [0.693, 0.9, 0.999, 0.99999, 1 - 1e-7])
def test_a_margin_that_nearly_spans_the_range_keeps_its_interval_true(means, epsilon):
    oracle = characteristic_time(Bandit(means, Bernoulli()), BestArm(epsilon))
    assert verify(oracle).interval[1] <= oracle.interval[1]
    assert oracle.converged or epsilon > 0.999


@pytest.mark.parametrize(
    ("means", "epsilon"),
    [
        ([0.9999998985567861, 1.0, 0.1, 4.335424738684496e-05], 1e-6),
        ([0.9999999987737923, 0.9999999999988459, 0.0, 0.9819181945383787], 1e-9),
        ([0.9999999999989924, 1.921085211639673e-08, 0.9999999999992447, 0.5], 1e-12),
    ],
)
def test_a_distant_challenger_that_must_rise_almost_to_one_leaves_no_gap(means, epsilon):
    oracle = characteristic_time(Bandit(means, Bernoulli()), BestArm(epsilon))
    low, high = verify(oracle).interval
    assert oracle.converged
    assert low <= high <= low * (1 + 1e-9)
