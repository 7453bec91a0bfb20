"""The faces of a noded network, and how often each owner winds about each."""

from collections import defaultdict
from functools import cached_property

import numpy as np
import shapely

from cvtmesh.arrays import Ints
from cvtmesh.geometry.indexing import follow, starts
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import cross, to_complex, to_xy

OUTSIDE = 0  # The unbounded face.


class Faces:
    """Found from the order of edges about each vertex, so a face of any thinness is right.

    Half-edge 2e runs along edge e and 2e + 1 runs back; each has its face on the left.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        origin = network.ends.ravel()
        halves = np.arange(len(origin))
        tail = network.z[origin]
        head = tail[halves ^ 1]
        fan = np.lexsort((np.angle(head - tail), origin))
        last_of = fan[np.searchsorted(origin[fan], origin[fan], side="right") - 1]
        following = np.empty_like(fan)
        following[fan ^ 1] = np.where(starts(origin[fan]), last_of, fan[halves - 1])
        leader, self._steps = follow(following, halves)
        leaders = np.flatnonzero(leader == halves)
        self._cycle = cycle = np.searchsorted(leaders, leader)
        self._tail = tail

        # Edges are sorted, so a leader's edge starts at its cycle's westmost vertex. A cycle
        # surrounds a whole component if it has the wedge that opens westward from there.
        westmost = origin[leaders & ~1]
        surrounds = leader[last_of[np.searchsorted(origin[fan], westmost)]] == leaders
        base = tail[leader]
        cycle_area = np.bincount(cycle, cross(tail - base, head - base)) / 2
        face = np.where(surrounds, OUTSIDE, (~surrounds).cumsum())
        self.count = int(face.max()) + 1
        if 1 < self.count < len(face):
            points = shapely.points(to_xy(network.z[westmost[surrounds]]))
            found, inner = shapely.STRtree(points).query(self._polygons(~surrounds), "contains")
            order = np.lexsort((cycle_area[~surrounds][found], inner))
            tightest = order[starts(inner[order])]
            face[np.flatnonzero(surrounds)[inner[tightest]]] = found[tightest] + 1

        self.sides: Ints = face[cycle].reshape(-1, 2)
        self.area = np.bincount(face, cycle_area)
        self.area[OUTSIDE] = 0
        self.perimeter = np.bincount(face[cycle], network.length.repeat(2))

    def _polygons(self, cycles: np.ndarray) -> np.ndarray:
        halves = np.flatnonzero(cycles[self._cycle])
        halves = halves[np.lexsort((self._steps[halves], self._cycle[halves]))]
        ring = starts(self._cycle[halves]).cumsum() - 1
        return shapely.polygons(shapely.linearrings(to_xy(self._tail[halves]), indices=ring))

    @cached_property
    def windings(self) -> list[dict[int, int]]:
        """For each face, the owners that wind about it and how often: 1, if they are valid."""
        network = self.network
        left, right = self.sides.T
        _, doors = np.unique(left * self.count + right, return_index=True)
        first, last = np.searchsorted(network.claimed, [doors, doors + 1]).tolist()
        neighbours = defaultdict(list)
        for (a, b), *claims in zip(self.sides[doors].tolist(), first, last, strict=True):
            neighbours[b].append((a, 1, claims))
            neighbours[a].append((b, -1, claims))
        owners, signs = network.owner.tolist(), network.sign.tolist()
        known: dict[int, dict[int, int]] = {OUTSIDE: {}}
        queue = [OUTSIDE]
        for face in queue:
            for other, way, claims in neighbours[face]:
                if other not in known:
                    turns = known[face].copy()
                    for claim in range(*claims):
                        turns[owners[claim]] = turns.get(owners[claim], 0) + way * signs[claim]
                    known[other] = {owner: count for owner, count in turns.items() if count}
                    queue.append(other)
        return [known[face] for face in range(self.count)]

    def ends_of(self, face: int) -> Ints:
        return self.network.ends[(self.sides == face).sum(1) == 1]

    def point_in(self, face: int) -> complex:
        edges = shapely.linestrings(to_xy(self.network.z[self.ends_of(face)]))
        parts = shapely.get_parts(shapely.polygonize(edges))
        itself = parts[np.abs(shapely.area(parts) - self.area[face]).argmin()]
        return complex(to_complex(shapely.get_coordinates(itself.point_on_surface()))[0])

    def busiest_corner(self, face: int) -> complex:
        """The vertex of a face at which most edges meet, as they do where a ring crosses itself."""
        corners = self.ends_of(face).ravel()
        degree = np.bincount(self.network.ends.ravel())
        return complex(self.network.z[corners[degree[corners].argmax()]])
