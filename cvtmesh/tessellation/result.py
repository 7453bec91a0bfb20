"""What `voronoi` and `lloyd` return."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.geometry.indexing import members
from cvtmesh.tessellation.interval import Interval, cell_ends
from cvtmesh.tessellation.plane.polygons import Edges, cell_polygons, edges_of, faces_of
from cvtmesh.tessellation.point_masses import PointMasses

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Tessellation:
    """Sites, and the integrals over their cells. The cells' shapes are made when asked for."""

    over: Interval | PointMasses | shapely.Geometry
    sites: Floats  # (n, d), or (n,) on a line.
    masses: Floats  # (n,)
    centroids: Floats  # Shaped like `sites`; NaN for an empty cell.
    gradient: Floats  # Of the energy: 2·mass·(site − centroid), and zero for an empty cell.
    energy: float  # Σ∫ρ|x − s|²
    residual: float  # The longest permitted move toward a centroid, in widths of its cell.
    converged: bool
    energies: Floats = field(default_factory=lambda: np.empty(0))  # After each round.
    restart_energies: Floats = field(default_factory=lambda: np.empty(0))  # After each start.
    crs: str | None = None

    def __repr__(self) -> str:
        empty = f" ({self.empty.sum()} empty)" if self.empty.any() else ""
        verdict = "converged" if self.converged else "not converged"
        return (
            f"<Tessellation: {len(self.sites)} cells{empty}, energy {self.energy:.6g}, "
            f"residual {self.residual:.2g}, {verdict} after {self.rounds} rounds>"
        )

    @property
    def rounds(self) -> int:
        """How many rounds the best start took."""
        return len(self.energies)

    @property
    def empty(self) -> Bools:
        """Which cells have no mass."""
        return self.masses == 0

    @property
    def longest_arrow(self) -> float:
        """The greatest distance from a site to its centroid, whether or not it may go there."""
        arrows = (self.centroids - self.sites).reshape(len(self.sites), -1)
        return float(np.nanmax(np.linalg.norm(arrows, axis=1)))

    @property
    def spread(self) -> float:
        """How far the worst restart's energy was above the best one's."""
        return float(np.max(self.restart_energies, initial=self.energy) - self.energy)

    @cached_property
    def cells(self) -> Any:
        """For each site: a shapely geometry, the ends of an interval, or indices of points."""
        if isinstance(self.over, Interval):
            return cell_ends(self.sites, self.over.a, self.over.b)
        if isinstance(self.over, PointMasses):
            return members(self.labels, len(self.sites))
        return cell_polygons(self.over, self.sites)

    @cached_property
    def labels(self) -> Ints:
        """The site of each of the point masses."""
        if not isinstance(self.over, PointMasses):
            raise InputError("only a tessellation of PointMasses has labels")
        support = self.over.support
        return support.labels(support.frame.inward(self.sites.reshape(len(self.sites), -1)))

    @property
    def neighbours(self) -> Ints:
        """The (k, 2) pairs of sites whose cells share a face, the lower first."""
        sides, _ = self._faces
        return sides[sides[:, 1] != NONE]

    @property
    def face_lengths(self) -> Floats:
        """The (k,) lengths that those pairs share."""
        sides, lengths = self._faces
        return lengths[sides[:, 1] != NONE]

    @property
    def boundary_lengths(self) -> Floats:
        """The (n,) lengths that the cells share with the domain's outline."""
        sides, lengths = self._faces
        outer = sides[:, 1] == NONE
        return np.bincount(sides[outer, 0], lengths[outer], len(self.sites)).astype(float)

    @property
    def hexagon_share(self) -> float:
        """The share with six neighbours, of the cells off the outline; NaN if there are none."""
        if not isinstance(self.over, shapely.Geometry):
            return np.nan
        counts = np.bincount(self.neighbours.ravel(), minlength=len(self.sites))
        inner = counts[(counts > 0) & (self.boundary_lengths == 0)]
        return float(np.mean(inner == 6)) if len(inner) else np.nan

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the cells of a domain as a polygon mesh: `.vtu`, `.geojson` or `.json`."""
        from cvtmesh.formats.polygons import PolygonMesh, write_polygons

        points, ends, sides = self._edges
        faces = self.neighbours, self.face_lengths, self.boundary_lengths
        cells = self.cells, self.sites, self.masses
        write_polygons(PolygonMesh(*cells, *faces, points, ends, sides, self.crs), path)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the cells and sites with matplotlib, and return the axes."""
        from cvtmesh.tessellation.plot import plot

        return plot(self, ax)

    @cached_property
    def _edges(self) -> Edges:
        if not isinstance(self.over, shapely.Geometry):
            raise InputError("only a tessellation of a polygonal domain has faces")
        return edges_of(self.cells)

    @cached_property
    def _faces(self) -> tuple[Ints, Floats]:
        return faces_of(self._edges, self.over)
