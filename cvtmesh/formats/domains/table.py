"""A table of x and y, with or without a header."""

import re
from itertools import groupby
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.formats.domains import wkt_table
from cvtmesh.formats.domains.contents import Contents, Feature, Request, as_name, pick
from cvtmesh.formats.domains.linework import nesting
from cvtmesh.formats.domains.rows import Row, coordinates, is_number, split_rows
from cvtmesh.geometry.plane import to_complex

LONLAT = ({"lon", "long", "lng", "longitude"}, {"lat", "latitude"})
PLANAR = ({"x", "xcoord", "e", "east", "easting"}, {"y", "ycoord", "n", "north", "northing"})
NAME_TITLES = {"name", "region"}
RING_TITLES = {"ring", "loop", "part", "polygon", "shape", "contour", "id"}
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}  # Rows at the foot.
BLANKS = {"n/a", "na", "null", "none", "-", ""}  # What stands for a missing number.


def read(request: Request) -> Contents:
    text = request.text()
    if wkt_table.HAS_POLYGON.search(text):
        return wkt_table.read(request)
    return from_rows(split_rows(text), request.name_field)


def from_rows(rows: list[Row], name_field: str | None = None) -> Contents:
    while rows and SUMMARIES & {cell.lower().rstrip(":") for cell in rows[-1].cells}:
        rows = rows[:-1]
    header, data = _header_and_data(rows[_has_numbered_columns(rows) :])
    if _counts(data) and all(len(row.cells) == len(header) + 1 for row in data):
        header = ["", *header] if header else header  # R gives its row numbers no title.
    titled = titled_columns(header)
    columns, crs = titled or (_untitled_columns(data), None)
    _refuse_spare_numbers(data, *((0, len(header)) if titled else (columns[0], 3)))
    xy = coordinates(data, columns)
    if name_field is None:
        names = _runs(header, data, NAME_TITLES)
    else:
        column = header.index(pick(name_field, header, "column"))
        names = [as_name(row.cell(column)) for row in data]
    labels = list(zip(names, _runs(header, data, RING_TITLES), strict=True))
    rings: dict[str | None, list[Floats]] = {}
    for (name, _), run in groupby(range(len(data)), labels.__getitem__):
        indices = list(run)
        if len(indices) < 3:
            which = "this ring" if name is None else f"the name {name!r}"
            raise InputError(f"line {data[indices[0]].line}: fewer than three points have {which}")
        rings.setdefault(name, []).extend(_rings(xy[indices], [data[i] for i in indices]))
    return Contents([Feature("region", name, nested(own)) for name, own in rings.items()], crs)


def nested(rings: list[Floats]) -> Any:
    """The polygons of some rings, where a ring within a ring is a hole."""
    depth, parent = nesting([shapely.Polygon(ring) for ring in rings])
    holes: dict[int, list[Floats]] = {
        shell: [] for shell in np.flatnonzero(depth % 2 == 0).tolist()
    }
    for hole in np.flatnonzero(depth % 2):
        holes[parent[hole]].append(rings[hole])
    polygons = [shapely.Polygon(rings[shell], own) for shell, own in holes.items()]
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)


def _words(title: str) -> set[str]:
    return set(re.findall("[a-z]+", title.lower()))


def titled_columns(header: list[str]) -> tuple[tuple[int, int], str | None] | None:
    """The columns that a header calls x and y, and the CRS that their titles declare."""
    words = [_words(title) for title in header]
    for pair in (({"x"}, {"y"}), PLANAR, LONLAT):
        x, y = (next((i for i, own in enumerate(words) if own & known), None) for known in pair)
        if x is not None and y is not None and x != y:
            return (x, y), "EPSG:4326" if words[x] & LONLAT[0] and words[y] & LONLAT[1] else None
    return None


def _header_and_data(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The titles of the columns, if there are any, and the rows of points."""
    numeric = [row for row in rows if not row.is_comment and row.count_numbers() >= 2]
    if len(numeric) < 3:
        raise InputError("an outline needs at least three rows with an x and a y, in UTF-8 text")
    width = max(len(row.cells) for row in numeric)
    head = [row for row in rows if row.line < numeric[2].line]
    for row in reversed(head):
        # A unit is no column, though a space splits it from its title.
        titles = [cell for cell in row.cells if not cell.startswith(("(", "["))]
        titled = titled_columns(titles)
        if titled and max(titled[0]) < width and not row.count_numbers() and "and" not in titles:
            data = [below for below in rows if below.line > row.line and not below.is_comment]
            has_units = not data[0].count_numbers() and not _is_blank(data[0])
            return titles, data[has_units:]
    above = [row for row in head if row.line < numeric[0].line and not row.is_comment]
    start = above[-1] if above and _is_spoilt_point(above[-1], numeric) else numeric[0]
    header = above[-1].cells if above and len(above[-1].cells) == width else []
    return header, [row for row in rows if row.line >= start.line and not row.is_comment]


def _is_spoilt_point(row: Row, points: list[Row]) -> bool:
    """Whether the row above the points is one of them gone wrong, and not a title or a count."""
    first = row.cells[0]
    is_word = first.replace(" ", "").rstrip(":").isalpha() and first.lower() not in BLANKS
    is_numbered = row.cells[-1].isdigit() and not points[0].cells[-1].isdigit()  # "Section 12"
    if row.cells == [str(len(points))] or (is_word and (is_numbered or points[0].after_gap)):
        return False
    return row.count_numbers() > 0 or _is_blank(row)


def _is_blank(row: Row) -> bool:
    return all(cell.lower() in BLANKS or cell.startswith("#") for cell in row.cells)


def _has_numbered_columns(rows: list[Row]) -> bool:
    """Whether the first row is the "0,1" with which pandas heads the columns of an array."""
    if not rows or rows[0].cells in (["", "0", "1"], ["", "0", "1", "2"]):
        return bool(rows)
    cells = [cell for row in rows[1:] for cell in row.cells]
    if rows[0].cells not in (["0", "1"], ["0", "1", "2"]) or not all("." in c for c in cells):
        return False
    if any(cell.endswith(".0") for cell in cells):  # The point would have been "0.0,1.0".
        return True
    if any(len(cell) > 15 for cell in cells):
        raise InputError(
            f"line {rows[0].line} could be a point, or the numbers of the columns; put the header "
            "x,y above it or in its place"
        )
    return False


def _counts(data: list[Row]) -> bool:
    """Whether the first column numbers the rows."""
    first = [row.cell(0) for row in data]
    if not first or not all(cell.isdecimal() and len(cell) < 19 for cell in first):
        return False
    return bool((np.diff(list(map(int, first))) == 1).all())


def _untitled_columns(data: list[Row]) -> tuple[int, int]:
    """The columns of x and y, after any that numbers or labels the points."""
    width = max(len(row.cells) for row in data)
    first = [row.cell(0) for row in data]
    varies = len({row.cell(2) for row in data}) > 1
    skipped = int(width > 2 and ((_counts(data) and varies) or not any(map(is_number, first))))
    return skipped, skipped + 1


def _refuse_spare_numbers(data: list[Row], start: int, most: int) -> None:
    """Decimal commas between commas would pass for more columns."""
    for row in data:
        if len(row.cells) > start + most and sum(map(is_number, row.cells[start:])) > most:
            raise InputError(
                f"line {row.line} has {row.count_numbers()} numbers; give each column a title, x "
                "and y among them, and write no commas inside numbers unless they are quoted"
            )


def _runs(header: list[str], data: list[Row], titles: set[str]) -> list[str | None]:
    """The values of a column with one of the titles, unless it labels single points."""
    for column, title in enumerate(header):
        if _words(title) & titles:
            values = [as_name(row.cell(column)) for row in data]
            if any(len(list(run)) >= 3 for _, run in groupby(values)):
                return values
    return [None] * len(data)


def _rings(xy: Floats, rows: list[Row]) -> list[Floats]:
    """Split points into rings: where one closes, or at empty rows if they make no single ring."""
    points = to_complex(xy).tolist()
    starts = [0]
    for index in range(3, len(xy) - 3):
        closes = index >= starts[-1] + 3 and points[index] == points[starts[-1]]
        if closes and points[index + 1] != points[index]:
            starts.append(index + 1)
    if len(starts) == 1 and not shapely.LinearRing(xy).is_simple:
        gaps = [index for index, row in enumerate(rows) if row.after_gap and index]
        if all(len(ring) >= 3 for ring in np.split(xy, gaps)):
            starts += gaps
    return np.split(xy, starts[1:])
