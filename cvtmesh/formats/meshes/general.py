"""Any other format that meshio reads. Its own `read` exits on failure, so it is not called."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import meshio
import numpy as np
import shapely
from meshio._helpers import reader_map

from cvtmesh.errors import InputError, require
from cvtmesh.formats.meshes.contents import Contents, refuse_cells

# The readers that would wait for ever for a line of a file cut short, and how they open it.
_MODES = {"ansys": "rb", "mdpa": "rb", "ply": "rb", "off": "r", "permas": "r", "tecplot": "r"}
_IN_HDF5 = ("cgns", "h5m", "hmf", "med")


class _Finite(io.FileIO):
    """A file that fails when it is read at its end again and again."""

    patience = 100

    def readinto(self, buffer: Any) -> int | None:
        size = super().readinto(buffer)
        self.patience -= not size
        if self.patience < 0:
            raise InputError("it ends too soon")
        return size


def guarded(path: Path, mode: str) -> IO[Any]:
    file = io.BufferedReader(_Finite(path))
    return file if mode == "rb" else io.TextIOWrapper(file, encoding="utf-8", errors="replace")


@contextmanager
def holding(text: bytes) -> Iterator[Path]:
    """A temporary file, to show meshio an edited copy: it reads numbers only from real files."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "edited")).write_bytes(text)
        yield path


def read(path: Path) -> Contents:
    known = meshio.extension_to_filetypes
    kinds = known.get("".join(path.suffixes[-2:]).lower()) or known.get(path.suffix.lower(), [])
    if not kinds or kinds[0] not in reader_map:
        raise InputError(f"{path.suffix or 'a name without a suffix'} is no mesh format")
    kind = kinds[0]
    if kind == "tetgen":
        raise InputError("meshio reads only tetrahedra from .node and .ele files")
    if kind == "wkt":
        return _read_tin(path)
    if kind in _IN_HDF5:
        require("h5py", "xdmf")
    if kind not in _MODES:
        return Contents.of(reader_map[kind](str(path)))
    with guarded(path, _MODES[kind]) as file:
        return Contents.of(reader_map[kind](file))


def _read_tin(path: Path) -> Contents:
    """meshio's pattern for a TIN takes exponential time to reject a damaged one."""
    faces = shapely.get_parts(shapely.from_wkt(path.read_text().replace("TIN", "MULTIPOLYGON", 1)))
    if (shapely.get_num_coordinates(faces) != 4).any():
        refuse_cells("polygon")
    corners = shapely.get_coordinates(faces, include_z=bool(shapely.has_z(faces).any()))
    points, rings = np.unique(corners, axis=0, return_inverse=True)
    return Contents(points, rings.reshape(-1, 4)[:, :3])
