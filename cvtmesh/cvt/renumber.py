"""Reorder a labelled triangulation, or drop parts of it."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.cvt.labelled import Labelled, Sites
from cvtmesh.jit import kernel
from cvtmesh.triangulation.halfedges import Triangulation, opposite, tail, triangle_of, wall_on
from cvtmesh.triangulation.locality import along_curve

_FITS_IN_CACHE = 20_000  # Sites.


def renumbered(state: Labelled, sites: Ints, triangles: Ints) -> Labelled:
    """Only these sites and triangles, in this order."""
    old, edges = state.mesh, 3 * len(triangles)
    new = Triangulation(
        old.points.take(sites, 0),
        np.empty(len(sites), np.int32),
        np.empty(edges, np.int32),
        np.empty(edges, np.int32),
        np.empty(edges, np.int32),
        old.region[triangles],
        np.array([len(sites), len(triangles)], np.int64),
    )
    _copy_edges(old, new, triangles, _ranks(sites, old.sites), _ranks(triangles, old.triangles))
    return Labelled(new, Sites._make(column[sites] for column in state.sites), state.chains)


def compacted(state: Labelled) -> Labelled:
    """Without the sites and triangles that were removed."""
    mesh = state.mesh
    sites = np.flatnonzero(mesh.leaving[: len(mesh.sites)] != NONE)
    if len(sites) == len(mesh.sites):
        return state
    return renumbered(state, sites, np.flatnonzero(mesh.triangles[:, 0] != NONE))


def by_locality(state: Labelled, fixed: int) -> Labelled:
    """Number all but the first `fixed` sites so that neighbours are near in memory too."""
    if len(state.mesh.sites) < _FITS_IN_CACHE:
        return state
    sites, triangles = local_order(state.mesh.sites, state.mesh.triangles)
    return renumbered(state, np.concatenate([np.arange(fixed), sites[sites >= fixed]]), triangles)


def local_order(points: Floats, triangles: Ints) -> tuple[Ints, Ints]:
    """Points and their triangles, in order along a space-filling curve."""
    order = along_curve(points).argsort()
    place = _ranks(order, points)[triangles[:, 0]].astype(np.int64)
    # Sorting values is several times as fast as sorting indices.
    return order, np.sort(place << 32 | np.arange(len(place))) & 0xFFFFFFFF


def _ranks(order: Ints, of: np.ndarray) -> Ints:
    ranks = np.full(len(of), NONE, np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return ranks


@kernel
def _copy_edges(
    old: Triangulation, new: Triangulation, triangles: Ints, site_ranks: Ints, triangle_ranks: Ints
) -> None:
    for triangle in range(len(triangles)):
        for corner in range(3):
            edge, source = 3 * triangle + corner, 3 * triangles[triangle] + corner
            site, twin = site_ranks[tail(old, source)], opposite(old, source)
            new.origin[edge], new.wall[edge], new.leaving[site] = site, wall_on(old, source), edge
            beyond = NONE if twin == NONE else triangle_ranks[triangle_of(twin)]
            new.twin[edge] = NONE if beyond == NONE else twin + 3 * (beyond - triangle_of(twin))
