"""The pieces of a `ConvexQuery` in the loop. An answer's polyhedra are loaded on first use."""

from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Integers
from ...bounds.families.one_parameter import OneParameterFamily
from ...bounds.jit.array_ops import fill
from ...bounds.jit.callback import Callback, create_compiled_callback, create_python_callback
from ...bounds.jit.decorators import compile_entry_point
from ...bounds.jit.read_only import view_read_only
from ...bounds.jit.reference import Reference, dereference
from ...bounds.queries import ConvexQuery
from ...bounds.queries.buffers import PieceBuffer
from ...bounds.solvers.polyhedron_projection import Polyhedron, allocate_projection_memory, project_means

_NOT_LOADED = -1
_NOT_LOADABLE = -2  # a set is not a polyhedron, or the sets exceed the store's capacity
_MAX_ENTRIES = 2**22  # in the normals of all loaded answers. Pages that stay unused take no memory.
_MAX_ROWS = 2**16


class PolyhedronStore(NamedTuple):
    """The polyhedra of the loaded answers, stacked."""

    rows: Polyhedron
    row_starts: Integers  # for each set, and the end of the last
    set_ranges: Integers  # [answer, (start or status, end)]


@compile_entry_point
def _project_onto_sets(arguments: Reference) -> None:
    """Each cost is a dual lower bound. There is no warm start, so it depends on no earlier step."""
    family, buffer, store, load_callback, memory = dereference(arguments)
    rows, row_starts, set_ranges = store
    set_range = set_ranges[buffer.answer[0]]
    if set_range[0] == _NOT_LOADED:
        load_callback.call()
    if set_range[0] == _NOT_LOADABLE:
        return
    for index in range(set_range[0], set_range[1]):
        start = row_starts[index]
        end = row_starts[index + 1]
        polyhedron = Polyhedron(rows.normals[start:end], rows.limits[start:end], rows.is_equation[start:end])
        lower_bound, error = project_means(family, buffer.means, buffer.weights, polyhedron, memory)
        if error == np.inf:
            fill(memory.shift, 0.0)
        buffer.add_piece(lower_bound, buffer.means, memory.shift)
    buffer.is_filled[0] = True


def bind_polyhedra(query: ConvexQuery, family: OneParameterFamily, buffer: PieceBuffer) -> Callback:
    """Return a compiled callback that fills `buffer`, unless a set of the answer is not a polyhedron."""
    arm_count = len(buffer.means)
    row_count = min(_MAX_ENTRIES // arm_count, _MAX_ROWS)
    store = PolyhedronStore(
        rows=Polyhedron(np.zeros((row_count, arm_count)), np.zeros(row_count), np.zeros(row_count, bool)),
        row_starts=np.zeros(row_count + 1, np.int64),
        set_ranges=np.full((query.count_answers(arm_count), 2), _NOT_LOADED),
    )

    def load_answer() -> None:
        answer = int(buffer.answer[0])
        _store_polyhedra(store, answer, query.convert_to_polyhedra(answer, arm_count))

    memory = allocate_projection_memory(arm_count, row_count)
    arguments = view_read_only(family.kernel), buffer, store, create_python_callback(load_answer), memory
    return create_compiled_callback(_project_onto_sets, Reference(arguments))


def _store_polyhedra(store: PolyhedronStore, answer: int, polyhedra: list[Polyhedron] | None) -> None:
    """Append an answer's polyhedra. If they do not fit, all other answers are unloaded first."""
    capacity = len(store.rows.limits)
    row_count = sum(len(polyhedron.limits) for polyhedron in polyhedra or ())
    if polyhedra is None or max(row_count, len(polyhedra)) > capacity:
        store.set_ranges[answer, 0] = _NOT_LOADABLE
        return
    first_set = max(int(store.set_ranges[:, 1].max()), 0)
    if max(store.row_starts[first_set] + row_count, first_set + len(polyhedra)) > capacity:
        store.set_ranges[:] = _NOT_LOADED
        first_set = 0
    for index, polyhedron in enumerate(polyhedra, first_set):
        start = store.row_starts[index]
        end = store.row_starts[index + 1] = start + len(polyhedron.limits)
        for target, source in zip(store.rows, polyhedron, strict=True):
            target[start:end] = source
    store.set_ranges[answer] = first_set, first_set + len(polyhedra)
