"""Faults that show where a mesh's outline touches or crosses itself.

Unmerged points and hanging nodes leave edges without a neighbour, so they are all on the outline.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.geometry.plane import to_xy
from cvtmesh.quality.measures import ROUNDING
from cvtmesh.quality.topology import Topology, turned

TOUCHING = 1e-6  # As a share of the shorter of two edges.
SLIT = 1e-3  # A three-sided hole this thin is a hanging node that a file has rounded.
BATCH = 2048  # Of boxes looked up at once; it bounds the memory where long edges lie side by side.


class Contacts(NamedTuple):
    duplicates: Ints  # Points that lie on an earlier one.
    crack: Ints  # Half-edges that lie on one another, and have different names.
    hanging: Ints  # Points inside another triangle's edge.
    crossings: Floats  # (k, 2) places.


class Outline:
    """The outline's edges, with points as complex numbers, turned by `spin`."""

    def __init__(self, topology: Topology, faces: dict[str, Ints]) -> None:
        self.topology = topology
        self.ends = topology.ends(topology.outline)
        self.apex = topology.origin[turned(topology.outline, 2)]
        self.face = topology.name_numbers(self.ends, faces)
        spots = topology.points[self.ends].view(complex)[..., 0]
        self.spin = _levelling(spots[:, 1] - spots[:, 0])
        self.tail, self.head = (spots * self.spin).T
        xy = np.stack([to_xy(self.tail), to_xy(self.head)], axis=1)
        self.length = np.abs(self.head - self.tail)
        self.direction = (self.head - self.tail) / np.where(self.length > 0, self.length, 1)
        self.slack = TOUCHING * self.length + ROUNDING * np.abs(self.tail)
        margin = (SLIT * self.length + self.slack)[:, None]
        self.boxes = _diagonals(xy.min(axis=1) - margin, xy.max(axis=1) + margin)
        self.tree = shapely.STRtree(self.boxes)

    def contacts(self) -> Contacts:
        batches = [self._contacts(e[e != f], f[e != f]) for e, f in self._meeting(self.boxes)]
        return Contacts(
            *(np.unique(np.concatenate(found), axis=0) for found in zip(*batches, strict=True))
        )

    def covered_twice(self) -> Floats:
        """Places where one piece of the mesh lies on another, as when a hole was meshed over.

        Just inside the outline, its winding number is 1. Each piece is tried at its left extremes.
        """
        order = np.where((self.tail < self.head)[:, None], self.ends, self.ends[:, ::-1])
        extreme = ~np.isin(self.ends, order[:, 1]).all(axis=1)
        probes = np.flatnonzero(extreme & (self.direction.imag < 0))
        middle = (self.tail[probes] + self.head[probes]) / 2
        far_left = self.tail.real.min() + 1j * middle.imag
        winding = np.zeros(len(probes))
        for probe, edge in self._meeting(_diagonals(to_xy(far_left), to_xy(middle))):
            height = middle.imag[probe]
            falls = (self.tail.imag[edge] > height) * 1 - (self.head.imag[edge] > height)
            passed = falls * self._seen_from(edge, middle[probe]).imag >= -self.slack[probes[probe]]
            np.add.at(winding, probe, falls * passed)
        return to_xy(middle[winding > 1] / self.spin)

    def _meeting(self, boxes: np.ndarray) -> Iterator[tuple[Ints, Ints]]:
        for start in range(0, max(len(boxes), 1), BATCH):
            box, edge = self.tree.query(boxes[start : start + BATCH])
            yield box + start, edge

    def _seen_from(self, edge: Ints, places: np.ndarray) -> np.ndarray:
        """The distance along an edge, plus i times the distance to its left."""
        return (places - self.tail[edge]) * self.direction[edge].conj()

    def _contacts(self, e: Ints, f: Ints) -> Contacts:
        slack, length = np.minimum(self.slack[e], self.slack[f]), self.length[e]
        tail, head = self._seen_from(e, self.tail[f]), self._seen_from(e, self.head[f])
        point, start = self.ends[f, 0], self.ends[e, 0]
        duplicate = (np.abs(self.tail[f] - self.tail[e]) <= slack) & (point > start)
        facing = (np.abs(head) <= slack) & (np.abs(tail - length) <= slack)
        crack = facing & (np.minimum(self.face[e], self.face[f]) != NONE)
        crack &= self.face[e] != self.face[f]

        beside = (tail.real > slack) & (tail.real < length - slack) & (point != self.apex[e])
        hanging = beside & (np.abs(tail.imag) <= slack)
        near = np.flatnonzero(beside & (np.abs(tail.imag) <= SLIT * length))
        hanging[near] |= self._close_a_loop(e[near], f[near])

        crossing = _straddles(tail, head, slack) & (e < f)
        crossing &= _straddles(
            self._seen_from(f, self.tail[e]), self._seen_from(f, self.head[e]), slack
        )
        share = tail.imag[crossing] / (tail.imag - head.imag)[crossing]
        places = self.tail[f[crossing]] * (1 - share) + self.head[f[crossing]] * share
        return Contacts(
            point[duplicate],
            self.topology.outline[e[crack]],
            point[hanging],
            to_xy(places / self.spin),
        )

    def _close_a_loop(self, e: Ints, f: Ints) -> Bools:
        """Whether f, then e, and one more edge of the outline form a triangle."""
        follows = self.ends[f, 1] == self.ends[e, 0]
        if not follows.any():
            return follows
        third = np.column_stack([self.ends[e, 1], self.ends[f, 0]])
        return follows & self.topology.are_among(third, self.ends)


def _levelling(chords: np.ndarray) -> complex:
    """The turn that lays most long edges level, so that their boxes and rays meet few others."""
    squares = chords**2
    if abs(squares.sum()) <= 0.5 * abs(squares).sum():
        return 1
    return complex(np.exp(-0.5j * np.angle(squares.sum())))


def _straddles(tail: np.ndarray, head: np.ndarray, slack: Floats) -> Bools:
    return (np.minimum(tail.imag, head.imag) < -slack) & (np.maximum(tail.imag, head.imag) > slack)


def _diagonals(low: Floats, high: Floats) -> np.ndarray:
    """Stand-ins for boxes, which are quicker to make: the tree sees only their bounds."""
    return shapely.linestrings(np.stack([low, high], axis=1))
