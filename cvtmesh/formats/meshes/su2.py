"""SU2's format. meshio knows markers only by number, and checks no counts, so it only writes."""

import re
from pathlib import Path

import meshio
import numpy as np

from cvtmesh.arrays import Ints
from cvtmesh.errors import InputError
from cvtmesh.files import text_of
from cvtmesh.formats.meshes.catalogue import EDGE
from cvtmesh.formats.meshes.contents import Contents, refuse_cells
from cvtmesh.formats.meshes.fields import filled_rows, row_error, table
from cvtmesh.formats.meshes.tagged import Tagged
from cvtmesh.formats.meshes.text import lines, replace_ending

_LINE, _TRIANGLE = 3, 5  # VTK's codes.
_OTHER_CELLS = {"9": "quad", "10": "tetra", "12": "hexahedron", "13": "wedge", "14": "pyramid"}
_KEYWORD = re.compile(r"\n[ \t]*([A-Za-z_]+)[ \t]*=")


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    meshio.su2.write(path, meshio.Mesh(tagged.mesh.points, [("triangle", tagged.mesh.triangles)]))
    markers = [
        f"MARKER_TAG= {group.spelling}\nMARKER_ELEMS= {len(group.members)}\n"
        + lines(np.insert(group.members, 0, _LINE, axis=1)).decode()
        for group in tagged.of(EDGE)
    ]
    legend = tagged.legend("% {}", spelled=True)
    replace_ending(path, "NMARK=", f"NMARK= {len(markers)}\n{''.join(markers)}{legend}")


def read(path: Path) -> Contents:
    text = text_of(path)
    _, *parts = _KEYWORD.split("\n" + re.sub("%.*", "", text))
    sections = list(zip(map(str.upper, parts[::2]), parts[1::2], strict=True))

    def bodies(keyword: str) -> list[str]:
        return [body for key, body in sections if key == keyword]

    def only(keyword: str) -> str:
        if len(found := bodies(keyword)) != 1:
            raise InputError(f"it needs one {keyword}= line, and has {len(found)}")
        return found[0]

    if (dimension := _count(only("NDIME"), "NDIME")) not in (2, 3):
        raise InputError(f"its NDIME is {dimension}, and not 2 or 3")
    points = table(_rows(only("NPOIN"), "NPOIN"), float, "NPOIN", dimension)[:, :dimension]
    contents = Contents(points, _cells(only("NELEM"), "NELEM", _TRIANGLE, 3))
    names, markers = bodies("MARKER_TAG"), bodies("MARKER_ELEMS")
    if not _count(only("NMARK"), "NMARK") == len(names) == len(markers):
        raise InputError("its markers are not as many as NMARK says")
    for name, body in zip(map(str.strip, names), markers, strict=True):
        contents.groups[EDGE, name] = _cells(body, f"marker {name!r}", _LINE, 2)
    return contents.with_legend(text.encode())


def _count(body: str, what: str) -> int:
    if not (found := re.match(r"[ \t]*(\d{1,18})(?!\S)", body)):
        raise InputError(f"its {what} lacks a count")
    return int(found[1])


def _rows(body: str, what: str) -> list[str]:
    count, rows = _count(body, what), filled_rows(body)[1:]
    if len(rows) != count:
        raise InputError(f"its {what} promises {count} rows, but {len(rows)} follow")
    return rows


def _cells(body: str, what: str, code: int, width: int) -> Ints:
    """A row has a code, nodes, and perhaps its own number."""
    rows = _rows(body, what)
    for row in rows:
        if (kind := row.split(maxsplit=1)[0]) in _OTHER_CELLS:
            refuse_cells(_OTHER_CELLS[kind])
        if kind != str(code):
            raise row_error(what, row, f"should start with {code}")
    return table(rows, int, what, 1 + width)[:, 1 : 1 + width]
