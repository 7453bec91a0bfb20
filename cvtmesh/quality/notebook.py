"""How a domain, a mesh and a report show in a notebook: without scripts, and of bounded size."""

from base64 import b64encode
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import shapely

from cvtmesh.arrays import Floats, Ints
from cvtmesh.quality import charts, drawing
from cvtmesh.quality.defects import counted
from cvtmesh.quality.drawing import FILLS, INK, STROKES
from cvtmesh.quality.raster import png
from cvtmesh.quality.report import Report
from cvtmesh.quality.text import angles, printable

if TYPE_CHECKING:
    from cvtmesh.geometry.domain import Domain
    from cvtmesh.mesh import Mesh

WIDTH, HEIGHT, MARGIN = 640, 440, 4  # In pixels.
MOST_NODES = 36_000  # In the paths of one layer of a picture.
MOST_KEYS = 8
FINE = 4  # Paths are in whole units, so many to a pixel.
GRIDS = [2**power for power in range(16)]  # In those units.


def show_report(report: Report) -> str:
    names = "shape", "min_angle", "max_angle"
    figures = "".join(charts.histogram(name, getattr(report, name)) for name in names)
    figures = figures.replace("<figure>", '<figure style="margin:0">')
    return (
        f'<pre>{escape(str(report))}</pre><div style="display:flex;flex-wrap:wrap">{figures}</div>'
    )


def show_mesh(mesh: "Mesh") -> str:
    report, picture = Report(mesh), Picture(mesh.points)
    scale = drawing.scale_of("shape", report.shape)
    picture.add_triangles(drawing.triangle_rings(mesh), scale.levels(report.shape), scale.colours)
    picture.add_names(drawing.mesh_lines(mesh), mesh.points, mesh.named_points)
    extremes = angles({"min": report.min_angle.min(), "max": report.max_angle.max()})
    return picture.html(
        f"{counted(len(report.shape), 'triangle')}, with angles from {extremes}°. Darker is worse;"
        f" the shape is {report.shape.mean():.3f} on average and {report.shape.min():.3f} at worst."
    )


def show_domain(domain: "Domain") -> str:
    picture = Picture(np.reshape(domain.geometry.bounds, (2, 2)))
    picture.add_regions(domain.regions)
    graph = domain.graph
    picture.add_names(drawing.domain_lines(domain), graph.vertices, graph.named_points)
    left, bottom, right, top = domain.geometry.bounds
    return picture.html(
        f"{counted(len(domain.regions), 'region')}, of area {domain.geometry.area:.6g},"
        f" in a box of {right - left:.6g} by {top - bottom:.6g}."
    )


class Picture:
    """An SVG drawing and its legend. Paths are snapped to a grid as coarse as keeps them short."""

    def __init__(self, extent: Floats) -> None:
        span = np.ptp(extent, axis=0)
        self.corner = np.array([extent[:, 0].min(), extent[:, 1].max()])
        self.zoom = 1 / (max(span[0] / WIDTH, span[1] / HEIGHT) or 1)
        self.width, self.height = (np.ceil(span * self.zoom).astype(int) + 2 * MARGIN).tolist()
        self.layers: list[str] = []
        self.keys: list[str] = []

    def add_triangles(self, rings: Floats, levels: Ints, colours: list[str]) -> None:
        if rings[..., 0].size > MOST_NODES:
            image = png(self._pixels(rings), levels, colours, self.width, self.height)
            source = f"data:image/png;base64,{b64encode(image).decode()}"
            self.layers.append(f'<image width="{FINE * self.width}" href="{source}"/>')
            return
        units = self._units(rings, grid=1)
        width = min(2.0, 60 / len(rings) ** 0.5)
        for level in np.unique(levels):
            outlines = "".join(_path(ring) + "z" for ring in units[levels == level])
            self._add(outlines, colours[level], INK, width)

    def add_regions(self, regions: dict[str, shapely.Geometry]) -> None:
        parts, region = shapely.get_parts(list(regions.values()), return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        xy, ring = shapely.get_coordinates(rings, return_index=True)
        for grid in GRIDS:
            nodes = np.c_[ring, self._units(xy, grid)]
            nodes = nodes[np.r_[True, np.diff(nodes, axis=0).any(axis=1)]]
            nodes = nodes[np.bincount(nodes[:, 0])[nodes[:, 0]] > 3]
            if len(nodes) <= MOST_NODES:
                break
        numbers, starts = np.unique(nodes[:, 0], return_index=True)
        paths = [""] * len(FILLS)
        for number, units in zip(numbers, np.split(nodes[:, 1:], starts)[1:], strict=True):
            paths[region[part[number]] % len(FILLS)] += _path(units)
        for path, fill in zip(paths, FILLS, strict=True):
            self._add(path, fill, INK, 2)
        self._add_keys(list(regions), "■", FILLS)

    def add_names(self, lines: dict[str, Floats], xy: Floats, points: dict[str, Ints]) -> None:
        dots = [xy[np.ravel(some)][:, None].repeat(2, axis=1) for some in points.values()]
        self._add_segments(list(lines.values()), width=7)
        self._add_segments(dots, width=28)
        self._add_keys(list(lines), "━", STROKES)
        self._add_keys(list(points), "●", STROKES)

    def html(self, caption: str) -> str:
        return (
            f'<div><svg width="{self.width}" viewBox="0 0 {FINE * self.width} {FINE * self.height}"'
            ' style="max-width:100%;height:auto" fill-rule="evenodd" stroke-linecap="round"'
            f' stroke-linejoin="round">{"".join(self.layers)}</svg>'
            f"<div>{' &#8194;'.join(self.keys)}</div><div>{caption}</div></div>"
        )

    def _add_segments(self, groups: list[Floats], width: float) -> None:
        if not groups:
            return
        colour = np.repeat(np.arange(len(groups)) % len(STROKES), list(map(len, groups)))
        for grid in GRIDS:
            ends = self._units(np.concatenate(groups), grid).reshape(-1, 4)
            rows = np.unique(np.c_[colour, ends], axis=0)
            if 2 * len(rows) <= MOST_NODES:
                break
        for number, stroke in enumerate(STROKES):
            self._add("".join(map(_path, rows[rows[:, 0] == number, 1:])), "none", stroke, width)

    def _add(self, path: str, fill: str, stroke: str, width: float) -> None:
        if path:
            style = f'fill="{fill}" stroke="{stroke}" stroke-width="{width:.2g}"'
            self.layers.append(f'<path {style} d="{path}"/>')

    def _add_keys(self, names: list[str], sign: str, colours: tuple[str, ...]) -> None:
        for name, colour in zip(names[:MOST_KEYS], colours, strict=False):
            # Notebooks typeset what lies between dollar signs, except in <code>.
            sample = f'<span style="color:{colour}">{sign}</span>'
            self.keys.append(f"{sample}&#160;<code>{escape(printable(name))}</code>")
        if len(names) > MOST_KEYS:
            self.keys.append(f"and {len(names) - MOST_KEYS:,} more")

    def _pixels(self, xy: Floats) -> Floats:
        return (xy - self.corner) * (self.zoom, -self.zoom) + MARGIN

    def _units(self, xy: Floats, grid: int) -> Ints:
        return np.rint(self._pixels(xy) * (FINE / grid)).astype(np.int64) * grid


def _path(nodes: Ints) -> str:
    return "M" + " ".join(map(str, nodes.ravel().tolist()))
