"""SU2's format. meshio handles the points and triangles, but knows markers only by number."""

import re
from pathlib import Path

import meshio
import numpy as np

from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import EDGE
from cvtmesh.formats.meshes.contents import Contents
from cvtmesh.formats.meshes.general import holding
from cvtmesh.formats.meshes.tagged import Tagged
from cvtmesh.formats.meshes.text import lines, replace_ending

_LINE = 3  # VTK's code for a straight edge.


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
    text = path.read_bytes()
    body, *markers = re.split(rb"(?m)^ *MARKER_TAG *=", text)
    body, _, count = body.partition(b"NMARK=")
    if not count.split() or int(count.split()[0]) != len(markers):
        raise InputError("its markers are not as many as NMARK says")
    with holding(body) as unmarked:
        contents = Contents.of(meshio.su2.read(unmarked))
    for marker in markers:
        name, heading, *rows = re.sub(rb"%.*", b"", marker).decode().splitlines()
        size = int(heading.partition("=")[2])
        edges = np.array([row.split()[:3] for row in rows[:size]], dtype=int)
        if edges.shape != (size, 3) or (edges[:, 0] != _LINE).any():
            raise InputError(f"the marker {name.strip()!r} lacks some of its edges")
        contents.groups[EDGE, name.strip()] = edges[:, 1:]
    return contents.with_legend(text)
