"""The Delaunay triangulation of sites in a square, by Bowyer and Watson's insertion.

Taken along a space-filling curve, it needs half the instructions of Triangle and `link`. But
it works in plain floating point, so at a triangle too flat to trust, Triangle takes over.
"""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints, Point
from cvtmesh.jit import index, inline, kernel
from cvtmesh.triangulation.backend import triangulate
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    Triangulation,
    following,
    link,
    preceding,
    triangle_of,
)
from cvtmesh.triangulation.planar import breaks_delaunay, row, squared_distance, twice_area

THINNING = 8  # Each sweep inserts this many times as many sites as the last.
SITES_A_CALL = 1 << 16
FLAT = 1e-13  # Rounding could decide the sense of a triangle this low, for its length.


class _Cavity(NamedTuple):
    """Scratch space for the triangles whose circumcircles hold a new site."""

    triangles: np.ndarray
    pending: np.ndarray  # Its half-edges that have yet to be looked across.
    rim: Ints  # Anticlockwise: the corner at which each side starts, and the half-edge beyond.


def delaunay(points: Floats) -> Triangulation:
    """Triangulate distinct points, of which the last four are an anticlockwise square."""
    count = len(points) - 4
    mesh = link(points, count + np.array([[0, 1, 2], [0, 2, 3]])).with_room(count)
    mesh = mesh._replace(points=points, leaving=mesh.leaving[: len(points)])
    if not _insert_all(mesh, count):
        return link(points, triangulate(points))
    mesh.counts[SITES], mesh.wall[:], mesh.region[:] = len(points), NONE, 0
    return mesh


def _insert_all(mesh: Triangulation, count: int) -> bool:
    """Coarse to fine, since each site then lands among others and its cavity is small."""
    room = len(mesh.points) + 4
    triangles, pending = np.empty((2, room), np.uint32)
    cavity = _Cavity(triangles, pending, np.empty((room, 2), np.int32))
    unsigned = mesh._replace(origin=mesh.origin.view(np.uint32))  # Spares tests for i < 0.
    step = THINNING ** int(np.log(count) / np.log(THINNING))
    while step:
        for first in range(0, count, step * SITES_A_CALL):
            if not _insert(unsigned, first, min(first + step * SITES_A_CALL, count), step, cavity):
                return False
        step //= THINNING
    return True


@kernel
def _insert(mesh: Triangulation, first: int, last: int, step: int, cavity: _Cavity) -> bool:
    near = 0
    for site in range(first, last, step):
        if mesh.leaving[site] == NONE:
            point = row(mesh.points, site)
            triangle = _locate(mesh, near, point)
            sides = 0 if triangle == NONE else _dig(mesh, triangle, point, cavity)
            if not sides:
                return False
            _fill(mesh, site, cavity, sides)
        near = index(mesh.leaving[site])
    return True


@inline
def _corner(mesh: Triangulation, edge: int) -> Point:
    return row(mesh.points, index(mesh.origin[np.uint32(edge)]))


@inline
def _locate(mesh: Triangulation, edge: int, point: Point) -> int:
    """The triangle that holds a point. In a Delaunay mesh, any edge that faces it leads nearer."""
    cleared = 0
    for _ in range(len(mesh.twin) + 3):
        if twice_area(_corner(mesh, edge), _corner(mesh, following(edge)), point) < 0:
            edge, cleared = index(mesh.twin[np.uint32(edge)]), 0
        cleared += 1
        if cleared == 3:
            return triangle_of(edge)
        edge = following(edge)
    return NONE


@inline
def _dig(mesh: Triangulation, triangle: int, point: Point, cavity: _Cavity) -> int:
    """Find the cavity and count its sides. It is a tree, so depth first meets them in order."""
    cavity.triangles[0] = triangle
    for side in range(3):
        cavity.pending[side] = 3 * triangle + 2 - side
    dug, pending, sides = 1, 3, 0
    while pending:
        pending -= 1
        edge = index(cavity.pending[np.uint32(pending)])
        beyond = index(mesh.twin[edge])
        a, b = _corner(mesh, edge), _corner(mesh, following(edge))
        if beyond != NONE and breaks_delaunay(a, b, point, _corner(mesh, preceding(beyond))):
            if dug + 4 > len(cavity.triangles):  # Rounding has led it round in a circle.
                return 0
            cavity.triangles[dug] = triangle_of(beyond)
            cavity.pending[pending] = preceding(beyond)
            cavity.pending[pending + 1] = following(beyond)
            dug, pending = dug + 1, pending + 2
        elif is_flat(point, a, b):
            return 0
        else:
            cavity.rim[sides, 0], cavity.rim[sides, 1] = mesh.origin[edge], beyond
            sides += 1
    return sides


@inline
def _fill(mesh: Triangulation, site: int, cavity: _Cavity, sides: int) -> None:
    """Join a site to each side of its cavity, reusing the old triangles and adding two."""
    for new in (sides - 2, sides - 1):
        cavity.triangles[new] = mesh.counts[TRIANGLES]
        mesh.counts[TRIANGLES] += 1
    before = 3 * index(cavity.triangles[sides - 1])
    for side in range(sides):
        spoke = 3 * index(cavity.triangles[side])
        corner, beyond = np.uint32(cavity.rim[side, 0]), cavity.rim[side, 1]
        mesh.origin[spoke], mesh.origin[spoke + 1], mesh.origin[before + 2] = site, corner, corner
        mesh.twin[spoke], mesh.twin[spoke + 1], mesh.twin[before + 2] = before + 2, beyond, spoke
        if beyond != NONE:
            mesh.twin[np.uint32(beyond)] = spoke + 1
        mesh.leaving[corner], before = spoke + 1, spoke
    mesh.leaving[site] = before


@inline
def is_flat(a: Point, b: Point, c: Point) -> bool:
    """Whether a triangle is clockwise, or so low that it might be."""
    return twice_area(a, b, c) <= FLAT * (squared_distance(a, b) + squared_distance(a, c))
