"""From points and walls to a triangulation whose triangles know their regions."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.jit import index, kernel
from cvtmesh.triangulation.backend import triangulate
from cvtmesh.triangulation.edits import join
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    head,
    link,
    opposite,
    preceding,
    triangle_of,
)

FRAME = np.array([[-4.0, -4.0], [4.0, -4.0], [4.0, 4.0], [-4.0, 4.0]])
_UNSEEN = -2


def constrained(points: Floats, segments: Ints, chains: Ints, sides: Ints) -> Triangulation:
    """The constrained Delaunay triangulation of points within ±1, and of the FRAME after them.

    Each segment runs along its chain, and `sides` has each chain's left and right region. The
    frame keeps nearly collinear points off the hull, where they would make flat triangles.
    """
    framed = np.concatenate([points, FRAME])
    mesh = link(framed, triangulate(framed, segments))
    mesh.region[:] = _UNSEEN
    walls = np.column_stack([segments, 2 * chains]).astype(np.int64)
    _raise_walls(mesh, walls)
    _flood(mesh, sides.astype(np.int64).ravel(), np.empty_like(mesh.region))
    return mesh


@kernel
def _raise_walls(mesh: Triangulation, walls: Ints) -> None:
    for number in range(len(walls)):
        spoke = index(mesh.leaving[walls[number, 0]])
        for _ in range(len(mesh.origin)):
            if head(mesh, spoke) == walls[number, 1]:
                join(mesh, spoke, opposite(mesh, spoke), walls[number, 2])
                break
            spoke = opposite(mesh, preceding(spoke))
        else:
            raise AssertionError("a segment is missing from the triangulation")


@kernel
def _flood(mesh: Triangulation, left_of_wall: Ints, stack: Ints) -> None:
    for start in range(len(mesh.origin)):
        if mesh.wall[start] == NONE or mesh.region[triangle_of(start)] != _UNSEEN:
            continue
        region = left_of_wall[mesh.wall[start]]
        mesh.region[triangle_of(start)], stack[0], height = region, triangle_of(start), 1
        while height:
            height -= 1
            triangle = stack[height]
            for edge in range(3 * triangle, 3 * triangle + 3):
                if mesh.wall[edge] == NONE and mesh.twin[edge] != NONE:
                    neighbour = triangle_of(opposite(mesh, edge))
                    if mesh.region[neighbour] == _UNSEEN:
                        mesh.region[neighbour], stack[height] = region, neighbour
                        height += 1
