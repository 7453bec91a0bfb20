"""Fix the edges that the size field may not choose, and settle the field around them.

They are the edges that the user counted, those at the tips of sharp corners, and periodic ones.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.geometry.graph import Stretch
from cvtmesh.meshing.boundary import divide, even_stops, walls_of
from cvtmesh.meshing.plan import Plan
from cvtmesh.meshing.sizes import Background, Request

SHARP = math.radians(35)  # Sharper corners narrow too slowly to be left to the sampling.
_NEEDLE = 1 / 250  # In radians. A sharper corner gets this one's count of triangles.
_SAG = 0.002  # How far a curve may leave the polyline that sites slide on, in local sizes.


def size_field(plan: Plan, request: Request, divisions: Mapping[str, int]) -> Background:
    """The resolved background. Its plan has a vertex at each end of a prescribed edge."""
    plan = _cut_counted(plan, divisions) if divisions else plan
    counted = [plan.graph.boundary_names.index(name) for name in divisions]
    wedges = _sharp_wedges(plan)

    def background(plan: Plan) -> Background:
        tips = np.zeros(len(plan.vertices), bool)
        tips[tip_vertices] = True
        coarse = plan.whole & np.isin(plan.graph.labels, counted) if counted else plan.whole[:0]
        return Background(plan, request, tips, coarse)

    tip_vertices = plan.graph.ends.ravel()[wedges[0][:, 0]]
    if len(tip_vertices):
        plan = _cut_tips(plan, *wedges, background(plan).sizes)
    settled = background(plan).resolve()
    for _ in range(4 if plan.graph.stretches else 0):
        if (finer := _with_finer_curves(settled)) is None:
            break
        settled = background(finer).resolve()
    if plan.graph.pairings:
        settled = background(_cut_periodic(settled)).resolve()
    return settled


def _cut_counted(plan: Plan, divisions: Mapping[str, int]) -> Plan:
    graph, counts = plan.graph, np.zeros(len(plan.whole), np.int64)
    for name, count in divisions.items():
        own = np.flatnonzero(graph.labels == graph.boundary_names.index(name))
        if count < len(own):
            raise InputError(
                f"divisions: {name!r} has {len(own)} given pieces, so it cannot have {count} edges"
            )
        counts[own] = _apportion(count, plan.lengths[own])
    for pairing in graph.pairings:
        both = counts[pairing.chains]
        if ((both.min(1) > 0) & (both[:, 0] != both[:, 1])).any():
            raise InputError(f"divisions: the periodic pair {pairing.names} needs equal counts")
        counts[pairing.chains] = both.max(1, keepdims=True)
    plan, parents = plan.cut(*even_stops(np.maximum(counts, 1)))
    return replace(plan, whole=counts[parents] > 0)


def _apportion(total: int, lengths: Floats) -> Ints:
    """Whole numbers from 1 up that sum to `total`, and make the longest edge as short as can be."""
    counts = 1 + ((total - len(lengths)) * lengths / lengths.sum()).astype(np.int64)
    for _ in range(total - counts.sum()):
        counts[(lengths / counts).argmax()] += 1
    return counts


def _sharp_wedges(plan: Plan) -> tuple[Ints, Floats]:
    """The two sides and the angle of each sharp corner. Side 2·chain + e leaves from end e."""
    start, knots, _ = plan.chains
    at = np.column_stack([start[:-1], start[1:] - 1])
    dx, dy, _ = (knots[at + (1, -1)] - knots[at]).reshape(-1, 3).T  # noqa: RUF005
    bearings, hubs = np.arctan2(dy, dx), plan.graph.ends.ravel()
    sides = np.lexsort((bearings, hubs))
    hubs, onward = hubs[sides], np.arange(1, len(sides) + 1)
    wraps = np.append(hubs[1:] != hubs[:-1], True)
    onward[wraps] = hubs.searchsorted(hubs[wraps])
    angles = bearings[sides[onward]] - bearings[sides] + 2 * np.pi * wraps
    sharp = (angles < SHARP) & (plan.graph.sides.ravel()[sides] != NONE)
    return np.column_stack([sides[sharp], sides[onward[sharp]]]), angles[sharp]


def _cut_tips(plan: Plan, wedges: Ints, angles: Floats, sizes: Floats) -> Plan:
    """Cut both sides of each sharp corner at one distance, to leave an isosceles triangle there.

    Beyond it the corner is a neck like any other, and fills with well-shaped triangles.
    """
    fixed = plan.whole.copy()
    for pairing in plan.graph.pairings:
        fixed[pairing.chains] = True
    loose = ~fixed[wedges >> 1].any(1)
    wedges, angles = wedges[loose], angles[loose]
    opening = np.full(2 * len(fixed), np.inf)
    np.minimum.at(opening, wedges, angles[:, None])
    sides = np.flatnonzero(opening < np.inf)
    hubs, lengths = plan.graph.ends.ravel()[sides], plan.lengths[sides >> 1]
    shared = opening[sides ^ 1] < np.inf  # With a tip at the chain's other end.
    room = np.full(len(plan.vertices), np.inf)
    np.minimum.at(room, hubs, np.where(shared, np.minimum(lengths / 3, sizes[hubs]), lengths))
    reach = np.where(sizes[hubs] > 0.75 * room[hubs], room[hubs], sizes[hubs])
    # What would be left of a side is not worth an edge if it is shorter than the corner is wide.
    cuts = shared | (lengths - reach > 0.6 * opening[sides] * reach)
    chain, along = sides[cuts] >> 1, abs((sides & 1) - reach / lengths)[cuts]
    order = np.lexsort((along, chain))

    straight = ~np.isin(wedges >> 1, list(plan.graph.stretches)).any(1)
    on_straight, finest = np.isin(sides, wedges[straight]), plan.finest.copy()
    np.maximum.at(finest, sides[on_straight] >> 1, _NEEDLE * reach[on_straight])
    plan, parents = replace(plan, finest=finest).cut(chain[order], along[order])
    whole = plan.whole.copy()
    whole[parents.searchsorted((sides >> 1) + (sides & 1)) - (sides & 1)] = True
    return replace(plan, whole=whole)


def _with_finer_curves(background: Background) -> Plan | None:
    """The plan with more knots where its polylines sag by much of the size; None if none does."""
    plan, walls = background.plan, walls_of(background.state)
    start, knots, _ = plan.chains
    stretches, changed = dict(plan.graph.stretches), False
    for chain, (curve, t, points) in plan.graph.stretches.items():
        own = slice(*walls.chain.searchsorted([chain, chain + 1]))
        pieces = walls.span[own, 0].searchsorted(knots[start[chain] : start[chain + 1] - 1, 2])
        sizes = np.minimum.reduceat(background.sizes[walls.ends[own]].min(1), pieces) * plan.scale
        chords, middles = np.diff(points, axis=0), curve.at((t[1:] + t[:-1]) / 2) - points[:-1]
        sag = abs(chords[:, 0] * middles[:, 1] - chords[:, 1] * middles[:, 0]) / np.hypot(*chords.T)
        if (sag > _SAG * sizes).any():
            counts = np.clip(np.ceil(1.3 * np.sqrt(sag / (_SAG * sizes))), 1, 64).astype(np.int64)
            piece, share = even_stops(counts)
            added = t[piece] + share * (t[piece + 1] - t[piece])
            t, points = (
                np.insert(t, piece + 1, added),
                np.insert(points, piece + 1, curve.at(added), 0),
            )
            stretches[chain], changed = Stretch(curve, t, points), True
    return replace(plan, graph=replace(plan.graph, stretches=stretches)) if changed else None


def _cut_periodic(background: Background) -> Plan:
    """Divide both chains of each pair alike, by the finer of their sizes."""
    plan, walls = background.plan, walls_of(background.state)

    def profile(chain: int) -> tuple[Floats, Floats]:
        own = slice(*walls.chain.searchsorted([chain, chain + 1]))
        sites = np.append(walls.ends[own, 0], walls.ends[own][-1, 1])
        return np.append(walls.span[own, 0], 1.0), background.sizes[sites]

    stops: dict[int, Floats] = {}
    for one, other in np.concatenate([pairing.chains for pairing in plan.graph.pairings]):
        here, there = profile(one), profile(other)
        along = np.union1d(here[0], 1 - there[0])
        sizes = np.minimum(np.interp(along, *here), np.interp(1 - along, *there))
        span, sizes = np.c_[along[:-1], along[1:]], np.c_[sizes[:-1], sizes[1:]]
        only = np.zeros(len(span), np.int64)
        stops[one] = divide(only, span, sizes, plan.lengths[[one]], plan.whole[[one]])[1]
        stops[other] = 1 - stops[one][::-1]
    chains = sorted(stops)
    plan, parents = plan.cut(
        np.repeat(chains, [len(stops[chain]) for chain in chains]),
        np.concatenate([stops[chain] for chain in chains]),
    )
    return replace(plan, whole=plan.whole | np.isin(parents, chains))
