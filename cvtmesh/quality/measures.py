"""The measures of a single triangle. docs/quality.md states their formulas."""

import math
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Floats, Ints, Point
from cvtmesh.jit import index, inline, kernel
from cvtmesh.triangulation.planar import (
    ROOT3,
    cross,
    minus,
    row,
    shape,
    shifted,
    squared_distance,
    twice_area,
)

ROUNDING = 4 * 2.0**-52  # Of a coordinate, relative to its magnitude, after a few operations.


class Measure(NamedTuple):
    """How a measure is shown. Its colours run from `ideal` to the worst value in the mesh, but at
    least as far as `fair`, so that a fine mesh looks fine, and no further than `hopeless`."""

    label: str
    ideal: float
    fair: float
    hopeless: float
    decimals: int = 3


MEASURES = {
    "shape": Measure("shape", 1, 0.7, 0),
    "min_angle": Measure("smallest angle", 60, 30, 0, decimals=1),
    "max_angle": Measure("largest angle", 60, 100, 180, decimals=1),
    "radius_ratio": Measure("radius ratio", 1, 1.5, 5),
    "aspect_ratio": Measure("aspect ratio", 1, 1.8, 5),
    "skew": Measure("equiangle skew", 0, 0.5, 1),
    "scaled_jacobian": Measure("scaled Jacobian", 1, 0.6, 0),
    "size_ratio": Measure("size / size asked", 1, 1.5, 2),
    "neighbour_ratio": Measure("neighbour size ratio", 1, 1.6, 4),
}


class Measures(NamedTuple):
    """One value a triangle. The area is negative if it runs clockwise, and zero if it is flat."""

    area: Floats
    shape: Floats
    min_angle: Floats
    max_angle: Floats
    radius_ratio: Floats
    aspect_ratio: Floats
    skew: Floats
    scaled_jacobian: Floats


def measure(points: Floats, corners: Ints, midsides: Ints | None) -> Measures:
    measures = Measures(*np.empty((len(Measures._fields), len(corners))))
    _measure_straight(points, corners, measures)
    if midsides is not None:
        _measure_curved(points, corners, midsides, measures.scaled_jacobian)
    # The kernel leaves tangents, since NumPy's arctan takes several at a time.
    smallest, largest = measures.min_angle, measures.max_angle
    np.multiply(np.arctan(smallest, out=smallest), 180 / math.pi, out=smallest)
    np.multiply(np.arctan(largest, out=largest), 180 / math.pi, out=largest)
    largest += 90
    # Of the two terms of equiangle skew, the smallest angle's always wins in a triangle.
    np.subtract(1, np.divide(smallest, 60, out=measures.skew), out=measures.skew)
    return measures


def bulges(points: Floats, corners: Ints, midsides: Ints) -> Floats:
    """The area that curved edges add: for a parabola, 4/3 of the triangle on its three nodes."""
    tail, middle = (points.view(complex).take(nodes) for nodes in (corners, midsides))
    head = np.roll(tail, -1, axis=1)
    return ((middle - tail).conj() * (head - tail)).imag.sum(axis=1) * (2 / 3)


def size_ratios(area: Floats, corners: Ints, sizes: Floats) -> Floats:
    """The side of the equilateral triangle of the same area, over the mean size at the corners."""
    asked = sum(sizes.take(corner) for corner in corners.T)
    return np.sqrt(np.abs(area) * (9 * 4 / ROOT3)) / asked


@inline
def triangle_at(points: Floats, corners: Ints, triangle: int) -> tuple[Point, Point, Point]:
    return (
        row(points, index(corners[triangle, 0])),
        row(points, index(corners[triangle, 1])),
        row(points, index(corners[triangle, 2])),
    )


@inline
def _sorted_squares(a: Point, b: Point, c: Point) -> tuple[float, float, float]:
    ab, bc, ca = squared_distance(a, b), squared_distance(b, c), squared_distance(c, a)
    low, high = min(ab, bc), max(ab, bc)
    return min(low, ca), max(low, min(high, ca)), max(high, ca)


@kernel
def _measure_straight(points: Floats, corners: Ints, out: Measures) -> None:
    """Leaves tan(angle) in `min_angle`, and tan(angle − 90°) in `max_angle`."""
    for t in range(len(corners)):
        a, b, c = triangle_at(points, corners, t)
        short2, middle2, long2 = _sorted_squares(a, b, c)
        short, middle, long = math.sqrt(short2), math.sqrt(middle2), math.sqrt(long2)
        signed = twice_area(a, b, c)
        if abs(signed) <= ROUNDING * long * max(max(abs(a[0]), abs(a[1])), long):
            out.area[t] = out.shape[t] = out.min_angle[t] = out.scaled_jacobian[t] = 0.0
            out.max_angle[t] = out.radius_ratio[t] = out.aspect_ratio[t] = math.inf
            continue
        twice = abs(signed)
        per_area, perimeter = 1 / twice, short + middle + long
        out.area[t] = signed / 2
        out.shape[t] = shape(a, b, c)
        out.min_angle[t] = 2 * twice / (middle2 + long2 - short2)
        out.max_angle[t] = (long2 - middle2 - short2) * per_area / 2
        out.radius_ratio[t] = (short * middle * per_area) * (long * perimeter * per_area) / 4
        out.aspect_ratio[t] = long * perimeter * per_area * (1 / (2 * ROOT3))
        out.scaled_jacobian[t] = 2 / ROOT3 * signed / (middle * long)


@kernel
def _measure_curved(points: Floats, corners: Ints, midsides: Ints, jacobian: Floats) -> None:
    for t in range(len(corners)):
        if jacobian[t] != 0:
            a, b, c = triangle_at(points, corners, t)
            ab, bc, ca = triangle_at(points, midsides, t)
            _, middle2, long2 = _sorted_squares(a, b, c)
            least = _least_jacobian(
                minus(b, a), minus(c, a), minus(ab, a), minus(bc, a), minus(ca, a)
            )
            jacobian[t] = 2 / ROOT3 * least / (math.sqrt(middle2) * math.sqrt(long2))


@inline
def _least_jacobian(b: Point, c: Point, ab: Point, bc: Point, ca: Point) -> float:
    """The exact minimum of det J over a six-node triangle whose first corner is the origin."""
    # The map is u·ξ + v·η + 2(uu·ξ² + vv·η²) + 4·uv·ξη, so det J is a quadratic in ξ and η.
    uu, vv, uv = shifted(b, ab, -2.0), shifted(c, ca, -2.0), minus(minus(bc, ab), ca)
    u, v = shifted(b, uu, -2.0), shifted(c, vv, -2.0)
    constant = cross(u, v)
    x, y = 4 * (cross(u, uv) + cross(uu, v)), 4 * (cross(u, vv) + cross(uv, v))
    xx, xy, yy = 16 * cross(uu, uv), 16 * cross(uu, vv), 16 * cross(uv, vv)
    least = min(_least_on_side(constant, x, xx), _least_on_side(constant, y, yy))
    least = min(least, _least_on_side(constant + y + yy, x - y + xy - 2 * yy, xx - xy + yy))
    determinant = 4 * xx * yy - xy * xy
    if determinant > 0:
        xi, eta = (xy * y - 2 * yy * x) / determinant, (xy * x - 2 * xx * y) / determinant
        if min(xi, eta) > 0 and xi + eta < 1:
            least = min(least, constant + (x * xi + y * eta) / 2)
    return least


@inline
def _least_on_side(constant: float, linear: float, quadratic: float) -> float:
    """The minimum of a quadratic on [0, 1]."""
    if 0 < -linear < 2 * quadratic:
        return constant - linear * linear / (4 * quadratic)
    return min(constant, constant + linear + quadratic)
