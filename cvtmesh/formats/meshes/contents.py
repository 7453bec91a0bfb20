"""What a reader found in a file, before it is checked."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn, Self
from urllib.parse import unquote

import meshio
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cvtmesh.arrays import Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.tagged import CELL_TYPES, LEGEND, TAG, Data

Key = tuple[int, int | str]  # A dimension, and the number or name by which the file knows a group.

DIMENSIONS = {cell_type: dimension for (dimension, _), cell_type in CELL_TYPES.items()}
_TAG_ARRAYS = (
    TAG,
    "gmsh:physical",
    "CellEntityIds",
    "medit:ref",
    "nastran:ref",
    "su2:tag",
    "netgen:index",
)
_BOOKKEEPING = ("gmsh:geometrical", "gmsh:dim_tags", "gmsh:bounding_entities")


@dataclass(eq=False)
class Contents:
    """A group's members are triangle indices, edges' nodes or point indices."""

    points: Floats  # (n, 2) or (n, 3)
    triangles: Ints
    groups: dict[Key, Ints] = field(default_factory=dict)
    names: dict[Key, str] = field(default_factory=dict)
    numbers: dict[Key, int] = field(default_factory=dict)  # For groups that are known by name.
    periodic: dict[tuple[Key, Key], Ints] = field(default_factory=dict)
    point_data: Data = field(default_factory=dict)
    cell_data: Data = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # What the user must be warned of.

    @classmethod
    def of(cls, mesh: meshio.Mesh) -> Self:
        """Take groups from meshio's tags and sets, and names from its field data."""
        for block in mesh.cells:
            if block.type not in DIMENSIONS and len(block):
                refuse_cells(block.type)

        def gather(arrays: list[Any], dimension: int) -> NDArray[Any]:
            pairs = zip(mesh.cells, arrays, strict=True)
            return join([a for block, a in pairs if DIMENSIONS.get(block.type) == dimension])

        blocks = [block.data for block in mesh.cells]
        triangles = gather(blocks, TRIANGLE)
        members = {
            TRIANGLE: np.arange(len(triangles)),
            EDGE: gather(blocks, EDGE),
            POINT: gather(blocks, POINT).ravel(),
        }
        contents = cls(mesh.points, triangles)
        data = {name: a for name, a in mesh.cell_data.items() if name not in _BOOKKEEPING}
        tagging = (name for name in _TAG_ARRAYS if name in data and data[name][0].dtype.kind != "f")
        if array := next(tagging, None):
            tags = data.pop(array)
            for dimension, cells in members.items():
                for number, rows in group_by(gather(tags, dimension).ravel()).items():
                    contents.groups[dimension, number] = cells[rows]
        for name, sets in mesh.cell_sets.items():
            if name not in _BOOKKEEPING:
                chosen = [np.isin(np.arange(len(b)), s) for b, s in zip(blocks, sets, strict=True)]
                for dimension, cells in members.items():
                    contents.groups[dimension, name] = cells[gather(chosen, dimension).astype(bool)]
        contents.groups |= {(POINT, name): np.asarray(p) for name, p in mesh.point_sets.items()}
        for name, entry in mesh.field_data.items():
            if np.shape(entry) == (2,) and np.asarray(entry).dtype.kind in "iu":
                contents.names[int(entry[1]), int(entry[0])] = name
        contents.point_data = {n: a for n, a in mesh.point_data.items() if n not in _BOOKKEEPING}
        contents.cell_data = {name: gather(arrays, TRIANGLE) for name, arrays in data.items()}
        return contents

    def add(self, dimension: int, number: int, name: str, members: Ints) -> None:
        self.groups[dimension, number] = members
        if name:
            self.names[dimension, number] = name

    def with_legend(self, text: bytes) -> Self:
        """Take names from the comments that `Tagged.legend` wrote."""
        entry = rb"%s:([012]):(\d+):([\w-]*):(\S+)" % LEGEND.encode()
        for dimension, number, label, name in re.findall(entry, text):
            key = int(dimension), label.decode() or int(number)
            self.names[key], self.numbers[key] = unquote(name), int(number)
        return self


def refuse_cells(kind: object) -> NoReturn:
    raise InputError(f"it has {kind} cells, and cvtmesh takes only triangles of order 1 or 2")


def join(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """The rows of all the blocks of one dimension."""
    if len({array.shape[1:] for array in arrays}) > 1:
        raise InputError("it mixes cells of order 1 and order 2")
    return np.concatenate(arrays) if arrays else np.zeros(0, dtype=int)


def group_by(tags: NDArray[Any]) -> dict[int, Ints]:
    """Each tag but 0 and -1, which mean none, to the rows that have it."""
    order = np.argsort(tags, kind="stable")
    values, starts = np.unique(tags[order], return_index=True)
    runs = zip(values.tolist(), np.split(order, starts[1:]), strict=False)
    return {int(tag): rows for tag, rows in runs if tag not in (0, -1)}


def positions(serials: NDArray[Any], noun: str) -> Callable[[ArrayLike], Ints]:
    """A function from a file's own numbers, which may have gaps, to indices."""
    order = np.argsort(serials, kind="stable")
    known = np.append(serials[order].astype(float), np.inf)
    if len(repeated := known[1:][np.diff(known) == 0]):
        raise InputError(f"it has two {noun}s numbered {repeated[0]:.0f}")

    def find(wanted: ArrayLike) -> Ints:
        numbers = np.asarray(wanted, dtype=float)
        found = (numbers - known[0]).astype(np.intp).clip(0, len(order))
        moved = known[found] != numbers  # Only a number after a gap needs a search.
        found[moved] = np.searchsorted(known, numbers[moved])
        if len(absent := numbers[known[found] != numbers]):
            raise InputError(f"it refers to {noun} {absent[0]:.0f}, which it lacks")
        return order[found]

    return find
