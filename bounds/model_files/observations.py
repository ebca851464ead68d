"""Plug-in estimates of a model's parameters from logged observations."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from ..array_types import Floats, Integers
from ..families import Family
from ..validation import MAX_MAGNITUDE, MAX_MEAN_COUNT, to_float_array, validate_float, validate_range
from .table_options import AmbiguousTableError

_MAX_CATEGORY_COUNT = 1000


@dataclass(frozen=True, kw_only=True)
class Observations:
    """The columns of a long table. A row stands for `counts` rewards, or with `sigmas` for a distribution."""

    rewards: Floats
    arms: Sequence[str]
    states: Sequence[str] | None = None
    counts: Floats | None = None
    sigmas: Floats | None = None


def estimate_keys(observations: Observations, keys: dict[str, Any]) -> dict[str, Any]:
    """Return the keys of a model file: the user's `keys`, with estimates of the parameters that they omit.

    ``keys["family"]`` is a registered name, a family whose parameters are known, or absent for the default.
    """
    for key in ("means", "probabilities"):
        if key in keys:
            raise ValueError(f"{key} is estimated from the observations, so it cannot be given")
    keys = keys.copy()
    if (pseudocount := keys.pop("pseudocount", None)) is not None:
        pseudocount = validate_float("pseudocount", pseudocount)
    groups = _Groups(observations, keys)
    keys.setdefault("family", _select_default_family(observations, keys))
    family = getattr(keys["family"], "name", keys["family"])
    _check_options(family, observations, keys, pseudocount)
    keys |= {"arms": groups.arms, "states": groups.states or keys.get("states")}
    if family in ("categorical", "bounded"):
        keys |= _estimate_distributions(groups, keys.get("values"), pseudocount)
    elif family in ("bernoulli", "poisson"):
        keys["means"] = _estimate_rates(groups, family, pseudocount)
    else:
        keys["means"] = groups.compute_means()
    if _needs_sigma(keys):
        keys["sigma"] = groups.compute_sigmas()
    return {key: value for key, value in keys.items() if value is not None}


def _needs_sigma(keys: Mapping[str, Any]) -> bool:
    return keys["family"] in ("gaussian", "gaussian-unknown-variance") and "sigma" not in keys


def _select_default_family(observations: Observations, keys: Mapping[str, Any]) -> str:
    if "sigma" in keys or observations.sigmas is not None:
        return "gaussian"
    if keys.keys() & {"values", "low", "high"}:
        return "categorical" if observations.states else "bounded"
    if np.isin(observations.rewards, (0, 1)).all():
        return "bernoulli"
    return "gaussian" if observations.states else "gaussian-unknown-variance"


def _check_options(
    family: str, observations: Observations, keys: Mapping[str, Any], pseudocount: float | None
) -> None:
    if observations.states:
        substitute = {"bounded": "categorical", "gaussian-unknown-variance": "gaussian"}.get(family)
    else:
        substitute = "bounded" if family == "categorical" else None
    if substitute:
        condition = "with" if observations.states else "without"
        raise ValueError(
            f"the family {family} does not apply {condition} a column of states: use {substitute}"
        )
    extremes = observations.rewards.min(), observations.rewards.max()
    if family == "bounded" and not keys.keys() & {"low", "high"} and (extremes[0] < 0 or extremes[1] > 1):
        raise ValueError(
            f"the rewards range from {extremes[0]:g} to {extremes[1]:g}, so the family bounded needs low and "
            "high: the least and the greatest reward that is possible"
        )
    if observations.sigmas is not None and not _needs_sigma(keys):
        raise ValueError("a column of standard deviations needs Gaussian rewards, and no other sigma")
    if pseudocount is not None and (pseudocount < 0 or family not in ("bernoulli", "poisson", "categorical")):
        raise ValueError(
            "pseudocount must be 0 or more, and needs the family bernoulli, poisson or categorical, "
            f"but is {pseudocount:g} with the family {family}"
        )


class _Groups:
    """The observations by state and arm. Each statistic has the shape (states, arms), or (arms,)."""

    def __init__(self, observations: Observations, keys: Mapping[str, Any]) -> None:
        self.arms, indices = _index_labels("arms", observations.arms, keys.get("arms"))
        self.states = None
        self.shape: tuple[int, ...] = (len(self.arms),)
        if observations.states:
            self.states, state_indices = _index_labels("states", observations.states, keys.get("states"))
            self.shape = len(self.states), len(self.arms)
            indices += state_indices * len(self.arms)
        requirement = "it must be finite, up to ±1e100"
        validate_range("rewards", observations.rewards, -MAX_MAGNITUDE, MAX_MAGNITUDE, requirement)
        counts = np.ones(len(indices)) if observations.counts is None else observations.counts
        validate_range("counts", counts, 0, MAX_MAGNITUDE, "a count must be finite, and 0 or more")
        # Sorting makes the sums' rounding independent of the order of the rows.
        rows = np.lexsort((counts, observations.rewards, indices))
        rows = rows[counts[rows] > 0]
        self.indices = indices[rows]
        self.rewards = observations.rewards[rows]
        self.counts = counts[rows]
        self._sigmas = None if observations.sigmas is None else observations.sigmas[rows]
        observed, self._starts = np.unique(self.indices, return_index=True)
        if len(observed) < math.prod(self.shape):
            first_missing_index = np.append(observed != np.arange(len(observed)), True).argmax()
            raise ValueError(
                f"{self.describe(first_missing_index)} has no observation, so it cannot be estimated"
            )
        self.sizes = self.compute_sums(1.0)

    def describe(self, index: int | np.integer) -> str:
        """Return the names of the group at a flat index."""
        state, arm = divmod(int(index), len(self.arms))
        return f"arm {self.arms[arm]!r}" + (f" in state {self.states[state]!r}" if self.states else "")

    def compute_sums(self, terms: Floats | float) -> Floats:
        return np.add.reduceat(self.counts * terms, self._starts).reshape(self.shape)

    def compute_means(self) -> Floats:
        return self.compute_sums(self.rewards) / self.sizes

    def compute_sigmas(self) -> Floats:
        """Return the given standard deviations, or else the samples' own, with the divisor n − 1."""
        if self._sigmas is not None:
            if len(repeats := self.indices[1:][np.diff(self.indices) == 0]):
                raise ValueError(f"{self.describe(repeats[0])} has several rows with a standard deviation")
            return self._sigmas.reshape(self.shape)
        if (self.counts % 1).any():
            raise ValueError("a standard deviation is estimated only from counts that are integers")
        is_constant = np.maximum.reduceat(self.rewards, self._starts) == self.rewards[self._starts]
        if is_constant.any():
            index = is_constant.argmax()
            reward = self.rewards[self._starts[index]]
            cause = "one observation" if self.sizes.flat[index] == 1 else f"only rewards of {reward:g}"
            raise ValueError(
                f"{self.describe(index)} has {cause}, so its standard deviation cannot be estimated: "
                "give sigma, or add observations"
            )
        deviations = self.rewards - self.compute_means().flat[self.indices]
        return np.sqrt(self.compute_sums(deviations**2) / (self.sizes - 1))


def _index_labels(
    field: str, labels: Sequence[str], order: Sequence[str] | None
) -> tuple[list[str], Integers]:
    """Return the distinct labels in `order`, or else sorted, and the index of each of `labels`."""
    names = sorted(set(labels))
    if order is not None:
        if sorted(order) != names:
            raise ValueError(f"{field} must list each name in the data once, which are {names!s:.500}")
        names = list(order)
    else:
        spellings: dict[str, str] = {}
        for name in names:
            if (other := spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
                raise ValueError(
                    f"the {field} {other!r} and {name!r} look like one: use one spelling, or rename one"
                )
        with suppress(ValueError):
            names = sorted(names, key=float)
    index_by_name = {name: index for index, name in enumerate(names)}
    return names, np.array([index_by_name[label] for label in labels])


def _estimate_rates(groups: _Groups, family: str, pseudocount: float | None) -> Floats:
    """Return Bernoulli or Poisson means."""
    Family.by_name[family]().check_rewards(groups.rewards)
    sums = groups.compute_sums(groups.rewards)
    if family == "bernoulli":
        counts = np.stack([groups.sizes - sums, sums], axis=-1)
        return _normalize_counts(groups, counts, ["the reward 0", "the reward 1"], pseudocount)[..., 1]
    _check_support(groups, sums[..., np.newaxis], ["a positive reward"], pseudocount)
    return (sums + (pseudocount or 0)) / groups.sizes


def _estimate_distributions(groups: _Groups, values: object, pseudocount: float | None) -> dict[str, Floats]:
    values = np.unique(groups.rewards if values is None else to_float_array("values", values))
    if len(unknown := np.setdiff1d(groups.rewards, values)):
        raise ValueError(f"the reward {unknown[0]:g} is not among values")
    limit = _MAX_CATEGORY_COUNT if groups.states else math.inf
    if len(values) > (limit := min(limit, MAX_MEAN_COUNT // groups.sizes.size)):
        raise ValueError(f"the rewards take {len(values):,} values, and the limit is {limit:,}: round them")
    indices = groups.indices * len(values) + values.searchsorted(groups.rewards)
    counts = np.bincount(indices, groups.counts, groups.sizes.size * len(values)).reshape(*groups.shape, -1)
    events = [f"the reward {value:g}" for value in values]
    return {"values": values, "probabilities": _normalize_counts(groups, counts, events, pseudocount)}


def _normalize_counts(
    groups: _Groups, counts: Floats, events: list[str], pseudocount: float | None
) -> Floats:
    _check_support(groups, counts, events, pseudocount)
    counts = counts + (pseudocount or 0)
    return counts / counts.sum(axis=-1, keepdims=True)


def _check_support(groups: _Groups, counts: Floats, events: list[str], pseudocount: float | None) -> None:
    """Raise an error if `pseudocount` is None and an arm has an event observed in only some states."""
    if groups.states and pseudocount is None and (is_unseen := (counts == 0) & counts.any(axis=0)).any():
        index, event = divmod(int(is_unseen.argmax()), len(events))
        raise AmbiguousTableError(
            f"{groups.describe(index)} never shows {events[event]}, which it shows in another state. With an "
            "estimated probability of 0, one such reward would rule the state out",
            {"it is only rare": {"pseudocount": 0.5}, "it is impossible": {"pseudocount": 0}},
        )
