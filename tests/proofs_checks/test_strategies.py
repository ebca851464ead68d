"""The strategies draw solvable problems, compile nothing, and respect a user's settings."""

import os
import subprocess
import sys

import numpy as np
import pytest
from environment import LONG
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.control import current_build_context

from tstar.algorithms import GLRStop, Uniform
from tstar.bounds import Bandit, Gaussian, characteristic_time
from tstar.proofs_checks import assert_delta_correct, strategies


def run_program(program, **variables):
    # Hypothesis has no deadline where CI is set.
    environment = {name: value for name, value in os.environ.items() if name != "CI"} | variables
    return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).strip()


def test_examples_shrink_to_the_smallest_model():
    model = find(strategies.latent_models(), lambda model: True)
    assert repr(model) == "LatentModel([[0.5, 0.0], [0.0, 0.5]], Gaussian(sigma=1.0))"
    assert find(strategies.bandits(), lambda bandit: bandit.n_arms > 2).means.tolist() == [0.5, 0, 0]


@given(
    st.one_of(strategies.latent_instances(priors=True, contexts=True), strategies.bandits(Gaussian())),
    st.data(),
)
def test_generated_problems_have_a_finite_time(instance, data):
    assert 0 < characteristic_time(instance).time < 200
    assert characteristic_time(instance, data.draw(strategies.queries(instance))).time < np.inf


def test_drawing_compiles_nothing_on_a_cold_cache(tmp_path):
    program = """
from hypothesis import given, settings, strategies as st
from numba.core.event import install_recorder
from tstar.proofs_checks import strategies

models = strategies.bandits() | strategies.latent_models() | strategies.latent_instances(contexts=True)

@settings(max_examples=200, database=None, derandomize=True)
@given(models.flatmap(strategies.queries))
def test(query):
    kinds.add(query.kind)

kinds = set()
with install_recorder("numba:compile") as recorder:
    test()
print(len(kinds) >= 4, len(recorder.buffer))
"""
    assert run_program(program, NUMBA_CACHE_DIR=str(tmp_path)) == "True 0"


@pytest.mark.parametrize(
    ("before_import", "after_import", "expected"),
    [
        ("", "", "None"),
        ("settings.register_profile('default', max_examples=5)", "", "None"),
        ("settings.register_profile('default', deadline=1000)", "", "0:00:01"),
        ("settings.register_profile('default', deadline=200)", "", "0:00:00.200000"),
        (
            "settings.register_profile('user', deadline=200); settings.load_profile('user')",
            "",
            "0:00:00.200000",
        ),
        ("", "settings.register_profile('default', deadline=1000)", "0:00:01"),
    ],
)
def test_only_the_builtin_deadline_is_removed(before_import, after_import, expected):
    lines = [
        "from hypothesis import settings",
        before_import,
        "from tstar.proofs_checks import strategies",
        after_import,
        "print(settings(max_examples=1).deadline)",
    ]
    assert run_program("\n".join(lines)) == expected


@given(st.data(), st.booleans())
def test_near_ties_and_continuous_means_keep_a_unique_best_arm(data, near_ties):
    options = {"near_ties": near_ties, "continuous": data.draw(st.booleans())}
    model = data.draw(strategies.bandits(**options) | strategies.latent_models(**options))
    second, best = np.sort(np.atleast_2d(model.means))[:, -2:].T
    assert (best - second > (0.005 if near_ties else 0.05)).all()


def test_near_ties_and_continuous_means_shrink_to_few_digits():
    bandits = strategies.bandits(Gaussian(), near_ties=True, continuous=True)
    assert find(bandits, lambda bandit: np.ptp(bandit.means) < 0.07).means.tolist() == [0.5, 0.45]
    mean = find(bandits, lambda bandit: 1.21 < bandit.means[0] < 1.29).means[0]
    assert mean == round(mean, 2)
    models = strategies.latent_models(Gaussian(), near_ties=True)
    assert find(models, lambda model: np.ptp(model.means) < 0.07).means.tolist() == [[0.5, 0.45], [0.45, 0.5]]


def test_near_ties_expose_the_bare_threshold(seed):
    @settings(phases=[Phase.generate, Phase.target, *([Phase.shrink] if LONG else [])], max_examples=100)
    @given(strategies.bandits(Gaussian(), max_arms=2, near_ties=True))
    def check_bare_threshold(bandit):
        assert_delta_correct(bandit, None, Uniform(), stop=GLRStop("bare"), delta=0.2, seed=seed)

    with pytest.raises(AssertionError, match="not δ-correct"):
        check_bare_threshold()


def test_an_assertion_gives_hypothesis_its_score():
    @settings(max_examples=1)
    @given(st.none())
    def check_twice(_):
        for error_count in (30, 10):
            assert_delta_correct(Bandit([1, 0]), delta=0.1, answers=np.arange(1000) < error_count)
        assert current_build_context().data.target_observations == {"error rate / δ": pytest.approx(0.3)}

    check_twice()
