"""LinGapE's pulls, by hand and against dense linear algebra."""

from itertools import islice

import numpy as np
from linear_models import (
    compute_covariance,
    create_setting,
    draw_transductive_bandit,
    estimate_theta,
    iterate_steps,
)

from tstar.algorithms import LinGapE
from tstar.bounds import LinearBandit


def test_trajectory_worked_out_by_hand():
    # Item 0 is best. Its comparisons are y = (1, −2) with the gap 1, and y = (2.3, 0) with the gap 2.3. Arm a
    # reduces the variance by yₐ²/(Nₐ(Nₐ + 1)), and c² = 2 ln 10 + 4 ln(t + 1).
    #   N       c      gap − c‖y‖      reductions      arm
    #   (1, 1)  3.00   −5.71, −4.60    0.50, 2.00      1
    #   (1, 2)  3.19   −4.52, −5.03    2.65, 0         0
    #   (2, 2)  3.32   −4.25, −3.11    0.17, 0.67      1
    #   (2, 3)  3.43   −3.65, −3.28    0.17, 0.33      1
    #   (2, 4)  3.52   −3.31, −3.42    0.88, 0         0
    bandit = LinearBandit(np.eye(2), [1, 0], items=[[1, 0], [0, 2], [-1.3, 0]])
    assert [arm for _, arm in islice(iterate_steps(create_setting(bandit), LinGapE()), 5)] == [1, 0, 1, 1, 0]


def test_each_pull_most_reduces_the_variance_of_the_ambiguous_comparison(seed):
    rng = np.random.default_rng(seed)
    bandit = draw_transductive_bandit(rng)
    for history, arm in islice(iterate_steps(create_setting(bandit), LinGapE(), rng), 60):
        means = bandit.items @ estimate_theta(bandit, history)
        differences = np.delete(bandit.items - bandit.items[means.argmax()], means.argmax(), axis=0)
        variances = np.diag(differences @ compute_covariance(bandit, history.counts) @ differences.T)
        widths = np.sqrt((2 * np.log(10) + 4 * np.log(history.t + 1)) * variances)
        difference = differences[(np.delete(means, means.argmax()) + widths).argmax()]
        next_covariances = [compute_covariance(bandit, history.counts + pull) for pull in np.eye(5)]
        assert arm == np.argmin([difference @ covariance @ difference for covariance in next_covariances])
