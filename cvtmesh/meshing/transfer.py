"""Carry data from a mesh to another of the same domain."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.geometry.plane import to_complex
from cvtmesh.jit import index, kernel
from cvtmesh.mesh import Mesh
from cvtmesh.triangulation.halfedges import Triangulation, walk
from cvtmesh.triangulation.planar import row


def holders(old: Triangulation, points: Floats, starts: Ints) -> Ints:
    """The triangle that holds each point, sought from a triangle near it."""
    found = starts.astype(np.int64)
    _seek(old, points, found)
    if (lost := found == NONE).any():  # The way led round a corner of the outline.
        tree = shapely.STRtree(shapely.polygons(old.sites[old.triangles]))
        found[lost] = tree.nearest(shapely.points(points[lost]))
    return found


@kernel
def _seek(old: Triangulation, points: Floats, triangles: Ints) -> None:
    for number in range(len(points)):
        triangle, barrier = walk(old, index(triangles[number]), row(points, number), False)
        triangles[number] = triangle if barrier == NONE else NONE


def interpolated(old: Mesh, holders: Ints, points: Floats) -> dict[str, NDArray[Any]]:
    """The point data at `points`: by the elements' shape functions if real, else the nearest."""
    nodes = old.triangles[holders]
    a, b, c = (to_complex(old.points)[nodes[:, :3]] - to_complex(points)[:, None]).T
    weights = np.column_stack([(b.conj() * c).imag, (c.conj() * a).imag, (a.conj() * b).imag])
    weights /= weights.sum(1, keepdims=True)
    if old.order == 2:
        weights = np.hstack([weights * (2 * weights - 1), 4 * weights * np.roll(weights, -1, 1)])
    nearest = nodes[np.arange(len(nodes)), weights.argmax(1)]
    return {
        name: np.einsum("pn,pn...->p...", weights, values[nodes]).astype(values.dtype)
        if values.dtype.kind in "fc"
        else values[nearest]
        for name, values in old.point_data.items()
    }
