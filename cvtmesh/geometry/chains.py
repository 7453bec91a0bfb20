"""From a network's short edges to the planar graph's chains, and back again."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Ints
from cvtmesh.geometry.graph import PlanarGraph, Stretch
from cvtmesh.geometry.indexing import follow, groups, starts
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import Complexes, cross, dot, to_complex, to_xy
from cvtmesh.geometry.strokes import Strokes


def assemble(
    network: Network,
    sides: Ints,
    labels: Ints,
    region_names: tuple[str, ...] = (),
    boundary_names: tuple[str, ...] = (),
    points: dict[str, Ints] | None = None,
) -> PlanarGraph:
    """The graph of the edges that part two regions or have a label, and of some named vertices."""
    points = points or {}
    edges = np.flatnonzero((sides[:, 0] != sides[:, 1]) | (labels != NONE))
    left, right = sides[edges].T
    # The earlier region goes on the left, so all of an outline or interface runs one way.
    backwards = (left == NONE) | ((left > right) & (right != NONE))
    halves = 2 * edges + backwards
    halves, first = _link(network, halves, labels)
    last = np.append(first[1:], len(halves))[: len(first)] - 1

    origin = network.ends.ravel()
    ends = np.column_stack([origin[halves[first]], origin[halves[last] ^ 1]])
    used = np.zeros(len(network.z), dtype=bool)
    used[np.concatenate([ends.ravel(), *points.values()])] = True
    number = used.cumsum() - 1
    stretches = {}
    # An edge as short as rounding may span no parameters at all, and then it is straight.
    curved = network.curved & (network.t[:, 0] != network.t[:, 1])
    for chain in np.flatnonzero(curved[halves[first] // 2]).tolist():
        run = halves[first[chain] : last[chain] + 1]
        run = np.append(run, run[-1] ^ 1)
        curve = network.curves[network.carrier[run[0] // 2]]
        stretches[chain] = Stretch(curve, network.t.ravel()[run], to_xy(network.z[origin[run]]))
    return PlanarGraph(
        vertices=to_xy(network.z[used]),
        ends=number[ends],
        sides=sides.ravel()[halves[first, None] ^ (0, 1)],
        labels=labels[halves[first] // 2],
        region_names=region_names,
        boundary_names=boundary_names,
        stretches=stretches,
        named_points={name: number[vertices] for name, vertices in points.items()},
    )


def _link(network: Network, halves: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Half-edges in order along their chains, and where each chain begins among them."""
    if network.hard.all():
        return halves, np.arange(len(halves))
    both = (halves[:, None] ^ (0, 1)).ravel()  # Item 2i is the ith half-edge, and 2i + 1 its twin.
    origin = network.ends.ravel()[both]
    passable = (np.bincount(origin, minlength=len(network.z)) == 2) & ~network.hard
    leaving = np.flatnonzero(passable[origin])
    a, b = leaving[np.argsort(origin[leaving], kind="stable")].reshape(-1, 2).T
    smooth = _continues(network, both[a], both[b]) & (labels[both[a] // 2] == labels[both[b] // 2])
    a, b = a[smooth], b[smooth]
    items = np.arange(len(both))
    previous = items.copy()
    previous[a], previous[b] = b ^ 1, a ^ 1
    head, steps = follow(previous, np.where(previous == items, items, len(items)))
    # A chain can be walked from either end. Take the way that agrees with its lower end's edge.
    lower = np.minimum(head, head[items ^ 1])
    chosen = np.flatnonzero((head == lower) == (lower % 2 == 0))
    chosen = chosen[np.lexsort((steps[chosen], head[chosen]))]
    return both[chosen], np.flatnonzero(starts(head[chosen]))


def _continues(network: Network, a: Ints, b: Ints) -> Bools:
    """Whether two half-edges that leave one vertex are parts of one line or curve."""
    p, q = (network.chord[half // 2] * (1 - 2 * (half % 2)) for half in (a, b))
    in_line = np.abs(cross(p, q)) <= network.rounding * np.abs(p - q)
    # A curve that meets itself may go on from a different parameter.
    t = network.t.ravel()
    step_a, step_b = t[a ^ 1] - t[a], t[b ^ 1] - t[b]
    in_turn = (step_a * step_b < 0) & (np.abs(t[a] - t[b]) < np.minimum(abs(step_a), abs(step_b)))
    same = network.carrier[a // 2] == network.carrier[b // 2]
    return same & (dot(p, q) < 0) & np.where(network.curved[a // 2], in_turn, in_line)


def strokes_of(graph: PlanarGraph) -> Strokes:
    """The edges of a graph's polylines, each owned by its chain."""
    straight = np.ones(len(graph.ends), dtype=bool)
    straight[list(graph.stretches)] = False
    start, end = to_complex(graph.vertices)[graph.ends[straight].T]
    parts = [Strokes.straight(start, end, np.flatnonzero(straight))]
    for chain, stretch in graph.stretches.items():
        curve: Any = stretch.curve
        part = Strokes.along(curve, stretch.parameters, to_complex(stretch.points))
        parts.append(replace(part, owner=part.owner + chain))
    return Strokes.join(parts)


def midpoints(graph: PlanarGraph) -> Complexes:
    """The point halfway along each chain."""
    middle = to_complex(graph.vertices)[graph.ends].mean(1)
    for chain, (curve, t, points) in graph.stretches.items():
        along = np.append(0, np.abs(np.diff(to_complex(points))).cumsum())
        middle[chain] = to_complex(curve.at(np.interp([along[-1] / 2], along, t)))[0]
    return middle


def polygons(z: Complexes, sides: Ints) -> dict[int, Any]:
    """The shapely geometry of each region, from (m, 2) noded edges and what lies beside them."""
    border = sides[:, 0] != sides[:, 1]
    vertices, ends = np.unique(z[border], return_inverse=True)
    if not len(vertices):
        return {}
    lines = shapely.linestrings(to_xy(z[border]))
    faces = shapely.orient_polygons(shapely.get_parts(shapely.polygonize(lines)))
    # A face is known by its first edge, which is exact where a point inside a thin one is not.
    shells = shapely.get_exterior_ring(faces)
    tail, head = (
        np.searchsorted(vertices, to_complex(shapely.get_coordinates(shapely.get_point(shells, i))))
        for i in (0, 1)
    )
    keys = (ends * len(vertices) + ends[:, ::-1]).ravel()
    order = np.argsort(keys)
    half = order[np.searchsorted(keys, tail * len(vertices) + head, sorter=order)]
    return {
        region: faces[rows[0]] if len(rows) == 1 else shapely.multipolygons(faces[rows])
        for region, rows in groups(sides[border].ravel()[half])
        if region != NONE
    }


def covered(z: Complexes, sides: Ints) -> Any:
    """The shapely geometry of all regions together."""
    return polygons(z, np.minimum(sides, 0)).get(0, shapely.Polygon())
