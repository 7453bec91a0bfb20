"""Build the size field: the user's sizes, made finer where the geometry demands it."""

import math
from dataclasses import dataclass

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.field import UNIT_AREA, SizeField, triangles_needed
from cvtmesh.cvt.labelled import FREE, Sites
from cvtmesh.errors import InputError, place
from cvtmesh.geometry.sizing import WantedSize
from cvtmesh.meshing.grading import Cones, plant, refine
from cvtmesh.meshing.necks import Survey, measure_necks
from cvtmesh.meshing.plan import Plan
from cvtmesh.triangulation.constrained import FRAME
from cvtmesh.triangulation.halfedges import SITES, TRIANGLES

EDGE_SLACK = 1.15  # The size beside a short edge, in lengths of that edge.
FEATURE_SLOPE = 0.3  # At the default growth. Steeper saves triangles and costs shape.
STEEPEST = 0.35  # Past this, no triangles that follow the sizes are well shaped.
TURN = math.radians(15)  # The most that a curve turns along one edge.

# The background's edges, in local sizes: on smooth ground, beside features, and at the least.
_SMOOTH_REACH, _FEATURE_REACH, _LEAST_REACH = 6.0, 3.0, 1.0
_INTERPOLATION_ERROR = 0.005
_NO_LIMIT = 4.0  # Longer than any edge within ±1.


@dataclass(frozen=True)
class Request:
    wanted: WantedSize
    growth: float
    max_triangles: float

    def refuse_if_over(self, triangles: float) -> None:
        if triangles > self.max_triangles:
            raise InputError(
                f"this job needs {triangles:,.0f} triangles or more, and the limit is "
                f"{self.max_triangles:,.0f}; use a larger size, widen or remove hair-thin parts, "
                "or raise max_triangles (--max-triangles) if 200 bytes a triangle will fit"
            )


class Background:
    """A triangulation of the plan that is refined until it resolves the sizes on it."""

    def __init__(self, plan: Plan, request: Request, tips: Bools, coarse: Bools) -> None:
        """`tips` marks the vertices of sharp corners, and `coarse` the chains whose one edge
        stands even where the user's size is finer."""
        self.plan, self.request = plan, request
        chain, along = plan.inner_knots
        knots = plan.chains.knots
        bends = knots[(knots[:, 2] > 0) & (knots[:, 2] < 1), :2]
        self.state = plan.triangulated(Sites.of(chain, along), bends)
        self._tips, self._drawn = tips, len(plan.vertices) + len(bends)
        self._ceiling = min(request.wanted.ceiling / plan.scale, _NO_LIMIT)
        self._least = max(1e-11, 100 * float(np.spacing(abs(plan.centre).max())) / plan.scale)
        self._varies = request.wanted.varies or bool(coarse.any())
        self._coarsest = _NO_LIMIT if coarse.any() else self._ceiling
        growth = min(request.growth, STEEPEST)
        self._wanted, self._floor = Cones.empty(growth), Cones.empty(STEEPEST)
        self._features = Cones.empty(min(growth * FEATURE_SLOPE / 0.25, STEEPEST))
        self._coarse, self._detail, self._raw = coarse, np.empty(0), np.empty((0, 2))
        self._seeds, self._seed_hints = self._usable_seeds()
        self._size_new_sites(np.empty((0, 2), np.int64))

    @property
    def field(self) -> SizeField:
        return SizeField(self.state.mesh, self.sizes)

    @property
    def plateau(self) -> float:
        """The largest size inside the domain."""
        return float(
            max(
                self.sizes[: self._drawn].max(),
                self.sizes[self._drawn + len(FRAME) :].max(initial=0),
            )
        )

    def resolve(self) -> "Background":
        self.request.refuse_if_over(self.plan.area / UNIT_AREA / self._ceiling / self._ceiling)
        while True:
            known = len(self.sizes)
            allowed = _FEATURE_REACH * self._features.size
            allowed[self._features.size >= self.wanted] = np.inf
            if self._varies:
                reach = np.clip(self._detail, _LEAST_REACH * self.sizes, _SMOOTH_REACH * self.sizes)
                allowed = np.minimum(allowed, reach)
            if allowed.min() > _NO_LIMIT:
                break
            self.state = self.state.with_room(max(known // 2, 200))
            parents = np.empty((len(self.state.mesh.leaving) - known, 2), np.int64)
            refine(self.state, np.maximum(allowed, self._least), parents)
            if self.state.mesh.counts[SITES] == known:
                break
            self._size_new_sites(parents[: self.state.mesh.counts[SITES] - known])
            if known > 2000:
                self.request.refuse_if_over(self._fewest_triangles())
        self.request.refuse_if_over(triangles_needed(self.field))
        return self

    def _size_new_sites(self, parents: Ints) -> None:
        mesh, known = self.state.mesh, len(self._features.size)
        fresh = np.arange(known, mesh.counts[SITES])
        if self._varies:
            self._follow_user(fresh, parents)
        else:
            self.wanted = np.full(mesh.counts[SITES], self._ceiling)
        drawn = np.full(len(fresh), self._coarsest) if known else self._sizes_as_drawn()
        self._features = self._features.extended(mesh, drawn)
        # The cones come first, since they keep each search for a neck short.
        graded = np.minimum(self._features.size, self.wanted)[known:]
        widths = graded.copy()
        measure_necks(self.state, self._survey(), known, widths)
        narrow = widths < graded
        necks = np.where(narrow, np.maximum(widths, self._least), np.inf)
        if narrow.any():
            self._features.size[fresh[narrow]] = necks[narrow]
            self._features.source[fresh[narrow]] = np.c_[mesh.sites[known:], necks][narrow]
            self._features.spread(mesh, fresh[narrow])
        self._raw = np.concatenate([self._raw, np.column_stack([self.wanted[known:], necks])])
        self.sizes = np.minimum(self.wanted, self._features.size)

    def _follow_user(self, fresh: Ints, parents: Ints) -> None:
        """Grade the user's sizes at new sites, and ask for detail where they were a surprise."""
        mesh, first = self.state.mesh, len(parents) == 0
        asked = np.full(len(fresh), self._ceiling)
        inside = slice(self._drawn if first else None)  # Not the frame.
        asked[inside] = self._ask(mesh.sites[fresh[inside]])
        self._wanted = self._wanted.extended(mesh, asked)
        if len(self._seeds):
            changed = np.zeros(len(mesh.sites), bool)
            plant(mesh, self._wanted, self._seeds, self._seed_hints, changed)
            self._wanted.spread(mesh, np.flatnonzero(changed))
        self.wanted = self._wanted.size
        if self._coarse.any():
            floors = np.zeros(len(fresh))
            if first:
                ends, lengths = self.plan.graph.ends[self._coarse], self.plan.lengths[self._coarse]
                np.maximum.at(floors, ends, lengths[:, None])
            self._floor = self._floor.extended(mesh, -floors)
            self.wanted = np.maximum(self.wanted, -self._floor.size)
        detail = np.full(len(fresh), np.inf)
        if not first:
            # The error of linear interpolation falls with the square of the edge.
            surprise = abs(self.wanted[parents].mean(1) / self.wanted[fresh] - 1) + 1e-30
            halved = np.hypot(*(mesh.sites[parents[:, 0]] - mesh.sites[parents[:, 1]]).T)
            detail = halved * np.sqrt(_INTERPOLATION_ERROR / surprise)
        self._detail = np.concatenate([self._detail, detail])

    def _ask(self, points: Floats) -> Floats:
        points = self.plan.to_user(points)
        sizes = np.minimum(self.request.wanted(points) / self.plan.scale, self._ceiling)
        if sizes.min() < self._least:
            size, least = np.array([sizes.min(), self._least]) * self.plan.scale
            raise InputError(
                f"the size at {place(points[sizes.argmin()])} is {size:g}, "
                f"and these coordinates cannot resolve less than {least:.2g}"
            )
        return sizes

    def _usable_seeds(self) -> tuple[Floats, Ints]:
        seeds = self.plan.to_local(self.request.wanted.seeds) if self._varies else FRAME
        seeds = seeds[(abs(seeds) <= 1).all(1)]
        if len(seeds):
            seeds = np.column_stack([seeds, self._ask(seeds)])
        return seeds, np.full(len(seeds), NONE)

    def _sizes_as_drawn(self) -> Floats:
        """What short chains and tight curves ask for, at the sites of the first triangulation."""
        plan, sizes = self.plan, np.full(self._drawn + len(FRAME), self._coarsest)
        np.minimum.at(sizes, plan.graph.ends, EDGE_SLACK * plan.lengths[:, None])
        if plan.graph.stretches:
            _, knots, _ = plan.chains
            inner = np.flatnonzero((knots[:, 2] > 0) & (knots[:, 2] < 1))
            drawn = knots[:, :2] @ (1, 1j)
            behind, ahead = drawn[inner] - drawn[inner - 1], drawn[inner + 1] - drawn[inner]
            radii = (abs(behind) + abs(ahead)) / 2 / (abs(np.angle(ahead / behind)) + 1e-30)
            sizes[len(plan.vertices) : self._drawn] = np.minimum(TURN * radii, self._coarsest)
        return np.maximum(sizes, self._least)

    def _survey(self) -> Survey:
        plan, triangles = self.plan, self.state.mesh.counts[TRIANGLES]
        ends = plan.graph.ends.astype(np.int64)
        lone = np.bincount(ends.ravel(), minlength=len(plan.vertices)) == 0
        seen, stack = np.full(triangles, NONE, np.int32), np.empty(triangles + 2, np.int32)
        return Survey(ends, self._tips, lone, plan.finest, seen, stack)

    def _fewest_triangles(self) -> float:
        """A low estimate from the sites inserted so far, which are fair samples of the sizes."""
        mesh, chain = self.state.mesh, self.state.sites.chain
        triangles = mesh.triangles[mesh.region[: len(mesh.triangles)] != NONE]
        inner = triangles[(chain[triangles] == FREE).all(1)]
        a, b, c = (mesh.sites @ (1, 1j))[inner].T
        areas = ((b - a).conj() * (c - a)).imag / 2
        filling = (areas / (UNIT_AREA * self._raw[inner, 0].max(1) ** 2)).sum()
        walls = np.flatnonzero(mesh.wall[: mesh.triangles.size] % 2 == 0)
        edges = np.column_stack([mesh.origin[walls], mesh.origin[mesh.twin[walls]]])
        edges = edges[(edges >= self._drawn).all(1)]
        lengths = np.hypot(*(mesh.sites[edges[:, 0]] - mesh.sites[edges[:, 1]]).T)
        lining = (lengths / self._raw[edges].min(2).max(1)).sum()
        return max(filling, lining, len(triangles))
