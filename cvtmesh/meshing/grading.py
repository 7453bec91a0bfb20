"""Limit the slope of sizes over a background triangulation, and refine it to resolve them."""

import math
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.cvt.labelled import Labelled, bisect
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.triangulation.edits import has_room, legalise
from cvtmesh.triangulation.halfedges import (
    SITES,
    TRIANGLES,
    Triangulation,
    corners,
    head,
    next_spoke,
    opposite,
    tail,
    triangle_of,
    walk,
)
from cvtmesh.triangulation.planar import distance, row, squared_distance


class Cones(NamedTuple):
    """Sizes that rise by `slope` at most. Each site lies on the cone of one source.

    Sources are handed from neighbour to neighbour inside the domain, so they do not reach across
    a hole. The distance to them is straight, so the cones are round.
    """

    size: Floats
    source: Floats  # Site → (x, y, size) of its cone's tip.
    slope: float

    @classmethod
    def empty(cls, slope: float) -> "Cones":
        return cls(np.empty(0), np.empty((0, 3)), slope)

    def extended(self, mesh: Triangulation, sizes: Floats) -> "Cones":
        """The cones after the mesh has gained sites with these sizes of their own."""
        known = len(self.size)
        source = np.empty((known + len(sizes), 3))
        source[:known] = self.source
        source[known:, :2] = mesh.sites[known:]
        source[known:, 2] = sizes
        cones = Cones(np.concatenate([self.size, sizes]), source, self.slope)
        cones.spread(mesh, known + sizes.argsort(kind="stable"))
        return cones

    def lower(self, mesh: Triangulation, sites: Ints, sizes: Floats) -> None:
        """Make these sites the tips of cones of their own."""
        self.size[sites] = self.source[sites, 2] = sizes
        self.source[sites, :2] = mesh.sites[sites]
        self.spread(mesh, sites)

    def spread(self, mesh: Triangulation, changed: Ints) -> None:
        queue = np.empty(len(self.size) + 1, np.int64)
        queue[: len(changed)] = changed
        _spread(mesh, self, queue, len(changed), np.zeros(len(self.size), bool))


@inline
def _offer(mesh: Triangulation, cones: Cones, site: int, tip: Point, size: float) -> bool:
    lower = size + cones.slope * distance(row(mesh.points, site), tip)
    if lower >= cones.size[site] - 1e-9 * abs(lower):
        return False
    cones.size[site] = lower
    cones.source[site, 0], cones.source[site, 1], cones.source[site, 2] = tip[0], tip[1], size
    return True


@kernel
def _spread(mesh: Triangulation, cones: Cones, queue: Ints, length: int, queued: Bools) -> None:
    """Let each site in a circular queue trade sources with its neighbours, until none changes."""
    for position in range(length):
        queued[queue[position]] = True
    reading, writing = 0, length
    while reading != writing:
        site, reading = queue[reading], (reading + 1) % len(queue)
        queued[site] = False
        spoke = first = index(mesh.leaving[site])
        while spoke != NONE:
            twin = opposite(mesh, spoke)
            if (
                twin != NONE
                and max(mesh.region[triangle_of(spoke)], mesh.region[triangle_of(twin)]) != NONE
            ):
                other = head(mesh, spoke)
                lower = cones.size[site] < cones.size[other]
                giver, taker = (site, other) if lower else (other, site)
                tip, size = row(cones.source, giver), cones.source[giver, 2]
                if _offer(mesh, cones, taker, tip, size) and not queued[taker]:
                    queued[taker], queue[writing], writing = True, taker, (writing + 1) % len(queue)
            spoke = next_spoke(mesh, spoke, first)


@kernel
def plant(mesh: Triangulation, cones: Cones, seeds: Floats, hints: Ints, least: Floats) -> None:
    """Offer each seed (x, y, size) to the corners of the triangle that holds it.

    `least` gets the smallest seed that each site was offered.
    """
    for seed in range(len(seeds)):
        start = index(hints[seed] if hints[seed] != NONE else hints[seed - 1] if seed else 0)
        triangle = hints[seed] = walk(mesh, start, row(seeds, seed), False)[0]
        for edge in range(3 * triangle, 3 * triangle + 3):
            site = tail(mesh, edge)
            least[site] = min(least[site], seeds[seed, 2])
            _offer(mesh, cones, site, row(seeds, seed), seeds[seed, 2])


@subroutine
def _longest_edge(mesh: Triangulation, triangle: int) -> tuple[int, float]:
    longest, square = NONE, -1.0
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b, _ = corners(mesh, edge)
        if squared_distance(a, b) > square:
            longest, square = edge, squared_distance(a, b)
    return longest, math.sqrt(square)


@kernel
def bisect_long_edges(state: Labelled, allowed: Floats, parents: Ints) -> None:
    """Bisect edges until none is longer than a site beside it allows, or room runs out.

    New sites ask for nothing yet; `parents` gets the ends of the edge that each one halves. That
    edge ends a path of ever longer ones (Rivara), which keeps the triangles fat.
    """
    mesh, triangle = state.mesh, 0
    while triangle < mesh.counts[TRIANGLES] and has_room(mesh):
        limit = math.inf
        for edge in range(3 * triangle, 3 * triangle + 3):
            if tail(mesh, edge) < len(allowed):
                limit = min(limit, allowed[tail(mesh, edge)])
        edge, length = _longest_edge(mesh, triangle)
        if mesh.region[triangle] == NONE or length <= limit:
            triangle += 1
            continue
        while mesh.wall[edge] == NONE:
            onward, longer = _longest_edge(mesh, triangle_of(opposite(mesh, edge)))
            if longer <= length:
                break
            edge, length = onward, longer
        new = mesh.counts[SITES] - len(allowed)
        parents[new, 0], parents[new, 1] = tail(mesh, edge), head(mesh, edge)
        legalise(mesh, bisect(state, edge))
