"""Each rule's share of pulls on each arm, against the oracle weights."""

from typing import Unpack

import numpy as np

from ...bounds import Query, characteristic_time
from ...bounds.models.base import Instance, validate_instance
from ..compute.arguments import resolve_subject, validate_single_delta
from ..compute.intervals import build_mean_line
from ..compute.labels import create_arm_axis
from ..compute.simulations import Rules, SimulationOptions, Simulations
from ..data.line import Axis, Line
from ..results.allocation import Allocation


def pulls(
    instance: Instance,
    query: Query | None = None,
    *,
    rules: Rules,
    delta: float | None = None,
    log_delta: float | None = None,
    **simulation: Unpack[SimulationOptions],
) -> Allocation:
    """Simulate each rule's mean share of pulls on each arm at the stopping time.

    Parameters
    ----------
    instance : Bandit or LatentInstance
    query : Query, optional
        The default is the model's own query.
    rules : rule, list or dict
        The sampling rules, as `curve` takes them.
    delta, log_delta : float
        The error probability δ or its logarithm. Give exactly one.
    **simulation
        Options for `simulate`, as `curve` takes them.

    Returns
    -------
    Allocation
        A line for each rule, and one for the oracle weights w*.
    """
    subject = validate_instance(resolve_subject(instance, query))
    simulations = Simulations(rules, simulation)
    deltas = validate_single_delta(delta, log_delta)
    oracle = characteristic_time(subject)
    is_unique = len(oracle.corners) == len(oracle.oracle_answers) == 1
    lines = [build_mean_line(*shares) for shares in simulations.generate_pull_shares(subject, deltas)]
    lines.append(Line("Oracle weights w*", "reference", oracle.weights, "" if is_unique else "one of many"))
    return Allocation(
        x_axis=create_arm_axis(subject),
        y_axis=Axis("share", "Share of pulls"),
        x=np.arange(subject.n_arms, dtype=float),
        lines=tuple(lines),
        provenance=simulations.record_provenance(instance, query, **deltas),
    )
