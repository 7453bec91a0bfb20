"""Triangle's .poly: vertices, segments, holes and regions."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats
from cvtmesh.errors import InputError
from cvtmesh.files import text_of
from cvtmesh.formats.domains.arrangement import Arrangement, merged_lines, numbered
from cvtmesh.formats.domains.contents import Contents, Feature, Kind, Request, as_name
from cvtmesh.geometry.indexing import groups
from cvtmesh.geometry.plane import read_points
from cvtmesh.geometry.strokes import Strokes

HEADROOM = 1.6  # An area limit bounds the largest triangle, and a size gives the typical one.


class Sections:
    """A file of Triangle's: sections, each a line that starts with a count and that many rows."""

    def __init__(self, path: Path) -> None:
        lines = re.sub("#.*", "", text_of(path)).replace(",", " ").split("\n")
        self.rows = [(n, line) for n, line in enumerate(lines, 1) if line.strip()]
        self.position = 0

    def take(self, what: str, least: int, most: int) -> tuple[Floats, list[int], list[float]]:
        """The next section's table, NaN where a row stops early; its line numbers; its heading."""
        if self.position == len(self.rows):
            raise InputError(f"the file ends before its {what}")
        line, text = self.rows[self.position]
        heading = _numbers(line, text, 1, 4)
        if heading[0] < 0 or heading[0] % 1:
            raise InputError(f"line {line}: {text.split()[0]!r} is not a count of {what}")
        start, count = self.position + 1, int(heading[0])
        rows = self.rows[start : start + count]
        if len(rows) < count:
            raise InputError(f"line {line} promises {count} {what}, but {len(rows)} lines follow")
        self.position = start + count
        values = [value for n, text in rows for value in _numbers(n, text, least, most)]
        return np.reshape(values, (count, most)), [n for n, _ in rows], heading

    def take_if_any(self, what: str, least: int, most: int) -> Floats:
        done = self.position == len(self.rows)
        return np.empty((0, most)) if done else self.take(what, least, most)[0]


def _numbers(line: int, text: str, least: int, most: int) -> list[float]:
    """Triangle takes any text after the numbers that it needs for a comment."""
    values: list[float] = []
    for word in text.split()[:most]:
        try:
            values.append(float(word))
        except ValueError:
            if len(values) < least or not word[0].isalpha():
                raise InputError(f"line {line}: {word[:40]!r} is not a number") from None
            break
    if len(values) < least or not all(map(math.isfinite, values)):
        raise InputError(f"line {line} needs at least {least} numbers, all finite")
    return values + [math.nan] * (most - len(values))


def read(request: Request) -> Contents:
    sections = Sections(request.path)
    numbers, xy, vertex_markers = _vertices(sections)
    if not len(xy):
        if not (node_file := request.path.with_suffix(".node")).is_file():
            raise InputError(f"it lists no vertices, and {node_file.name} is not beside it")
        numbers, xy, vertex_markers = _vertices(Sections(node_file))
    segments, lines, heading = sections.take("segments", 3, 4)
    pairs, order = segments[:, 1:3], np.argsort(numbers)
    if len(unknown := np.argwhere(~np.isin(pairs, numbers))):
        row, column = unknown[0]
        raise InputError(f"line {lines[row]}: there is no vertex {pairs[row, column]:g}")
    ends = order[np.searchsorted(numbers[order], pairs)]
    markers = np.nan_to_num(segments[:, 3]) * (heading[1] != 0)
    holes, seeds = sections.take_if_any("holes", 3, 3), sections.take_if_any("regions", 3, 5)
    if sections.position < len(sections.rows):
        line = sections.rows[sections.position][0]
        raise InputError(f"line {line} is left over; a count above it is too small")
    if not len(ends):
        raise InputError("it has no segments to enclose an area")
    start, end = read_points(xy, "a vertex")[ends.T]
    drawing = Arrangement(Strokes.straight(start, end, np.arange(len(ends))))
    faces = drawing.polygons()
    for face in _faces_at(faces, holes[:, 1:3]).values():
        faces.pop(face, None)
    if not faces:
        raise InputError("the segments enclose no area outside the holes")
    regions = _regions(faces, seeds)
    alone = np.flatnonzero(np.bincount(ends.ravel(), minlength=len(xy)) == 0)
    alone = alone[list(_faces_at(faces, xy[alone]))]
    kinds, kind = np.unique(vertex_markers[alone], return_inverse=True)
    points = [
        Feature("point", _title("point", kinds[index]), shapely.multipoints(xy[alone[rows]]))
        for index, rows in groups(kind)
    ]
    ordered = sorted(regions.values(), key=lambda region: str(region.name))
    return Contents([*ordered, *_edges(drawing, markers, regions), *points])


def _vertices(sections: Sections) -> tuple[Floats, Floats, Floats]:
    """The number, the place and the marker of each vertex."""
    line, text = sections.rows[0] if sections.rows else (1, "0")
    _, dimension, attributes, has_markers = np.nan_to_num(_numbers(line, text, 1, 4))
    if dimension not in (0, 2) or attributes not in range(100):
        raise InputError(f"line {line} must give a count of vertices, then 2 for their dimension")
    table, lines, _ = sections.take("vertices", 3, 4 + int(attributes))
    _, first = np.unique(table[:, 0], return_index=True)
    if len(first) < len(table):
        repeat = np.setdiff1d(np.arange(len(table)), first)[0]
        raise InputError(f"line {lines[repeat]}: there already is a vertex {table[repeat, 0]:g}")
    return table[:, 0], table[:, 1:3], np.nan_to_num(table[:, -1]) * bool(has_markers)


def _faces_at(faces: dict[int, Any], xy: Floats) -> dict[int, int]:
    """The face that holds each point, for those that are in one."""
    point, found = shapely.STRtree(list(faces.values())).query(shapely.points(xy), "intersects")
    return dict(zip(point.tolist(), np.array(list(faces))[found].tolist(), strict=True))


def _title(prefix: str, marker: float) -> str | None:
    return f"{prefix}_{as_name(marker)}" if marker else None


def _regions(faces: dict[int, Any], seeds: Floats) -> dict[int, Feature]:
    """A feature for each face. As in Triangle, the last seed counts, and no seed means 0."""
    seeded = {face: seeds[seed, 3:] for seed, face in _faces_at(faces, seeds[:, 1:3]).items()}
    regions = {}
    for face, polygon in faces.items():
        attribute, limit = np.nan_to_num(seeded.get(face, (0, 0)))
        size = math.sqrt(4 / math.sqrt(3) * limit / HEADROOM) if limit > 0 else None
        name = f"region_{as_name(attribute)}" if len(seeds) else "domain"
        regions[face] = Feature("region", name, polygon, size)
    return regions


def _edges(drawing: Arrangement, markers: Floats, regions: dict[int, Feature]) -> list[Feature]:
    """Marked segments between regions are boundaries, and any segment within one is a line."""
    names = [regions[face].name if face in regions else None for face in range(drawing.faces.count)]
    left, right = numbered(names)[0][drawing.faces.sides.T]
    marker = markers[drawing.network.rank]
    chosen: dict[Kind, Bools] = {
        "boundary": (left != right) & (marker != 0),
        "line": (left == right) & (left != NONE),
    }
    features = []
    for kind, edges in chosen.items():
        z, (values, which) = drawing.z[edges], np.unique(marker[edges], return_inverse=True)
        features += [
            Feature(kind, _title(kind, values[index]), merged_lines(z[rows]))
            for index, rows in groups(which)
        ]
    return features
