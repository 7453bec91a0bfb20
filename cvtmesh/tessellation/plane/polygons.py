"""Cells as shapely polygons, which share their vertices exactly, and the faces between them."""

from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.formats.polygons import has_one_ring
from cvtmesh.jit import index, kernel
from cvtmesh.tessellation.plane.diagram import Diagram
from cvtmesh.tessellation.plane.region import segments_of
from cvtmesh.tessellation.plane.support import frame_of
from cvtmesh.triangulation.halfedges import Triangulation, next_spoke, triangle_of

NEGLIGIBLE = 64  # In grains: a face that is shorter is only rounding.
LONGEST_MERGE = 1e-10  # In working lengths: how far a vertex moves at most, to join another.


class Edges(NamedTuple):
    """Every straight edge of the cells, once."""

    points: Floats  # (p, 2)
    ends: Ints  # (e, 2) points.
    sides: Ints  # (e, 2): the sites to the left and right. On the outline the right one is NONE.

    @property
    def lengths(self) -> Floats:
        return np.hypot(*(self.points[self.ends[:, 1]] - self.points[self.ends[:, 0]]).T)


def cell_polygons(geometry: shapely.Geometry, sites: Floats) -> np.ndarray:
    """A polygon or multipolygon for each site, which is empty if the site has no cell."""
    frame = frame_of(geometry)
    diagram = Diagram(frame.inward(sites))
    vertices = frame.outward(diagram.vertices)
    rings, site = _rings(diagram, _merged(diagram, frame.grain))
    has_ring, ring = np.unique(site, return_inverse=True)
    shells = shapely.linearrings(vertices[rings], indices=ring)
    whole = shapely.polygons(shells)

    outline = geometry.boundary
    shapely.prepare([outline, geometry])
    crossed = shapely.intersects(outline, whole) | ~shapely.is_valid(whole)
    # The overlay may snap a vertex that is near the outline, so it takes all who share one.
    cut = np.bincount(ring, np.isin(rings, rings[crossed[ring]])) > 0
    inside = ~cut & shapely.contains_xy(geometry, vertices[rings[_firsts(ring)]])
    cells = np.full(len(sites), shapely.Polygon())
    owners = diagram.owners[has_ring]
    cells[owners[inside]] = whole[inside]

    sides = np.unique(np.sort(np.c_[rings, rings[_successors(ring)]][cut[ring]]), axis=0)
    lines = _made_to_meet(
        vertices[sides], segments_of(outline), NEGLIGIBLE * frame.grain * frame.scale
    )
    parts, whole_of = _parts(geometry, lines, whole[cut])
    thick = shapely.area(parts) > frame.grain * frame.scale * shapely.length(parts)
    parts, part_owners = parts[thick], owners[cut][whole_of[thick]]
    in_order = np.argsort(part_owners, kind="stable")
    shapely.multipolygons(parts[in_order], indices=part_owners[in_order], out=cells)
    single = np.bincount(part_owners)[part_owners] == 1
    cells[part_owners[single]] = parts[single]
    # Where rounding has crossed two sides, parts of one cell can adjoin.
    several = np.unique(part_owners[~single])
    for owner in several[~shapely.is_valid(cells[several])]:
        cells[owner] = shapely.union_all(cells[owner].geoms)
    doubtful = owners[cut | ~shapely.is_ccw(shells)]
    cells[doubtful] = shapely.orient_polygons(cells[doubtful])
    return cells


def _made_to_meet(sides: Floats, outline: Floats, reach: float) -> np.ndarray:
    """Two sets of segments as lines, each bent through the other's ends that are within reach.

    Otherwise a side that runs along the outline would leave its cell a spike of no width.
    """
    ends, corners = sides.reshape(-1, 2).copy(), outline[:, 0]
    tree = shapely.STRtree(shapely.points(corners))
    end, corner = tree.query(shapely.points(ends), "dwithin", 2 * reach)
    ends[end] = corners[corner]
    return np.r_[_through(ends.reshape(-1, 2, 2), corners, reach), _through(outline, ends, reach)]


def _through(segments: Floats, points: Floats, reach: float) -> np.ndarray:
    points = np.unique(points, axis=0)
    tree = shapely.STRtree(shapely.points(points))
    segment, point = tree.query(shapely.linestrings(segments), "dwithin", reach)
    starts, spans = segments[segment, 0], segments[segment, 1] - segments[segment, 0]
    along = ((points[point] - starts) * spans).sum(axis=1)
    line = np.r_[np.arange(len(segments)).repeat(2), segment]
    in_order = np.lexsort([np.r_[np.tile([-np.inf, np.inf], len(segments)), along], line])
    places = np.concatenate([segments.reshape(-1, 2), points[point]])
    return shapely.linestrings(places[in_order], indices=line[in_order])


def _parts(
    geometry: shapely.Geometry, lines: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, Ints]:
    """The parts of these cells that are in the domain, and the cell of each.

    One overlay for them all is quick on a long outline, and gives neighbours the same crossings.
    """
    noded = shapely.union_all(lines)
    parts = shapely.get_parts(shapely.polygonize([noded]))
    marks = shapely.point_on_surface(parts)
    inside = shapely.intersects(geometry, marks)
    cell, part = shapely.STRtree(marks[inside]).query(cells, "intersects")
    part, first = np.unique(part, return_index=True)
    return parts[inside][part], cell[first]


def _merged(diagram: Diagram, grain: float) -> Ints:
    """For each triangle, the one whose vertex it takes: cocircular sites meet at one point."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    mesh, vertices = diagram.mesh, diagram.vertices
    corners = mesh.points[mesh.triangles]
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    radii = np.linalg.norm(vertices - corners[:, 0], axis=1)
    # A corner's error moves the circumcentre by radius² ÷ (the two shorter sides) times as much.
    leverage = radii**2 * sides.max(axis=1) / sides.prod(axis=1)
    doubt = NEGLIGIBLE * grain + np.minimum(NEGLIGIBLE * grain * leverage, LONGEST_MERGE)
    edges = np.flatnonzero(mesh.twin != NONE)
    one, other = edges // 3, mesh.twin[edges] // 3
    same = np.linalg.norm(vertices[one] - vertices[other], axis=1) <= doubt[one]
    links = coo_array((np.ones(same.sum()), (one[same], other[same])), shape=2 * (len(vertices),))
    _, group = connected_components(links, directed=False)
    by_doubt = np.argsort(leverage, kind="stable")
    return by_doubt[np.unique(group[by_doubt], return_index=True)[1]][group]


def _rings(diagram: Diagram, merged: Ints) -> tuple[Ints, Ints]:
    """The distinct vertices around each site in turn, and the site of each."""
    valences = np.bincount(diagram.mesh.origin)[: len(diagram.owners)]
    site = np.repeat(np.arange(len(valences)), valences)
    triangles = np.empty_like(site)
    _list_triangles(diagram.mesh, len(valences), triangles)
    rings = merged[triangles]
    distinct = rings != rings[_successors(site)]
    rings, site = rings[distinct], site[distinct]
    has_area = np.bincount(site)[site] >= 3
    return rings[has_area], site[has_area]


@kernel
def _list_triangles(mesh: Triangulation, site_count: int, triangles: Ints) -> None:
    count = 0
    for site in range(site_count):
        spoke = first = index(mesh.leaving[site])
        while spoke != NONE:
            triangles[count] = triangle_of(spoke)
            count += 1
            spoke = next_spoke(mesh, spoke, first)


def _firsts(ring: Ints) -> Ints:
    return np.flatnonzero(np.diff(ring, prepend=NONE))


def _successors(ring: Ints) -> Ints:
    """The next place around each ring, where `ring` numbers the ring of every place."""
    successors, firsts = np.arange(1, len(ring) + 1), _firsts(ring)
    successors[np.r_[firsts[1:], len(ring)] - 1] = firsts
    return successors


def edges_of(cells: np.ndarray) -> Edges:
    xy, site = shapely.get_coordinates(cells, return_index=True)
    closes = np.diff(site, append=NONE) != 0  # Whether a point is the last of its ring.
    compound = ~has_one_ring(cells)
    sizes = shapely.get_num_coordinates(shapely.get_rings(shapely.get_parts(cells[compound])))
    closes[np.flatnonzero(compound[site])[np.cumsum(sizes) - 1]] = True
    places, point = np.unique(xy.view(complex)[:, 0], return_inverse=True)
    starts = np.flatnonzero(~closes)
    ends, owners = np.c_[point[starts], point[starts + 1]], site[starts]
    # An edge's first showing belongs to the lower site, which has it on the left.
    keys = ends.min(axis=1) * len(places) + ends.max(axis=1)
    _, first, edge = np.unique(keys, return_index=True, return_inverse=True)
    sides = np.c_[owners[first], np.full(len(first), NONE)]
    again = np.arange(len(edge)) != first[edge]
    sides[edge[again], 1] = owners[again]
    return Edges(np.c_[places.real, places.imag], ends[first], sides)


def faces_of(edges: Edges, geometry: shapely.Geometry) -> tuple[Ints, Floats]:
    """The distinct pairs of sides, in order, and the total length of the edges between each."""
    frame, span = frame_of(geometry), edges.sides.max() + 2
    keys = edges.sides[:, 0] * span + edges.sides[:, 1] + 1
    _, first, face = np.unique(keys, return_index=True, return_inverse=True)
    lengths = np.bincount(face, edges.lengths).astype(float)
    real = lengths > NEGLIGIBLE * frame.grain * frame.scale
    return edges.sides[first[real]], lengths[real]
