"""The distribution of stopping times, by rule and by state."""

from typing import Unpack

import numpy as np

from ...bounds import LatentModel, Query
from ...bounds.models.batches import Subjects
from ..compute.arguments import resolve_subjects, validate_single_delta
from ..compute.labels import list_labels
from ..compute.simulations import Rules, SimulationOptions, Simulations
from ..data.group import Group
from ..results.distribution import Distribution


def stopping_times(
    model: Subjects,
    query: Query | None = None,
    *,
    rules: Rules,
    delta: float | None = None,
    log_delta: float | None = None,
    by_state: bool = False,
    **simulation: Unpack[SimulationOptions],
) -> Distribution:
    """Simulate the distribution of each rule's stopping time.

    Parameters
    ----------
    model : Bandit, LatentInstance, LatentModel or list
        A `LatentModel` represents its population of states and contexts. The runs of a batch are pooled.
    query : Query, optional
        The default is the model's own query.
    rules : rule, list or dict
        The sampling rules, as `curve` takes them.
    delta, log_delta : float
        The error probability δ or its logarithm. Give exactly one.
    by_state : bool
        Whether to split the runs of a `LatentModel` by their true state.
    **simulation
        Options for `simulate`, as `curve` takes them.

    Returns
    -------
    Distribution
    """
    subject = resolve_subjects(model, query)
    simulations = Simulations(rules, simulation)
    deltas = validate_single_delta(delta, log_delta)
    states = [""]
    if by_state:
        if not isinstance(subject, LatentModel):
            raise ValueError("by_state needs one LatentModel, whose runs each draw a state")
        states = list_labels("state", subject.states, subject.n_states)
    rule_studies = simulations.run_studies([subject], deltas)
    groups = []
    for state_index, state in enumerate(states):
        for label, caveat, (study,) in rule_studies:
            mask = study.states == state_index if by_state else np.ones_like(study.censored)
            if np.any(mask):
                stopped = study.stopping_times[mask & ~study.censored]
                times, counts = np.array(np.unique(stopped, return_counts=True), float)
                censored_count = int(study.censored[mask].sum())
                # In a batch, each censored run is known to exceed only the lowest cap that was reached.
                cap = int(study.stopping_times[study.censored].min(initial=np.max(study.max_steps)))
                groups.append(Group(label, state, caveat, times, counts, censored_count, cap))
    return Distribution(tuple(groups), provenance=simulations.record_provenance(model, query, **deltas))
