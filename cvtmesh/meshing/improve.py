"""Relax and polish a mesh that was made elsewhere."""

from dataclasses import replace

import numpy as np

from cvtmesh.arrays import Bools, Ints
from cvtmesh.checks import whole_number
from cvtmesh.consistency import check_arrays, check_data
from cvtmesh.cvt.field import UNIT_AREA, SizeField
from cvtmesh.cvt.labelled import FREE, Labelled
from cvtmesh.cvt.relax import relax
from cvtmesh.errors import InputError
from cvtmesh.geometry.plane import to_complex, to_xy
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.adopt import Adopted, adopt
from cvtmesh.meshing.polish import polished, surveyed
from cvtmesh.meshing.smoothing import LEAST_GAIN, smooth
from cvtmesh.meshing.transfer import moved, rebuilt
from cvtmesh.quality.report import Report
from cvtmesh.sides import named_sides
from cvtmesh.triangulation.edits import flip_pass

_BLURS = 4  # Passes that take the noise out of a mesh's own sizes.
_FROZEN_SWEEPS = 60
_TRIES = 3  # Of each method, before the next and gentler one.
_SHAKE = 0.3  # Of a triangle's least height. Its corners cannot fold it by moving under half.
_AMPLE_ANGLE = 40  # A grid's 45° may give way this far, for the sake of its right angles.
_ROUNDING = 1 - 1e-9


def improve(
    mesh: Mesh, *, freeze_boundary: bool = False, freeze_connectivity: bool = False, seed: int = 0
) -> Mesh:
    """A better mesh with the same outline, interfaces, names, local sizes and data.

    Its worst triangle is never worse than the given mesh's.

    Args:
        freeze_boundary: Keep every node and edge of the outline, interfaces and named lines.
        freeze_connectivity: Only move points. Their numbers and the triangles stay as they are.
        seed: Seeds the random choices.
    """
    whole_number(seed, "seed", 0)
    before = _checked(mesh)
    mesh = before.mesh
    for method in (_smooth,) if freeze_connectivity else (_relax, _polish, _smooth):
        held = np.zeros(len(mesh.points), bool)
        for _ in range(_TRIES):
            improved, sources = method(before, adopt(mesh, held, freeze_boundary), seed)
            after = improved.quality()
            if not (worse := _setbacks(before, after)).any():
                if _gains(before, after):
                    return improved
                break
            held |= _two_rings(mesh, sources[worse])  # Try again, and leave those places alone.
    return mesh


def _checked(mesh: Mesh) -> Report:
    """The report of the mesh, once that is anticlockwise and in the kernels' number types."""
    check_arrays(mesh)
    check_data(mesh)
    mesh = replace(
        mesh,
        points=np.array(mesh.points, np.float64),
        triangles=np.array(mesh.triangles, np.int64),
        point_data=_arrays(mesh.point_data),
        cell_data=_arrays(mesh.cell_data),
    )
    report = mesh.quality()
    if report.clockwise:
        turned = mesh.triangles[:, [0, 2, 1, 5, 4, 3][: 3 * mesh.order]]
        report = replace(mesh, triangles=turned).quality()
    named_sides(mesh.triangles, mesh.boundaries)
    for defect in report.defects:
        if defect.kind not in ("unused_points", "duplicate_points"):  # The latter may be a crack.
            raise InputError(f"cannot improve a mesh that has {defect}; mend it, or mesh it again")
    return report


def _arrays(data: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    for name, values in data.items():
        if np.asarray(values).dtype == object:
            raise InputError(f"cannot carry {name!r} across, since it is neither numbers nor text")
    return {name: np.asarray(values) for name, values in data.items()}


# Each method returns its mesh, and for each of its triangles the old ones near it.


def _relax(before: Report, adopted: Adopted, seed: int) -> tuple[Mesh, Ints]:
    state, field = adopted.state, _own_sizes(adopted.state)
    _shake(state, abs(before.max_angle[adopted.triangles] - 90) < 1e-3, seed)
    _make_delaunay(state)
    convergence = relax(state, field)
    mesh, sources = _finished(before.mesh, adopted, field, seed)
    return replace(mesh, convergence=convergence), sources


def _polish(before: Report, adopted: Adopted, seed: int) -> tuple[Mesh, Ints]:
    field = _own_sizes(adopted.state)
    _make_delaunay(adopted.state)
    return _finished(before.mesh, adopted, field, seed)


def _smooth(before: Report, adopted: Adopted, seed: int) -> tuple[Mesh, Ints]:
    # The connectivity keeps the sizes, so a limit on lengths would only get in the way.
    state, field = adopted.state, _own_sizes(adopted.state, scale=10)
    sites, ceiling = to_complex(state.mesh.sites), surveyed(state)[1]
    awake = np.ones(len(sites), bool)
    for _ in range(_FROZEN_SWEEPS):
        smooth(state, field, awake, 1, ceiling, LEAST_GAIN / 10, delaunay=False)
        if not awake.any():
            break
        sites, earlier = to_complex(state.mesh.sites), sites
        awake |= sites != earlier  # A site far from its place needs more than one step.
    return moved(before.mesh, adopted, field.background), np.arange(len(before.shape))


def _finished(old: Mesh, adopted: Adopted, field: SizeField, seed: int) -> tuple[Mesh, Ints]:
    state = polished(adopted.state, field, seed)
    sources = adopted.triangles[state.sites.hint[state.mesh.triangles]]
    return rebuilt(old, adopted, state, field.background), sources


def _make_delaunay(state: Labelled) -> None:
    while flip_pass(state.mesh):
        pass


def _own_sizes(state: Labelled, scale: float = 1) -> SizeField:
    """A copy of the triangulation, with the size of the triangles around each site."""
    mesh = state.mesh
    corners, count = mesh.triangles.ravel(), len(mesh.sites)
    a, b, c = to_complex(mesh.sites)[mesh.triangles].T
    areas, fans = ((b - a).conj() * (c - a)).imag / 2, np.bincount(corners, minlength=count)
    logs = np.log(np.bincount(corners, areas.repeat(3), count) / fans / UNIT_AREA) / 2
    for _ in range(_BLURS):
        logs = np.bincount(corners, logs[mesh.triangles].sum(1).repeat(3), count) / (3 * fans)
    sizes = scale * np.exp(logs)
    state.sites.size[:], state.sites.hint[:] = sizes, mesh.leaving // 3
    return SizeField(mesh.with_room(0), sizes)


def _shake(state: Labelled, right_angled: Bools, seed: int) -> None:
    """A square grid is a saddle of Lloyd's energy, which its sites leave only if pushed."""
    sites, triangles = state.mesh.sites, state.mesh.triangles
    shaken = np.zeros(len(sites), bool)
    shaken[triangles[right_angled]] = True
    shaken &= state.sites.chain[: len(sites)] == FREE
    around = triangles[shaken[triangles].any(1)]
    edges = np.diff(to_complex(sites)[around[:, [0, 1, 2, 0]]])
    heights = (edges[:, 0].conj() * edges[:, 1]).imag / abs(edges).max(1)
    room = np.full(len(sites), np.inf)
    np.minimum.at(room, around.ravel(), heights.repeat(3))
    turns = np.random.default_rng(seed).random(np.count_nonzero(shaken))
    sites[shaken] += to_xy(_SHAKE * room[shaken] * np.exp(2j * np.pi * turns))


def _setbacks(before: Report, after: Report) -> Bools:
    """New triangles that are worse than the old mesh's worst, by shape or by smallest angle.

    A sharp corner's triangles must not license poor ones elsewhere, so they are judged apart.
    """

    def below_worst(among: Bools) -> Bools:
        return (
            (after.shape < _ROUNDING * before.shape.min(where=among, initial=1))
            | (after.score < _ROUNDING * before.score.min(where=among, initial=1))
            | (
                after.min_angle
                < _ROUNDING * before.min_angle.min(where=among, initial=_AMPLE_ANGLE)
            )
        )

    worse = below_worst(~before.forced)
    if worse.any():
        worse &= ~after.forced | below_worst(np.ones_like(before.forced))
    return worse


def _gains(before: Report, after: Report) -> bool:
    """Whether the mean has held its ground, or else the worst triangle has paid for it."""
    holds = after.shape.mean() >= _ROUNDING * before.shape.mean()
    return bool(holds or _ROUNDING * after.score.min() > before.score.min())


def _two_rings(mesh: Mesh, triangles: Ints) -> Bools:
    """The corners of these triangles, and their neighbours."""
    corners, near = mesh.triangles[:, :3], np.zeros(len(mesh.points), bool)
    near[corners[triangles]] = True
    near[corners[near[corners].any(1)]] = True
    return near
