"""Results as strict JSON, with a format version so that old files are never misread."""

import json
from collections.abc import Mapping

FORMAT_VERSION = 1
_OPTIONAL_KEYS = ("input_files", "is_lower_limit")  # They are written only if they are set.


def serialize_result(result: object, kind: str) -> str:
    """Return the JSON text of a result dataclass."""
    from pydantic import TypeAdapter

    fields = TypeAdapter(type(result)).dump_python(result, mode="json")
    for record in (fields["provenance"], *fields.get("lines", ())):
        for key in _OPTIONAL_KEYS:
            if not record.get(key):
                record.pop(key, None)
    return json.dumps({"format_version": FORMAT_VERSION, "kind": kind} | fields, allow_nan=False) + "\n"


def deserialize_result[Loaded](content: bytes, classes: Mapping[str, type[Loaded]]) -> Loaded:
    """Validate JSON text, and build the class of `classes` that its "kind" names."""
    from pydantic import TypeAdapter, ValidationError

    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON ({error})") from None
    if not isinstance(fields, dict) or "format_version" not in fields:
        raise ValueError("it has no format_version, so it is not a saved result")
    if (version := fields.pop("format_version")) != FORMAT_VERSION:
        raise ValueError(f"its format_version is {version!r}, but this tstar reads version {FORMAT_VERSION}")
    if (kind := str(fields.pop("kind", None))) not in classes:
        raise ValueError(f"its kind is {kind!r}, but must be one of {', '.join(classes)}")
    try:
        return TypeAdapter(classes[kind]).validate_python(fields)
    except ValidationError as error:
        first_error = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first_error['loc'])) or kind}: {first_error['msg']}") from None
