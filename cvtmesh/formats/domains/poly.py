"""Triangle's .poly: vertices, segments, holes and regions."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Floats
from cvtmesh.errors import InputError
from cvtmesh.formats.domains.contents import Contents, Feature, Kind, Request, as_name
from cvtmesh.formats.domains.linework import edges_of, faces_of, noded

HEADROOM = 1.6  # An area limit bounds the largest triangle, and a size gives the typical one.


class Sections:
    """A file of Triangle's: sections, each a line that starts with a count and that many rows."""

    def __init__(self, path: Path) -> None:
        lines = enumerate(Request(path).text().split("\n"), 1)
        rows = ((n, line.partition("#")[0].replace(",", " ").split()) for n, line in lines)
        self.rows = [(n, words) for n, words in rows if words]
        self.position = 0

    def take(self, what: str, least: int, most: int) -> tuple[Floats, list[int], list[float]]:
        """The next section's table, NaN where a row stops early; its line numbers; its heading."""
        if self.position == len(self.rows):
            raise InputError(f"the file ends before its {what}")
        line, words = self.rows[self.position]
        heading = _numbers(line, words, 1, 4)
        if heading[0] < 0 or heading[0] % 1:
            raise InputError(f"line {line}: {words[0]!r} is not a count of {what}")
        start, count = self.position + 1, int(heading[0])
        rows = self.rows[start : start + count]
        if len(rows) < count:
            raise InputError(f"line {line} promises {count} {what}, but {len(rows)} lines follow")
        self.position = start + count
        table = np.reshape([_numbers(n, words, least, most) for n, words in rows], (count, most))
        return table, [n for n, _ in rows], heading

    def take_if_any(self, what: str, least: int, most: int) -> Floats:
        done = self.position == len(self.rows)
        return np.empty((0, most)) if done else self.take(what, least, most)[0]


def _numbers(line: int, words: list[str], least: int, most: int) -> list[float]:
    """Triangle takes any text after the numbers that it needs for a comment."""
    values: list[float] = []
    for word in words[:most]:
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
    index = {number: position for position, number in enumerate(numbers.tolist())}
    for line, pair in zip(lines, segments[:, 1:3].tolist(), strict=True):
        if unknown := [number for number in pair if number not in index]:
            raise InputError(f"line {line}: there is no vertex {unknown[0]:g}")
    ends = np.array([[index[a], index[b]] for a, b in segments[:, 1:3].tolist()])
    markers = np.nan_to_num(segments[:, 3]) * (heading[1] != 0)
    holes, seeds = sections.take_if_any("holes", 3, 3), sections.take_if_any("regions", 3, 5)
    drawn = shapely.linestrings(xy[ends]) if len(ends) else np.empty(0, object)
    linework = noded(drawn) if len(ends) else drawn
    faces = faces_of(linework)
    faces = np.delete(faces, _faces_at(faces, holes[:, 1:3])[1])
    if not len(faces):
        raise InputError("the segments enclose no area outside the holes")
    regions = _regions(faces, seeds)
    alone = np.setdiff1d(np.arange(len(xy)), ends)
    alone = alone[np.unique(_faces_at(faces, xy[alone])[0])]
    points = [
        Feature("point", _title("point", marker), shapely.multipoints(xy[alone[chosen]]))
        for marker in np.unique(vertex_markers[alone])
        for chosen in [vertex_markers[alone] == marker]
    ]
    return Contents([*regions, *_edges(linework, drawn, markers, regions), *points])


def _vertices(sections: Sections) -> tuple[Floats, Floats, Floats]:
    """The number, the place and the marker of each vertex."""
    line, words = sections.rows[0] if sections.rows else (1, ["0"])
    _, dimension, attributes, has_markers = np.nan_to_num(_numbers(line, words, 1, 4))
    if dimension not in (0, 2) or attributes not in range(100):
        raise InputError(f"line {line} must give a count of vertices, then 2 for their dimension")
    table, lines, _ = sections.take("vertices", 3, 4 + int(attributes))
    _, first = np.unique(table[:, 0], return_index=True)
    if len(first) < len(table):
        repeat = np.setdiff1d(np.arange(len(table)), first)[0]
        raise InputError(f"line {lines[repeat]}: there already is a vertex {table[repeat, 0]:g}")
    return table[:, 0], table[:, 1:3], np.nan_to_num(table[:, -1]) * bool(has_markers)


def _faces_at(faces: Any, xy: Floats) -> Any:
    """Pairs of a point and a face that holds it, as two rows."""
    return shapely.STRtree(faces).query(shapely.points(xy), "intersects")


def _title(prefix: str, marker: float) -> str | None:
    return f"{prefix}_{as_name(marker)}" if marker else None


def _regions(faces: Any, seeds: Floats) -> list[Feature]:
    """A feature for each face. As in Triangle, the last seed counts, and no seed means 0."""
    attributes, limits = np.zeros(len(faces)), np.zeros(len(faces))
    seed, face = _faces_at(faces, seeds[:, 1:3])
    attributes[face], limits[face] = np.nan_to_num(seeds[seed, 3:]).T
    sizes = np.sqrt(4 / np.sqrt(3) * limits.clip(0) / HEADROOM).tolist()
    names = [f"region_{as_name(value)}" if len(seeds) else "domain" for value in attributes]
    return [
        Feature("region", name, face, size or None)
        for name, face, size in zip(names, faces, sizes, strict=True)
    ]


def _edges(linework: Any, drawn: Any, markers: Floats, regions: list[Feature]) -> list[Feature]:
    """Marked segments between regions are boundaries, and any segment within one is a line."""
    faces = [region.shape for region in regions]
    edges, _ = edges_of(linework)
    middles = shapely.points(edges.mean(axis=1))
    markers = markers[shapely.STRtree(drawn).query_nearest(middles, all_matches=False)[1]]
    sides: dict[frozenset[Any], list[str | None]] = {}
    for edge, face in zip(*edges_of(faces), strict=True):
        sides.setdefault(frozenset(map(tuple, edge)), []).append(regions[face].name)
    inside = np.full(len(edges), NONE)
    within, face = shapely.STRtree(faces).query(middles, "intersects")
    inside[within] = face
    groups: dict[tuple[Kind, float], list[Floats]] = {}
    for edge, marker, face in zip(edges, markers, inside, strict=True):
        names = sides.get(frozenset(map(tuple, edge)), [])
        if (len(names) == 2 and names[0] == names[1]) or (not names and face != NONE):
            groups.setdefault(("line", marker), []).append(edge)
        elif names and marker:
            groups.setdefault(("boundary", marker), []).append(edge)
    return [
        Feature(kind, _title("marker", marker), shapely.line_merge(shapely.multilinestrings(own)))
        for (kind, marker), own in sorted(groups.items(), key=lambda group: group[0])
    ]
