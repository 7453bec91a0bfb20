"""A domain in the forms that kernels can ask quickly: a raster, and a tree of triangles."""

from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Floats, Ints, Point
from cvtmesh.geometry.plane import to_xy
from cvtmesh.jit import inline, kernel, subroutine
from cvtmesh.tessellation.boxtree import BoxTree, box_tree
from cvtmesh.triangulation.backend import triangulate
from cvtmesh.triangulation.planar import dot, minus, row, shifted, squared_distance, twice_area

MOST_PIXELS = 16  # For each site, where the domain fills little of its bounding box.


class Raster(NamedTuple):
    """Square pixels over the domain, each clear if it lies wholly inside."""

    corner: Point
    pixel: float
    blocked: Ints  # [i, j]: how many pixels left of column i and below row j are not clear.


class Region(NamedTuple):
    raster: Raster
    triangles: Floats  # (m, 3, 2), anticlockwise, covering the domain.
    insets: Floats  # The same, shrunk so that their points are inside in the user's coordinates.
    tree: BoxTree  # One triangle a leaf.


def region_of(geometry: shapely.Geometry, site_count: int, margin: float) -> Region:
    """Prepare a domain, given in working coordinates, for about this many cells."""
    shapely.prepare(geometry)
    outline = shapely.node(geometry.boundary)
    corner, pixel, clear = _rasterise(geometry, outline, site_count)
    blocked = np.pad((~clear).cumsum(0, np.int32).cumsum(1, np.int32), (1, 0))
    triangles = _triangles(geometry, outline)
    tree = box_tree(triangles.min(axis=1), triangles.max(axis=1), leaf_size=1)
    raster = Raster((corner[0], corner[1]), pixel, blocked)
    return Region(raster, triangles, _inset(triangles, margin), tree)


def areas_of(triangles: Floats) -> Floats:
    p, q = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return (p[:, 0] * q[:, 1] - p[:, 1] * q[:, 0]) / 2


def segments_of(lines: shapely.Geometry) -> Floats:
    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]


def _rasterise(
    geometry: shapely.Geometry, outline: shapely.Geometry, count: int
) -> tuple[Floats, float, np.ndarray]:
    """The corner and pixel size of a raster with about `count` pixels inside, and which are."""
    low, high = np.reshape(geometry.bounds, (2, 2))
    most = MOST_PIXELS * count
    pixel = np.sqrt(max(geometry.area / count, np.prod(high - low) / most))
    pixel = float(max(pixel, np.max(high - low) / most))
    corner = low - pixel / 2
    crossed = np.zeros(((high - corner) / pixel).astype(int) + 1, bool)
    # A segment shorter than a pixel meets only the pixels at the corners of its bounding box.
    steps = segments_of(shapely.segmentize(outline, 0.9 * pixel))
    columns, rows = ((steps - corner) / pixel).astype(int).T
    crossed[columns[:, None], rows[None]] = True

    # A run of uncrossed pixels in a column is all inside or all outside.
    opens = ~crossed & np.pad(crossed, ((0, 0), (1, 0)), constant_values=True)[:, :-1]
    inside = shapely.contains_xy(geometry, corner + (np.argwhere(opens) + 0.5) * pixel)
    return corner, pixel, ~crossed & np.r_[False, inside][opens.cumsum().reshape(opens.shape)]


def _triangles(geometry: shapely.Geometry, outline: shapely.Geometry) -> Floats:
    ends = np.ascontiguousarray(segments_of(outline)).view(complex).ravel()
    vertices, segments = np.unique(ends, return_inverse=True)
    # Points within keep a finely drawn outline from making long splinters, which boxes fit badly.
    corner, pixel, clear = _rasterise(geometry, outline, max(1, len(vertices) // 2))
    inner = corner + (np.argwhere(clear) + 0.5) * pixel
    points = np.concatenate([to_xy(vertices), inner])
    triangles = points[triangulate(points, segments.reshape(-1, 2).astype(np.int32))]
    inside = shapely.contains_xy(geometry, triangles.mean(axis=1))
    return triangles[inside & (areas_of(triangles) > 0)]


def _inset(triangles: Floats, margin: float) -> Floats:
    """Move each side inward by `margin`, which is to shrink the triangle about its incentre."""
    sides = np.linalg.norm(np.roll(triangles, 1, axis=1) - np.roll(triangles, 2, axis=1), axis=2)
    perimeters = sides.sum(axis=1)
    incentres = np.einsum("tc,tcx->tx", sides / perimeters[:, None], triangles)[:, None]
    shares = np.minimum(margin * perimeters / (2 * areas_of(triangles)), 0.5)
    return triangles + shares[:, None, None] * (incentres - triangles)


@inline
def is_clear(raster: Raster, low: Point, high: Point) -> bool:
    """Whether the raster shows that a box is wholly inside the domain."""
    blocked, per_length = raster.blocked, 1 / raster.pixel
    left, bottom = (low[0] - raster.corner[0]), (low[1] - raster.corner[1])
    right = (high[0] - raster.corner[0]) * per_length + 1
    top = (high[1] - raster.corner[1]) * per_length + 1
    if not (left >= 0 and bottom >= 0 and right < blocked.shape[0] and top < blocked.shape[1]):
        return False
    i, j = np.uint32(left * per_length), np.uint32(bottom * per_length)
    k, m = np.uint32(right), np.uint32(top)
    return blocked[k, m] + blocked[i, j] == blocked[i, m] + blocked[k, j]


@kernel
def pull_inside(region: Region, points: Floats, stack: Ints) -> None:
    """Move each point that is outside the domain to the nearest place inside."""
    for number in range(len(points)):
        point = row(points, number)
        if not is_clear(region.raster, point, point):
            points[number, 0], points[number, 1] = _nearest_inside(region, point, stack)


@subroutine
def _nearest_inside(region: Region, point: Point, stack: Ints) -> Point:
    tree, leaves = region.tree, len(region.tree.items)
    nearest, least = point, np.inf
    stack[0], count = 1, 1
    while count:
        count -= 1
        node = stack[count]
        if _squared_gap(tree, node, point) > least:
            continue
        if node < leaves:
            nearer = _squared_gap(tree, 2 * node + 1, point) < _squared_gap(tree, 2 * node, point)
            stack[count], stack[count + 1] = 2 * node + 1 - nearer, 2 * node + nearer
            count += 2
        elif tree.items[node - leaves, 0] != NONE:
            triangle = tree.items[node - leaves, 0]
            if _holds(region.triangles[triangle], point):
                return point
            inset = region.insets[triangle]
            for side in range(3):
                foot = _foot(point, row(inset, (side + 2) % 3), row(inset, side))
                if squared_distance(point, foot) < least:
                    nearest, least = foot, squared_distance(point, foot)
    return nearest


@inline
def _squared_gap(tree: BoxTree, node: int, point: Point) -> float:
    x = max(tree.low[node, 0] - point[0], point[0] - tree.high[node, 0], 0.0)
    y = max(tree.low[node, 1] - point[1], point[1] - tree.high[node, 1], 0.0)
    return x * x + y * y


@inline
def _holds(triangle: Floats, point: Point) -> bool:
    a, b, c = row(triangle, 0), row(triangle, 1), row(triangle, 2)
    return min(twice_area(a, b, point), twice_area(b, c, point), twice_area(c, a, point)) >= 0


@inline
def _foot(point: Point, a: Point, b: Point) -> Point:
    span = minus(b, a)
    return shifted(a, span, min(max(dot(minus(point, a), span) / dot(span, span), 0.0), 1.0))
