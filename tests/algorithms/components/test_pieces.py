"""The empirical answer, the closest piece and the confidence bounds, with the kernels run as plain Python."""

import numpy as np
import pytest

from tstar.algorithms import Uniform
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import AnyLowArm, Bandit, BestArm, Gaussian, LatentModel, Thresholding, TopM


def create_pieces(model, query, rewards):
    setting = build_strategy(model, query, Uniform(), None).create_setting(np.ones(1), None, None)
    history = setting.create_history()
    history.reset(setting.log_prior)
    for arm, reward in enumerate(rewards):
        history.observe(arm, reward)
    return setting, history, setting.create_pieces()


@pytest.mark.parametrize("sigma", [1, [0.1, 1, 5, 0.2]], ids=["equal", "unequal"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (BestArm(1), 2),
        (BestArm(1, minimize=True), 1),
        (TopM(2, epsilon=1), (2, 3)),
        (Thresholding(0.35), (0, 2, 3)),
        (AnyLowArm(0.35), 1),
    ],
    ids=repr,
)
def test_the_empirical_answer_ignores_epsilon_and_variances(query, expected, sigma):
    means = [0.4, 0.3, 0.6, 0.5]
    setting, history, pieces = create_pieces(Bandit(means, Gaussian(sigma)), query, means)
    pieces.find_empirical_answer(history, history.tracked)
    assert query.answers(4)[int(setting.decode_answers(history.tracked))] == expected


def test_the_closest_piece_depends_on_the_weights():
    _, history, pieces = create_pieces(Bandit([0, 0, 0]), BestArm(), [2, 1, 0])
    answer = np.array([0])
    assert pieces.find_closest_piece(history, answer, np.ones(3)) == (0, pytest.approx(1 / 4))
    weights = np.array([9, 9, 1.0])
    assert pieces.find_closest_piece(history, answer, weights) == (1, pytest.approx(1.8))
    point = np.empty(3)
    pieces.fill_closest_point(history, answer, weights, 1, point)
    assert point == pytest.approx([1.8, 1, 1.8])


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (Bandit([0, 0], Gaussian([1, 3])), [[-1, -6], [3, 6]]),
        (LatentModel([[1, 0], [0, 1], [-5, 9]]), [[0, 0], [1, 1]]),  # ℓ = (0, −1, −58.5)
    ],
    ids=["free", "latent"],
)
def test_confidence_bounds_span_the_models_within_the_radius(model, expected):
    _, history, pieces = create_pieces(model, BestArm(), [1, 0])
    bounds = np.full((2, 2), np.nan)
    pieces.fill_confidence_bounds(history, 2.0, *bounds)
    np.testing.assert_allclose(bounds, expected)
