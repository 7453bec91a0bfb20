"""Relax and polish a mesh that was made elsewhere."""

import math
from dataclasses import replace

import numpy as np

from cvtmesh.arrays import NONE, Bools, Ints
from cvtmesh.convergence import Convergence
from cvtmesh.cvt.field import UNIT_AREA, SizeField
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.cvt.relax import relax
from cvtmesh.errors import InputError
from cvtmesh.geometry.plane import to_complex
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.adopt import Adopted, adopt
from cvtmesh.meshing.finish import finish
from cvtmesh.meshing.polish import polished, smooth, surveyed
from cvtmesh.meshing.transfer import holders, interpolated
from cvtmesh.sides import find_sides, named_sides, side_nodes
from cvtmesh.triangulation.edits import flip_pass

_BLURS = 4  # Passes that take the noise out of a mesh's own sizes.
_FROZEN_SWEEPS = 60


def improve(
    mesh: Mesh, *, freeze_boundary: bool = False, freeze_connectivity: bool = False, seed: int = 0
) -> Mesh:
    """A better mesh with the same outline, interfaces, names, local sizes and data.

    Its worst triangle is never worse than the given mesh's.

    Args:
        freeze_boundary: Keep every node and edge of the outline, interfaces and named lines.
        freeze_connectivity: Only move points. Their numbers and the triangles stay as they are.
        seed: Seeds the polish's trials.
    """
    mesh = _checked(mesh)
    held = _held_points(mesh)
    # Lloyd may lose ground at the worst triangle. Then hold that place, or else leave Lloyd out.
    for relaxes in () if freeze_connectivity else (True, True, False):
        adopted = adopt(mesh, held, freeze_boundary)
        state, field = adopted.state, _own_sizes(adopted.state)
        limit = surveyed(state)[1] * (1 + 1e-12)
        while flip_pass(state.mesh):
            pass
        convergence = relax(state, field) if relaxes else None
        state = polished(state, field, seed)
        if surveyed(state)[1] <= limit:
            improved = _rebuilt(mesh, adopted, state, field, convergence)
            if mesh.order == 1 or not improved.quality().defects:
                return improved
        held |= _beside_worse(mesh, adopted, state, limit)
    adopted = adopt(mesh, _held_points(mesh), freeze_boundary)
    field = _own_sizes(adopted.state)
    smooth(adopted.state, field, _FROZEN_SWEEPS, delaunay=False)
    return _moved(mesh, adopted, field)


def _checked(mesh: Mesh) -> Mesh:
    if not isinstance(mesh, Mesh):
        raise InputError(f"improve takes a Mesh, not {type(mesh).__name__}; see read_mesh")
    for defect in mesh.quality().defects:
        if defect.kind not in ("unused_points", "duplicate_points"):  # The latter may be a crack.
            raise InputError(f"cannot improve a mesh that has {defect}; mend it, or mesh it again")
    named_sides(mesh.triangles, mesh.boundaries)
    a, b, c = to_complex(mesh.points[mesh.triangles[0, :3]])
    if ((b - a).conjugate() * (c - a)).imag > 0:
        return mesh
    return replace(mesh, triangles=mesh.triangles[:, [0, 2, 1, 5, 4, 3][: 3 * mesh.order]])


def _held_points(mesh: Mesh) -> Bools:
    """Named points, given vertices, and points that lie on one another, as on a crack's faces."""
    spots = to_complex(mesh.points)
    order = spots.argsort()
    twins = np.flatnonzero(spots[order[1:]] == spots[order[:-1]])
    held = np.zeros(len(spots), bool)
    for points in (order[twins], order[twins + 1], *mesh.named_points.values()):
        held[points] = True
    if mesh.domain is not None:
        given = to_complex(mesh.domain.graph.vertices)
        nearest = order[spots.searchsorted(given, sorter=order).clip(max=len(order) - 1)]
        held[nearest[spots[nearest] == given]] = True
    return held


def _own_sizes(state: Labelled) -> SizeField:
    """A copy of the triangulation, with the size of the triangles around each site."""
    mesh = state.mesh
    corners, count = mesh.triangles.ravel(), len(mesh.sites)
    a, b, c = to_complex(mesh.sites)[mesh.triangles].T
    areas, fans = ((b - a).conj() * (c - a)).imag / 2, np.bincount(corners, minlength=count)
    logs = np.log(np.bincount(corners, areas.repeat(3), count) / fans / UNIT_AREA) / 2
    for _ in range(_BLURS):
        logs = np.bincount(corners, logs[mesh.triangles].sum(1).repeat(3), count) / (3 * fans)
    sizes = np.exp(logs)
    state.sites.size[:], state.sites.hint[:] = sizes, mesh.leaving // 3
    return SizeField(mesh.with_room(0), sizes)


def _beside_worse(mesh: Mesh, adopted: Adopted, state: Labelled, limit: float) -> Bools:
    """The mesh's points within two rings of where a triangle is now more distorted than `limit`."""
    edges = np.diff(to_complex(state.mesh.sites)[state.mesh.triangles[:, [0, 1, 2, 0]]])
    area = (edges[:, 0].conj() * edges[:, 1]).imag / 2
    worse = (abs(edges) ** 2).sum(1) > (1 + limit) * 4 * math.sqrt(3) * area
    corners, near = mesh.triangles[:, :3], np.zeros(len(mesh.points), bool)
    near[corners[adopted.triangles[state.sites.hint[state.mesh.triangles[worse]]]]] = True
    near[corners[near[corners].any(1)]] = True
    return near


def _moved(mesh: Mesh, adopted: Adopted, field: SizeField) -> Mesh:
    """The mesh as it was numbered, with its points where the sites now are."""
    made = _rebuilt(mesh, adopted, adopted.state, field, None)
    old, new = mesh.triangles[adopted.triangles], made.triangles

    def in_place(values: np.ndarray, moved: np.ndarray) -> np.ndarray:
        values = values.copy()
        values[old] = moved[new]
        return values

    data = {name: in_place(v, made.point_data[name]) for name, v in mesh.point_data.items()}
    return replace(mesh, points=in_place(mesh.points, made.points), point_data=data)


def _rebuilt(
    mesh: Mesh, adopted: Adopted, state: Labelled, field: SizeField, convergence: Convergence | None
) -> Mesh:
    plan, made = adopted.plan, finish(state, adopted.plan, mesh.order)
    # `kept` pairs the nodes that are the old mesh's own with their new numbers.
    kept = np.column_stack([adopted.points[: plan.given], np.arange(plan.given)])
    if mesh.order == 2:
        kept = np.concatenate([kept, _kept_midsides(adopted, made)])
        made.points[kept[:, 1]] = mesh.points[kept[:, 0]]
    named = np.concatenate([np.empty(0, np.int64), *mesh.named_points.values()])
    loose = np.setdiff1d(named, kept[:, 0])  # Named, but the corner of no triangle.
    kept = np.concatenate([kept, np.c_[loose, len(made.points) + np.arange(len(loose))]])
    points, numbers = (
        np.concatenate([made.points, mesh.points[loose]]),
        np.full(len(mesh.points), NONE),
    )
    numbers[kept[:, 0]] = kept[:, 1]

    cell_data, point_data = {}, {}
    if mesh.cell_data or mesh.point_data:
        corners = state.mesh.triangles
        centres = state.mesh.sites[corners].mean(1)
        under = holders(field.background, centres, state.sites.hint[corners[:, 0]])
        cell_data = {name: v[adopted.triangles[under]] for name, v in mesh.cell_data.items()}
    if mesh.point_data:
        own = np.zeros(len(points), np.int64)  # A triangle at each point.
        own[made.triangles] = np.arange(len(corners))[:, None]
        inward = plan.to_local(points) * (1 - 1e-6) + centres[own] * 1e-6  # Off the outline.
        found = adopted.triangles[holders(field.background, inward, under[own])]
        point_data = interpolated(mesh, found, points)
        for name, values in mesh.point_data.items():
            point_data[name][kept[:, 1]] = values[kept[:, 0]]

    def gathered(classes: dict[str, Ints], members: dict[str, Ints]) -> dict[str, Ints]:
        none = next(iter(members.values()))[:0]
        return {
            name: np.concatenate([none, *(members[str(k)] for k in own)])
            for name, own in classes.items()
        }

    return replace(
        mesh,
        points=points,
        triangles=made.triangles,
        regions={
            name: np.sort(own) for name, own in gathered(adopted.regions, made.regions).items()
        },
        boundaries=gathered(adopted.boundaries, made.boundaries),
        named_points={name: numbers[own] for name, own in mesh.named_points.items()},
        periodic={names: numbers[pairs] for names, pairs in mesh.periodic.items()},
        point_data=point_data,
        cell_data=cell_data,
        sizes=None if len(loose) else made.sizes,
        convergence=convergence,
    )


def _kept_midsides(adopted: Adopted, made: Mesh) -> Ints:
    chains = np.flatnonzero(adopted.midsides != NONE)
    sides = find_sides(made.triangles, adopted.plan.graph.ends[chains])
    return np.column_stack([adopted.midsides[chains], side_nodes(made.triangles, sides)[:, 2]])
