"""A local search for the polylines that follow given paths closely and cost the fewest triangles.

Each vertex of a polyline stands for one station of its path, and lies within the tolerance of it.
An edge is allowed if the stations from its first end's to its second's are all within the
tolerance of it, which bounds the distance between path and polyline in both directions.

A step takes a window of one to three edges, and puts one or two cheaper edges in their place.
It crosses no other edge and sweeps over none, so the topology never changes.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.geometry.edge_costs import (
    AMPLE,
    Edge,
    closest,
    distance,
    leftward,
    pair_cost,
    shortfall,
)
from cvtmesh.geometry.nearest import halving_order
from cvtmesh.jit import index, inline, kernel, subroutine

# Costs that decide where features are ample. A vertex costs more than straying can, so that
# edges grow as long as they may: the mesh's size may be far above the tolerance.
VERTEX_COST = 0.02
STRAYING_COST = 0.01  # For the mean distance from the stations, in tolerances.
OFFSET_COST = 0.03  # For a vertex's distance from its station, in tolerances.
LEAST_GAIN = 1e-5

THINNING_SHARE = 0.3  # Of the tolerance, spent before costs are counted.
TRIES = 12  # Random vertices tried in a window, each sweep.
PATIENCE = 3  # Sweeps without a change nearby, after which a vertex is left alone.
MOST_SWEEPS = 30


class Stations(NamedTuple):
    """Points along paths, one path after another. Each path's two ends are pinned."""

    points: Floats
    tolerances: Floats
    given: Bools  # Whether it is a vertex at the start.
    pinned: Bools
    last: Bools
    two_sided: Bools  # Whether the path's right is meshed, as well as its left.


class Drawing(NamedTuple):
    """The polylines so far, and a binary tree of the boxes of their edges."""

    positions: Floats
    following: Ints  # The next vertex's station; NONE at a path's end, or where there is no vertex.
    patience: Ints
    boxes: Floats  # (2k, 4) least x, y, −x and −y. Node i has the children 2i and 2i + 1.
    leaves: Ints  # Each station's node, which holds the edge that leaves it.
    owners: Ints  # (k,) each leaf's station.
    nearby: Ints  # Scratch: the edges around the window.
    randoms: Floats


class Window(NamedTuple):
    """Up to three edges, as four vertices; an edge between equal stations is absent."""

    stations: tuple[int, int, int, int]
    points: tuple[Point, Point, Point, Point]


def redraw(stations: Stations) -> tuple[Bools, Floats]:
    """Which stations have a vertex in the end, and where those vertices are."""
    count, owners = len(stations.points), halving_order(stations.points)
    leaves, following = np.empty(count, dtype=np.int64), np.full(count, NONE)
    leaves[owners] = len(owners) + np.arange(len(owners))
    given = np.flatnonzero(stations.given)
    following[given] = np.where(stations.last[given], NONE, np.roll(given, -1))
    boxes, patience = np.full((2 * len(owners), 4), inf), np.full(count, PATIENCE)
    randoms, rng = np.empty((1021, 4)), np.random.default_rng(0)
    positions, nearby = stations.points.copy(), np.empty_like(leaves)
    drawing = Drawing(positions, following, patience, boxes, leaves, owners, nearby, randoms)
    _index_edges(drawing)
    while _sweep(stations, drawing, True):
        pass
    for _ in range(MOST_SWEEPS):
        rng.random(out=randoms)
        _sweep(stations, drawing, False)
    return (following != NONE) | stations.last, positions


@kernel
def _index_edges(drawing: Drawing) -> None:
    for station in range(len(drawing.following)):
        _link(drawing, station, drawing.following[station])


@kernel
def _sweep(stations: Stations, drawing: Drawing, thinning: bool) -> int:
    """Visit each vertex once, and count the changes. Thinning only drops vertices, cheaply."""
    changes, resting = 0, NONE
    for first in range(len(drawing.following)):
        if drawing.following[first] == NONE or first == resting or drawing.patience[first] == 0:
            continue
        if thinning:
            if _thin(stations, drawing, first):
                changes, resting = changes + 1, drawing.following[first]
            continue
        drawing.patience[first] -= 1
        for inner in range(2, -1, -1):
            changes += _improve(stations, drawing, _window(stations, drawing, first, inner))
    return changes


@subroutine
def _thin(stations: Stations, drawing: Drawing, first: int) -> bool:
    old = _window(stations, drawing, first, index(1))
    new, tolerance = _through(old, first, old.points[0]), stations.tolerances[first]
    if old.stations[3] == NONE or _own_cost(stations, new, THINNING_SHARE * tolerance) == inf:
        return False
    count = _gather(drawing, old, 0.01 * distance(old.points[0], old.points[3]))
    if _pair_costs(stations, drawing, new, count) == inf or _sweeps_over(drawing, old, new, count):
        return False
    _replace(drawing, old, new, count)
    return True


@subroutine
def _improve(stations: Stations, drawing: Drawing, old: Window) -> bool:
    first, last = old.stations[0], old.stations[3]
    if last - first < 2:
        return False
    tolerance = stations.tolerances[first]
    count = _gather(drawing, old, (AMPLE + 2) * tolerance)
    own = _own_cost(stations, old, inf)
    best, least = old, own + _pair_costs(stations, drawing, old, count)
    for attempt in range(TRIES):
        new = _proposal(stations, drawing, old, attempt)
        cost = _own_cost(stations, new, tolerance) + LEAST_GAIN
        if cost < least:
            cost += _pair_costs(stations, drawing, new, count)
        if cost < least and not _sweeps_over(drawing, old, new, count):
            best, least = new, cost
    if best == old:
        return False
    _replace(drawing, old, best, count)
    return True


@subroutine
def _window(stations: Stations, drawing: Drawing, first: int, inner: int) -> Window:
    """From `first` past `inner` vertices. Its last station is NONE if one of those is pinned."""
    b = drawing.following[first] if inner > 0 else first
    c = drawing.following[b] if inner > 1 and not stations.pinned[b] else b
    d = NONE if inner > 0 and stations.pinned[c] else drawing.following[c]
    at = drawing.positions
    return Window((first, b, c, d), (_at(at, first), _at(at, b), _at(at, c), _at(at, d)))


@inline
def _through(old: Window, station: int, point: Point) -> Window:
    (first, _, _, last), (start, _, _, end) = old.stations, old.points
    return Window((first, station, station, last), (start, point, point, end))


@subroutine
def _proposal(stations: Stations, drawing: Drawing, old: Window, attempt: int) -> Window:
    """The window with no vertex inside, or with one: on its station, or pushed off it."""
    first, inner, _, last = old.stations
    if attempt == 0:
        return _through(old, first, old.points[0])
    row = (first * TRIES + attempt) % len(drawing.randoms)
    (slide, stride), (u, v) = _at(drawing.randoms, row), _at(drawing.randoms[:, 2:], row)
    middle = inner if inner != first else (first + last) // 2
    station = middle + round((2 * slide - 1) * (last - first) ** stride)
    station = min(max(station, first + 1), last - 1)
    (x, y), push = _at(stations.points, station), stations.tolerances[first]
    if attempt % 3 == 0:
        push = 0.0
    elif attempt % 3 == 1 and inner != first:
        (x, y), push = old.points[1], push * stride
    return _through(old, station, (x + push * (2 * u - 1), y + push * (2 * v - 1)))


@subroutine
def _own_cost(stations: Stations, window: Window, limit: float) -> float:
    """The cost of the edges taken singly; inf if they stray further than `limit`."""
    cost, tolerance = 0.0, stations.tolerances[window.stations[0]]
    for k in range(3):
        first, last = window.stations[k], window.stations[k + 1]
        if first == last:
            continue
        edge, straying = (window.points[k], window.points[k + 1]), 0.0
        offset, length = distance(edge[1], _at(stations.points, last)), distance(*edge)
        if offset > limit:
            return inf
        for station in range(first + 1, last):
            gap = closest(edge, _at(stations.points, station))[0]
            if gap > limit:
                return inf
            straying += gap / (last - first)
        cost += (OFFSET_COST * offset + STRAYING_COST * straying) / tolerance
        cost += VERTEX_COST * (1 + AMPLE * tolerance / length)
        cost += shortfall(length / (AMPLE * tolerance))
    return cost


@subroutine
def _pair_costs(stations: Stations, drawing: Drawing, window: Window, count: int) -> float:
    cost, first = 0.0, window.stations[0]
    two_sided, tolerance = stations.two_sided[first], stations.tolerances[first]
    for k in range(3):
        if window.stations[k] == window.stations[k + 1]:
            continue
        edge = (window.points[k], window.points[k + 1])
        for j in range(k):
            if window.stations[j] != window.stations[j + 1]:
                earlier = (window.points[j], window.points[j + 1])
                cost += pair_cost(edge, earlier, two_sided, tolerance)
        for i in range(count):
            cost += pair_cost(edge, _edge(drawing, drawing.nearby[i]), two_sided, tolerance)
    return cost


@subroutine
def _sweeps_over(drawing: Drawing, old: Window, new: Window, count: int) -> bool:
    """Whether an edge lies between the two windows. It crosses neither, so its middle decides."""
    for i in range(count):
        (ax, ay), (bx, by) = _edge(drawing, drawing.nearby[i])
        middle = ((ax + bx) / 2, (ay + by) / 2)
        if _winding(old, middle) != _winding(new, middle):
            return True
    return False


@subroutine
def _winding(window: Window, point: Point) -> int:
    """The signed count of the window's edges that pass to the right of the point."""
    winding = 0
    for k in range(3):
        edge = (window.points[k], window.points[k + 1])
        rise = int(edge[1][1] > point[1]) - int(edge[0][1] > point[1])
        if rise * leftward(edge, point) > 0:
            winding += rise
    return winding


@subroutine
def _gather(drawing: Drawing, window: Window, reach: float) -> int:
    """List in `nearby` the other edges whose boxes are within `reach` of the window's."""
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = window.points
    limits = (max(ax, bx, cx, dx), max(ay, by, cy, dy), -min(ax, bx, cx, dx), -min(ay, by, cy, dy))
    count, node = 0, 1
    while node:
        overlaps = True
        for side in range(4):
            overlaps &= drawing.boxes[node, side] <= limits[side] + reach
        if overlaps and node < len(drawing.owners):
            node *= 2
            continue
        if overlaps:
            station = drawing.owners[node - len(drawing.owners)]
            if not window.stations[0] <= station < window.stations[3]:
                drawing.nearby[count], count = station, count + 1
        while node % 2:  # Climb out of finished subtrees, to the next sibling or past the root.
            node //= 2
        node += node > 0
    return count


@subroutine
def _replace(drawing: Drawing, old: Window, new: Window, count: int) -> None:
    first, inner, _, last = new.stations
    for k in (1, 2):
        _link(drawing, old.stations[k], index(NONE))
    drawing.positions[inner, 0], drawing.positions[inner, 1] = new.points[1]
    _link(drawing, first, inner)
    _link(drawing, inner, last)
    drawing.patience[first] = drawing.patience[inner] = PATIENCE
    for i in range(count):
        drawing.patience[drawing.nearby[i]] = max(drawing.patience[drawing.nearby[i]], 1)


@subroutine
def _link(drawing: Drawing, station: int, following: int) -> None:
    drawing.following[station] = following
    boxes, node = drawing.boxes, drawing.leaves[station]
    (ax, ay), (bx, by) = _edge(drawing, station)
    box = (min(ax, bx), min(ay, by), -max(ax, bx), -max(ay, by))
    for side in range(4):
        boxes[node, side] = inf if following == NONE else box[side]
    while node > 1:
        node //= 2
        for side in range(4):
            boxes[node, side] = min(boxes[2 * node, side], boxes[2 * node + 1, side])


@inline
def _edge(drawing: Drawing, station: int) -> Edge:
    return _at(drawing.positions, station), _at(drawing.positions, drawing.following[station])


@inline
def _at(points: Floats, row: int) -> Point:
    return points[row, 0], points[row, 1]
