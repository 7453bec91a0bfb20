"""cvtmesh and its peers behind one interface: `MESHERS[name](case)` gives a `Meshed`.

The clock covers all of cvtmesh's work, from shapely polygons to the mesh. For a peer it covers
the meshing call alone, and not the building of its model or the fetching of its arrays.
"""

import resource
import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np
import shapely

from benchmarks.cases import EQUILATERAL, Case
from cvtmesh.arrays import Floats, Ints


@dataclass(frozen=True)
class Meshed:
    points: Floats  # (n, 2), all in use.
    triangles: Ints  # (m, 3), anticlockwise.
    seconds: float
    megabytes: float  # The process's peak when meshing ended.
    stages: dict[str, float]  # Seconds, for a mesher that reports them.


class Stopwatch:
    """Runs from its making until `stop`, and shares the time among stages."""

    def __init__(self, stage: str = "meshing") -> None:
        self.stages: dict[str, float] = {}
        self._stage, self._since = stage, perf_counter()

    def enter(self, stage: str, fraction: float = 0.0) -> None:
        now = perf_counter()
        self.stages[self._stage] = self.stages.get(self._stage, 0.0) + now - self._since
        self._stage, self._since = stage, now

    def stop(self) -> tuple[float, float, dict[str, float]]:
        self.enter("stopped")
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
        return sum(self.stages.values()), peak, self.stages


class Outline(NamedTuple):
    """A case's polygons as the peers take them, with each vertex and edge given once."""

    vertices: Floats
    edges: Ints
    faces: list[list[Ints]]  # Each face's rings: edges from 1, negative where run backwards.

    @classmethod
    def of(cls, case: Case) -> "Outline":
        polygons = shapely.orient_polygons(shapely.get_parts(list(case.regions.values())))
        rings, face_of_ring = shapely.get_rings(polygons, return_index=True)
        coordinates, ring = shapely.get_coordinates(rings, return_index=True)
        vertices, vertex = np.unique(coordinates, axis=0, return_inverse=True)
        within = ring[:-1] == ring[1:]
        steps = np.column_stack([vertex[:-1], vertex[1:]])[within]
        edges, edge = np.unique(np.sort(steps), axis=0, return_inverse=True)
        signed = (edge + 1) * np.sign(steps[:, 1] - steps[:, 0])
        loops = np.split(signed, np.cumsum(np.bincount(ring[1:][within]))[:-1])
        faces: list[list[Ints]] = [[] for _ in polygons]
        for face, loop in zip(face_of_ring, loops, strict=True):
            faces[face].append(loop)
        return cls(vertices, edges, faces)


def _compact(points: Floats, triangles: Ints) -> tuple[Floats, Ints]:
    used = np.bincount(triangles.ravel(), minlength=len(points)) > 0
    points, triangles = points[used, :2], (np.cumsum(used) - 1)[triangles]
    a, b, c = (points[:, 0] + 1j * points[:, 1])[triangles.T]
    backwards = (np.conj(b - a) * (c - a)).imag < 0
    return points, np.where(backwards[:, None], triangles[:, ::-1], triangles)


def with_cvtmesh(case: Case) -> Meshed:
    import cvtmesh as cm

    size = case.size if case.focus is None else case.size_at
    watch = Stopwatch("geometry")
    mesh = cm.generate(cm.Domain(case.regions), size=size, progress=watch.enter)
    return Meshed(mesh.points, mesh.triangles, *watch.stop())


def with_gmsh(case: Case) -> Meshed:
    """Gmsh's default algorithm, free to use every core."""
    import gmsh

    outline = Outline.of(case)
    options = {"General.Terminal": 0, "General.NumThreads": 0, "Mesh.MeshSizeMax": case.size}
    if case.focus is not None:  # As the manual advises when a field sets the size.
        options |= {"Mesh.MeshSizeExtendFromBoundary": 0, "Mesh.MeshSizeFromPoints": 0}
    gmsh.initialize(readConfigFiles=False)
    try:
        for option, value in options.items():
            gmsh.option.setNumber(option, value)
        _describe_to_gmsh(gmsh.model, outline, case)
        watch = Stopwatch()
        gmsh.model.mesh.generate(2)
        cost = watch.stop()
        tags, coordinates, _ = gmsh.model.mesh.getNodes()
        corners = gmsh.model.mesh.getElementsByType(2)[1]
    finally:
        gmsh.finalize()
    row = np.zeros(int(tags.max()) + 1, dtype=np.int64)
    row[tags] = np.arange(len(tags))
    return Meshed(*_compact(coordinates.reshape(-1, 3), row[corners].reshape(-1, 3)), *cost)


def _describe_to_gmsh(model, outline: Outline, case: Case) -> None:
    for tag, (x, y) in enumerate(outline.vertices.tolist(), 1):
        model.geo.addPoint(x, y, 0, tag=tag)
    for tag, (start, end) in enumerate((outline.edges + 1).tolist(), 1):
        model.geo.addLine(start, end, tag=tag)
    for face in outline.faces:
        model.geo.addPlaneSurface([model.geo.addCurveLoop(loop.tolist()) for loop in face])
    model.geo.synchronize()
    if case.focus is not None:
        distance = "Sqrt((x - {:.15f})^2 + (y - {:.15f})^2)".format(*case.focus)
        tag = model.mesh.field.add("MathEval")
        model.mesh.field.setString(tag, "F", f"{case.finest:.15f}+{case.growth:.15f}*{distance}")
        model.mesh.field.setAsBackgroundMesh(tag)


def with_netgen(case: Case) -> Meshed:
    """Netgen with its default optimisation."""
    from netgen.geom2d import SplineGeometry
    from netgen.meshing import MeshingParameters

    outline = Outline.of(case)
    sides = np.zeros_like(outline.edges)
    for number, face in enumerate(outline.faces, 1):
        signed = np.concatenate(face)
        sides[abs(signed) - 1, (signed < 0).astype(int)] = number
    model = SplineGeometry()
    for vertex in outline.vertices.tolist():
        model.AppendPoint(*vertex)
    for ends, (left, right) in zip(outline.edges.tolist(), sides.tolist(), strict=True):
        model.Append(["line", *ends], leftdomain=left, rightdomain=right)
    parameters = MeshingParameters(maxh=case.size)
    if case.focus is not None:  # Netgen takes no function, only sizes at points.
        probes = with_triangle(case).points
        for (x, y), size in zip(probes.tolist(), case.size_at(probes).tolist(), strict=True):
            parameters.RestrictH(x=x, y=y, z=0, h=size)
    watch = Stopwatch()
    mesh = model.GenerateMesh(mp=parameters)
    cost = watch.stop()
    corners = mesh.Elements2D().NumPy()["nodes"][:, :3]
    return Meshed(*_compact(np.array(mesh.Coordinates()), corners - 1), *cost)


def with_triangle(case: Case) -> Meshed:
    """Triangle with a least angle of 30°, refined until nearly every area is within its limit."""
    import triangle

    outline = Outline.of(case)
    solid = shapely.union_all(list(case.regions.values()))
    holes = [shapely.Polygon(r) - solid for p in shapely.get_parts(solid) for r in p.interiors]
    mesh = {"vertices": outline.vertices, "segments": outline.edges}
    if holes:
        mesh["holes"] = shapely.get_coordinates(shapely.point_on_surface(holes))
    limit = 1.55 * EQUILATERAL  # Triangle's mean area is about two thirds of the limit.
    watch = Stopwatch()
    mesh = triangle.triangulate(mesh, f"pq30a{limit * case.size**2:.24f}")
    while case.focus is not None:
        count = len(mesh["triangles"])
        centres = mesh["vertices"][mesh["triangles"]].mean(axis=1)
        limits = limit * case.size_at(centres) ** 2
        mesh = triangle.triangulate({**mesh, "triangle_max_area": limits}, "prq30a")
        if len(mesh["triangles"]) < 1.01 * count:
            break
    cost = watch.stop()
    return Meshed(*_compact(mesh["vertices"], mesh["triangles"]), *cost)


MESHERS: dict[str, Callable[[Case], Meshed]] = {
    "cvtmesh": with_cvtmesh,
    "gmsh": with_gmsh,
    "netgen": with_netgen,
    "triangle": with_triangle,
}
