"""Exodus II: a block for each region, a side set and a node set for each boundary.

meshio has no block names or side sets, and writes no cell data, so the variables are handled here.
"""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.io import netcdf_file

from cvtmesh.errors import require
from cvtmesh.formats.meshes.catalogue import EDGE, FORMATS, POINT, TRIANGLE, spell_all
from cvtmesh.formats.meshes.contents import Contents, join, refuse_cells
from cvtmesh.formats.meshes.tagged import Data, Group, Tagged, split_components
from cvtmesh.sides import named_sides, side_nodes

_NAME = 33  # Bytes, with the closing zero.


class _Dimensions(list[str]):
    """SciPy looks up each variable's dimensions in a list, and there are two for every block."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}

    def append(self, name: str) -> None:
        self.positions[name] = len(self)
        super().append(name)

    def index(self, name: str, *_: Any) -> int:
        return self.positions[name]


class _File(netcdf_file):  # type: ignore[misc]
    def __init__(self, path: Path) -> None:
        super().__init__(path, "w", version=2)
        self.__dict__["_dims"] = _Dimensions()  # An assignment would become a file attribute.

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
    with _File(path) as file:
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
    arrays, types = _variables(path)
    axes = [arrays[name] for name in ("coordx", "coordy", "coordz") if name in arrays]
    points = np.transpose(axes or arrays["coord"])
    blocks = {k: arrays[f"connect{k}"] - 1 for k, _, _ in _groups(arrays, "eb") if k in types}
    for kind in types.values():
        if not kind.upper().startswith("TRI"):
            refuse_cells(kind)
    contents = Contents(points, join(list(blocks.values())))
    start = 0
    for k, number, name in _groups(arrays, "eb"):
        run = np.arange(start, start := start + len(blocks.get(k, ())))
        contents.add(TRIANGLE, number, name, run)
    _read_sets(contents, arrays)
    for k, name in enumerate(_names(arrays, "name_nod_var"), 1):  # The first time step.
        together = arrays.get("vals_nod_var")
        values = arrays[f"vals_nod_var{k}"][0] if together is None else together[0, k - 1]
        contents.point_data[name] = values
    for k, name in enumerate(_names(arrays, "name_elem_var"), 1):
        absent = {block: np.full((1, len(cells)), np.nan) for block, cells in blocks.items()}
        runs = [arrays.get(f"vals_elem_var{k}eb{block}", absent[block])[0] for block in blocks]
        contents.cell_data[name] = np.concatenate(runs)
    return contents


def _read_sets(contents: Contents, arrays: Data) -> None:
    # In three dimensions a triangle is a shell, whose first two sides are its faces.
    first = 1 if contents.points.shape[1] == 2 else 3
    for k, number, name in _groups(arrays, "ss"):
        elements, sides = arrays[f"elem_ss{k}"] - 1, arrays[f"side_ss{k}"] - first
        edges = side_nodes(contents.triangles, (3 * elements + sides)[sides >= 0])
        contents.add(EDGE, number, name, edges)
    for k, number, name in _groups(arrays, "ns"):
        if name != contents.names.get((EDGE, number)):
            contents.add(POINT, number, name, arrays[f"node_ns{k}"] - 1)


def _variables(path: Path) -> tuple[Data, dict[int, str]]:
    """All the arrays, and each block's type of element."""
    with path.open("rb") as file:
        is_classic = file.read(4) in (b"CDF\1", b"CDF\2")
    opener = (
        partial(netcdf_file, mmap=False) if is_classic else require("netCDF4", "exodus").Dataset
    )
    with opener(path) as file:
        variables = file.variables.items()
        types = {int(n[7:]): v.elem_type for n, v in variables if n.startswith("connect")}
        arrays = {name: np.ma.getdata(variable[...]) for name, variable in variables}
    return arrays, {k: np.array(kind).astype(str).item() for k, kind in types.items()}


def _names(arrays: Data, variable: str) -> list[str]:
    return [row.tobytes().partition(b"\0")[0].decode() for row in arrays.get(variable, ())]


def _groups(arrays: Data, prefix: str) -> list[tuple[int, int, str]]:
    """The position, number and name of each block, side set or node set."""
    numbers = map(int, arrays.get(f"{prefix}_prop1", ()))
    pairs = zip_longest(numbers, _names(arrays, f"{prefix}_names"), fillvalue="")
    return [(k, int(number), name) for k, (number, name) in enumerate(pairs, 1)]
