"""Exodus II: a block for each region, a side set and a node set for each boundary.

meshio's writer has no block names, side sets or cell data, so the variables are laid out here.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import ArrayLike
from scipy.io import netcdf_file

from cvtmesh.arrays import Ints
from cvtmesh.errors import require
from cvtmesh.formats.meshes.catalogue import EDGE, FORMATS, POINT, TRIANGLE, spell_all
from cvtmesh.formats.meshes.contents import Contents
from cvtmesh.formats.meshes.tagged import Group, Tagged, split_components
from cvtmesh.sides import named_sides, side_nodes

_NAME = 33  # Bytes, with the closing zero.


class _File(netcdf_file):  # type: ignore[misc]
    def put(self, name: str, dimensions: Sequence[str], values: ArrayLike) -> Any:
        """Add a variable, and any dimensions that it is the first to use."""
        array = np.asarray(values)
        for dimension, length in zip(dimensions, array.shape, strict=True):
            if dimension not in self.dimensions:
                self.createDimension(dimension, length)
        kind = {"f": "d", "S": "c"}.get(array.dtype.kind, "i")
        variable = self.createVariable(name, kind, tuple(dimensions))
        variable[:] = array
        return variable

    def put_names(self, variable: str, dimension: str, names: Sequence[str]) -> None:
        spell_all(FORMATS[".exo"], names)
        padded = np.array([name.encode() for name in names], dtype=f"S{_NAME}")
        self.put(variable, [dimension, "len_name"], padded.view("S1").reshape(-1, _NAME))

    def put_groups(self, prefix: str, dimension: str, groups: list[Group]) -> None:
        if groups:
            self.put(f"{prefix}_status", [dimension], [1] * len(groups))
            self.put(f"{prefix}_prop1", [dimension], [g.number for g in groups]).name = "ID"
            self.put_names(f"{prefix}_names", dimension, [group.name for group in groups])


def write(path: Path, tagged: Tagged, binary: bool) -> None:
    mesh, regions = tagged.mesh, tagged.of(TRIANGLE)
    with _File(path, "w", version=2) as file:
        file.title, file.version, file.api_version = "cvtmesh", np.float32(6), np.float32(6)
        file.floating_point_word_size, file.file_size = np.int32(8), np.int32(1)
        lengths = {"len_string": _NAME, "len_line": 81, "four": 4, "num_elem": len(mesh.triangles)}
        for dimension, length in {"time_step": None, **lengths}.items():
            file.createDimension(dimension, length)
        file.put("time_whole", ["time_step"], [0.0])
        file.put_names("coor_names", "num_dim", "xy")
        for axis, values in zip("xy", mesh.points.T.astype(float), strict=True):
            file.put(f"coord{axis}", ["num_nodes"], values)
        file.put_groups("eb", "num_el_blk", regions)
        for k, region in enumerate(regions, 1):
            shape, cells = (
                [f"num_el_in_blk{k}", f"num_nod_per_el{k}"],
                mesh.triangles[region.members],
            )
            file.put(f"connect{k}", shape, cells + 1).elem_type = f"TRI{3 * mesh.order}"
        _write_sets(file, tagged)
        _write_data(file, tagged)


def _write_sets(file: _File, tagged: Tagged) -> None:
    boundaries = tagged.of(EDGE)
    serials = np.argsort(np.concatenate([region.members for region in tagged.of(TRIANGLE)])) + 1
    sides = named_sides(tagged.mesh.triangles, tagged.mesh.boundaries)
    file.put_groups("ss", "num_side_sets", boundaries)
    for k, group in enumerate(boundaries, 1):
        file.put(f"elem_ss{k}", [f"num_side_ss{k}"], serials[sides[group.name] // 3])
        file.put(f"side_ss{k}", [f"num_side_ss{k}"], sides[group.name] % 3 + 1)
    node_sets = boundaries + tagged.of(POINT)
    file.put_groups("ns", "num_node_sets", node_sets)
    for k, group in enumerate(node_sets, 1):
        file.put(f"node_ns{k}", [f"num_nod_ns{k}"], np.unique(group.members) + 1)


def _write_data(file: _File, tagged: Tagged) -> None:
    if data := split_components(tagged.point_data):
        file.put_names("name_nod_var", "num_nod_var", list(data))
    for k, values in enumerate(data.values(), 1):
        file.put(f"vals_nod_var{k}", ["time_step", "num_nodes"], [values.astype(float)])
    if data := split_components(tagged.cell_data):
        file.put_names("name_elem_var", "num_elem_var", list(data))
    for k, values in enumerate(data.values(), 1):
        for block, region in enumerate(tagged.of(TRIANGLE), 1):
            shape = ["time_step", f"num_el_in_blk{block}"]
            file.put(f"vals_elem_var{k}eb{block}", shape, [values[region.members].astype(float)])


def read(path: Path) -> Contents:
    with require("netCDF4", "exodus").Dataset(path) as file:
        file.set_auto_mask(False)
        contents = Contents.of(_without_sets(meshio.exodus.read(path)))
        sizes = [len(file[f"connect{k}"]) for k, _, _ in _groups(file, "eb")]
        blocks = np.split(np.arange(len(contents.triangles)), np.cumsum(sizes)[:-1])
        for k, number, name in _groups(file, "eb"):
            contents.add(TRIANGLE, number, name, blocks[k - 1])
        for k, number, name in _groups(file, "ss"):
            sides = _sides(file, k)
            contents.add(EDGE, number, name, side_nodes(contents.triangles, sides))
        boundaries = {(number, name) for _, number, name in _groups(file, "ss")}
        for k, number, name in _groups(file, "ns"):
            if not name or (number, name) not in boundaries:
                contents.add(POINT, number, name, file[f"node_ns{k}"][:] - 1)
    return contents


def _without_sets(mesh: meshio.Mesh) -> meshio.Mesh:
    mesh.point_sets = {}  # meshio merges those that have no name.
    return mesh


def _sides(file: Any, k: int) -> Ints:
    # In three dimensions a triangle is a shell, whose first two sides are its faces.
    first = 1 if len(file.dimensions["num_dim"]) == 2 else 3
    elements, sides = file[f"elem_ss{k}"][:] - 1, file[f"side_ss{k}"][:] - first
    return np.asarray(3 * elements + sides)[sides >= 0]


def _groups(file: Any, prefix: str) -> list[tuple[int, int, str]]:
    """The position, number and name of each block, side set or node set."""
    if f"{prefix}_prop1" not in file.variables:
        return []
    numbers = file[f"{prefix}_prop1"][:].tolist()
    names = [""] * len(numbers)
    if f"{prefix}_names" in file.variables:
        names = [row.tobytes().partition(b"\0")[0].decode() for row in file[f"{prefix}_names"][:]]
    return [(k + 1, number, names[k]) for k, number in enumerate(numbers)]
