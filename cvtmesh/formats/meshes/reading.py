"""From a file to a mesh's fields: call the format's reader, then check and name what it found."""

import os
import warnings
from importlib import import_module
from typing import Any

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import CvtmeshError, CvtmeshWarning, InputError
from cvtmesh.files import as_path
from cvtmesh.formats.meshes.catalogue import EDGE, FORMATS, POINT, TRIANGLE
from cvtmesh.formats.meshes.contents import Contents, Key
from cvtmesh.formats.meshes.names import in_no_region, unused_name
from cvtmesh.formats.meshes.tagged import Data
from cvtmesh.sides import either_side, side_nodes, side_vectors

_KINDS = {TRIANGLE: "region", EDGE: "boundary", POINT: "point"}


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The arguments of a `Mesh`. See `read_mesh`."""
    path = as_path(path)
    kind = FORMATS.get(path.suffix.lower())
    reader = import_module(f"{__package__}.{kind.module if kind else 'general'}")
    try:
        if not path.is_file():
            raise InputError("there is no such file")
        with np.errstate(all="ignore"):
            fields = _fields(found := reader.read(path))
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except CvtmeshError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # A parser can fail in any way on a damaged file.
        reason = " ".join(f"{type(error).__name__} {error}".split())[:200]
        damage = f"it is damaged, or not a {path.suffix} mesh ({reason})"
        raise InputError(f"cannot read {path}: {damage}") from error
    for note in found.notes:
        warnings.warn(f"{path.name}: {note}", CvtmeshWarning, stacklevel=3)
    return fields


def _fields(found: Contents) -> dict[str, Any]:
    if not len(found.triangles):
        raise InputError("it has no triangles")
    if found.triangles.shape[1] not in (3, 6):
        raise InputError("its triangles have neither 3 nor 6 nodes")
    triangles = _indices(found.triangles, len(found.points))
    points = _in_plane(np.array(found.points, dtype=np.float64), triangles, found.notes)
    triangles = _anticlockwise(points, triangles)
    groups = {
        key: _indices(members, len(triangles if key[0] == TRIANGLE else points))
        for key, members in found.groups.items()
        if len(members)
    }
    regions = (members for key, members in groups.items() if key[0] == TRIANGLE)
    if len(rest := in_no_region(regions, len(triangles))):
        groups[TRIANGLE, ""] = rest
    names = _name(groups, found.names, found.notes)
    parts = {d: {names[key]: groups[key] for key in names if key[0] == d} for d in _KINDS}
    numbers = {key: key[1] for key in names if isinstance(key[1], int)} | found.numbers
    boundaries = _as_sides(triangles, parts[EDGE])
    return {
        "points": points,
        "triangles": triangles,
        "regions": {name: _ascending(members) for name, members in parts[TRIANGLE].items()},
        "boundaries": boundaries,
        "named_points": parts[POINT],
        "periodic": _periodic(found, names, boundaries, triangles),
        "point_data": _arrays(found.point_data, len(points)),
        "cell_data": _arrays(found.cell_data, len(triangles)),
        "numbers": {names[key]: n for key, n in numbers.items() if key in names and 0 < n < 2**31},
    }


def _indices(given: Ints, limit: int) -> Ints:
    indices = np.array(given, dtype=np.intp)
    if indices.min() < 0 or indices.max() >= limit:
        raise InputError("it refers to a point or a cell that it lacks")
    return indices


def _ascending(indices: Ints) -> Ints:
    """Each index once. `np.unique` would hash them, though they mostly come in order."""
    indices = np.sort(indices)
    return indices[np.diff(indices, prepend=NONE) > 0]


def _arrays(data: Data, rows: int) -> Data:
    for name, values in data.items():
        if len(values) != rows:
            raise InputError(f"its array {name!r} has {len(values)} rows instead of {rows}")
    return {name: np.array(a, dtype=a.dtype.newbyteorder("=")) for name, a in data.items()}


def _in_plane(points: Floats, triangles: Ints, notes: list[str]) -> Floats:
    if not np.isfinite(points).all():
        raise InputError("it has a coordinate that is not a finite number")
    if points.shape[1] == 2:
        return points
    used = points[np.bincount(triangles.ravel(), minlength=len(points)) > 0]
    extents = np.ptp(used, axis=0)
    rounding = 1e-9 * extents.max()
    if not len(flat := np.flatnonzero(extents <= rounding)):
        spread = f"z runs from {used[:, 2].min():.6g} to {used[:, 2].max():.6g}"
        raise InputError(f"it is a curved or tilted surface, not a planar mesh: {spread}")
    axis, level = flat[-1], used[0, flat[-1]]
    if axis != 2 or abs(level) > rounding:
        kept = " and ".join("xyz".replace("xyz"[axis], ""))
        notes.append(f"it lies in the plane {'xyz'[axis]} = {level:.10g}; only {kept} are kept")
    return np.delete(points, axis, axis=1)


def _anticlockwise(points: Floats, triangles: Ints) -> Ints:
    """Turn over a mesh that is clockwise throughout. Any other keeps its faults, to be reported."""
    (ax, bx, _), (ay, by, _) = side_vectors(points, triangles).T
    areas = ax * by - ay * bx
    if (areas > 0).any() or not (areas < 0).any():
        return triangles
    return np.ascontiguousarray(triangles[:, [0, 2, 1, 5, 4, 3][: triangles.shape[1]]])


def _name(groups: dict[Key, Ints], given: dict[Key, str], notes: list[str]) -> dict[Key, str]:
    """A distinct name for each group. Those that the file names choose first."""
    names: dict[Key, str] = {}
    taken: set[str] = set()
    for key in sorted(groups, key=lambda key: (key not in given, not key[1], -key[0])):
        dimension, label = key
        default = f"{_KINDS[dimension]}_{label}" if isinstance(label, int) else label or "domain"
        wanted = given.get(key) or default
        names[key] = unused_name(wanted, taken)
        taken.add(names[key])
        if names[key] != wanted and label:
            notes.append(
                f"{wanted!r} names two things, so the {_KINDS[dimension]} is {names[key]!r}"
            )
    return names


def _as_sides(triangles: Ints, boundaries: dict[str, Ints]) -> dict[str, Ints]:
    """Give edges the mesh's order, and turn those of the outline to have the mesh on the left."""
    if not boundaries:
        return {}
    edges = np.concatenate([edges[:, :2] for edges in boundaries.values()])
    sides = either_side(triangles, edges)
    result = side_nodes(triangles, sides)
    if triangles.shape[1] == 3:
        result[sides == NONE] = edges[sides == NONE]
    elif (sides == NONE).any():
        raise InputError("it has an edge that is no side of a triangle")
    stops = np.cumsum([len(edges) for edges in boundaries.values()])
    return dict(zip(boundaries, np.split(result, stops[:-1]), strict=True))


def _periodic(
    found: Contents, names: dict[Key, str], boundaries: dict[str, Ints], triangles: Ints
) -> dict[tuple[str, str], Ints]:
    """The pairs that lie on their boundaries. Gmsh can renumber the nodes and leave stale pairs."""
    periodic = {}
    for (a, b), pairs in found.periodic.items():
        if a not in names or b not in names:
            found.notes.append("periodic pairs that are on no boundary are dropped")
            continue
        source, image = boundaries[names[a]], boundaries[names[b]]
        if np.isin(pairs[:, 0], source).all() and np.isin(pairs[:, 1], image).all():
            periodic[names[a], names[b]] = _with_middles(pairs, source, triangles)
        else:
            found.notes.append(
                f"the periodic pairs of {names[a]!r} and {names[b]!r} are stale, so are dropped; "
                "Gmsh keeps those of MSH 2 only with Mesh.IgnorePeriodicity = 0"
            )
    return periodic


def _with_middles(pairs: Ints, source: Ints, triangles: Ints) -> Ints:
    """Periodic pairs with the mid-side nodes of the source's edges, which Gmsh leaves out."""
    if triangles.shape[1] == 3:
        return pairs
    image = dict(pairs.tolist())
    lacking = [
        (a, b, m) for a, b, m in source.tolist() if a in image and b in image and m not in image
    ]
    if not lacking:
        return pairs
    sides = either_side(triangles, np.array([(image[a], image[b]) for a, b, _ in lacking]))
    middles = np.column_stack([np.array(lacking)[:, 2], side_nodes(triangles, sides)[:, 2]])
    return np.vstack([pairs, middles[sides != NONE]])
