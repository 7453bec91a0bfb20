"""Shapefiles, loose or zipped, and GeoPackages, through pyogrio."""

import shutil
import warnings
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.errors import InputError, require
from cvtmesh.formats.domains.contents import (
    Contents,
    Request,
    feature_names,
    features_of,
    listing,
    parsing,
    pick,
)

# GDAL chooses its driver by content, and some drivers follow links, so it sees only these two.
SIGNATURES = {".shp": b"\x00\x00\x27\x0a", ".gpkg": b"SQLite format 3\x00"}
COMPANIONS = {*SIGNATURES, ".shx", ".dbf", ".prj", ".cpg", ".gpkg-wal"}
LARGEST_UNZIPPED = 2**31  # Bytes. No part of a shapefile may be larger.


class Layer(NamedTuple):
    path: Path
    name: str  # In its file.
    geometry_type: str


def read(request: Request) -> Contents:
    require("pyogrio", "gis")
    with (
        TemporaryDirectory() as scratch,
        parsing("this as GIS data"),
        warnings.catch_warnings(),
        np.errstate(invalid="ignore"),
    ):
        # Only GDAL's: the filters are shared by all threads, and a race may leave this one on.
        warnings.filterwarnings("ignore", module="pyogrio")
        layers = _choose(_layers(_datasets(request.path, Path(scratch))), request.layers)
        found = {title: _read_layer(layer, request, len(layers)) for title, layer in layers.items()}
    systems = {contents.crs for contents in found.values()} - {None}
    if len(systems) > 1:
        raise InputError(f"the layers {listing(found)} differ in CRS; read one, or reproject them")
    features = [feature for contents in found.values() for feature in contents.features]
    return Contents(features, next(iter(systems), None))


def _datasets(path: Path, scratch: Path) -> list[Path]:
    """The files for GDAL to open."""
    if path.suffix.lower() == ".zip":
        _unzip(path, scratch)
    elif "!" in str(path.absolute()):  # pyogrio would take the path for one into an archive.
        for file in path.parent.iterdir():
            if file.stem == path.stem and file.suffix.lower() in COMPANIONS:
                shutil.copyfile(
                    file, scratch / f"{file.stem.replace('!', '_')}{file.suffix.lower()}"
                )
    else:
        return [path.absolute()]
    return sorted(file for file in scratch.rglob("*") if file.suffix in SIGNATURES)


def _unzip(path: Path, scratch: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = {Path(member.filename.replace("!", "_")): member for member in archive.infolist()}
        wanted = {
            name: member
            for name, member in members.items()
            if name.suffix.lower() in COMPANIONS and not name.name.startswith("._")  # From macOS.
        }
        if sum(member.file_size for member in wanted.values()) > LARGEST_UNZIPPED:
            raise InputError("the archive holds more than 2 GB; unzip it first")
        for name, member in wanted.items():
            member.filename = name.with_suffix(name.suffix.lower()).as_posix()
            archive.extract(member, scratch)


def _layers(datasets: list[Path]) -> dict[str, Layer]:
    layers: dict[str, Layer] = {}
    for path in datasets:
        _check(path)
        for name, geometry_type in require("pyogrio", "gis").list_layers(path):
            if geometry_type is not None:
                title = f"{path.parent.name}/{name}" if name in layers else name
                layers[title] = Layer(path, name, geometry_type)
    if not layers:
        raise InputError("there is no shapefile or vector layer in it")
    return layers


def _check(path: Path) -> None:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        header = file.read(28)
    if not header.startswith(SIGNATURES[suffix]):
        raise InputError(
            f"{path.name} is not a {'shapefile' if suffix == '.shp' else 'GeoPackage'}"
        )
    if suffix == ".shp":
        # GDAL would hand over the lost features as ones without geometry.
        if path.stat().st_size < 2 * int.from_bytes(header[24:28], "big"):
            raise InputError(f"{path.name} is cut short")
        if not any(path.with_suffix(index).exists() for index in (".shx", ".SHX")):
            raise InputError(f"{path.stem}.shx must be beside {path.name}")


def _choose(layers: dict[str, Layer], wanted: tuple[str, ...]) -> dict[str, Layer]:
    """The layers asked for; by default all, unless that would lay polygons over polygons."""
    if wanted:
        return {title: layers[title] for title in (pick(name, layers, "layer") for name in wanted)}
    thin = [layer for layer in layers.values() if {"Point", "LineString"} & _words(layer)]
    if len(layers) - len(thin) > 1:
        raise InputError(
            f"choose from the layers {listing(layers)} with --layer (layer= in Python)"
        )
    return layers


def _words(layer: Layer) -> set[str]:
    return set(layer.geometry_type.replace("Multi", "").replace("PointM", "Point").split())


def _read_layer(layer: Layer, request: Request, layer_count: int) -> Contents:
    meta, _, wkb, columns = require("pyogrio.raw", "gis").read(layer.path, layer=layer.name)
    fields = dict(zip(meta["fields"], columns, strict=True))
    name_field = request.name_field
    has_field = str(name_field).casefold() in map(str.casefold, fields)
    if layer_count > 1 and not has_field and {"Point", "LineString"} & _words(layer):
        name_field = None  # It names the polygons, and rivers or wells need not have it.
    names = feature_names(fields, name_field, len(wkb))
    features = [
        feature
        for geometry, name in zip(shapely.from_wkb(wkb, on_invalid="raise"), names, strict=True)
        for feature in features_of(geometry, name or (layer.name if layer_count > 1 else None))
    ]
    crs = meta["crs"]
    return Contents(features, None if crs and crs.startswith(("LOCAL_CS", "ENGCRS")) else crs)
