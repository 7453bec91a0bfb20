"""Cells cut into convex pieces: first by the domain's triangles, and then perhaps by a grid.

Pieces come in batches that fit the processor's cache, so memory stays small.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.cvt.cells import clip, put
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.tessellation.boxtree import BoxTree
from cvtmesh.tessellation.plane.diagram import Diagram
from cvtmesh.tessellation.plane.region import Region, is_clear
from cvtmesh.triangulation.halfedges import Triangulation, head, next_spoke, triangle_of
from cvtmesh.triangulation.planar import dot, minus, row

BATCH = 1 << 14  # Corners.
FULL = -1  # In place of a count of pieces: there was no room for them.
GROWTH = 4  # Rounding can dent a cell, and then three clips can multiply its corners by 1.5³.


class Pieces(NamedTuple):
    """Piece k is `corners[starts[k]:starts[k + 1]]`, anticlockwise."""

    corners: Floats  # Rows as in `cvt.cells`, in working coordinates.
    starts: Ints
    owners: Ints  # The site of each piece.
    tiles: Ints  # Its square of the grid, as column · rows + row, once it is diced.

    def only(self, chosen: Bools) -> "Pieces":
        """Some of the pieces, with no square, so that they can be diced anew."""
        counts, owners = np.diff(self.starts), self.owners[chosen]
        corners = self.corners[: self.starts[-1]].compress(chosen.repeat(counts), axis=0)
        return Pieces(corners, np.r_[0, counts[chosen].cumsum()], owners, np.zeros_like(owners))


class Grid(NamedTuple):
    """Equal rectangles that divide the box from `low` to `high`."""

    low: Floats
    high: Floats
    shape: tuple[int, ...]  # Columns and rows.

    def divided(self, parts: int) -> "Grid":
        return self._replace(shape=tuple(parts * count for count in self.shape))


def cut_cells(diagram: Diagram, region: Region, chosen: Ints) -> Iterator[Pieces]:
    """The parts in the domain of the cells of some of the diagram's sites."""
    scratch = np.empty((3, GROWTH * len(diagram.mesh.points), 3))
    given = diagram.mesh, diagram.vertices, diagram.owners, chosen, region, scratch
    return _batches(_cut_cells, given, len(chosen))


def whole_triangles(triangles: Floats) -> Pieces:
    count = len(triangles)
    corners = np.c_[triangles.reshape(-1, 2), np.ones(3 * count)]
    return Pieces(corners, 3 * np.arange(count + 1), np.arange(count), np.zeros(count, np.int64))


def dice(batches: Iterable[Pieces], grid: Grid) -> Iterator[Pieces]:
    """The parts of pieces in each square of a grid. What is off the grid is dropped."""
    return _slices(_slices(batches, grid, axis=0), grid, axis=1)


def _slices(batches: Iterable[Pieces], grid: Grid, axis: int) -> Iterator[Pieces]:
    lines = np.linspace(grid.low[axis], grid.high[axis], grid.shape[axis] + 1)
    for pieces in batches:
        scratch = np.empty((GROWTH * np.diff(pieces.starts).max(initial=0), 3))
        yield from _batches(_slice, (pieces, axis, lines, scratch), len(pieces.owners))


def _batches(fill: Callable[..., tuple[int, int]], given: Any, total: int) -> Iterator[Pieces]:
    """Run a kernel that cuts up items until its batch is full, and says how far it got."""
    done, room = 0, BATCH
    while done < total:
        batch = Pieces(np.empty((room, 3)), *np.empty((3, room // 3 + 1), np.int64))
        batch.starts[0] = 0
        reached, count = fill(*given, done, batch)
        if reached == done:
            room *= 4
        elif count:
            corners, starts, owners, tiles = batch
            yield Pieces(corners, starts[: count + 1], owners[:count], tiles[:count])
        done = reached


@inline
def _keep(batch: Pieces, count: int, corners: int, owner: int, tile: int) -> int:
    """Count in the corners just written after the last piece, if they make a polygon."""
    if corners < 3:
        return count
    batch.starts[count + 1] = batch.starts[count] + corners
    batch.owners[count], batch.tiles[count] = owner, tile
    return count + 1


@kernel
def _cut_cells(
    mesh: Triangulation,
    vertices: Floats,
    owners: Ints,
    chosen: Ints,
    region: Region,
    scratch: Floats,
    first: int,
    batch: Pieces,
) -> tuple[int, int]:
    count = 0
    for number in range(first, len(chosen)):
        site, free = chosen[number], batch.corners[batch.starts[count] :]
        corners, low, high = _trace(mesh, vertices, site, free)
        if corners == FULL:
            return number, count
        if is_clear(region.raster, low, high):
            count = _keep(batch, count, corners, owners[site], 0)
            continue
        _trace(mesh, vertices, site, scratch[0])
        cell = _Cell(site, owners[site], corners, low, high)
        after = _cut_cell(mesh, cell, region, scratch, batch, count)
        if after == FULL:
            return number, count
        count = after
    return len(chosen), count


class _Cell(NamedTuple):
    site: int
    owner: int
    corners: int
    low: Point
    high: Point


@inline
def _trace(
    mesh: Triangulation, vertices: Floats, site: int, cell: Floats
) -> tuple[int, Point, Point]:
    """Write the ring of vertices around a site, and return their count and bounding box."""
    count, low, high = 0, (np.inf, np.inf), (-np.inf, -np.inf)
    spoke = first = index(mesh.leaving[site])
    while spoke != NONE:
        if count == len(cell):
            return FULL, low, high
        x, y = row(vertices, triangle_of(spoke))
        put(cell, index(np.uint32(count)), (x, y), 1.0)
        count += 1
        low, high = (min(low[0], x), min(low[1], y)), (max(high[0], x), max(high[1], y))
        spoke = next_spoke(mesh, spoke, first)
    return count, low, high


@subroutine
def _cut_cell(
    mesh: Triangulation, cell: _Cell, region: Region, scratch: Floats, batch: Pieces, count: int
) -> int:
    """Add the overlap of the cell in `scratch[0]` with each triangle of the domain."""
    tree, leaves = region.tree, len(region.tree.items)
    node = 1
    while node:
        if _may_meet(mesh, cell, tree, node):
            if node < leaves:
                node *= 2
                continue
            number = tree.items[node - leaves, 0]
            if number != NONE:
                triangle, free = region.triangles[number], batch.corners[batch.starts[count] :]
                if len(free) < GROWTH * cell.corners:
                    return FULL
                a, b, c = row(triangle, 0), row(triangle, 1), row(triangle, 2)
                corners = clip(scratch[0], cell.corners, a, b, scratch[1])
                corners = clip(scratch[1], corners, b, c, scratch[2])
                corners = clip(scratch[2], corners, c, a, free)
                count = _keep(batch, count, corners, cell.owner, 0)
        while node & 1:  # Climb out of finished subtrees, and past the root at last.
            node >>= 1
        node += node > 0
    return count


@inline
def _may_meet(mesh: Triangulation, cell: _Cell, tree: BoxTree, node: int) -> bool:
    """False if the cell's bounding box or one of its bisectors shuts out the node's box."""
    low, high = row(tree.low, node), row(tree.high, node)
    if max(low[0] - cell.high[0], low[1] - cell.high[1]) > 0:
        return False
    if max(cell.low[0] - high[0], cell.low[1] - high[1]) > 0:
        return False
    site = row(mesh.points, cell.site)
    if low[0] <= site[0] <= high[0] and low[1] <= site[1] <= high[1]:
        return True
    spoke = first = index(mesh.leaving[cell.site])
    while spoke != NONE:
        outward = minus(row(mesh.points, head(mesh, spoke)), site)
        innermost = (low[0] if outward[0] > 0 else high[0], low[1] if outward[1] > 0 else high[1])
        if 2 * dot(minus(innermost, site), outward) > dot(outward, outward):
            return False
        spoke = next_spoke(mesh, spoke, first)
    return True


@kernel
def _slice(
    pieces: Pieces, axis: int, lines: Floats, scratch: Floats, first: int, batch: Pieces
) -> tuple[int, int]:
    """Cut pieces into the slabs between equally spaced lines across an axis."""
    count, slabs = 0, len(lines) - 1
    per_length = slabs / (lines[-1] - lines[0])
    for number in range(first, len(pieces.owners)):
        piece = pieces.corners[pieces.starts[number] : pieces.starts[number + 1]]
        least, most = np.inf, -np.inf
        for corner in range(len(piece)):
            least, most = min(least, piece[corner, axis]), max(most, piece[corner, axis])
        start = int(min(max((least - lines[0]) * per_length, 0.0), slabs))
        stop = int(min(max((most - lines[0]) * per_length + 1, 0.0), slabs))
        before = count
        for slab in range(start, stop):
            free = batch.corners[batch.starts[count] :]
            if len(free) < GROWTH * len(piece):
                return number, before
            a, b = _line(axis, lines[slab])
            corners = clip(piece, len(piece), a, b, scratch)
            b, a = _line(axis, lines[slab + 1])
            corners = clip(scratch, corners, a, b, free)
            tile = pieces.tiles[number] * slabs + slab
            count = _keep(batch, count, corners, pieces.owners[number], tile)
    return len(pieces.owners), count


@inline
def _line(axis: int, at: float) -> tuple[Point, Point]:
    """Two points of a line across an axis, with the greater coordinates on its left."""
    return ((at, 1.0), (at, 0.0)) if axis == 0 else ((0.0, at), (1.0, at))
