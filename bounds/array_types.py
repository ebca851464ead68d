"""Type aliases for arrays and labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Booleans = NDArray[np.bool_]
type Names = tuple[str, ...] | None
# A Python scalar for one instance and one δ, and otherwise an array. A union would need a cast at every use.
type FloatOrArray = Any
type BoolOrArray = Any
