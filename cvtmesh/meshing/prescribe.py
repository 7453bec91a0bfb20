"""Fix the edges that the size field may not choose, and settle the field around them.

They are the edges that the user counted, those at the tips of sharp corners, and periodic ones.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.geometry.graph import Stretch
from cvtmesh.meshing.asked import Request
from cvtmesh.meshing.boundary import divide_one, even_stops, walls_of
from cvtmesh.meshing.plan import Plan
from cvtmesh.meshing.sizes import FEATURE_SLOPE, WAKE, Background
from cvtmesh.meshing.tips import SHARP, cut_tips, wedges_of

_SAG = 0.002  # How far a curve may leave the polyline that sites slide on, in local sizes.


def settled_background(plan: Plan, request: Request, divisions: Mapping[str, int]) -> Background:
    """The resolved background. Its plan has a vertex at each end of a prescribed edge."""
    request.refuse_if_over(WAKE * sum(divisions.values()))
    plan = _cut_counted(plan, divisions) if divisions else plan
    twinned = [pair.names for pair in plan.graph.pairings if divisions.keys() & set(pair.names)]
    counted = [plan.graph.boundary_names.index(name) for name in set(divisions).union(*twinned)]
    wedges = wedges_of(plan)
    tip_vertices = wedges.hub[wedges.angle < SHARP]

    def background(plan: Plan) -> Background:
        tips = np.zeros(len(plan.vertices), bool)
        tips[tip_vertices] = True
        coarse = plan.whole & np.isin(plan.graph.labels, counted) if counted else plan.whole[:0]
        return Background(plan, request, tips, coarse)

    if len(tip_vertices):
        # Features are all known from the vertices, but the user's sizes must be sought out.
        draft = background(plan).resolve() if request.wanted.varies else background(plan)
        plan = cut_tips(plan, wedges, draft.sizes)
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
                f"divisions: {name!r} runs through {len(own)} pieces between fixed vertices, "
                f"so it cannot have {count} edges"
            )
        counts[own] = _apportion(count, plan.lengths[own])
    for pairing in graph.pairings:
        both = counts[pairing.chains]
        if ((both.min(1) > 0) & (both[:, 0] != both[:, 1])).any():
            raise InputError(f"divisions: the periodic pair {pairing.names} needs equal counts")
        counts[pairing.chains] = both.max(1, keepdims=True)
    plan, parents = plan.cut(*even_stops(np.maximum(counts, 1)))
    plan = plan.with_whole(np.flatnonzero(counts[parents]))
    return replace(plan, finest=plan.lengths * plan.whole)  # Finer sizes could only crowd them.


def _apportion(total: int, lengths: Floats) -> Ints:
    """Whole numbers from 1 up that sum to `total`, and make the longest edge as short as can be."""
    counts = 1 + ((total - len(lengths)) * lengths / lengths.sum()).astype(np.int64)
    for _ in range(total - counts.sum()):
        counts[(lengths / counts).argmax()] += 1
    return counts


def _with_finer_curves(background: Background) -> Plan | None:
    """The plan with more knots where its polylines sag by much of the size; None if none does."""
    plan, walls = background.plan, walls_of(background.state)
    start, knots, _ = plan.chains
    stretches, changed = dict(plan.graph.stretches), False
    finest, runs = background.sizes[walls.ends].min(1), plan.runs(walls.chain)
    for chain, (curve, t, points) in plan.graph.stretches.items():
        if plan.whole[chain]:
            continue
        own = slice(runs[chain], runs[chain + 1])
        pieces = walls.span[own, 0].searchsorted(knots[start[chain] : start[chain + 1] - 1, 2])
        sizes = np.minimum.reduceat(finest[own], pieces) * plan.scale
        chords, middles = np.diff(points, axis=0), curve.at((t[1:] + t[:-1]) / 2) - points[:-1]
        sag = abs(chords[:, 0] * middles[:, 1] - chords[:, 1] * middles[:, 0]) / np.hypot(*chords.T)
        if (sag > _SAG * sizes).any():
            counts = np.clip(np.ceil(1.3 * np.sqrt(sag / (_SAG * sizes))), 1, 64).astype(np.int64)
            piece, share = even_stops(counts)
            added = t[piece] + share * (t[piece + 1] - t[piece])
            t = np.insert(t, piece + 1, added)
            points = np.insert(points, piece + 1, curve.at(added), 0)
            stretches[chain], changed = Stretch(curve, t, points), True
    return replace(plan, graph=replace(plan.graph, stretches=stretches)) if changed else None


def _cut_periodic(background: Background) -> Plan:
    """Divide both chains of each pair alike, by the finer of their sizes."""
    plan, walls = background.plan, walls_of(background.state)

    runs, known = plan.runs(walls.chain), background.sizes

    def profile(chain: int) -> tuple[Floats, Floats]:
        own = slice(runs[chain], runs[chain + 1])
        sites = np.append(walls.ends[own, 0], walls.ends[own][-1, 1])
        return np.append(walls.span[own, 0], 1.0), known[sites]

    pairs = np.concatenate([pairing.chains for pairing in plan.graph.pairings])
    ends, images = plan.graph.ends[pairs[:, 0]], plan.graph.ends[pairs[:, 1], ::-1]
    at_vertices = known.copy()
    for _ in range(3):  # A corner of a cell that repeats both ways has three images.
        np.minimum.at(at_vertices, ends, at_vertices[images])
        np.minimum.at(at_vertices, images, at_vertices[ends])
    stops: dict[int, Floats] = {}
    for (one, other), (first, last) in zip(pairs, at_vertices[ends], strict=True):
        here, there, rise = profile(one), profile(other), FEATURE_SLOPE * plan.lengths[one]
        along = np.unique(np.concatenate([here[0], 1 - there[0], np.linspace(0, 1, 17)]))
        sizes = np.minimum(np.interp(along, *here), np.interp(1 - along, *there))
        sizes = np.minimum(sizes, np.minimum(first + rise * along, last + rise * (1 - along)))
        stops[one] = along[:0] if plan.whole[one] else divide_one(along, sizes, plan.lengths[one])
        stops[other] = 1 - stops[one][::-1]
    chains = sorted(stops)
    plan, parents = plan.cut(
        np.repeat(chains, [len(stops[chain]) for chain in chains]),
        np.concatenate([stops[chain] for chain in chains]),
    )
    return plan.with_whole(np.flatnonzero(np.isin(parents, chains)))
