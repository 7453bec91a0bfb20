"""Fill a triangulation with sites from its walls inward, by Rebay's frontal insertion."""

import math
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Point
from cvtmesh.cvt.field import SizeField, size_at
from cvtmesh.cvt.labelled import FREE, Labelled
from cvtmesh.heap import Heap, pop, push
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.triangulation.edits import has_room, legalise, split_edge, split_triangle
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    corners,
    following,
    head,
    next_spoke,
    opposite,
    padded,
    tail,
    triangle_of,
    walk,
)
from cvtmesh.triangulation.planar import (
    distance_to_segment,
    dot,
    minus,
    shifted,
    squared_distance,
    twice_area,
)

TUNE = np.array([0.70, 0.0, 0.0, 0.0, 1.0])
_CHUNK = 200_000  # Sites between two chances to see Ctrl-C.


class Front(NamedTuple):
    """Triangles that are too large wait in the queue once they touch a wall or a finished one."""

    queue: Heap
    finished: Bools
    queued: Bools
    tune: Floats


def fill(state: Labelled, field: SizeField, expected: int) -> Labelled:
    """Insert sites until no triangle is too large. About `expected` will be needed."""
    while True:
        state = state.with_room(expected + 16)
        capacity = len(state.mesh.region)
        front = Front(
            Heap.empty(capacity), np.zeros(capacity, bool), np.zeros(capacity, bool), TUNE
        )
        _open(state, front)
        while front.queue.length[0] and state.mesh.counts[SITES] < len(state.mesh.leaving):
            _advance(state, field, front, _CHUNK)
        if not front.queue.length[0]:
            return state
        expected = int(state.mesh.counts[SITES])


@inline
def _excess(state: Labelled, triangle: int) -> float:
    """The square of a triangle's circumradius over its size."""
    a, b, c = corners(state.mesh, 3 * triangle)
    size = 0.0
    for edge in range(3 * triangle, 3 * triangle + 3):
        size += state.sites.size[tail(state.mesh, edge)]
    edges = squared_distance(a, b) * squared_distance(b, c) * squared_distance(c, a)
    return edges / (twice_area(a, b, c) * size * (2 / 3)) ** 2


@inline
def _on_front(state: Labelled, front: Front, edge: int) -> bool:
    twin = opposite(state.mesh, edge)
    return twin == NONE or state.mesh.wall[edge] != NONE or front.finished[triangle_of(twin)]


@subroutine
def _offer(state: Labelled, front: Front, triangle: int) -> None:
    if front.finished[triangle] or front.queued[triangle]:
        return
    for edge in range(3 * triangle, 3 * triangle + 3):
        if _on_front(state, front, edge):
            front.queued[triangle] = True
            key = -_excess(state, triangle)
            if front.tune[1] == 1:
                key = float(state.mesh.counts[SITES])
            if front.tune[1] == 2:
                key = state.sites.size[tail(state.mesh, edge)]
            if front.tune[1] == 3:
                a, b, _ = corners(state.mesh, edge)
                h = (
                    state.sites.size[tail(state.mesh, edge)]
                    + state.sites.size[head(state.mesh, edge)]
                ) / 2
                key = (
                    round(abs(math.sqrt(squared_distance(a, b)) / h - 1) * 30)
                    + state.mesh.counts[SITES] * 1e-9
                )
            push(front.queue, key, triangle)
            return


@kernel
def _open(state: Labelled, front: Front) -> None:
    for triangle in range(state.mesh.counts[TRIANGLES]):
        front.finished[triangle] = _excess(state, triangle) < front.tune[0] ** 2
    for triangle in range(state.mesh.counts[TRIANGLES]):
        _offer(state, front, triangle)


@kernel
def _advance(state: Labelled, field: SizeField, front: Front, most: int) -> None:
    mesh = state.mesh
    for _ in range(most):
        if not front.queue.length[0] or not has_room(mesh):
            return
        key, triangle = pop(front.queue)
        front.queued[triangle] = False
        if front.tune[1] == 0 and key < -1.0001 * _excess(state, triangle):
            _offer(state, front, triangle)
            continue
        base = _base(state, front, triangle)
        if base == NONE:
            continue
        site = _build_on(state, field, front, base)
        if site == NONE:
            front.finished[triangle] = True
            for edge in range(3 * triangle, 3 * triangle + 3):
                if mesh.twin[edge] != NONE:
                    _offer(state, front, triangle_of(opposite(mesh, edge)))
        else:
            _survey(state, front, site)


@inline
def _base(state: Labelled, front: Front, triangle: int) -> int:
    """The shortest edge that a triangle has on the front, if it still needs a site."""
    base, shortest = NONE, math.inf
    if not front.finished[triangle]:
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b, _ = corners(state.mesh, edge)
            if _on_front(state, front, edge) and squared_distance(a, b) < shortest:
                base, shortest = edge, squared_distance(a, b)
    return base


@inline
def _survey(state: Labelled, front: Front, site: int) -> None:
    """Judge the triangles around a new site, and queue those that the front now touches."""
    mesh = state.mesh
    spoke = first = index(mesh.leaving[site])
    while spoke != NONE:
        front.finished[triangle_of(spoke)] = _excess(state, triangle_of(spoke)) < front.tune[0] ** 2
        spoke = next_spoke(mesh, spoke, first)
    spoke = first
    while spoke != NONE:
        beyond = opposite(mesh, following(spoke))
        if not front.finished[triangle_of(spoke)]:
            _offer(state, front, triangle_of(spoke))
        elif beyond != NONE:
            _offer(state, front, triangle_of(beyond))
        spoke = next_spoke(mesh, spoke, first)


@inline
def _build_on(state: Labelled, field: SizeField, front: Front, base: int) -> int:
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
    at_base = (sites.size[tail(mesh, base)] + sites.size[head(mesh, base)]) / 2
    size, hint = at_base, index(sites.hint[tail(mesh, base)])
    length = math.sqrt(dot(span, span))
    point = middle
    for _ in range(2):
        side = (at_base + size) / 2 / length * front.tune[4]
        side = side ** (1 - front.tune[2])
        height = math.sqrt(max(side * side - 0.25, 0.25))
        height += front.tune[3] * (side * 0.8660254037844386 - height)
        point = shifted(middle, normal, min(height, farthest))
        size, hint = size_at(field, hint, point)
    site = _insert(state, triangle_of(base), point, 0.35 * size)
    if site != NONE:
        sites.chain[site], sites.along[site] = FREE, 0.0
        sites.size[site], sites.hint[site] = size, hint
        legalise(mesh, site)
    return site


@inline
def _insert(state: Labelled, start: int, point: Point, clearance: float) -> int:
    mesh = state.mesh
    triangle, barrier = walk(mesh, start, point, np.bool_(True))
    if barrier != NONE:
        return NONE
    touched = NONE
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b, c = corners(mesh, edge)
        if squared_distance(point, a) < clearance * clearance:
            return NONE
        if mesh.wall[edge] != NONE or mesh.twin[edge] == NONE:
            if distance_to_segment(point, a, b) < clearance:
                return NONE
        elif twice_area(a, b, point) < 1e-9 * twice_area(a, b, c):
            touched = edge
    if touched != NONE:
        return split_edge(mesh, touched, point)
    return split_triangle(mesh, triangle, point)
