"""Edges as the sides of triangles: side 3t + k runs from corner k of triangle t to the next."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import InputError

_NODES = np.array([[0, 1, 3], [1, 2, 4], [2, 0, 5]])  # Each side's ends, then its middle.


def find_sides(triangles: Ints, edges: Ints) -> Ints:
    """The side that runs along each edge with its triangle on the left, or NONE."""
    count = int(max(triangles.max(), edges.max(initial=0))) + 1
    is_start = np.zeros(count, dtype=bool)
    is_start[edges[:, 0]] = True
    candidates = np.flatnonzero(is_start[triangles[:, :3]])  # Few, so sorting them is cheap.
    if not len(candidates):
        return np.full(len(edges), NONE)
    keys = side_nodes(triangles, candidates)[:, :2] @ np.array([count, 1])
    wanted = edges[:, :2] @ np.array([count, 1])
    order = np.argsort(keys)
    found = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, candidates[found], NONE)


def either_side(triangles: Ints, edges: Ints) -> Ints:
    """The side on each edge's left, or else the one on its right, or NONE."""
    left = find_sides(triangles, edges)
    return np.where(left == NONE, find_sides(triangles, edges[:, 1::-1]), left)


def named_sides(triangles: Ints, boundaries: dict[str, Ints]) -> dict[str, Ints]:
    """`either_side` for every boundary, in one pass over the mesh."""
    if not boundaries:
        return {}
    found = either_side(triangles, np.concatenate(list(boundaries.values())))
    stops = np.cumsum([len(edges) for edges in boundaries.values()])
    sides = dict(zip(boundaries, np.split(found, stops[:-1]), strict=True))
    for name in sides:
        if (sides[name] == NONE).any():
            raise InputError(f"{name!r} has an edge that is no side of a triangle")
    return sides


def side_nodes(triangles: Ints, sides: Ints) -> Ints:
    """The (k, 2) ends of sides, with their middles as a third column at order 2."""
    width = 2 if triangles.shape[1] == 3 else 3
    return triangles[sides[:, None] // 3, _NODES[sides % 3, :width]]


def side_vectors(points: Floats, triangles: Ints) -> Floats:
    """The (m, 3, 2) chords of all sides."""
    return points[triangles[:, [1, 2, 0]]] - points[triangles[:, :3]]


def reverse(edges: Ints) -> Ints:
    """The same edges, running the other way."""
    return edges[:, [1, 0, 2][: edges.shape[1]]]
