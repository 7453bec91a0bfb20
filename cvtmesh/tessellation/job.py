"""Reading the arguments that `voronoi`, `lloyd` and the samplers have in common."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import Bools, Floats
from cvtmesh.checks import positive, whole_number
from cvtmesh.errors import InputError
from cvtmesh.geometry.domain import as_domain
from cvtmesh.tessellation.checks import MOST_SITES, finite_array
from cvtmesh.tessellation.density import ImageDensity
from cvtmesh.tessellation.descent import Problem, State
from cvtmesh.tessellation.interval import Interval, IntervalSupport
from cvtmesh.tessellation.plane.support import PlaneSupport
from cvtmesh.tessellation.point_masses import PointMasses
from cvtmesh.tessellation.result import Tessellation
from cvtmesh.tessellation.support import SPANS, Support


@dataclass(frozen=True)
class Job:
    """A support and its sites, and the way back to the user's coordinates."""

    over: Interval | PointMasses | shapely.Geometry
    crs: str | None
    support: Support
    count: int
    given: Floats | None  # (n, d) in the user's coordinates, unless only a count was given.

    @classmethod
    def read(cls, over: Any, sites: Any, density: Any) -> "Job":
        given, crs = None, None
        if np.isscalar(sites):
            count = whole_number(sites, "a count of sites", 1, MOST_SITES)
        else:
            given = finite_array(_coordinates(sites), "the sites")
            count = whole_number(len(np.atleast_1d(given)), "the number of sites", 1, MOST_SITES)
        if not isinstance(over, Interval | PointMasses):
            domain = as_domain(over)
            over, crs = domain.geometry, domain.crs
        support = _support(over, density, count)
        return cls(over, crs, support, count, _shaped(given, support))

    @cached_property
    def _given_inward(self) -> Floats | None:
        return None if self.given is None else self.support.frame.inward(self.given)

    def start(self, rng: np.random.Generator) -> Floats:
        """The given sites, or random ones, in working coordinates."""
        if self._given_inward is None:
            return self.support.scatter(self.count, rng)
        return self._given_inward.copy()

    def pins(self, pinned: Any) -> Bools:
        mask = np.zeros(self.count, bool)
        if pinned is None:
            return mask
        if self.given is None:
            raise InputError("to pin sites, give their places and not only a count")
        try:
            if np.size(pinned):
                mask[np.asarray(pinned)] = True
        except (IndexError, ValueError) as error:
            raise InputError(f"pinned must be indices of sites, or a mask ({error})") from error
        return mask

    def shown(self, vectors: Floats) -> Floats:
        """(n, d) vectors as users see them, which on a line is (n,)."""
        return vectors[:, 0] if vectors.shape[1] == 1 else vectors

    def at_rest(self, sites: Floats) -> Tessellation:
        """The cells of working sites as they stand."""
        problem = Problem(self.support, self.pins(None), True, self.support.tolerance)
        return self.result(problem.state(sites))

    def result(self, state: State, energies: Any = ()) -> Tessellation:
        frame, moments = self.support.frame, state.moments
        sites = frame.outward(state.sites)
        if self.given is not None:  # Those that stayed go back bit for bit.
            np.copyto(sites, self.given, where=state.sites == self._given_inward)
        masses = moments.masses * self.support.mass_unit
        centroids = frame.outward(state.sites + moments.arrows)
        centroids[np.flatnonzero(moments.masses == 0)] = np.nan
        gradient = np.column_stack([-2 * frame.scale * masses * axis for axis in moments.arrows.T])
        energy_unit = self.support.mass_unit * frame.scale**2
        return Tessellation(
            self.over,
            self.shown(sites),
            masses,
            self.shown(centroids),
            self.shown(gradient),
            state.energy * energy_unit,
            state.residual,
            state.converged,
            np.array(energies, float) * energy_unit,
            crs=self.crs,
        )


def _coordinates(sites: Any) -> Any:
    """Those of shapely points. Anything else is left as it is."""
    if isinstance(sites, shapely.MultiPoint):
        return shapely.get_coordinates(sites)
    with suppress(TypeError, ValueError, StopIteration):
        if isinstance(next(iter(sites)), shapely.Point):
            return np.c_[shapely.get_x(sites), shapely.get_y(sites)]
    return sites


def _support(over: Any, density: Any, count: int) -> Support:
    if isinstance(over, PointMasses):
        if density is not None:
            raise InputError("PointMasses take weights, not a density")
        return over.support
    if density is None or np.isscalar(density):
        density = 1.0 if density is None else positive(density, "a constant density")
    elif not callable(density):
        if isinstance(over, Interval):
            raise InputError("the density on an Interval must be a number or a function")
        density = density if isinstance(density, ImageDensity) else ImageDensity(density)
    if isinstance(over, Interval):
        return IntervalSupport(over, density)
    return PlaneSupport(over, density, count)


def _shaped(sites: Floats | None, support: Support) -> Floats | None:
    if sites is None:
        return None
    dimension = len(support.frame.origin)
    if sites.ndim == dimension == 1:
        sites = sites[:, None]
    if sites.shape[1:] != (dimension,):
        wanted = "(n,)" if dimension == 1 else f"(n, {dimension})"
        raise InputError(f"the sites must be a count or have shape {wanted}, not {sites.shape}")
    if np.abs(sites).max() > SPANS[1] * support.frame.scale:
        raise InputError(f"a site at {np.abs(sites).max():g} is too far away to measure")
    return sites
