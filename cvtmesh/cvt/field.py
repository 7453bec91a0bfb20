"""The size field: linear on each triangle of a background triangulation."""

from typing import NamedTuple

from cvtmesh.arrays import NONE, Floats, Point
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.jit import index, inline, kernel
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    Triangulation,
    corners_of,
    tail,
    walk,
)
from cvtmesh.triangulation.planar import ROOT3, row, twice_area

UNIT_AREA = ROOT3 / 4  # Of an equilateral triangle with edges of 1.


class SizeField(NamedTuple):
    """The background covers holes and bays too, so a walk through it always arrives."""

    background: Triangulation
    sizes: Floats
    detailed: bool = False  # Whether it has kinks that cells must see as they are.


@inline
def _weights(background: Triangulation, triangle: int, point: Point) -> tuple[float, float, float]:
    a, b, c = corners_of(background, triangle)
    return twice_area(b, c, point), twice_area(c, a, point), twice_area(a, b, point)


@inline
def size_at(field: SizeField, hint: int, point: Point) -> tuple[float, int]:
    """The size at a point, and the triangle that holds it, which is sought from `hint`."""
    background = field.background
    u, v, w = _weights(background, hint, point)
    if min(u, v, w) < 0:
        hint = walk(background, hint, point, False)[0]
        u, v, w = _weights(background, hint, point)
        u, v, w = max(u, 1e-300), max(v, 0.0), max(w, 0.0)
    a = field.sizes[tail(background, 3 * hint)]
    b = field.sizes[tail(background, 3 * hint + 1)]
    c = field.sizes[tail(background, 3 * hint + 2)]
    return a + (v * (b - a) + w * (c - a)) / (u + v + w), hint


@inline
def resize(state: Labelled, field: SizeField, site: int) -> None:
    """Bring a site's size up to date after it has moved."""
    sites, point = state.sites, row(state.mesh.points, site)
    sites.size[site], sites.hint[site] = size_at(field, index(sites.hint[site]), point)


@kernel
def resize_all(state: Labelled, field: SizeField) -> None:
    for site in range(state.mesh.counts[SITES]):
        resize(state, field, site)


@kernel
def triangles_needed(field: SizeField) -> float:
    """How many equilateral triangles of the local size would cover the domain."""
    background, total = field.background, 0.0
    for triangle in range(background.counts[TRIANGLES]):
        if background.region[triangle] != NONE:
            a, b, c = corners_of(background, triangle)
            size = 0.0
            for edge in range(3 * triangle, 3 * triangle + 3):
                size += field.sizes[background.origin[edge]] / 3
            total += twice_area(a, b, c) / (2 * UNIT_AREA * size * size)
    return total
