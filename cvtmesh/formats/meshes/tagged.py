"""A mesh as files see it: cells with numbers, and a table of the numbers' names."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import meshio
import numpy as np
from numpy.typing import NDArray

from cvtmesh.arrays import Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.sides import either_side, side_vectors

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

Data = dict[str, NDArray[Any]]

CELL_TYPES = {  # By dimension and number of nodes.
    (POINT, 1): "vertex",
    (EDGE, 2): "line",
    (EDGE, 3): "line3",
    (TRIANGLE, 3): "triangle",
    (TRIANGLE, 6): "triangle6",
}
TAG = "tag"  # The cell array of numbers, where a format has no place of its own for them.
LEGEND = "cvtmesh-name"  # Opens a comment that gives a group's dimension, number, label and name.


class Group(NamedTuple):
    """A named part. Its members are triangle indices, edges' nodes or point indices."""

    name: str
    spelling: str
    dimension: int
    number: int
    members: Ints


class Block(NamedTuple):
    """All the cells of one dimension, each with its group's number."""

    dimension: int
    cells: Ints
    tags: Ints

    @property
    def type(self) -> str:
        return CELL_TYPES[self.dimension, self.cells.shape[1]]


@dataclass(frozen=True, eq=False)
class Tagged:
    """What a writer is given. Every triangle is in a region."""

    mesh: "Mesh"
    groups: list[Group]
    point_data: Data
    cell_data: Data

    def of(self, dimension: int) -> list[Group]:
        return [group for group in self.groups if group.dimension == dimension]

    @cached_property
    def blocks(self) -> list[Block]:
        """The triangles in their own order, then any edges, then any points."""
        tags = np.empty(len(self.mesh.triangles), dtype=np.int32)
        for region in self.of(TRIANGLE):
            tags[region.members] = region.number
        blocks = [Block(TRIANGLE, self.mesh.triangles, tags)]
        for dimension in (EDGE, POINT):
            if groups := self.of(dimension):
                cells = np.concatenate([group.members for group in groups])
                numbers = np.array([group.number for group in groups], dtype=np.int32)
                tags = numbers.repeat([len(group.members) for group in groups])
                blocks.append(Block(dimension, cells.reshape(len(cells), -1), tags))
        return blocks

    def spread(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Triangles' values for every block. Lesser cells copy a neighbour, to keep the range."""
        return [values, *(values[hosts] for hosts in self._hosts)]

    @cached_property
    def _hosts(self) -> list[Ints]:
        triangles = self.mesh.triangles
        at_point = np.zeros(len(self.mesh.points), dtype=np.intp)
        at_point[triangles] = np.arange(len(triangles))[:, None]
        return [
            either_side(triangles, block.cells).clip(0) // 3
            if block.dimension == EDGE
            else at_point[block.cells[:, 0]]
            for block in self.blocks[1:]
        ]

    def to_meshio(self, *tag_arrays: str, points: Floats | None = None) -> meshio.Mesh:
        """The blocks and data, with the numbers in cell arrays of the given names."""
        tags = {array: [block.tags for block in self.blocks] for array in tag_arrays}
        return meshio.Mesh(
            self.mesh.points if points is None else points,
            [(block.type, block.cells) for block in self.blocks],
            point_data=dict(self.point_data),
            cell_data=tags | {name: self.spread(data) for name, data in self.cell_data.items()},
        )

    def legend(self, template: str, *, spelled: bool = False) -> str:
        """Comments that give `read_mesh` the names, for groups labelled by number or spelling."""
        comments = []
        for name, spelling, dimension, number, _ in self.groups:
            # One word, in which no reader finds a keyword or the end of an XML comment.
            word = quote(name, safe="").replace("-", "%2D")
            label = spelling if spelled else ""
            comments.append(template.format(f"{LEGEND}:{dimension}:{number}:{label}:{word}") + "\n")
        return "".join(comments)

    def rounded_points(self, digits: int) -> Floats:
        """The points to so many significant digits, if that leaves the triangles their shapes."""
        points, triangles = self.mesh.points, self.mesh.triangles
        rounded = np.array([float(f"{x:.{digits - 1}e}") for x in points.ravel().tolist()])
        rounded = rounded.reshape(points.shape)
        sides, moved = side_vectors(points, triangles), side_vectors(rounded - points, triangles)
        if (np.abs(moved).max(axis=2) > 0.01 * np.abs(sides).max(axis=2)).any():
            raise InputError(
                f"this format keeps {digits} digits, which would change an edge by over 1%; "
                "move the domain nearer the origin, or write .msh"
            )
        return rounded


def in_space(vectors: NDArray[Any]) -> NDArray[Any]:
    """Plane vectors with a third component of zero, and any other array as it is."""
    return np.pad(vectors, ((0, 0), (0, 1))) if vectors.shape[1:] == (2,) else vectors


def split_components(data: Data, keep: tuple[int, ...] = ()) -> Data:
    """Arrays whose number of columns is not in `keep`, as one scalar array a column."""
    pairs: list[tuple[str, NDArray[Any]]] = []
    for name, values in data.items():
        if values.ndim == 1 or values.shape[1] in keep:
            pairs.append((name, values))
        else:
            suffixes = "xyz" if values.shape[1] <= 3 else range(1, values.shape[1] + 1)
            pairs += [(f"{name}_{s}", v) for s, v in zip(suffixes, values.T, strict=False)]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"two data arrays would share a name among {[n for n, _ in pairs]}")
    return dict(pairs)
