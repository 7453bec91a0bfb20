"""Fill a triangulation with sites from its walls inward, by Rebay's frontal insertion."""

import math
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Ints, Point
from cvtmesh.cvt.field import SizeField, size_at
from cvtmesh.cvt.labelled import FREE, Labelled
from cvtmesh.jit import index, inline, kernel
from cvtmesh.triangulation.edits import has_room, legalise, split_edge, split_triangle
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    corners,
    corners_of,
    following,
    head,
    next_spoke,
    opposite,
    preceding,
    tail,
    triangle_of,
    walk,
    wall_on,
)
from cvtmesh.triangulation.planar import (
    distance,
    distance_to_segment,
    dot,
    minus,
    shifted,
    squared_distance,
    twice_area,
)

_LARGEST = 0.76  # The circumradius, in sizes, of a finished triangle. An equilateral one has 0.577.
_FOLLOWING = 0.25  # How far a new triangle's sides lean from the size toward its base's length.
_WIDE, _SHARP = 1 / math.tan(math.radians(82)), 1 / math.tan(math.radians(63))  # Of corners.
_CLEARANCE = 0.5  # Between a new site and a wall, in sizes.
_RANKS = 30  # Bases whose lengths differ by less than one part in this many count as equally good.
_WORST_RANK = 2 * _RANKS
_CHUNK = 200_000  # Sites between two chances to see Ctrl-C.


class Front(NamedTuple):
    """Triangles that are too large wait in a queue once they touch a wall or a finished one."""

    finished: Bools
    queued: Bools
    behind: Ints  # Triangle → the next in its queue.
    ends: Ints  # Rank → the first and last triangle of its queue.


def fill(state: Labelled, field: SizeField, expected: int) -> Labelled:
    """Insert sites until no triangle is too large. About `expected` will be needed."""
    while True:
        state = state.with_room(expected + 16, spare=0.2)
        capacity = len(state.mesh.region)
        finished, queued = np.zeros((2, capacity), bool)
        ends = np.full((_WORST_RANK + 1, 2), NONE)
        front = Front(finished, queued, np.empty(capacity, np.int32), ends)
        _open(state, front)
        while _advance(state, field, front):
            pass
        if (ends[:, 0] == NONE).all():
            return state
        expected = int(state.mesh.counts[SITES])


@inline
def _is_small(state: Labelled, triangle: int) -> bool:
    """Whether a triangle needs no site.

    One that fills a wide corner alone always needs one, and a prescribed tip never does.
    """
    mesh, whole, size = state.mesh, state.chains.whole, 0.0
    a, b, c = corners_of(mesh, triangle)
    area, wide = twice_area(a, b, c), False
    # The circumradius is the product of the edges over four times the area.
    edges = squared_distance(a, b) * squared_distance(b, c) * squared_distance(c, a)
    for edge in range(3 * triangle, 3 * triangle + 3):
        size += state.sites.size[tail(mesh, edge)]
        if wall_on(mesh, edge) != NONE and wall_on(mesh, preceding(edge)) != NONE:
            cotangent = dot(minus(b, a), minus(c, a)) / area
            if (
                cotangent > _SHARP
                and whole[mesh.wall[edge] >> 1]
                and whole[mesh.wall[preceding(edge)] >> 1]
            ):
                return True
            wide |= cotangent < _WIDE
        a, b, c = b, c, a
    return not wide and edges < (2 / 3 * _LARGEST * size * area) ** 2


@inline
def _size_on(state: Labelled, edge: int) -> float:
    return (state.sites.size[tail(state.mesh, edge)] + state.sites.size[head(state.mesh, edge)]) / 2


@inline
def _on_front(state: Labelled, front: Front, edge: int) -> bool:
    twin = opposite(state.mesh, edge)
    return wall_on(state.mesh, edge) != NONE or front.finished[triangle_of(twin)]


@inline
def _offer(state: Labelled, front: Front, triangle: int) -> None:
    """Queue a triangle: those on the best-fitting bases first, and then the oldest.

    Rows thus grow whole from the walls, and a flaw waits until sound rows have closed in on it.
    """
    base = NONE if front.queued[triangle] else _base(state, front, triangle)
    if base != NONE:
        a, b, _ = corners(state.mesh, base)
        rank = int(abs(distance(a, b) / _size_on(state, base) - 1) * _RANKS + 0.5)
        rank, ends = min(rank, _WORST_RANK), front.ends
        if ends[rank, 0] == NONE:
            ends[rank, 0] = triangle
        else:
            front.behind[ends[rank, 1]] = triangle
        ends[rank, 1], front.behind[triangle], front.queued[triangle] = triangle, NONE, True


@inline
def _take(front: Front) -> int:
    for rank in range(len(front.ends)):
        triangle = front.ends[rank, 0]
        if triangle != NONE:
            front.ends[rank, 0], front.queued[triangle] = front.behind[triangle], False
            return triangle
    return NONE


@kernel
def _open(state: Labelled, front: Front) -> None:
    for triangle in range(state.mesh.counts[TRIANGLES]):
        front.finished[triangle] = _is_small(state, triangle)
    for triangle in range(state.mesh.counts[TRIANGLES]):
        _offer(state, front, triangle)


@kernel
def _advance(state: Labelled, field: SizeField, front: Front) -> bool:
    """Take a chunk of triangles from the queues, and say whether there is more to do, and room."""
    mesh = state.mesh
    for _ in range(_CHUNK):
        triangle = _take(front) if has_room(mesh) else NONE
        if triangle == NONE:
            return False
        base = _base(state, front, triangle)
        if base == NONE:
            continue
        site = _build_on(state, field, base)
        if site == NONE:
            front.finished[triangle] = True
            for edge in range(3 * triangle, 3 * triangle + 3):
                if mesh.twin[edge] != NONE:
                    _offer(state, front, triangle_of(opposite(mesh, edge)))
        else:
            _judge_ring(state, front, site)
    return True


@inline
def _base(state: Labelled, front: Front, triangle: int) -> int:
    """The shortest edge that a triangle has on the front, if it still needs a site."""
    base, shortest = NONE, math.inf
    if not front.finished[triangle]:
        a, b, c = corners_of(state.mesh, triangle)
        for edge in range(3 * triangle, 3 * triangle + 3):
            if _on_front(state, front, edge) and squared_distance(a, b) < shortest:
                base, shortest = edge, squared_distance(a, b)
            a, b, c = b, c, a
    return base


@inline
def _judge_ring(state: Labelled, front: Front, site: int) -> None:
    """Judge the triangles around a new site, and queue those that the front now touches."""
    mesh = state.mesh
    spoke = first = index(mesh.leaving[site])
    while spoke != NONE:
        front.finished[triangle_of(spoke)] = _is_small(state, triangle_of(spoke))
        spoke = next_spoke(mesh, spoke, first)
    spoke = first
    while spoke != NONE:
        edge = opposite(mesh, following(spoke)) if front.finished[triangle_of(spoke)] else spoke
        if edge != NONE:
            _offer(state, front, triangle_of(edge))
        spoke = next_spoke(mesh, spoke, first)


@inline
def _build_on(state: Labelled, field: SizeField, base: int) -> int:
    """Insert the apex of an ideal triangle on `base`, and return it; NONE if it does not fit.

    The apex stops at the circumcentre, up to which no site is nearer to it than the base's ends.
    """
    mesh, sites = state.mesh, state.sites
    a, b, c = corners(mesh, base)
    span = minus(b, a)
    middle, normal = shifted(a, span, 0.5), (-span[1], span[0])
    farthest = dot(minus(a, c), minus(b, c)) / (2 * twice_area(a, b, c))  # In lengths of the base.
    if not farthest > 0.25:
        return NONE
    size = at_base = _size_on(state, base)
    hint, length, point = index(sites.hint[tail(mesh, base)]), distance(a, b), middle
    for _ in range(2):  # The second time with the size at the apex.
        side = (1 - _FOLLOWING) * (at_base + size) / 2 / length + _FOLLOWING
        point = shifted(middle, normal, min(math.sqrt(max(side * side - 0.25, 0.25)), farthest))
        size, hint = size_at(field, hint, point)
    site = _insert(state, triangle_of(base), point, _CLEARANCE * size)
    if site != NONE:
        sites.chain[site], sites.along[site] = FREE, 0.0
        sites.size[site], sites.hint[site] = size, hint
        legalise(mesh, site)
    return site


@inline
def _insert(state: Labelled, start: int, point: Point, clearance: float) -> int:
    mesh = state.mesh
    triangle, barrier = walk(mesh, start, point, True)
    if barrier != NONE:
        return NONE
    touched = NONE
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b, c = corners(mesh, edge)
        if squared_distance(point, a) < clearance * clearance:
            return NONE
        if wall_on(mesh, edge) != NONE:
            if distance_to_segment(point, a, b) < clearance:
                return NONE
        elif twice_area(a, b, point) < 1e-9 * twice_area(a, b, c):
            touched = edge
    if touched != NONE:
        return split_edge(mesh, touched, point)
    return split_triangle(mesh, triangle, point)
