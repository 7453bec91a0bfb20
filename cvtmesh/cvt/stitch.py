"""Join a lattice to the band of triangles around it."""

import numpy as np

from cvtmesh.arrays import NONE, Ints
from cvtmesh.cvt.labelled import FREE, Labelled, put_site
from cvtmesh.cvt.lattice import Lattice
from cvtmesh.jit import kernel
from cvtmesh.triangulation.halfedges import SITES, TRIANGLES
from cvtmesh.triangulation.planar import row


def stitched(band: Labelled, lattice: Lattice, first_rim_site: int) -> Labelled:
    """One triangulation of both, without the walls between them.

    The band has the lattice's rim sites from `first_rim_site` on, and its rim edges as walls that
    are numbered after the chains.
    """
    numbers = np.full(len(lattice.points), NONE, np.int32)
    numbers[lattice.rim_sites] = first_rim_site + np.arange(len(lattice.rim_sites))
    whole = band.with_room(len(lattice.points) + len(band.mesh.sites) // 4 + 64, spare=0)
    _append(whole, lattice, numbers)
    return whole


@kernel
def _append(state: Labelled, lattice: Lattice, numbers: Ints) -> None:
    mesh, sites, chains = state.mesh, state.sites, len(state.chains.whole)
    for node in range(len(numbers)):
        if numbers[node] == NONE:
            site = numbers[node] = mesh.counts[SITES]
            mesh.counts[SITES] += 1
            put_site(state, site, row(lattice.points, node), 0.0)
            sites.chain[site] = FREE
            sites.size[site], sites.hint[site] = lattice.size, lattice.hints[node]
    first = mesh.counts[TRIANGLES]
    for triangle in range(len(lattice.triangles)):
        mesh.region[first + triangle] = lattice.regions[
            lattice.hints[lattice.triangles[triangle, 0]]
        ]
        for corner in range(3):
            edge = 3 * (first + triangle) + corner
            site = numbers[lattice.triangles[triangle, corner]]
            mesh.origin[edge], mesh.leaving[site], mesh.wall[edge] = site, edge, NONE
            mesh.twin[edge] = 3 * first + lattice.twin[3 * triangle + corner]
    mesh.counts[TRIANGLES] += len(lattice.triangles)
    for edge in range(3 * first):
        if mesh.wall[edge] >= 2 * chains:
            across = 3 * first + lattice.rim[(mesh.wall[edge] >> 1) - chains]
            mesh.twin[edge], mesh.twin[across], mesh.wall[edge] = across, edge, NONE
