"""Checks that a mesh's arrays fit one another, since compiled code trusts every index."""

from typing import TYPE_CHECKING

import numpy as np

from cvtmesh.arrays import Ints
from cvtmesh.errors import InputError, place

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

_FARTHEST = 1e75  # Areas are multiplied together.


def check_arrays(mesh: "Mesh") -> None:
    """Refuse points, triangles, names or sizes that do not make a mesh."""
    if not hasattr(mesh, "named_points"):
        kind = f"{type(mesh).__module__}.{type(mesh).__name__}".removeprefix("builtins.")
        raise InputError(f"this takes a cvtmesh Mesh, not a {kind}; see read_mesh")
    points, count = mesh.points, mesh.points.size // 2
    if points.shape[1:] != (2,):
        raise InputError(f"the mesh's points must have the shape (n, 2), not {points.shape}")
    if not mesh.triangles.size:
        raise InputError("the mesh has no triangles")
    _check_indices("the triangles", mesh.triangles, [(3,), (6,)], count, "points")
    if not -_FARTHEST < points.min() <= points.max() < _FARTHEST:
        bad = np.flatnonzero(~(np.abs(points) < _FARTHEST).all(axis=1))[0]
        raise InputError(f"point {bad} is at {place(points[bad])}, which cannot be measured")
    for name, members in mesh.regions.items():
        _check_indices(f"region {name!r}", members, [()], len(mesh.triangles), "triangles")
    for name, members in mesh.boundaries.items():
        _check_indices(f"boundary {name!r}", members, [(2,), (3,)], count, "points")
    for name, members in mesh.named_points.items():
        _check_indices(f"point {name!r}", members, [()], count, "points")
    for pair, members in mesh.periodic.items():
        _check_indices(f"the periodic pair {pair}", members, [(2,)], count, "points")
    if mesh.sizes is not None and getattr(mesh.sizes, "shape", None) != (count,):
        raise InputError(f"the mesh's sizes must be None, or an array of shape ({count},)")


def check_data(mesh: "Mesh") -> None:
    """Refuse data that cannot follow the points and triangles to new places."""
    for data, rows, noun in (
        (mesh.point_data, len(mesh.points), "point"),
        (mesh.cell_data, len(mesh.triangles), "triangle"),
    ):
        for name, values in data.items():
            if np.shape(values)[:1] != (rows,):
                raise InputError(f"cannot carry {name!r} across, since it lacks one row a {noun}")


def _check_indices(
    what: str, members: Ints, rows: list[tuple[int, ...]], count: int, noun: str
) -> None:
    if members.dtype.kind not in "iu" or not members.ndim or members.shape[1:] not in rows:
        shapes = " or ".join(f"(k, {row[0]})" if row else "(k,)" for row in rows)
        raise InputError(
            f"{what} must be whole-number indices in the shape {shapes}, "
            f"not {members.dtype} in the shape {members.shape}"
        )
    if members.size and not 0 <= members.min() <= members.max() < count:
        raise InputError(
            f"{what} must refer to {noun} 0 to {count - 1}, not {members.min()} to {members.max()}"
        )
