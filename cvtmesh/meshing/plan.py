"""A planar graph as the mesher works on it: centred, scaled, and cut where edges are prescribed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely

from cvtmesh.arrays import Bools, Floats, Ints
from cvtmesh.cvt.labelled import PINNED, Chains, Labelled, Sites
from cvtmesh.errors import GeometryError, place
from cvtmesh.geometry.graph import Pairing, PlanarGraph, Stretch
from cvtmesh.triangulation.constrained import FRAME, constrained


@dataclass(frozen=True, eq=False)
class Plan:
    """Stops are places on chains, given as (chain, along) arrays sorted in that order."""

    graph: PlanarGraph
    given: int  # How many of the vertices are the user's. Cuts add the rest.
    centre: Floats
    scale: float  # A power of two, which puts the graph within ±1.
    whole: Bools  # Chain → whether it must stay one edge.
    finest: Floats  # Chain → the least size that a narrow neck may force on it.

    @classmethod
    def of(cls, graph: PlanarGraph) -> "Plan":
        drawn = np.concatenate([graph.vertices, *(s.points for s in graph.stretches.values())])
        low, high = drawn.min(0), drawn.max(0)
        scale = 2.0 ** math.ceil(math.log2(0.55 * max(high - low)))
        count = len(graph.ends)
        return cls(
            graph,
            len(graph.vertices),
            (low + high) / 2,
            scale,
            np.zeros(count, bool),
            np.zeros(count),
        )

    def to_local(self, points: Floats) -> Floats:
        return (points - self.centre) / self.scale

    def to_user(self, points: Floats) -> Floats:
        placed = points * self.scale
        placed[:, 0] += self.centre[0]  # Faster than broadcasting over rows of two.
        placed[:, 1] += self.centre[1]
        return placed

    @cached_property
    def vertices(self) -> Floats:
        return self.to_local(self.graph.vertices)

    @cached_property
    def chains(self) -> Chains:
        stretches, counts = self.graph.stretches, np.full(len(self.whole) + 1, 2)
        counts[0] = 0
        for chain, stretch in stretches.items():
            counts[chain + 1] = len(stretch.points)
        start = counts.cumsum()
        knots = np.zeros((start[-1], 3))
        knots[start[:-1], :2] = self.vertices[self.graph.ends[:, 0]]
        knots[start[1:] - 1, :2] = self.vertices[self.graph.ends[:, 1]]
        knots[start[1:] - 1, 2] = 1
        for chain, stretch in stretches.items():
            own = knots[start[chain] : start[chain + 1]]
            own[:, :2] = self.to_local(stretch.points)
            behind = np.hypot(*np.diff(own[:, :2], axis=0).T).cumsum()
            own[1:, 2] = behind / behind[-1]
        return Chains(start, knots, self.whole)

    @cached_property
    def lengths(self) -> Floats:
        start, knots, _ = self.chains
        first, second = knots[start[:-1]], knots[start[:-1] + 1]
        return np.hypot(*(second - first)[:, :2].T) / second[:, 2]

    @cached_property
    def area(self) -> float:
        start, knots, _ = self.chains
        swept = knots[:-1, 0] * knots[1:, 1] - knots[1:, 0] * knots[:-1, 1]
        swept[start[1:-1] - 1] = 0
        return float(np.add.reduceat(swept, start[:-1])[self.graph.sides[:, 1] < 0].sum() / 2)

    @cached_property
    def bends(self) -> Ints:
        """The knots inside curved chains."""
        along = self.chains.knots[:, 2]
        return np.flatnonzero((along > 0) & (along < 1))

    @cached_property
    def resolution(self) -> float:
        """The least size that both these and the user's coordinates can hold."""
        return max(1e-11, 100 * math.ulp(abs(self.centre).max()) / self.scale)

    def runs(self, chain: Ints) -> Ints:
        """Where each chain's entries begin in a sorted array, and where the last one's end."""
        return chain.searchsorted(np.arange(len(self.whole) + 1))

    def parameters(self, chain: int, along: Floats) -> Floats:
        start, knots, _ = self.chains
        known = knots[start[chain] : start[chain + 1], 2]
        return np.interp(along, known, self.graph.stretches[chain].parameters)

    def exact_points(self, chain: Ints, along: Floats) -> Floats:
        """Stops in the user's coordinates, on the true curves."""
        a, b = self.graph.vertices[self.graph.ends[chain].T]
        points = a + along[:, None] * (b - a)
        runs = self.runs(chain)
        for curved in self.graph.stretches:
            own = slice(runs[curved], runs[curved + 1])
            if own.stop > own.start:
                points[own] = self._on_curve(curved, along[own])
        return points

    def _on_curve(self, chain: int, along: Floats) -> Floats:
        """An end may have been welded a rounding off its curve, so the last piece leans to it."""
        (curve, _, drawn), (start, knots, _) = self.graph.stretches[chain], self.chains
        points = curve.at(self.parameters(chain, np.concatenate([[0, 1], along])))
        pieces = knots[start[chain] + 1, 2], 1 - knots[start[chain + 1] - 2, 2]
        leans = np.maximum(1 - np.column_stack([along, 1 - along]) / pieces, 0)
        return points[2:] + leans @ (drawn[[0, -1]] - points[:2])

    def pieces(self, chain: Ints) -> tuple[Ints, Ints]:
        """The segments between stops, which are numbered after the vertices, and their chains."""
        ends = self.graph.ends
        parents = np.arange(len(ends)).repeat(np.bincount(chain, minlength=len(ends)) + 1)
        segments, stops = ends[parents], np.arange(len(chain))
        segments[stops + chain, 1] = segments[stops + chain + 1, 0] = stops + len(self.vertices)
        return segments, parents

    def triangulated(
        self, stops: Sites, points: Floats, rim: Ints | None = None, beside_rim: Ints | None = None
    ) -> Labelled:
        """The framed triangulation of the vertices, and of sliding and then free sites at `points`.

        Edges in `rim` join free sites. Each is a wall of its own, numbered after the chains, and
        has no region on its left. `stitched` knows them by those numbers.
        """
        segments, parents = self.pieces(stops.chain[stops.chain >= 0])
        chains = self.chains
        points, sides = np.concatenate([self.vertices, points]), self.graph.sides
        if self.graph.stretches:
            self._check_apart(points[segments], parents)
        if rim is not None and beside_rim is not None:
            segments = np.concatenate([segments, rim])
            parents = np.concatenate([parents, len(sides) + np.arange(len(rim))])
            sides = np.concatenate([sides, np.column_stack([np.full(len(rim), -1), beside_rim])])
            chains = chains._replace(whole=np.concatenate([self.whole, np.zeros(len(rim), bool)]))
        pinned = [Sites.of(np.full(len(fixed), PINNED)) for fixed in (self.vertices, FRAME)]
        sites = Sites.joined(pinned[0], stops, pinned[1])
        return Labelled(constrained(points, segments, parents, sides), sites, chains)

    def _check_apart(self, chords: Floats, parents: Ints) -> None:
        """Chords of curves can cross where the curves do not, and that would crash Triangle."""
        # Two paths a chain, since a closed one would not count as meeting others at its end.
        leads = np.diff(parents, prepend=-1) > 0
        paths = (leads | np.roll(leads, 1)).cumsum() - 1
        stops = np.flatnonzero(np.diff(paths, append=-1)) + 1
        corners = np.insert(chords[:, 0], stops, chords[stops - 1, 1], axis=0)
        lines = shapely.linestrings(corners, indices=np.insert(paths, stops, paths[stops - 1]))
        if not shapely.is_simple(shapely.multilinestrings(lines)):
            lines = shapely.linestrings(chords)
            one, other = shapely.STRtree(lines).query(lines, "intersects")
            clash = (one < other) & ~shapely.touches(lines[one], lines[other])
            location = self.to_user(chords[one[clash.argmax()]]).mean(0)
            raise GeometryError(
                f"the edges along a curve would cross other edges near {place(location)}; "
                "move the two apart or make them meet, or raise any `divisions` of the curve",
                location,
            )

    def with_whole(self, chains: Ints) -> "Plan":
        """The plan in which each of these chains is one edge, and so is drawn as its chord."""
        whole, stretches = self.whole.copy(), dict(self.graph.stretches)
        whole[chains] = True
        for chain in stretches.keys() & set(chains.tolist()):
            curve, t, points = stretches[chain]
            stretches[chain] = Stretch(curve, t[[0, -1]], points[[0, -1]])
        return replace(self, graph=replace(self.graph, stretches=stretches), whole=whole)

    def cut(self, chain: Ints, along: Floats) -> tuple["Plan", Ints]:
        """Pin a vertex at each stop. Returns the new plan, and the parent of each of its chains."""
        graph = self.graph
        ends, parents = self.pieces(chain)
        vertices = np.concatenate([graph.vertices, self.exact_points(chain, along)])
        first, runs = self.runs(parents), self.runs(chain)
        stretches = {}
        for parent, stretch in graph.stretches.items():
            own = along[runs[parent] : runs[parent + 1]]
            marks = self.parameters(parent, np.concatenate([[0], own, [1]]))
            for child, span in enumerate(pairwise(marks), first[parent]):
                stretches[child] = _part(stretch, span, vertices[ends[child]])
        graph = replace(
            graph,
            vertices=vertices,
            ends=ends,
            sides=graph.sides[parents],
            labels=graph.labels[parents],
            stretches=stretches,
            pairings=tuple(_children(pairing, first) for pairing in graph.pairings),
        )
        whole, finest = self.whole[parents], self.finest[parents]
        return replace(self, graph=graph, whole=whole, finest=finest), parents


def _part(stretch: Stretch, span: tuple[float, float], ends: Floats) -> Stretch:
    t = stretch.parameters
    margin = 0.2 * np.abs(np.gradient(t))  # A knot next to a new end would make a tiny piece.
    kept = (t > min(span) + margin) & (t < max(span) - margin)
    return Stretch(
        stretch.curve,
        np.concatenate([span[:1], t[kept], span[1:]]),
        np.concatenate([ends[:1], stretch.points[kept], ends[1:]]),
    )


def _children(pairing: Pairing, first: Ints) -> Pairing:
    """The pairs of pieces of chains that were cut alike."""
    one, other = pairing.chains.T
    counts = first[one + 1] - first[one]
    rank = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    chains = first[one].repeat(counts) + rank, first[other + 1].repeat(counts) - 1 - rank
    return pairing._replace(chains=np.column_stack(chains))
