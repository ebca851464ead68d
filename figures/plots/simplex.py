"""Each run's sampling proportions, against the set of oracle weights."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from ...bounds import Query, characteristic_time
from ...bounds.array_types import Floats
from ...bounds.labels import resolve_index
from ...bounds.models.base import Instance, validate_instance
from ..compute.arguments import resolve_subject, validate_single_delta
from ..compute.labels import list_labels
from ..compute.simulations import Rules, SimulationOptions, Simulations
from ..data.shares import Shares
from ..results.simplex import Simplex


def proportions(
    instance: Instance,
    query: Query | None = None,
    *,
    rules: Rules,
    delta: float | None = None,
    log_delta: float | None = None,
    arms: Sequence[int | str] | None = None,
    **simulation: Unpack[SimulationOptions],
) -> Simplex:
    """Simulate each run's shares of pulls at the stopping time, as points on the simplex.

    Parameters
    ----------
    instance : Bandit or LatentInstance
    query : Query, optional
        The default is the model's own query.
    rules : rule, list or dict
        The sampling rules, as `curve` takes them.
    delta, log_delta : float
        The error probability δ or its logarithm. Give exactly one.
    arms : pair of int or str, optional
        The arms at two vertices, by default the first two. The third vertex is all other arms together.
    **simulation
        Options for `simulate`, as `curve` takes them.

    Returns
    -------
    Simplex
        A set of points for each rule, and one for the vertices of the set of oracle weights.
    """
    subject = validate_instance(resolve_subject(instance, query))
    simulations = Simulations(rules, simulation)
    deltas = validate_single_delta(delta, log_delta)
    selected = (
        [0, 1] if arms is None else [resolve_index("arm", arm, subject.arms, subject.n_arms) for arm in arms]
    )
    if len(selected) != 2 or selected[0] == selected[1] or subject.n_arms < 3:
        raise ValueError("arms must name two different arms, of a model that has three or more")
    others = np.delete(range(subject.n_arms), selected)

    def merge_other_arms(shares: Floats) -> Floats:
        return np.column_stack([shares[:, selected], shares[:, others].sum(axis=1)])

    sets = [
        Shares(label, "runs", merge_other_arms(shares), caveat)
        for label, shares, caveat in simulations.generate_pull_shares(subject, deltas)
    ]
    oracle = characteristic_time(subject)
    caveat = "of the first oracle answer" if len(oracle.oracle_answers) > 1 else ""
    sets.append(Shares("Oracle weights", "weights", merge_other_arms(oracle.corners), caveat))
    labels = list_labels("arm", subject.arms, subject.n_arms)
    corners = (
        labels[selected[0]],
        labels[selected[1]],
        labels[others[0]] if len(others) == 1 else "other arms",
    )
    provenance = simulations.record_provenance(instance, query, **deltas, corners=corners)
    return Simplex(corners, tuple(sets), provenance=provenance)
