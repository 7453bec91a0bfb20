"""Domains from files: one small reader a format."""

import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from cvtmesh.errors import GeometryError, InputError, place
from cvtmesh.formats.domains.contents import Contents, Request, assemble
from cvtmesh.formats.domains.crs import in_the_plane
from cvtmesh.geometry.domain import Domain

READERS = {
    ".geojson": "geojson",
    ".json": "geojson",
    ".wkt": "wkt",
    ".shp": "gis",
    ".zip": "gis",
    ".gpkg": "gis",
    ".dxf": "dxf",
    ".svg": "svg",
    ".poly": "poly",
    ".csv": "table",
    ".tsv": "table",
    ".txt": "table",
    ".xy": "table",
    ".dat": "airfoil",
}
WITH_LAYERS = {"gis", "dxf", "svg"}
WITH_FIELDS = {"gis", "geojson", "table"}


def read_domain(
    path: str | os.PathLike[str],
    *,
    crs: object = None,
    layer: str | Iterable[str] | None = None,
    name_field: str | None = None,
) -> Domain:
    """Read a domain from a local file, whose suffix gives the format.

    `crs` says what the file's coordinates are, whatever the file itself says: anything that pyproj
    takes, or "planar" to use them as written. Longitude and latitude are projected to metres, and
    `domain.crs` is the projection. `layer` is the layer to read, or a list of them. `name_field` is
    the attribute or column that names the features.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_domain takes the path of a file, not {type(path).__name__}")
    layers = map(str, layer) if isinstance(layer, Iterable) else [str(layer)]
    chosen = () if layer is None else (layer,) if isinstance(layer, str) else tuple(layers)
    try:
        request = Request(Path(path), chosen, name_field)
        reader = import_module(f"{__name__}.{_format_of(request)}")
        return _domain_of(reader.read(request), crs)
    except GeometryError as error:
        raise GeometryError(f"{path}: {error}", error.location) from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def _domain_of(contents: Contents, crs: object) -> Domain:
    planar = in_the_plane(contents, crs)
    try:
        return assemble(planar)
    except GeometryError as error:
        if planar.unproject is None or error.location is None:
            raise
        where = planar.unproject(*error.location)
        message = str(error).replace(
            place(error.location), f"longitude and latitude {place(where)}"
        )
        raise GeometryError(message, where) from error


def _format_of(request: Request) -> str:
    """The module that reads the file, once it is clear that it can do as asked."""
    path = request.path
    if not path.is_file():
        raise InputError("this is not a file" if path.exists() else "no such file on this computer")
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise InputError(f"the suffix must name a format: {', '.join(READERS)}")
    if path.stat().st_size == 0:
        raise InputError("the file is empty")
    if request.layers and READERS[suffix] not in WITH_LAYERS:
        raise InputError(f"a {suffix} file has no layers to choose from")
    if request.name_field is not None and READERS[suffix] not in WITH_FIELDS:
        raise InputError(f"a {suffix} file has no fields to take names from")
    return READERS[suffix]
