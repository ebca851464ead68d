"""A run must depend only on its seed and its index, whichever way the loop is driven."""

from functools import partial

import numpy as np

from ...algorithms import Learner, Stop, Study, simulate
from ...algorithms.rules.user_defined import RuleLike
from ...bounds import Query
from ...bounds.models.base import Instance

_DELTAS = (0.1, 0.01)
_RUN_COUNT = 48  # Blocks then have 3 runs, and 2 in a study of half the size.


def assert_strategy_conforms(
    instance: Instance,
    query: Query | None = None,
    rule: RuleLike | None = None,
    *,
    stop: Stop | None = None,
    seed: int = 0,
) -> None:
    """Check that a sampling rule and a stopping rule keep no state between runs, δs or interfaces.

    A run must be the same in a smaller study, at one δ as among several, and in a `Learner` that is told
    its rewards. To check the error rate, use `assert_delta_correct`.

    Parameters
    ----------
    instance : Bandit or LatentInstance
        An instance on which the strategy stops quickly.
    query, rule, stop, seed
        As in `simulate`.

    Raises
    ------
    AssertionError
        Naming the property that fails.
    """
    run_study = partial(simulate, instance, query, rule, stop=stop, seed=seed)
    study = run_study(delta=_DELTAS, runs=_RUN_COUNT)
    if study.censored.all():
        raise AssertionError(f"no run stopped within {study.max_steps:,} pulls")
    smaller = run_study(delta=_DELTAS, runs=_RUN_COUNT // 2, max_steps=int(study.max_steps))
    _assert_same_runs(smaller, study, np.s_[: _RUN_COUNT // 2], "a run depends on the runs before it")
    for column, delta in enumerate(_DELTAS):
        single = run_study(delta=delta, runs=_RUN_COUNT, max_steps=int(study.max_steps))
        _assert_same_runs(single, study, np.s_[:, column], f"a run at delta={delta} depends on the other δs")

    traced = run_study(delta=_DELTAS[0], runs=1, max_steps=int(study.max_steps), trace=True)
    _assert_same_runs(traced, study, np.s_[:1, 0], "tracing changes a run")
    assert traced.traces
    learner = Learner(instance, query, rule, stop=stop, delta=_DELTAS[0], seed=seed)
    for arm, reward in zip(traced.traces[0].arms, traced.traces[0].rewards, strict=True):
        if learner.stopped or learner.ask() != arm:
            raise AssertionError(f"a Learner departs from simulate at pull {learner.t}")
        learner.tell(reward)
    np.testing.assert_equal(learner.stopped, not traced.censored[0], "a Learner must stop when simulate does")


def _assert_same_runs(
    study: Study, reference: Study, selection: slice | tuple[slice | int, ...], message: str
) -> None:
    np.testing.assert_array_equal(study.stopping_times, reference.stopping_times[selection], message)
    np.testing.assert_array_equal(study.answers, reference.answers[selection], message)
