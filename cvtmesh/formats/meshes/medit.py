"""Medit's format, for FreeFEM and mmg. Every vertex, edge and triangle has one reference.

meshio takes keywords in one spelling and layout only, and stops at some of FreeFEM's, so the
sections are read here.
"""

import re
from pathlib import Path

import meshio
import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.files import text_of
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.contents import Contents, group_by, refuse_cells
from cvtmesh.formats.meshes.fields import reals, whole
from cvtmesh.formats.meshes.tagged import Tagged
from cvtmesh.formats.meshes.text import append

_REFERENCE = "medit:ref"
_KEYWORD = re.compile(r"\n[ \t]*([A-Za-z]{3}\w*)")
_OTHER_CELLS = re.compile("quadrilaterals|tetrahedra|prisms|pyramids|hexah?edra")
_KNOWN = re.compile(
    "meshversionformatted|dimension|vertices|edges|triangles|end|identifier|geometry|corners|ridges"
    r"|(required|normal|tangent|subdomain|vertexon|edgeon)\w+"
)


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    references = np.zeros(len(tagged.mesh.points), dtype=int)
    for group in tagged.of(POINT):
        references[group.members] = group.number
    blocks = [block for block in tagged.blocks if block.dimension != POINT]
    mesh = meshio.Mesh(
        tagged.mesh.points.astype(np.float64),
        [(block.type, block.cells) for block in blocks],
        point_data={_REFERENCE: references},
        cell_data={_REFERENCE: [block.tags for block in blocks]},
    )
    meshio.medit.write(path, mesh)
    append(path, tagged.legend("# {}"))


def read(path: Path) -> Contents:
    text = text_of(path)
    sections = _sections(text)
    if (dimension := "".join(sections.get("dimension", [])).strip()) not in ("2", "3"):
        raise InputError("it needs a Dimension of 2 or 3")
    vertices = _records(sections, "Vertices", int(dimension) + 1)
    triangles = whole(_records(sections, "Triangles", 4), int, "Triangles")
    edges = whole(_records(sections, "Edges", 3), int, "Edges")
    contents = Contents(vertices[:, :-1], triangles[:, :3] - 1).with_legend(text.encode())
    contents.groups |= {(TRIANGLE, n): rows for n, rows in group_by(triangles[:, 3]).items()}
    contents.groups |= {(EDGE, n): edges[rows, :2] - 1 for n, rows in group_by(edges[:, 2]).items()}
    references = whole(vertices[:, -1], int, "Vertices")
    if contents.names:
        contents.groups |= {(POINT, n): points for n, points in group_by(references).items()}
    elif (references != references[:1]).any():  # Other programs label all vertices.
        contents.point_data[_REFERENCE] = references
    return contents


def _sections(text: str) -> dict[str, list[str]]:
    _, *parts = _KEYWORD.split("\n" + re.sub("#.*", "", text))
    sections: dict[str, list[str]] = {}
    for keyword, body in zip(parts[::2], parts[1::2], strict=True):
        if _OTHER_CELLS.fullmatch(key := keyword.lower()):
            if body.split() != ["0"]:
                refuse_cells(key)
        elif _KNOWN.fullmatch(key):
            sections.setdefault(key, []).append(body)
        elif sections:  # Above the first keyword, it would be a title.
            raise InputError(f"it has the unknown keyword {keyword[:40]!r}")
    if "end" not in sections:
        raise InputError("it stops before its End")
    return sections


def _records(sections: dict[str, list[str]], keyword: str, width: int) -> Floats:
    blocks = [np.empty(0)]
    for body in sections.get(keyword.lower(), []):
        numbers = reals(body, keyword)
        if not len(numbers) or len(numbers) != 1 + numbers[0] * width:
            raise InputError(f"its {keyword} are not a count and that many rows of {width} numbers")
        blocks.append(numbers[1:])
    return np.concatenate(blocks).reshape(-1, width)
