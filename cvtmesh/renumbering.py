"""A numbering that gives a mesh's matrices a small bandwidth."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from cvtmesh.consistency import check_arrays, check_data

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh


def renumbered(mesh: "Mesh") -> "Mesh":
    """See `Mesh.renumbered`."""
    check_arrays(mesh)
    check_data(mesh)
    count, width = mesh.triangles.shape
    entries = (
        np.ones(count * width, dtype=bool),
        mesh.triangles.ravel(),
        np.arange(count + 1) * width,
    )
    incidence = csr_array(entries, shape=(count, len(mesh.points)))
    old_points = reverse_cuthill_mckee((incidence.T @ incidence).tocsr(), symmetric_mode=True)
    new_point = np.argsort(old_points)
    triangles = new_point[mesh.triangles]
    old_triangles = np.argsort(triangles.min(axis=1), kind="stable")
    new_triangle = np.argsort(old_triangles)
    return replace(
        mesh,
        points=mesh.points[old_points],
        triangles=triangles[old_triangles],
        regions={name: np.sort(new_triangle[old]) for name, old in mesh.regions.items()},
        boundaries={name: new_point[old] for name, old in mesh.boundaries.items()},
        named_points={name: new_point[old] for name, old in mesh.named_points.items()},
        periodic={names: new_point[old] for names, old in mesh.periodic.items()},
        point_data={name: np.asarray(data)[old_points] for name, data in mesh.point_data.items()},
        cell_data={name: np.asarray(data)[old_triangles] for name, data in mesh.cell_data.items()},
        sizes=None if mesh.sizes is None else mesh.sizes[old_points],
    )
