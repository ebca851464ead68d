"""Simulated figures against independent ones, to five standard errors plus the reference's own error."""

import numpy as np
import pytest

from tstar.algorithms import (
    EBTC,
    LLPT,
    T3C,
    TTTS,
    DivergenceExplorer,
    EliminationStop,
    GLRStop,
    Greedy,
    LatentTopTwo,
    PosteriorStop,
    StickyTrackAndStop,
    TemperedDivergence,
    TrackAndStop,
    Uniform,
    simulate,
)
from tstar.algorithms.stopping.thresholds import compute_exponential_calibration, compute_gaussian_calibration
from tstar.bounds import Bandit, Bernoulli, BestArm, LatentModel, characteristic_time, load
from tstar.proofs_checks.evidence.example_models import (
    DIVERGENCE_EXPLORER_COUNTEREXAMPLES,
    EPSILON_MODEL,
    SHARED_BEST_ARM_INSTANCE,
    STARVED_ARM_INSTANCE,
    WALD_MODEL,
    create_tied_half_spaces,
)

# ADCB at δ = 0.01 from a separate implementation, accurate to 2%: the posterior, GLR and elimination stops.
ADCB_MEANS = {
    LLPT(): {5: (6.74, 7.66, 7.48), 10: (20.4, 24.3, 23.6)},
    DivergenceExplorer(): {5: (4.91, 5.80, 5.62), 10: (15.5, 18.8, 18.3)},
    LatentTopTwo(): {5: (12.9, 17.2, 16.7), 10: (48.3, 66.0, 63.9)},
    Greedy(): {5: (15.0, 21.8, 21.2), 10: (58.6, 89.1, 85.2)},
}
TIED_HALF_SPACES = create_tied_half_spaces(5, mean=-0.5)


def estimate_ratio_interval(instance, query, rule, seed, runs=40, log_delta=-1e4):
    study = simulate(instance, query, rule, log_delta=log_delta, runs=runs, seed=seed)
    scale = -log_delta * characteristic_time(instance, query).time
    return (study.mean - 5 * study.standard_error) / scale, (study.mean + 5 * study.standard_error) / scale


@pytest.mark.parametrize("rule", ADCB_MEANS, ids=repr)
def test_adcb_means_match_a_separate_implementation(rule, seed):
    for sigma, means in ADCB_MEANS[rule].items():
        for stop, mean in zip([PosteriorStop(), GLRStop(), EliminationStop()], means, strict=True):
            study = simulate(
                load("adcb", sigma=sigma), None, rule, stop=stop, delta=0.01, runs=20_000, seed=seed
            )
            assert study.mean == pytest.approx(mean, abs=0.02 * mean + 5 * study.standard_error)


def test_track_and_stop_matches_table_1_of_garivier_and_kaufmann(seed):
    bandit = Bandit([0.5, 0.45, 0.43, 0.4], Bernoulli())
    study = simulate(
        bandit, None, TrackAndStop("D"), stop=GLRStop("heuristic"), delta=0.1, runs=1000, seed=seed
    )
    assert study.mean == pytest.approx(4052, abs=5 * study.standard_error * np.sqrt(1 + 1000 / 3000))


def test_walds_test_has_its_exact_mean_and_error(seed):
    instance = WALD_MODEL.instance(0)
    study = simulate(instance, None, Uniform(), stop=PosteriorStop(), delta=1 / 17, runs=200_000, seed=seed)
    assert study.mean == pytest.approx(180 / 17, abs=5 * study.standard_error)
    assert study.error_rate == pytest.approx(1 / 17, abs=5 * np.sqrt(16 / 17**2 / 200_000))


def test_sticky_reaches_the_bound_on_tied_half_spaces_and_teflon_does_not(seed):
    assert estimate_ratio_interval(TIED_HALF_SPACES, None, StickyTrackAndStop(), seed)[1] < 1.05
    assert estimate_ratio_interval(TIED_HALF_SPACES, None, TrackAndStop(), seed, runs=200)[0] > 1.1


@pytest.mark.parametrize(
    "means",
    [EPSILON_MODEL.means, [[1, 0.95, 0], [0.8, 0.95, -0.1], [1, 0.95, 1.08]]],
)
@pytest.mark.parametrize("rule", [StickyTrackAndStop(), TemperedDivergence()], ids=repr)
def test_the_bound_is_reached_on_latent_epsilon_models(means, rule, seed):
    assert (
        estimate_ratio_interval(LatentModel(means).instance(0), BestArm(0.1), rule, seed, runs=100)[1] < 1.05
    )


@pytest.mark.parametrize(
    "instance",
    [STARVED_ARM_INSTANCE, SHARED_BEST_ARM_INSTANCE, *DIVERGENCE_EXPLORER_COUNTEREXAMPLES.values()],
    ids=["starved arm", "shared best arm", "explorer over alternatives", "explorer over all states"],
)
def test_tempered_divergence_reaches_the_bound_where_the_papers_rules_do_not(instance, seed):
    assert estimate_ratio_interval(instance, None, TemperedDivergence(), seed)[1] < 1.05


@pytest.mark.parametrize("sigma", [5, 10])
def test_tempered_divergence_is_within_two_percent_of_the_best_on_adcb(sigma, seed):
    tempered, explorer = (
        simulate(load("adcb", sigma=sigma), None, rule, delta=0.01, runs=200_000, seed=seed)
        for rule in (TemperedDivergence(), DivergenceExplorer())
    )
    assert tempered.mean <= 1.02 * explorer.mean


def test_calibration_functions_match_reference_values_and_bounds():
    assert compute_exponential_calibration(5) == pytest.approx(15.1914, abs=5e-5)
    assert compute_gaussian_calibration(5) == pytest.approx(6.7573, abs=5e-5)
    for x in (0.01, 740, 1e6):  # bounds that follow from the definitions
        assert 1 + x + np.log1p(x) <= compute_exponential_calibration(x) <= x + 3 * np.log1p(x) + 11
        assert x < compute_gaussian_calibration(x) < x + np.log1p(x) + 2


@pytest.mark.parametrize(
    "rule",
    [LLPT(), DivergenceExplorer(), TemperedDivergence(), LatentTopTwo(), Greedy(), StickyTrackAndStop()],
    ids=repr,
)
def test_latent_rules_do_not_stall_at_the_smallest_delta(rule, seed):
    # Either arm gains 12.5 a pull, so every rule needs 1e6/12.5 pulls, give or take 113.
    study = simulate(LatentModel([[5, 0], [0, 5]]), None, rule, log_delta=-1e6, runs=2, seed=seed)
    np.testing.assert_allclose(study.stopping_times, 80_000, rtol=0.01)


@pytest.mark.parametrize("rule", [TTTS(), T3C(), EBTC(), TrackAndStop()], ids=repr)
def test_free_rules_do_not_stall_at_the_smallest_delta(rule, seed):
    study = simulate(Bandit([5, 0]), None, rule, log_delta=-1e6, runs=2, seed=seed)
    np.testing.assert_allclose(study.stopping_times, 8 / 25 * 1e6, rtol=0.01)
