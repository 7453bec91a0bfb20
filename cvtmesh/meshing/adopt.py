"""Read a plan and a labelled triangulation off a finished mesh, whoever made it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.labelled import FREE, PINNED, Labelled, Sites
from cvtmesh.cvt.renumber import local_order, renumbered
from cvtmesh.geometry.graph import PlanarGraph
from cvtmesh.geometry.plane import to_complex
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.plan import Plan
from cvtmesh.quality.topology import named_edges
from cvtmesh.sides import either_side, side_nodes
from cvtmesh.triangulation.halfedges import Triangulation, link

_STRAIGHT = 1e-9  # The sine of a bend that is only rounding.
_TOUCHING = 1e-6  # Of an edge's length.
_OFF_CENTRE = 0.1  # Of its edge. An inner mid-side node that far out was put there on purpose.


class Adopted(NamedTuple):
    """The plan numbers its regions and chains by class: all that have one set of names."""

    plan: Plan
    state: Labelled
    points: Ints  # Site → the mesh's point.
    triangles: Ints  # Triangle → the mesh's triangle.
    regions: dict[str, Ints]  # Name → its classes.
    boundaries: dict[str, Ints]
    midsides: Ints  # Chain → the mesh's mid-side node that it keeps, or NONE.
    on_wall: Bools  # For each of the mesh's points.


def adopt(mesh: Mesh, held: Bools, freeze_boundary: bool) -> Adopted:
    """Corners, named points and `held` points are pinned. The rest of a straight side slides."""
    linked = link(mesh.points, mesh.triangles[:, :3])
    linked.region[:], regions = _classes(
        len(mesh.triangles), mesh.regions | _materials(mesh, linked.twin)
    )
    special = _special_sides(mesh)
    walls, labels, boundaries = _walls(mesh, linked, special)
    nodes = side_nodes(mesh.triangles, walls)
    fixed = _fixed_edges(mesh, nodes) | np.isin(walls, special) | freeze_boundary
    held = held | _given_vertices(mesh)
    held[nodes[fixed, :2]] = held[cited_points(mesh)] = True
    beyond = linked.twin[walls]
    sides = np.c_[linked.region[walls // 3], np.where(beyond < 0, NONE, linked.region[beyond // 3])]
    onward = _straight_on(mesh.points, nodes[:, :2], np.c_[labels, sides], held)
    first, last, chain = _runs(onward)

    slides = onward != NONE
    kind, along = np.where(held, PINNED, FREE), np.zeros(len(held))
    kind[nodes[:, :2]] = PINNED
    ends, spots = np.column_stack([nodes[first, 0], nodes[last, 1]]), to_complex(mesh.points)
    start, stop = spots[ends[chain[slides]].T]
    kind[nodes[slides, 1]] = chain[slides]
    along[nodes[slides, 1]] = ((spots[nodes[slides, 1]] - start) / (stop - start)).real
    linked.wall[walls], linked.wall[beyond[beyond >= 0]] = 2 * chain, 2 * chain[beyond >= 0] + 1

    used = linked.leaving != NONE
    pinned = np.flatnonzero(used & (kind == PINNED))
    graph = PlanarGraph(
        mesh.points[pinned],
        pinned.searchsorted(ends),
        sides[first],
        labels[first],
        tuple(map(str, range(linked.region.max() + 1))),
        tuple(map(str, range(labels.max() + 1))),
    )
    plan = replace(Plan.of(graph), whole=fixed[first])
    linked = linked._replace(points=plan.to_local(mesh.points))
    order, triangles = local_order(linked.points.clip(-1, 1), linked.triangles)
    order = np.concatenate([pinned, order[used[order] & (kind[order] != PINNED)]])
    state = renumbered(Labelled(linked, Sites.of(kind, along), plan.chains), order, triangles)
    midsides = np.where(fixed[first] & (mesh.order == 2), nodes[first, -1], NONE)
    regions = {name: regions[name] for name in mesh.regions}
    on_wall = np.bincount(nodes.ravel(), minlength=len(held)) > 0
    return Adopted(plan, state, order, triangles, regions, boundaries, midsides, on_wall)


def cited_points(mesh: Mesh) -> Ints:
    """The points that have a name or a periodic partner."""
    groups = *mesh.named_points.values(), *mesh.periodic.values()
    return np.concatenate([np.empty(0, np.int64), *map(np.ravel, groups)])


def _given_vertices(mesh: Mesh) -> Bools:
    if mesh.domain is None:
        return np.zeros(len(mesh.points), bool)
    return np.isin(to_complex(mesh.points), to_complex(mesh.domain.graph.vertices))


def _special_sides(mesh: Mesh) -> Ints:
    """Sides whose mid-side node is named, or is far off centre, as round a crack's tip."""
    if mesh.order == 1:
        return np.empty(0, np.int64)
    nodes = side_nodes(mesh.triangles, np.arange(3 * len(mesh.triangles)))
    named = np.isin(nodes[:, 2], cited_points(mesh))
    return np.flatnonzero(named | (_off_centre(to_complex(mesh.points)[nodes]) > _OFF_CENTRE))


def _off_centre(edges: np.ndarray) -> Floats:
    return abs((edges[:, 2] - edges[:, 0]) / (edges[:, 1] - edges[:, 0]) - 0.5)


def _classes(count: int, groups: dict) -> tuple[Ints, dict]:
    """Number items so that those in the same groups share a number, and list each group's."""
    numbers, fresh = np.zeros(count, np.int64), 1
    for members in groups.values():
        known, parts = np.unique(numbers[members], return_inverse=True)
        numbers[members], fresh = fresh + parts, fresh + len(known)
    numbers = (np.bincount(numbers) > 0).cumsum()[numbers] - 1
    return numbers, {name: np.unique(numbers[members]) for name, members in groups.items()}


def _materials(mesh: Mesh, twin: Ints) -> dict:
    """Cell data that is the same over whole patches marks materials, whose borders must stay."""
    groups: dict[tuple[str, int, int], Ints] = {}
    for name, table in mesh.cell_data.items():
        for column, values in enumerate(table.reshape(len(table), -1).T):
            _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
            if len(counts) > 2 and np.median(counts) < 4:
                continue
            # A smooth field repeats its values on a regular grid, but seldom across an edge.
            steps = (kinds.repeat(3) != kinds[twin // 3]) & (twin != NONE)
            if values.dtype.kind not in "fc" or steps.mean() < 0.4:
                parts = np.split(kinds.argsort(kind="stable"), counts.cumsum()[:-1])
                groups |= {(name, column, kind): part for kind, part in enumerate(parts)}
    return groups


def _walls(mesh: Mesh, linked: Triangulation, special: Ints) -> tuple[Ints, Ints, dict[str, Ints]]:
    """One half-edge of each edge that may not flip; its class; and each name's classes."""
    twin, left = linked.twin, linked.region.repeat(3)
    named = either_side(mesh.triangles, named_edges(mesh.boundaries))
    borders = np.flatnonzero((twin == NONE) | (left > left[twin]))
    candidates = np.concatenate([named, borders, special])
    _, earliest, wall_of = np.unique(
        np.maximum(candidates, twin[candidates]), return_index=True, return_inverse=True
    )
    earliest, wall_of = np.sort(earliest), earliest.argsort().argsort()[wall_of]  # As named.
    stops = np.cumsum([len(edges) for edges in mesh.boundaries.values()], dtype=np.int64)
    groups = dict(zip(mesh.boundaries, np.split(wall_of, stops), strict=False))
    return candidates[earliest], *_classes(len(earliest), groups)


def _fixed_edges(mesh: Mesh, nodes: Ints) -> Bools:
    """The walls that must stay as they are: periodic, counted, curved, or a crack's faces."""
    marked = np.zeros(len(mesh.points), bool)
    for pairs in mesh.periodic.values():
        marked[pairs] = True
    for name in mesh.options.get("divisions") or {}:
        marked[mesh.boundaries.get(name, [])] = True
    fixed = marked[nodes[:, 0]] & marked[nodes[:, 1]]
    spots = to_complex(mesh.points)[nodes]
    fixed |= _touch_others(mesh.points, nodes[:, :2])
    if mesh.order == 2:
        fixed |= _off_centre(spots) > _TOUCHING
    if mesh.domain is not None and mesh.domain.graph.stretches and mesh.crs == mesh.domain.crs:
        fixed |= _off_straight_chains(mesh, spots[:, :2])
    return fixed


def _touch_others(points: Floats, edges: Ints) -> Bools:
    """Which edges have an end that lies on another point, as the two faces of a crack do."""
    ends, places = np.unique(edges, return_inverse=True)
    gaps = KDTree(points[ends]).query(points[ends], k=2)[0][:, 1]
    lengths = np.hypot(*(points[edges[:, 1]] - points[edges[:, 0]]).T)
    return gaps[places.reshape(-1, 2)].min(1) <= _TOUCHING * lengths


def _off_straight_chains(mesh: Mesh, edges: np.ndarray) -> Bools:
    assert mesh.domain is not None
    graph, middles = mesh.domain.graph, edges.mean(1)
    straight = np.delete(graph.ends, list(graph.stretches), axis=0)
    tree = shapely.STRtree(shapely.linestrings(graph.vertices[straight]))
    reach = _TOUCHING * abs(edges[:, 1] - edges[:, 0])
    near = tree.query(shapely.points(middles.real, middles.imag), "dwithin", reach)[0]
    return np.bincount(near, minlength=len(edges)) == 0


def _straight_on(points: Floats, edges: Ints, kinds: Ints, held: Bools) -> Ints:
    """The wall that goes straight on from each, where nothing else meets them; or NONE."""
    leaving = np.full(len(points), NONE)
    leaving[edges[:, 0]] = np.arange(len(edges))
    onward, joints = leaving[edges[:, 1]], edges[:, 1]
    chords = np.diff(to_complex(points)[edges])[:, 0]
    turn = chords[onward] / chords
    rounding = _STRAIGHT + 8 * np.spacing(abs(points[joints]).max(1)) / abs(chords)
    simple = (onward != NONE) & (np.bincount(edges.ravel())[joints] == 2) & ~held[joints]
    alike = (kinds == kinds[onward]).all(1) & (abs(np.angle(turn)) < rounding)
    return np.where(simple & alike, onward, NONE)


def _runs(onward: Ints) -> tuple[Ints, Ints, Ints]:
    """The first and last wall of each straight run, and each wall's run."""
    ahead = np.where(onward == NONE, np.arange(len(onward)), onward)
    for _ in range(len(onward).bit_length()):
        ahead = ahead[ahead]
    last, run = np.unique(ahead, return_inverse=True)
    first = np.setdiff1d(np.arange(len(onward)), onward)
    return first[run[first].argsort()], last, run
