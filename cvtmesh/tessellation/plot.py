"""Pictures of tessellations."""

from typing import TYPE_CHECKING

import numpy as np
import shapely

from cvtmesh.errors import require
from cvtmesh.tessellation.interval import Interval
from cvtmesh.tessellation.point_masses import PointMasses

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from cvtmesh.tessellation.result import Tessellation

INK = "#22303c"
FEWER, SIX, MORE, ON_OUTLINE = "#8fb8de", "#f6d98a", "#e58f7b", "#ececec"


def plot(tessellation: "Tessellation", ax: "Axes | None") -> "Axes":
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plot").subplots()
    if isinstance(tessellation.over, Interval):
        _plot_interval(tessellation, ax)
    elif isinstance(tessellation.over, PointMasses):
        _plot_points(tessellation, tessellation.over, ax)
    else:
        _plot_polygons(tessellation, ax)
    return ax


def _plot_interval(tessellation: "Tessellation", ax: "Axes") -> None:
    """Each cell as a bar whose area is its mass."""
    filled = ~tessellation.empty
    starts, stops = tessellation.cells[filled].T
    heights = tessellation.masses[filled] / (stops - starts)
    ax.bar(starts, heights, stops - starts, align="edge", color=SIX, edgecolor=INK, linewidth=0.6)
    ax.plot(tessellation.sites, np.zeros_like(tessellation.sites), "o", color=INK, clip_on=False)


def _plot_points(tessellation: "Tessellation", masses: PointMasses, ax: "Axes") -> None:
    """The first two coordinates, coloured by cell."""
    points, sites = (np.c_[x, np.zeros(len(x))][:, :2].T for x in (masses.x, tessellation.sites))
    colours = tessellation.labels % 20
    ax.scatter(
        points[0], points[1], c=colours, s=_dot_area(len(masses.x)), cmap="tab20", linewidths=0
    )
    ax.scatter(sites[0], sites[1], c=INK, s=2 * _dot_area(len(tessellation.sites)), linewidths=0)
    ax.set_aspect("equal" if masses.x[0].size > 1 else "auto")


def _plot_polygons(tessellation: "Tessellation", ax: "Axes") -> None:
    """Cells coloured by how many neighbours they have."""
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    counts = np.bincount(tessellation.neighbours.ravel(), minlength=len(tessellation.sites))
    colours = np.select(
        [tessellation.boundary_lengths > 0, counts < 6, counts > 6], [ON_OUTLINE, FEWER, MORE], SIX
    )
    parts, site = shapely.get_parts(tessellation.cells, return_index=True)
    paths = [
        Path.make_compound_path(
            *(Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(part))
        )
        for part in parts
    ]
    width = min(0.8, 15 / np.sqrt(len(paths)))
    ax.add_collection(PathCollection(paths, fc=colours[site], ec=INK, lw=width))
    x, y = tessellation.sites.T
    ax.scatter(x, y, c=INK, s=_dot_area(len(paths)) / 2, linewidths=0)
    ax.set_aspect("equal")


def _dot_area(count: int) -> float:
    return float(np.clip(2000 / count, 1, 20))
