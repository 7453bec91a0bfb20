"""A polygonal domain as the support of a density."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import shapely

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.tessellation.density import Density, ImageDensity
from cvtmesh.tessellation.plane.diagram import Diagram
from cvtmesh.tessellation.plane.integrals import Pixels, add_uniform, fans, square_grid
from cvtmesh.tessellation.plane.interior import measure_interior
from cvtmesh.tessellation.plane.pieces import Pieces, cut_cells, dice, whole_triangles
from cvtmesh.tessellation.plane.quadrature import Function
from cvtmesh.tessellation.plane.region import areas_of, pull_inside, region_of
from cvtmesh.tessellation.support import Frame, Moments, Support

MARGIN = 8  # In grains: how far inside the outline a site is put, to be inside after rounding.
SPLINTER = 16  # In grains: a cell with less area, for its distance from its site, is only rounding.
SAMPLING_GRID = 256
SAMPLING_TRIES = 8


def frame_of(geometry: shapely.Geometry) -> Frame:
    return Frame.around(*np.reshape(geometry.bounds, (2, 2)))


class PlaneSupport(Support):
    tolerance = 1e-4

    def __init__(
        self, geometry: shapely.Geometry, density: Density | ImageDensity | float, site_count: int
    ) -> None:
        self.frame = frame = frame_of(geometry)
        working = shapely.transform(geometry, frame.inward)
        self.region = region_of(working, site_count, MARGIN * frame.grain)
        self.mass_unit = frame.scale**2
        self.density: Pixels | Function | None = None
        if isinstance(density, ImageDensity):
            self.density = Pixels(density, geometry.bounds, frame)
        elif callable(density):
            self.density = Function(density, self.region.triangles, frame)
        else:
            self.mass_unit *= density
        self._diagram: Diagram | None = None

    def measure(self, sites: Floats) -> Moments:
        if self._diagram is None:
            self._diagram = Diagram(sites)
        else:
            self._diagram.move(sites)
        plain = np.zeros((len(sites), 4))
        if self.density is None:
            rest = measure_interior(self._diagram, self.region.raster, plain)
        else:
            rest = np.arange(len(self._diagram.owners))
        weighted = self._integrate(cut_cells(self._diagram, self.region, rest), sites, plain)
        areas = plain[:, 0].copy()
        # The mean square distance is ∫|x − s|² ÷ area.
        splinters = areas * areas * areas <= (SPLINTER * self.frame.grain) ** 2 * plain[:, 3]
        weighted[np.flatnonzero(splinters)] = 0
        return Moments.of(weighted[:, 0], weighted[:, 1:3], weighted[:, 3], np.sqrt(areas))

    def sample(self, count: int, rng: np.random.Generator, power: float = 1.0) -> Floats:
        triangles, means = self._tiling
        chances = areas_of(triangles) * means**power
        if not chances.any():
            raise InputError("the density is zero all over the domain")
        chosen = triangles[rng.choice(len(triangles), count, p=chances / chances.sum())]
        points = _points_in(chosen, rng)
        if self.density is not None:
            # Of several tries in each triangle keep one, as likely as the density there.
            total = self.density.at(points) ** power
            for _ in range(SAMPLING_TRIES - 1):
                tries = _points_in(chosen, rng)
                weights = self.density.at(tries) ** power
                total += weights
                better = rng.random(count) * total < weights
                points[better] = tries[better]
        return points

    def confine(self, points: Floats) -> Floats:
        confined = points.copy()
        pull_inside(self.region, confined, np.empty(64, np.int64))  # Deeper than any tree.
        return confined

    def _integrate(self, batches: Iterable[Pieces], sites: Floats, plain: Floats) -> Floats:
        """Add each site's sums under a density of 1 to `plain`, and return the true ones."""
        weighted = plain if self.density is None else np.zeros_like(plain)
        for pieces in batches:
            add_uniform(pieces, sites, plain)
            if self.density is not None:
                self.density.add([pieces], sites, weighted)
        return weighted

    @cached_property
    def _tiling(self) -> tuple[Floats, Floats]:
        """Triangles that cover the domain, on which the density varies little, and its means."""
        triangles = self.region.triangles
        if self.density is None:
            return triangles, np.ones(len(triangles))
        triangles = np.concatenate(list(self._small_triangles()))
        plain = np.zeros((len(triangles), 4))
        weighted = self._integrate([whole_triangles(triangles)], triangles[:, 0].copy(), plain)
        return triangles, weighted[:, 0] / np.where(plain[:, 0] > 0, plain[:, 0], np.inf)

    def _small_triangles(self) -> Iterator[Floats]:
        grid = square_grid(self.region.triangles, SAMPLING_GRID)
        # An image's own pixels, unless they are many, so that no point falls on a blank one.
        if isinstance(self.density, Pixels) and self.density.values.size <= 4 * SAMPLING_GRID**2:
            grid = self.density.grid
        yield np.empty((0, 3, 2))
        for pieces in dice([whole_triangles(self.region.triangles)], grid):
            triangles, _ = fans(pieces)
            yield triangles[areas_of(triangles) > 0]


def _points_in(triangles: Floats, rng: np.random.Generator) -> Floats:
    return np.einsum("tc,tcx->tx", rng.dirichlet(np.ones(3), len(triangles)), triangles)
