"""A triangle mesh with its names."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray

from cvtmesh.arrays import Floats, Ints
from cvtmesh.convergence import Convergence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from cvtmesh.geometry.domain import Domain
    from cvtmesh.quality.report import Report
    from cvtmesh.tessellation.result import Tessellation


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """Points, anticlockwise triangles, and the names of their parts."""

    points: Floats  # (n, 2)
    triangles: Ints  # (m, 3), or (m, 6) at order 2
    regions: dict[str, Ints] = field(default_factory=dict)  # Names to triangles.
    boundaries: dict[str, Ints] = field(default_factory=dict)  # Names to (k, 2) or (k, 3) points.
    named_points: dict[str, Ints] = field(default_factory=dict)
    periodic: dict[tuple[str, str], Ints] = field(default_factory=dict)  # (k, 2) matching points.
    point_data: dict[str, NDArray[Any]] = field(default_factory=dict)
    cell_data: dict[str, NDArray[Any]] = field(default_factory=dict)
    sizes: Floats | None = None  # (n,) the edge length that the mesher aimed for at each point.
    convergence: Convergence | None = None
    crs: str | None = None
    domain: "Domain | None" = None
    options: dict[str, Any] = field(default_factory=dict)  # What `generate` was given, but sizes.

    def quality(self) -> "Report":
        """Whether this mesh is fit to solve on, where it is worst, and why."""
        from cvtmesh.quality.report import Report

        return Report(self)

    def plot(
        self,
        ax: "Axes | None" = None,
        by: str | ArrayLike | None = "shape",
        *,
        voronoi: bool = False,
        boundaries: bool = True,
        legend: bool = True,
    ) -> "Axes":
        """Draw the triangles, coloured by a measure, by "region", by your values, or by None."""
        from cvtmesh.quality.plots import plot_mesh

        cells = self.dual().cells if voronoi else None
        return plot_mesh(self, ax, by, cells=cells, boundaries=boundaries, legend=legend)

    def _repr_html_(self) -> str:
        from cvtmesh.quality.notebook import show_mesh

        return show_mesh(self)

    def dual(self) -> "Tessellation":
        """The Voronoi cells of the triangles' corners, cut to the mesh, as a polygon mesh."""
        from cvtmesh.tessellation.dual import dual

        return dual(self)
