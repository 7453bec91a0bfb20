"""The domain that a mesh stands for, so that it can be meshed again."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Floats
from cvtmesh.errors import InputError, place
from cvtmesh.formats.meshes.names import in_no_region
from cvtmesh.geometry.domain import Domain
from cvtmesh.geometry.plane import to_complex
from cvtmesh.mesh import Mesh
from cvtmesh.quality.drawing import triangle_rings
from cvtmesh.sides import find_sides, reverse

_BULGE = 0.01  # The most that a curve leaves a step of its polyline, as a share of that step.


def job_of(mesh: Mesh, areas: Floats) -> tuple[Domain, dict[str, Any]]:
    """The domain, and the options of `generate`, for a mesh whose triangles have these areas."""
    if mesh.domain is None:
        _refuse_cracks(mesh)
        # This tolerance drops the old points along straight sides, and changes nothing else.
        extent = np.ptp(mesh.points, axis=0).max()
        return _domain_of(mesh), {"order": mesh.order, "tolerance": 1e-9 * extent}
    for edit in _edits(mesh, mesh.domain, areas):
        raise InputError(
            f"the mesh no longer fits the domain that it was made from: {edit}. Change the domain "
            "instead, or pass dataclasses.replace(mesh, domain=None) to follow the mesh's own "
            "outline and names, without true curves"
        )
    return mesh.domain, mesh.options


def _edits(mesh: Mesh, domain: Domain, areas: Floats) -> Iterator[str]:
    """Changes made to a mesh since it was generated, which meshing its domain would undo."""
    graph = domain.graph
    uncut = {f"{name}_{face}": name for name in mesh.cracks for face in ("left", "right")}
    nodes = {name: edges[:, :2].ravel() for name, edges in mesh.boundaries.items()}
    nodes |= mesh.named_points
    names = {uncut.get(name, name) for name in (*mesh.regions, *nodes)}
    for name in sorted(names ^ {*graph.region_names, *graph.boundary_names, *graph.named_points}):
        yield f"only one of them has the name {name!r}"
    steps = [abs(np.diff(to_complex(curve.points))).max() for curve in graph.stretches.values()]
    rounding = 1e-8 * np.ptp(mesh.points, axis=0).max() + 1e-13 * abs(mesh.points).max()
    slack = rounding + _BULGE * max(steps, default=0) + (mesh.options.get("tolerance") or 0)
    for name, own in nodes.items():
        drawn, points = domain.named(uncut.get(name, name)), mesh.points[own]
        shapely.prepare(drawn)
        for point in points[~shapely.dwithin(drawn, shapely.points(points), slack)]:
            yield f"{name!r} has moved to {place(point)}"
    if steps:
        slack += np.sqrt(areas.max())  # Straight sides cut across curves.
    for name, own in mesh.regions.items():
        drawn, area = domain.named(name), areas[own].sum()
        if abs(area - drawn.area) > slack * drawn.length:
            yield f"{name!r} has an area of {area:.6g}, and not {drawn.area:.6g}"


def _refuse_cracks(mesh: Mesh) -> None:
    used = np.unique(mesh.triangles)
    spots = np.sort(to_complex(mesh.points[used]))
    for spot in spots[1:][spots[1:] == spots[:-1]]:
        raise InputError(
            f"the mesh has two points at {place((spot.real, spot.imag))}, which meshing again "
            "would join; adapt the mesh that `generate` returned, which knows its cracks"
        )


def _domain_of(mesh: Mesh) -> Domain:
    """The domain that a mesh covers, with its names."""
    parts = {name: members for name, members in mesh.regions.items() if len(members)}
    if len(rest := in_no_region(parts.values(), len(mesh.triangles))):
        parts["unnamed" if parts else "domain"] = rest
    polygons = shapely.polygons(triangle_rings(mesh))
    regions = {name: shapely.coverage_union_all(polygons[part]) for name, part in parts.items()}
    owners = np.full(len(mesh.triangles) + 1, NONE)  # The last is for the outside.
    for number, part in enumerate(parts.values()):
        owners[part] = number
    boundaries: dict[str, shapely.Geometry] = {}
    lines: dict[str, shapely.Geometry] = {}
    for name, edges in mesh.boundaries.items():
        left, right = (owners[find_sides(mesh.triangles, e) // 3] for e in (edges, reverse(edges)))
        paths = mesh.points[edges[:, [0, 1] if mesh.order == 1 else [0, 2, 1]]]
        if len(edges) and name != "boundary":  # That name is given to whatever is left.
            (boundaries if (left != right).all() else lines)[name] = shapely.multilinestrings(paths)
    points = {name: shapely.multipoints(mesh.points[at]) for name, at in mesh.named_points.items()}
    periodic = list(mesh.periodic)
    return Domain(regions, boundaries=boundaries, lines=lines, points=points, periodic=periodic)
