"""The jobs that the benchmarks give to every mesher: polygons, and the edge length wanted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import shapely
from shapely import Polygon, box

from cvtmesh.arrays import Floats, Point

EQUILATERAL = np.sqrt(3) / 4  # The area of the triangle with unit edges.


@dataclass(frozen=True)
class Case:
    """Regions that share whole edges, with a size that is uniform or grows from one point."""

    regions: dict[str, shapely.Geometry]
    size: float
    focus: Point | None = None
    finest: float = 0.0  # The size at the focus.
    growth: float = 0.0

    def size_at(self, points: Floats) -> Floats:
        if self.focus is None:
            return np.full(len(points), self.size)
        distances = np.linalg.norm(points - self.focus, axis=1)
        return np.minimum(self.finest + self.growth * distances, self.size)

    def scaled(self, factor: float) -> "Case":
        """The same polygons, with the wanted size multiplied by `factor` everywhere."""
        lengths = {name: factor * getattr(self, name) for name in ("size", "finest", "growth")}
        return replace(self, **lengths)


def _size_for(area: float, triangles: float) -> float:
    return float(np.sqrt(area / (EQUILATERAL * triangles)))


def _disk(centre: Point, radius: float, edge: float) -> Polygon:
    """A regular polygon whose sides suit the mesh, since every mesher keeps its vertices."""
    sides = int(np.ceil(np.pi * radius / 2 / edge))  # Gmsh halves a side that is any longer.
    return shapely.Point(centre).buffer(radius, quad_segs=max(sides, 2))


def square(triangles: float) -> Case:
    return Case({"plate": box(0, 0, 1, 1)}, _size_for(1, triangles))


def disk(triangles: float) -> Case:
    size = _size_for(np.pi, triangles)
    return Case({"plate": _disk((0, 0), 1, size)}, size)


def arrow(triangles: float) -> Case:
    """Straight sides in many directions, with convex and re-entrant corners."""
    outline = Polygon(
        [(0, 0), (5, 0.6), (4.2, -2), (9, 1.7), (4.6, 5.2), (5, 2.6), (0, 3.4), (1, 1.7)]
    )
    return Case({"plate": outline}, _size_for(outline.area, triangles))


def perforated(triangles: float) -> Case:
    """A plate with three staggered rows of holes."""
    centres = [(x + row % 2 / 2, 1 + row) for row in range(3) for x in range(1, 7 - row % 2)]
    size = _size_for(28 - len(centres) * np.pi * 0.3**2, triangles)
    holes = [_disk(centre, 0.3, size).exterior for centre in centres]
    return Case({"plate": Polygon(box(0, 0, 7, 4).exterior, holes)}, size)


def reinforced(triangles: float) -> Case:
    """A beam's section with four bars of another material."""
    size = _size_for(15, triangles)
    bars = [_disk((x, y), 0.35, size) for x in (0.8, 2.2) for y in (0.8, 4.2)]
    concrete = Polygon(box(0, 0, 3, 5).exterior, [bar.exterior for bar in bars])
    return Case({"concrete": concrete, "steel": shapely.MultiPolygon(bars)}, size)


def notch(triangles: float) -> Case:
    """A bar with a V notch, graded by 100 to 1 toward the root."""
    outline = Polygon([(0, 0), (1.5, 0), (2, 0.6), (2.5, 0), (4, 0), (4, 2), (0, 2)])
    return _graded({"bar": outline}, (2, 0.6), triangles)


def footing(triangles: float) -> Case:
    """A block of soil, graded by 100 to 1 toward a point inside it."""
    return _graded({"soil": box(0, 0, 4, 2.5)}, (1.5, 1.8), triangles)


def _graded(regions: dict[str, shapely.Geometry], focus: Point, triangles: float) -> Case:
    unit = Case(regions, 1.0, focus, finest=0.01, growth=0.99)
    # Count by rings around the focus, within which the size hardly changes.
    radii = np.geomspace(1e-4, 10, 400)
    disks = shapely.buffer(shapely.Point(focus), radii)
    areas = np.diff(shapely.area(shapely.union_all(list(regions.values())) & disks))
    sizes = unit.size_at(focus + np.outer(np.sqrt(radii[1:] * radii[:-1]), (1, 0)))
    return unit.scaled(_size_for((areas / sizes**2).sum(), triangles))


def coast(triangles: float) -> Case:
    """An island: a contour of seeded fractal noise, with bays, necks, lakes and short edges."""
    from contourpy import contour_generator

    cells = 512
    waves = np.hypot(*np.meshgrid(np.fft.fftfreq(cells), np.fft.fftfreq(cells)))
    white = np.fft.fft2(np.random.default_rng(3).normal(size=(cells, cells)))
    noise = np.fft.ifft2(white * np.maximum(waves, 4 / cells) ** -1.8).real
    x, y = np.meshgrid(np.linspace(-1, 1, cells), np.linspace(-1, 1, cells))
    height = 0.13 * noise / noise.std() + 0.45 - x**2 - y**2
    shores = [Polygon(line) for line in contour_generator(x, y, height).lines(0)]
    island = max(shores, key=shapely.area)
    lakes = [s.exterior for s in shores if island.contains_properly(s) and s.area > 1e-4]
    land = Polygon(island.exterior, lakes).simplify(0.5 / cells)
    return Case({"land": land}, _size_for(land.area, triangles))


_SHAPES = (square, disk, arrow, perforated, reinforced, notch, footing, coast)
EVERYDAY = {shape.__name__: partial(shape, 2e4) for shape in _SHAPES}
MILLION = {f"{shape.__name__}_1m": partial(shape, 1e6) for shape in _SHAPES}
TEN_MILLION = {"arrow_10m": partial(arrow, 1e7)}
CASES: dict[str, Callable[[], Case]] = {**EVERYDAY, **MILLION, **TEN_MILLION}
GROUPS = {"everyday": list(EVERYDAY), "million": list(MILLION), "ten-million": list(TEN_MILLION)}
