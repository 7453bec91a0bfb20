"""Line drawings: chain loose strokes into outlines, and tell material from holes by nesting."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from cvtmesh.arrays import Bools, Ints
from cvtmesh.errors import CvtmeshWarning, GeometryError, place
from cvtmesh.formats.domains.arrangement import Arrangement, merged_lines, numbered
from cvtmesh.formats.domains.contents import Feature, Kind
from cvtmesh.formats.domains.strokes import Stroke, edges_of
from cvtmesh.formats.domains.welding import weld
from cvtmesh.geometry.faces import OUTSIDE
from cvtmesh.geometry.indexing import groups
from cvtmesh.geometry.plane import Complexes, cross, refusal, to_xy
from cvtmesh.geometry.strokes import Strokes

# A run of strokes whose ends are closer than this share of its length was meant to close. Inside
# the material it may well be a slit, so there the ends must be much closer.
ALMOST_CLOSED_OUTSIDE, ALMOST_CLOSED_INSIDE = 0.1, 0.02
REMEDY = "or choose the layers of the outline with --layer (layer= in Python)"

Layers = list[set[str | None]]


def outlined(strokes: list[Stroke]) -> list[Feature]:
    """The regions that strokes enclose, with boundaries and lines, by the strokes' names."""
    edges, free, free_owners = weld(edges_of(strokes))
    guides = _guides(edges, free_owners)
    drawing = Arrangement(edges.take(~guides))
    depth = _depths(drawing, strokes)
    solid = depth % 2 == 1
    if not solid.any():
        raise _open_outline(free)
    sides = solid[drawing.faces.sides]
    unclosed = drawing.faces.sides[:, 0] == drawing.faces.sides[:, 1]
    _refuse_gaps(drawing, unclosed, sides)
    _refuse_crossings(drawing, sides[:, 0] != sides[:, 1])

    layers: Layers = [set() for _ in sides]
    for edge, owner in zip(drawing.network.claimed, drawing.network.owner, strict=True):
        layers[edge].add(strokes[owner].name)
    region_of_face, regions, titles = _regions(drawing, depth, layers)
    labels: list[tuple[Kind, str | None] | None] = [None] * len(sides)
    for edge in np.flatnonzero(sides.any(1)):
        named = sorted(filter(None, layers[edge]))
        if unclosed[edge]:
            labels[edge] = ("line", named[0] if named else None)
        elif named and not titles & layers[edge]:
            labels[edge] = ("boundary", named[0])
    outlines = set().union(*(layers[edge] for edge in np.flatnonzero(sides.any(1) & ~unclosed)))
    inner = np.flatnonzero(unclosed & sides[:, 0])
    report(
        embedded=drawing.z[[edge for edge in inner if layers[edge] & outlines]],
        dropped=np.r_[edges.z[guides], drawing.z[~sides.any(1)]],
    )
    return drawing.features(region_of_face, regions, *numbered(labels))


def report(*, embedded: Complexes, dropped: Complexes) -> None:
    """One warning for the edges that outline nothing."""
    notes = [
        f"{fate}, such as at {place(to_xy(z[0, 0]))}"
        for z, fate in ((embedded, "became embedded lines"), (dropped, "were left out"))
        if len(z)
    ]
    if notes:
        message = "strokes that close no outline " + ", and others ".join(notes)
        warnings.warn(message, CvtmeshWarning, stacklevel=5)


def _guides(edges: Strokes, free_owners: Ints) -> Bools:
    """The edges of strokes with a free end that run through an outline, as centre lines do."""
    suspect = np.isin(edges.owner, free_owners)
    if suspect.all() or not suspect.any():
        return np.zeros(len(suspect), dtype=bool)
    faces = np.array(list(Arrangement(edges.take(~suspect)).polygons().values()), dtype=object)
    rows = np.flatnonzero(suspect)
    owners, members = zip(*groups(edges.owner[rows]), strict=True)
    lines = np.array([merged_lines(edges.z[rows[own]]) for own in members])
    line, face = shapely.STRtree(faces).query(lines, "crosses")
    share = shapely.length(shapely.intersection(lines[line], faces[face])) / shapely.length(
        lines[line]
    )
    return np.isin(edges.owner, np.array(owners)[line[(share > 0.01) & (share < 0.99)]])


def _depths(drawing: Arrangement, strokes: list[Stroke]) -> Ints:
    """The fewest outlines between each face and the outside. An odd number means material."""
    network, faces = drawing.network, drawing.faces
    closed = np.array([stroke.is_closed for stroke in strokes])[network.owner]
    claimed, owners = network.claimed[closed], network.owner[closed]
    loops = {frozenset(claimed[claims].tolist()) for _, claims in groups(owners)}
    # Where two closed outlines share an edge, to cross it is to leave one and enter the other.
    drawn = Counter(edge for loop in loops for edge in loop)
    cost = np.ones(len(faces.sides))
    cost[[edge for edge, count in drawn.items() if count % 2 == 0]] = 1e-9
    order = np.argsort(cost, kind="stable")
    doors, first = np.unique(faces.sides[order], axis=0, return_index=True)
    graph = coo_array((cost[order[first]], tuple(doors.T)), shape=(faces.count, faces.count))
    return dijkstra(graph, directed=False, indices=OUTSIDE).round().astype(np.int64)


def _regions(
    drawing: Arrangement, depth: Ints, layers: Layers
) -> tuple[Ints, list[str | None], set[str | None]]:
    """The region of each face, the regions' names, and the layers that gave those."""
    sides = drawing.faces.sides
    names: dict[int, str | None] = {}
    for face, halves in groups(sides.ravel()):
        if depth[face] % 2:
            beyond = sides.ravel()[halves ^ 1]
            rim = halves[(depth[beyond] <= depth[face]) & (beyond != face)] // 2
            outer = halves[depth[beyond] < depth[face]] // 2
            shared = [
                set.intersection(*(layers[e] for e in own)) for own in (rim, outer) if len(own)
            ]
            names[face] = min(filter(None, next(filter(None, shared), set())), default=None)
    # Faces of one layer are one region, unless a line was drawn to part them.
    parted = {
        names[a]
        for a, b in np.unique(sides, axis=0)
        if a != b and names.get(a, 0) == names.get(b, 1)
    }
    seen: Counter[str | None] = Counter()
    keys: list[Any] = [None] * len(depth)
    for face, name in names.items():
        seen[name] += name in parted
        keys[face] = (name, seen[name])
    region_of_face, distinct = numbered(keys)
    regions = [f"{name}_{part}" if name and part else name for name, part in distinct]
    return region_of_face, regions, set(filter(None, names.values()))


def _open_outline(free: Complexes) -> GeometryError:
    if len(free) < 2:
        return GeometryError(
            "the strokes enclose no area; an outline must be drawn in the x-y plane"
        )
    points = shapely.points(to_xy(free))
    (end, _), gaps = shapely.STRtree(points).query_nearest(
        points, exclusive=True, return_distance=True
    )
    message = f"the outline is open at <here>, with a gap of {gaps.min():.3g}; close it, {REMEDY}"
    return refusal(message, free[end[gaps.argmin()]])


def _refuse_gaps(drawing: Arrangement, unclosed: Bools, sides: Bools) -> None:
    """To pass over an outline that fails to close would lose a part, or mesh its holes instead."""
    inside, outside = unclosed & sides[:, 0], unclosed & ~sides[:, 0]
    for chosen, share in ((outside, ALMOST_CLOSED_OUTSIDE), (inside, ALMOST_CLOSED_INSIDE)):
        for run in shapely.get_parts(merged_lines(drawing.z[chosen])) if chosen.any() else ():
            start, end = complex(*run.coords[0]), complex(*run.coords[-1])
            if abs(end - start) < share * run.length:
                raise _open_outline(np.array([start, end]))
    if outside.any():
        runs = merged_lines(drawing.z[outside])
        hull, material = runs.convex_hull, shapely.multipoints(to_xy(drawing.z[sides.any(1), 0]))
        if runs.length > 0.75 * hull.length and hull.contains(material):
            ends = shapely.get_coordinates(runs.boundary)
            raise _open_outline(ends[:, 0] + 1j * ends[:, 1])


def _refuse_crossings(drawing: Arrangement, border: Bools) -> None:
    """Where outlines cross, the drawing does not say whether one adds to the other or cuts it."""
    network = drawing.network
    ends, owners = network.ends[border].ravel(), network.rank[border].repeat(2)
    leaving = (network.chord[border, None] / network.length[border, None] * [1, -1]).ravel()
    pinched = np.flatnonzero(np.bincount(ends)[ends] == 4)
    for vertex, own in groups(ends[pinched]):
        rows = pinched[own]
        a, b, c, d = leaving[rows[np.argsort(owners[rows], kind="stable")]]
        both_go_straight_on = len(set(owners[rows])) == 2 and max(abs(a + b), abs(c + d)) < 0.1
        if both_go_straight_on and abs(cross(a, c)) > 0.1:
            raise refusal(f"outlines cross at <here>; trim them, {REMEDY}", network.z[vertex])
