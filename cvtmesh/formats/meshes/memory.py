"""A mesh as meshio's and scikit-fem's objects."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any

import meshio
import numpy as np

from cvtmesh.errors import require
from cvtmesh.formats.meshes.catalogue import POINT, TRIANGLE, Format
from cvtmesh.formats.meshes.msh import gmsh_mesh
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
    return deepcopy(result)  # Callers scale and shift meshio's arrays in place.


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
