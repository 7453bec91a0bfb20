"""The Voronoi diagram of moving sites, kept as their Delaunay triangulation."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints, Point
from cvtmesh.errors import InputError
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.triangulation.backend import triangulate
from cvtmesh.triangulation.edits import flip, should_flip
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    corners,
    following,
    link,
    next_spoke,
    opposite,
)
from cvtmesh.triangulation.planar import cross, dot, minus, row, shifted, twice_area

DOMAIN_RADIUS = 2.2  # A `Frame` keeps the domain within 1.5 of the origin along each axis.
# Ghost sites close every real cell and rule out collinear input. This far out, as a multiple of
# the real sites' reach, their own cells cannot touch the domain.
GHOSTS = 3.0 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
FARTHEST = 1e6  # Of the nearest site. Beyond it, rounding would show in the cells.
RESOLUTION = 2.0**-60  # Sites closer than this are one, so that no product underflows.
SHRINK = 0.9  # The most of its area that a triangle may lose in one stride of a site.
STRIDES = 48  # A site that needs more is bound far away, or onto another site.


class Diagram:
    """`mesh` holds the sites numbered `owners`, and then the ghosts."""

    def __init__(self, sites: Floats) -> None:
        self._build(sites)

    def move(self, sites: Floats) -> None:
        """Follow the sites by flips, or start afresh where they went too far for that."""
        whole = len(sites) == len(self.owners) and np.abs(sites).max() <= self._reach
        if not (whole and _follow(self.mesh, sites.take(self.owners, axis=0), *self._scratch)):
            self._build(sites)

    def vertices(self) -> Floats:
        """The diagram's vertices: each triangle's circumcentre."""
        centres = np.empty((len(self.mesh.region), 2))
        _circumcentres(self.mesh, centres)
        return centres

    def _build(self, sites: Floats) -> None:
        self.owners = _contenders(sites)
        points = sites.take(self.owners, axis=0)
        self._reach = max(DOMAIN_RADIUS, 1.1 * np.abs(points).max())
        points = np.concatenate([points, self._reach * GHOSTS])
        self.mesh = link(points, triangulate(points))
        self._scratch = np.empty(len(points), np.int32), np.empty_like(self.mesh.twin)


def _contenders(sites: Floats) -> Ints:
    """The distinct sites that could own part of the domain, from left to right for locality."""
    places = np.rint(sites / RESOLUTION).view(complex)[:, 0]
    distances = np.abs(places) * RESOLUTION
    if distances.min() > FARTHEST:
        raise InputError(
            f"every site is over {FARTHEST:,.0f} times the domain's width away from it; "
            "are they in the same coordinates?"
        )
    near = np.flatnonzero(distances <= distances.min() + 2 * DOMAIN_RADIUS)
    in_order = near[np.argsort(places.real[near])]
    if np.diff(places.real[in_order]).all():  # Sorting by one key is several times faster.
        return in_order
    return near[np.unique(places[near], return_index=True)[1]]


@kernel
def _follow(mesh: Triangulation, targets: Floats, late: Ints, stack: Ints) -> bool:
    """Move every site to its target and stay Delaunay throughout, or report failure."""
    delayed = 0
    for site in range(len(targets)):
        if not _stride(mesh, site, row(targets, site)):
            late[delayed] = site
            delayed += 1
    for edge in range(len(mesh.twin)):
        if edge < mesh.twin[edge] and should_flip(mesh, edge):
            stack[0] = edge
            if not _restore(mesh, stack, 1):
                return False
    for site in late[:delayed]:  # noqa: SIM110, as numba has no `all` of a generator.
        if not _escort(mesh, index(site), row(targets, site), stack):
            return False
    return True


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
    for _ in range(4 * len(stack)):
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
        a, b, c = corners(mesh, 3 * triangle)
        p, q, across = minus(b, a), minus(c, a), minus(c, b)
        # Seen from afar, two close sites are all but the same vector, so stand at one of them.
        if dot(across, across) < min(dot(p, p), dot(q, q)):
            a, p, q = b, across, minus(a, b)
        pp, qq, half = dot(p, p), dot(q, q), 0.5 / cross(p, q)
        centres[triangle, 0] = a[0] + half * (pp * q[1] - qq * p[1])
        centres[triangle, 1] = a[1] + half * (qq * p[0] - pp * q[0])
