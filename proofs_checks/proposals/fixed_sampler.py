"""Importance sampling from fixed proposals: the other states of a latent model, or the user's means."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms.engine.reward_sources import create_proposal_source
from ...bounds import LatentInstance, Query
from ...bounds.array_types import Floats
from ...bounds.families.state_family import StateFamily
from ...bounds.labels import align_by_label
from ...bounds.models.base import Instance
from ...bounds.validation import to_float_array
from .weighted_runs import Batch, RunSequence


class FixedSampler:
    batch_size = 20_000
    discarded_fraction = 0.0

    def __init__(self, runs: RunSequence, alternatives: ArrayLike | None) -> None:
        self._runs = runs
        if alternatives is None:
            self._proposals = _select_states(cast(LatentInstance, runs.truth), runs.strategy.query)
        else:
            self._proposals = _build_alternatives(runs.truth, alternatives)

    def sample(self, run_count: int) -> Batch:
        runs = self._runs
        # Only on a latent model can a stop eliminate the truth and continue, so only there do runs switch.
        switch_log_ratio = runs.log_inverse_delta if runs.strategy.uses_states else np.inf
        source = create_proposal_source(
            runs.truth.family, runs.truth.parameters, self._proposals, switch_log_ratio, run_count
        )
        stopping_times, _, is_wrong, is_censored = runs.run(source, run_count, runs.max_steps)
        return Batch.create(source.log_weights, is_wrong, is_censored, stopping_times)


def _select_states(instance: LatentInstance, query: Query) -> Floats:
    """Return the arm parameters of the possible states that have a correct answer which is wrong here."""
    correct = query.tabulate_answers(instance.state_means)[1]
    is_proposal = instance.possible & (correct & ~correct[instance.state]).any(axis=1)
    if not is_proposal.any():
        raise ValueError("no alternative has a correct answer that is wrong in this instance")
    return instance.state_parameters[is_proposal]


def _build_alternatives(instance: Instance, alternatives: ArrayLike) -> Floats:
    """Return the arm parameters for each of the user's rows of means."""
    family = instance.family
    means = to_float_array("alternatives", align_by_label("alternatives", alternatives, instance.arms, -1))
    means = np.atleast_2d(means)
    if means.shape[1:] != (instance.n_arms,):
        raise ValueError(
            f"alternatives must have rows of {instance.n_arms} means, but has shape {means.shape}"
        )
    if not (isinstance(instance, LatentInstance) and isinstance(family, StateFamily)):
        return family.build_parameters(family.check_means("alternatives", means))
    # Each proposal has the true state's shapes, with other means.
    tables = np.tile(instance.state_means, (len(means), 1, 1))
    tables[:, instance.state] = means
    return family.build_parameters(family.check_means("alternatives", tables))[:, instance.state]
