"""The edits that a trial makes at a poor triangle: flip, split or collapse an edge near it."""

from cvtmesh.arrays import NONE, Ints
from cvtmesh.cvt.labelled import FREE, Labelled, bisect
from cvtmesh.jit import inline, subroutine
from cvtmesh.meshing.patch import Patch, add_site, add_triangle, is_inside
from cvtmesh.triangulation.edits import collapse, flip, has_room
from cvtmesh.triangulation.halfedges import (
    TRIANGLES,
    Triangulation,
    apex,
    corners,
    first_spoke,
    following,
    head,
    next_spoke,
    opposite,
    preceding,
    tail,
)
from cvtmesh.triangulation.planar import row, shape, squared_distance

_WANDER = 0.5  # The chance of stepping on to one more neighbour before an edit.
_FLIPS = 0.25  # The share of long edges that are flipped; the rest are split.
_COLLAPSES = 0.2  # The share of short edges that are collapsed; the rest are passed over.
_USABLE = 0.02  # The least shape that smoothing can recover from.


@inline
def uniform(random: Ints) -> float:
    """The Park–Miller generator, in (0, 1). numba's own is shared by all that a thread runs."""
    random[0] = random[0] * 48271 % 2147483647
    return random[0] / 2147483647


@subroutine
def edit_near(state: Labelled, patch: Patch, triangle: int, random: Ints) -> None:
    """Make one edit at random, inside the patch, if one can be found."""
    mesh = state.mesh
    for _ in range(12):
        edge = 3 * triangle + int(3 * uniform(random))
        while (
            uniform(random) < _WANDER and mesh.twin[edge] != NONE and is_inside(mesh, patch, edge)
        ):
            twin = opposite(mesh, edge)
            edge = following(twin) if uniform(random) < 0.5 else preceding(twin)
        if not is_inside(mesh, patch, edge):
            continue
        a, b, c = corners(mesh, edge)
        if 2 * squared_distance(a, b) > squared_distance(a, c) + squared_distance(b, c):
            done = _flip(mesh, edge) if uniform(random) < _FLIPS else _split(state, patch, edge)
        else:
            if uniform(random) < 0.5 and mesh.twin[edge] != NONE:
                edge = opposite(mesh, edge)
            done = uniform(random) < _COLLAPSES and _collapse(state, patch, edge)
        if done:
            return


@inline
def _flip(mesh: Triangulation, edge: int) -> bool:
    if mesh.wall[edge] != NONE:
        return False
    a, b, c = corners(mesh, edge)
    d = row(mesh.points, apex(mesh, opposite(mesh, edge)))
    if min(shape(d, b, c), shape(c, a, d)) < _USABLE:
        return False
    flip(mesh, edge)
    return True


@inline
def _split(state: Labelled, patch: Patch, edge: int) -> bool:
    mesh, before = state.mesh, state.mesh.counts[TRIANGLES]
    if not has_room(mesh) or (mesh.wall[edge] != NONE and state.chains.whole[mesh.wall[edge] >> 1]):
        return False
    add_site(patch, bisect(state, edge))
    for triangle in range(before, mesh.counts[TRIANGLES]):
        add_triangle(patch, triangle)
    return True


@inline
def _collapse(state: Labelled, patch: Patch, edge: int) -> bool:
    """Remove an edge's tail if it is free, or slides along that edge, and nothing would fold."""
    mesh, gone, kept = state.mesh, tail(state.mesh, edge), head(state.mesh, edge)
    if not patch.has_site[gone] or (state.sites.chain[gone] != FREE and mesh.wall[edge] == NONE):
        return False
    spoke = first = first_spoke(mesh, gone)
    while spoke != NONE:
        _, b, c = corners(mesh, spoke)
        if head(mesh, spoke) == kept or apex(mesh, spoke) == kept:
            # This triangle vanishes, and with it any second wall at the site.
            if mesh.wall[preceding(spoke) if head(mesh, spoke) == kept else spoke] != NONE:
                return False
        elif shape(row(mesh.points, kept), b, c) < _USABLE:
            return False
        spoke = next_spoke(mesh, spoke, first)
    collapse(mesh, edge)
    return True
