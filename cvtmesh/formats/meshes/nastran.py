"""Nastran bulk data. A region is a property; a boundary is a node set and its plot elements."""

import io
import re
from itertools import count
from pathlib import Path
from typing import Any

import meshio
import numpy as np

from cvtmesh.errors import InputError
from cvtmesh.files import text_of
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.contents import Contents, positions
from cvtmesh.formats.meshes.fields import table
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
    text = text_of(path)
    # Nastran ignores letter case, and takes tabs and D exponents. meshio does none of that.
    plain = re.sub(r"D(?<=[\d.]D)(?=[-+]?\d)", "E", text.upper().expandtabs(8))
    plain = re.sub(r"\$(?<=.\$).*", "", plain)  # Comments that follow a card.
    cards, end, _ = f"\n{plain}".partition("\nENDDATA")
    if not end:
        raise InputError("it has no line that starts with ENDDATA; was it cut short?")
    mesh = _parsed(cards)
    if mesh.point_data.pop("nastran:ref", np.zeros(0)).any():
        raise InputError("its points are given in local coordinate systems")
    contents = Contents.of(mesh).with_legend(text.encode())
    if "\nINCLUDE" in cards:
        contents.notes.append("the files that it includes are not read")
    node_at = positions(mesh.points_id, "node")
    positions(np.concatenate([[], *mesh.cells_id]), "element")  # Refuses repeated numbers.
    for card in re.sub(r"\n\$.*", "", cards).split("\nSET1,")[1:]:
        nodes, *plots = card.split("\nPLOTEL,")
        number, *members = map(int, re.findall(r"\d+", re.split(r"\n[A-Z]", nodes)[0]))
        if (POINT, number) in contents.names:
            contents.groups[POINT, number] = node_at(members)
        elif (EDGE, number) in contents.names:
            rows = [plot.partition("\n")[0].replace(",", " ") for plot in plots]
            contents.groups[EDGE, number] = node_at(table(rows, int, "PLOTEL cards", 3)[:, 1:])
    return contents


def _parsed(cards: str) -> Any:
    """What meshio makes of the cards, which start with a line break."""
    opening = "" if "BEGIN BULK" in cards else "BEGIN BULK"  # Files meant for INCLUDE lack it.
    text = opening + re.sub(r"\n +(?=\n)", "\n", f"{cards}\nENDDATA\n")
    file = io.StringIO(text)
    try:
        return meshio.nastran.read(file)
    except KeyError as error:
        raise InputError(f"it refers to node {error.args[0]}, which it lacks") from error
    except (ValueError, IndexError, AssertionError) as error:
        # meshio has read one line past the card, and compares the cards' lengths only at the end.
        line = text.count("\n", 0, file.tell()) - 1
        which = "the card above" if file.tell() < len(text) else "a card somewhere above"
        raise InputError(f"{which} line {line} has a missing, spare or spoilt field") from error
