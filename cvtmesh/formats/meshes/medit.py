"""Medit's format, for FreeFEM and mmg. Every vertex, edge and triangle has one reference."""

import re
from pathlib import Path

import meshio
import numpy as np

from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import POINT
from cvtmesh.formats.meshes.contents import Contents, group_by
from cvtmesh.formats.meshes.general import guarded, holding
from cvtmesh.formats.meshes.tagged import Tagged
from cvtmesh.formats.meshes.text import append

_REFERENCE = "medit:ref"
_FREEFEM_ONLY = re.compile(rb"SubDomainFromGeom[-\d\s]*")  # meshio stops at it.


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
    text = path.read_bytes()
    with holding(_FREEFEM_ONLY.sub(b"", text)) as plain, guarded(plain, "r") as file:
        contents = Contents.of(meshio.medit.read(file)).with_legend(text)
    if b"End" not in text:
        raise InputError("it stops before its End")
    references = contents.point_data.pop(_REFERENCE)
    if contents.names:
        contents.groups |= {(POINT, n): points for n, points in group_by(references).items()}
    elif np.ptp(references):  # Other programs label all vertices, not chosen points.
        contents.point_data[_REFERENCE] = references
    return contents
