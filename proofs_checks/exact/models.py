"""The exact definition of each kind of model."""

from ...bounds import Bandit, LatentInstance, LinearBandit, Query
from ...bounds.models.base import Instance
from .alternatives import Alternatives, FreeAlternatives, LatentAlternatives, StateAlternatives
from .linear import LinearAlternatives
from .state_distributions import STATE_DIVERGENCES


def create_alternatives(instance: Instance, query: Query) -> Alternatives:
    """Return the exact alternatives of an instance. They are independent of the model's own solver."""
    match instance:
        case LatentInstance() if type(instance.family) in STATE_DIVERGENCES:
            return StateAlternatives(instance, query)
        case LatentInstance():
            return LatentAlternatives(instance, query)
        case LinearBandit():
            return LinearAlternatives(instance, query)
        case Bandit():
            return FreeAlternatives(instance, query)
    raise ValueError(
        f"cannot verify a {type(instance).__name__}: the verifier has no definition of that model"
    )
