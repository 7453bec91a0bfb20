"""A mesh as meshio's and scikit-fem's objects."""

from typing import TYPE_CHECKING, Any

import meshio
import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.errors import InputError, require
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE, Format
from cvtmesh.formats.meshes.tagged import Tagged
from cvtmesh.formats.meshes.writing import tag
from cvtmesh.sides import named_sides

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

_MESHIO = Format("meshio", "", holds=frozenset({"regions", "points", "data"}), one_numbering=True)


def to_meshio(mesh: "Mesh") -> meshio.Mesh:
    """See `Mesh.to_meshio`."""
    tagged = tag(mesh, _MESHIO, {}, {})
    result = gmsh_mesh(tagged)
    for index, block in enumerate(tagged.blocks):
        start = 0
        for group in tagged.of(block.dimension):
            run = np.arange(start, start := start + len(group.members))
            sets = result.cell_sets[group.name] = [run[:0]] * len(tagged.blocks)
            sets[index] = group.members if block.dimension == TRIANGLE else run
    result.point_sets = {group.name: group.members for group in tagged.of(POINT)}
    return result


def gmsh_mesh(tagged: Tagged) -> meshio.Mesh:
    """With the arrays that meshio's Gmsh writer looks for."""
    result = tagged.to_meshio("gmsh:physical", "gmsh:geometrical")
    result.field_data = {g.spelling: np.array([g.number, g.dimension]) for g in tagged.groups}
    result.gmsh_periodic = periodic_links(tagged) or None
    return result


def periodic_links(tagged: Tagged) -> list[tuple[int, tuple[int, int], Floats, Ints]]:
    """As Gmsh lists them: the image before its source, and the map from source to image."""
    numbers = {group.name: group.number for group in tagged.of(EDGE)}
    links = []
    for (source, image), pairs in tagged.mesh.periodic.items():
        if not numbers.keys() >= {source, image}:
            raise InputError(f"the periodic pair {source!r}, {image!r} must name two boundaries")
        affine = _rigid_map(*tagged.mesh.points[pairs.T])
        links.append((EDGE, (numbers[image], numbers[source]), affine.ravel(), pairs[:, ::-1]))
    return links


def _rigid_map(source: Floats, image: Floats) -> Floats:
    """The 4 × 4 rotation and shift that best takes one set of points to the other."""
    a, b = source @ np.array([1, 1j]), image @ np.array([1, 1j])
    turn = np.exp(1j * np.angle(np.vdot(a - a.mean(), b - b.mean())))
    shift = np.mean(b - turn * a)
    matrix = np.eye(4)
    matrix[:2] = [turn.real, -turn.imag, 0, shift.real], [turn.imag, turn.real, 0, shift.imag]
    return matrix


def to_skfem(mesh: "Mesh") -> Any:
    """See `Mesh.to_skfem`."""
    skfem = require("skfem", "skfem")
    oriented = require("skfem.generic_utils", "skfem").OrientedBoundary
    kind = skfem.MeshTri1 if mesh.order == 1 else skfem.MeshTri2
    result = kind(mesh.points.T.copy(), mesh.triangles.T.copy())
    boundaries = {}
    for name, sides in named_sides(mesh.triangles, mesh.boundaries).items():
        hosts = sides // 3
        # scikit-fem may sort a triangle's corners. Its facet k lies opposite its corner k + 2.
        corners = mesh.triangles[hosts, :3]
        apex = mesh.triangles[hosts, (sides + 2) % 3]
        rank = (corners < apex[:, None]).sum(axis=1) if result.sort_t else sides + 2
        facets = result.t2f[(rank + 1) % 3, hosts]
        is_second = (result.f2t[0, facets] != hosts).astype(int)
        boundaries[name] = oriented(facets, is_second)
    return result.with_boundaries(boundaries).with_subdomains(dict(mesh.regions))
