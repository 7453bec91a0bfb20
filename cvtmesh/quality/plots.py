"""Domains, meshes and histograms on matplotlib axes."""

import io
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from cvtmesh.arrays import Floats, Ints
from cvtmesh.errors import InputError, require
from cvtmesh.files import as_path, replacing
from cvtmesh.formats.meshes.catalogue import PICTURES
from cvtmesh.quality import drawing
from cvtmesh.quality.drawing import BLANK, FILLS, INK, LEVELS, STROKES, cycled, scale_of
from cvtmesh.quality.measures import MEASURES
from cvtmesh.quality.report import Report
from cvtmesh.quality.text import printable
from cvtmesh.quality.topology import region_numbers

require("matplotlib", "plot")

from matplotlib.axes import Axes  # noqa: E402
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection  # noqa: E402
from matplotlib.colors import ListedColormap, to_rgba_array  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402
from matplotlib.lines import Line2D  # noqa: E402
from matplotlib.patches import Patch  # noqa: E402
from shapely.plotting import patch_from_polygon  # noqa: E402

if TYPE_CHECKING:
    from cvtmesh.geometry.domain import Domain
    from cvtmesh.mesh import Mesh

MOST_VECTORS = 50_000  # Viewers stall on more triangles than this.
MOST_KEYS = 8  # Of one kind in a legend. Beyond that the colours repeat.

Keys = list[tuple[str, Any]]  # A legend's labels and samples.


def plot_mesh(
    mesh: "Mesh",
    ax: Axes | None = None,
    by: str | ArrayLike | None = "shape",
    *,
    cells: Iterable[shapely.Geometry] | None = None,
    boundaries: bool = True,
    legend: bool = True,
) -> Axes:
    """Draw the triangles, coloured by a measure, by "region", by your values, or by None."""
    report = Report(mesh)
    paint, label, keys = _paint(report, by)
    ax = _map_axes(ax)
    # Thinner lines on smaller triangles, so that refined parts keep their colour.
    widths = (25 * np.sqrt(np.abs(report.area)) / np.ptp(mesh.points, axis=0).max()).clip(0.03, 0.5)
    triangles = PolyCollection(
        drawing.triangle_rings(mesh),  # type: ignore[arg-type]
        edgecolors=INK if cells is None else "#9aa5b1",
        linewidths=widths,
        rasterized=len(widths) > MOST_VECTORS,
        **paint,
    )
    ax.add_collection(triangles)
    if cells is not None:
        rings = shapely.get_rings(shapely.get_parts(np.array(list(cells), object)))
        xy, ring = shapely.get_coordinates(rings, return_index=True)
        sides = np.stack([xy[:-1], xy[1:]], axis=1)[ring[:-1] == ring[1:]]
        _add_lines(ax, sides, colors="#b3261e", linewidths=1.6 * np.median(widths))
    if boundaries:
        keys += _draw_names(ax, drawing.mesh_lines(mesh), mesh.points, mesh.named_points)
    if legend and label is not None:
        ax.figure.colorbar(triangles, cax=ax.inset_axes((1.03, 0, 0.03, 1)), label=label)
    return _finished(ax, keys if legend else [])


def plot_domain(domain: "Domain", ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """Draw the regions, and the named boundaries, lines and points."""
    ax = _map_axes(ax)
    parts, region = shapely.get_parts(list(domain.regions.values()), return_index=True)
    patches = [patch_from_polygon(part) for part in shapely.orient_polygons(parts)]
    fills = np.take(FILLS, region, mode="wrap")
    ax.add_collection(PatchCollection(patches, facecolors=fills, edgecolors=INK, linewidths=0.5))
    graph = domain.graph
    keys = _draw_names(ax, drawing.domain_lines(domain), graph.vertices, graph.named_points)
    return _finished(ax, _region_keys(domain.regions) + keys if legend else [])


def histogram(report: Report, ax: Axes | None = None, by: str = "shape") -> Axes:
    """Count the triangles by a measure, on a log scale so that the few poor ones show."""
    values = _measure(report, by)
    ax, scale = _axes(ax), scale_of(by, values)
    starts, width = np.linspace(scale.low, scale.high, LEVELS, endpoint=False, retstep=True)
    counts = scale.counts(values)
    ax.bar(starts, counts, width, align="edge", color=scale.colours, ec=INK, lw=0.3, log=True)
    ax.set(xlabel=MEASURES[by].label, ylabel="triangles", ylim=(0.6, None))
    return ax


def save(mesh: "Mesh", path: str | os.PathLike[str], **options: Any) -> None:
    """Write a picture of the mesh, with the options of `Mesh.plot`. It needs no display."""
    suffix = as_path(path).suffix.lower()
    if suffix not in PICTURES:
        raise InputError(f"cannot draw to {path}: the suffix must be one of {', '.join(PICTURES)}")
    figure = Figure(figsize=(10, 8))
    mesh.plot(figure.add_subplot(), **options)
    picture = io.BytesIO()  # On a full disk, matplotlib's PDF writer hides the cause.
    figure.savefig(picture, format=suffix[1:], dpi=200, bbox_inches="tight")
    with replacing(path) as draft:
        draft.write_bytes(picture.getbuffer())


def _paint(report: Report, by: str | ArrayLike | None) -> tuple[dict[str, Any], str | None, Keys]:
    """The triangles' colours, the colour bar's label if there is one, and the legend's keys."""
    if by is None:
        return {"facecolors": "none"}, None, []
    if not isinstance(by, str):
        if np.shape(by) != report.shape.shape:
            count = len(report.shape)
            raise InputError(
                f"by needs one value for each of {count} triangles, not {np.shape(by)}"
            )
        return {"array": np.asarray(by)}, "", []
    if by == "region":
        regions = report.mesh.regions
        fills = to_rgba_array([*cycled(FILLS, len(regions)), BLANK])
        return {"facecolors": fills[region_numbers(report.mesh)]}, None, _region_keys(regions)
    values = _measure(report, by)
    low, high, colours = scale_of(by, values)
    paint = {"array": values.clip(low, high), "cmap": ListedColormap(colours), "clim": (low, high)}
    return paint, MEASURES[by].label, []


def _measure(report: Report, name: str) -> Floats:
    if name not in MEASURES:
        raise InputError(f"there is no measure {name!r}; there are: {', '.join(MEASURES)}")
    if (values := getattr(report, name)) is None:
        raise InputError(f"this mesh has no {name}, since it does not record the sizes asked for")
    return values


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        return require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        hint = f"; did you mean by={ax!r}?" if isinstance(ax, str) else ""
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}{hint}")
    return ax


def _map_axes(ax: Axes | None) -> Axes:
    ax = _axes(ax)
    ax.set_aspect("equal")
    return ax


def _add_lines(ax: Axes, segments: Any, **style: Any) -> None:
    many = len(segments) > MOST_VECTORS
    ax.add_collection(LineCollection(segments, capstyle="round", rasterized=many, **style))


def _draw_names(ax: Axes, lines: dict[str, Floats], xy: Floats, points: dict[str, Ints]) -> Keys:
    colours = cycled(STROKES, len(lines) + len(points))
    strokes, dots = colours[: len(lines)], colours[len(lines) :]
    if lines:
        each = to_rgba_array(strokes).repeat([len(line) for line in lines.values()], axis=0)
        _add_lines(ax, np.concatenate(list(lines.values())), colors=each, linewidths=1.5)
    if points:
        each = to_rgba_array(dots).repeat([np.size(some) for some in points.values()], axis=0)
        x, y = xy[np.hstack(list(points.values()))].T
        ax.scatter(x, y, c=each, s=20, zorder=3)
    return _keys(lines, (Line2D([], [], color=c, linewidth=2) for c in strokes)) + _keys(
        points, (Line2D([], [], color=c, marker="o", linestyle="") for c in dots)
    )


def _region_keys(regions: dict[str, Any]) -> Keys:
    return _keys(regions, (Patch(facecolor=fill, edgecolor=INK, linewidth=0.5) for fill in FILLS))


def _keys(names: dict[str, Any], samples: Iterable[Any]) -> Keys:
    keys = list(zip(list(names)[:MOST_KEYS], samples, strict=False))
    if len(names) > MOST_KEYS:
        keys.append((f"and {len(names) - MOST_KEYS:,} more", Patch(visible=False)))
    return keys


def _finished(ax: Axes, keys: Keys) -> Axes:
    ax.autoscale_view()
    if keys:
        labels, samples = zip(*keys, strict=True)
        legend = ax.legend(
            samples, ["name"] * len(keys), ncols=4, frameon=False, fontsize="small",
            loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2.5,
        )  # fmt: skip
        # Set afterwards, or matplotlib would read a leading "_" as hidden and "$" as mathematics.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=printable(label), parse_math=False, usetex=False)
    return ax
