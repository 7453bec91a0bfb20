"""The Voronoi diagram of moving sites, kept as their Delaunay triangulation."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.errors import InputError
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.tessellation.plane.insertion import delaunay, is_flat
from cvtmesh.triangulation.edits import flip, should_flip
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    corners,
    following,
    next_spoke,
    opposite,
    triangle_of,
)
from cvtmesh.triangulation.locality import along_curve
from cvtmesh.triangulation.planar import (
    circumcentre,
    dot,
    minus,
    row,
    shifted,
    squared_distance,
    twice_area,
)

DOMAIN_RADIUS = 2.2  # A `Frame` keeps the domain within 1.5 of the origin along each axis.
# Ghost sites close every real cell and rule out collinear input. This far out, as a multiple of
# the real sites' reach, their own cells cannot touch the domain.
GHOSTS = 3.0 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
FARTHEST = 1e6  # Of the nearest site. Beyond it, rounding would show in the cells.
RESOLUTION = 2.0**-60  # Sites closer than this are one, so that no product underflows.
SHRINK = 0.9  # The most of its area that a triangle may lose in one stride of a site.
STRIDES = 48  # A site that needs more is bound far away, or onto another site.


class _Late(NamedTuple):
    """The sites that could not jump straight to their targets."""

    sites: Ints
    held: Bools  # For each site, whether it is one of them, or a ghost.
    before: Floats  # Where each site was.


class Diagram:
    """`mesh` holds the sites numbered `owners`, and then the ghosts.

    `vertices` has the circumcentre of each of its triangles.
    """

    def __init__(self, sites: Floats) -> None:
        self._build(sites)

    def move(self, sites: Floats) -> None:
        """Follow the sites by flips, or start afresh where they went too far for that."""
        whole = len(sites) == len(self.owners) and np.abs(sites).max() <= self._reach
        if whole and self._follow(sites.take(self.owners, axis=0)):
            _circumcentres(self.mesh, self.vertices)
        else:
            self._build(sites)

    def _follow(self, targets: Floats) -> bool:
        mesh, count = self.mesh, len(targets)
        late = _Late(np.empty(count, np.int64), np.arange(count + 4) >= count, mesh.points.copy())
        mesh.points[:count] = targets
        # A triangle puts at most one edge on the stack, once for itself and once for each corner.
        return _catch_up(mesh, targets, late, np.empty(4 * len(mesh.region) + 4, np.int32))

    def _build(self, sites: Floats) -> None:
        self.owners = _contenders(sites)
        points = sites.take(self.owners, axis=0)
        self._reach = max(DOMAIN_RADIUS, 1.1 * np.abs(points).max())
        points = np.concatenate([points, self._reach * GHOSTS])
        self.mesh = delaunay(points)
        self.vertices = np.empty((len(self.mesh.region), 2))
        _circumcentres(self.mesh, self.vertices)


def _contenders(sites: Floats) -> Ints:
    """The distinct sites that could own part of the domain, in an order with locality."""
    distances = np.abs(sites.view(complex)[:, 0])
    if distances.min() > FARTHEST:
        raise InputError(
            f"every site is over {FARTHEST:,.0f} times the domain's width away from it; "
            "are they in the same coordinates?"
        )
    near = np.flatnonzero(distances <= distances.min() + 2 * DOMAIN_RADIUS)
    places = along_curve(sites.take(near, axis=0))
    order = np.argsort(places)
    if not np.diff(places[order]).all():  # Only then can there be duplicates.
        rounded = np.rint(sites[near] / RESOLUTION).view(complex)[:, 0]
        distinct = np.unique(rounded, return_index=True)[1]
        order = distinct[np.argsort(places[distinct], kind="stable")]
    return near[order]


@kernel
def _catch_up(mesh: Triangulation, targets: Floats, late: _Late, stack: Ints) -> bool:
    """Make a triangulation Delaunay again after its sites have jumped, or report failure."""
    delayed = doubts = checked = 0
    for triangle in range(len(mesh.region)):
        delayed, doubts = _inspect(mesh, triangle, late, delayed, stack, doubts)
    while checked < delayed:  # Putting one site back may fold another of its triangles.
        spoke = first = index(mesh.leaving[late.sites[checked]])
        while spoke != NONE:
            delayed, doubts = _inspect(mesh, triangle_of(spoke), late, delayed, stack, doubts)
            spoke = next_spoke(mesh, spoke, first)
        checked += 1
    if not _restore(mesh, stack, doubts):
        return False
    for site in late.sites[:delayed]:
        if not _escort(mesh, index(site), row(targets, site), stack):
            return False
    return True


@inline
def _inspect(
    mesh: Triangulation, triangle: int, late: _Late, delayed: int, stack: Ints, doubts: int
) -> tuple[int, int]:
    """Put a folded triangle's sites back among the late, and stack a side that may need a flip."""
    a, b, c = _corners_of(mesh, triangle)
    if is_flat(a, b, c):
        for site in mesh.origin[3 * triangle : 3 * triangle + 3]:
            if not late.held[site]:
                late.held[site], late.sites[delayed] = True, site
                mesh.points[site, 0], mesh.points[site, 1] = row(late.before, index(site))
                delayed += 1
    # Two angles add up to more than 180° only if one is obtuse, and few are.
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    side = 0 if dot(bc, ca) > 0 else 1 if dot(ca, ab) > 0 else 2 if dot(ab, bc) > 0 else NONE
    if side == NONE:
        return delayed, doubts
    stack[doubts] = 3 * triangle + side
    return delayed, doubts + 1


@inline
def _corners_of(mesh: Triangulation, triangle: int) -> tuple[Point, Point, Point]:
    """`corners` for a sweep over all triangles. Unsigned indices spare the tests for i < 0."""
    edge, origin = index(np.uint32(3 * triangle)), mesh.origin
    return (
        row(mesh.points, index(np.uint32(origin[edge]))),
        row(mesh.points, index(np.uint32(origin[edge + 1]))),
        row(mesh.points, index(np.uint32(origin[edge + 2]))),
    )


@inline
def _stride(mesh: Triangulation, site: int, target: Point) -> bool:
    """Move a site toward its target without folding a triangle, and say whether it arrived."""
    share = 1.0
    spoke = first = index(mesh.leaving[site])
    while spoke != NONE:
        here, b, c = corners(mesh, spoke)
        before, after = twice_area(here, b, c), twice_area(target, b, c)
        if after <= (1 - SHRINK) * abs(before):
            share = min(share, SHRINK * before / (before - after) if before > 0 else 0.0, SHRINK)
        spoke = next_spoke(mesh, spoke, first)
    if share < 1:
        here = row(mesh.points, site)
        target = shifted(here, minus(target, here), share)
    mesh.points[site, 0], mesh.points[site, 1] = target
    return share == 1


@subroutine
def _escort(mesh: Triangulation, site: int, target: Point, stack: Ints) -> bool:
    """Take a site the rest of the way. A triangle in its path is flipped away as it flattens."""
    for _ in range(STRIDES):
        arrived = _stride(mesh, site, target)
        count, spoke = 0, index(mesh.leaving[site])
        first = spoke
        while spoke != NONE:
            stack[count], stack[count + 1] = spoke, following(spoke)
            count += 2
            spoke = next_spoke(mesh, spoke, first)
        if not _restore(mesh, stack, count):
            return False
        if arrived:
            return True
    return False


@subroutine
def _restore(mesh: Triangulation, stack: Ints, count: int) -> bool:
    """Lawson's flips, from the edges on the stack. Fails where a new start would be cheaper."""
    for _ in range(4 * len(mesh.twin)):
        if count == 0 or count + 3 > len(stack):
            break
        count -= 1
        edge = index(stack[count])
        if should_flip(mesh, edge):
            twin = opposite(mesh, edge)
            flip(mesh, edge)
            for side in (edge, following(edge), twin, following(twin)):
                stack[count] = side
                count += 1
    return count == 0


@kernel
def _circumcentres(mesh: Triangulation, centres: Floats) -> None:
    for triangle in range(len(centres)):
        a, b, c = _corners_of(mesh, triangle)
        # Seen from afar, two close sites are all but the same vector, so stand at one of them.
        if squared_distance(b, c) < min(squared_distance(a, b), squared_distance(a, c)):
            a, b, c = b, c, a
        centres[triangle, 0], centres[triangle, 1] = circumcentre(a, b, c)
