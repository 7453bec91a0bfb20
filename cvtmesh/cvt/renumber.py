"""Reorder a labelled triangulation, or drop parts of it."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.cvt.labelled import Labelled, Sites
from cvtmesh.jit import kernel
from cvtmesh.triangulation.halfedges import Triangulation, triangle_of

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
    """Points within ±1, and their triangles, in order along a Z curve."""
    keys = np.empty(len(points), np.int64)
    _z_order(points, keys)
    order = keys.argsort(kind="stable")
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
    for edge in range(len(new.origin)):
        source = 3 * triangles[triangle_of(edge)] + edge % 3
        site, twin = site_ranks[old.origin[source]], old.twin[source]
        new.origin[edge], new.wall[edge], new.leaving[site] = site, old.wall[source], edge
        beyond = NONE if twin == NONE else triangle_ranks[twin // 3]
        new.twin[edge] = NONE if beyond == NONE else 3 * beyond + twin % 3


@kernel
def _z_order(points: Floats, keys: Ints) -> None:
    """Interleave the bits of coordinates within ±1."""
    for site in range(len(points)):
        keys[site] = 0
        for axis in range(2):
            bits = int((points[site, axis] + 1) * 2**29)
            bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
            bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
            bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
            bits = (bits | bits << 2) & 0x3333333333333333
            keys[site] |= ((bits | bits << 1) & 0x5555555555555555) << axis
