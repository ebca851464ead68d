"""Reward distributions."""

from .base import Family
from .bernoulli import Bernoulli
from .bounded import Bounded
from .exponential import Exponential
from .gaussian import Gaussian
from .one_parameter import OneParameterFamily
from .poisson import Poisson
from .unknown_variance import GaussianUnknownVariance

__all__ = [
    "Bernoulli",
    "Bounded",
    "Exponential",
    "Family",
    "Gaussian",
    "GaussianUnknownVariance",
    "OneParameterFamily",
    "Poisson",
]
