"""Plane geometry on points given as tuples."""

import math

from cvtmesh.arrays import Floats, Point
from cvtmesh.jit import inline, unsigned

ROOT3 = math.sqrt(3)


@inline
def row(points: Floats, index: int) -> Point:
    """The index may not count from the end."""
    return points[unsigned(index), 0], points[unsigned(index), 1]


@inline
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1]


@inline
def shifted(a: Point, direction: Point, amount: float) -> Point:
    return a[0] + amount * direction[0], a[1] + amount * direction[1]


@inline
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1]


@inline
def cross(a: Point, b: Point) -> float:
    return a[0] * b[1] - a[1] * b[0]


@inline
def squared_distance(a: Point, b: Point) -> float:
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])


@inline
def distance(a: Point, b: Point) -> float:
    return math.sqrt(squared_distance(a, b))


@inline
def distance_to_segment(point: Point, a: Point, b: Point) -> float:
    span = minus(b, a)
    share = dot(minus(point, a), span) / dot(span, span)
    return distance(point, shifted(a, span, min(max(share, 0.0), 1.0)))


@inline
def twice_area(a: Point, b: Point, c: Point) -> float:
    """Positive where a, b, c run anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@inline
def shape(a: Point, b: Point, c: Point) -> float:
    """4√3·area ÷ Σ edge²: 1 if equilateral, 0 if flat, negative if clockwise."""
    squares = squared_distance(a, b) + squared_distance(b, c) + squared_distance(c, a)
    return 2 * ROOT3 * twice_area(a, b, c) / squares


@inline
def circumcentre(a: Point, b: Point, c: Point) -> Point:
    p, q = minus(b, a), minus(c, a)
    pp, qq, half = dot(p, p), dot(q, q), 0.5 / cross(p, q)
    return a[0] + half * (pp * q[1] - qq * p[1]), a[1] + half * (qq * p[0] - pp * q[0])


@inline
def breaks_delaunay(a: Point, b: Point, left: Point, right: Point) -> bool:
    """Whether the two angles that face edge ab add up to more than 180°.

    The sine of their sum must be below zero by more than rounding, so cocircular points rest.
    """
    cos_left, sin_left = dot(minus(a, left), minus(b, left)), twice_area(a, b, left)
    cos_right, sin_right = dot(minus(a, right), minus(b, right)), twice_area(b, a, right)
    rounding = 1e-13 * (abs(cos_left) + abs(sin_left)) * (abs(cos_right) + abs(sin_right))
    return sin_left * cos_right + cos_left * sin_right < -rounding
