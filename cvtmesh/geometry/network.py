"""Edges that share their vertices, and remember who drew them through every cut and weld."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.geometry.curves import BULGE, Smooth
from cvtmesh.geometry.indexing import LAST, groups, least, ranges, starts
from cvtmesh.geometry.plane import Complexes, dot, extent_of, ratio, rounding_of
from cvtmesh.geometry.strokes import Strokes

GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Network:
    """Once `tidy`, its vertices and edges are distinct and sorted, whatever order they came in.

    An edge is straight or one short step of a curve, and a lone point is an edge of no length.
    """

    z: Complexes  # (n,) vertices.
    author: Ints  # (n,): the earliest owner that gave a vertex; LAST for a sample or a crossing.
    ends: Ints  # (m, 2)
    carrier: Ints  # (m,): which of `curves` an edge is on; past those, which straight line.
    t: Floats  # (m, 2) parameters on a curve.
    claimed: Ints  # (k,) edges. Each claim says that an owner drew an edge,
    owner: Ints  # (k,)
    sign: Ints  # (k,) and on which side of it the owner lies, as in `Strokes`.
    curves: tuple[Smooth, ...]
    extent: float
    rounding: float

    @staticmethod
    def of(strokes: Strokes, frame: Complexes | None = None) -> "Network":
        """The tidy network of some strokes. `frame` is the points that set its scale."""
        z = strokes.z.ravel()
        frame = z if frame is None else frame
        count = len(strokes.curves)
        network = Network(
            z=z,
            author=np.where(strokes.hard, strokes.owner[:, None], LAST).ravel(),
            ends=np.arange(len(z)).reshape(-1, 2),
            carrier=np.where(strokes.curve == NONE, count, strokes.curve),
            t=strokes.t,
            claimed=np.arange(len(strokes.z)),
            owner=strokes.owner,
            sign=strokes.sign,
            curves=strokes.curves,
            extent=extent_of(frame),
            rounding=rounding_of(frame),
        ).tidy()
        lines = count + np.arange(len(network.ends))
        return replace(network, carrier=np.where(network.curved, network.carrier, lines))

    @cached_property
    def hard(self) -> Bools:
        return self.author != LAST

    @cached_property
    def curved(self) -> Bools:
        return self.carrier < len(self.curves)

    @cached_property
    def start(self) -> Complexes:
        return self.z[self.ends[:, 0]]

    @cached_property
    def chord(self) -> Complexes:
        return self.z[self.ends[:, 1]] - self.start

    @cached_property
    def length(self) -> Floats:
        return np.abs(self.chord)

    @cached_property
    def rank(self) -> Ints:
        """Each edge's earliest owner. Where two disagree, the earlier has its way."""
        return least(self.claimed, self.owner, len(self.ends))

    @cached_property
    def vertex_rank(self) -> Ints:
        return least(self.ends.ravel(), self.rank.repeat(2), len(self.z))

    def trace(self, edges: Ints, u: Floats) -> tuple[Complexes, Complexes]:
        """The true points and velocities at fractions of edges."""
        velocity = self.chord[edges]
        point = self.start[edges] + u * velocity
        bent = np.flatnonzero(self.curved[edges])
        for curve, group in groups(self.carrier[edges[bent]]):
            rows = bent[group]
            first, last = self.t[edges[rows]].T
            point[rows], rate = self.curves[curve].trace(first + u[rows] * (last - first))
            velocity[rows] = rate * (last - first)
        return point, velocity

    def foot(self, edges: Ints, z: Complexes, beyond: float = 0) -> tuple[Floats, Complexes]:
        """The fractions and true points of edges that are nearest to points close by."""
        u = ratio(dot(z - self.start[edges], self.chord[edges]), self.length[edges] ** 2)
        for _ in range(20):
            u = np.clip(u, -beyond, 1 + beyond)
            point, velocity = self.trace(edges, u)
            step = ratio(dot(z - point, velocity), np.abs(velocity) ** 2)
            step = np.clip(u + step, -beyond, 1 + beyond) - u
            if (np.abs(step * velocity) < self.rounding / 4).all():
                break
            u = u + step
        return u, point

    def split(self, edges: Ints, u: Floats, vertices: Ints) -> "Network":
        """Lead edges through vertices, at these fractions of their length."""
        every = np.arange(len(self.ends))
        edge = np.concatenate([every, edges, every])
        u = np.concatenate([np.zeros(len(every)), u, np.ones(len(every))])
        vertex = np.concatenate([self.ends[:, 0], vertices, self.ends[:, 1]])
        order = np.lexsort((u, edge))
        edge, u, vertex = edge[order], u[order], vertex[order]
        t = (1 - u) * self.t[edge, 0] + u * self.t[edge, 1]
        steps = np.flatnonzero(edge[1:] == edge[:-1])[:, None] + (0, 1)
        parent = edge[steps[:, 0]]
        pieces = np.bincount(parent)[self.claimed]
        return replace(
            self,
            ends=vertex[steps],
            carrier=self.carrier[parent],
            t=t[steps],
            claimed=ranges(np.searchsorted(parent, self.claimed), pieces),
            owner=self.owner.repeat(pieces),
            sign=self.sign.repeat(pieces),
        )

    def cut(self, edges: Ints, u: Floats, z: Complexes) -> "Network":
        """Split edges at new vertices."""
        author = np.append(self.author, np.full(len(z), LAST))
        grown = replace(self, z=np.append(self.z, z), author=author)
        return grown.split(edges, u, len(self.z) + np.arange(len(z)))

    def halve(self, edges: Ints) -> "Network":
        edges = np.unique(edges)
        half = np.full(len(edges), 0.5)
        return self.cut(edges, half, self.trace(edges, half)[0])

    def weld(self, a: Ints, b: Ints, *seniority: Any) -> "Network":
        """Join pairs of vertices at the senior one, as `np.lexsort` orders them.

        None joins a vertex that itself moves, or a finely drawn ring could shrink to a point.
        Ties are shuffled, so that a few calls thin out a long run of close vertices.
        """
        shuffled = np.arange(len(self.z)) * GOLDEN % 1
        order = np.lexsort((shuffled, *seniority))
        standing = np.argsort(order)
        a, b = standing[a], standing[b]
        target = np.arange(len(order))
        np.minimum.at(target, np.maximum(a, b), np.minimum(a, b))
        target = np.where(target[target] == target, target, np.arange(len(order)))
        return replace(self, z=self.z[order[target[standing]]])

    def tidy(self) -> "Network":
        """Merge equal vertices and equal edges, and sort both."""
        z, index = np.unique(self.z, return_inverse=True)
        author = least(index, self.author, len(z))
        a, b = index[self.ends.T]
        turned = a > b
        ends = np.column_stack([np.minimum(a, b), np.maximum(a, b)])
        t = np.where(turned[:, None], self.t[:, ::-1], self.t)

        live = (a != b)[self.claimed] | (self.sign == 0)
        claimed, owner = self.claimed[live], self.owner[live]
        sign = np.where(turned[claimed], -self.sign[live], self.sign[live])
        key = (ends[:, 0] * len(z) + ends[:, 1])[claimed]
        order = np.lexsort((owner, key))
        claimed, owner, sign = claimed[order], owner[order], sign[order]
        fresh = starts(key[order])
        kept, merged = claimed[fresh], fresh.cumsum() - 1
        if self.curves and len(unlike := self._unlike(claimed, kept[merged], t)):
            return self.halve(unlike).tidy()
        return Network(
            z, author, ends[kept], self.carrier[kept], t[kept], merged, owner, sign,
            self.curves, self.extent, self.rounding,
        )  # fmt: skip

    def _unlike(self, a: Ints, b: Ints, t: Floats) -> Ints:
        """Those curved edges that share their ends with another edge, but not their course."""
        differ = (self.carrier[a] != self.carrier[b]) | (t[a] != t[b]).any(1)
        doubtful = differ & (self.curved[a] | self.curved[b])
        a, b = a[doubtful], b[doubtful]
        middle = self.trace(a, np.full(len(a), 0.5))[0]
        apart = np.abs(self.foot(b, middle)[1] - middle) > 5 * self.rounding
        apart &= BULGE * self.length[a] > self.rounding
        edges = np.append(a[apart], b[apart])
        return edges[self.curved[edges]]

    def bordering(self, sides: Ints) -> "Network":
        """The edges that have different owners to their left and right, claimed by those."""
        kept = np.flatnonzero(sides[:, 0] != sides[:, 1])
        claimed, side = np.nonzero(sides[kept] != NONE)
        return replace(
            self,
            ends=self.ends[kept],
            carrier=self.carrier[kept],
            t=self.t[kept],
            claimed=claimed,
            owner=sides[kept[claimed], side],
            sign=1 - 2 * side,
        )
