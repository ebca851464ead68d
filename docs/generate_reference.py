"""Write the generated pages of the manual: `python docs/generate_reference.py`."""

import dataclasses
import inspect
from functools import cached_property
from pathlib import Path

import docstring_parser
import numpy as np

from tstar import algorithms, bounds, figures, proofs_checks
from tstar.algorithms.strategy import build_strategy
from tstar.bounds.jit.options import is_builtin
from tstar.proofs_checks import strategies

NOTICE = "This page is generated from the source by `python docs/generate_reference.py`."
MEANS = [0.7, 0.5, 0.2]
REQUIRED_ARGUMENTS = {"threshold": 0.4, "normals": [[1, -1, 0]], "m": 2}
REQUIRED_ARGUMENTS |= {"values": [0, 0.5, 1], "probabilities": [[[0.25, 0.5, 0.25]] * 3] * 2}
OPTIONS = {"ebtc-epsilon": {"epsilon": 0.1}}


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        f"| {' | '.join(' '.join(cell.split()).replace('|', r'\|') for cell in line)} |" for line in lines
    )


def format_signature(name, definition):
    if (
        not callable(definition)
        or inspect.isabstract(definition)
        or (inspect.isclass(definition) and issubclass(definition, BaseException))
    ):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(definition).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def parse_docstring(definition):
    return docstring_parser.parse(inspect.getdoc(definition) or "", docstring_parser.DocstringStyle.NUMPYDOC)


def list_members(cls):
    """Return the documented members that the class does not merely inherit from a public base class."""
    public_bases = [base for base in cls.__mro__[1:] if inspect.isabstract(base) or not is_builtin(base)]
    return [
        (name, member)
        for name, member in inspect.getmembers_static(cls)
        if not name.startswith("_")
        and (inspect.isfunction(member) or isinstance(member, property | cached_property))
        and (name in vars(cls) or not any(hasattr(base, name) for base in public_bases))
        and member.__doc__
    ]


def describe_definition(name, definition):
    if not callable(definition):
        return [f"### `{name}`", f"A dict with the keys {', '.join(f'`{key}`' for key in definition)}."]
    docstring = parse_docstring(definition)
    blocks = [f"### `{name}`", f"`{format_signature(name, definition)}`", docstring.description.strip()]
    for heading, kind in [("Parameter", "param"), ("Attribute", "attribute")]:
        entries = [entry for entry in docstring.params if entry.args[0] == kind]
        if entries:
            rows = [
                (f"`{entry.arg_name}`", entry.type_name or "", entry.description or "") for entry in entries
            ]
            blocks.append(format_table([heading, "Type", "Meaning"], rows))
    for verb, entries in [("Returns", docstring.many_returns), ("Raises", docstring.raises)]:
        blocks.extend(f"{verb} `{entry.type_name}`. {entry.description or ''}".strip() for entry in entries)
    if inspect.isclass(definition) and (members := list_members(definition)):
        rows = [
            (f"`{format_signature(key, member)}`", parse_docstring(member).short_description)
            for key, member in members
        ]
        blocks.append(format_table(["Member", "Meaning"], rows))
    return blocks


def generate_reference():
    blocks = ["# Reference", NOTICE]
    for module in (bounds, algorithms, proofs_checks, strategies, figures):
        blocks.append(f"## `{module.__name__}`")
        for name in sorted(module.__all__, key=str.casefold):
            blocks.extend(describe_definition(name, getattr(module, name)))
    return "\n\n".join(blocks) + "\n"


def create_examples(registry):
    for name, cls in sorted(registry.items()):
        if is_builtin(cls):
            required = [
                field.name for field in dataclasses.fields(cls) if field.default is dataclasses.MISSING
            ]
            yield name, cls(**{key: REQUIRED_ARGUMENTS[key] for key in required}, **OPTIONS.get(name, {}))


def create_instances(family):
    constructors = {
        "Free means": lambda: bounds.Bandit(MEANS, family),
        "Latent": lambda: bounds.LatentModel([MEANS, MEANS[::-1]], family).instance(0),
        "Linear": lambda: bounds.LinearBandit([[1, 0], [0, 1], [1, -1]], MEANS[:2], family),
    }
    for kind, construct in constructors.items():
        try:
            yield kind, construct()
        except ValueError:
            yield kind, None


def is_supported(instance, query, rule, stop, *, proven=False):
    """Build the strategy's kernels, which compiles nothing."""
    try:
        strategy = build_strategy(instance, query, rule, stop)
        setting = strategy.create_setting(np.ones(1), instance, None)
        if isinstance(rule, algorithms.OptimalRule):  # Its kernel would solve the model.
            rule.plan_refinement(setting)
        else:
            strategy.rule.kernel(setting)
            strategy.stop.kernel(setting)
    except ValueError:
        return False
    return not proven or strategy.is_proven(setting)


def format_subset(names, universe):
    missing = [name for name in universe if name not in names]
    if not names or not missing:
        return "all" if names else "–"
    return f"all but {', '.join(missing)}" if len(missing) < len(names) else ", ".join(names)


def list_supported_pairs(kind, instances, queries, **strategy):
    """Return the (family, query) pairs that a strategy supports on one kind of model."""
    return [
        (family, name)
        for family, by_kind in instances.items()
        for name, query in queries.items()
        if is_supported(by_kind[kind], query, **strategy)
    ]


def describe_support(pairs, model_pairs):
    """Name the queries among `pairs`, and whatever else the model supports but `pairs` lacks."""
    names = sorted({name for _, name in pairs})
    families = {family for family, _ in pairs}
    exceptions = dict.fromkeys(
        f"{name} with {family}" if family in families else family
        for family, name in model_pairs
        if name in names and (family, name) not in pairs
    )
    text = format_subset(names, sorted({name for _, name in model_pairs}))
    return f"{text} (not {', '.join(exceptions)})" if exceptions else text


def generate_compatibility():
    instances = {
        name: dict(create_instances(family)) for name, family in create_examples(bounds.Family.by_name)
    }
    queries = dict(create_examples(bounds.Query.by_kind))
    kinds = list(instances["gaussian"])
    model_pairs = {
        kind: list_supported_pairs(kind, instances, queries, rule=algorithms.Uniform(), stop=None)
        for kind in kinds
    }

    def format_family_row(family):
        names = ([name for other, name in model_pairs[kind] if other == family] for kind in kinds)
        return f"`{family}`", *(format_subset(each, queries) for each in names)

    def format_row(name, component, **strategy):
        cells = (
            describe_support(list_supported_pairs(kind, instances, queries, **strategy), model_pairs[kind])
            for kind in kinds
        )
        return f"`{type(component).__name__}`", f"`{name}`", *cells

    rules = [
        format_row(name, rule, rule=rule, stop=None)
        for name, rule in create_examples(algorithms.Rule.by_name)
    ]
    stops = [
        format_row(
            name,
            stop,
            rule=algorithms.RAGE() if name == "rage" else algorithms.Uniform(),
            stop=stop,
            proven=True,
        )
        for name, stop in create_examples(algorithms.Stop.by_name)
    ]
    blocks = [
        "# What goes together",
        NOTICE,
        "Each cell lists built-in queries for one kind of model. The first table limits the other two, "
        "in which parentheses name any further exceptions.",
        "## Families",
        format_table(["Family", *kinds], map(format_family_row, instances)),
        "## Sampling rules",
        "The queries that each rule accepts. `EBTCEpsilon` needs a positive ε, its own or the query's.",
        format_table(["Rule", "Name", *kinds], rules),
        "## Stopping rules",
        "The queries for which each stop is proven δ-correct with its default options. "
        "`RAGEStop` needs `RAGE`.",
        format_table(["Stop", "Name", *kinds], stops),
    ]
    return "\n\n".join(blocks) + "\n"


GENERATORS = {"reference.md": generate_reference, "compatibility.md": generate_compatibility}

if __name__ == "__main__":
    for file_name, generate in GENERATORS.items():
        Path(__file__).with_name(file_name).write_text(generate(), encoding="utf-8")
