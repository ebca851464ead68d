"""Linear bandits, a dense least-squares reference, and a loop that runs kernels without compiling them."""

import numpy as np

from tstar.algorithms import GLRStop, Uniform
from tstar.algorithms.strategy import build_strategy
from tstar.bounds import Gaussian, LinearBandit
from tstar.bounds.jit.method_dispatch import call_start

# The benchmark of Soare, Lazaric and Munos (2014): the poor arm 1 separates the similar arms 0 and 6.
SEVEN_ARMS = LinearBandit(np.vstack([np.eye(6), [np.cos(0.1), np.sin(0.1), 0, 0, 0, 0]]), [2, 0, 0, 0, 0, 0])


def draw_transductive_bandit(rng):
    """Return 5 arms with a σ each and 4 items, whose 4 features have rank 3."""
    basis = rng.normal(size=(3, 4))
    features, items = rng.normal(size=(5, 3)) @ basis, rng.normal(size=(4, 3)) @ basis
    return LinearBandit(features, rng.normal(size=4), Gaussian(rng.uniform(0.5, 2, 5)), items)


def compute_covariance(bandit, weights):
    """Return the pseudoinverse of the design matrix."""
    matrix = bandit.features.T * (weights * bandit.precisions) @ bandit.features
    return np.linalg.pinv(matrix, 1e-13, hermitian=True)


def estimate_theta(bandit, history):
    return compute_covariance(bandit, history.counts) @ bandit.features.T @ (history.sums * bandit.precisions)


def create_setting(bandit, query=None, delta=0.1):
    strategy = build_strategy(bandit, query, Uniform(), GLRStop())
    return strategy.create_setting(-np.log([delta]), bandit, None)


def create_history(setting, pull_count, rng):
    """Return the history after each arm once and then `pull_count` random arms."""
    history = setting.create_history()
    history.reset(np.zeros(0))
    for arm in [*range(setting.n_arms), *rng.integers(setting.n_arms, size=pull_count)]:
        history.observe(arm, rng.normal(setting.truth.means[arm]))
    return history


def iterate_steps(setting, rule, rng=None):
    """Yield the history and the arm that `rule` chooses next. Without `rng`, rewards equal their means."""
    history, kernel = setting.create_history(), rule.kernel(setting)
    history.reset(np.zeros(0))
    call_start(kernel, history)
    while True:
        arm = history.t
        if arm >= setting.n_arms:
            arm = kernel.choose(history, rng)
            yield history, arm
        history.observe(arm, setting.truth.means[arm] + (rng.normal() if rng else 0))
