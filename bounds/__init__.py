"""How many pulls any algorithm needs: families, models, queries, oracles and certificates."""

from .certificate import BoundCertificate, Certificate, Mixture
from .delta import kl_factor
from .families import (
    Bernoulli,
    Bounded,
    Exponential,
    Family,
    Gaussian,
    GaussianUnknownVariance,
    OneParameterFamily,
    Poisson,
)
from .finite_delta.lower_bound import Bound, lower_bound, population_bound
from .finite_delta.proposition1 import Proposition1, alternative_states, proposition1
from .model_files import estimate_model, load
from .models.bandit import Bandit
from .models.latent_instance import LatentInstance
from .models.latent_model import LatentModel
from .models.linear_bandit import LinearBandit
from .oracle.characteristic_time import allocation_time, characteristic_time
from .oracle.result import Oracle
from .queries import (
    AnyHalfSpace,
    AnyLowArm,
    BestArm,
    ConvexQuery,
    CustomQuery,
    MinimumThreshold,
    Query,
    Thresholding,
    TopM,
)

__all__ = [
    "AnyHalfSpace",
    "AnyLowArm",
    "Bandit",
    "Bernoulli",
    "BestArm",
    "Bound",
    "BoundCertificate",
    "Bounded",
    "Certificate",
    "ConvexQuery",
    "CustomQuery",
    "Exponential",
    "Family",
    "Gaussian",
    "GaussianUnknownVariance",
    "LatentInstance",
    "LatentModel",
    "LinearBandit",
    "MinimumThreshold",
    "Mixture",
    "OneParameterFamily",
    "Oracle",
    "Poisson",
    "Proposition1",
    "Query",
    "Thresholding",
    "TopM",
    "allocation_time",
    "alternative_states",
    "characteristic_time",
    "estimate_model",
    "kl_factor",
    "load",
    "lower_bound",
    "population_bound",
    "proposition1",
]
