"""One true state of a latent model, with the context that was observed."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..array_types import Booleans, Floats
from ..families import Bounded, Family, GaussianUnknownVariance
from ..families.categorical import Categorical
from ..families.state_gaussian import StateGaussian
from ..labels import mark_index, resolve_index
from .bandit import Bandit
from .base import Instance

if TYPE_CHECKING:
    from .latent_model import LatentModel


class LatentInstance(Instance):
    """A true state and an observed context, with the model that says what else could have been true.

    Create one with `LatentModel.instance` or `LatentModel.instance_at`.

    Parameters
    ----------
    model : LatentModel
        The model.
    state : int
        The index of the true state.
    context : int, array_like or None
        An index into the table of contexts, or a value of the context's distributions.

    Attributes
    ----------
    model : LatentModel
        The model.
    state : int
        The index of the true state.
    context : int, ndarray or None
        The context's index or value.
    context_log_likelihood : ndarray of shape (..., states)
        ln p(x | s), or 0 without a context.
    """

    def __init__(self, model: Any, state: int, context: Any = None) -> None:
        self.model: LatentModel = model  # Not in the signature, which must evaluate without the import.
        self.family = model.family
        self.query = model.query
        self.arms = model.arms
        self.n_arms = model.n_arms
        self.source = model.source
        self.state = resolve_index("state", mark_index(state), model.states, model.n_states)
        self.context: Any = mark_index(context) if model.contexts else context
        self.context_log_likelihood = model.compute_context_log_likelihood(context)
        if not self.possible[..., self.state].all():
            raise ValueError(f"context {self.context_name!r} is impossible in state {self.state_name!r}")
        self._context_shape = self.context_log_likelihood.shape[:-1]
        try:
            self.shape = np.broadcast_shapes(model.shape, self._context_shape)
        except ValueError:
            raise ValueError(
                f"context has batch shape {self._context_shape}, but means have {model.shape}"
            ) from None

    @property
    def state_name(self) -> str | int:
        """The true state's name, or its index if the states have no names."""
        return self.model.states[self.state] if self.model.states else int(self.state)

    @property
    def context_name(self) -> Any:
        """The context's name if it has one, and otherwise `context`."""
        if self.context is None or not self.model.context or self.context_log_likelihood.ndim > 1:
            return self.context
        return self.model.context.get_label(self.context)

    @property
    def possible(self) -> Booleans:
        """A mask of the states with p(x | s) > 0. The other states are not alternatives."""
        return self.context_log_likelihood > -np.inf

    @cached_property
    def state_means(self) -> Floats:
        """Every state's means in this context, of shape (..., states, arms)."""
        means = self.model.stack_means(self.context, self._context_shape)
        return np.broadcast_to(means, (*self.shape, *means.shape[-2:]))

    @property
    def means(self) -> Floats:  # pyright: ignore[reportIncompatibleVariableOverride]
        """The true means, of shape (..., arms)."""
        return self.state_means[..., self.state, :]

    @cached_property
    def state_parameters(self) -> Floats:
        """Every state's arm parameters in this context, of shape (..., states, arms, parameters)."""
        if self.model.depends_on_context:
            return self.family.build_parameters(self.state_means)
        parameters = self.model.shared_parameters
        return np.broadcast_to(parameters, (*self.shape, *parameters.shape[-3:]))

    @property
    def parameters(self) -> Floats:
        return self.state_parameters[..., self.state, :, :]

    def divergences(self) -> Floats:
        """Return d(μ_state, μ_s′) for each state s′ and arm, of shape (..., states, arms)."""
        return self.family.compute_kl(self.parameters[..., np.newaxis, :, :], self.state_parameters)

    def free(self) -> Bandit:
        """Return the `Bandit` with the same arms: the problem of an algorithm that ignores the model.

        Such an algorithm does not know a shape that depends on the state. A σ for each state therefore
        becomes `GaussianUnknownVariance`, and categorical rewards become `Bounded`.
        """
        family = get_free_family(self.family)
        if isinstance(self.family, Categorical):
            family = replace(family, values=self.family.values, probabilities=self.parameters[..., 1:])
        elif isinstance(self.family, StateGaussian):
            sigmas = np.unique(self.parameters[..., 1].reshape(-1, self.n_arms), axis=0)
            if len(sigmas) > 1:
                raise ValueError("a Bandit has one sigma for its whole batch, so call free() on each member")
            family = GaussianUnknownVariance(sigmas[0])
        return self._share_source(Bandit(self.means, family, arms=self.arms, query=self.query))

    def replace(self, **changes: Any) -> LatentInstance:
        """Return the same state and context, with some of the model's constructor arguments changed."""
        return self.model.replace(**changes).instance_at(self.state, self.context)

    def __getitem__(self, index: Any) -> LatentInstance:
        if not self.shape:
            raise IndexError("this instance is not a batch")
        context = self.context
        if self._context_shape:
            context = np.broadcast_to(context, self.shape + context.shape[len(self._context_shape) :])[index]
        model = self.model.replace(
            means=self.state_means[index], family=self.family.select_member(self.shape, index)
        )
        return model.instance_at(self.state, context)

    def __repr__(self) -> str:
        context = "" if self.context is None else f", context={self.context_name!r}"
        return f"{self.model}.instance(state={self.state_name!r}{context})"


def get_free_family(family: Family) -> Any:
    """Return what an algorithm knows of a latent model's rewards if it ignores the states."""
    if isinstance(family, Categorical):
        return Bounded(family.values[0], family.values[-1])
    return GaussianUnknownVariance(None) if isinstance(family, StateGaussian) else family
