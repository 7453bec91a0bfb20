"""Voronoi cells as polygons: clipping, and exact moments.

A cell is the first `count` rows of a scratch array. Each row is (x, y, h): a corner relative to the
cell's site, and the size there. The density is h⁻⁴, so h = 1 throughout means a constant density.
"""

from cvtmesh.arrays import Floats, Point
from cvtmesh.jit import inline, subroutine, unsigned
from cvtmesh.triangulation.planar import cross, dot, row, twice_area


@inline
def put(cell: Floats, index: int, corner: Point, size: float) -> None:
    at = unsigned(index)
    cell[at, 0], cell[at, 1], cell[at, 2] = corner[0], corner[1], size


@subroutine
def clip(cell: Floats, count: int, a: Point, b: Point, clipped: Floats) -> int:
    """Write the part of a cell to the left of line ab into `clipped`, and return its count."""
    kept, last = 0, count - 1
    for this in range(count):
        before, now = twice_area(a, b, row(cell, last)), twice_area(a, b, row(cell, this))
        if (before < 0) != (now < 0):
            share = before / (before - now)
            for column in range(3):
                start = cell[last, column]
                clipped[kept, column] = start + share * (cell[this, column] - start)
            kept += 1
        if now >= 0:
            put(clipped, kept, row(cell, this), cell[this, 2])
            kept += 1
        last = this
    return kept


@inline
def moments(cell: Floats, count: int, size: float) -> tuple[float, float, float, float]:
    """∫ρ, ∫ρx, ∫ρy and ∫ρ(x² + y²) over a cell whose site has this size, with ρ = h⁻⁴.

    h is linear on each triangle between the site and a side. With u = 1/h at such a triangle's
    corners, the first three are exactly those of masses area·u₀u₁u₂·uᵢ/3 at the corners. The last
    is exact where h is constant.
    """
    mass = x = y = energy = 0.0
    if count == 0:
        return mass, x, y, energy
    least = 0.25 * size  # A flat triangle's circumcentre is too far away to extrapolate h to.
    u0, u1, p = 1 / size, 1 / max(cell[count - 1, 2], least), row(cell, count - 1)
    for corner in range(count):
        u2, q = 1 / max(cell[corner, 2], least), row(cell, corner)
        weight = cross(p, q) * u1 * u2
        mass += weight * (u0 + u1 + u2)
        x += weight * (u1 * p[0] + u2 * q[0])
        y += weight * (u1 * p[1] + u2 * q[1])
        energy += weight * (u0 + u1 + u2) * (dot(p, p) + dot(p, q) + dot(q, q))
        u1, p = u2, q
    return mass * u0 / 6, x * u0 / 6, y * u0 / 6, energy * u0 / 36
