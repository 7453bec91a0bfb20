"""The user's sizes on a background triangulation that is still being refined."""

from dataclasses import dataclass

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.field import UNIT_AREA
from cvtmesh.errors import InputError, place
from cvtmesh.geometry.plane import cross, to_complex, to_xy
from cvtmesh.geometry.sizing import WantedSize
from cvtmesh.meshing.grading import Cones, plant
from cvtmesh.meshing.plan import Plan
from cvtmesh.triangulation.constrained import FRAME
from cvtmesh.triangulation.halfedges import Triangulation

STEEPEST = 0.35  # Past this slope, no triangles that follow the sizes are well shaped.
NO_LIMIT = 4.0  # Longer than any edge within ±1.

# The background's edges, in local sizes: where the sizes are smooth, and where they have a kink.
_LONGEST_REACH, _SHORTEST_REACH = 6.0, 0.25
CROWDED = 100_000  # Sites, past which kinks get no detail, lest the background outgrow the mesh.
_INTERPOLATION_ERROR = 0.003
_MISSED = 0.8  # A size under this share of the one interpolated there has been missed.
_PROBES = 4000, 200_000  # The fewest and the most. In between, two for each triangle to come.
_SCATTER = np.array([0.7548776662, 0.5698402910])  # Its multiples cover the unit square evenly.


@dataclass(frozen=True)
class Request:
    wanted: WantedSize
    growth: float
    max_triangles: float

    def refuse_if_over(self, triangles: float) -> None:
        if triangles > self.max_triangles:
            raise InputError(
                f"this job needs {min(triangles, 1e18):,.0f} triangles or more, and the limit is "
                f"{self.max_triangles:,.0f}; use a larger size, widen or remove hair-thin parts, "
                "or raise max_triangles (--max-triangles) if 200 bytes a triangle will fit"
            )


class Asked:
    """`sizes` has the user's graded size at each site, and `allowed` the longest edge that may
    stand beside it if linear interpolation is to follow those sizes."""

    def __init__(self, plan: Plan, request: Request, counted: Bools) -> None:
        """Each `counted` chain is one edge, and the sizes beside it are no finer than it is."""
        self._plan, self._wanted, self._counted = plan, request.wanted, counted
        self.ceiling = min(request.wanted.ceiling / plan.scale, NO_LIMIT)
        self.varies = request.wanted.varies or bool(counted.any())
        # Smooth sizes take one site for some thirty triangles, besides the outline's own.
        self._most_sites = max(request.max_triangles / 20, 4 * CROWDED) + 4 * len(plan.chains.knots)
        self.sizes = self._detail = np.empty(0)
        self._cones, self._floor = Cones.empty(min(request.growth, STEEPEST)), Cones.empty(STEEPEST)
        self._seeds, self._hints = np.empty((0, 3)), np.empty(0, np.int64)
        if request.wanted.varies:
            seeds = plan.to_local(request.wanted.seeds)
            seeds = seeds[(abs(seeds) <= 1).all(1)]
            self._seeds = np.column_stack([seeds, self._ask(seeds)])
            self._hints = np.full(len(seeds), NONE)

    @property
    def allowed(self) -> Floats | float:
        if not self.varies:
            return np.inf
        if len(self.sizes) > CROWDED:
            return _LONGEST_REACH * self.sizes
        return np.clip(self._detail, _SHORTEST_REACH * self.sizes, _LONGEST_REACH * self.sizes)

    def extend(self, mesh: Triangulation, parents: Ints) -> None:
        """Take in new sites, each halfway between its `parents`. The first sites have none."""
        known, count = len(self.sizes), len(mesh.sites)
        if not self.varies:
            self.sizes = np.full(count, self.ceiling)
            return
        if known and count > self._most_sites:
            spot = self._plan.to_user(mesh.sites[[self.sizes.argmin()]])[0]
            raise InputError(
                f"the sizes are too fine in too many places, such as {place(spot)}, to be mapped "
                "within the limit; use larger ones there, or raise max_triangles (--max-triangles)"
            )
        asked, floors = np.full(count - known, self.ceiling), np.zeros(count - known)
        inside = count if known else count - len(FRAME)
        asked[: inside - known] = self._ask(mesh.sites[known:inside])
        self._cones = self._cones.extended(mesh, asked)
        if self._counted.any():
            if not known:
                ends, lengths = self._plan.graph.ends, self._plan.lengths
                np.maximum.at(floors, ends[self._counted], lengths[self._counted, None])
            self._floor = self._floor.extended(mesh, -floors)
        self._detail = np.concatenate([self._detail, np.full(count - known, np.inf)])
        self._sow(mesh)
        if known:
            # The error of linear interpolation falls with the square of the edge.
            surprise = abs(self.sizes[parents].mean(1) / self.sizes[known:] - 1) + 1e-30
            halved = np.hypot(*(mesh.sites[parents[:, 0]] - mesh.sites[parents[:, 1]]).T)
            detail = halved * np.sqrt(_INTERPOLATION_ERROR / surprise)
            np.minimum(self._detail[known:], detail, out=self._detail[known:])

    def probe(self, mesh: Triangulation) -> bool:
        """Try a size function between the sites, and say whether it has a dip that they missed."""
        if self._wanted.function is None:
            return False
        inside = np.flatnonzero(mesh.region[: len(mesh.triangles)] != NONE)
        corners = mesh.triangles[inside]
        a, b, c = to_complex(mesh.sites)[corners].T
        needs = cross(b - a, c - a) / 2 / UNIT_AREA / self.sizes[corners].mean(1) ** 2
        behind = needs.cumsum()
        count = int(np.clip(2 * behind[-1], *_PROBES))
        own = behind.searchsorted((np.arange(count) + 0.5) * (behind[-1] / count))
        u, v = (np.arange(1, count + 1) * _SCATTER[:, None]) % 1
        u, v = np.where(u + v > 1, (1 - u, 1 - v), (u, v))
        spots = a[own] + u * (b - a)[own] + v * (c - a)[own]
        at_a, at_b, at_c = self._cones.size[corners.T][:, own]
        points = to_xy(spots)
        sizes = self._ask(points)
        missed = sizes < _MISSED * (at_a + u * (at_b - at_a) + v * (at_c - at_a))
        if missed.any():
            self._seeds = np.concatenate([self._seeds, np.column_stack([points, sizes])[missed]])
            self._hints = np.concatenate([self._hints, inside[own[missed]]])
            self._sow(mesh)
        return bool(missed.any())

    def _sow(self, mesh: Triangulation) -> None:
        """Bring the seeds' cones to the sites around them, and ask for detail where they miss."""
        if len(self._seeds):
            before, least = self._cones.size.copy(), np.full(len(mesh.sites), np.inf)
            plant(mesh, self._cones, self._seeds, self._hints, least)
            self._cones.spread(mesh, np.flatnonzero(self._cones.size < before))
            self._detail[least < _MISSED * self._cones.size] = 0
        self.sizes = self._cones.size
        if self._counted.any():
            self.sizes = np.maximum(self.sizes, -self._floor.size)

    def _ask(self, points: Floats) -> Floats:
        plan, points = self._plan, self._plan.to_user(points)
        sizes = np.minimum(self._wanted(points) / plan.scale, self.ceiling)
        if sizes.min(initial=1) < plan.resolution:
            size, least = sizes.min() * plan.scale, plan.resolution * plan.scale
            raise InputError(
                f"the size at {place(points[sizes.argmin()])} is {size:g}, "
                f"and these coordinates cannot resolve less than {least:.2g}"
            )
        return sizes
