"""From a mesh to a file: check that nothing would be lost, then call the format's writer."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cvtmesh.consistency import check_arrays
from cvtmesh.errors import CvtmeshWarning, InputError, place
from cvtmesh.files import replacing
from cvtmesh.formats.meshes import catalogue
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE, Format
from cvtmesh.formats.meshes.names import assign_numbers, members_by_dimension
from cvtmesh.formats.meshes.tagged import TAG, Data, Group, Tagged

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

Given = Mapping[str, ArrayLike]
_NOUNS = {POINT: "point", EDGE: "edge", TRIANGLE: "triangle"}
_MEASURES = ("shape", "min_angle", "max_angle")


def write(
    mesh: "Mesh",
    path: str | os.PathLike[str],
    *,
    point_data: Given | None,
    cell_data: Given | None,
    binary: bool | None,
    quality: bool,
    **options: str | float | None,
) -> dict[str, int]:
    """See `Mesh.write`."""
    catalogue.check_writable(path, order=mesh.order, names=(), binary=binary, **options)
    suffix = Path(path).suffix.lower()
    kind = catalogue.FORMATS.get(suffix)
    point_data, cell_data = _named(point_data, "point_data"), _named(cell_data, "cell_data")
    if (point_data or cell_data or quality) and not (kind and "data" in kind.holds):
        raise InputError(f"{suffix} files cannot hold data arrays; use .vtu, .msh, .xdmf or .exo")
    if kind is None:
        import_module("cvtmesh.quality.plots").save(mesh, path)
        return {}
    if quality:
        report = mesh.quality()
        cell_data = {**{name: getattr(report, name) for name in _MEASURES}, **cell_data}
    tagged = tag(mesh, kind, point_data, cell_data)
    for dimension in _NOUNS.keys() - kind.overlaps:
        _refuse_overlaps(tagged, dimension, kind)
    writer = import_module(f"{__package__}.{kind.module}")
    binary = kind.binary[0] if binary is None else binary
    with replacing(path) as draft:
        writer.write(draft, tagged, binary, **catalogue.settle_options(kind, options))
        for change in _changes(tagged, kind):  # Where warnings are errors, nothing is written.
            warnings.warn(f"{Path(path).name}: {change}", CvtmeshWarning, stacklevel=3)
    return {group.name: group.number for group in tagged.groups}


def tag(mesh: "Mesh", kind: Format, point_data: Given, cell_data: Given) -> Tagged:
    """Check the mesh and its data, and number and spell its names for a format."""
    check_arrays(mesh)
    _check_groups(mesh)
    parts = members_by_dimension(mesh)
    if "points" not in kind.holds:
        parts[POINT] = {}
    spellings = catalogue.spell_all(kind, (name for named in parts.values() for name in named))
    numbers = assign_numbers(parts, mesh.numbers, one_numbering=kind.one_numbering)
    groups = [
        Group(name, spellings[name], dimension, numbers[name], named[name])
        for dimension, named in parts.items()
        for name in sorted(named, key=numbers.__getitem__)
    ]
    if "data" not in kind.holds:
        return Tagged(mesh, groups, {}, {})
    if TAG in (cell_data := {**mesh.cell_data, **cell_data}):
        raise InputError(f"the cell array {TAG!r} holds the regions' numbers; rename yours")
    return Tagged(
        mesh,
        groups,
        _checked_data({**mesh.point_data, **point_data}, len(mesh.points), "point", kind),
        _checked_data(cell_data, len(mesh.triangles), "triangle", kind),
    )


def _named(data: Given | None, option: str) -> Given:
    if data is not None and not hasattr(data, "keys"):
        raise InputError(f'{option} takes names to arrays, such as {{"u": values}}')
    return {} if data is None else dict(data)


def _check_groups(mesh: "Mesh") -> None:
    groups = mesh.regions.items(), mesh.boundaries.items(), mesh.named_points.items()
    for name, members in chain(*groups):
        if not members.size:
            raise InputError(f"the mesh has nothing in {name!r}")
    for name, edges in mesh.boundaries.items():
        if edges.shape[1] != mesh.order + 1:
            raise InputError(f"the edges of {name!r} must have {mesh.order + 1} nodes each")


def _checked_data(given: Given, rows: int, noun: str, kind: Format) -> Data:
    catalogue.spell_all(replace(kind, spell=str), given)  # Arrays keep their names, or are refused.
    return {name: _checked_array(name, given[name], rows, noun) for name in given}


def _checked_array(name: str, given: ArrayLike, rows: int, noun: str) -> NDArray[Any]:
    wanted = f"{name!r} must have real numbers for each of {rows} {noun}s"
    try:
        values = np.asarray(given)
    except ValueError as error:
        raise InputError(f"{wanted}, in rows of one length") from error
    if values.dtype.kind not in "biuf" or values.shape[:1] != (rows,) or not values.size:
        raise InputError(f"{wanted}, not {values.dtype} in the shape {values.shape}")
    if isinstance(given, np.ma.MaskedArray) and given.mask.any():
        values = np.where(given.mask, np.nan, values)
    values = values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)
    return values.reshape(rows) if values.size == rows else values.reshape(rows, -1)


def _refuse_overlaps(tagged: Tagged, dimension: int, kind: Format) -> None:
    groups, mesh = tagged.of(dimension), tagged.mesh
    if len(groups) < 2:
        return
    members = np.concatenate([group.members for group in groups])
    keys = (
        np.sort(members[:, :2]) @ np.array([len(mesh.points), 1]) if members.ndim > 1 else members
    )
    owners = np.arange(len(groups)).repeat([len(group.members) for group in groups])
    order = np.argsort(keys, kind="stable")
    twice = np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(owners[order]) != 0))
    if len(twice):
        first, second = order[twice[0] : twice[0] + 2]
        nodes = mesh.triangles[members[first]] if dimension == TRIANGLE else members[first]
        where = place(mesh.points[nodes].reshape(-1, 2).mean(axis=0))
        names = f"{groups[owners[first]].name!r} and {groups[owners[second]].name!r}"
        raise InputError(
            f"the {_NOUNS[dimension]} at {where} is in both {names}, but readers of {kind.title} "
            "files keep one name for it; remove one, or write .inp"
        )


def _changes(tagged: Tagged, kind: Format) -> list[str]:
    """What the file lacks, or says differently."""
    mesh = tagged.mesh
    present: dict[str, tuple[str, list[Any]]] = {
        "regions": ("the regions", list(mesh.regions) if len(mesh.regions) > 1 else []),
        "points": ("the points", list(mesh.named_points)),
        "periodic": ("the periodic pairs", list(mesh.periodic)),
        "data": ("the data arrays", [*mesh.point_data, *mesh.cell_data]),
    }
    changes = [
        f"{kind.title} files have no place for {what} {_some(list(map(repr, names)))}"
        for part, (what, names) in present.items()
        if names and part not in kind.holds
    ]
    if renamed := [f"{g.name!r} as {g.spelling}" for g in tagged.groups if g.name != g.spelling]:
        changes.append(f"solvers will see {_some(renamed)}")
    return changes


def _some(items: list[str], shown: int = 5) -> str:
    rest = f" and {len(items) - shown} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + rest
