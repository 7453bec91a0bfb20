"""A triangulation as flat half-edge arrays, and the ways to walk it.

Half-edge 3t + i of triangle t runs from its corner i to its corner i + 1, with the triangle on its
left. A half-edge seen from the site that it leaves is a spoke.
"""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints, Point
from cvtmesh.jit import index, inline, kernel, subroutine, unsigned
from cvtmesh.triangulation.planar import row, twice_area

SITES, TRIANGLES = 0, 1  # The entries of `Triangulation.counts`.


class Triangulation(NamedTuple):
    """Arrays with room to grow, of which `counts` says how much is in use."""

    points: Floats  # Site → (x, y).
    leaving: Ints  # Site → any one of its spokes, or NONE once the site is removed.
    origin: Ints  # Half-edge → the site that it leaves, or NONE once its triangle is removed.
    twin: Ints  # Half-edge → the one that runs the other way, or NONE on the rim.
    wall: Ints  # Half-edge → 2·chain, plus 1 if it runs against the chain; NONE if it may flip.
    region: Ints  # Triangle → its region.
    counts: Ints

    @property
    def sites(self) -> Floats:
        return self.points[: self.counts[SITES]]

    @property
    def triangles(self) -> Ints:
        return self.origin[: 3 * self.counts[TRIANGLES]].reshape(-1, 3)

    def with_room(self, room: int) -> "Triangulation":
        """A copy that can take `room` more sites."""
        sites, triangles = self.counts
        return Triangulation(
            padded(self.points[:sites], room),
            padded(self.leaving[:sites], room),
            padded(self.origin[: 3 * triangles], 6 * room),
            padded(self.twin[: 3 * triangles], 6 * room),
            padded(self.wall[: 3 * triangles], 6 * room),
            padded(self.region[:triangles], 2 * room),
            self.counts.copy(),
        )


def padded(array: np.ndarray, room: int) -> np.ndarray:
    """A copy with `room` more rows, which cost no memory until they are written."""
    longer = np.empty((len(array) + room, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def link(points: Floats, triangles: Ints) -> Triangulation:
    """The half-edges of anticlockwise triangles, with no walls, all in region 0."""
    origin = np.ascontiguousarray(triangles, np.int32).ravel()
    leaving = np.full(len(points), NONE, np.int32)
    leaving[origin] = np.arange(len(origin), dtype=np.int32)
    return Triangulation(
        np.ascontiguousarray(points, np.float64),
        leaving,
        origin,
        find_twins(origin, len(points)),
        np.full(len(origin), NONE, np.int32),
        np.zeros(len(origin) // 3, np.int32),
        np.array([len(points), len(origin) // 3], np.int64),
    )


def find_twins(triangles: Ints, point_count: int) -> Ints:
    """For each half-edge, one that runs the other way between the same points, or NONE."""
    origin = np.ascontiguousarray(triangles, np.int32).ravel()
    twin = np.full(len(origin), NONE, np.int32)
    valence, waiting = np.zeros(point_count, np.int32), np.full(point_count, NONE, np.int32)
    _pair(origin, twin, valence, waiting, np.empty_like(twin))
    return twin


@kernel
def _pair(origin: Ints, twin: Ints, valence: Ints, waiting: Ints, behind: Ints) -> None:
    """Each half-edge waits for its twin in a list at its quieter end, so hubs cost nothing."""
    for site in origin:
        valence[site] += 1
    for edge in range(len(origin)):
        a, b = origin[edge], origin[following(edge)]
        home = a if (valence[a], a) < (valence[b], b) else b
        before, other = NONE, index(waiting[home])
        while other != NONE and (origin[other] != b or origin[following(other)] != a):
            before, other = other, index(behind[other])
        if other == NONE:
            behind[edge], waiting[home] = waiting[home], edge
            continue
        twin[edge], twin[other] = other, edge
        if before == NONE:
            waiting[home] = behind[other]
        else:
            behind[before] = behind[other]


@inline
def triangle_of(edge: int) -> int:
    return index(unsigned(edge) // unsigned(3))


@inline
def following(edge: int) -> int:
    return index(unsigned(edge - 2 if unsigned(edge) % unsigned(3) == 2 else edge + 1))


@inline
def preceding(edge: int) -> int:
    return index(unsigned(edge + 2 if unsigned(edge) % unsigned(3) == 0 else edge - 1))


@inline
def tail(mesh: Triangulation, edge: int) -> int:
    return index(unsigned(mesh.origin[unsigned(edge)]))


@inline
def head(mesh: Triangulation, edge: int) -> int:
    return tail(mesh, following(edge))


@inline
def apex(mesh: Triangulation, edge: int) -> int:
    return tail(mesh, preceding(edge))


@inline
def opposite(mesh: Triangulation, edge: int) -> int:
    return index(mesh.twin[unsigned(edge)])


@inline
def wall_on(mesh: Triangulation, edge: int) -> int:
    return index(mesh.wall[unsigned(edge)])


@inline
def corners(mesh: Triangulation, edge: int) -> tuple[Point, Point, Point]:
    """The tail, head and apex of a half-edge."""
    a, b, c = tail(mesh, edge), head(mesh, edge), apex(mesh, edge)
    return row(mesh.points, a), row(mesh.points, b), row(mesh.points, c)


@inline
def corners_of(mesh: Triangulation, triangle: int) -> tuple[Point, Point, Point]:
    """`corners` of a triangle's first half-edge, which need no arithmetic to find."""
    a, b, c = (tail(mesh, 3 * triangle), tail(mesh, 3 * triangle + 1), tail(mesh, 3 * triangle + 2))
    return row(mesh.points, a), row(mesh.points, b), row(mesh.points, c)


@subroutine
def first_spoke(mesh: Triangulation, site: int) -> int:
    """Where the ring walk starts: on a wall or the rim, if the site is on one."""
    start = spoke = index(mesh.leaving[site])
    walled = NONE
    while mesh.twin[spoke] != NONE:
        if mesh.wall[spoke] != NONE:
            walled = spoke
        spoke = following(index(mesh.twin[spoke]))
        if spoke == start:
            return start if walled == NONE else walled
    return spoke


@inline
def next_spoke(mesh: Triangulation, spoke: int, first: int) -> int:
    """The ring walk: the next spoke anticlockwise, or NONE at the rim or after a whole turn."""
    spoke = opposite(mesh, preceding(spoke))
    return NONE if spoke == first else spoke


@subroutine
def walk(mesh: Triangulation, triangle: int, target: Point, walled: bool) -> tuple[int, int]:
    """Go straight from the middle of a triangle to `target`.

    Returns the last triangle, and the half-edge of it that bars the way, or NONE on arrival. The
    rim always bars the way, and walls do if `walled`.
    """
    a, b, c = corners_of(mesh, triangle)
    start = (a[0] + b[0] + c[0]) / 3, (a[1] + b[1] + c[1]) / 3
    entry = NONE
    for _ in range(mesh.counts[TRIANGLES]):
        a, b, c = corners_of(mesh, triangle)
        way = NONE
        for edge in range(3 * triangle, 3 * triangle + 3):
            if edge != entry and twice_area(a, b, target) < 0:
                straddles = twice_area(start, target, a) <= 0 <= twice_area(start, target, b)
                if way == NONE or straddles:
                    way = edge
            a, b, c = b, c, a
        if way == NONE or mesh.twin[way] == NONE or (walled and mesh.wall[way] != NONE):
            return triangle, way
        entry = opposite(mesh, way)
        triangle = triangle_of(entry)
    return triangle, NONE
