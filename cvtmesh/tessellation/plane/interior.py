"""The short way to integrate a constant density: most cells need no cutting, nor writing down."""

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.jit import index, kernel
from cvtmesh.tessellation.plane.diagram import Diagram
from cvtmesh.tessellation.plane.region import Raster, is_clear
from cvtmesh.triangulation.halfedges import Triangulation, preceding, triangle_of
from cvtmesh.triangulation.planar import cross, dot, minus, row, shifted


def measure_interior(diagram: Diagram, raster: Raster, sums: Floats) -> Ints:
    """Fill in `sums` for the cells that are clear of the outline, and list the diagram's others."""
    others = np.empty_like(diagram.owners)
    return others[: _measure(diagram.mesh, diagram.vertices, diagram.owners, raster, sums, others)]


@kernel
def _measure(
    mesh: Triangulation, vertices: Floats, owners: Ints, raster: Raster, sums: Floats, others: Ints
) -> int:
    count = 0
    for site in range(len(owners)):
        here = row(mesh.points, site)
        spoke = first = index(np.uint32(mesh.leaving[site]))
        low = high = p = minus(row(vertices, triangle_of(spoke)), here)
        area = x = y = inertia = 0.0
        while True:  # `cvt.cells.moments` where h = 1. The ghosts see to it that the ring closes.
            spoke = index(np.uint32(mesh.twin[np.uint32(preceding(spoke))]))
            q = minus(row(vertices, triangle_of(spoke)), here)
            weight, both = cross(p, q), shifted(p, q, 1.0)
            area, x, y = area + weight, x + weight * both[0], y + weight * both[1]
            inertia += weight * (dot(both, both) - dot(p, q))
            low = min(low[0], q[0]), min(low[1], q[1])
            high, p = (max(high[0], q[0]), max(high[1], q[1])), q
            if spoke == first:
                break
        if area > 0 and is_clear(raster, shifted(here, low, 1.0), shifted(here, high, 1.0)):
            owner = np.uint32(owners[site])
            sums[owner, 0], sums[owner, 1], sums[owner, 2] = area / 2, x / 6, y / 6
            sums[owner, 3] = inertia / 12
        else:
            others[count] = site
            count += 1
    return count
