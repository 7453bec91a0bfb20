"""Prescribe the triangles at the tip of each sharp corner.

Both sides are cut at one distance, which leaves an isosceles triangle: the best that the corner
allows. Beyond it the corner is a neck like any other, and fills with well-shaped triangles.
"""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.geometry.plane import to_complex, to_xy
from cvtmesh.meshing.boundary import divide_one
from cvtmesh.meshing.plan import Plan

SHARP = math.radians(35)  # Sharper corners narrow too slowly to be left to the sampling.
_FAN_GROWTH, _FAN_WIDEST = 0.35, math.radians(50)
_FAN_REACH = 0.4  # Of the room around its hub, so that two fans never meet.
_LONGEST = 1.35  # An edge at a tip, in local sizes.
_NEEDLE = 1 / 250  # In radians. A sharper corner gets this one's count of triangles.


class Wedges(NamedTuple):
    """Angles inside the domain between chains that meet. Side 2·chain + e leaves from end e."""

    hub: Ints
    sides: Ints  # (k, 2), anticlockwise.
    angle: Floats

    def where(self, chosen: Bools) -> "Wedges":
        return Wedges(self.hub[chosen], self.sides[chosen], self.angle[chosen])


def wedges_of(plan: Plan) -> Wedges:
    start, knots, _ = plan.chains
    ends = np.column_stack([start[:-1], start[1:] - 1])
    dx, dy, _ = (knots[ends + np.array([1, -1])] - knots[ends]).reshape(-1, 3).T
    bearings, hubs = np.arctan2(dy, dx), plan.graph.ends.ravel()
    sides = np.lexsort((bearings, hubs))
    hubs, onward = hubs[sides], np.arange(1, len(sides) + 1)
    wraps = np.append(hubs[1:] != hubs[:-1], True)
    onward[wraps] = hubs.searchsorted(hubs[wraps])
    angles = bearings[sides[onward]] - bearings[sides] + 2 * np.pi * wraps
    wedges = Wedges(hubs, np.column_stack([sides, sides[onward]]), angles)
    return wedges.where(plan.graph.sides.ravel()[sides] != NONE)


def cut_tips(plan: Plan, wedges: Wedges, sizes: Floats) -> Plan:
    """The plan with the edges at its sharp corners fixed. `sizes` are those at its vertices."""
    graph, partner = plan.graph, np.full(len(plan.whole), NONE)
    for pairing in graph.pairings:
        partner[pairing.chains] = pairing.chains[:, ::-1]
    fixed, (one, other) = plan.whole | (partner != NONE), wedges.sides.T // 2
    # Periodic chains must be cut alike, which they are at a tip between the two of a pair.
    loose = ~(fixed[one] | fixed[other]) | ((partner[one] == other) & ~plan.whole[one])
    plan = _spare_counted(plan, wedges.sides[wedges.angle < SHARP] // 2)
    tips = wedges.where((wedges.angle < SHARP) & loose)
    inner = (graph.sides[tips.sides // 2, 1] != NONE).any(1)
    fans = np.setdiff1d(tips.hub[inner], graph.ends[fixed])
    sizes = sizes.copy()
    sizes[fans] = np.minimum(sizes[fans], _FAN_REACH * _clearance(plan, fans))

    opening = np.where(np.isin(graph.ends, fans), 0.0, np.inf)  # At each end of each chain.
    np.minimum.at(opening.ravel(), tips.sides, tips.angle[:, None])
    chain, end = np.nonzero(opening < np.inf)
    reach, cuts = _reaches(plan, opening, sizes)
    along = abs(end - reach / plan.lengths[chain])
    order = np.lexsort((along[cuts], chain[cuts]))

    straight = ~np.isin(tips.sides // 2, list(graph.stretches)).any(1)
    needles, finest = np.isin(2 * chain + end, tips.sides[straight]), plan.finest.copy()
    np.maximum.at(finest, chain[needles], _NEEDLE * reach[needles])
    plan, parents = replace(plan, finest=finest).cut(chain[cuts][order], along[cuts][order])
    plan = plan.with_whole(parents.searchsorted(chain + end) - end)  # The first piece, or the last.
    return _with_fans(plan, fans) if len(fans) else plan


def _spare_counted(plan: Plan, sides: Ints) -> Plan:
    """Let no corner refine below a counted edge at its tip. Thin triangles beat flat ones."""
    finest = plan.finest.copy()
    counted = np.where(plan.whole[sides], plan.lengths[sides], 0).max(1, keepdims=True)
    np.maximum.at(finest, sides, counted)
    return replace(plan, finest=finest)


def _reaches(plan: Plan, opening: Floats, sizes: Floats) -> tuple[Floats, Bools]:
    """For each end of a chain at a tip, the length of the tip's edge, and whether that needs a cut.

    All the edges at one tip are about as long: the size there, or the whole of a short side.
    """
    chain, end = np.nonzero(opening < np.inf)
    hubs, lengths = plan.graph.ends[chain, end], plan.lengths[chain]
    shared, size = opening[chain, 1 - end] < np.inf, sizes[hubs]  # With a tip at the other end.
    room = np.full(len(plan.vertices), np.inf)
    np.minimum.at(room, hubs, np.where(shared, np.minimum(lengths / 3, size), lengths))
    reach = np.where(room[hubs] < _LONGEST * size, room[hubs], size)
    # What would be left of a side is not worth an edge if it is much shorter than the tip is wide.
    stubs = ~shared & (lengths - reach <= np.maximum(0.6 * opening[chain, end], 1e-6) * reach)
    overlong = np.isin(hubs, hubs[stubs & (lengths > _LONGEST * size)])
    return np.where(overlong, 0.6 * reach, reach), overlong | ~stubs


def _clearance(plan: Plan, hubs: Ints) -> Floats:
    """How far each vertex is from the other vertices, and from the chains that it does not end."""
    if not len(hubs):
        return np.empty(0)
    start, knots, _ = plan.chains
    owners = np.arange(len(start) - 1).repeat(np.diff(start))
    lines, points = shapely.linestrings(knots[:, :2], indices=owners), shapely.points(plan.vertices)
    room = shapely.STRtree(points).query_nearest(
        points[hubs], return_distance=True, exclusive=True, all_matches=False
    )[1]
    hub, chain = shapely.STRtree(lines).query(points[hubs], "dwithin", room)
    foreign = (plan.graph.ends[chain] != hubs[hub, None]).all(1)
    gaps = shapely.distance(points[hubs[hub[foreign]]], lines[chain[foreign]])
    np.minimum.at(room, hub[foreign], gaps)
    return room


def _with_fans(plan: Plan, hubs: Ints) -> Plan:
    """Fill the rest of the way round each hub with isosceles triangles that widen by degrees.

    A tip's sides are far longer than the edges that follow them. Nothing else can stand on such a
    side without an angle near 180°.
    """
    graph, wedges = plan.graph, wedges_of(plan)
    wedges = wedges.where(np.isin(wedges.hub, hubs))
    pitch = np.full(graph.ends.size, _FAN_WIDEST)  # The angle wanted beside each side.
    np.minimum.at(pitch, wedges.sides, np.maximum(wedges.angle, _NEEDLE)[:, None])
    spots, vertices, chains, regions = to_complex(graph.vertices), [graph.vertices], [], []
    count = len(spots)
    for hub, sides, angle in zip(*wedges, strict=True):
        marks = np.linspace(0, 1, 65)
        slack = _FAN_GROWTH * angle * np.column_stack([marks, 1 - marks])
        wanted = np.minimum((pitch[sides] + slack).min(1), _FAN_WIDEST)
        turns = divide_one(marks, wanted, angle)
        if len(turns) or angle > _NEEDLE:
            first, last = graph.ends.ravel()[sides ^ 1]
            vertices.append(
                to_xy(spots[hub] + (spots[first] - spots[hub]) * np.exp(1j * angle * turns))
            )
            rim, count = [first, *range(count, count + len(turns)), last], count + len(turns)
            added = [*pairwise(rim), *((hub, end) for end in rim[1:-1])]
            chains += added
            regions += [graph.sides.ravel()[sides[0]]] * len(added)
    if not chains:
        return plan
    graph = replace(
        graph,
        vertices=np.concatenate(vertices),
        ends=np.concatenate([graph.ends, chains]),
        sides=np.concatenate([graph.sides, np.column_stack([regions, regions])]),
        labels=np.append(graph.labels, [NONE] * len(chains)),
    )
    whole = np.append(plan.whole, [True] * len(chains))
    finest = np.append(plan.finest, [0] * len(chains))
    return replace(plan, graph=graph, whole=whole, finest=finest)
