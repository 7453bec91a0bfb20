"""Redraw a graph's dense lines within a tolerance, so that they cost few triangles.

The graph is cut into paths at the vertices that must stay. `redraw` thins and adjusts the paths,
and what is left of them becomes the new graph's chains.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.checks import positive
from cvtmesh.geometry.graph import PlanarGraph
from cvtmesh.geometry.plane import cross, to_complex
from cvtmesh.geometry.redraw import Stations, redraw

RING_SHARE = 0.2  # Of a ring's width, the most that it may move: a small hole stays a hole.
CORNER_DEPTH = 1.4  # Tolerances by which a true corner stands out from the ends of its arms.
ARM_BEND = 0.2  # Tolerances by which those arms may bend.
THIN = 2  # Tolerances. A region whose mean width is less is a wall.
WALL_SLACK, AREA_SLACK = 0.01, 0.03  # The share of its area that a wall, or any region, may change.
MOST_HALVINGS = 8
MOST_PIECES = 6  # A long edge offers this many places for a new vertex.


class Paths(NamedTuple):
    """Runs of straight chains, one after another. Each row is a vertex of a path."""

    vertices: Ints
    owners: Ints  # The path.
    chains: Ints  # (paths,) a chain that runs the path's way, and so gives its sides and name.


def resampled(graph: PlanarGraph, tolerance: float) -> PlanarGraph:
    """A graph with the same topology and names, within `tolerance` of the given one both ways.

    Corners, junctions, named points and changes of name stay where they are. Curves and periodic
    boundaries are kept whole. Regions all but keep their areas.
    """
    tolerance = positive(tolerance, "tolerance") * (1 - 1e-6)  # Leaves room for rounding.
    kept = np.zeros(len(graph.ends), dtype=bool)
    kept[list(graph.stretches)] = True
    for pairing in graph.pairings:
        kept[pairing.chains] = True
    if kept.all():
        return graph
    paths = _trace(graph, kept)
    areas, perimeters = _measures(graph)
    # To widen a neck saves triangles, but a wall is all neck, and its thickness is its meaning.
    slack = areas * np.where(2 * areas < THIN * tolerance * perimeters, WALL_SLACK, AREA_SLACK)
    tolerances = np.full(len(paths.chains), tolerance)
    for _ in range(MOST_HALVINGS):
        result = _redrawn(graph, kept, paths, tolerances)
        spoilt = np.flatnonzero(abs(_measures(result)[0] - areas) > slack)
        if not len(spoilt):
            break
        tolerances = np.minimum(tolerances, _narrowed(graph, paths, spoilt, areas / perimeters))
        tolerances[np.isin(graph.sides[paths.chains], spoilt).any(axis=1)] /= 2
    return result


def _narrowed(graph: PlanarGraph, paths: Paths, regions: Ints, half_widths: Floats) -> Floats:
    """For each path, the least half width among those of the regions that it borders, or inf."""
    sides = graph.sides[paths.chains]
    return np.where(np.isin(sides, regions), half_widths[sides], np.inf).min(axis=1)


def _measures(graph: PlanarGraph) -> tuple[Floats, Floats]:
    """Each region's area and perimeter."""
    origin = graph.vertices[0]
    start, end = to_complex(graph.vertices - origin)[graph.ends.T]
    swept, lengths = cross(start, end) / 2, abs(end - start)
    for chain, stretch in graph.stretches.items():
        z = to_complex(stretch.points - origin)
        swept[chain], lengths[chain] = cross(z[:-1], z[1:]).sum() / 2, abs(np.diff(z)).sum()
    border = (graph.sides != NONE) & (graph.sides != graph.sides[:, ::-1])
    areas, perimeters = (
        np.bincount(graph.sides[border], values[border], len(graph.region_names))
        for values in (np.outer(swept, (1, -1)), np.outer(lengths, (1, 1)))
    )
    return areas.astype(float), perimeters.astype(float)


def _redrawn(graph: PlanarGraph, kept: Bools, paths: Paths, tolerances: Floats) -> PlanarGraph:
    stations, rows = _stations(graph, paths, tolerances)
    alive, positions = redraw(_with_obstacles(stations, graph, kept, tolerances.max()))
    chosen = np.flatnonzero(alive[: len(rows)])
    pinned = np.where(stations.pinned, paths.vertices[rows], NONE)
    redrawn = Paths(pinned[chosen], paths.owners[rows[chosen]], paths.chains)
    return _assemble(graph, kept, redrawn, positions[chosen])


def _anchors(graph: PlanarGraph, kept: Bools) -> Bools:
    """The vertices at which a path must end."""
    count = len(graph.vertices)
    anchors = np.bincount(graph.ends.ravel(), minlength=count) != 2
    one_label = np.empty(count, dtype=graph.labels.dtype)
    one_label[graph.ends] = graph.labels[:, None]
    anchors[graph.ends[one_label[graph.ends] != graph.labels[:, None]]] = True
    anchors[graph.ends[kept]] = True
    for vertices in graph.named_points.values():
        anchors[vertices] = True
    return anchors


def _trace(graph: PlanarGraph, kept: Bools) -> Paths:
    tails = graph.ends.ravel()  # Step 2c runs along chain c, and step 2c + 1 runs back.
    steps, anchors = np.arange(len(tails)), _anchors(graph, kept)
    other = np.bincount(tails, steps)[tails].astype(int) - steps  # The other step from its tail.
    following = np.where(anchors[tails], NONE, other)[steps ^ 1].tolist()
    done = kept.tolist()
    vertices, lengths, chains = [], [], []
    for first in np.concatenate([steps[anchors[tails]], steps[::2]]).tolist():
        path, step = [], first
        while step != NONE and not done[step // 2]:
            done[step // 2] = True
            path.append(step)
            step = following[step]
        if not path:
            continue
        run = np.array(path)
        if run[0] % 2:
            run = run[::-1] ^ 1
        chains.append(path[0] // 2)
        if not anchors[tails[first]]:  # A ring's outermost vertex is a corner, if it has any.
            points = graph.vertices[tails[run]]
            run = np.roll(run, -((points - points.mean(axis=0)) ** 2).sum(axis=1).argmax())
        vertices.append(np.append(tails[run], tails[run[-1] ^ 1]))
        lengths.append(len(run) + 1)
    owners = np.repeat(np.arange(len(chains)), lengths)
    return Paths(np.concatenate(vertices), owners, np.array(chains))


def _stations(graph: PlanarGraph, paths: Paths, limits: Floats) -> tuple[Stations, Ints]:
    """The paths' vertices and some points between them, with the row that each follows."""
    points = graph.vertices[paths.vertices]
    last = np.append(paths.owners[1:] != paths.owners[:-1], True)
    edges = np.where(last[:, None], 0.0, np.roll(points, -1, axis=0) - points)
    lengths = np.hypot(*edges.T)
    tolerances = _tolerances(points, paths, last, limits)[paths.owners]
    pinned = last | np.roll(last, 1) | _corners(points, edges, tolerances)
    pieces = np.clip(np.ceil(lengths / tolerances), 1, MOST_PIECES).astype(int)
    rows = np.repeat(np.arange(len(points)), pieces)
    along = (np.arange(len(rows)) - (np.cumsum(pieces) - pieces)[rows]) / pieces[rows]
    given = along == 0
    return Stations(
        points=points[rows] + along[:, None] * edges[rows],
        tolerances=tolerances[rows],
        given=given,
        pinned=given & pinned[rows],
        last=last[rows],
        two_sided=(graph.sides[paths.chains, 1] != NONE)[paths.owners[rows]],
    ), rows


def _tolerances(points: Floats, paths: Paths, last: Bools, limits: Floats) -> Floats:
    """Each path's own tolerance, which is less than the user's if the path is small."""
    lines = shapely.linestrings(points, indices=paths.owners)
    hulls = shapely.convex_hull(lines)
    widths = 4 * shapely.area(hulls) / shapely.length(hulls)
    closed = paths.vertices[last] == paths.vertices[np.roll(last, 1)]
    # Half its length lets an open path become straight. More would only widen the search.
    return np.minimum(np.where(closed, RING_SHARE * widths, shapely.length(lines) / 2), limits)


def _corners(points: Floats, edges: Floats, tolerances: Floats) -> Bools:
    """Vertices between two straight arms that are too long to be cut across."""
    z, ahead = to_complex(points), to_complex(edges)
    distances = np.cumsum(abs(ahead)) - abs(ahead)
    ahead = np.sign(ahead)
    behind = -np.roll(ahead, 1)
    half_turn_sines = np.maximum(abs(ahead + behind) / 2, 1e-30)
    arms = CORNER_DEPTH * tolerances / half_turn_sines
    corners = np.ones(len(z), dtype=bool)
    for sign, direction in ((1, ahead), (-1, behind)):
        reached = np.interp(distances + sign * arms, distances, z)
        corners &= abs(reached - z - arms * direction) < ARM_BEND * tolerances
    return corners


def _with_obstacles(
    stations: Stations, graph: PlanarGraph, kept: Bools, tolerance: float
) -> Stations:
    """Add the kept chains and the lone points, as paths in which everything is pinned."""
    lone = np.setdiff1d(np.arange(len(graph.vertices)), graph.ends)
    lines = [(graph.vertices[[vertex, vertex]], True) for vertex in lone]
    for chain in np.flatnonzero(kept).tolist():
        stretch = graph.stretches.get(chain)
        points = graph.vertices[graph.ends[chain]] if stretch is None else stretch.points
        lines.append((points, graph.sides[chain, 1] != NONE))
    parts = [stations]
    for points, two_sided in lines:
        every = np.ones(len(points), dtype=bool)
        last = np.arange(len(points)) == len(points) - 1
        parts.append(Stations(points, tolerance * every, every, every, last, every & two_sided))
    return Stations(*map(np.concatenate, zip(*parts, strict=True)))


def _assemble(graph: PlanarGraph, kept: Bools, paths: Paths, positions: Floats) -> PlanarGraph:
    """The kept chains, then the paths' edges. A vertex of NONE is new, at its position."""
    new = paths.vertices == NONE
    stays = _anchors(graph, kept)
    stays[paths.vertices[~new]] = True
    vertex_numbers, chain_numbers = np.cumsum(stays) - 1, np.cumsum(kept) - 1
    vertices = np.where(new, stays.sum() + np.cumsum(new) - 1, vertex_numbers[paths.vertices])
    within = paths.owners[1:] == paths.owners[:-1]
    ends = np.column_stack([vertices[:-1], vertices[1:]])[within]
    models = np.concatenate([np.flatnonzero(kept), paths.chains[paths.owners[1:][within]]])
    return replace(
        graph,
        vertices=np.vstack([graph.vertices[stays], positions[new]]),
        ends=np.vstack([vertex_numbers[graph.ends[kept]], ends]),
        sides=graph.sides[models],
        labels=graph.labels[models],
        stretches={int(chain_numbers[c]): stretch for c, stretch in graph.stretches.items()},
        named_points={name: vertex_numbers[v] for name, v in graph.named_points.items()},
        pairings=tuple(p._replace(chains=chain_numbers[p.chains]) for p in graph.pairings),
    )
