"""Faces from lines, and rings within rings."""

from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import Floats, Ints


def edges_of(shapes: Any) -> tuple[Floats, Ints]:
    """The (n, 2, 2) straight edges of lines and polygons, and the shape that each belongs to."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    outlines = np.where(shapely.get_dimensions(parts) == 2, shapely.boundary(parts), parts)
    paths, part = shapely.get_parts(outlines, return_index=True)
    xy, path = shapely.get_coordinates(paths, return_index=True)
    first = np.flatnonzero(path[1:] == path[:-1])
    return np.stack([xy[first], xy[first + 1]], axis=1), owner[part[path[first]]]


def share_vertices(shapes: Any, tolerance: float) -> Any:
    """The shapes, with each edge given the vertices that lie along it."""
    shapes = np.array(shapes)
    edges, owner = edges_of(shapes)
    xy = np.unique(shapely.get_coordinates(shapes), axis=0)
    tree = shapely.STRtree(shapely.linestrings(edges))
    vertex, edge = tree.query(shapely.points(xy), "dwithin", tolerance)
    between = (xy[vertex, None] != edges[edge]).any(axis=2).all(axis=1)
    vertex, host = vertex[between], owner[edge[between]]
    for index in np.unique(host):
        guests = shapely.multipoints(xy[vertex[host == index]])
        with np.errstate(invalid="ignore"):  # GEOS divides by the length of a vanishing edge.
            shapes[index] = shapely.snap(shapes[index], guests, tolerance)
    return shapes


def nesting(polygons: Any) -> tuple[Ints, Ints]:
    """How many polygons enclose each one, and the smallest that does (or -1)."""
    polygons = shapely.make_valid(polygons, method="structure")
    area = shapely.area(polygons)
    outer, inner = shapely.STRtree(polygons).query(polygons, "intersects")
    smaller = area[inner] < area[outer]
    outer, inner = outer[smaller], inner[smaller]
    shapely.prepare(polygons)
    within = shapely.covers(polygons[outer], polygons[inner])
    # A hole that touches its outline may stick out by a rounding error.
    unsure = np.flatnonzero(~within)
    shared = shapely.area(shapely.intersection(polygons[outer[unsure]], polygons[inner[unsure]]))
    within[unsure] = shared > 0.999 * area[inner[unsure]]
    outer, inner = outer[within], inner[within]
    depth, parent = np.zeros(len(area), int), np.full(len(area), -1)
    for pair in np.argsort(-area[outer], kind="stable"):
        depth[inner[pair]], parent[inner[pair]] = depth[outer[pair]] + 1, outer[pair]
    return depth, parent
