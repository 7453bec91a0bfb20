"""Reorder a labelled triangulation, or drop parts of it."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.cvt.labelled import Labelled, Sites, put_site
from cvtmesh.jit import kernel
from cvtmesh.triangulation.edits import join
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    Triangulation,
    first_spoke,
    next_spoke,
    opposite,
    tail,
    triangle_of,
    wall_on,
)
from cvtmesh.triangulation.locality import along_curve
from cvtmesh.triangulation.planar import row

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


@kernel
def compact(state: Labelled) -> None:
    """Fill the gaps that removed triangles and sites have left with the last ones."""
    mesh, sites = state.mesh, state.sites
    for gap in range(mesh.counts[TRIANGLES] - 1, -1, -1):
        if mesh.origin[3 * gap] != NONE:
            continue
        last = mesh.counts[TRIANGLES] = mesh.counts[TRIANGLES] - 1
        mesh.region[gap] = mesh.region[last]
        for corner in range(3 if gap < last else 0):
            edge, source = 3 * gap + corner, 3 * last + corner
            mesh.origin[edge], mesh.leaving[tail(mesh, source)] = tail(mesh, source), edge
            join(mesh, edge, opposite(mesh, source), wall_on(mesh, source))
    for gap in range(mesh.counts[SITES] - 1, -1, -1):
        if mesh.leaving[gap] != NONE:
            continue
        last = mesh.counts[SITES] = mesh.counts[SITES] - 1
        spoke = first = first_spoke(mesh, last) if gap < last else NONE
        while spoke != NONE:
            mesh.origin[spoke], spoke = gap, next_spoke(mesh, spoke, first)
        put_site(state, gap, row(mesh.points, last), sites.along[last])
        mesh.leaving[gap], sites.chain[gap] = first, sites.chain[last]
        sites.size[gap], sites.hint[gap] = sites.size[last], sites.hint[last]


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
