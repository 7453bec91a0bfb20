"""What an outline's edges cost in triangles: short edges, narrow necks and needles.

Around a feature of length l, the size grows back to h at a fixed slope. Integrating size⁻² shows
that the triangles added are in proportion to `shortfall(l / h)`, which is the unit of cost here.
"""

from math import inf, log, sqrt

from cvtmesh.arrays import Point
from cvtmesh.geometry.nearest import from_origin
from cvtmesh.jit import inline, subroutine

Edge = tuple[Point, Point]

AMPLE = 4.0  # Tolerances. A feature this long is taken to need no refinement.
NECK_WEIGHT = 0.5  # A neck is seen by several pairs of edges.
NEEDLE_WEIGHT = 4.0
OUTSIDE_RELIEF = 10.0  # A gap that is not meshed costs as much as one this many times wider.
TOUCHING = 1e-4  # Of an edge's length. Anything nearer counts as a crossing.


@inline
def shortfall(ratio: float) -> float:
    return -log(ratio) - 1.5 + ratio * (2 - ratio / 2) if ratio < 1 else 0.0


@inline
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1]


@inline
def distance(a: Point, b: Point) -> float:
    return sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


@inline
def leftward(edge: Edge, point: Point) -> float:
    """Positive if the point is to the left of the edge."""
    along, across = minus(edge[1], edge[0]), minus(point, edge[0])
    return along[0] * across[1] - along[1] * across[0]


@subroutine
def closest(edge: Edge, point: Point) -> tuple[float, Point]:
    """The distance to the edge, and the edge's point at that distance."""
    (ax, ay), (bx, by) = edge
    gap, along = from_origin(minus(edge[0], point), minus(edge[1], point))
    return gap, (ax + along * (bx - ax), ay + along * (by - ay))


@subroutine
def pair_cost(edge: Edge, other: Edge, two_sided: bool, tolerance: float) -> float:
    """The cost of the corner or the gap between two edges; inf if they cross or all but touch.

    The left of `edge` is meshed, and so is its right if it is `two_sided`.
    """
    (a, b), (c, d) = edge, other
    if c in (a, b) or d in (a, b):
        apex, far = (c, d) if c in (a, b) else (d, c)
        opening = _opening(apex, b if apex == a else a, far)
        meshed = two_sided or leftward(edge, far) > 0
        relief = 1.0 if meshed else OUTSIDE_RELIEF
        return NEEDLE_WEIGHT * shortfall(relief * opening) if opening > TOUCHING else inf
    if _apart(edge, other, AMPLE * tolerance):
        return 0.0
    gap, facing = closest(other, a)
    for candidate in (closest(other, b), (closest(edge, c)[0], c), (closest(edge, d)[0], d)):
        if candidate[0] < gap:
            gap, facing = candidate
    if gap < TOUCHING * min(distance(a, b), tolerance) or _straddle(edge, other):
        return inf
    relief = 1.0 if two_sided or leftward(edge, facing) > 0 else OUTSIDE_RELIEF
    return NECK_WEIGHT * shortfall(relief * gap / (AMPLE * tolerance))


@inline
def _opening(apex: Point, one: Point, other: Point) -> float:
    """The chord of the angle on the unit circle, which is 1 at 60°."""
    u, v = minus(one, apex), minus(other, apex)
    to_one, to_other = distance(one, apex), distance(other, apex)
    return distance((u[0] / to_one, u[1] / to_one), (v[0] / to_other, v[1] / to_other))


@inline
def _apart(edge: Edge, other: Edge, reach: float) -> bool:
    ((ax, ay), (bx, by)), ((cx, cy), (dx, dy)) = edge, other
    across = max(min(ax, bx) - max(cx, dx), min(cx, dx) - max(ax, bx))
    return max(across, min(ay, by) - max(cy, dy), min(cy, dy) - max(ay, by)) > reach


@inline
def _straddle(edge: Edge, other: Edge) -> bool:
    return (
        leftward(edge, other[0]) * leftward(edge, other[1]) < 0
        and leftward(other, edge[0]) * leftward(other, edge[1]) < 0
        and not _apart(edge, other, 0.0)  # On one line, the signs are only rounding.
    )
