"""XDMF as DOLFINx wants it: triangles, edges and points in a file each."""

from io import BytesIO
from pathlib import Path
from typing import Any

import meshio
from meshio.xdmf.main import XdmfWriter

from cvtmesh.errors import InputError, require
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE
from cvtmesh.formats.meshes.contents import Contents
from cvtmesh.formats.meshes.tagged import TAG, Tagged, split_components
from cvtmesh.formats.meshes.text import append

_ENDINGS = {TRIANGLE: "", EDGE: "_facets", POINT: "_points"}
_WIDTHS = (2, 3, 6, 9)  # XDMF's vectors and tensors.


def _file_of(path: Path, dimension: int) -> Path:
    return path.with_stem(path.stem + _ENDINGS[dimension])


class _BinaryWriter(XdmfWriter):
    """Builds the HDF5 file in memory, since that library crashes the process on a full disk."""

    def __init__(self, path: Path, mesh: meshio.Mesh) -> None:
        image, self.h5_filename = BytesIO(), path.with_suffix(".h5")
        with require("h5py", "xdmf").File(image, "w") as self.h5_file:
            super().__init__(path, mesh, "XML", compression=None)  # "HDF" would open its own.
        self.h5_filename.write_bytes(image.getbuffer())

    def write_points(self, grid: Any, points: Any) -> None:
        self.data_format = "HDF"  # The points come first.
        super().write_points(grid, points)


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    if binary and ":" in path.name:
        raise InputError(f"XDMF cannot refer to the data of {path.name}, which has a colon")
    for block in tagged.blocks:
        mesh = meshio.Mesh(tagged.mesh.points, [(block.type, block.cells)])
        mesh.cell_data = {TAG: [block.tags]}  # DOLFINx takes the first array.
        if block.dimension == TRIANGLE:
            mesh.point_data = split_components(tagged.point_data, _WIDTHS)
            for name, data in split_components(tagged.cell_data, _WIDTHS).items():
                mesh.cell_data[name] = [data]
        if binary:
            _BinaryWriter(_file_of(path, block.dimension), mesh)
        else:
            meshio.xdmf.write(_file_of(path, block.dimension), mesh, "XML")
    append(path, "\n" + tagged.legend("<!-- {} -->"))


def read(path: Path) -> Contents:
    require("h5py", "xdmf")
    contents = Contents.of(meshio.xdmf.read(path)).with_legend(path.read_bytes())
    # Only the files that this one speaks of: others may be left from an earlier mesh.
    for dimension in {dimension for dimension, _ in contents.names} - {TRIANGLE}:
        if not (companion := _file_of(path, dimension)).exists():
            raise InputError(f"its companion {companion.name} is missing")
        contents.groups |= Contents.of(meshio.xdmf.read(companion)).groups
    return contents
