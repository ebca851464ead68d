"""T* and the oracle answer as functions of two means."""

import numpy as np
from numpy.typing import ArrayLike

from ...bounds import Query, characteristic_time
from ...bounds.labels import Index
from ...bounds.models.base import Instance, validate_instance
from ...bounds.validation import MAX_MEAN_COUNT, validate_choice, validate_integer
from ..compute.arguments import resolve_subject, validate_points
from ..compute.means import Mean, create_mean_axis, replace_means
from ..data.provenance import record_provenance
from ..results.oracle_map import MAP_KINDS, OracleMap


def oracle_map(
    instance: Instance,
    query: Query | None = None,
    *,
    x: ArrayLike,
    y: ArrayLike,
    means: tuple[Mean, Mean] | None = None,
    show: str = "time",
) -> OracleMap:
    """Compute T* and the oracle answer on a grid of two means.

    Parameters
    ----------
    instance : Bandit or LatentInstance
    query : Query, optional
        The default is the model's own query.
    x, y : array_like
        The values of the two means, at least two of each.
    means : pair of Mean, optional
        The means that vary. The default is those of the first two arms.
    show : {"time", "answer"}
        What the result draws by default.

    Returns
    -------
    OracleMap
    """
    subject = validate_instance(resolve_subject(instance, query))
    x = validate_points("x", x)
    y = validate_points("y", y)
    validate_choice("show", show, MAP_KINDS)
    validate_integer("the number of points on each axis", min(len(x), len(y)), 2)
    x_mean, y_mean = means or (Mean(Index(0)), Mean(Index(1)))
    x_axis = create_mean_axis(subject, x_mean, "x")
    y_axis = create_mean_axis(subject, y_mean, "y")
    validate_integer(
        "the number of means on the grid", x.size * y.size * subject.model.means.size, 1, MAX_MEAN_COUNT
    )
    batch = replace_means(subject, [(x_mean, x), (y_mean, y[:, np.newaxis])])
    oracle = characteristic_time(batch)
    query = subject.query
    all_answers = query.answers(subject.n_arms)
    grid_answers = [all_answers[index] for index in query.tabulate_answers(batch.means)[0]]
    index_by_answer = {answer: index for index, answer in enumerate(grid_answers)}
    names = [query.describe(answer, subject.arms) for answer in grid_answers]
    return OracleMap(
        x_axis=x_axis,
        y_axis=y_axis,
        x=x,
        y=y,
        time=oracle.time,
        answer=np.array([index_by_answer[answer] for answer in oracle.answer.flat], float).reshape(
            batch.shape
        ),
        answer_names=tuple(
            f"arm {name}" if name.isdecimal() and not subject.arms else name for name in names
        ),
        correct_answers=query.count_correct(batch.means),
        show=show,
        provenance=record_provenance(subject, x=x_axis.label, y=y_axis.label),
    )
