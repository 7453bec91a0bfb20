"""GeoJSON, with the `crs` member of its 2008 edition."""

import json
from typing import Any

import numpy as np
import shapely.geometry

from cvtmesh.errors import InputError
from cvtmesh.formats.domains.contents import (
    Contents,
    Feature,
    Request,
    feature_names,
    features_of,
    parsing,
)

GEOMETRIES = {
    *("point", "linestring", "polygon", "geometrycollection"),
    *("multipoint", "multilinestring", "multipolygon"),
}


def read(request: Request) -> Contents:
    with parsing("this as JSON"):
        document = json.loads(request.path.read_bytes(), parse_constant=lambda _: None)
    records = _records(document)
    given = (record.get("properties") for record in records)
    properties = [row if isinstance(row, dict) else {} for row in given]
    fields = dict.fromkeys(field for row in properties for field in row)
    columns = {field: [row.get(field) for row in properties] for field in fields}
    names = feature_names(columns, request.name_field, len(records))
    features: list[Feature] = []
    for number, (record, name) in enumerate(zip(records, names, strict=True), 1):
        with parsing(f"the coordinates of feature {number}"), np.errstate(invalid="ignore"):
            features += features_of(_geometry(record, number), name)
    return Contents(features, _declared_crs(document), lonlat_by_default=True)


def _type(value: Any) -> str:
    return str(value.get("type")).strip().lower() if isinstance(value, dict) else ""


def _records(document: Any) -> list[dict[str, Any]]:
    """The features of a collection, or the one feature or geometry that stands for it."""
    if _type(document) == "featurecollection":
        document = document.get("features")
    records = document if isinstance(document, list) else [document]
    for number, record in enumerate(records, 1):
        if _type(record) not in GEOMETRIES and not (_type(record) and "geometry" in record):
            found = f"the type {record.get('type')!r}" if _type(record) else "no type"
            raise InputError(f"item {number} has {found}, and is no GeoJSON feature or geometry")
    return [{"geometry": record} if _type(record) in GEOMETRIES else record for record in records]


def _geometry(record: dict[str, Any], number: int) -> shapely.Geometry | None:
    geometry = record["geometry"]
    if geometry is None:
        return None
    if _type(geometry) not in GEOMETRIES:
        raise InputError(f"feature {number} has a geometry of unknown type {_type(geometry)!r}")
    if geometry.get("coordinates", geometry.get("geometries")) is None:
        raise InputError(f"feature {number} has a geometry without coordinates")
    try:
        return shapely.geometry.shape(geometry)
    except TypeError as error:
        raise InputError(
            f"feature {number} has a null, NaN or infinite coordinate, or wrongly nested lists"
        ) from error


def _declared_crs(document: Any) -> str | None:
    match document:
        case {"crs": str(name)} | {"crs": {"properties": {"name": str(name)}}}:
            return name
        case {"crs": {"properties": {"code": code}}}:
            return f"EPSG:{code}"
    return None  # A link to a CRS is not followed.
