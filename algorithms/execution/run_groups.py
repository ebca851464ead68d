"""The true instance of each run, and the groups of runs that can share a setting."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...bounds import LatentModel, OneParameterFamily
from ...bounds.array_types import Floats, Integers
from ...bounds.jit.options import is_builtin
from ...bounds.models.base import Instance, Subject
from ...bounds.models.contexts import ContextTable
from ...bounds.oracle.state_tables import compute_log_prior
from ...bounds.queries.subset_base import SubsetQuery
from ..engine.random_streams import POPULATION_STREAM, create_seed_sequence
from ..rules.llpt import LLPT
from ..rules.oracle_weights import OracleWeights
from ..strategy import Strategy
from .run_tables import RunContexts


class RunGroup(NamedTuple):
    """Runs in one state that can share a loop."""

    runs: Integers
    truth: Instance  # of the first run
    log_priors: Floats | None  # a row for each run, if their contexts differ
    contexts: RunContexts | None = None  # if the runs' means or tables differ
    true_state_means: Floats | None = None  # a table for each run, if they differ


class Population(NamedTuple):
    states: Integers | None
    contexts: Any
    groups: list[RunGroup]


def draw_population(
    subject: Subject, strategy: Strategy, run_count: int, seed: int, member: int
) -> Population:
    """Return the state and the context of each run, which are drawn only for a whole `LatentModel`."""
    if isinstance(subject, Instance):
        state = getattr(subject, "state", None)
        states = None if state is None else np.full(run_count, state)
        return Population(states, None, [RunGroup(np.arange(run_count), subject, None)])
    model = subject.model
    spawn_key = (POPULATION_STREAM, member) if member else (POPULATION_STREAM,)
    rng = np.random.default_rng(create_seed_sequence(seed, *spawn_key))
    states = rng.choice(model.n_states, run_count, p=model.prior)
    contexts = None
    if model.context:
        runs_by_state = _group_indices(states)
        draws = np.concatenate(
            [model.context.draw(int(states[runs[0]]), len(runs), rng) for runs in runs_by_state]
        )
        contexts = np.empty_like(draws)
        contexts[np.concatenate(runs_by_state)] = draws
    return Population(states, contexts, list(_group_runs(model, strategy, states, contexts)))


def _group_runs(
    model: LatentModel, strategy: Strategy, states: Integers, contexts: Any
) -> Iterator[RunGroup]:
    believed = strategy.model if strategy.uses_states else None
    if not model.context:
        keys = states
    elif isinstance(model.context, ContextTable):
        keys = states * model.context.size + contexts
    elif _needs_setting_per_run(model, believed, strategy):
        keys = np.arange(len(states))
    else:
        yield from _group_by_possible_states(model, believed, strategy, states, contexts)
        return
    for runs in _group_indices(keys):
        truth = model.instance_at(int(states[runs[0]]), None if contexts is None else contexts[runs[0]])
        yield RunGroup(runs, truth, None)


def _tables_vary(model: LatentModel, believed: LatentModel | None, strategy: Strategy) -> bool:
    return any(each and each.depends_on_context for each in (model, believed, strategy.rule, strategy.stop))


def can_vary_truth(strategy: Strategy, is_truth_a_state: bool) -> bool:
    """Return whether the kernels are known to depend on the means and the context only through `derive`."""
    rule = strategy.rule
    if rule.depends_on_context and not isinstance(rule, LLPT):  # such as the optimal rule
        return False
    if isinstance(rule, OracleWeights) and not is_truth_a_state:
        return False
    return is_builtin(type(rule)) and is_builtin(type(strategy.stop))


def _needs_setting_per_run(model: LatentModel, believed: LatentModel | None, strategy: Strategy) -> bool:
    if not _tables_vary(model, believed, strategy):
        return False
    if not can_vary_truth(strategy, is_truth_a_state=believed is model):
        return True
    if believed is None:  # With free means, only a one-parameter family keeps the states' parameters.
        return not all(isinstance(each.family, OneParameterFamily) for each in (model, strategy.model))
    # The columns of a query that lists only the correct answers change with the means.
    return believed.depends_on_context and isinstance(strategy.query, SubsetQuery)


def _group_by_possible_states(
    model: LatentModel, believed: LatentModel | None, strategy: Strategy, states: Integers, contexts: Any
) -> Iterator[RunGroup]:
    tables_vary = _tables_vary(model, believed, strategy)
    log_likelihoods = None
    is_impossible = np.zeros((len(states), 0), bool)
    if believed and believed.context:
        log_likelihoods = believed.compute_context_log_likelihood(contexts)
        is_impossible = np.isneginf(log_likelihoods)
    if tables_vary and believed is not model:
        is_impossible = np.hstack(
            [is_impossible, np.isneginf(model.compute_context_log_likelihood(contexts))]
        )
    keys = states
    if is_impossible.any():  # States that a context rules out change the tables.
        keys = states * len(states) + np.unique(is_impossible, axis=0, return_inverse=True)[1]
    for runs in _group_indices(keys):
        truth = model.instance_at(int(states[runs[0]]), contexts[runs[0]])
        likelihood_rows = None if log_likelihoods is None else log_likelihoods[runs]
        log_priors = None if likelihood_rows is None else compute_log_prior(strategy.model, likelihood_rows)
        if not tables_vary:
            yield RunGroup(runs, truth, log_priors)
            continue
        true_means = _stack_varying_means(model, contexts[runs])
        believed_means = true_means if believed is model else _stack_varying_means(believed, contexts[runs])
        if true_means is None:
            parameters = np.broadcast_to(truth.parameters, (len(runs), *truth.parameters.shape))
        else:
            parameters = model.family.build_parameters(true_means)[:, truth.state].copy()
        yield RunGroup(
            runs, truth, log_priors, RunContexts(parameters, believed_means, likelihood_rows), true_means
        )


def _stack_varying_means(model: LatentModel | None, contexts: Any) -> Floats | None:
    return model.stack_means(contexts, (len(contexts),)) if model and model.depends_on_context else None


def _group_indices(keys: Integers) -> list[Integers]:
    """Return the indices of each distinct key."""
    # numpy sorts small integer types by radix.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
