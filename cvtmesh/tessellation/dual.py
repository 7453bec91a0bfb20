"""The Voronoi dual of a triangle mesh."""

from typing import TYPE_CHECKING

import numpy as np
import shapely

from cvtmesh.arrays import NONE
from cvtmesh.consistency import check_arrays
from cvtmesh.tessellation.job import Job
from cvtmesh.tessellation.plane.support import PlaneSupport
from cvtmesh.tessellation.result import Tessellation
from cvtmesh.triangulation.halfedges import find_twins

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh


def dual(mesh: "Mesh") -> Tessellation:
    """The cells of the triangles' corners, in the order of `mesh.points`, cut to the mesh."""
    check_arrays(mesh)
    sites = np.array(mesh.points[np.unique(mesh.triangles[:, :3])], float)
    geometry = _covered_area(mesh)
    support = PlaneSupport(geometry, 1.0, len(sites))
    return Job(geometry, mesh.crs, support, len(sites), sites).at_rest(support.frame.inward(sites))


def _covered_area(mesh: "Mesh") -> shapely.Geometry:
    corners = mesh.triangles[:, :3]
    edges = np.c_[corners.ravel(), np.roll(corners, -1, axis=1).ravel()]
    rim = np.flatnonzero(find_twins(corners, len(mesh.points)) == NONE)
    # The rim encloses holes too, and a crack can divide the rest, so keep what holds a triangle.
    noded = shapely.union_all(shapely.linestrings(mesh.points[edges[rim]]))
    faces = shapely.get_parts(shapely.polygonize([noded]))
    marks = shapely.points(mesh.points[corners[rim // 3]].mean(axis=1))
    filled, _ = shapely.STRtree(marks).query(faces, "contains")
    return shapely.union_all(faces[np.unique(filled)])
