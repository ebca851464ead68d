"""A learner's model, query, rule and stop as JSON data. Only built-in classes are rebuilt from it."""

import dataclasses
from typing import Any

import numpy as np

from ..bounds import Bandit, Family, Gaussian, LatentModel, LinearBandit, Query
from ..bounds.families.state_gaussian import StateGaussian
from ..bounds.jit.options import is_builtin
from ..bounds.models.base import Subject
from ..bounds.models.contexts import ContextTable
from ..bounds.validation import to_float_array
from .json_files import Document
from .rules.base import Rule
from .rules.oracle_weights import OracleWeights
from .setting import Setting
from .stopping.base import Stop
from .strategy import Strategy

_REGISTRIES: dict[str, dict[str, Any]] = {
    "family": Family.by_name,
    "query": Query.by_kind,
    "rule": Rule.by_name,
    "stop": Stop.by_name,
}


class MissingArgumentError(Exception):
    """The description names an object that only the caller can supply."""


def describe_strategy(strategy: Strategy, setting: Setting, context: Any) -> Document:
    """Return the descriptions of the model in a resolved `context`, the query, the rule and the stop."""
    components = {key: _describe_component(key, getattr(strategy, key)) for key in ("query", "rule", "stop")}
    return {"model": _describe_model(strategy, setting, context)} | components


def build_component(key: str, description: Document) -> Any:
    """Return the family, query, rule or stop that `description` describes."""
    if "custom" in description:
        raise MissingArgumentError(f"its {key} is a user's own {description['custom']}")
    if not is_builtin(cls := _REGISTRIES[key][description["name"]]):
        raise MissingArgumentError(f"its {key} {description['name']!r} is not built in")
    return cls(**{name: _decode_value(value) for name, value in description["parameters"].items()})


def _describe_component(key: str, component: object) -> Document:
    cls = type(component)
    constructor = Gaussian if cls is StateGaussian else cls
    name = next(
        (name for name, each in _REGISTRIES[key].items() if each is constructor and is_builtin(cls)), None
    )
    fields = dataclasses.fields(component) if dataclasses.is_dataclass(component) else ()
    parameters = {
        field.name: _encode_value(getattr(component, field.name), keeps_text=name is not None)
        for field in fields
        if field.init
    }
    if name is None or not dataclasses.is_dataclass(component):
        return {"custom": "function" if is_builtin(cls) else cls.__name__, "parameters": parameters}
    return {"name": name, "parameters": parameters}


def _encode_value(value: object, *, keeps_text: bool) -> object:
    """Text in a user's own class is omitted, since it may be a path."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_encode_value(item, keeps_text=keeps_text) for item in value]
    if value is None or isinstance(value, int | float) or (keeps_text and isinstance(value, str)):
        return value
    return {"custom": "object"}


def _decode_value(value: object) -> object:
    if isinstance(value, dict):
        raise MissingArgumentError("one of its parameters is a function or another object")
    return tuple(map(_decode_value, value)) if isinstance(value, list) else value


def _describe_model(strategy: Strategy, setting: Setting, context: Any) -> Document:
    """Describe what the strategy assumes, so a latent model is free under a rule that ignores its states."""
    model = strategy.model
    description = {
        "kind": "free",
        "family": _describe_component("family", setting.family),
        "arm_count": model.n_arms,
        "arms": model.arms and list(model.arms),
    }
    if isinstance(model, LinearBandit):
        items = None if model.items is None else model.items.tolist()
        description |= {"kind": "linear", "features": model.features.tolist(), "items": items}
    elif strategy.uses_states:
        description |= {
            "kind": "latent",
            "states": model.states and list(model.states),
            "means": setting.states.means.tolist(),
            "prior": model.prior.tolist(),
        }
        if context is not None and model.context:
            key = "context_table" if isinstance(model.context, ContextTable) else "context_distributions"
            description[key] = model.context.describe_parameters()
            description["contexts"] = model.contexts and list(model.contexts)
    if isinstance(strategy.rule, OracleWeights) and setting.truth:
        description["true_means"] = setting.truth.means.tolist()
    return description


def build_model(description: Document, query: Query) -> Subject:
    """Return a model with this description. Its true means, if it has any, are arbitrary."""
    if "true_means" in description:
        raise MissingArgumentError("OracleWeights needs the true instance")
    if "context_distributions" in description:
        raise MissingArgumentError("its contexts have scipy distributions")
    family = build_component("family", description["family"])
    options = {"arms": description["arms"], "query": query}
    if description["kind"] == "free":
        return Bandit(np.full(description["arm_count"], np.clip(0.5, *family.mean_range)), family, **options)
    if description["kind"] == "linear":
        features = description["features"]
        return LinearBandit(features, np.zeros(len(features[0])), family, description["items"], **options)
    model = LatentModel(
        description["means"],
        family,
        prior=description["prior"],
        context=description.get("context_table"),
        states=description["states"],
        contexts=description.get("contexts"),
        **options,
    )
    # The constructor normalizes probabilities again, which can change their last digit and so break a tie.
    model.prior = to_float_array("prior", description["prior"])
    if isinstance(model.context, ContextTable):
        model.context.table = to_float_array("context", description["context_table"])
    return model
