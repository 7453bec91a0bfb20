"""Move one site at a time to where its triangles are nearest to equilateral.

A triangle's distortion is d = 1/q − 1. Its penalty is d, plus a steep term once d passes a
threshold, so the mean improves everywhere and the worst triangles come first.
"""

import math

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Point
from cvtmesh.cvt.field import SizeField, resize
from cvtmesh.cvt.labelled import FREE, PINNED, Labelled, destination, on_chain, put_site
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.triangulation.edits import should_flip
from cvtmesh.triangulation.halfedges import (
    SITES,
    apex,
    corners,
    first_spoke,
    following,
    head,
    next_spoke,
)
from cvtmesh.triangulation.planar import ROOT3, dot, minus, row, shape, squared_distance

LONGEST = 1.4  # An edge may not grow past this, in local sizes.
_STEEPNESS = 20.0


@inline
def penalty(distortion: float, threshold: float) -> float:
    excess = max(distortion - threshold, 0.0)
    return distortion + _STEEPNESS / threshold * excess * excess


@subroutine
def gather(state: Labelled, site: int, ring: Floats) -> int:
    """List the far edge of each triangle at a site as (x, y, x, y, longest square), relative to it."""
    mesh, size, count = state.mesh, state.sites.size, 0
    free = state.sites.chain[site] == FREE
    spoke = first = index(mesh.leaving[site]) if free else first_spoke(mesh, site)
    while spoke != NONE:
        if count == len(ring):
            return 0
        here, b, c = corners(mesh, spoke)
        ring[count, 0], ring[count, 1] = minus(b, here)
        ring[count, 2], ring[count, 3] = minus(c, here)
        ring[count, 4] = (LONGEST * (size[site] + size[head(mesh, spoke)]) / 2) ** 2
        ring[count, 5] = (LONGEST * (size[site] + size[apex(mesh, spoke)]) / 2) ** 2
        spoke, count = next_spoke(mesh, spoke, first), count + 1
    return count


@inline
def _newton(
    ring: Floats, count: int, threshold: float
) -> tuple[float, float, Point, tuple[float, float, float]]:
    """The ring's penalty and worst distortion, and the penalty's gradient and Hessian at its site.

    1/q = S/(2√3·A), with S = Σ edge² quadratic in the site and A = twice the area linear in it.
    """
    total = worst = gx = gy = hxx = hxy = hyy = 0.0
    for side in range(count):
        b, c = (ring[side, 0], ring[side, 1]), (ring[side, 2], ring[side, 3])
        area = b[0] * c[1] - b[1] * c[0]
        if area <= 0:
            return math.inf, math.inf, (0.0, 0.0), (1.0, 0.0, 1.0)
        nx, ny = (b[1] - c[1]) / area, (c[0] - b[0]) / area  # ∇A/A
        scale = 1 / (2 * ROOT3 * area)
        inverse = (dot(b, b) + dot(c, c) + squared_distance(b, c)) * scale
        dx, dy = (
            -2 * (b[0] + c[0]) * scale - inverse * nx,
            -2 * (b[1] + c[1]) * scale - inverse * ny,
        )
        excess = max(inverse - 1 - threshold, 0.0)
        bend = 2 * _STEEPNESS / threshold if excess > 0 else 0.0
        slope = 1 + bend * excess
        total, worst = total + penalty(inverse - 1, threshold), max(worst, inverse - 1)
        gx, gy = gx + slope * dx, gy + slope * dy
        hxx += slope * (4 * scale - 2 * dx * nx) + bend * dx * dx
        hxy += bend * dx * dy - slope * (dx * ny + dy * nx)
        hyy += slope * (4 * scale - 2 * dy * ny) + bend * dy * dy
    return total, worst, (gx, gy), (hxx, hxy, hyy)


@inline
def _judge(ring: Floats, count: int, at: Point, threshold: float) -> tuple[float, float]:
    """The ring's penalty and worst distortion with its site moved to `at`."""
    total = worst = 0.0
    for side in range(count):
        b, c = (ring[side, 0], ring[side, 1]), (ring[side, 2], ring[side, 3])
        q = shape(at, b, c)
        stretched = squared_distance(at, b) > max(ring[side, 4], dot(b, b))
        if q <= 0 or stretched or squared_distance(at, c) > max(ring[side, 5], dot(c, c)):
            return math.inf, math.inf
        total, worst = total + penalty(1 / q - 1, threshold), max(worst, 1 / q - 1)
    return total, worst


@subroutine
def smooth_site(
    state: Labelled, site: int, threshold: float, ceiling: float, ring: Floats
) -> float:
    """Take a Newton step on a site's penalty, and return the gain.

    No distortion is raised past `ceiling`.
    """
    count = gather(state, site, ring)
    before, worst, gradient, (hxx, hxy, hyy) = _newton(ring, count, threshold)
    if count == 0 or before == math.inf:
        return 0.0
    chain = index(state.sites.chain[site])
    if chain == FREE:
        scale = 1 / (hxy * hxy - hxx * hyy)
        step = (
            (hyy * gradient[0] - hxy * gradient[1]) * scale,
            (hxx * gradient[1] - hxy * gradient[0]) * scale,
        )
    else:
        tx, ty = on_chain(state.chains, chain, state.sites.along[site])[1]
        scale = -dot(gradient, (tx, ty)) / (hxx * tx * tx + 2 * hxy * tx * ty + hyy * ty * ty)
        step = scale * tx, scale * ty
    if not -dot(step, gradient) > 1e-5:
        return 0.0
    here, stride = row(state.mesh.points, site), 1.3
    for _ in range(3):
        point, along = destination(state, site, (stride * step[0], stride * step[1]))
        after, new_worst = _judge(ring, count, minus(point, here), threshold)
        if after < before and new_worst <= max(worst, ceiling):
            put_site(state, site, point, along)
            return before - after
        stride *= 0.4
    return 0.0


@kernel
def smooth_sweep(
    state: Labelled,
    field: SizeField,
    awake: Bools,
    threshold: float,
    ceiling: float,
    least_gain: float,
    ring: Floats,
) -> int:
    """Smooth the sites that are awake, without breaking the Delaunay property. Counts the wakers."""
    mesh, wakers = state.mesh, 0
    for site in range(mesh.counts[SITES]):
        if not awake[site] or state.sites.chain[site] == PINNED or mesh.leaving[site] == NONE:
            continue
        awake[site] = False
        point, along = row(mesh.points, site), state.sites.along[site]
        gain = smooth_site(state, site, threshold, ceiling, ring)
        if gain == 0:
            continue
        spoke = first = first_spoke(mesh, site)
        broken = False
        while spoke != NONE:
            broken |= should_flip(mesh, spoke) or should_flip(mesh, following(spoke))
            if gain > least_gain:
                awake[head(mesh, spoke)] = awake[apex(mesh, spoke)] = True
            spoke = next_spoke(mesh, spoke, first)
        if broken:
            put_site(state, site, point, along)
        else:
            resize(state, field, site)
            wakers += gain > least_gain
    return wakers
