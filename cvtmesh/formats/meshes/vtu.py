"""VTK's XML format. Names are field data, each holding its number and dimension."""

from html import escape
from pathlib import Path

import meshio

from cvtmesh.formats.meshes.contents import Contents
from cvtmesh.formats.meshes.tagged import TAG, Tagged, in_space
from cvtmesh.formats.meshes.text import replace_ending


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    points = tagged.mesh.points if binary else tagged.rounded_points(12)  # As meshio prints them.
    mesh = tagged.to_meshio(TAG, points=in_space(points))
    # meshio neither escapes names nor chooses an encoding.
    mesh.point_data = {_escaped(name): data for name, data in mesh.point_data.items()}
    mesh.cell_data = {_escaped(name): data for name, data in mesh.cell_data.items()}
    meshio.vtu.write(path, mesh, binary=binary, compression=None, header_type="UInt64")
    arrays = "".join(
        f'<DataArray type="Int32" Name="{_escaped(group.name)}" NumberOfTuples="2" format="ascii">'
        f"{group.number} {group.dimension}</DataArray>\n"
        for group in tagged.groups
    )
    closing = "</UnstructuredGrid>"
    replace_ending(path, closing, f"<FieldData>\n{arrays}</FieldData>\n{closing}\n</VTKFile>\n")


def _escaped(name: str) -> str:
    return escape(name).encode("ascii", "xmlcharrefreplace").decode()


def read(path: Path) -> Contents:
    return Contents.of(meshio.vtu.read(path))
