"""Divide chains into edges of the local size."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.labelled import Chains, Labelled, Sites, on_chain, span_of
from cvtmesh.jit import index, kernel
from cvtmesh.triangulation.halfedges import head, tail


class Walls(NamedTuple):
    """The walls that run with their chains, in order along each chain in turn."""

    edge: Ints
    chain: Ints
    ends: Ints  # (k, 2) sites.
    span: Floats  # (k, 2) places on the chain.


def walls_of(state: Labelled) -> Walls:
    wall = state.mesh.wall[: state.mesh.triangles.size]
    edges = np.flatnonzero(wall != NONE)
    edges = edges[wall[edges] & 1 == 0]
    ends, span = np.empty((len(edges), 2), np.int64), np.empty((len(edges), 2))
    _describe(state, edges, ends, span)
    order = np.lexsort((span[:, 0], wall[edges]))
    return Walls(edges[order], wall[edges[order]] >> 1, ends[order], span[order])


@kernel
def _describe(state: Labelled, edges: Ints, ends: Ints, span: Floats) -> None:
    for number, edge in enumerate(edges):
        ends[number, 0], ends[number, 1] = tail(state.mesh, edge), head(state.mesh, edge)
        span[number, 0], span[number, 1] = span_of(state, edge)


def divide(
    chain: Ints, span: Floats, sizes: Floats, lengths: Floats, whole: Bools
) -> tuple[Ints, Floats, Ints]:
    """Stops that are evenly spaced in ∫ds/h, and the piece that each lies in.

    The pieces cover every chain in order, and h is linear between the two `sizes` of each.
    """
    rise = np.log(sizes[:, 1] / sizes[:, 0])
    rise[abs(rise) < 1e-9] = 1e-9
    weights = (span[:, 1] - span[:, 0]) * lengths[chain] / sizes[:, 0] * rise / np.expm1(rise)
    totals = np.bincount(chain, weights)
    # n edges or n + 1, whichever is off by the smaller factor.
    counts = np.where(whole, 1, np.sqrt(totals**2 + 0.25) + 0.5).astype(np.int64)
    stops, share = even_stops(counts)
    behind = weights.cumsum()
    goals = (totals.cumsum() - totals)[stops] + share * totals[stops]
    piece = behind.searchsorted(goals)
    into = 1 - (behind[piece] - goals) / weights[piece]
    into = np.expm1(into * rise[piece]) / np.expm1(rise[piece])
    return stops, span[piece, 0] + into * (span[piece, 1] - span[piece, 0]), piece


def divide_one(along: Floats, sizes: Floats, length: float) -> Floats:
    """`divide` for one path, whose size is known at places from 0 to 1 along it."""
    span, sizes = np.column_stack([along[:-1], along[1:]]), np.column_stack([sizes[:-1], sizes[1:]])
    return divide(
        np.zeros(len(span), np.int64), span, sizes, np.array([length]), np.zeros(1, bool)
    )[1]


def even_stops(counts: Ints) -> tuple[Ints, Floats]:
    """The stops that give each chain its count of equal edges."""
    chain = np.arange(len(counts)).repeat(counts - 1)
    return chain, (np.arange(len(chain)) - chain.searchsorted(chain) + 1) / counts[chain]


@kernel
def locate(chains: Chains, stops: Sites, points: Floats) -> None:
    for stop in range(len(points)):
        chain = index(stops.chain[stop])
        points[stop, 0], points[stop, 1] = on_chain(chains, chain, stops.along[stop])[0]
