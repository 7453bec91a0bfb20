"""Build the size field: the user's sizes, made finer where the geometry demands it."""

import math

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.field import UNIT_AREA, SizeField, triangles_needed
from cvtmesh.cvt.labelled import FREE, Sites
from cvtmesh.geometry.plane import cross, to_complex
from cvtmesh.meshing.asked import NO_LIMIT, STEEPEST, Asked, Request
from cvtmesh.meshing.grading import Cones, bisect_long_edges
from cvtmesh.meshing.necks import Survey, measure_necks
from cvtmesh.meshing.plan import Plan
from cvtmesh.triangulation.constrained import FRAME

EDGE_SLACK = 1.15  # The size beside a short edge, in lengths of that edge.
FEATURE_SLOPE = 0.32  # At the default growth. Steeper saves triangles and costs shape.
TURN = math.radians(15)  # The most that a curve turns along one edge.
WAKE = 5  # The fewest triangles that grade away from each edge of a finely divided wall.
_FEATURE_REACH = 3.0  # The background's edges beside features, in local sizes.
_MOST_PROBINGS = 4


class Background:
    """A triangulation of the plan that is refined until it resolves the sizes on it."""

    def __init__(self, plan: Plan, request: Request, tips: Bools, counted: Bools) -> None:
        """`tips` marks the vertices of sharp corners, and `counted` the edges of `divisions`."""
        self.plan, self._request, self._tips = plan, request, tips
        bends = plan.chains.knots[plan.bends]
        stops = Sites.of(plan.chains.start.searchsorted(plan.bends) - 1, bends[:, 2])
        self.state = plan.triangulated(stops, bends[:, :2])
        self._drawn = len(plan.vertices) + len(bends)
        self._asked = Asked(plan, request, counted)
        self._coarsest = NO_LIMIT if counted.any() else self._asked.ceiling
        self._features = Cones.empty(min(request.growth * FEATURE_SLOPE / 0.25, STEEPEST))
        self._necks = np.empty(0)
        self._size_new_sites(np.empty((0, 2), np.int64))

    @property
    def sizes(self) -> Floats:
        return np.minimum(self._asked.sizes, self._features.size)

    @property
    def field(self) -> SizeField:
        return SizeField(self.state.mesh, self.sizes, self._request.wanted.varies)

    @property
    def plateau(self) -> float:
        """The largest size inside the domain."""
        sizes = self.sizes
        sizes[self._drawn : self._drawn + len(FRAME)] = 0
        return float(sizes.max())

    def resolve(self) -> "Background":
        ceiling = self._asked.ceiling
        self._request.refuse_if_over(self.plan.area / UNIT_AREA / ceiling / ceiling)
        checked = 2000  # Sites, when the job was last sized up.
        for probings in range(_MOST_PROBINGS + 1):
            while self._refine():
                if len(self.state.mesh.sites) > 1.5 * checked:
                    checked = len(self.state.mesh.sites)
                    self._request.refuse_if_over(self._fewest_triangles())
            if probings == _MOST_PROBINGS or not self._asked.probe(self.state.mesh):
                break
        self._request.refuse_if_over(triangles_needed(self.field))
        return self

    def _refine(self) -> bool:
        features, known = self._features.size, len(self._necks)
        allowed = np.where(features < self._asked.sizes, _FEATURE_REACH * features, np.inf)
        allowed = np.maximum(np.minimum(allowed, self._asked.allowed), self.plan.resolution)
        if allowed.min() > NO_LIMIT:
            return False
        self.state = self.state.with_room(max(known // 2, 200))
        parents = np.empty((len(self.state.mesh.leaving) - known, 2), np.int64)
        bisect_long_edges(self.state, allowed, parents)
        if added := len(self.state.mesh.sites) - known:
            self._size_new_sites(parents[:added])
        return added > 0

    def _size_new_sites(self, parents: Ints) -> None:
        mesh, known = self.state.mesh, len(self._necks)
        self._asked.extend(mesh, parents)
        drawn = np.full(len(parents), self._coarsest) if known else self._sizes_as_drawn()
        self._features = self._features.extended(mesh, drawn)
        # The cones come first, since they keep each search for a neck short.
        graded = self.sizes[known:]
        widths = graded.copy()
        measure_necks(self.state, self._survey(), known, widths)
        necks = np.where(widths < graded, np.maximum(widths, self.plan.resolution), np.inf)
        self._necks = np.concatenate([self._necks, necks])
        narrow = known + np.flatnonzero(widths < graded)
        if len(narrow):
            self._features.lower(mesh, narrow, self._necks[narrow])

    def _sizes_as_drawn(self) -> Floats:
        """What short chains and tight curves ask for, at the sites of the first triangulation."""
        plan, sizes = self.plan, np.full(self._drawn + len(FRAME), self._coarsest)
        np.minimum.at(sizes, plan.graph.ends, EDGE_SLACK * plan.lengths[:, None])
        if len(plan.bends):
            knots, bends = to_complex(plan.chains.knots[:, :2]), plan.bends
            behind, ahead = knots[bends] - knots[bends - 1], knots[bends + 1] - knots[bends]
            radii = (abs(behind) + abs(ahead)) / 2 / (abs(np.angle(ahead / behind)) + 1e-30)
            sizes[len(plan.vertices) : self._drawn] = np.minimum(TURN * radii, self._coarsest)
        return np.maximum(sizes, plan.resolution)

    def _survey(self) -> Survey:
        plan, triangles = self.plan, len(self.state.mesh.triangles)
        ends = plan.graph.ends.astype(np.int64)
        lone = np.bincount(ends.ravel(), minlength=len(plan.vertices)) == 0
        seen, stack = np.full(triangles, NONE, np.int32), np.empty(triangles + 2, np.int32)
        return Survey(ends, self._tips, lone, plan.finest, seen, stack)

    def _fewest_triangles(self) -> float:
        """A low estimate from the sites inserted so far, which are fair samples of the sizes."""
        mesh, asked, spots = self.state.mesh, self._asked.sizes, to_complex(self.state.mesh.sites)
        triangles = mesh.triangles[mesh.region[: len(mesh.triangles)] != NONE]
        filling = 0.0
        if self._asked.varies:
            inner = triangles[(self.state.sites.chain[triangles] == FREE).all(1)]
            a, b, c = spots[inner].T
            areas = cross(b - a, c - a) / 2
            filling = (areas / (UNIT_AREA * asked[inner].max(1) ** 2)).sum()
        walls = np.flatnonzero(mesh.wall[: mesh.triangles.size] & 1 == 0)
        edges = np.column_stack([mesh.origin[walls], mesh.origin[mesh.twin[walls]]])
        edges = edges[edges.min(1) >= self._drawn]
        density = np.maximum(WAKE / asked[edges].max(1), 1 / self._necks[edges].max(1))
        lining = (abs(spots[edges[:, 0]] - spots[edges[:, 1]]) * density).sum()
        return max(filling, lining)
