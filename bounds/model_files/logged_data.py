"""A model from logged observations in Python."""

from typing import Any, cast

import numpy as np

from ..labels import normalize_label
from ..models.bandit import Bandit
from ..models.latent_model import LatentModel
from ..validation import to_float_array
from .observations import Observations

_MISSING_TEXTS = ("None", "nan", "<NA>", "NaT")


def estimate_model(
    data: Any,
    *,
    arm_column: str = "arm",
    reward_column: str = "reward",
    state_column: str | None = None,
    count_column: str | None = None,
    sigma_column: str | None = None,
    pseudocount: float | None = None,
    **keys: Any,
) -> Bandit | LatentModel:
    """Estimate a model from a table with a row for each observation.

    The result is a plug-in estimate: bounds and error guarantees treat it as exact. Arms and states are
    sorted by name, unless `arms` or `states` lists them in another order.

    Parameters
    ----------
    data : DataFrame or mapping
        Columns of equal length, by heading.
    arm_column, reward_column : str, default "arm" and "reward"
        The headings of the arm that was pulled and of its reward.
    state_column : str, optional
        The heading of the known state, which gives a latent model with a uniform prior.
    count_column : str, optional
        The heading of the number of observations that each row stands for.
    sigma_column : str, optional
        The heading of the standard deviation, in a summary whose "reward" is the mean of an arm in a state.
    pseudocount : float, optional
        What is added to each count of Bernoulli, Poisson or categorical rewards. It is required if an arm
        shows a reward in only some states, since a probability of 0 gives an infinite divergence.
    **keys
        Keys of a model file, such as `family`, `sigma`, `values`, `prior` and `query`. The default family is
        Bernoulli for rewards of 0 and 1. Otherwise it is Gaussian with a σ for each state and arm, or without
        states `GaussianUnknownVariance`.

    Returns
    -------
    Bandit or LatentModel
    """
    from .builder import build_model

    headings = {"arms": arm_column, "rewards": reward_column, "states": state_column}
    headings |= {"counts": count_column, "sigmas": sigma_column}
    columns: dict[str, Any] = {}
    for field, heading in headings.items():
        if heading is not None:
            column = _get_column(data, heading)
            is_label = field in ("arms", "states")
            columns[field] = _format_labels(heading, column) if is_label else to_float_array(heading, column)
    if len(lengths := set(map(len, columns.values()))) > 1:
        raise ValueError(f"the columns of data must have one length, but have {sorted(lengths)}")
    model = build_model(Observations(**columns), keys | {"pseudocount": pseudocount})
    return cast(Bandit | LatentModel, model)


def _get_column(data: Any, heading: str) -> np.ndarray:
    try:
        column = np.asarray(data[heading], object)
    except KeyError:
        raise ValueError(f"there is no column {heading!r}: the columns are {list(data)[:50]}") from None
    except TypeError, IndexError:
        raise ValueError(
            f"data must be a data frame or a dict of columns, but is {type(data).__name__}; load reads files"
        ) from None
    if column.ndim != 1 or not column.size:
        raise ValueError(f"the column {heading!r} must be a non-empty list, but has shape {column.shape}")
    return column


def _format_labels(heading: str, column: np.ndarray) -> list[str]:
    texts = list(map(str, column))
    labels = {text: normalize_label(text) for text in dict.fromkeys(texts)}
    for text, label in labels.items():
        if not label or (label in _MISSING_TEXTS and not isinstance(column[texts.index(text)], str)):
            raise ValueError(f"{heading}[{texts.index(text)}] is missing: correct or drop the row")
    return [labels[text] for text in texts]
