"""A few triangles around a poor one, saved so that an edit to them can be undone."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.labelled import PINNED, Labelled, put_site
from cvtmesh.jit import index, inline, subroutine
from cvtmesh.triangulation.edits import flip, join, should_flip
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    Triangulation,
    first_spoke,
    next_spoke,
    opposite,
    tail,
    triangle_of,
)
from cvtmesh.triangulation.planar import row

MOST_EDITS = 4  # Between saving a patch and keeping it.
_MOST_SITES, _MOST_TRIANGLES = 96, 320


class Patch(NamedTuple):
    """Every triangle of a member site is a member, so moving those sites changes nothing else."""

    sites: Ints
    triangles: Ints
    counts: Ints
    has_site: Bools
    has_triangle: Bools
    saved_counts: Ints  # The patch's, and then the mesh's.
    saved_sites: Floats  # (x, y, along, size) of each member.
    saved_hints: Ints
    saved_edges: Ints  # (origin, twin, wall) of each member's half-edges.

    @classmethod
    def empty(cls, state: Labelled) -> "Patch":
        return cls(
            np.empty(_MOST_SITES + MOST_EDITS, np.int64),
            np.empty(_MOST_TRIANGLES + 2 * MOST_EDITS, np.int64),
            np.zeros(2, np.int64),
            np.zeros(len(state.mesh.leaving), bool),
            np.zeros(len(state.mesh.region), bool),
            np.zeros((2, 2), np.int64),
            np.empty((_MOST_SITES, 4)),
            np.empty(_MOST_SITES, np.int32),
            np.empty((3 * _MOST_TRIANGLES, 3), np.int32),
        )


@inline
def add_triangle(patch: Patch, triangle: int) -> None:
    if not patch.has_triangle[triangle]:
        patch.has_triangle[triangle], patch.triangles[patch.counts[TRIANGLES]] = True, triangle
        patch.counts[TRIANGLES] += 1


@inline
def add_site(patch: Patch, site: int) -> None:
    patch.has_site[site], patch.sites[patch.counts[SITES]] = True, site
    patch.counts[SITES] += 1


@subroutine
def _shrink(patch: Patch, sites: int, triangles: int) -> None:
    for member in range(sites, patch.counts[SITES]):
        patch.has_site[patch.sites[member]] = False
    for member in range(triangles, patch.counts[TRIANGLES]):
        patch.has_triangle[patch.triangles[member]] = False
    patch.counts[SITES], patch.counts[TRIANGLES] = sites, triangles


@subroutine
def surround(state: Labelled, patch: Patch, triangle: int, rings: int) -> None:
    """Make the patch that many rings of sites around a triangle, and save it."""
    mesh = state.mesh
    _shrink(patch, index(0), index(0))
    add_triangle(patch, triangle)
    done = 0
    for _ in range(rings):
        newest, done = range(done, patch.counts[TRIANGLES]), patch.counts[TRIANGLES]
        for member in newest:
            for edge in range(3 * patch.triangles[member], 3 * patch.triangles[member] + 3):
                _grow(state, patch, edge)
    for member in range(patch.counts[SITES]):
        site, saved = patch.sites[member], patch.saved_sites
        saved[member, 0], saved[member, 1] = row(mesh.points, site)
        saved[member, 2], saved[member, 3] = state.sites.along[site], state.sites.size[site]
        patch.saved_hints[member] = state.sites.hint[site]
    for slot in range(3 * patch.counts[TRIANGLES]):
        edge, edges = 3 * patch.triangles[slot // 3] + slot % 3, patch.saved_edges
        edges[slot, 0], edges[slot, 1] = mesh.origin[edge], mesh.twin[edge]
        edges[slot, 2] = mesh.wall[edge]
    for kind in (SITES, TRIANGLES):
        patch.saved_counts[0, kind] = patch.counts[kind]
        patch.saved_counts[1, kind] = mesh.counts[kind]


@inline
def _grow(state: Labelled, patch: Patch, edge: int) -> None:
    """Take in the triangle across an edge and the site at its tail, if there is room."""
    mesh, site = state.mesh, tail(state.mesh, edge)
    if mesh.twin[edge] != NONE and patch.counts[TRIANGLES] < _MOST_TRIANGLES:
        add_triangle(patch, triangle_of(opposite(mesh, edge)))
    if (
        patch.has_site[site]
        or state.sites.chain[site] == PINNED
        or patch.counts[SITES] == _MOST_SITES
    ):
        return
    spoke = first = first_spoke(mesh, site)
    while spoke != NONE:
        if patch.counts[TRIANGLES] == _MOST_TRIANGLES:
            return
        add_triangle(patch, triangle_of(spoke))
        spoke = next_spoke(mesh, spoke, first)
    add_site(patch, site)


@inline
def is_inside(mesh: Triangulation, patch: Patch, edge: int) -> bool:
    """Whether a member's edge has no triangle outside the patch."""
    return mesh.twin[edge] == NONE or patch.has_triangle[triangle_of(opposite(mesh, edge))]


@subroutine
def flip_within(mesh: Triangulation, patch: Patch) -> bool:
    """Flip the patch's inner edges that are not Delaunay, and say whether there were any."""
    flipped = False
    for slot in range(3 * patch.counts[TRIANGLES]):
        edge = 3 * patch.triangles[slot // 3] + slot % 3
        if edge < mesh.twin[edge] and is_inside(mesh, patch, edge) and should_flip(mesh, edge):
            flip(mesh, edge)
            flipped = True
    return flipped


@subroutine
def undo(state: Labelled, patch: Patch) -> None:
    mesh, saved, edges = state.mesh, patch.saved_sites, patch.saved_edges
    _shrink(patch, patch.saved_counts[0, SITES], patch.saved_counts[0, TRIANGLES])
    for kind in (SITES, TRIANGLES):
        mesh.counts[kind] = patch.saved_counts[1, kind]
    for member in range(patch.counts[SITES]):
        site = patch.sites[member]
        put_site(state, site, row(saved, member), saved[member, 2])
        state.sites.size[site], state.sites.hint[site] = saved[member, 3], patch.saved_hints[member]
    for slot in range(3 * patch.counts[TRIANGLES]):
        edge = 3 * patch.triangles[slot // 3] + slot % 3
        mesh.origin[edge], mesh.leaving[edges[slot, 0]] = edges[slot, 0], edge
        join(mesh, edge, index(edges[slot, 1]), index(edges[slot, 2]))
