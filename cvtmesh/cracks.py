"""Opening an embedded line into a crack."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cvtmesh.arrays import NONE, Ints
from cvtmesh.consistency import check_arrays, check_data
from cvtmesh.errors import InputError
from cvtmesh.sides import find_sides, named_sides, reverse, side_nodes

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh


def split(mesh: "Mesh", name: str) -> "Mesh":
    """See `Mesh.split`."""
    check_arrays(mesh)
    check_data(mesh)
    if not isinstance(name, str) or name not in mesh.boundaries:
        raise InputError(f"the mesh has no line {name!r}; it has {sorted(mesh.boundaries)}")
    faces = f"{name}_left", f"{name}_right"
    if taken := {*faces} & {*mesh.regions, *mesh.boundaries, *mesh.named_points}:
        raise InputError(f"a face of the crack would be called {min(taken)!r}, which is taken")
    edges = _one_way(mesh.boundaries[name])
    left, right = find_sides(mesh.triangles, edges), find_sides(mesh.triangles, reverse(edges))
    if (left == NONE).any() or (right == NONE).any():
        raise InputError(f"{name!r} cannot be split, since it lacks triangles on one side")
    triangles, originals = _separate(mesh, left, right)
    if (side_nodes(triangles, left) == reverse(side_nodes(triangles, right))).all(axis=1).any():
        raise InputError(f"{name!r} has no node between its tips; mesh it more finely")
    doubled = originals[len(mesh.points) :]
    for pair, nodes in mesh.periodic.items():
        if np.isin(nodes, doubled).any():
            raise InputError(f"{name!r} cannot be split, since it reaches the periodic {pair}")
    others = {other: edges for other, edges in mesh.boundaries.items() if other != name}
    sides = named_sides(mesh.triangles, others) | dict(zip(faces, (left, right), strict=True))
    return replace(
        mesh,
        points=mesh.points[originals],
        triangles=triangles,
        boundaries={label: side_nodes(triangles, found) for label, found in sides.items()},
        named_points={
            label: np.append(nodes, len(mesh.points) + np.flatnonzero(np.isin(doubled, nodes)))
            for label, nodes in mesh.named_points.items()
        },
        point_data={label: np.asarray(data)[originals] for label, data in mesh.point_data.items()},
        sizes=None if mesh.sizes is None else mesh.sizes[originals],
        cracks=(*mesh.cracks, name),
    )


def _components(count: int, first: Ints, second: Ints) -> Ints:
    """Labels for the items that links join, in the order of each component's first item."""
    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def _one_way(edges: Ints) -> Ints:
    """Turn edges so that each unbranched run follows its first, and so has one left side."""
    nodes = edges[:, :2].ravel()  # Item 2e leaves edge e's first node, and 2e + 1 its second.
    order = np.argsort(nodes, kind="stable")
    a, b = order[np.bincount(nodes)[nodes[order]] == 2].reshape(-1, 2).T
    runs = _components(len(nodes), np.append(a ^ 1, b ^ 1), np.append(b, a))
    return np.where((runs[::2] < runs[1::2])[:, None], edges, reverse(edges))


def _separate(mesh: "Mesh", left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Give each fan of triangles round a node of the crack a node of its own.

    A tip has one fan, so it stays whole. Returns the triangles, and each node's original.
    """
    triangles, count = mesh.triangles.copy(), len(mesh.points)
    crack = side_nodes(triangles, left)
    corners = np.flatnonzero(np.isin(triangles[:, :3], crack[:, :2]))  # Each starts one side.
    twins = find_sides(triangles, reverse(side_nodes(triangles, corners)))
    joined = (twins != NONE) & ~np.isin(corners, [left, right])
    neighbours = twins[joined] // 3 * 3 + (twins[joined] + 1) % 3
    fans = _components(len(corners), np.flatnonzero(joined), np.searchsorted(corners, neighbours))
    nodes = np.empty(fans.max() + 1, dtype=np.intp)
    nodes[fans] = triangles[corners // 3, corners % 3]
    is_copy = np.ones(len(nodes), dtype=bool)
    is_copy[np.unique(nodes, return_index=True)[1]] = False
    originals = np.append(np.arange(count), nodes[is_copy])
    nodes[is_copy] = np.arange(count, len(originals))
    triangles[corners // 3, corners % 3] = nodes[fans]
    if mesh.order == 2:
        triangles[right // 3, 3 + right % 3] = len(originals) + np.arange(len(right))
        originals = np.append(originals, crack[:, 2])
    return triangles, originals
