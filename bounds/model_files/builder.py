"""From the keys of a model file to the model that they describe."""

from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any

from ..families import Bounded, Family, Gaussian, GaussianUnknownVariance
from ..families.categorical import Categorical
from ..models.bandit import Bandit
from ..models.latent_model import LatentModel
from ..models.linear_bandit import LinearBandit
from ..queries import BestArm, Query
from .keys import check_numbers, match_choice, match_keys, measure_depth, validate_labels, validate_parameter
from .observations import Observations, estimate_keys

type Model = Bandit | LatentModel | LinearBandit

_LABEL_KEYS = ("arms", "states", "contexts")
_LATENT_KEYS = ("states", "prior", "contexts", "context")
_LINEAR_KEYS = ("features", "theta", "items")
_CONSTRUCTOR_KEYS = ("means", "arms", *_LATENT_KEYS, *_LINEAR_KEYS)


def build_model(document: object, overrides: Mapping[str, Any]) -> Model:
    """Return the model that `document` describes, with its keys replaced by those in `overrides`."""
    foreign_keys = dict.fromkeys(_list_query_keys(), "under [query]")
    choices = [*_list_model_keys(), "query"]
    if isinstance(document, Observations):
        overrides = match_keys("model", overrides, [*choices, "pseudocount"], foreign_keys)
        return _build_estimated_model(document, overrides)
    keys = match_keys("model", document, choices, foreign_keys)
    overrides = match_keys("model", overrides, choices, foreign_keys)
    family = _build_family(keys, overrides)
    query = _build_query(keys.get("query", {}), overrides.get("query", {}))
    arguments = {
        key: _validate_argument(key, value)
        for key, value in (keys | overrides).items()
        if key in _CONSTRUCTOR_KEYS
    }
    if arguments.keys() & _LINEAR_KEYS:
        return _build_linear_bandit(arguments, family, query)
    if isinstance(family, Categorical | Bounded) and family.values:
        if "means" in arguments:
            raise ValueError("means cannot be combined with values and probabilities, which set the means")
        arguments["means"] = family.means
    if "means" not in arguments:
        raise ValueError("means is missing: give a list with a mean for each arm, or a row for each state")
    if isinstance(arguments["means"], Mapping) or measure_depth(arguments["means"]) == 2:
        return LatentModel(family=family, query=query, **arguments)
    for key in _LATENT_KEYS:
        if key in arguments:
            raise ValueError(f"{key} needs latent states, but means does not have a row for each state")
    return Bandit(family=family, query=query, **arguments)


def _build_estimated_model(observations: Observations, keys: dict[str, Any]) -> Model:
    match keys.get("family"):
        case Bounded(low=low, high=high, values=values):
            keys = {"low": low, "high": high, "values": values} | keys | {"family": Bounded.name}
        case GaussianUnknownVariance():
            keys["family"] = GaussianUnknownVariance.name
        case None | Family():
            pass
        case name:
            keys["family"] = match_choice("family", name, Family.by_name)
    keys |= {key: validate_labels(key, keys[key]) for key in keys.keys() & _LABEL_KEYS}
    model = build_model({}, estimate_keys(observations, keys))
    if observations.sigmas is None:
        model.family.check_rewards(observations.rewards)
    return model


def _build_linear_bandit(arguments: dict[str, Any], family: Family, query: Query) -> LinearBandit:
    for key in ("means", *_LATENT_KEYS):
        if key in arguments:
            raise ValueError(f"{key} cannot be combined with features, theta or items, which set the means")
    for key in ("features", "theta"):
        if key not in arguments:
            raise ValueError(
                f"{key} is missing: a linear model needs features, a row for each arm, and theta"
            )
    if measure_depth(arguments["theta"]) > 1:
        raise ValueError("theta must be one list, with a number for each column of features")
    return LinearBandit(family=family, query=query, **arguments)


def _validate_argument(key: str, value: object) -> Any:
    if key in _LABEL_KEYS:
        return validate_labels(key, value)
    if not isinstance(value, Mapping):
        check_numbers(key, value)
        return value
    labels = validate_labels(key, list(value))
    for label, item in value.items():
        check_numbers(f"{key}[{label!r}]", item)
    return dict(zip(labels, value.values(), strict=True))


def _list_family_keys() -> list[str]:
    names = _list_parameter_names(Family.by_name)
    return ["family", *(name for name in names if name not in (*_CONSTRUCTOR_KEYS, "query"))]


def _list_model_keys() -> list[str]:
    return [*_CONSTRUCTOR_KEYS, *_list_family_keys()]


def _list_query_keys() -> list[str]:
    return ["kind", *_list_parameter_names(Query.by_kind)]


def _build_family(keys: dict[str, Any], overrides: dict[str, Any]) -> Family:
    family_keys = _list_family_keys()
    keys = {key: value for key, value in keys.items() if key in family_keys}
    overrides = {key: value for key, value in overrides.items() if key in family_keys}
    if isinstance(family := (keys | overrides).get("family"), Family) and overrides.keys() <= {"family"}:
        return family
    depth = measure_depth((keys | overrides).get("probabilities"))
    default = Gaussian if depth == 0 else Categorical if depth > 2 else Bounded
    return _build_component("family", Family.by_name, default.name, keys, overrides)


def _build_query(section: object, overrides: object) -> Query:
    if isinstance(overrides, Query):
        return overrides
    foreign_keys = dict.fromkeys(_list_model_keys(), "above [query]")
    keys, overriding_keys = (
        match_keys(
            "query", {"kind": each} if isinstance(each, str) else each, _list_query_keys(), foreign_keys
        )
        for each in (section, overrides)
    )
    return _build_component("kind", Query.by_kind, BestArm.kind, keys, overriding_keys)


def _build_component[Component](
    selector: str,
    registry: Mapping[str, type[Component]],
    default: str,
    keys: dict[str, Any],
    overrides: dict[str, Any],
) -> Component:
    """Return the family or query that the key `selector` names, with the other keys as its parameters."""
    noun = "query kind" if selector == "kind" else selector
    original_name = match_choice(noun, keys.pop(selector, default), registry)
    name = match_choice(noun, overrides.pop(selector, original_name), registry)
    parameters = _get_parameters(registry[name])
    if name != original_name:  # The file's parameters were meant for `original_name`.
        keys = {key: value for key, value in keys.items() if key in parameters}
    arguments = {}
    for key, value in (keys | overrides).items():
        if key not in parameters:
            owners = " or ".join(other for other, cls in registry.items() if key in _get_parameters(cls))
            raise ValueError(f"{key} belongs to the {noun} {owners}, but the {noun} is {name}")
        arguments[key] = validate_parameter(key, value, parameters[key].type)
    for key, field in parameters.items():
        if key not in arguments and field.default is field.default_factory is MISSING:
            raise ValueError(f"the {noun} {name} needs {key}")
    try:
        return registry[name](**arguments)
    except TypeError as error:
        if is_dataclass(registry[name]):
            raise
        raise ValueError(f"the {noun} {name} must be a dataclass to be built from keys: {error}") from None


def _get_parameters(cls: type) -> dict[str, Field[Any]]:
    """Return the fields that a file can set. A class that is not a dataclass has none."""
    return {field.name: field for field in fields(cls) if field.init} if is_dataclass(cls) else {}


def _list_parameter_names(registry: Mapping[str, type]) -> list[str]:
    return list(dict.fromkeys(name for cls in registry.values() for name in _get_parameters(cls)))
