"""Nastran bulk data. A region is a property; a boundary is a node set and its plot elements."""

import re
from itertools import count
from pathlib import Path

import meshio
import numpy as np

from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.contents import Contents
from cvtmesh.formats.meshes.general import guarded, holding
from cvtmesh.formats.meshes.tagged import Tagged, in_space
from cvtmesh.formats.meshes.text import replace_ending, wrapped

_DIGITS = 10  # What a field of 16 columns leaves, after signs, a point and an exponent.


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    triangles = tagged.blocks[0]
    points = in_space(tagged.rounded_points(_DIGITS))
    sizes = np.abs(points[points != 0])
    if ((sizes < 1e-99) | (sizes > 9e99)).any():
        raise InputError("Nastran's fields have no room for an exponent of three digits")
    cells = [(triangles.type, triangles.cells)]
    meshio.nastran.write(path, meshio.Mesh(points, cells, {}, {"nastran:ref": [triangles.tags]}))
    cards, serials = [], count(len(triangles.cells) + 1)
    for group in tagged.groups:
        if group.dimension != TRIANGLE:
            fields = np.append(group.number, np.unique(group.members) + 1)
            cards.append("SET1," + "\n,".join(wrapped(fields, 8, ",")))
        if group.dimension == EDGE:  # PLOTEL has no stiffness.
            cards += [f"PLOTEL,{next(serials)},{a},{b}" for a, b in group.members[:, :2] + 1]
    ending = tagged.legend("$ {}") + "".join(f"{card}\n" for card in cards) + "ENDDATA\n"
    replace_ending(path, "ENDDATA", ending)


def read(path: Path) -> Contents:
    text = path.read_bytes()
    opening = b"" if b"BEGIN BULK" in text else b"BEGIN BULK\n"  # Files meant for INCLUDE lack it.
    with holding(opening + text) as deck, guarded(deck, "r") as file:
        mesh = meshio.nastran.read(file)
    if mesh.point_data.pop("nastran:ref", np.zeros(0)).any():
        raise InputError("its points are given in local coordinate systems")
    contents = Contents.of(mesh).with_legend(text)
    index = {int(serial): k for k, serial in enumerate(mesh.points_id)}
    for card in text.partition(b"\nENDDATA")[0].split(b"\nSET1,")[1:]:
        nodes, *plots = card.split(b"\nPLOTEL,")
        if (POINT, number := int(nodes.partition(b",")[0])) in contents.names:
            members = [index[int(serial)] for serial in re.findall(rb"\d+", nodes)[1:]]
            contents.groups[POINT, number] = np.array(members)
        elif (EDGE, number) in contents.names:
            edges = [[index[int(serial)] for serial in plot.split(b",")[1:]] for plot in plots]
            contents.groups[EDGE, number] = np.array(edges)
    return contents
