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
_SEPARATOR = f"([{''.join(SEPARATORS[:-1])}])"
BESIDE_MARK = re.compile(f'{_SEPARATOR}(?= *"?{MARK})|{MARK}"? *{_SEPARATOR}')


def read(request: Request) -> Contents:
    text = re.sub(r"\A\s*\n", "", request.text())
    if GEOMETRY.match(text.lstrip().lstrip('"')):  # There is no header, and so no table.
        return wkt.read(request)
    # The csv module limits the length of a cell, so the geometries go round it.
    sources = (found[0] for found in GEOMETRY.finditer(text))
    marked = GEOMETRY.sub(MARK, text)
    beside = map("".join, BESIDE_MARK.findall(marked))
    separator = min(beside, key=str.isspace, default=",")  # A tab may only be indenting.
    indents = " \t".replace(separator, "")
    lines = (line.lstrip(indents) for line in marked.splitlines(keepends=True))
    with parsing("this as a table"):
        rows = list(csv.reader(lines, delimiter=separator))
    records = [row for row in rows[1:] if any(MARK in cell for cell in row)]
    if not records or "".join(map("".join, rows)).count(MARK) != len(records):
        raise InputError("a table of WKT needs a header, and then one geometry on each row")
    if HAS_POLYGON.search(marked):
        raise InputError("a polygon in the column of WKT is cut short")
    header = _header(rows[: rows.index(records[0])], records[0], request.name_field)
    columns = {
        title.strip(): [row[column] if column < len(row) else None for row in records]
        for column, title in enumerate(header)
    }
    names = feature_names(columns, request.name_field, len(records))
    return wkt.parse(list(zip(sources, names, strict=True)))


def _header(above: list[list[str]], record: list[str], name_field: str | None) -> list[str]:
    """Among titles, notes and units, the row that best fits as the titles of the columns."""
    wanted = (name_field or "name").casefold()
    geometry = next(column for column, cell in enumerate(record) if MARK in cell)

    def fit(row: list[str]) -> tuple[bool, bool, bool, int]:
        titles = [cell.strip().casefold() for cell in row]
        return (
            bool(re.search("wkt|geom|shape", "".join(titles[geometry : geometry + 1]))),
            wanted in titles,
            any(wanted in title for title in titles) and len(row) == len(record),
            sum(map(bool, titles)),
        )

    return max(reversed(above), key=fit, default=[])
