"""Longitude and latitude to metres, on an equal-area projection centred on the features."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import Floats
from cvtmesh.errors import GeometryError, InputError, place, require
from cvtmesh.formats.domains.contents import Contents, Feature, parsing
from cvtmesh.formats.domains.linework import share_vertices

LONGEST_EDGE = 1.0  # Degrees. An edge is straight in longitude and latitude, and bends on the map.
ROUNDING = 1e-9  # Degrees: a tenth of a millimetre.


def fits_lonlat(xy: Floats) -> bool:
    """Whether the points could be degrees, with longitude from -180 or from 0."""
    return bool(_on_the_globe(xy).all())


def _on_the_globe(xy: Floats) -> Any:
    return (np.abs(xy - [90, 0]) <= np.array([270, 90]) + 1e-6).all(axis=1)


def project(features: list[Feature], crs: Any) -> Contents:
    """Features of shapely geometry in a geographic CRS, on a local map."""
    degrees = round(np.degrees(crs.axis_info[0].unit_conversion_factor), 12)
    shapes = shapely.transform([feature.shape for feature in features], lambda xy: xy * degrees)
    xy = shapely.get_coordinates(shapes)
    if not fits_lonlat(xy):
        where = xy[np.argmin(_on_the_globe(xy))] / degrees
        raise GeometryError(
            f"{place(where)} is not a longitude and latitude, in that order, as {crs.name} needs; "
            "give the true CRS, or planar, as --crs (crs= in Python)",
            where,
        )
    unwrapped = [_each_line(shape, partial(_unwrapped, middle=0)) for shape in shapes]
    centre = _centre([_each_line(shape, _divided) for shape in unwrapped])
    unwrapped = [_each_line(shape, partial(_unwrapped, middle=centre[0])) for shape in shapes]
    # An edge would bend away from a neighbour's vertex that lay along it.
    shapes = share_vertices(unwrapped, ROUNDING)
    with parsing(f"a map projection from {crs.name}"):
        local = _local_crs(crs, *centre)
        transformer = require("pyproj", "gis").Transformer.from_crs(
            local.geodetic_crs, local, always_xy=True
        )

    def forward(xy: Floats) -> Floats:
        latitude = np.clip(xy[:, 1], -90, 90)
        # One place has one longitude, so that the two sides of a cut meet bit for bit.
        longitude = np.where(np.abs(latitude) == 90, 0, (xy[:, 0] + 180) % 360 - 180)
        return np.column_stack(transformer.transform(longitude / degrees, latitude / degrees))

    projected = []
    for feature, shape in zip(features, shapes, strict=True):
        mapped = shapely.transform(_each_line(shape, _divided), forward)
        if feature.kind == "region" and _is_cut(shape):
            mapped = shapely.make_valid(mapped, method="structure", keep_collapsed=False)
        size = feature.size and feature.size * np.sqrt(mapped.area / feature.shape.area)
        projected.append(feature._replace(shape=mapped, size=size))
    return Contents(
        projected, _spelling(local), unproject=partial(transformer.transform, direction="INVERSE")
    )


def _each_line(shape: Any, change: Callable[[Any], Floats]) -> Any:
    """The shape with new points for each of its rings, lines or points."""
    if hasattr(shape, "geoms"):
        return type(shape)([_each_line(part, change) for part in shape.geoms if not part.is_empty])
    if shape.geom_type == "Polygon":
        shell, *holes = map(change, shapely.get_rings(shape))
        return shapely.Polygon(shell, holes)
    return type(shape)(change(shape))


def _divided(line: Any) -> Floats:
    # Given a whole polygon, segmentize would repair a self-crossing by dropping a part.
    return shapely.get_coordinates(shapely.segmentize(line, LONGEST_EDGE))


def _unwrapped(line: Any, middle: float) -> Floats:
    """Its points with no jump at the antimeridian, and within half a turn of a longitude."""
    xy = shapely.get_coordinates(line)
    steps = np.diff(xy[:, 0])
    # An edge goes the short way, unless it runs round the globe between the two sides of a cut.
    round_the_globe = (np.abs(steps) == 360) & (np.roll(steps, 1) == 0) & (np.roll(steps, -1) == 0)
    turns = np.r_[0, np.cumsum(np.where(round_the_globe, 0, np.round(steps / 360)))]
    longitude = xy[:, 0] - 360 * turns
    xy[:, 0] = longitude - 360 * np.round(((longitude.min() + longitude.max()) / 2 - middle) / 360)
    if line.geom_type == "LinearRing" and turns[-1]:  # It circles a pole, so close it there.
        pole = np.copysign(90, xy[:, 1].mean())
        return np.r_[xy, [[xy[-1, 0], pole], [xy[0, 0], pole]]]
    return xy


def _is_cut(shape: Any) -> bool:
    """Whether a polygon may have edges that are there only to lay the globe flat."""
    west, _, east, _ = shape.bounds
    parted = shapely.get_num_geometries(shape) > 1
    on_a_cut = (shapely.get_coordinates(shape)[:, 0] % 180 == 0).any()
    return bool(east - west >= 360 - ROUNDING or (parted and on_a_cut))


def _centre(shapes: Any) -> tuple[float, float]:
    """The middle of the shapes' extent on the globe, to a hundredth of a degree."""
    longitude, latitude = np.radians(shapely.get_coordinates(shapes)).T
    radius = np.cos(latitude)
    directions = np.c_[radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)]
    x, y, z = middle = directions.min(axis=0) + directions.max(axis=0)
    if (directions @ middle).min() < -0.1 * np.linalg.norm(middle) or np.linalg.norm(middle) < 0.1:
        raise InputError(
            "the features span more than a hemisphere, which no local map can show; project them "
            "first, or give --crs planar to mesh in degrees"
        )
    east, north = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(2).tolist()
    return (0.0, float(np.copysign(90, north))) if abs(north) > 89 else (east, north)


def _local_crs(crs: Any, longitude: float, latitude: float) -> Any:
    """Lambert's azimuthal projection on the file's own datum. It works as well at a pole."""
    definitions = require("pyproj.crs", "gis")
    operations = require("pyproj.crs.coordinate_operation", "gis")
    return definitions.ProjectedCRS(
        operations.LambertAzimuthalEqualAreaConversion(latitude, longitude),
        name=f"{crs.geodetic_crs.name} / equal area at {place((longitude, latitude))}",
        geodetic_crs=crs.geodetic_crs.to_2d(),
    )


def _spelling(crs: Any) -> str:
    """A PROJ string, which people can read, where that keeps the datum; otherwise WKT."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You will likely lose")
        short = crs.to_proj4().removesuffix(" +type=crs")
    return short.replace(" +x_0=0 +y_0=0", "") if "+datum=" in short else crs.to_wkt()
