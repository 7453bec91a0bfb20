"""How the triangles of a mesh, sound or not, meet one another."""

import math
from typing import TYPE_CHECKING

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.jit import index, kernel
from cvtmesh.triangulation.halfedges import find_twins, following, preceding, triangle_of
from cvtmesh.triangulation.planar import dot, minus, row

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

# In the sum of two cotangents. Cocircular points must pass at map offsets, and after a text file.
DELAUNAY_SLACK = 1e-6


class Topology:
    """Half-edge 3t + i runs from corner i of triangle t to corner i + 1.

    Only edges near the outline, a name or a fault are ever sorted. The rest have one twin each.
    """

    def __init__(self, mesh: "Mesh", points: Floats, corners: Ints, area: Floats) -> None:
        self.points, self.corners, self.origin = points, corners, corners.ravel()
        self.twin = find_twins(corners, len(points))
        self.constrained = self.twin == NONE  # On the outline, an interface or a named line.
        loose = np.flatnonzero(self.constrained)
        named = named_edges(mesh.boundaries)
        edges = self._edges_among(self.ends(loose), named, corners[area <= 0])
        uses = self._uses(edges)
        if (uses > 2).any():  # Doubled sheets pair off among themselves, away from their rims.
            edges = np.arange(len(self.origin))
            uses = self._uses(edges)
        self.outline = edges[uses == 1]
        self.one_sided = edges[(uses == 2) & self.constrained[edges]]  # Both run the same way.
        self.non_manifold = np.unique(np.sort(self.ends(edges[uses > 2])), axis=0)
        self.constrained[edges[self.are_among(self.ends(edges), named)]] = True

        self.region = region_numbers(mesh)
        self.neighbour_ratio = np.ones(len(corners))
        breaks = np.zeros(len(self.origin), bool)
        _compare_neighbours(
            points, self.origin, self.twin, area, self.region,
            self.constrained, self.neighbour_ratio, breaks,
        )  # fmt: skip
        self.non_delaunay = self.ends(np.flatnonzero(breaks))

        self.fan = np.bincount(self.origin, minlength=len(points))  # Triangles at each point.
        rim = np.bincount(self.ends(self.outline).ravel(), minlength=len(points))
        self.valences = self.fan + rim // 2
        self.interior = (self.fan > 0) & (rim == 0)

    def ends(self, edges: Ints) -> Ints:
        """The (k, 2) tails and heads of half-edges."""
        return np.column_stack([self.origin[edges], self.origin[turned(edges, 1)]])

    def are_among(self, pairs: Ints, others: Ints) -> Bools:
        """Which pairs of points are also in `others`, either way round."""
        return np.isin(self._keys(pairs), self._keys(others))

    def name_numbers(self, pairs: Ints, boundaries: dict[str, Ints]) -> Ints:
        """The place in `boundaries` of the smallest that has each pair of points, or NONE."""
        counts = np.array([len(edges) for edges in boundaries.values()], int)
        numbers = np.repeat(np.arange(len(counts)), counts)
        keys, wanted = self._keys(named_edges(boundaries)), self._keys(pairs)
        order = np.lexsort([counts[numbers], keys])
        found = np.append(order, -1)[np.searchsorted(keys[order], wanted)]
        return np.where(np.append(keys, -1)[found] == wanted, np.append(numbers, 0)[found], NONE)

    def _keys(self, pairs: Ints) -> Ints:
        tail, head = pairs.astype(np.int64).T
        return np.minimum(tail, head) * len(self.points) + np.maximum(tail, head)

    def _edges_among(self, *points: Ints) -> Ints:
        marked = np.zeros(len(self.points), bool)
        for some in points:
            marked[some] = True
        edges = np.flatnonzero(marked.take(self.origin))
        return edges[marked[self.origin[turned(edges, 1)]]]

    def _uses(self, edges: Ints) -> Ints:
        keys = self._keys(self.ends(edges))
        _, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return counts[group]


def turned(edges: Ints, steps: int) -> Ints:
    """The half-edges so many steps further round their triangles."""
    return edges - edges % 3 + (edges + steps) % 3


def named_edges(boundaries: dict[str, Ints]) -> Ints:
    """The (k, 2) ends of every edge that has a name."""
    ends = [np.asarray(edges)[:, :2] for edges in boundaries.values() if len(edges)]
    return np.concatenate([np.empty((0, 2), np.int64), *ends])


def region_numbers(mesh: "Mesh") -> Ints:
    """Each triangle's place in `mesh.regions`, or NONE. Where sets overlap, the smaller wins."""
    numbers = np.full(len(mesh.triangles), NONE, np.int32)
    for number, members in sorted(enumerate(mesh.regions.values()), key=lambda r: -len(r[1])):
        numbers[np.asarray(members, np.intp)] = number
    return numbers


@kernel
def _compare_neighbours(
    points: Floats,
    origin: Ints,
    twin: Ints,
    area: Floats,
    region: Ints,
    constrained: Bools,
    ratio: Floats,
    breaks: Bools,
) -> None:
    """Adds interfaces to `constrained`, and marks the free edges that are not Delaunay."""
    for edge in range(len(origin)):
        other = index(twin[edge])
        if other < edge:
            continue
        left, right = triangle_of(edge), triangle_of(other)
        if region[left] != region[right]:
            constrained[edge] = constrained[other] = True
        if min(area[left], area[right]) <= 0:
            continue
        step = math.sqrt(max(area[left], area[right]) / min(area[left], area[right]))
        ratio[left], ratio[right] = max(ratio[left], step), max(ratio[right], step)
        a, b = row(points, index(origin[edge])), row(points, index(origin[following(edge)]))
        c = row(points, index(origin[preceding(edge)]))
        d = row(points, index(origin[preceding(other)]))
        cotangents = (
            dot(minus(a, c), minus(b, c)) / area[left] + dot(minus(a, d), minus(b, d)) / area[right]
        ) / 2
        breaks[edge] = cotangents < -DELAUNAY_SLACK and not constrained[edge]
