"""A triangle mesh with its names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cvtmesh.arrays import Floats, Ints
from cvtmesh.convergence import Convergence
from cvtmesh.errors import InputError

if TYPE_CHECKING:
    import meshio
    import skfem
    from matplotlib.axes import Axes

    from cvtmesh.geometry.domain import Domain
    from cvtmesh.quality.report import Report
    from cvtmesh.tessellation.result import Tessellation


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """Points, anticlockwise triangles, and the names of their parts.

    Methods import what they need when called, so that start-up stays short.
    """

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
    numbers: dict[str, int] = field(default_factory=dict)  # Names' numbers, for `write` to keep.
    cracks: tuple[str, ...] = ()  # The lines that were split, for `adapt` to split again.

    def __post_init__(self) -> None:
        """Take lists, and arrays of narrow types, whose sums would overflow."""
        arrays = vars(self)  # The fields are frozen.
        arrays["points"] = np.asarray(self.points, dtype=np.float64)
        arrays["triangles"] = _as_indices(self.triangles)
        for kind in ("regions", "boundaries", "named_points", "periodic"):
            if not isinstance(arrays[kind], Mapping):
                raise InputError(f"{kind} must be a dict of indices, not {arrays[kind]!r:.60}")
            arrays[kind] = {name: _as_indices(members) for name, members in arrays[kind].items()}

    @property
    def order(self) -> int:
        """2 if the triangles have mid-side nodes, or else 1."""
        return 2 if self.triangles.shape[-1] == 6 else 1

    def __repr__(self) -> str:
        parts = [f"{len(self.triangles)} triangles of order {self.order}"]
        parts.append(f"{len(self.points)} points")
        for kind in ("regions", "boundaries", "named_points"):
            if names := list(getattr(self, kind)):
                parts.append(f"{kind} {names}" if len(names) <= 8 else f"{len(names)} {kind}")
        return f"<Mesh: {', '.join(parts)}>"

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        point_data: Mapping[str, ArrayLike] | None = None,
        cell_data: Mapping[str, ArrayLike] | None = None,
        binary: bool | None = None,
        quality: bool = False,
        version: str | None = None,
        plane: str | None = None,
    ) -> dict[str, int]:
        """Write the format that the suffix names, and return each name's number in the file.

        `point_data` and `cell_data` are written beside the mesh's own, and `quality` adds each
        triangle's shape and least and greatest angles. A .msh file's `version` is "2.2" or "4.1",
        and an .inp file's `plane` is "stress" or "strain". A failure leaves any old file as it was.
        """
        from cvtmesh.formats.meshes.writing import write

        return write(
            self,
            path,
            point_data=point_data,
            cell_data=cell_data,
            binary=binary,
            quality=quality,
            version=version,
            plane=plane,
        )

    def to_meshio(self) -> "meshio.Mesh":
        """As meshio's mesh, with the names both as sets and as Gmsh's physical groups."""
        from cvtmesh.formats.meshes.memory import to_meshio

        return to_meshio(self)

    def to_skfem(self) -> "skfem.MeshTri1":
        """As scikit-fem's mesh, with named subdomains and boundaries, interfaces included."""
        from cvtmesh.formats.meshes.memory import to_skfem

        return to_skfem(self)

    def split(self, name: str) -> "Mesh":
        """Open an embedded line or interface into a crack, with faces `name_left` and `name_right`.

        Its nodes are doubled, except at tips inside the domain. New nodes come last, and row k of
        one face is row k of the other, reversed.
        """
        from cvtmesh.cracks import split

        return split(self, name)

    def renumbered(self) -> "Mesh":
        """The same mesh in reverse Cuthill–McKee order, for a small bandwidth."""
        from cvtmesh.renumbering import renumbered

        return renumbered(self)

    def to_crs(self, crs: object) -> "Mesh":
        """The mesh in another CRS, such as "EPSG:4326": x or longitude first."""
        from cvtmesh.formats.domains.crs import transform_mesh

        return transform_mesh(self, crs)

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


def _as_indices(given: ArrayLike) -> Ints:
    array = np.asarray(given)
    is_whole = array.dtype.kind in "iu" or not array.size
    return array.astype(np.intp, copy=False) if is_whole else array


def read_mesh(path: str | os.PathLike[str]) -> Mesh:
    """Read a planar triangle mesh, with its names and data, in any format that meshio knows.

    Faulty triangles are kept as they are, for `quality` to report.
    """
    from cvtmesh.formats.meshes.reading import read

    return Mesh(**read(path))
