"""Try edits at the worst triangles, and keep those after which the patch around them is better."""

import math
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.cvt.field import SizeField, resize
from cvtmesh.cvt.labelled import FREE, Labelled, bisect, destination, permitted, put_site
from cvtmesh.heap import Heap, pop, push
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.meshing.patch import Patch, add_site, add_triangle, surround, undo
from cvtmesh.meshing.smoothing import LONGEST, penalty, smooth_site
from cvtmesh.triangulation.edits import collapse, flip, has_room, should_flip
from cvtmesh.triangulation.halfedges import (
    SITES,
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
    triangle_of,
)
from cvtmesh.triangulation.planar import (
    distance,
    dot,
    minus,
    row,
    shape,
    squared_distance,
    twice_area,
)

FLIP, SPLIT, COLLAPSE, SHAKE = range(4)


class Workshop(NamedTuple):
    queue: Heap  # Triangles, worst first.
    failures: Ints  # Triangle → the trials that have failed at it.
    patch: Patch
    ring: Floats
    random: Ints  # The generator's state.
    goal: float  # The distortion under which a triangle is left alone.
    ceiling: float  # The worst distortion at the start, which no edit may pass.
    tune: Floats
    stats: Ints


@inline
def _uniform(shop: Workshop) -> float:
    """The Park–Miller generator, in [0, 1). numba's own is shared by all that a thread runs."""
    shop.random[0] = shop.random[0] * 48271 % 2147483647
    return shop.random[0] / 2147483647


@subroutine
def distortion(state: Labelled, triangle: int) -> tuple[float, float]:
    """A triangle's 1/q − 1, and its fault: the part that could be helped, plus any overlong edge."""
    mesh, size = state.mesh, state.sites.size
    a, b, c = corners(mesh, 3 * triangle)
    q = shape(a, b, c)
    if not q > 0:
        return math.inf, math.inf
    best, overlong = 1.0, 0.0
    for edge in range(3 * triangle, 3 * triangle + 3):
        limit = LONGEST * (size[tail(mesh, edge)] + size[head(mesh, edge)]) / 2
        if squared_distance(a, b) > limit * limit:
            if mesh.wall[edge] == NONE or not state.chains.whole[mesh.wall[edge] >> 1]:
                overlong = max(overlong, distance(a, b) / limit - 1)
        if mesh.wall[edge] != NONE and mesh.wall[preceding(edge)] != NONE:
            cosine = dot(minus(b, a), minus(c, a)) / (distance(a, b) * distance(a, c))
            if cosine > 0.5:  # An isosceles triangle is the best that this corner allows.
                sine = twice_area(a, b, c) / (distance(a, b) * distance(a, c))
                best = min(best, math.sqrt(3) * sine / (2 - cosine))
        a, b, c = b, c, a
    return 1 / q - 1, best / q - 1 + overlong


@kernel
def survey(state: Labelled, faults: Floats) -> float:
    """Write down each triangle's fault, and return the worst distortion."""
    worst = 0.0
    for triangle in range(len(faults)):
        faults[triangle] = 0.0
        if state.mesh.origin[3 * triangle] != NONE:
            own, faults[triangle] = distortion(state, triangle)
            worst = max(worst, own)
    return worst


@kernel
def run_trials(state: Labelled, field: SizeField, shop: Workshop, most: int) -> int:
    """Work down the queue for `most` trials, or until it or the room runs out. Returns the trials."""
    mesh, queue, patch, trials = state.mesh, shop.queue, shop.patch, 0
    while trials < most and queue.length[0] and has_room(mesh):
        key, triangle = pop(queue)
        if mesh.origin[3 * triangle] == NONE:
            continue
        fault = distortion(state, triangle)[1]
        failures = shop.failures[triangle]
        if fault <= shop.goal or abs(key - _priority(shop, fault, failures)) > 1e-12:
            continue  # It has changed since, and was queued again if need be.
        trials += 1
        surround(state, patch, triangle, 2 if failures < shop.tune[0] else 3)
        if not _try(state, field, shop, triangle, shop.tune[1] * fault):
            undo(state, patch)
            shop.failures[triangle] += 1
            if failures < shop.tune[2]:
                push(queue, _priority(shop, fault, failures + 1), triangle)
            continue
        shop.failures[triangle] += 1
        for member in patch.triangles[: patch.counts[TRIANGLES]]:
            if mesh.origin[3 * member] != NONE and queue.length[0] < len(queue.keys) - 1:
                fault = distortion(state, member)[1]
                if fault > shop.goal and shop.failures[member] < shop.tune[2]:
                    push(queue, _priority(shop, fault, shop.failures[member]), member)
    return trials


@inline
def _priority(shop: Workshop, fault: float, failures: int) -> float:
    """Worst first, but a triangle that resists makes way for the others."""
    return -fault / (1 + shop.tune[3] * failures)


@subroutine
def _try(
    state: Labelled, field: SizeField, shop: Workshop, triangle: int, threshold: float
) -> bool:
    mesh, patch = state.mesh, shop.patch
    threshold = max(threshold, shop.tune[4])
    before = _assess(state, shop, threshold)
    kind = _edit(state, shop, triangle)
    if kind == NONE:
        return False
    shop.stats[2 * kind] += 1
    for sweep in range(int(shop.tune[5])):
        gain = 0.0
        for site in patch.sites[: patch.counts[SITES]]:
            if mesh.leaving[site] != NONE:
                gain += smooth_site(state, site, threshold, math.inf, shop.ring)
                shop.stats[8] += 1
        if sweep >= 1 and _flip_within(mesh, patch):
            continue
        after = _assess(state, shop, threshold)
        if sweep >= 1 and (after - shop.tune[6] * gain > before or gain < 0.02 * after):
            break
    for site in patch.sites[: patch.counts[SITES]]:
        if mesh.leaving[site] != NONE:
            resize(state, field, site)
    if not _assess(state, shop, threshold) < before * (1 - shop.tune[7]):
        return False
    for member in patch.triangles[: patch.counts[TRIANGLES]]:
        if mesh.origin[3 * member] != NONE:
            if distortion(state, member)[0] > shop.ceiling:
                return False
            for edge in range(3 * member, 3 * member + 3):
                if should_flip(mesh, edge):
                    return False
    shop.stats[2 * kind + 1] += 1
    return True


@subroutine
def _assess(state: Labelled, shop: Workshop, threshold: float) -> float:
    total = 0.0
    for member in shop.patch.triangles[: shop.patch.counts[TRIANGLES]]:
        if state.mesh.origin[3 * member] != NONE:
            total += penalty(distortion(state, member)[1], threshold)
    return total


@inline
def _is_inside(mesh: Triangulation, patch: Patch, edge: int) -> bool:
    return mesh.twin[edge] == NONE or patch.has_triangle[triangle_of(opposite(mesh, edge))]


@subroutine
def _flip_within(mesh: Triangulation, patch: Patch) -> bool:
    flipped = False
    for member in patch.triangles[: patch.counts[TRIANGLES]]:
        for edge in range(3 * member, 3 * member + 3):
            if edge < mesh.twin[edge] and _is_inside(mesh, patch, edge) and should_flip(mesh, edge):
                flip(mesh, edge)
                flipped = True
    return flipped


@subroutine
def _edit(state: Labelled, shop: Workshop, triangle: int) -> int:
    """Make one edit, picked at random, at or beside a triangle. Returns its kind."""
    mesh, patch = state.mesh, shop.patch
    for _ in range(12):
        edge = 3 * triangle + int(3 * _uniform(shop))
        while (
            _uniform(shop) < shop.tune[8]
            and mesh.twin[edge] != NONE
            and _is_inside(mesh, patch, edge)
        ):
            twin = opposite(mesh, edge)
            edge = following(twin) if _uniform(shop) < 0.5 else preceding(twin)
        if not _is_inside(mesh, patch, edge):
            continue
        a, b, c = corners(mesh, edge)
        stretch = (
            2
            * distance(a, b)
            / (state.sites.size[tail(mesh, edge)] + state.sites.size[head(mesh, edge)])
        )
        stretch = math.sqrt(
            2 * squared_distance(a, b) / (squared_distance(a, c) + squared_distance(b, c))
        ) ** shop.tune[9] * stretch ** (1 - shop.tune[9])
        pick = _uniform(shop)
        if pick < shop.tune[10]:
            if stretch > 1 and _flip(mesh, edge):
                return FLIP
        elif pick < shop.tune[11]:
            if stretch > 1 and _split(state, patch, edge):
                return SPLIT
        elif pick < shop.tune[12]:
            if _uniform(shop) < 0.5 and mesh.twin[edge] != NONE:
                edge = opposite(mesh, edge)
            if stretch < 1 and _collapse(state, patch, edge):
                return COLLAPSE
        else:
            return SHAKE
    return SHAKE


@inline
def _flip(mesh: Triangulation, edge: int) -> bool:
    if mesh.wall[edge] != NONE:
        return False
    a, b, c = corners(mesh, edge)
    d = row(mesh.points, apex(mesh, opposite(mesh, edge)))
    if min(shape(d, b, c), shape(c, a, d)) < 0.05:
        return False
    flip(mesh, edge)
    return True


@inline
def _split(state: Labelled, patch: Patch, edge: int) -> bool:
    mesh = state.mesh
    if mesh.wall[edge] != NONE and state.chains.whole[mesh.wall[edge] >> 1]:
        return False
    before = mesh.counts[TRIANGLES]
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
            other = preceding(spoke) if head(mesh, spoke) == kept else spoke
            if mesh.wall[other] != NONE:
                return False
        elif shape(row(mesh.points, kept), b, c) < 0.02:
            return False
        spoke = next_spoke(mesh, spoke, first)
    collapse(mesh, edge)
    return True
