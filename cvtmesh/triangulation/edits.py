"""Local changes to a triangulation: flips, insertions and removals."""

from cvtmesh.arrays import NONE, Point
from cvtmesh.jit import inline, kernel, subroutine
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
    wall_on,
)
from cvtmesh.triangulation.planar import breaks_delaunay, row


@inline
def join(mesh: Triangulation, edge: int, twin: int, wall: int) -> None:
    mesh.twin[edge], mesh.wall[edge] = twin, wall
    if twin != NONE:
        mesh.twin[twin], mesh.wall[twin] = edge, NONE if wall == NONE else wall ^ 1


@inline
def _take_over(mesh: Triangulation, edge: int, old: int) -> None:
    join(mesh, edge, opposite(mesh, old), wall_on(mesh, old))


@inline
def should_flip(mesh: Triangulation, edge: int) -> bool:
    twin = opposite(mesh, edge)
    if twin == NONE or wall_on(mesh, edge) != NONE:
        return False
    a, b, left = corners(mesh, edge)
    return breaks_delaunay(a, b, left, row(mesh.points, apex(mesh, twin)))


@inline
def flip(mesh: Triangulation, edge: int) -> None:
    """Swap diagonal ab of triangles abc and bad for cd. `edge` becomes db, and its twin ca."""
    twin = opposite(mesh, edge)
    a, b, c, d = tail(mesh, edge), tail(mesh, twin), apex(mesh, edge), apex(mesh, twin)
    mesh.origin[edge], mesh.origin[twin] = d, c
    _take_over(mesh, edge, preceding(twin))
    _take_over(mesh, twin, preceding(edge))
    join(mesh, preceding(edge), preceding(twin), NONE)
    mesh.leaving[a], mesh.leaving[b] = following(twin), following(edge)


@kernel
def flip_pass(mesh: Triangulation) -> int:
    """Flip each edge that is not Delaunay, and count them. Repeat until there are none."""
    flips = 0
    for edge in range(3 * mesh.counts[TRIANGLES]):
        if edge < mesh.twin[edge] and should_flip(mesh, edge):
            flip(mesh, edge)
            flips += 1
    return flips


@subroutine
def legalise(mesh: Triangulation, site: int) -> None:
    """Make the triangulation Delaunay again after `site` was inserted."""
    spoke = first_spoke(mesh, site)
    start = head(mesh, spoke)
    while True:
        far = following(spoke)
        if should_flip(mesh, far):
            spoke = opposite(mesh, far)
            flip(mesh, far)
        else:
            spoke = opposite(mesh, preceding(spoke))
            if spoke == NONE or head(mesh, spoke) == start:
                return


@inline
def has_room(mesh: Triangulation) -> bool:
    return mesh.counts[SITES] < len(mesh.leaving)


@inline
def _add_site(mesh: Triangulation, point: Point) -> int:
    site = mesh.counts[SITES]
    mesh.counts[SITES] += 1
    mesh.points[site, 0], mesh.points[site, 1] = point
    return site


@subroutine
def _cut(mesh: Triangulation, edge: int, site: int) -> int:
    """Turn abc, where `edge` is ab, into asc and a new sbc. Returns sb, for the caller to join."""
    new = 3 * mesh.counts[TRIANGLES]
    mesh.counts[TRIANGLES] += 1
    mesh.region[triangle_of(new)] = mesh.region[triangle_of(edge)]
    after, b = following(edge), head(mesh, edge)
    mesh.origin[new], mesh.origin[new + 1], mesh.origin[new + 2] = site, b, apex(mesh, edge)
    mesh.origin[after] = site
    _take_over(mesh, new + 1, after)
    join(mesh, after, new + 2, NONE)
    mesh.leaving[site], mesh.leaving[b] = after, new + 1
    return new


@subroutine
def split_edge(mesh: Triangulation, edge: int, point: Point) -> int:
    """Insert a site on an edge, or beside it, and return the site. A wall stays a wall."""
    site, twin, wall = _add_site(mesh, point), opposite(mesh, edge), wall_on(mesh, edge)
    onward = _cut(mesh, edge, site)
    if twin != NONE:
        join(mesh, edge, _cut(mesh, twin, site), wall)
    join(mesh, onward, twin, wall)
    return site


@subroutine
def split_triangle(mesh: Triangulation, triangle: int, point: Point) -> int:
    """Insert a site inside a triangle, and return the site."""
    site, edge = _add_site(mesh, point), 3 * triangle
    a, b, wall, twin = tail(mesh, edge), head(mesh, edge), wall_on(mesh, edge), opposite(mesh, edge)
    onward = _cut(mesh, edge, site)
    new = 3 * mesh.counts[TRIANGLES]
    mesh.counts[TRIANGLES] += 1
    mesh.region[triangle_of(new)] = mesh.region[triangle]
    mesh.origin[new], mesh.origin[new + 1], mesh.origin[new + 2] = a, b, site
    join(mesh, new, twin, wall)
    join(mesh, new + 1, onward, NONE)
    join(mesh, new + 2, edge, NONE)
    return site


@subroutine
def collapse(mesh: Triangulation, edge: int) -> None:
    """Remove the tail of `edge` by merging it into the head.

    The caller makes sure that the triangles which remain stay anticlockwise.
    """
    gone, kept, twin = tail(mesh, edge), head(mesh, edge), opposite(mesh, edge)
    spoke = first = first_spoke(mesh, gone)
    while spoke != NONE:
        mesh.origin[spoke] = kept
        spoke = next_spoke(mesh, spoke, first)
    mesh.leaving[gone] = NONE
    _squeeze_out(mesh, edge)
    if twin != NONE:
        _squeeze_out(mesh, twin)


@subroutine
def _squeeze_out(mesh: Triangulation, edge: int) -> None:
    """Drop the triangle whose `edge` has shrunk to nothing, and join its two neighbours."""
    one, other = following(edge), preceding(edge)
    if mesh.twin[one] == NONE:
        one, other = other, one
    stays = opposite(mesh, one)
    wall = max(wall_on(mesh, stays), wall_on(mesh, other))
    join(mesh, stays, opposite(mesh, other), wall)
    mesh.leaving[tail(mesh, stays)], mesh.leaving[head(mesh, stays)] = stays, following(stays)
    for dropped in (edge, one, other):
        mesh.origin[dropped] = mesh.twin[dropped] = mesh.wall[dropped] = NONE
