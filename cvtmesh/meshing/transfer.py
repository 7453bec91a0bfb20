"""Carry a mesh's names and data over to the triangulation that has been made from it."""

from dataclasses import replace

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.geometry.plane import cross, to_complex
from cvtmesh.jit import index, kernel, subroutine
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.adopt import Adopted, cited_points
from cvtmesh.meshing.finish import finish
from cvtmesh.sides import find_sides, side_nodes
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    first_spoke,
    head,
    next_spoke,
    tail,
    triangle_of,
    walk,
)
from cvtmesh.triangulation.planar import row

_NEWTON_STEPS = 6


def rebuilt(old: Mesh, adopted: Adopted, state: Labelled, background: Triangulation) -> Mesh:
    """`state` as a mesh with all that `old` had. `background` is the adopted triangulation."""
    made = finish(state, adopted.plan, old.order)
    points, kept_old, kept_new = _with_kept_points(old, adopted, made)
    numbers = np.full(len(old.points), NONE)
    numbers[kept_old] = kept_new
    mesh = replace(
        old,
        points=points,
        triangles=made.triangles,
        regions={name: np.sort(t) for name, t in _gathered(adopted.regions, made.regions).items()},
        boundaries=_gathered(adopted.boundaries, made.boundaries),
        named_points={name: numbers[own] for name, own in old.named_points.items()},
        periodic={names: numbers[pairs] for names, pairs in old.periodic.items()},
        convergence=None,
    )
    if not (old.cell_data or old.point_data or old.sizes is not None):
        return mesh
    corners = state.mesh.triangles
    centres = state.mesh.sites[corners].mean(1)
    under = _holders(background, centres, state.sites.hint[corners[:, 0]])
    own = np.zeros(len(points), np.int64)  # A triangle at each point.
    own[made.triangles] = np.arange(len(corners))[:, None]
    inward = adopted.plan.to_local(points) * (1 - 1e-6) + centres[own] * 1e-6  # Off the outline.
    nodes = old.triangles[adopted.triangles[_holders(background, inward, under[own])]]
    weights = _weights(to_complex(old.points)[nodes] - to_complex(points)[:, None])
    on_wall = np.zeros(len(points), bool)
    on_wall[np.concatenate(list(made.boundaries.values()))] = True
    alike = adopted.on_wall[nodes] == on_wall[:, None]

    def carried(values: np.ndarray) -> np.ndarray:
        result = _interpolated(values[nodes], weights, alike)
        result[kept_new] = values[kept_old]
        return result

    return replace(
        mesh,
        point_data={name: carried(values) for name, values in old.point_data.items()},
        cell_data={name: v[adopted.triangles[under]] for name, v in old.cell_data.items()},
        sizes=None if old.sizes is None else np.exp(carried(np.log(old.sizes))),
    )


def moved(old: Mesh, adopted: Adopted, background: Triangulation) -> Mesh:
    """The mesh as it was numbered, with its points where the sites now are."""
    made = rebuilt(old, adopted, adopted.state, background)

    def in_place(values: np.ndarray, new_values: np.ndarray) -> np.ndarray:
        values = values.copy()
        values[old.triangles[adopted.triangles]] = new_values[made.triangles]
        return values

    data = {
        name: in_place(values, made.point_data[name]) if values.dtype.kind in "fc" else values
        for name, values in old.point_data.items()
    }
    return replace(old, points=in_place(old.points, made.points), point_data=data, convergence=None)


def _with_kept_points(old: Mesh, adopted: Adopted, made: Mesh) -> tuple[Floats, Ints, Ints]:
    """The new points, and the old and new numbers of those that have stayed in place."""
    plan = adopted.plan
    was, now = adopted.points[: plan.given], np.arange(plan.given)
    if old.order == 2:
        chains = np.flatnonzero(adopted.midsides != NONE)
        sides = find_sides(made.triangles, plan.graph.ends[chains])
        was = np.append(was, adopted.midsides[chains])
        now = np.append(now, side_nodes(made.triangles, sides)[:, 2])
    loose = np.setdiff1d(cited_points(old), was)  # In no triangle.
    was, now = np.append(was, loose), np.append(now, len(made.points) + np.arange(len(loose)))
    points = np.concatenate([made.points, old.points[loose]])
    points[now] = old.points[was]
    return points, was, now


def _gathered(classes: dict[str, Ints], members: dict[str, Ints]) -> dict[str, Ints]:
    """Each name's members, from those of its classes."""
    none = next(iter(members.values()))[:0]
    return {
        name: np.concatenate([none, *(members[str(number)] for number in own)])
        for name, own in classes.items()
    }


def _holders(old: Triangulation, points: Floats, starts: Ints) -> Ints:
    """The triangle that holds each point, sought from a triangle near it."""
    found = starts.astype(np.int64)
    _seek(old, points, found)
    if (lost := found == NONE).any():  # The way led round several corners of the outline.
        tree = shapely.STRtree(shapely.polygons(old.sites[old.triangles]))
        found[lost] = tree.nearest(shapely.points(points[lost]))
    return found


@kernel
def _seek(old: Triangulation, points: Floats, triangles: Ints) -> None:
    for number in range(len(points)):
        point = row(points, number)
        triangle, barrier = walk(old, index(triangles[number]), point, False)
        triangles[number] = triangle if barrier == NONE else _round_corner(old, barrier, point)


@subroutine
def _round_corner(old: Triangulation, barrier: int, point: Point) -> int:
    """Set out again from each triangle at the ends of the edge that barred the way."""
    for site in (tail(old, barrier), head(old, barrier)):
        spoke = first = first_spoke(old, site)
        while spoke != NONE:
            triangle, barrier = walk(old, triangle_of(spoke), point, False)
            if barrier == NONE:
                return triangle
            spoke = next_spoke(old, spoke, first)
    return NONE


def _weights(nodes: np.ndarray) -> Floats:
    """The shape functions at the origin, of elements whose nodes are complex numbers."""
    a, b, c = nodes[:, :3].T
    shares = np.column_stack([cross(b, c), cross(c, a), cross(a, b)])
    shares /= shares.sum(1, keepdims=True)
    if nodes.shape[1] == 3:
        return shares
    for _ in range(_NEWTON_STEPS):  # A curved element is not its corners' triangle.
        miss = (_quadratic(shares) * nodes).sum(1)
        off = np.flatnonzero(abs(miss) > 1e-12 * abs(b - a))
        at, corners, ahead = shares[off], nodes[off, :3], nodes[off, 3:]
        slopes = (4 * at - 1) * corners + 4 * np.roll(at, -1, 1) * ahead
        slopes += 4 * np.roll(at * ahead, 1, 1)
        across = np.roll(slopes, -1, 1) - np.roll(slopes, 1, 1)
        jacobian = cross(across[:, :1], across[:, 1:2])
        step = cross(across, miss[off, None]) / np.where(jacobian > 0, jacobian, np.inf)
        shares[off] += step / np.maximum(2 * abs(step).max(1, keepdims=True), 1)
    return _quadratic(shares)


def _quadratic(shares: Floats) -> Floats:
    return np.hstack([shares * (2 * shares - 1), 4 * shares * np.roll(shares, -1, 1)])


def _interpolated(values: np.ndarray, weights: Floats, alike: Bools) -> np.ndarray:
    """From the values at each point's nodes. Labels come from the nearest node that is `alike`."""
    if values.dtype.kind not in "fc":
        return values[np.arange(len(values)), (weights + 2 * alike).argmax(1)]
    # Data that only a boundary has is NaN elsewhere, and must outlive a slide along it.
    missing = ~np.isfinite(values)
    missing[abs(weights) > 1e-6] = False
    return np.einsum("pn,pn...->p...", weights, np.where(missing, 0, values)).astype(values.dtype)
