"""The type of an array field in a saved result."""

from typing import Annotated, Any

import numpy as np

from ...bounds.array_types import Floats
from ...bounds.formatting import to_strict_json
from ...bounds.validation import to_float_array


class _NestedListSchema:
    """Makes pydantic store an array as nested lists, with "inf", "-inf" and "nan" as strings."""

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda values: to_float_array("an array", values),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda array: to_strict_json(np.asarray(array, float), nan="nan")
            ),
        )


Array = Annotated[Floats, _NestedListSchema()]
