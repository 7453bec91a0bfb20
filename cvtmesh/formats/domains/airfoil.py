"""Airfoil coordinates in Selig's layout or Lednicer's, and multi-element ones as MSES has them."""

import re

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.formats.domains import table
from cvtmesh.formats.domains.contents import Contents, Feature, Request
from cvtmesh.formats.domains.rows import Row, coordinates, is_number, split_rows

NEXT_ELEMENT = 999.0  # MSES puts the point (999, 999) between the elements of a wing.
DESIGNATION = re.compile(r"[A-Za-z]+ \d{2,}")  # A title may take several lines.


def read(request: Request) -> Contents:
    # Some catalogues put the thickness of a trailing edge in brackets.
    rows = split_rows(request.text().replace("(", " ").replace(")", " "))
    data = _points([row for row in rows if not row.is_comment])
    has_header = any(table.titled_columns(row.cells) for row in rows[:3] if len(row.cells) == 2)
    if len(data) < 3 or all(len(row.cells) > 2 for row in data):
        return table.from_rows(rows)  # Any table may be called .dat.
    xy = coordinates(data, (0, 1))
    if has_header and not _has_unit_chord(xy[1:]):
        return table.from_rows(rows)
    breaks = np.flatnonzero((xy == NEXT_ELEMENT).all(axis=1))
    elements = [
        xy[start + 1 : end] for start, end in zip([-1, *breaks], [*breaks, None], strict=True)
    ]
    return Contents([Feature("region", None, table.nested([_ring(each) for each in elements]))])


def _points(rows: list[Row]) -> list[Row]:
    """The rows between the title and any notes at the end."""
    if not any(map(_is_point, rows)):
        return []
    order = range(len(rows))
    first, last = (
        next(i for i in way if _is_point(rows[i]) or _is_spoilt(rows[i], is_first=i == 0))
        for way in (order, reversed(order))
    )
    data = rows[first : last + 1]
    has_grid_limits = len(data) > 1 and len(data[0].cells) >= 4 and len(data[1].cells) == 2
    return data[has_grid_limits:]


def _is_point(row: Row) -> bool:
    return row.count_numbers() == len(row.cells) >= 2


def _is_spoilt(row: Row, *, is_first: bool) -> bool:
    """A short row with a number is a spoilt point, unless it is a title such as "NACA 0012"."""
    numbers = list(filter(is_number, row.cells)) if len(row.cells) <= 2 else []
    if is_first:
        return is_number(row.cells[0]) and any("." in number for number in numbers)
    return bool(numbers) and not DESIGNATION.fullmatch(" ".join(row.cells))


def _has_unit_chord(xy: Floats) -> bool:
    return len(xy) >= 8 and bool((np.abs(xy - [0.5, 0]) < [0.55, 0.35]).all())


def _ring(xy: Floats) -> Floats:
    """The points in order round the section."""
    if len(xy) < 3:
        raise InputError("a section needs at least three points")
    counts, rest = xy[0], xy[1:]
    if (counts >= 2).all() and (counts % 1 == 0).all():
        upper, has_unit_chord = int(counts[0]), _has_unit_chord(rest)
        if counts.sum() == len(rest) and (has_unit_chord or _start_together(rest, upper)):
            return np.r_[rest[:upper][::-1], rest[upper:]]
        if has_unit_chord:
            raise InputError(
                f"the surfaces should have {counts[0]:g} and {counts[1]:g} points, but the file "
                f"has {len(rest)} in all"
            )
    returns = np.flatnonzero(np.diff(xy[:, 0]) <= 0) + 1
    if len(returns) == 1 and 3 <= returns[0] <= len(xy) - 3 and _start_together(xy, returns[0]):
        xy = np.r_[xy[: returns[0]][::-1], xy[returns[0] :]]  # Lednicer's, without the counts.
    longest_step = np.abs(np.diff(xy[:, 0])).max()
    if _has_unit_chord(xy) and xy[0, 0] > 0.99 and xy[0, 0] - xy[-1, 0] > 1.5 * longest_step:
        raise InputError(f"the section stops at x = {xy[-1, 0]:g}, short of its trailing edge")
    return xy


def _start_together(xy: Floats, second: int) -> bool:
    return bool(xy[0, 0] == xy[second, 0] == xy[:, 0].min())
