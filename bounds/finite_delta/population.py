"""Averages over states and contexts, as they occur in the population."""

from collections.abc import Callable

import numpy as np

from ..array_types import FloatOrArray, Floats
from ..models.latent_instance import LatentInstance
from ..models.latent_model import LatentModel
from ..validation import MAX_CHUNK_ENTRIES, unwrap_scalar, validate_integer


def validate_latent_model(model: object) -> LatentModel:
    """Return `model`, or raise a ValueError if it is not a `LatentModel`."""
    if not isinstance(model, LatentModel):
        raise ValueError(
            f"an average over the population takes a LatentModel, but got {type(model).__name__}"
        )
    return model


def compute_population_average(
    model: LatentModel,
    evaluate: Callable[[LatentInstance], FloatOrArray],
    *,
    samples: int = 1000,
    seed: int = 0,
    uses_context: bool = True,
    on_progress: Callable[[int], None] | None = None,
) -> tuple[FloatOrArray, FloatOrArray]:
    """Average a function of the instance over p(s) p(x | s).

    Parameters
    ----------
    model : LatentModel
        The population.
    evaluate : callable
        Takes an instance, which may be a batch, and returns values with the batch's axes first.
    samples, seed : int
        The number of contexts to draw for each state if they cannot be enumerated, and their seed.
    uses_context : bool
        False if `evaluate` reads only the means and which states are possible. Contexts that change neither
        are then skipped.
    on_progress : callable, optional
        Called with the number of finished states.

    Returns
    -------
    mean, standard_error : float or ndarray
        The standard error is 0 if the mean is exact.
    """
    samples = validate_integer("samples", samples, 2)
    rng = np.random.default_rng(validate_integer("seed", seed, 0))
    value = variance = 0.0
    for state in np.flatnonzero(validate_latent_model(model).prior).tolist():
        probability = model.prior[state]
        if not model.context or _ignores_context(model, state, uses_context):
            value += probability * np.asarray(evaluate(model.instance_at(state)))
        elif support := model.context.enumerate_support(state):
            contexts, likelihoods = support
            value += probability * np.tensordot(
                likelihoods, _evaluate_contexts(model, evaluate, state, contexts), 1
            )
        else:
            values = _evaluate_contexts(model, evaluate, state, model.context.draw(state, samples, rng))
            value += probability * values.mean(axis=0)
            variance += probability**2 * np.where(values < np.inf, values, 0).var(axis=0, ddof=1) / samples
        if on_progress:
            on_progress(state + 1)
    return unwrap_scalar(value), unwrap_scalar(np.sqrt(variance))


def needs_samples(model: LatentModel, uses_context: bool = True) -> bool:
    """Return whether the population average is an estimate, whose standard error may still be 0."""
    return any(
        model.context
        and not _ignores_context(model, state, uses_context)
        and not model.context.enumerate_support(state)
        for state in np.flatnonzero(model.prior).tolist()
    )


def _ignores_context(model: LatentModel, state: int, uses_context: bool) -> bool:
    if uses_context or model.depends_on_context:
        return False
    return not model.context or model.context.has_common_support(state)


def _evaluate_contexts(
    model: LatentModel, evaluate: Callable[[LatentInstance], FloatOrArray], state: int, contexts: np.ndarray
) -> Floats:
    if model.shape:
        return np.array([evaluate(model.instance_at(state, context)) for context in contexts])
    # Evaluate in chunks, because a batch holds a table of divergences for each context.
    chunk_size = max(1, MAX_CHUNK_ENTRIES // (model.n_states * model.n_arms))
    chunks = (contexts[start : start + chunk_size] for start in range(0, len(contexts), chunk_size))
    return np.concatenate([evaluate(model.instance_at(state, chunk)) for chunk in chunks])
