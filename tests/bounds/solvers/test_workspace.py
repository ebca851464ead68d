"""A kernel that declares too small a capacity raises, where compiled code would write out of bounds."""

import numpy as np
import pytest

from tstar.bounds import BestArm, Gaussian
from tstar.bounds.jit.decorators import compile_entry_point
from tstar.bounds.queries.kernel import solve_answer
from tstar.bounds.solvers.workspace import allocate_workspace

solve_compiled = compile_entry_point(solve_answer)


@pytest.mark.parametrize("field", ["point_count", "move_count"])
def test_a_mixture_beyond_the_declared_capacity_raises(field):
    kernel = BestArm().kernel
    workspace = allocate_workspace(kernel.get_capacity(4)._replace(**{field: 2}), 4)
    with pytest.raises(IndexError, match=f"Capacity.{field}"):
        solve_compiled(kernel, Gaussian().kernel, np.array([1, 0.5, 0.2, 0]), np.array([0]), workspace, 1e-9)
