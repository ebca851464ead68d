"""T*, the oracle weights and the lower bound of several instances, as the document of `tstar bound`."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .finite_delta.lower_bound import ANSWER_PROGRAM, Bound, lower_bound, population_bound
from .finite_delta.proposition1 import proposition1
from .models.base import Instance, Subject
from .models.contexts import ContextTable
from .models.latent_instance import LatentInstance
from .models.latent_model import LatentModel
from .models.linear_bandit import LinearBandit
from .oracle.characteristic_time import allocation_time, characteristic_time
from .oracle.result import Oracle
from .queries import BestArm
from .solvers.covering_lp import reuse_solutions

type Entry = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """What a report computes for each instance.

    Attributes
    ----------
    delta_keyword : dict
        Either `delta` or `log_delta`, with a list of values.
    promise : str
        As in `lower_bound`.
    limits : dict
        Any of `share`, `weights` and `costs`, as in `lower_bound`.
    verify : callable, optional
        Returns an independently verified interval for an oracle, or for a bound that has its own certificate.
    """

    delta_keyword: Mapping[str, Any]
    promise: str = "pac"
    limits: Mapping[str, Any] = field(default_factory=dict)
    verify: Callable[[Oracle | Bound], tuple[float, float]] | None = None


def build_report(
    model: Subject,
    instances: Iterable[Instance] | None,
    options: ReportOptions,
    on_progress: Callable[[int, Entry], None] | None = None,
) -> Entry:
    """Compute the bounds of a model's instances.

    Parameters
    ----------
    model : Subject
    instances : iterable of Instance or None
        The instances to report. None means all of them, and adds a latent model's population bound.
    options : ReportOptions
    on_progress : callable, optional
        Called with the number of finished instances and the report so far.

    Returns
    -------
    dict
        The keys that docs/command-line.md lists under JSON.
    """
    selected = list(model.instances() if instances is None else instances)
    entries = {}
    report = {
        "family": {"name": model.family.name, **_get_parameters(model.family)},
        "query": {"kind": model.query.kind, **_get_parameters(model.query)},
        "arms": model.arms or list(range(model.n_arms)),
        **options.delta_keyword,
        "promise": options.promise,
        "limits": options.limits,
        "instances": [],
    }
    with reuse_solutions():  # Contexts, Proposition 1 and the population bound can repeat an LP.
        for count, instance in enumerate(_merge_contexts(selected, options.promise), 1):
            if instance is not None:
                # Tables are cached on the copy, so that they are freed after each entry.
                entries[instance] = _build_entry(copy.copy(instance), options)
                report["instances"].append(entries[instance])
            if on_progress:
                on_progress(count, report)
        if isinstance(model, LatentModel) and instances is None and not options.limits:
            report |= _build_population_entry(model, entries, options)
    return report


def _get_parameters(component: object) -> Entry:
    parameters = fields(component) if is_dataclass(component) else ()
    return {parameter.name: getattr(component, parameter.name) for parameter in parameters}


def _merge_contexts(instances: list[Instance], promise: str) -> Iterator[Instance | None]:
    """Yield the instance to report for each of `instances`, or None if an earlier one covers it."""
    seen_states = set()
    for instance in instances:
        if promise == "average" and isinstance(instance, LatentInstance):
            # This promise bounds the mean over a state's contexts, and no single context.
            yield None if instance.state in seen_states else instance.model.instance_at(instance.state)
            seen_states.add(instance.state)
        else:
            yield instance


def _build_population_entry(
    model: LatentModel, entries: Mapping[Any, Entry], options: ReportOptions
) -> Entry:
    """Average the instances' bounds, which avoids solving each LP again in `population_bound`."""
    if model.context and not isinstance(model.context, ContextTable):  # The instances omit these contexts.
        bound = population_bound(model, promise=options.promise, **options.delta_keyword)
        return {"population_bound": bound.value, "population_method": bound.method}
    value = 0.0
    methods = set()
    for instance, entry in entries.items():
        if prior := model.prior[instance.state]:
            value += prior * np.exp(instance.context_log_likelihood[instance.state]) * entry["lower_bound"]
            methods.update(entry["method"])
    method = f"population average of: {'; '.join(sorted(methods))}"
    return {"population_bound": value, "population_method": method}


def _build_entry(instance: Instance, options: ReportOptions) -> Entry:
    bound = lower_bound(instance, promise=options.promise, **options.delta_keyword, **options.limits)
    latent = instance if isinstance(instance, LatentInstance) else None
    entry = {
        "state": latent.state_name if latent else None,
        "context": latent.context_name if latent else None,
        "lower_bound": bound.value,
        "method": np.broadcast_to(np.array(bound.method, object), np.shape(bound.value)),
    }
    if latent and latent.model.depends_on_context and latent.context is None:
        return entry | {"characteristic_time": None, "weights": None}  # T* differs between the contexts.
    oracle = bound.oracle or characteristic_time(instance)
    entry |= _build_oracle_entry(instance, oracle)
    if "weights" in options.limits:
        entry["allocation_time"] = allocation_time(instance, weights=options.limits["weights"])
    if options.verify:
        entry["verified_interval"] = options.verify(bound if ANSWER_PROGRAM in entry["method"] else oracle)
    if isinstance(instance, LinearBandit):
        entry["item_means"] = instance.item_means
        if instance.items is None:
            entry["free"] = _build_free_entry(instance, options)
    if latent:
        entry |= _build_latent_entry(latent, oracle, options)
    return entry


def _build_oracle_entry(instance: Instance, oracle: Oracle) -> Entry:
    query = instance.query
    correct_count = query.count_correct(instance.item_means).item()
    correct_answers = [oracle.answer]
    if correct_count > 1 and query.can_list(correct_count, instance.n_items):
        answers = query.answers(instance.n_items)
        correct_answers = [answers[index] for index in query.list_correct(instance.item_means)]
    return {
        "means": np.array(instance.means),
        "answer": oracle.answer,
        "answer_name": query.describe(oracle.answer, instance.item_names),
        "correct_answers": [query.describe(answer, instance.item_names) for answer in correct_answers],
        "correct_answer_count": int(correct_count) if correct_count < 2**53 else correct_count,
        "weights": oracle.weights,
        **_build_time_entry(oracle),
    }


def _build_time_entry(oracle: Oracle) -> Entry:
    return {
        "characteristic_time": oracle.time,
        "interval": oracle.interval,
        "converged": oracle.converged,
        "reason": oracle.reason,
    }


def _build_free_entry(instance: Instance, options: ReportOptions) -> Entry:
    # Fixed weights have their own time, and do not change T*.
    limits = {name: value for name, value in options.limits.items() if name != "weights"}
    return _build_time_entry(characteristic_time(instance.free(), **limits))


def _build_latent_entry(instance: LatentInstance, oracle: Oracle, options: ReportOptions) -> Entry:
    query = instance.query
    answer_index = query.answers(instance.n_arms).index(oracle.answer)
    is_alternative = ~query.is_correct(instance.state_means, answer_index) & instance.possible
    names = instance.model.states or _list_indices(instance.model.n_states)
    entry: Entry = {"alternative_states": [names[state] for state in np.flatnonzero(is_alternative).tolist()]}
    try:
        entry["free"] = _build_free_entry(instance, options)
    except ValueError as error:  # The query or the limits may not be supported with free means.
        entry["free"] = {"characteristic_time": None, "reason": str(error)}
    if instance.context is not None and type(query) is BestArm and not options.limits:
        entry["proposition1"] = {
            "without_rho": _build_proposition1_entry(instance, False, options),
            "with_rho": _build_proposition1_entry(instance, True, options),
        }
    return entry


@lru_cache(maxsize=1)
def _list_indices(count: int) -> tuple[int, ...]:
    """Each entry lists nearly all states, so the entries share these integers."""
    return tuple(range(count))


def _build_proposition1_entry(instance: LatentInstance, rho: bool, options: ReportOptions) -> Entry:
    result = proposition1(instance, rho=rho, **options.delta_keyword)
    return {"value": result.interval[0], "proven": result.proven, "caveat": result.caveat}
