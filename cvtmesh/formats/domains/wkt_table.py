"""A table with a column of WKT, as QGIS, GeoPandas and PostGIS export one."""

import csv
import re

from cvtmesh.errors import InputError
from cvtmesh.formats.domains import wkt
from cvtmesh.formats.domains.contents import Contents, Request, feature_names, parsing
from cvtmesh.formats.domains.rows import SEPARATORS

HAS_POLYGON = re.compile(r"^(?!#).*POLYGON *[ZM]* *\(\s*\(", re.IGNORECASE | re.MULTILINE)
GEOMETRY = re.compile(
    r"(SRID=\d+;)?(GEOMETRYCOLLECTION|(MULTI)?(POINT|LINESTRING|POLYGON)) *[ZM]* *"
    r"\([\s(]*(?=[-+.\d]|POINT|LINE|POLY|MULTI)[^\";\t|\n]*\)",
    re.IGNORECASE,
)
MARK = "\N{OBJECT REPLACEMENT CHARACTER}"


def read(request: Request) -> Contents:
    text = request.text().lstrip()
    if GEOMETRY.match(text.lstrip('"')):  # There is no header, and so no table.
        return wkt.read(request)
    # The csv module limits the length of a cell, so the geometries go round it.
    sources = (found[0] for found in GEOMETRY.finditer(text))
    lines = GEOMETRY.sub(MARK, text).splitlines(keepends=True)
    with parsing("this as a table"):
        rows = list(csv.reader(lines, delimiter=max(SEPARATORS[:-1], key=lines[0].count)))
    records = [row for row in rows[1:] if any(MARK in cell for cell in row)]
    if not records or "".join(map("".join, rows)).count(MARK) != len(records):
        raise InputError("a table of WKT needs a header, and then one geometry on each row")
    if HAS_POLYGON.search("".join(lines)):
        raise InputError("a polygon in the column of WKT is cut short")
    columns = {
        title.strip(): [row[column] if column < len(row) else None for row in records]
        for column, title in enumerate(rows[0])
    }
    names = feature_names(columns, request.name_field, len(records))
    return wkt.parse(list(zip(sources, names, strict=True)))
