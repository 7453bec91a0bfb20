"""Reading Gmsh's MSH 2, 4.1 and 4.2, as text or binary.

meshio reads only 4.0 for us. It fails on 2.2 with both cell data and boundaries, on 4.1 with cells
outside every group, and on all of 4.2; and it takes data arrays by position rather than by tag.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import meshio
import numpy as np
from numpy.typing import NDArray

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.formats.meshes import general
from cvtmesh.formats.meshes.catalogue import EDGE, TRIANGLE
from cvtmesh.formats.meshes.contents import (
    Contents,
    Key,
    group_by,
    join,
    positions,
    refuse_cells,
)
from cvtmesh.formats.meshes.fields import filled_rows, reals, row_error, whole
from cvtmesh.formats.meshes.names import unused_name
from cvtmesh.formats.meshes.tagged import CELL_TYPES, Data
from cvtmesh.sides import find_sides, reverse, side_nodes

INT, SIZE, REAL = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float64)
_SHAPES = {meshio.gmsh.meshio_to_gmsh_type[name]: shape for shape, name in CELL_TYPES.items()}

Groups = dict[tuple[int, int], list[int]]  # An entity's dimension and tag, to its physical groups.


class _Elements(NamedTuple):
    dimension: int
    serials: Ints
    entities: Ints
    physicals: Ints  # Zero in version 4, where they belong to the entities.
    nodes: Ints


class _Numbers:
    """A section's numbers, taken in order."""

    def __init__(self, body: bytes, binary: bool, section: str) -> None:
        self.binary, self.at, self.what = binary, 0, f"${section} section"
        self.source: NDArray[Any] = (
            np.frombuffer(body, np.uint8)
            if binary
            else reals(body.decode(errors="replace"), self.what)
        )

    def take(self, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
        start, self.at = self.at, self.at + count * (dtype.itemsize if self.binary else 1)
        if not start <= self.at <= len(self.source):
            raise InputError(f"its {self.what} is shorter than it says")
        run = self.source[start : self.at]
        if self.binary:
            return run.view(dtype)
        return run if dtype == REAL else whole(run, dtype, self.what)

    def finish(self) -> None:
        """A spare number has shifted all that came after it."""
        rest = self.source[self.at :]
        if rest.tobytes().strip() if self.binary else len(rest):
            raise InputError(f"its {self.what} is longer than it says")

    def few(self, dtype: np.dtype[Any], count: int) -> list[int]:
        return list(self.take(dtype, count).tolist())

    def counted(self, dtype: np.dtype[Any], width: int = 1) -> NDArray[Any]:
        return self.take(dtype, self.few(SIZE, 1)[0] * width)

    def tagged_rows(self, count: int, width: int) -> tuple[Ints, Floats]:
        if self.binary:
            rows = self.take(np.dtype([("tag", INT), ("values", REAL, (width,))]), count)
            return rows["tag"], rows["values"]
        rows = self.take(REAL, count * (width + 1)).reshape(count, width + 1)
        return rows[:, 0], rows[:, 1:]


def _counted(body: bytes, binary: bool, section: str) -> tuple[int, _Numbers]:
    """A section of version 2, whose count is text even in a binary file."""
    count, _, rest = body.lstrip().partition(b"\n")
    if not count.strip().isdigit():
        raise InputError(f"its ${section} section does not start with a count")
    return int(count), _Numbers(rest, binary, section)


def _names(body: bytes) -> Iterator[tuple[Key, str]]:
    count, *rows = filled_rows(body.decode(errors="replace")) or ["0"]
    if count.strip() != str(len(rows)):
        raise row_error("$PhysicalNames", count, f"should count the {len(rows)} names below it")
    for row in rows:
        if not (found := re.match(r'\s*(\d)\s+(-?\d+)\s+"(.*)"', row)):
            raise row_error("$PhysicalNames", row, "needs a dimension, a number and a quoted name")
        yield (int(found[1]), int(found[2])), found[3]


def read(path: Path) -> Contents:
    text = path.read_bytes()
    if text.lstrip().startswith(b"("):
        return general.read(path)  # ANSYS uses the same suffix.
    sections = _sections(text)
    if "ParametricNodes" in sections:
        raise InputError("its nodes are parametric; save it with Mesh.SaveParametric = 0")
    if absent := [name for name in ("MeshFormat", "Nodes", "Elements") if name not in sections]:
        raise InputError(f"it has no ${absent[0]} section")
    if not (heading := re.match(rb"\s*(\d+\.?\d*)\s+(\d)\s+(\d+)", sections["MeshFormat"][0])):
        raise InputError("its $MeshFormat section needs a version, a mode and a size")
    label, mode, size = heading.groups()
    version, binary = float(label), mode == b"1"
    if version == 4.0:  # Gmsh labels it "4", which meshio takes for 4.1.
        with general.holding(
            re.sub(rb"(?<=MeshFormat)\s+\S+", b"\n4.0", text, count=1)
        ) as relabelled:
            return Contents.of(meshio.gmsh.read(relabelled))
    if not (2 <= version < 3 or version in (4.1, 4.2)) or "PartitionedEntities" in sections:
        raise InputError("only MSH 2 to 4.2 are read, unpartitioned; save it with -format msh22")
    if binary and (size != b"8" or np.array(1, INT).tobytes() not in sections["MeshFormat"][0]):
        raise InputError("it is binary from another kind of machine; save it as text")
    contents = _assemble(sections, version, binary)
    for body in sections["PhysicalNames"]:
        contents.names.update(_names(body))
    return contents.with_legend(b"".join(sections["Comments"]))


def _sections(text: bytes) -> dict[str, list[bytes]]:
    sections, at, opening = defaultdict(list), 0, re.compile(rb"\$(\w+)[ \t\r]*\n")
    while found := opening.search(text, at):
        name, end = found[1].decode(), text.find(b"$End" + found[1], found.end())
        if end < 0:
            raise InputError(f"it ends within its ${name} section")
        sections[name].append(text[found.end() : end])
        at = end + 1
    return sections


def _assemble(sections: dict[str, list[bytes]], version: float, binary: bool) -> Contents:
    old = version < 3
    serials, points = (_nodes_2 if old else _nodes_4)(sections["Nodes"][0], binary)
    node_at = positions(serials, "node")
    blocks = list((_elements_2 if old else _elements_4)(sections["Elements"][0], binary))
    physicals: Groups = defaultdict(list)
    for body in sections["Entities"]:
        physicals |= _entities(_Numbers(body, binary, "Entities"), version)
    contents = Contents(points, np.zeros((0, 3), dtype=int))
    parts: dict[Key, list[Ints]] = defaultdict(list)
    for dimension in {block.dimension for block in blocks}:
        columns = zip(*(block[1:] for block in blocks if block.dimension == dimension), strict=True)
        cells = _Elements(dimension, *(join(list(column)) for column in columns))
        members = node_at(cells.nodes) if dimension else node_at(cells.nodes[:, 0])
        if dimension == TRIANGLE:
            kept, cell_at = np.unique(_originals(cells), return_inverse=True)
            contents.triangles, members = members[kept], cell_at
            contents.cell_data = _views(sections["ElementData"], binary, cells.serials[kept])
        for number, rows in group_by(cells.physicals).items():
            parts[dimension, number].append(members[rows])
            for entity in np.unique(cells.entities[rows]).tolist():
                physicals[dimension, entity].append(number)
        for entity, rows in ({} if old else group_by(cells.entities)).items():
            for number in physicals[dimension, entity]:
                parts[dimension, number].append(members[rows])
    contents.groups = {key: np.concatenate(runs) for key, runs in parts.items()}
    contents.point_data = _views(sections["NodeData"], binary, serials)
    for body in sections["Periodic"][:1]:
        for curves, pairs in _links(body, old, binary):
            saved = pairs[np.isin(pairs, serials).all(axis=1)]  # Gmsh lists unsaved curves too.
            if len(saved) and len(contents.triangles):
                _add_pairs(contents, curves, node_at(saved), physicals)
    return contents


def _nodes_2(body: bytes, binary: bool) -> tuple[Ints, Floats]:
    count, numbers = _counted(body, binary, "Nodes")
    nodes = numbers.tagged_rows(count, 3)
    numbers.finish()
    return nodes


def _nodes_4(body: bytes, binary: bool) -> tuple[Ints, Floats]:
    numbers, serials, points = _Numbers(body, binary, "Nodes"), [], []
    for _ in range(numbers.few(SIZE, 4)[0]):
        dimension, _, parametric = numbers.few(INT, 3)
        serials.append(numbers.counted(SIZE))
        width = 3 + dimension * parametric
        points.append(numbers.take(REAL, len(serials[-1]) * width).reshape(-1, width)[:, :3])
    numbers.finish()
    return np.concatenate(serials), np.concatenate(points)


def _shape(code: int) -> tuple[int, int]:
    if code not in _SHAPES:
        refuse_cells(meshio.gmsh.gmsh_to_meshio_type.get(code, f"type {code}"))
    return _SHAPES[code]


def _elements_2(body: bytes, binary: bool) -> Iterator[_Elements]:
    left, numbers = _counted(body, binary, "Elements")
    tag_counts = set()
    while left > 0:
        start = numbers.at
        head = numbers.few(INT, 3)
        code, count, tags = head if binary else (head[1], 1, head[2])
        dimension, width = _shape(code)
        tag_counts.add(tags)
        size = (1 if binary else 3) + tags + width
        if count == 1:  # Each element has its own heading: take the run that shares this one.
            numbers.at = start
            rows = _run(numbers, size + 3 * binary, slice(0, 3) if binary else slice(1, 3), left)
            rows = rows[:, 3:] if binary else np.delete(rows, [1, 2], axis=1)
        else:
            rows = numbers.take(INT, count * size).reshape(count, size)
        labels = np.pad(rows[:, 1 : 1 + min(tags, 2)], ((0, 0), (0, 2)))
        yield _Elements(dimension, rows[:, 0], labels[:, 1], labels[:, 0], rows[:, -width:])
        left -= len(rows)
    numbers.finish()
    if len(tag_counts) > 1 and not binary:  # A short row can pass by shifting the next one's count.
        for row in filled_rows(body.decode())[1:]:
            fields = [*map(float, row.split())]
            if len(fields) < 3 or len(fields) != 3 + fields[2] + _shape(int(fields[1]))[1]:
                raise row_error(numbers.what, row, "has too few or too many numbers")


def _run(numbers: _Numbers, size: int, heading: slice, most: int) -> Ints:
    """The rows from here on that have the same heading, found by doubling."""
    if size < 4:
        raise InputError("an element has a negative number of tags")
    step = size * (INT.itemsize if numbers.binary else 1)
    start, count = numbers.at, 1
    most = max(1, min(most, (len(numbers.source) - start) // step))
    while True:
        numbers.at, count = start, min(2 * count, most)
        rows = numbers.take(INT, count * size).reshape(count, size)
        alike = int(np.argmin(np.append((rows[:, heading] == rows[0, heading]).all(axis=1), False)))
        if alike < count or count == most:
            numbers.at = start + alike * step
            return rows[:alike]


def _elements_4(body: bytes, binary: bool) -> Iterator[_Elements]:
    numbers = _Numbers(body, binary, "Elements")
    for _ in range(numbers.few(SIZE, 4)[0]):
        _, entity, code = numbers.few(INT, 3)
        dimension, width = _shape(code)
        rows = numbers.counted(SIZE, 1 + width).reshape(-1, 1 + width)
        entities = np.full(len(rows), entity)
        yield _Elements(dimension, rows[:, 0], entities, 0 * entities, rows[:, 1:])
    numbers.finish()


def _entities(numbers: _Numbers, version: float) -> Groups:
    physicals = {}
    for dimension, count in enumerate(numbers.few(SIZE, 4)):
        for _ in range(count):
            [entity] = numbers.few(INT, 1)
            numbers.take(REAL, 6 if dimension else 3)  # Its box.
            physicals[dimension, entity] = abs(numbers.counted(INT)).tolist()  # A sign turns it.
            if dimension:
                numbers.counted(INT)  # What bounds it.
            if dimension and version == 4.2:
                numbers.counted(INT, 2)  # The dimension and tag of what is embedded in it.
    numbers.finish()
    return physicals


def _originals(cells: _Elements) -> Ints:
    """Each row's first copy: version 2 repeats an entity's cells for each group that it is in."""
    rows = np.arange(len(cells.nodes))
    pairs = np.unique(cells.entities.astype(SIZE) * 2**32 + cells.physicals)
    if len(pairs) == len(np.unique(cells.entities)):
        return rows
    _, first, kind = np.unique(cells.nodes, axis=0, return_index=True, return_inverse=True)
    original = first[kind.ravel()]
    return np.where(cells.physicals[original] == cells.physicals, rows, original)


def _links(body: bytes, old: bool, binary: bool) -> Iterator[tuple[tuple[int, int], Ints]]:
    """Each periodic curve after its source, and the tags of their matching nodes."""
    old = old or b"Affine" in body  # Gmsh copies a section that it ignored, as it stood.
    body = re.sub(rb"Affine.*", b"", body) if old else body
    numbers = _Numbers(body, binary and not old, "Periodic")
    for _ in range(numbers.few(SIZE, 1)[0]):
        dimension, image, source = numbers.few(INT, 3)
        if not old:
            numbers.counted(REAL)  # The affine map.
        pairs = numbers.counted(SIZE, 2).reshape(-1, 2)[:, ::-1]
        if dimension == EDGE:
            yield (source, image), pairs


def _add_pairs(contents: Contents, curves: tuple[int, int], pairs: Ints, physicals: Groups) -> None:
    """File the pairs under their curves' groups. A curve in no group becomes a boundary."""
    keys: list[Key] = []
    for curve, nodes in zip(curves, pairs.T, strict=True):
        keys.append((EDGE, next(iter(physicals[EDGE, curve]), f"curve_{curve}")))
        if not physicals[EDGE, curve]:
            contents.groups[keys[-1]] = _outline_through(contents.triangles, nodes)
    earlier = contents.periodic.get((keys[0], keys[1]), pairs[:0])
    contents.periodic[keys[0], keys[1]] = _distinct(np.concatenate([earlier, pairs]))


def _outline_through(triangles: Ints, nodes: Ints) -> Ints:
    edges = side_nodes(triangles, np.flatnonzero(np.isin(triangles[:, :3], nodes)))
    return edges[np.isin(edges[:, 1], nodes) & (find_sides(triangles, reverse(edges)) == NONE)]


def _distinct(rows: Ints) -> Ints:
    return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]


def _views(bodies: list[bytes], binary: bool, serials: Ints) -> Data:
    """The arrays' values at the given tags, NaN where they have none. Later steps get a suffix."""
    data: Data = {}
    for body in bodies:
        headings = []
        for _ in range(3):  # Strings, reals and integers, each counted.
            count, _, body = body.partition(b"\n")
            *heading, body = body.split(b"\n", int(count))
            headings.append(heading)
        step, width, rows = map(int, headings[2][:3])
        tags, values = _Numbers(body, binary, "NodeData or $ElementData").tagged_rows(rows, width)
        name = headings[0][0].decode().strip().strip('"') + (f"_{step}" if step else "")
        _, here, there = np.intersect1d(serials, tags, return_indices=True)
        if len(here):
            array = np.full((len(serials), width), np.nan)
            array[here] = values[there]
            data[unused_name(name, data)] = array[:, 0] if width == 1 else array
    return data
