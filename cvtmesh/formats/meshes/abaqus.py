"""Abaqus and CalculiX input. A boundary is both a node set, to hold, and a surface, to load.

meshio reads no CPS6, CPE3 or surfaces, and drops the element numbers that surfaces refer to, so the
cards are read here.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import meshio
import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.files import text_of
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.contents import Contents, positions, refuse_cells
from cvtmesh.formats.meshes.fields import filled_rows, row_error, table
from cvtmesh.formats.meshes.tagged import Tagged
from cvtmesh.formats.meshes.text import append, insert_after
from cvtmesh.sides import named_sides, side_nodes

_DIGITS = 13  # CalculiX reads 20 characters of a number, and drops the rest.
_TRIANGLES = re.compile(r"(CP[SE]G?|[CD]?C?G?AX|DC2D|AC2D|M3D|R3D|D?S|STRI)[36]5?[A-Z]*")
_LINES = re.compile(r"(T[23]D[23]|B[23][123])[A-Z]*")
_NEEDED = {"ELEMENT": "TYPE", "NSET": "NSET", "ELSET": "ELSET", "SURFACE": "NAME"}
_EMPTY_FIELD = re.compile(r",[ \t]*(?=,[ \t,]*[-+.\d])")  # It stands for zero.

Rows = list[str]  # Lines that are not blank, with spaces between their fields.


def write(path: Path, tagged: Tagged, binary: bool, *, plane: str) -> None:
    mesh = meshio.Mesh(
        tagged.rounded_points(_DIGITS),
        [(tagged.blocks[0].type, tagged.mesh.triangles)],
        cell_sets={group.spelling: [group.members] for group in tagged.of(TRIANGLE)},
        point_sets={g.spelling: np.unique(g.members) for g in tagged.of(EDGE) + tagged.of(POINT)},
    )
    mesh.cells[0].type = f"{'CPS' if plane == 'stress' else 'CPE'}{3 * tagged.mesh.order}"
    meshio.abaqus.write(path, mesh, float_fmt=f".{_DIGITS - 1}e", translate_cell_names=False)
    sides = named_sides(tagged.mesh.triangles, tagged.mesh.boundaries)
    surfaces = "".join(
        f"*SURFACE, NAME={group.spelling}, TYPE=ELEMENT\n"
        + "".join(f"{side // 3 + 1}, S{side % 3 + 1}\n" for side in sides[group.name].tolist())
        for group in tagged.of(EDGE)
    )
    append(path, surfaces)
    # A deck has no last card, so only a legend at its top can show that it was cut short.
    legend = tagged.legend("** {}", spelled=True)
    insert_after(path, b"", f"** The elements are in plane {plane}.\n{legend}".encode())


def read(path: Path) -> Contents:
    deck = _Deck()
    for keyword, options, rows in _cards(path):
        if keyword in _NEEDED and _NEEDED[keyword] not in options:
            raise InputError(f"one of its *{keyword} lines lacks {_NEEDED[keyword]}=")
        if keyword == "NODE":
            deck.nodes += rows
            deck.extend("NSET", options.get("NSET"), (row.split()[0] for row in rows))
        elif keyword == "ELEMENT":
            deck.add_elements(options["TYPE"].upper(), rows)
            deck.extend("ELSET", options.get("ELSET"), (row.split()[0] for row in rows))
        elif keyword in ("NSET", "ELSET"):
            deck.extend(keyword, options[keyword], rows, generate="GENERATE" in options)
        elif keyword == "SURFACE" and options.get("TYPE", "ELEMENT").upper() == "ELEMENT":
            deck.add_surface(options["NAME"], rows)
        elif keyword == "INSTANCE" and any(float(x) for row in rows for x in row.split()):
            raise InputError("it moves a part into place; export the assembly without parts")
    contents = deck.contents().with_legend(path.read_bytes())
    if absent := [name for key, name in contents.names.items() if key not in contents.groups]:
        raise InputError(f"it lacks {absent[0]!r}, which its comments list; was it cut short?")
    for dimension, name in contents.names:
        held = set(deck.sets.get(("NSET", str(name)), []))
        if dimension == EDGE and len(held) > len(np.unique(contents.groups[EDGE, name])):
            contents.notes.append(f"the surface {name!r} lacks nodes of its set; was it cut short?")
    return contents


def _cards(path: Path) -> Iterator[tuple[str, dict[str, str], Rows]]:
    """Each keyword, with its options and its rows."""
    text = re.sub(r"\n[ \t]*\*\*.*", "", _with_includes(path))
    for card in re.split(r"\n[ \t]*\*", text)[1:]:
        heading, _, body = card.partition("\n")
        keyword, *options = (part.partition("=") for part in heading.split(","))
        if (name := keyword[0].strip().upper()) == "NODE":
            body = _EMPTY_FIELD.sub(",0", body)
        settings = {key.strip().upper(): value.strip(' \t"') for key, _, value in options}
        yield name, settings, filled_rows(body.replace(",", " "))


def _nodes(rows: Rows) -> Floats:
    """Each node's number, x, y and z. Any row may leave out z, or add a normal."""
    if rows:
        with suppress(ValueError):
            return np.loadtxt(
                [f"{row} 0" for row in rows], comments=None, usecols=range(4), ndmin=2
            )
    if short := next((row for row in rows if len(row.split()) < 3), None):
        raise row_error("*NODE", short, "lacks a coordinate")
    return table([" ".join([*row.split(), "0"][:4]) for row in rows], float, "*NODE", 4)


def _with_includes(path: Path, within: tuple[Path, ...] = ()) -> str:
    """With a line break before every line, which patterns find far sooner than a `^`."""
    if path.resolve() in within or not path.is_file():
        raise InputError(f"it includes {path.name}, which is missing or includes itself")
    return re.sub(
        r'(?i)\n[ \t]*\*INCLUDE[ \t]*,\s*INPUT[ \t]*=[ \t]*"?([^"\n]*)"?',
        lambda found: _with_includes(path.parent / found[1].strip(), (*within, path.resolve())),
        "\n" + text_of(path),
    )


class _Deck:
    """The cards so far, with nodes and elements under the file's own numbers."""

    def __init__(self) -> None:
        self.nodes: Rows = []
        self.elements: dict[int, Rows] = {TRIANGLE: [], EDGE: []}
        self.sets: dict[tuple[str, str], list[int]] = defaultdict(list)
        self.spellings: dict[str, str] = {}  # Names are known in any case, by the first seen.
        self.notes: dict[str, None] = {}

    def name(self, given: str) -> str:
        return self.spellings.setdefault(given.upper(), given)

    def add_elements(self, kind: str, rows: Rows) -> None:
        if not (_TRIANGLES.fullmatch(kind) or _LINES.fullmatch(kind)):
            refuse_cells(kind)
        self.elements[EDGE if _LINES.fullmatch(kind) else TRIANGLE] += rows

    def members(self, kind: str, fields: Iterable[str]) -> Iterator[int]:
        """A field is a number, or the name of an earlier set."""
        for are_numbers, run in groupby(fields, str.isdigit):
            if are_numbers:
                yield from map(int, run)
            else:
                yield from (serial for name in run for serial in self.earlier(kind, name))

    def earlier(self, kind: str, field: str) -> list[int]:
        if (key := (kind, self.name(field))) not in self.sets:
            raise InputError(f"it uses the set {field!r} without defining it")
        return self.sets[key]

    def extend(
        self, kind: str, name: str | None, rows: Iterable[str], generate: bool = False
    ) -> None:
        if name is None:
            return
        found = self.sets[kind, self.name(name)]
        if not generate:
            found += dict.fromkeys(self.members(kind, " ".join(rows).split()))
            return
        for first, last, *step in ([*map(int, row.split())] for row in rows):
            run = range(first, last + 1, *step)
            if len(run) > len(self.nodes) + sum(map(len, self.elements.values())):
                raise InputError(f"the set {name!r} is larger than the mesh")
            found += run

    def add_surface(self, name: str, rows: Rows) -> None:
        for row in rows:
            elements, *face = row.split()
            if not face:
                self.notes[f"rows of the surface {name!r} that name no face are left out"] = None
            elif re.fullmatch("[SE][123]", face[0].upper()):
                corner = int(face[0][1]) - 1
                sides = [3 * serial + corner for serial in self.members("ELSET", [elements])]
                self.sets["SURFACE", self.name(name)] += sides
            elif not re.fullmatch("SPOS|SNEG|END[12]|EDGE", face[0].upper()):  # Shells and beams.
                raise row_error(f"surface {name!r}", row, "names no face of a triangle")

    def contents(self) -> Contents:
        nodes = _nodes(self.nodes)
        cells = table(self.elements[TRIANGLE], int, "*ELEMENT", 4)
        lines = map(str.split, self.elements[EDGE])
        ends = {int(row[0]): (int(row[1]), int(row[-1])) for row in lines}
        node_at, triangle_at = positions(nodes[:, 0], "node"), positions(cells[:, 0], "element")
        contents = Contents(nodes[:, 1:], node_at(cells[:, 1:]), notes=list(self.notes))
        for (kind, name), serials in self.sets.items():
            if kind == "SURFACE":
                elements, corners = np.divmod(np.array(serials, dtype=int), 3)
                sides = 3 * triangle_at(elements) + corners
                contents.groups[EDGE, name] = side_nodes(contents.triangles, sides)
            elif kind == "ELSET":
                if inner := [serial for serial in serials if serial not in ends]:
                    contents.groups[TRIANGLE, name] = triangle_at(inner)
                if edges := [ends[serial] for serial in serials if serial in ends]:
                    contents.groups[EDGE, name] = node_at(edges)
        for (kind, name), serials in self.sets.items():
            if kind == "NSET" and not {(EDGE, name), (TRIANGLE, name)} & contents.groups.keys():
                contents.groups[POINT, name] = np.unique(node_at(serials))
        return contents
