"""Writing Gmsh's MSH 2.2 and 4.1.

meshio writes binary 2.2. Its 4.1 needs a node of its own for each group, which a short boundary
lacks, so that is laid out here. So is text 2.2, which shares most of the layout, and which meshio
formats a number at a time, far more slowly than Gmsh.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cvtmesh.arrays import Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.msh_reader import INT, REAL, SIZE, read
from cvtmesh.formats.meshes.tagged import (
    CELL_TYPES,
    Data,
    Group,
    Tagged,
    in_space,
    split_components,
)
from cvtmesh.formats.meshes.text import append, lines

__all__ = ["gmsh_mesh", "read", "write"]

_RUN = 8192  # Rows that are laid out at a time, so that their copies stay in the cache.


def write(path: Path, tagged: Tagged, binary: bool, *, version: str) -> None:
    point_data, cell_data = _as_views(tagged.point_data), _as_views(tagged.cell_data)
    tagged = replace(tagged, point_data=point_data, cell_data=cell_data)
    if binary and version == "2.2":
        meshio.gmsh.write(path, gmsh_mesh(tagged), "2.2", binary=True)
    else:
        layout = _Version2 if version == "2.2" else _Version4
        with path.open("wb") as file:
            for name, body in layout(tagged, binary).sections():
                file.write(f"${name}\n".encode())
                file.writelines(body)
                file.write(b"\n" * (binary and name != "PhysicalNames") + f"$End{name}\n".encode())
    if any(group.name != group.spelling for group in tagged.groups):
        append(path, f"$Comments\n{tagged.legend('{}')}$EndComments\n")


def gmsh_mesh(tagged: Tagged) -> meshio.Mesh:
    """With the arrays that meshio's Gmsh writer looks for."""
    result = tagged.to_meshio("gmsh:physical", "gmsh:geometrical")
    result.field_data = {g.spelling: np.array([g.number, g.dimension]) for g in tagged.groups}
    result.gmsh_periodic = _periodic_links(tagged) or None
    return result


def _periodic_links(tagged: Tagged) -> list[tuple[int, tuple[int, int], Floats, Ints]]:
    """As Gmsh lists them: the image before its source, and the map from source to image."""
    numbers = {group.name: group.number for group in tagged.of(EDGE)}
    links = []
    for (source, image), pairs in tagged.mesh.periodic.items():
        if not numbers.keys() >= {source, image}:
            raise InputError(f"the periodic pair {source!r}, {image!r} must name two boundaries")
        affine = _rigid_map(*tagged.mesh.points[pairs.T])
        links.append((EDGE, (numbers[image], numbers[source]), affine.ravel(), pairs[:, ::-1]))
    return links


def _rigid_map(source: Floats, image: Floats) -> Floats:
    """The 4 × 4 rotation and shift that best takes one set of points to the other."""
    a, b = source @ np.array([1, 1j]), image @ np.array([1, 1j])
    turn = np.exp(1j * np.angle(np.vdot(a - a.mean(), b - b.mean())))
    shift = np.mean(b - turn * a)
    matrix = np.eye(4)
    matrix[:2] = [turn.real, -turn.imag, 0, shift.real], [turn.imag, turn.real, 0, shift.imag]
    return matrix


def _as_views(data: Data) -> Data:
    """Gmsh's data are doubles, with 1, 3 or 9 components."""
    for name, values in data.items():
        if re.search(r'"|\$End|^gmsh:|^cell_tags$', name):  # The last two are meshio's.
            raise InputError(f"an array in a Gmsh file cannot be called {name!r}; rename it")
        if values.dtype.kind == "i" and np.abs(values).max() > 2**53:
            raise InputError(f"{name!r} has integers too large for Gmsh's doubles; write .vtu")
    return split_components({name: in_space(v).astype(REAL) for name, v in data.items()}, (3, 9))


def _element_type(dimension: int, cells: Ints) -> int:
    return int(meshio.gmsh.meshio_to_gmsh_type[CELL_TYPES[dimension, cells.shape[1]]])


def _serials(count: int, first: int = 1) -> Ints:
    return np.arange(first, first + count)


def _runs(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (rows[start : start + _RUN] for start in range(0, len(rows), _RUN))


class _Version2:
    """Text only. Elements keep the mesh's order, and each carries its group's number."""

    version = "2.2"

    def __init__(self, tagged: Tagged, binary: bool) -> None:
        self.tagged, self.binary = tagged, binary
        self.points: Floats = tagged.mesh.points.astype(REAL, copy=False)

    def sections(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        yield "MeshFormat", self.header()
        yield "PhysicalNames", self.names()
        yield from self.geometry()
        if self.tagged.mesh.periodic:
            yield "Periodic", self.periodic()
        for name, values in self.tagged.point_data.items():
            yield "NodeData", self.view(name, values)
        for name, values in self.tagged.cell_data.items():
            yield "ElementData", self.view(name, self.in_element_order(values))

    def geometry(self) -> list[tuple[str, Iterator[bytes]]]:
        return [("Nodes", self.nodes()), ("Elements", self.elements())]

    def header(self) -> Iterator[bytes]:
        yield f"{self.version} {self.binary:d} 8\n".encode()
        if self.binary:
            yield self.record((INT, 1))

    def names(self) -> Iterator[bytes]:
        yield b"%d\n" % len(self.tagged.groups)
        for group in self.tagged.groups:
            yield f'{group.dimension} {group.number} "{group.spelling}"\n'.encode()

    def nodes(self) -> Iterator[bytes]:
        yield self.record((INT, len(self.points)))
        yield lines(_serials(len(self.points)), in_space(self.points))

    def elements(self) -> Iterator[bytes]:
        yield self.record((INT, sum(len(block.cells) for block in self.tagged.blocks)))
        first = 1
        for dimension, cells, tags in self.tagged.blocks:
            rows = np.empty((len(cells), 5 + cells.shape[1]), dtype=INT)
            rows[:, 0] = _serials(len(cells), first)
            rows[:, 1:3] = _element_type(dimension, cells), 2
            rows[:, 3:5] = tags[:, None]  # Without an entity of its own, a group is merged.
            rows[:, 5:] = cells + 1
            yield lines(rows)
            first += len(cells)

    def periodic(self) -> Iterator[bytes]:
        links = _periodic_links(self.tagged)
        yield self.record((INT, len(links)))
        for dimension, entities, affine, pairs in links:
            yield self.record((INT, [dimension, *entities]))
            yield b"Affine " + self.record((REAL, affine))
            yield self.record((INT, len(pairs))) + lines(pairs + 1)

    def in_element_order(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate(self.tagged.spread(values))

    def view(self, name: str, values: Floats) -> Iterator[bytes]:
        values = values.reshape(len(values), -1)
        yield f'1\n"{name}"\n1\n0\n3\n0\n{values.shape[1]}\n{len(values)}\n'.encode()
        if not self.binary:
            yield lines(_serials(len(values)), values)
            return
        rows = np.empty(len(values), dtype=[("tag", INT), ("values", REAL, values.shape[1:])])
        rows["tag"], rows["values"] = _serials(len(values)), values
        yield rows.tobytes()

    def record(self, *fields: tuple[np.dtype[Any], ArrayLike]) -> bytes:
        """A few values of mixed types; in text, one line."""
        arrays = [np.array(values, dtype=dtype).ravel() for dtype, values in fields]
        if self.binary:
            return b"".join(array.tobytes() for array in arrays)
        return " ".join(str(value) for array in arrays for value in array.tolist()).encode() + b"\n"


class _Version4(_Version2):
    """Each group is one entity, so triangles come region by region."""

    version = "4.1"

    def geometry(self) -> list[tuple[str, Iterator[bytes]]]:
        return [("Entities", self.entities()), *super().geometry()]

    def cells(self, group: Group) -> Iterator[Ints]:
        for members in _runs(group.members):
            if group.dimension == TRIANGLE:
                yield self.tagged.mesh.triangles.take(members, axis=0)
            else:
                yield members.reshape(len(members), -1)

    def entities(self) -> Iterator[bytes]:
        by_dimension = [self.tagged.of(dimension) for dimension in (POINT, EDGE, TRIANGLE)]
        yield self.record((SIZE, [*map(len, by_dimension), 0]))
        for group in (group for groups in by_dimension for group in groups):
            runs = (self.points.take(cells.ravel(), axis=0).T for cells in self.cells(group))
            x, y = np.hstack([[[axis.min(), axis.max()] for axis in run] for run in runs])
            is_point = group.dimension == POINT
            corners = [x.min(), y.min(), 0, x.max(), y.max(), 0]
            box = [*self.points[group.members[0]], 0] if is_point else corners
            bounded_by = (SIZE, [] if is_point else [0])
            tag = (INT, group.number)
            yield self.record(tag, (REAL, box), (SIZE, 1), tag, bounded_by)

    def nodes(self) -> Iterator[bytes]:
        # One block keeps the points in order, even for readers that ignore their tags.
        count, region = len(self.points), self.tagged.groups[0]
        yield self.record((SIZE, [1, count, 1, count]))
        yield self.record((INT, [TRIANGLE, region.number, 0]), (SIZE, count))
        yield self.table(_serials(count), SIZE)
        yield from (self.table(in_space(run), REAL) for run in _runs(self.points))

    def elements(self) -> Iterator[bytes]:
        groups, first = self.tagged.groups, 1
        count = sum(len(group.members) for group in groups)
        yield self.record((SIZE, [len(groups), count, 1, count]))
        for group in groups:
            code = _element_type(group.dimension, next(self.cells(group)))
            kind = [group.dimension, group.number, code]
            yield self.record((INT, kind), (SIZE, len(group.members)))
            for cells in self.cells(group):
                yield self.table(np.column_stack([_serials(len(cells), first), cells + 1]), SIZE)
                first += len(cells)

    def periodic(self) -> Iterator[bytes]:
        links = _periodic_links(self.tagged)
        yield self.record((SIZE, len(links)))
        for dimension, entities, affine, pairs in links:
            yield self.record((INT, [dimension, *entities]))
            yield self.record((SIZE, len(affine)), (REAL, affine))
            yield self.record((SIZE, len(pairs))) + self.table(pairs + 1, SIZE)

    def in_element_order(self, values: NDArray[Any]) -> NDArray[Any]:
        by_region = [values[region.members] for region in self.tagged.of(TRIANGLE)]
        return np.concatenate(by_region + self.tagged.spread(values)[1:])

    def table(self, values: NDArray[Any], dtype: np.dtype[Any]) -> bytes:
        return values.astype(dtype, copy=False).tobytes() if self.binary else lines(values)
