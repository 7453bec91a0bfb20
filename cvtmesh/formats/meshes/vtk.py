"""VTK's legacy format. Names are field data, each holding its number and dimension."""

import re
import struct
from pathlib import Path
from urllib.parse import quote, unquote

import meshio

from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.contents import Contents
from cvtmesh.formats.meshes.tagged import TAG, Tagged, in_space
from cvtmesh.formats.meshes.text import insert_after


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    mesh = tagged.to_meshio(TAG, points=in_space(tagged.mesh.points))
    mesh.point_data = {quote(name): in_space(data) for name, data in mesh.point_data.items()}
    mesh.cell_data = {quote(name): [*map(in_space, data)] for name, data in mesh.cell_data.items()}
    meshio.vtk.write(path, mesh, "4.2", binary=binary)
    field = [b"FIELD names %d\n" % len(tagged.groups)]
    for group in tagged.groups:
        values = group.number, group.dimension
        field.append(f"{quote(group.name)} 1 2 int\n".encode())
        field.append((struct.pack(">2i", *values) if binary else b"%d %d" % values) + b"\n")
    insert_after(path, b"DATASET UNSTRUCTURED_GRID\n", b"".join(field))


def read(path: Path) -> Contents:
    mesh = meshio.vtk.read(path)
    mesh.point_data = {unquote(name): data for name, data in mesh.point_data.items()}
    mesh.cell_data = {unquote(name): data for name, data in mesh.cell_data.items()}
    contents = Contents.of(mesh)
    head = path.read_bytes().partition(b"\nPOINTS ")[0]  # meshio skips the field data in it.
    binary = b"\nBINARY" in head
    entry = rb"^(\S+) 1 2 int\n(%s)$" % (rb".{8}" if binary else rb"\d+ \d")
    for name, values in re.findall(entry, head, re.DOTALL | re.MULTILINE):
        number, dimension = struct.unpack(">2i", values) if binary else map(int, values.split())
        contents.names[dimension, number] = unquote(name)
    if b"\nFIELD names " in head and not contents.groups:
        raise InputError("it ends before its cells' tags")
    return contents
