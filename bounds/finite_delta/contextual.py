"""Bounds under the "average" and "posterior" promises, which depend on the context's likelihood."""

import numpy as np

from ..array_types import Booleans, Floats
from ..delta import compute_binary_divergence
from ..models.base import Instance
from ..models.contexts import ContextTable
from ..models.latent_instance import LatentInstance
from ..oracle.latent_solver import compute_flat_divergences
from ..queries import Query
from ..solvers.covering_lp import solve_covering


def _validate_latent_instance(promise: str, instance: Instance) -> LatentInstance:
    if not isinstance(instance, LatentInstance):
        raise ValueError(
            f"the {promise!r} promise is about states and contexts, which a Bandit does not have"
        )
    return instance


def _find_unique_answers(promise: str, instance: LatentInstance, query: Query) -> np.ndarray:
    """Return the index of each state's one correct answer, as Python integers, which cannot overflow."""
    if (ambiguous := np.argwhere((query.count_correct(instance.state_means) > 1) & instance.possible)).size:
        raise ValueError(
            f"no bound is known under the {promise!r} promise when a state has several correct answers, "
            f"as state {ambiguous[0][-1]} does"
        )
    answers, is_correct = query.tabulate_answers(instance.state_means)
    return np.array(answers, object)[is_correct.argmax(axis=-1)]


def _solve_min_pulls(divergences: Floats, right_hand_sides: Floats) -> Floats:
    """Return the LP's lower bound for each table of `divergences` and each row of its right-hand sides."""
    table_count, delta_count, state_count = right_hand_sides.shape
    covering = solve_covering(
        divergences, right_hand_sides.reshape(-1, state_count), np.arange(table_count).repeat(delta_count)
    )
    return covering.interval[:, 0].reshape(table_count, delta_count)


def compute_average_bound(instance: Instance, query: Query, kl_factors: Floats) -> Floats:
    """Bound E[τ | s] if, in every state, the error averaged over contexts is at most δ."""
    instance = _validate_latent_instance("average", instance)
    model = instance.model
    state = instance.state
    if instance.context is not None:
        raise ValueError(
            "the 'average' promise bounds the mean over contexts, and says nothing of one context: "
            "pass model.instance(state) without a context"
        )
    possible_instances = [instance]  # one for each context that is possible in the true state
    all_instances = [instance]  # one for each context that is possible in any state
    if model.depends_on_context:
        if not isinstance(model.context, ContextTable):
            raise ValueError(
                "the 'average' promise needs a table of contexts when the means depend on the context"
            )
        possible_instances = [
            model.instance_at(state, context) for context in np.flatnonzero(model.context.table[state])
        ]
        columns = enumerate(model.context.table.T)
        all_instances = [model.instance_at(int(column.argmax()), x) for x, column in columns if column.any()]
    context_divergences = model.context.compute_divergences(state) if model.context else 0.0
    answers = [
        np.where(context_instance.possible, _find_unique_answers("average", context_instance, query), -1)
        for context_instance in all_instances
    ]
    answer = np.max(answers, axis=0)
    if any(((context_answers != answer) & (context_answers >= 0)).any() for context_answers in answers):
        raise ValueError("the 'average' promise needs correct answers that do not depend on the context")
    is_alternative: Booleans = (answer != answer[..., [state]]).reshape(-1, 1, model.n_states)
    # One variable for each context and arm: p(x | s) · E[Nₐ | x].
    divergences = np.concatenate(
        [compute_flat_divergences(context_instance) for context_instance in possible_instances], axis=-1
    )
    return _solve_min_pulls(
        divergences, np.where(is_alternative, kl_factors.reshape(-1, 1) - context_divergences, 0)
    )


def compute_posterior_bound(instance: Instance, query: Query, log_inverse_delta: Floats) -> Floats:
    """Bound E[τ | s, x] if the answer has posterior 1 − δ or more whenever the algorithm stops."""
    from scipy.special import logsumexp

    instance = _validate_latent_instance("posterior", instance)
    model = instance.model
    state = instance.state
    log_inverse_delta = log_inverse_delta.reshape(-1, 1)
    if model.context and instance.context is None:
        raise ValueError(
            "the 'posterior' promise needs an observed context: pass model.instance(state, context)"
        )
    answers = _find_unique_answers("posterior", instance, query).reshape(-1, 1, model.n_states)
    has_same_answer = answers == answers[..., [state]]
    with np.errstate(divide="ignore", invalid="ignore"):
        log_joint = np.log(model.prior) + instance.context_log_likelihood
        log_joint = np.broadcast_to(log_joint, (*instance.shape, model.n_states)).reshape(
            has_same_answer.shape
        )
        log_same_mass, log_other_mass = (
            np.asarray(logsumexp(np.where(mask, log_joint, -np.inf), axis=-1, keepdims=True))
            for mask in (has_same_answer, ~has_same_answer)
        )
        log_odds = -log_inverse_delta - np.log1p(-np.exp(-log_inverse_delta))
        # The promise bounds the error in the true state, and its answer's probability in each alternative.
        log_error = np.nan_to_num(log_odds + log_other_mass - log_joint[..., [state]], nan=0.0)
        log_alternative_error = np.nan_to_num(log_odds + log_same_mass - log_joint, nan=0.0)
        right_hand_sides = compute_binary_divergence(
            np.log1p(-np.exp(np.minimum(log_error, 0))), log_alternative_error
        )
    return _solve_min_pulls(
        compute_flat_divergences(instance), np.where(has_same_answer, 0, right_hand_sides)
    )
