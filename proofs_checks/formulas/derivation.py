"""The entry point for symbolic T*."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import LatentInstance, LinearBandit, Query, characteristic_time
from ...bounds.models.base import Instance, validate_instance
from ...bounds.queries.base import resolve_query
from .result import Expression, NoClosedFormError, TimeFormula

_MAX_MEAN_COUNT = 200
_AGREEMENT_TOLERANCE = 1e-6  # Reading the inputs as decimals moves T* by more only next to a tie.


def derive_characteristic_time(
    instance: Instance,
    query: Query | None = None,
    *,
    means: ArrayLike | None = None,
    sigma: Expression = None,
    epsilon: Expression = None,
    threshold: Expression = None,
) -> TimeFormula:
    """Derive T* and the oracle weights as sympy formulas that hold in a region around an instance.

    Parameters
    ----------
    instance : Bandit or LatentInstance
        One instance with at most 200 means, and Gaussian, Bernoulli, Poisson or exponential rewards. Its
        numbers determine the values of the symbols, and so select the region.
    query : Query, optional
        By default the model's own.
    means : array_like of sympy expressions, optional
        An entry for each arm, or for each state and arm of a latent model. An entry is a symbol, a number,
        or an expression such as ``1 - gap``. By default, the instance's numbers.
    sigma : sympy expression or array_like of them, optional
        The Gaussian standard deviations, which broadcast to the shape of `means`.
    epsilon, threshold : sympy expression, optional
        The query's parameter of that name.

    Returns
    -------
    TimeFormula

    Raises
    ------
    NoClosedFormError
        If T* has no closed form for such an instance.
    ValueError
        If T* is infinite, the symbols cannot take the instance's values, or the formula would be too large.

    Examples
    --------
    >>> gap, sigma = sympy.symbols("Delta sigma")
    >>> derive_characteristic_time(Bandit([1, 0]), means=[gap, 0], sigma=sigma).expression
    8*sigma**2/Delta**2
    """
    from .free import derive_free_formula
    from .latent import derive_latent_formula
    from .problem import SymbolicProblem

    query = resolve_query(query, validate_instance(instance))
    if instance.shape:
        raise ValueError(f"instance must be a single instance, but is a batch of shape {instance.shape}")
    if isinstance(instance, LinearBandit):
        raise NoClosedFormError("T* of a LinearBandit is an optimal design, which has no closed form")
    numeric_means = instance.state_means if isinstance(instance, LatentInstance) else instance.means
    if numeric_means.size > _MAX_MEAN_COUNT:
        raise ValueError(
            f"instance has {numeric_means.size:,} means, but the limit for a formula is {_MAX_MEAN_COUNT}"
        )
    problem = SymbolicProblem(
        instance.family, query, numeric_means, means=means, sigma=sigma, epsilon=epsilon, threshold=threshold
    )
    oracle = characteristic_time(instance, query)
    if oracle.time == np.inf:
        raise ValueError(f"T* is infinite: {oracle.reason}")
    if isinstance(instance, LatentInstance):
        formula = derive_latent_formula(problem, instance)
    else:
        formula = derive_free_formula(problem)
    time = float(problem.evaluate(formula.expression))
    if not math.isclose(time, oracle.time, rel_tol=_AGREEMENT_TOLERANCE):
        raise problem.create_rounding_error()
    return formula
