"""Move one site at a time to where its triangles are nearest to equilateral.

A triangle's distortion is d = 1/q − 1. Its penalty is d, plus a steep term once d passes a
threshold, so the mean improves everywhere and the worst triangles come first.
"""

import math

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Point
from cvtmesh.cvt.field import SizeField, resize
from cvtmesh.cvt.labelled import FREE, PINNED, Labelled, destination, on_chain, put_site, ring_start
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.triangulation.edits import should_flip
from cvtmesh.triangulation.halfedges import (
    apex,
    corners,
    corners_of,
    following,
    head,
    next_spoke,
    preceding,
    tail,
)
from cvtmesh.triangulation.planar import (
    ROOT3,
    cross,
    distance,
    dot,
    minus,
    row,
    shape,
    squared_distance,
    twice_area,
)

LONGEST = 1.38  # An edge may not grow past this, in local sizes.
THRESHOLD = 0.05
_STEEPNESS = 20.0
_OVER_RELAXATION = 1.3
LEAST_GAIN = 2e-3  # The usual gain in penalty under which a move does not wake the neighbours.
_CHUNK = 250_000  # Visits to sites between two chances to see Ctrl-C.

Hessian = tuple[float, float, float]  # xx, xy, yy


def ring_scratch() -> Floats:
    """Each triangle at a site: its other two corners as (x, y, longest square) from the site."""
    return np.empty((64, 6))


@inline
def penalty(distortion: float, threshold: float) -> float:
    excess = max(distortion - threshold, 0.0)
    return distortion + _STEEPNESS / threshold * excess * excess


@inline
def distortion_and_fault(state: Labelled, triangle: int) -> tuple[float, float]:
    """A triangle's 1/q − 1, and its fault: what of that could be helped, plus long edges."""
    mesh, size = state.mesh, state.sites.size
    a, b, c = corners_of(mesh, triangle)
    q = shape(a, b, c)
    if not q > 0:
        return math.inf, math.inf
    best, overlong = 1.0, 0.0
    for edge in range(3 * triangle, 3 * triangle + 3):
        wall = mesh.wall[edge]
        limit = LONGEST * (size[tail(mesh, edge)] + size[head(mesh, edge)]) / 2
        if squared_distance(a, b) > limit * limit:
            prescribed = wall != NONE and state.chains.whole[wall >> 1]
            overlong = max(overlong, 0.0 if prescribed else distance(a, b) / limit - 1)
        if wall != NONE and mesh.wall[preceding(edge)] != NONE:
            sides = distance(a, b) * distance(a, c)
            cosine, sine = dot(minus(b, a), minus(c, a)) / sides, twice_area(a, b, c) / sides
            if cosine > 0.5:  # An isosceles triangle is the best that this corner allows.
                best = min(best, ROOT3 * sine / (2 - cosine))
        a, b, c = b, c, a
    return 1 / q - 1, best / q - 1 + 3 * overlong + (_obtuseness(a, b, c) if q < 0.85 else 0.0)


@subroutine
def _obtuseness(a: Point, b: Point, c: Point) -> float:
    """How far the widest angle is past 95°. It harms a solution more than q shows."""
    least = min(
        dot(minus(b, a), minus(c, a)), dot(minus(c, b), minus(a, b)), dot(minus(a, c), minus(b, c))
    )
    return max(math.atan2(-least, twice_area(a, b, c)) - math.radians(5), 0.0)


@kernel
def measure_faults(state: Labelled, faults: Floats) -> float:
    """Write down each triangle's fault, and return the worst distortion."""
    worst = 0.0
    for triangle in range(len(faults)):
        own, faults[triangle] = distortion_and_fault(state, triangle)
        worst = max(worst, own)
    return worst


def smooth(
    state: Labelled,
    field: SizeField,
    awake: Bools,
    sweeps: int,
    ceiling: float,
    least_gain: float,
    delaunay: bool,
) -> None:
    """Sweep over the sites that are awake. Each then sleeps until a neighbour's move wakes it."""
    ring, total = ring_scratch(), sweeps * len(awake)
    for done in range(0, total, _CHUNK):
        site, visits = done % len(awake), min(_CHUNK, total - done)
        _visit(state, field, awake, site, visits, ceiling, least_gain, delaunay, ring)
        if not awake.any():
            return


@kernel
def _visit(
    state: Labelled,
    field: SizeField,
    awake: Bools,
    start: int,
    visits: int,
    ceiling: float,
    least_gain: float,
    delaunay: bool,
    ring: Floats,
) -> None:
    mesh, site = state.mesh, start - 1
    for _ in range(visits):
        site = site + 1 if site + 1 < len(awake) else 0
        if not awake[site]:
            continue
        awake[site] = False
        if state.sites.chain[site] == PINNED:
            continue
        point, along = row(mesh.points, site), state.sites.along[site]
        gain = smooth_site(state, site, THRESHOLD, ceiling, least_gain, ring)
        if gain == 0:
            continue
        spoke = first = ring_start(state, site)
        broken = False
        while spoke != NONE:
            if delaunay:
                broken |= should_flip(mesh, spoke) or should_flip(mesh, following(spoke))
            if gain > least_gain:
                awake[head(mesh, spoke)] = awake[apex(mesh, spoke)] = True
            spoke = next_spoke(mesh, spoke, first)
        if broken:
            put_site(state, site, point, along)
        else:
            resize(state, field, site)


@inline
def smooth_site(
    state: Labelled, site: int, threshold: float, ceiling: float, least_gain: float, ring: Floats
) -> float:
    """Take a Newton step on a site's penalty, and return the gain.

    No distortion is raised past `ceiling`.
    """
    count = _gather(state, site, ring)
    before, worst, (gx, gy), (xx, xy, yy) = _expand(ring, count, threshold)
    chain = index(state.sites.chain[site])
    if chain == FREE:
        scale = 1 / (xy * xy - xx * yy)
        step = (yy * gx - xy * gy) * scale, (xx * gy - xy * gx) * scale
    else:
        tx, ty = on_chain(state.chains, chain, state.sites.along[site])[1]
        scale = -(gx * tx + gy * ty) / (xx * tx * tx + 2 * xy * tx * ty + yy * ty * ty)
        step = scale * tx, scale * ty
    if not -dot(step, (gx, gy)) > 0.3 * least_gain:
        return 0.0
    here, stride = row(state.mesh.points, site), _OVER_RELAXATION
    for _ in range(3):
        point, along = destination(state, site, (stride * step[0], stride * step[1]))
        after, new_worst = _judge(ring, count, minus(point, here), threshold)
        if after < before and new_worst <= max(worst, ceiling):
            put_site(state, site, point, along)
            return before - after
        stride *= 0.4
    return 0.0


@inline
def _gather(state: Labelled, site: int, ring: Floats) -> int:
    mesh, size, count = state.mesh, state.sites.size, 0
    spoke = first = ring_start(state, site)
    while spoke != NONE:
        if count == len(ring):
            return 0
        here, b, c = corners(mesh, spoke)
        ring[count, 0], ring[count, 1] = minus(b, here)
        ring[count, 2] = (LONGEST * (size[site] + size[head(mesh, spoke)]) / 2) ** 2
        ring[count, 3], ring[count, 4] = minus(c, here)
        ring[count, 5] = (LONGEST * (size[site] + size[apex(mesh, spoke)]) / 2) ** 2
        spoke, count = next_spoke(mesh, spoke, first), count + 1
    return count


@inline
def _expand(ring: Floats, count: int, threshold: float) -> tuple[float, float, Point, Hessian]:
    """The ring's penalty and worst distortion, and the penalty's two derivatives at its site.

    1/q = S/(2√3·A), with S = Σ edge² quadratic in the site and A = twice the area linear in it.
    """
    total = worst = gx = gy = xx = xy = yy = 0.0
    stiffness = 2 * _STEEPNESS / threshold
    for side in range(count):
        b, c = (ring[side, 0], ring[side, 1]), (ring[side, 3], ring[side, 4])
        if not cross(b, c) > 0:
            return math.inf, math.inf, (0.0, 0.0), (1.0, 0.0, 1.0)
        per_area = 1 / cross(b, c)
        nx, ny = (b[1] - c[1]) * per_area, (c[0] - b[0]) * per_area  # ∇A/A
        scale = per_area * (1 / (2 * ROOT3))
        inverse = (dot(b, b) + dot(c, c) + squared_distance(b, c)) * scale
        dx = -2 * (b[0] + c[0]) * scale - inverse * nx
        dy = -2 * (b[1] + c[1]) * scale - inverse * ny
        excess = max(inverse - 1 - threshold, 0.0)
        slope, bend = 1 + stiffness * excess, stiffness if excess > 0 else 0.0
        total, worst = total + penalty(inverse - 1, threshold), max(worst, inverse - 1)
        gx, gy = gx + slope * dx, gy + slope * dy
        xx += bend * dx * dx + slope * (4 * scale - 2 * dx * nx)
        xy += bend * dx * dy - slope * (dx * ny + dy * nx)
        yy += bend * dy * dy + slope * (4 * scale - 2 * dy * ny)
    return total, worst, (gx, gy), (xx, xy, yy)


@inline
def _judge(ring: Floats, count: int, at: Point, threshold: float) -> tuple[float, float]:
    """The ring's penalty and worst distortion with its site moved to `at`."""
    total = worst = 0.0
    for side in range(count):
        b, c = (ring[side, 0], ring[side, 1]), (ring[side, 3], ring[side, 4])
        to_b, to_c, area = squared_distance(at, b), squared_distance(at, c), twice_area(at, b, c)
        if (
            area <= 0
            or to_b > max(ring[side, 2], dot(b, b))
            or to_c > max(ring[side, 5], dot(c, c))
        ):
            return math.inf, math.inf
        own = (to_b + to_c + squared_distance(b, c)) / (2 * ROOT3 * area) - 1
        total, worst = total + penalty(own, threshold), max(worst, own)
    return total, worst
