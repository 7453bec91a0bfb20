"""Geometry that is given as WKT on the command line."""

import re
from argparse import Namespace
from typing import Any

import shapely

from cvtmesh.errors import InputError, require
from cvtmesh.formats.domains import crs
from cvtmesh.formats.domains.contents import parsing
from cvtmesh.formats.domains.projection import fits_lonlat
from cvtmesh.geometry.domain import Domain

WKT = re.compile(
    r"(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\s*[ZM]*\s*\(", re.IGNORECASE
)
KINDS = {"boundary": "boundaries", "line": "lines", "point": "points"}


def with_names(domain: Domain, arguments: Namespace) -> Domain:
    """The domain with the boundaries, lines, points and periodic pairs of the options."""
    added: dict[str, Any] = {}
    for option, kind in KINDS.items():
        for name, text in once_each(getattr(arguments, option), f"--{option}").items():
            added.setdefault(kind, {})[name] = _geometry(text, domain, arguments.wkt_crs)
    if arguments.periodic:
        added["periodic"] = [tuple(pair) for pair in arguments.periodic]
    return domain.with_names(**added) if added else domain


def refinements(domain: Domain, arguments: Namespace) -> dict[Any, float]:
    return {
        _geometry(key, domain, arguments.wkt_crs) if WKT.match(key) else key: size
        for key, size in once_each(arguments.refine, "--refine").items()
    }


def once_each(pairs: list[tuple[str, Any]], option: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if values.setdefault(key, value) != value:
            raise InputError(f"{option} gives {key!r} twice, as {values[key]} and as {value}")
    return values


def _geometry(text: str, domain: Domain, given_crs: str | None) -> shapely.Geometry:
    with parsing(f"{text[:60]!r} as WKT, such as 'LINESTRING (0 0, 0 1)'"):
        geometry = shapely.from_wkt(text)
    if given_crs is None and domain.crs and fits_lonlat(shapely.get_coordinates(geometry)):
        raise InputError(
            f"{text[:60]} could be longitude and latitude. If it is, give --wkt-crs EPSG:4326; "
            "if it is in the mesh's own coordinates, give --wkt-crs planar"
        )
    if given_crs is None or given_crs.lower() == "planar":
        return geometry
    if domain.crs is None:
        raise InputError("--wkt-crs needs the file's own CRS; give that as --crs")
    systems = crs.parse(given_crs), crs.parse(domain.crs)
    with parsing(f"a transformation from {given_crs}"):
        transformer = require("pyproj", "gis").Transformer.from_crs(*systems, always_xy=True)
    return shapely.transform(geometry, transformer.transform, interleaved=False)
