"""Second-order triangles: a node in the middle of each edge, on the true curve if there is one."""

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.geometry.plane import cross, to_complex
from cvtmesh.triangulation.halfedges import Triangulation

_LEAST_JACOBIAN = 0.05  # As a share of the straight triangle's.


def midside_nodes(mesh: Triangulation) -> tuple[Ints, Ints]:
    """The new node on each half-edge, and the two sites that each new node lies between."""
    triangles = mesh.triangles
    twin = mesh.twin[: triangles.size]
    owns = twin < np.arange(len(twin), dtype=np.int32)
    nodes = owns.cumsum() + (len(mesh.sites) - 1)
    nodes[~owns] = nodes[twin[~owns]]
    return nodes, np.column_stack([triangles.ravel()[owns], triangles[:, [1, 2, 0]].ravel()[owns]])


def bend(points: Floats, triangles: Ints, nodes: Ints, targets: Floats) -> None:
    """Move mid-side nodes to their curves, stopping short only where a triangle would fold.

    That happens at a cusp, where two curves touch and the true Jacobian is zero.
    """
    slot = np.full(len(points), NONE)
    slot[nodes] = np.arange(len(nodes))
    touched = triangles[(slot[triangles[:, 3:]] != NONE).any(1)]
    bulges = targets - points[nodes]
    shortfall = np.zeros((len(nodes), 1))
    for step in range(11):
        points[nodes] = targets - shortfall * bulges
        touched_by_fold = slot[touched[_may_fold(to_complex(points[touched])), 3:]]
        if not len(touched_by_fold):
            return
        shortfall[touched_by_fold[touched_by_fold != NONE]] = (step + 1) / 10


def _may_fold(nodes: np.ndarray) -> Bools:
    """The Jacobian is a quadratic, and no less than the least of its six Bernstein coefficients."""
    a, b, c, ab, bc, ca = (nodes - nodes[:, :1]).T
    ab, bc, ca = 2 * ab - (a + b) / 2, 2 * bc - (b + c) / 2, 2 * ca - (c + a) / 2
    by_u, by_v = 2 * np.array([ab - a, b - ab, bc - ca]), 2 * np.array([ca - a, bc - ab, c - ca])
    products = cross(by_u[:, None], by_v[None])
    coefficients = (products + products.transpose(1, 0, 2)) / 2
    return coefficients.min((0, 1)) < _LEAST_JACOBIAN * cross(b, c)
