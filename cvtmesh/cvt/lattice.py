"""A hexagonal lattice of sites where the size is constant: already centroidal, and equilateral."""

import math
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints, Point
from cvtmesh.cvt.field import SizeField
from cvtmesh.jit import inline, kernel
from cvtmesh.triangulation.halfedges import TRIANGLES, corners_of, find_twins, tail
from cvtmesh.triangulation.planar import ROOT3, cross, minus, row, shifted, squared_distance

MARGIN = 8.0  # In sizes. Thin walls get no lattice, and rows that follow them instead.
_MOST_CELLS_A_TRIANGLE = 30  # A domain that fills less of its bounding box goes without.


class Grid(NamedTuple):
    """Node (j, i) lies at origin + i·across + j·up."""

    origin: Point
    across: Point
    up: Point


class Lattice(NamedTuple):
    points: Floats
    hints: Ints  # Point → the size field's triangle that holds it.
    regions: Ints  # Hint → its region.
    size: float
    triangles: Ints
    twin: Ints
    rim: Ints  # The half-edges that have no twin.
    rim_sites: Ints  # The points on them.
    rim_edges: Ints  # (k, 2) into `rim_sites`.


def lay_lattice(
    field: SizeField, plateau: float, edge: Floats, boundary: Floats, triangles: float
) -> Lattice | None:
    """Cover the places whose size is `plateau`, but for a margin around the boundary's sites.

    One row of the lattice would hold both ends of `edge`. None if there is no room for it.
    """
    across = edge[1] - edge[0]
    up = np.array([[0.5, -ROOT3 / 2], [ROOT3 / 2, 0.5]]) @ across
    skewed = (boundary - edge[0]) @ np.linalg.inv([across, up])
    low, high = np.floor(skewed.min(0)) - 1, np.ceil(skewed.max(0)) + 1
    columns, rows = (high - low + 1).astype(int)
    grid = Grid(tuple(edge[0] + low @ [across, up]), tuple(across), tuple(up))
    if rows * columns > _MOST_CELLS_A_TRIANGLE * triangles:
        return None
    nodes = np.zeros((rows, columns), np.int32)  # 0 off the lattice, and otherwise 1 + the hint.
    _cover(field, plateau * (1 - 1e-9), grid, nodes)
    _clear(boundary, MARGIN * plateau, grid, nodes)
    most = np.count_nonzero(nodes)
    points = np.empty((most, 2))
    hints = np.empty(most, np.int32)
    made = np.empty((2 * most, 3), np.int32)
    point_count, triangle_count = _connect(grid, nodes, points, hints, made)
    if not triangle_count:
        return None
    points, hints, made = points[:point_count], hints[:point_count], made[:triangle_count]
    twin = find_twins(made, point_count)
    rim = np.flatnonzero(twin == NONE)
    ends = made[rim[:, None] // 3, (rim[:, None] + np.arange(2)) % 3]
    rim_sites = np.unique(ends)
    regions = field.background.region
    return Lattice(
        points, hints, regions, plateau, made, twin, rim, rim_sites, rim_sites.searchsorted(ends)
    )


@inline
def _skewed(grid: Grid, point: Point) -> Point:
    offset, area = minus(point, grid.origin), cross(grid.across, grid.up)
    return cross(offset, grid.up) / area, cross(grid.across, offset) / area


@inline
def _node(grid: Grid, j: int, i: int) -> Point:
    return shifted(shifted(grid.origin, grid.across, float(i)), grid.up, float(j))


@kernel
def _cover(field: SizeField, plateau: float, grid: Grid, nodes: Ints) -> None:
    """Mark the nodes in each of the size field's level triangles, a row at a time."""
    background = field.background
    for triangle in range(background.counts[TRIANGLES]):
        level = background.region[triangle] != NONE
        for edge in range(3 * triangle, 3 * triangle + 3):
            level &= field.sizes[tail(background, edge)] >= plateau
        if not level:
            continue
        a, b, c = corners_of(background, triangle)
        a, b, c = _skewed(grid, a), _skewed(grid, b), _skewed(grid, c)
        bottom, top = min(a[1], b[1], c[1]) - 1e-7, max(a[1], b[1], c[1]) + 1e-7
        for j in range(math.ceil(bottom), math.floor(top) + 1):
            left, right = math.inf, -math.inf
            for p, q in ((a, b), (b, c), (c, a)):
                if min(p[1], q[1]) - 1e-7 <= j <= max(p[1], q[1]) + 1e-7 and p[1] != q[1]:
                    x = p[0] + min(max((j - p[1]) / (q[1] - p[1]), 0.0), 1.0) * (q[0] - p[0])
                    left, right = min(left, x), max(right, x)
            if left <= right:
                for i in range(math.ceil(left - 1e-7), math.floor(right + 1e-7) + 1):
                    nodes[j, i] = triangle + 1


@kernel
def _clear(boundary: Floats, margin: float, grid: Grid, nodes: Ints) -> None:
    reach = int(margin / math.hypot(grid.across[0], grid.across[1]) * 2 / ROOT3) + 1
    for site in range(len(boundary)):
        x, y = _skewed(grid, row(boundary, site))
        for j in range(max(int(y) - reach, 0), min(int(y) + reach + 1, nodes.shape[0])):
            for i in range(max(int(x) - reach, 0), min(int(x) + reach + 1, nodes.shape[1])):
                if squared_distance(_node(grid, j, i), row(boundary, site)) < margin * margin:
                    nodes[j, i] = 0


@kernel
def _connect(
    grid: Grid, nodes: Ints, points: Floats, hints: Ints, triangles: Ints
) -> tuple[int, int]:
    """Join marked nodes into triangles. A node's mark turns into −1 − its number at first use."""
    placed = made = 0
    for j in range(nodes.shape[0] - 1):
        for i in range(nodes.shape[1] - 1):
            if not (nodes[j, i + 1] and nodes[j + 1, i]):
                continue
            for upper in range(2):
                if not nodes[j + upper, i + upper]:
                    continue
                three = (
                    (j + upper, i + upper),
                    (j + upper, i + 1 - upper),
                    (j + 1 - upper, i + upper),
                )
                for corner in range(3):
                    y, x = three[corner]
                    if nodes[y, x] > 0:
                        points[placed, 0], points[placed, 1] = _node(grid, y, x)
                        hints[placed], nodes[y, x] = nodes[y, x] - 1, -1 - placed
                        placed += 1
                    triangles[made, corner] = -1 - nodes[y, x]
                made += 1
    return placed, made
