"""Polygon meshes, with the neighbours and face lengths that finite volumes need."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.files import replacing


class PolygonMesh(NamedTuple):
    cells: np.ndarray  # (n,) shapely polygons and multipolygons, anticlockwise; some may be empty.
    sites: Floats  # (n, 2)
    masses: Floats  # (n,)
    neighbours: Ints  # (k, 2) cells.
    face_lengths: Floats  # (k,)
    boundary_lengths: Floats  # (n,)
    points: Floats  # (p, 2): the cells' distinct vertices, sorted by x and then y.
    edges: Ints  # (e, 2) points.
    sides: Ints  # (e, 2): the cells to each edge's left and right, which is NONE on the outline.
    crs: str | None


def write_polygons(mesh: PolygonMesh, path: str | os.PathLike[str]) -> None:
    writers = {".vtu": _write_vtu, ".geojson": _write_geojson, ".json": _write_geojson}
    writer = writers.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"cannot write cells to {path}: the suffix must be {', '.join(writers)}")
    with replacing(path) as draft:
        writer(mesh, draft)


def _write_vtu(mesh: PolygonMesh, path: Path) -> None:
    """The cells as polygons, and then their edges as lines."""
    import meshio

    polygons, site = _without_holes(mesh.cells)
    xy, polygon = shapely.get_coordinates(polygons, return_index=True)
    point = np.searchsorted(mesh.points.view(complex)[:, 0], xy.view(complex)[:, 0])
    sizes = np.bincount(polygon) - 1  # Rings repeat their first point.
    starts = np.cumsum(sizes + 1) - sizes - 1
    groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    blocks = [("polygon", point[starts[g, None] + np.arange(sizes[g[0]])]) for g in groups]

    areas, owners = shapely.area(polygons), [*(site[g] for g in groups), mesh.sides[:, 0]]
    lengths = np.hypot(*(mesh.points[mesh.edges[:, 1]] - mesh.points[mesh.edges[:, 0]]).T)
    data = {
        "site": owners,
        "neighbour": [*(np.full(len(g), NONE) for g in groups), mesh.sides[:, 1]],
        "area": [*(areas[g] for g in groups), np.zeros(len(lengths))],
        "length": [*(np.zeros(len(g)) for g in groups), lengths],
        "site_xyz": [_in_space(mesh.sites[block]) for block in owners],
        "site_mass": [mesh.masses[block] for block in owners],
    }
    grid = meshio.Mesh(_in_space(mesh.points), [*blocks, ("line", mesh.edges)], cell_data=data)
    meshio.vtu.write(path, grid, compression=None, header_type="UInt64")


def _in_space(points: Floats) -> Floats:
    return np.c_[points, np.zeros(len(points))]


def _without_holes(cells: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The cells' parts, and the cell of each. VTK has no holes, so parts with any are triangles."""
    plain = has_one_ring(cells)
    parts, cell = shapely.get_parts(cells[~plain], return_index=True)
    holed = ~has_one_ring(parts)
    parts[holed] = shapely.constrained_delaunay_triangles(parts[holed])
    pieces, part = shapely.get_parts(parts, return_index=True)
    polygons = np.r_[cells[plain], shapely.orient_polygons(pieces)]
    site = np.r_[np.flatnonzero(plain), np.flatnonzero(~plain)[cell[part]]]
    in_order = np.argsort(site, kind="stable")
    kept = in_order[~shapely.is_empty(polygons[in_order])]
    return polygons[kept], site[kept]


def has_one_ring(cells: np.ndarray) -> Bools:
    """Which cells need not be taken apart, which makes a copy of each part and ring."""
    is_polygon = shapely.get_type_id(cells) == shapely.GeometryType.POLYGON
    return np.logical_and(is_polygon, shapely.get_num_interior_rings(cells) == 0)


def _write_geojson(mesh: PolygonMesh, path: Path) -> None:
    """One feature for each site, in order."""
    properties: list[dict[str, Any]] = [
        {"site": site, "x": x, "y": y, "mass": mass, "boundary_length": length}
        | {"neighbours": [], "face_lengths": []}
        for site, (x, y, mass, length) in enumerate(
            np.c_[mesh.sites, mesh.masses, mesh.boundary_lengths].tolist()
        )
    ]
    for pair, length in zip(mesh.neighbours.tolist(), mesh.face_lengths.tolist(), strict=True):
        for site, neighbour in (pair, pair[::-1]):
            properties[site]["neighbours"].append(neighbour)
            properties[site]["face_lengths"].append(length)
    shapes = shapely.to_geojson(mesh.cells)
    shapes[shapely.is_empty(mesh.cells)] = None
    features = [
        {"type": "Feature", "properties": values, "geometry": shape and json.loads(shape)}
        for values, shape in zip(properties, shapes, strict=True)
    ]
    collection: dict[str, Any] = {"type": "FeatureCollection", "features": features}
    if mesh.crs:  # Without this member, readers take coordinates for degrees.
        collection["crs"] = {"type": "name", "properties": {"name": mesh.crs}}
    path.write_text(json.dumps(collection), encoding="utf-8")
