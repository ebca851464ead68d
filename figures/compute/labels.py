"""Labels for arms, states, sampling rules and stopping rules."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass

from ...bounds.array_types import Names
from ...bounds.models.base import Subject
from ..data.line import Axis
from ..data.provenance import redact_paths


def list_labels(prefix: str, names: Names, count: int) -> tuple[str, ...]:
    """Return `names`, or if there are none "arm 0", "arm 1" and so on for the prefix "arm"."""
    return names or tuple(f"{prefix} {index}".strip() for index in range(count))


def create_arm_axis(subject: Subject) -> Axis:
    """Return a categorical axis with a tick for each arm."""
    return Axis("arm", "Arm", "linear", list_labels("", subject.arms, subject.n_arms))


def label_strategies(strategies: Sequence[tuple[object, object]]) -> list[str]:
    """Label each (rule, stop) by its rule. Duplicates get the stop's name, and then a number."""
    labels = [_label_component(rule) for rule, _ in strategies]
    stop_suffixes = [
        f"with {'default stop' if stop is None else _label_component(stop)}" for _, stop in strategies
    ]
    number_suffixes = [f"no. {index + 1}" for index in range(len(labels))]
    for suffixes in (stop_suffixes, number_suffixes):
        labels = [
            f"{label} {suffix}" if labels.count(label) > 1 else label
            for label, suffix in zip(labels, suffixes, strict=True)
        ]
    return labels


def _label_component(component: object) -> str:
    """Return the name of a rule or a stop as a paper writes it, with its non-default options."""
    name = getattr(component, "__name__", type(component).__name__)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).replace(" And ", "-and-")
    options = []
    for field in fields(component) if is_dataclass(component) else ():
        value = getattr(component, field.name)
        value = getattr(value, "__name__", value)  # a user's threshold
        if isinstance(value, str | int | float | tuple) and value != field.default:
            text = "<path>" if os.path.isabs(str(value)) else redact_paths(str(value))
            options.append(f"{field.name}={text}")
    return f"{name} ({'; '.join(options)})".replace(",", "") if options else name
