"""A site's Voronoi cell in a constrained Delaunay triangulation, where cells stop at every wall.

The cell is the ring of circumcentres around the site. Walls at the site cut it into sectors.
"""

import math

import numpy as np

from cvtmesh.arrays import NONE, Floats, Point
from cvtmesh.cvt.cells import clip, moments, put
from cvtmesh.cvt.field import SizeField, size_at
from cvtmesh.cvt.labelled import Labelled, ring_start
from cvtmesh.jit import index, inline, subroutine
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    apex,
    corners,
    head,
    next_spoke,
    opposite,
    preceding,
    tail,
    triangle_of,
    walk,
    wall_on,
)
from cvtmesh.triangulation.planar import circumcentre, cross, dot, minus, row, shifted

_KINK = 0.002  # Sizes that miss their plane by this share of themselves are not on one.
_MOST_CORNERS = 256  # Only a pinned site can have more, and nothing depends on its centroid.


def cell_scratch() -> Floats:
    """Room for a cell, its clipped copy, and the spoke (x, y, rise in size) before each corner."""
    return np.empty((3, 2 * _MOST_CORNERS, 3))


@inline
def weigh(
    state: Labelled, field: SizeField, site: int, scratch: Floats
) -> tuple[float, float, float, float, bool, bool]:
    """The `moments` of a site's cell, whether any of its triangles is obtuse, and whether the
    size has a kink in it."""
    mesh, size = state.mesh, state.sites.size[site]
    cell, spare, spokes = scratch[0], scratch[1], scratch[2]
    mass = x = y = energy = 0.0
    any_obtuse = kinked = False
    spoke = first = ring_start(state, site)
    while spoke != NONE:
        count, last, obtuse = _trace(mesh, state.sites.size, spoke, cell, spokes)
        sides = count
        if mesh.wall[spoke] != NONE:
            _close_sector(count, cell, spokes)
            count, sides = count + 3, count + 1
        slope, misfit = _size_slope(cell, count, spokes, sides)
        for corner in range(count):
            cell[corner, 2] = size + dot(slope, row(cell, corner))
        if state.sites.chain[site] >= 0:
            count = _make_convex(row(spokes, 0), row(spokes, sides - 1), cell, count, spare)
        if obtuse:
            count = _clip_at_walls(mesh, spoke, last, cell, count, spare)
        if field.detailed and misfit > (_KINK * size) ** 2:
            kinked = True
            count = _follow_field(
                state, field, site, cell, count, math.sqrt(misfit) / (_KINK * size) - 1
            )
        sector = moments(cell, count, size)
        mass, x, y, energy = mass + sector[0], x + sector[1], y + sector[2], energy + sector[3]
        any_obtuse |= obtuse
        spoke = next_spoke(mesh, last, first)
    return mass, x, y, energy, any_obtuse, kinked


@inline
def _trace(
    mesh: Triangulation, sizes: Floats, first: int, cell: Floats, spokes: Floats
) -> tuple[int, int, bool]:
    """List the circumcentres anticlockwise from spoke `first`, once round or up to a wall.

    Returns their count, the last spoke, and whether any triangle was obtuse.
    """
    site = tail(mesh, first)
    centre, size = row(mesh.points, site), sizes[site]
    p = minus(row(mesh.points, head(mesh, first)), centre)
    put(spokes, 0, p, sizes[head(mesh, first)] - size)
    spoke, count, obtuse = first, 0, False
    while True:
        q = minus(row(mesh.points, apex(mesh, spoke)), centre)
        put(cell, count, circumcentre((0.0, 0.0), p, q), size)
        obtuse |= not (0 <= dot(p, q) <= min(dot(p, p), dot(q, q)))
        count += 1
        put(spokes, count, q, sizes[apex(mesh, spoke)] - size)
        back = preceding(spoke)
        if opposite(mesh, back) == first or wall_on(mesh, back) != NONE or count == _MOST_CORNERS:
            return count, spoke, obtuse
        spoke, p = opposite(mesh, back), q


@inline
def _close_sector(count: int, cell: Floats, spokes: Floats) -> None:
    """Come back to the first circumcentre by the two walls' midpoints and the site."""
    cell[count, 0], cell[count, 1] = shifted((0.0, 0.0), row(spokes, count), 0.5)
    cell[count + 1, 0], cell[count + 1, 1] = 0.0, 0.0
    cell[count + 2, 0], cell[count + 2, 1] = shifted((0.0, 0.0), row(spokes, 0), 0.5)


@inline
def _size_slope(cell: Floats, count: int, spokes: Floats, sides: int) -> tuple[Point, float]:
    """The gradient of the plane that best fits the sizes at a site's neighbours, and its mean
    square error.

    Each counts by the side that it shares with the cell. That side vanishes as their edge flips, so
    the centroid never jumps, and no site is tossed between two triangulations.
    """
    xx = xy = yy = xh = yh = hh = total = 0.0
    behind = row(cell, count - 1)
    for side in range(sides):
        dx, dy, rise = spokes[side, 0], spokes[side, 1], spokes[side, 2]
        weight = abs(cross((dx, dy), minus(row(cell, side), behind)))
        x, y, behind = weight * dx, weight * dy, row(cell, side)
        xx, xy, yy, xh, yh = xx + x * dx, xy + x * dy, yy + y * dy, xh + x * rise, yh + y * rise
        hh, total = hh + weight * rise * rise, total + weight
    scale = 1 / (xx * yy - xy * xy + 1e-9 * (xx + yy) ** 2 + 1e-300)
    slope = (yy * xh - xy * yh) * scale, (xx * yh - xy * xh) * scale
    return slope, (hh - dot(slope, (xh, yh))) / total


@subroutine
def _follow_field(
    state: Labelled, field: SizeField, site: int, cell: Floats, count: int, share: float
) -> int:
    """Halve each side, and bring the corners' sizes from the plane toward the field's own."""
    if count > _MOST_CORNERS:
        return count
    for corner in range(count - 1, -1, -1):
        for column in range(3):
            cell[2 * corner, column] = cell[corner, column]
    for middle in range(1, 2 * count, 2):
        for column in range(3):
            after = cell[(middle + 1) % (2 * count), column]
            cell[middle, column] = (cell[middle - 1, column] + after) / 2
    centre, hint = row(state.mesh.points, site), index(state.sites.hint[site])
    for corner in range(2 * count):
        size, hint = size_at(field, hint, shifted(centre, row(cell, corner), 1.0))
        cell[corner, 2] += min(share, 1.0) * (size - cell[corner, 2])
    return 2 * count


@inline
def _make_convex(first: Point, last: Point, cell: Floats, count: int, spare: Floats) -> int:
    """Trim a sector on a hollow curve to the lines of both its walls.

    Either line may have to cut the cell, and the centroid would jump when it began to.
    """
    if cross(first, last) > -1e-9 * dot(first, first):
        return count
    return clip(spare, clip(cell, count, (0.0, 0.0), first, spare), last, (0.0, 0.0), cell)


@subroutine
def _clip_at_walls(
    mesh: Triangulation, first: int, last: int, cell: Floats, count: int, spare: Floats
) -> int:
    """Cut a cell at each wall that hides one of its corners from that corner's own triangle."""
    centre, spoke = row(mesh.points, tail(mesh, first)), first
    while True:
        a, b, c = corners(mesh, spoke)
        wall = walk(mesh, triangle_of(spoke), circumcentre(a, b, c), True)[1]
        if wall != NONE and count < _MOST_CORNERS:
            a, b, _ = corners(mesh, wall)
            count = clip(cell, count, minus(a, centre), minus(b, centre), spare)
            for corner in range(count):
                put(cell, corner, row(spare, corner), spare[corner, 2])
        if spoke == last:
            return count
        spoke = opposite(mesh, preceding(spoke))
