"""A triangulation whose sites know how they may move: freely, along a chain, or not at all."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.jit import index, inline, subroutine
from cvtmesh.triangulation.edits import split_edge
from cvtmesh.triangulation.halfedges import SITES, Triangulation, first_spoke, head, padded, tail
from cvtmesh.triangulation.planar import dot, minus, row, shifted

FREE, PINNED = -1, -2  # In `Sites.chain`, for a site that does not slide.


class Chains(NamedTuple):
    """The paths that boundary sites slide on, as polylines. A straight chain has two knots."""

    start: Ints  # Chain → its first knot; one more entry ends the last chain.
    knots: Floats  # Knot → (x, y, share of its chain's length that lies behind it).
    whole: Bools  # Chain → whether it must stay one edge.


class Sites(NamedTuple):
    chain: Ints  # The chain that the site slides on, or FREE, or PINNED.
    along: Floats  # A sliding site's place on its chain, from 0 to 1.
    size: Floats  # The size field at the site.
    hint: Ints  # A triangle of the size field at or near the site.

    @classmethod
    def of(cls, chain: Ints, along: Floats | float = 0.0) -> "Sites":
        count = len(chain)
        return cls(
            chain.astype(np.int32),
            np.full(count, along),
            np.zeros(count),
            np.zeros(count, np.int32),
        )

    @classmethod
    def joined(cls, *parts: "Sites") -> "Sites":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Labelled(NamedTuple):
    """All that relaxing and polishing know of a domain. Pinned sites are numbered first."""

    mesh: Triangulation
    sites: Sites
    chains: Chains

    def with_room(self, room: int, spare: float = 1) -> "Labelled":
        """Itself if it can take `room` more sites, or else a copy with that share to spare."""
        count = self.mesh.counts[SITES]
        if count + room <= len(self.mesh.leaving):
            return self
        room = int(room * (1 + spare))
        sites = Sites(*(padded(column[:count], room) for column in self.sites))
        return Labelled(self.mesh.with_room(room), sites, self.chains)


@subroutine
def on_chain(chains: Chains, chain: int, along: float) -> tuple[Point, Point]:
    """The point at a share of a chain's length, and its derivative by that share.

    The derivative turns smoothly, or a site at a knot would be sent to and fro for ever.
    """
    knots = chains.knots
    first = index(chains.start[chain])
    last = index(chains.start[chain + 1]) - 1
    low, high = first, last
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if knots[middle, 2] <= along else (low, middle)
    velocity = _velocity(knots, low, high)
    point = shifted(row(knots, low), velocity, along - knots[low, 2])
    if last - first > 1:
        behind = _velocity(knots, max(low - 1, first), high)
        ahead = _velocity(knots, low, min(high + 1, last))
        share = (along - knots[low, 2]) / (knots[high, 2] - knots[low, 2])
        velocity = shifted(behind, minus(ahead, behind), share)
    return point, velocity


@inline
def _velocity(knots: Floats, low: int, high: int) -> Point:
    chord = minus(row(knots, high), row(knots, low))
    return shifted((0.0, 0.0), chord, 1 / (knots[high, 2] - knots[low, 2]))


@inline
def ring_start(state: Labelled, site: int) -> int:
    """`first_spoke`, without the search where a site is known to be on no wall."""
    free = state.sites.chain[site] == FREE
    return index(state.mesh.leaving[site]) if free else first_spoke(state.mesh, site)


@inline
def permitted(state: Labelled, site: int, step: Point) -> Point:
    """As much of a step as a site that is not pinned may take."""
    chain = index(state.sites.chain[site])
    if chain == FREE:
        return step
    velocity = on_chain(state.chains, chain, state.sites.along[site])[1]
    return shifted((0.0, 0.0), velocity, dot(step, velocity) / dot(velocity, velocity))


@inline
def destination(state: Labelled, site: int, step: Point) -> tuple[Point, float]:
    """Where a permitted step takes a site, as a point and as a place on its chain."""
    chain, along = index(state.sites.chain[site]), state.sites.along[site]
    if chain == FREE:
        return shifted(row(state.mesh.points, site), step, 1.0), along
    velocity = on_chain(state.chains, chain, along)[1]
    along += dot(step, velocity) / dot(velocity, velocity)
    return on_chain(state.chains, chain, along)[0], along


@inline
def put_site(state: Labelled, site: int, point: Point, along: float) -> None:
    state.mesh.points[site, 0], state.mesh.points[site, 1] = point
    state.sites.along[site] = along


@inline
def span_of(state: Labelled, edge: int) -> Point:
    """The places of a wall's tail and head on its chain."""
    a, b, against = tail(state.mesh, edge), head(state.mesh, edge), state.mesh.wall[edge] & 1
    return (
        float(against) if state.sites.chain[a] == PINNED else state.sites.along[a],
        float(1 - against) if state.sites.chain[b] == PINNED else state.sites.along[b],
    )


@subroutine
def bisect(state: Labelled, edge: int) -> int:
    """Insert a site halfway along an edge, through its chain if it is a wall."""
    mesh, sites = state.mesh, state.sites
    a, b = tail(mesh, edge), head(mesh, edge)
    if mesh.wall[edge] == NONE:
        chain, along = FREE, 0.0
        point = shifted(row(mesh.points, a), minus(row(mesh.points, b), row(mesh.points, a)), 0.5)
    else:
        start, end = span_of(state, edge)
        chain, along = index(mesh.wall[edge] >> 1), (start + end) / 2
        point = on_chain(state.chains, chain, along)[0]
    site = split_edge(mesh, edge, point)
    sites.chain[site], sites.along[site] = chain, along
    sites.size[site], sites.hint[site] = (sites.size[a] + sites.size[b]) / 2, sites.hint[a]
    return site
