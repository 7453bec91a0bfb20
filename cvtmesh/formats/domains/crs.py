"""What a file's coordinates are, and how a mesh moves from one CRS to another."""

import re
import warnings
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from cvtmesh.arrays import Floats
from cvtmesh.consistency import check_arrays
from cvtmesh.errors import CvtmeshWarning, GeometryError, InputError, place, require
from cvtmesh.formats.domains.contents import Contents, flattened, parsing
from cvtmesh.formats.domains.projection import fits_lonlat, project

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

EPSG_CODE = re.compile(r"(?:urn:ogc:def:crs:)?EPSG:(?:[\d.]*:)?(\d+)", re.IGNORECASE)
LARGEST_ANGLE = 400  # A full turn in grads. Greater coordinates are lengths.
TURNED_OVER = {2: [1, 0], 3: [1, 0, 2]}, {3: [0, 2, 1], 6: [0, 2, 1, 5, 4, 3]}  # Edges, triangles.


def parse(crs: object) -> Any:
    """The pyproj CRS that a user or a file names."""
    pyproj = require("pyproj", "gis")
    with parsing(f"the CRS {str(crs)[:60]!r} (give one such as EPSG:4326, or planar)"):
        return pyproj.CRS.from_user_input(crs)


def in_the_plane(contents: Contents, asked: object) -> Contents:
    """The contents in planar coordinates, under the CRS that they then have."""
    if not contents.features or str(asked).strip().lower() == "planar":
        return contents._replace(crs=None)
    source = contents.crs if asked is None else asked
    if source is None and not contents.lonlat_by_default:
        return contents
    flat = [flattened(feature.shape) for feature in contents.features]
    xy = shapely.get_coordinates(flat)
    if source is None:
        if fits_lonlat(xy):
            raise InputError(
                "the file names no CRS, and its coordinates could be longitude and latitude. If "
                'they are, give --crs EPSG:4326 (crs="EPSG:4326" in Python); to take them as '
                'written, give --crs planar (crs="planar")'
            )
        return contents
    code = EPSG_CODE.fullmatch(str(source))
    plainly_projected = code and code[1] != "4326" and np.abs(xy).max() > LARGEST_ANGLE
    if code and plainly_projected and (asked is None or not find_spec("pyproj")):
        return contents._replace(crs=f"EPSG:{code[1]}")
    crs = parse(source)
    if crs.is_geographic:
        features = [
            f._replace(shape=shape) for f, shape in zip(contents.features, flat, strict=True)
        ]
        return project(features, crs)
    if crs.is_geocentric or not (crs.is_projected or crs.is_engineering):
        raise InputError(f"{crs.name} is not a CRS of map coordinates")
    return contents._replace(crs=crs.to_string() if crs.is_projected else None)


def transform_mesh(mesh: "Mesh", crs: object) -> "Mesh":
    """The mesh in another CRS, x or longitude first, with its triangles anticlockwise."""
    check_arrays(mesh)
    if mesh.crs is None:
        raise InputError("this mesh has no CRS to transform from; give read_domain a crs")
    source, target = parse(mesh.crs), parse(crs)
    with parsing(f"a transformation from {source.name} to {target.name}"):
        transformer = require("pyproj", "gis").Transformer.from_crs(source, target, always_xy=True)
    points = np.column_stack(transformer.transform(*mesh.points.T))
    if not np.isfinite(points).all():
        where = mesh.points[np.argmin(np.isfinite(points).all(axis=1))]
        raise GeometryError(f"{target.name} does not reach the point {place(where)}", where)
    if target.is_geographic:
        turn = round(2 * np.pi / target.axis_info[0].unit_conversion_factor, 9)
        points[:, 0] = _unbroken(points[:, 0], turn)
    a, b, c = points[mesh.triangles[:, :3].T]
    clockwise = (b - a)[:, 0] * (c - a)[:, 1] < (b - a)[:, 1] * (c - a)[:, 0]
    mirrored = clockwise.mean() > 0.5
    if folded := np.count_nonzero(clockwise != mirrored):
        message = (
            f"{folded} triangles cross a pole or the edge of the map, and fold in {target.name}"
        )
        warnings.warn(message, CvtmeshWarning, stacklevel=3)
    if mirrored:
        edge, triangle = TURNED_OVER
        boundaries = {name: e[:, edge[e.shape[1]]] for name, e in mesh.boundaries.items()}
        triangles = mesh.triangles[:, triangle[mesh.triangles.shape[1]]]
        mesh = replace(mesh, triangles=triangles, boundaries=boundaries)
    # The sizes and the domain that the mesh was made from are in the old coordinates.
    return replace(mesh, points=points, crs=target.to_string(), sizes=None, domain=None, options={})


def _unbroken(longitudes: Floats, turn: float) -> Floats:
    """Longitudes that run on past 180° if the mesh crosses there, so that no triangle is torn."""
    eastward = longitudes % turn
    crosses = np.ptp(longitudes) > turn / 2 and np.ptp(eastward) < np.ptp(longitudes) - turn / 8
    return eastward if crosses else longitudes
