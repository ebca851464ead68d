"""Hypothesis strategies for free means with unknown variances, and with bounded rewards."""

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ..bounds import Bandit, Bounded, GaussianUnknownVariance

_MEANS = (0.0, 0.5, 1.0, 1.5, 2.0)
_SIGMAS = (1.0, 0.5, 2.0, 0.1)  # Gaps of several σ give a pair's cost two local minima.
_VALUES = (0.0, 1.0, 0.5, 0.25, 0.75, 0.1, 0.9)
_MASSES = (1, 0, 2, 5, 20)
_MIN_BOUNDED_GAP = 0.05


@st.composite
def unknown_variance_bandits(draw: st.DrawFn, *, max_arms: int = 4) -> Bandit:
    """Draw a bandit of the family `GaussianUnknownVariance`, with a unique best arm and a σ for each arm.

    Parameters
    ----------
    max_arms : int
        The largest number of arms.

    Returns
    -------
    SearchStrategy of Bandit
    """
    best_index = draw(st.integers(1, len(_MEANS) - 1))
    means = draw(st.lists(st.sampled_from(_MEANS[:best_index]), min_size=1, max_size=max_arms - 1))
    means.insert(draw(st.integers(0, len(means))), _MEANS[best_index])
    return Bandit(means, GaussianUnknownVariance([draw(st.sampled_from(_SIGMAS)) for _ in means]))


@st.composite
def bounded_bandits(draw: st.DrawFn, *, max_arms: int = 4) -> Bandit:
    """Draw a bandit of the family `Bounded(0, 1)`, whose best mean exceeds the others by at least 0.05.

    Its arms may be skewed or constant.

    Parameters
    ----------
    max_arms : int
        The largest number of arms.

    Returns
    -------
    SearchStrategy of Bandit
    """
    values = draw(st.lists(st.sampled_from(_VALUES), min_size=2, unique=True))
    rows = st.lists(st.sampled_from(_MASSES), min_size=len(values), max_size=len(values)).filter(any)
    masses = np.array(draw(st.lists(rows, min_size=2, max_size=max_arms)))
    bandit = Bandit.from_distributions(values, masses / masses.sum(axis=1, keepdims=True), Bounded(0, 1))
    second_mean, best_mean = np.sort(bandit.means)[-2:]
    assume(best_mean - second_mean >= _MIN_BOUNDED_GAP)
    return bandit
