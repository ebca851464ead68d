"""Hypothesis strategies for models and queries. They call no compiled code, so drawing never compiles.

By default means come from a short grid, so that they are far enough apart for a limit to show by
ln(1/δ) = 1e4. Examples shrink to two states, two arms, large gaps and few digits.
The families and queries are those of `exact`.
"""

import math
from fractions import Fraction
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from hypothesis import assume, settings
from hypothesis import strategies as st
from hypothesis._settings import default as _builtin_settings

from ..bounds import Bandit, Family, Gaussian, LatentInstance, LatentModel, LinearBandit, Query
from ..bounds.array_types import Floats
from ..bounds.families.categorical import Categorical
from ..bounds.models.base import Subject
from ..bounds.models.linear_bandit import LINEAR_QUERY_TYPES
from ..bounds.validation import MAX_MAGNITUDE
from .exact.families import ExactArm
from .exact.intervals import to_fractions
from .exact.queries import ExactQuery, create_exact_query
from .shape_strategies import bounded_bandits, unknown_variance_bandits
from .stop_search.instances import get_mean_unit

__all__ = [
    "bandits",
    "bounded_bandits",
    "families",
    "latent_instances",
    "latent_models",
    "linear_bandits",
    "queries",
    "unknown_variance_bandits",
]

_NEAR_TIE_GAPS = (0.2, 0.1, 0.05, 0.03, 0.02)  # standard deviations; a run at the last takes about 1e5 pulls
_MIN_CONTINUOUS_GAP = 0.5  # of the grid's first spacing
_MAX_EXTRA_DECIMALS = 4
_FRACTION_STEPS = 99_991  # a prime, so that fractions use every decimal

# Compiling and simulating exceed Hypothesis's built-in deadline, which would fail a correct rule. An
# inherited deadline is the same object, so identity distinguishes it from an equal one that the user set.
if settings().deadline is _builtin_settings.deadline:
    settings.register_profile(settings.get_current_profile_name(), settings(), deadline=None)


def families() -> st.SearchStrategy[Family]:
    """Draw a built-in one-parameter family.

    Returns
    -------
    SearchStrategy of Family
        It shrinks to `Gaussian()`.
    """
    arm_types = sorted(ExactArm.by_family_type.values(), key=attrgetter("shrink_rank"))
    return st.sampled_from(
        [arm_type.create_example_family() for arm_type in arm_types if arm_type.is_one_parameter]
    )


def _create_mean_grid(family: Family) -> list[float]:
    min_mean, max_mean = family.mean_range
    if min_mean == -MAX_MAGNITUDE:
        return [0.5 * step * get_mean_unit(family, 0.0) for step in range(5)]
    if max_mean == MAX_MAGNITUDE:
        return [1.0, 2.0, 4.0, 8.0]
    return [min_mean + fraction * (max_mean - min_mean) for fraction in (0.1, 0.3, 0.5, 0.7, 0.9)]


def _draw_means(
    draw: st.DrawFn, family: Family, arm_count: int, best_arm: int, *, near_ties: bool, continuous: bool
) -> list[float]:
    grid = _create_mean_grid(family)
    spacing = grid[1] - grid[0]
    # With this many decimals, every interval that a mean is drawn from contains a value.
    min_decimals = math.ceil(-math.log10(_MIN_CONTINUOUS_GAP * spacing))
    if continuous:
        decimals = min_decimals + draw(st.integers(0, _MAX_EXTRA_DECIMALS))
        best_mean = _draw_decimal(draw, grid[1], grid[-1], decimals)
        max_mean = best_mean - _MIN_CONTINUOUS_GAP * spacing
        means = [_draw_decimal(draw, grid[0], max_mean, decimals) for _ in range(arm_count - 1)]
    else:
        best_index = draw(st.integers(1, len(grid) - 1))
        best_mean = grid[best_index]
        means = [grid[draw(st.integers(0, best_index - 1))] for _ in range(arm_count - 1)]
    if near_ties:
        # On a half-line the standard deviation grows with the mean, and the grid's spacing with it.
        unit = best_mean if grid[-1] - grid[-2] > 2 * spacing else 2 * spacing
        for index in range(arm_count - 1):
            if gap_index := draw(st.integers(0, len(_NEAR_TIE_GAPS))):
                mean = best_mean - _NEAR_TIE_GAPS[gap_index - 1] * unit
                means[index] = round(mean, min_decimals + _MAX_EXTRA_DECIMALS)
    return [*means[:best_arm], best_mean, *means[best_arm:]]


def _draw_decimal(draw: st.DrawFn, low: float, high: float, decimals: int) -> float:
    """Shrinking lowers the fraction, so rounding up keeps an example failing when it loses a decimal."""
    scale = Fraction(10) ** decimals
    first = math.ceil(low * scale)
    last = math.floor(high * scale)
    # Hypothesis optimizes a target by steps in an integer, and draws floats mostly near the ends.
    fraction = draw(st.integers(0, _FRACTION_STEPS)) / _FRACTION_STEPS
    return float(math.ceil(first + (last - first) * fraction) / scale)


def _draw_probabilities(draw: st.DrawFn, size: int) -> Floats:
    counts = np.array(draw(st.lists(st.integers(1, 9), min_size=size, max_size=size)))
    return counts / counts.sum()


@st.composite
def bandits(
    draw: st.DrawFn,
    family: Family | None = None,
    *,
    max_arms: int = 4,
    near_ties: bool = False,
    continuous: bool = False,
) -> Bandit:
    """Draw a bandit with a unique best arm.

    Parameters
    ----------
    family : Family, optional
        By default, one from `families`.
    max_arms : int
        The largest number of arms.
    near_ties : bool
        Whether an arm may be only 0.2 to 0.02 standard deviations below the best, where stops err most.
    continuous : bool
        Whether to draw means from the whole span of the grid, and not only its points.

    Returns
    -------
    SearchStrategy of Bandit
    """
    family = family or draw(families())
    arm_count = draw(st.integers(2, max_arms))
    best_arm = draw(st.integers(0, arm_count - 1))
    return Bandit(
        _draw_means(draw, family, arm_count, best_arm, near_ties=near_ties, continuous=continuous), family
    )


@st.composite
def linear_bandits(
    draw: st.DrawFn, *, max_arms: int = 4, max_dimension: int = 3, transductive: bool = False
) -> LinearBandit:
    """Draw a linear bandit with unit Gaussian noise, features of full rank and a unique best item.

    Parameters
    ----------
    max_arms : int
        The largest number of arms, and of items.
    max_dimension : int
        The largest number of features.
    transductive : bool
        Whether to draw items apart from the arms.

    Returns
    -------
    SearchStrategy of LinearBandit
    """
    dimension = draw(st.integers(1, min(max_dimension, max_arms)))
    rows = st.lists(st.sampled_from([0, 1, -1]), min_size=dimension, max_size=dimension)
    extra_rows = st.lists(rows, min_size=max(2 - dimension, 0), max_size=max_arms - dimension)
    features = np.vstack([np.eye(dimension), *draw(extra_rows)])
    items = np.array(draw(st.lists(rows, min_size=2, max_size=max_arms))) if transductive else features
    entries = st.sampled_from(_create_mean_grid(Gaussian()))
    theta = draw(st.lists(entries, min_size=dimension, max_size=dimension))
    item_means = items @ theta
    assume((item_means == item_means.max()).sum() == 1)
    return LinearBandit(features, theta, items=items)


def _draw_state_family(draw: st.DrawFn, state_count: int, arm_count: int) -> Family:
    cells = range(state_count * arm_count)
    if not draw(st.booleans()):
        sigmas = [draw(st.sampled_from([1.0, 0.5, 0.75])) for _ in cells]
        return Gaussian(np.reshape(sigmas, (state_count, arm_count)))
    # The values surround the grid of means, to which the model tilts each distribution.
    probabilities = [_draw_probabilities(draw, 3) for _ in cells]
    return Categorical([-1, 1, 3], np.reshape(probabilities, (state_count, arm_count, 3)))


@st.composite
def latent_models(
    draw: st.DrawFn,
    family: Family | None = None,
    *,
    max_states: int = 4,
    max_arms: int = 4,
    distinct_best_arms: bool = False,
    priors: bool = False,
    contexts: bool = False,
    shapes: bool = False,
    near_ties: bool = False,
    continuous: bool = False,
) -> LatentModel:
    """Draw a model in which every state has a unique best arm and at least one alternative.

    Parameters
    ----------
    family : Family, optional
        By default, one from `families`.
    max_states, max_arms : int
        The largest numbers of states and arms.
    distinct_best_arms : bool
        Whether no two states may share a best arm, as the latent paper assumes.
    priors : bool
        Whether to draw a prior in place of the uniform one.
    contexts : bool
        Whether to draw a table of two contexts.
    shapes : bool
        Whether to draw a σ or a categorical distribution for each state and arm, in place of `family`.
    near_ties, continuous : bool
        As in `bandits`. With `near_ties`, a state may also equal the first with two means exchanged.

    Returns
    -------
    SearchStrategy of LatentModel
    """
    if shapes and family:
        raise ValueError("shapes=True draws the family, so family must be None")
    arm_count = draw(st.integers(2, max_arms))
    state_count = draw(st.integers(2, min(max_states, arm_count) if distinct_best_arms else max_states))
    family = _draw_state_family(draw, state_count, arm_count) if shapes else family or draw(families())
    shuffled_arms = draw(st.permutations(range(arm_count)))
    best_arms = [
        shuffled_arms[state] if state < 2 or distinct_best_arms else draw(st.integers(0, arm_count - 1))
        for state in range(state_count)
    ]
    draw_row = partial(_draw_means, draw, family, arm_count, near_ties=near_ties, continuous=continuous)
    means = np.array([draw_row(best_arm) for best_arm in best_arms])
    for state, best_arm in enumerate(best_arms):
        if near_ties and best_arm != best_arms[0] and draw(st.booleans()):
            means[state] = means[0]
            means[state, [best_arm, best_arms[0]]] = means[0, [best_arms[0], best_arm]]
    return LatentModel(
        means,
        family,
        prior=_draw_probabilities(draw, state_count) if priors else None,
        context=[_draw_probabilities(draw, 2) for _ in range(state_count)] if contexts else None,
    )


@st.composite
def latent_instances(draw: st.DrawFn, family: Family | None = None, **options: Any) -> LatentInstance:
    """Draw a true state and a context of a model from `latent_models`.

    Parameters
    ----------
    family, **options
        As in `latent_models`.

    Returns
    -------
    SearchStrategy of LatentInstance
    """
    return draw(st.sampled_from(draw(latent_models(family, **options)).instances()))


@st.composite
def queries(draw: st.DrawFn, model: Subject) -> Query:
    """Draw a built-in query with a finite T*. Thresholds and ε lie between the points of the grid of means.

    Parameters
    ----------
    model : Bandit, LinearBandit, LatentModel or LatentInstance
        A model from these strategies.

    Returns
    -------
    SearchStrategy of Query
        It shrinks to `BestArm()`.
    """
    grid = _create_mean_grid(model.family)
    query_types = sorted(ExactQuery.by_query_type.values(), key=attrgetter("shrink_rank"))
    if isinstance(model, LinearBandit):
        query_types = [each for each in query_types if each.query_type in LINEAR_QUERY_TYPES]
    candidates = st.one_of(
        [query_type.create_strategy(model.family, model.n_items, grid) for query_type in query_types]
    )
    if not isinstance(model, Bandit | LinearBandit):
        # Finitely many alternatives, all unequal to the true means, give a finite T*.
        return draw(candidates)
    means = to_fractions(model.item_means)

    def has_finite_time(query: Query) -> bool:
        exact_query = create_exact_query(query)
        assert exact_query is not None
        return any(
            exact_query.compute_margin(answer, means) > 0 for answer in exact_query.list_correct(means)
        )

    return draw(candidates.filter(has_finite_time))
