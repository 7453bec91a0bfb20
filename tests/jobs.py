"""Seeded meshing jobs of many kinds, for property tests and the soak."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import affinity

import cvtmesh as cm


@dataclass
class Job:
    kind: str
    regions: object
    size: object
    names: dict = field(default_factory=dict)  # Keywords of `Domain`.
    options: dict = field(default_factory=dict)  # Keywords of `generate`.

    def run(self):
        return cm.generate(cm.Domain(self.regions, **self.names), self.size, **self.options)


def _ring(turns, radii):
    return shapely.Polygon(np.c_[radii * np.cos(turns), radii * np.sin(turns)] + 0.5)


def polygon(rng):
    count = rng.integers(3, 30)
    turns = (np.arange(count) + rng.uniform(0.3, 0.7, count)) * 2 * np.pi / count
    return _ring(turns, rng.uniform(rng.uniform(0.1, 0.45), 0.5, count))


def coast(rng):
    count = int(2 ** rng.uniform(5, 10))
    turns = np.sort(rng.uniform(0, 2 * np.pi, count))
    waves = np.arange(2, count // 2)
    phases = rng.uniform(0, 2 * np.pi, len(waves))
    rough = waves ** -rng.uniform(1.1, 1.8) @ np.cos(np.outer(waves, turns) + phases[:, None])
    return _ring(turns, 0.35 * np.exp(0.3 * rough))


def plate(rng):
    shape = shapely.box(0, 0, 1, rng.uniform(0.3, 1))
    for _ in range(rng.integers(1, 9)):
        (x, y), radius = rng.uniform(0, 1, 2), rng.uniform(0.01, 0.1)
        if rng.random() < 0.5:
            shape -= shapely.Point(x, y).buffer(radius, quad_segs=rng.integers(2, 10))
        else:
            shape -= shapely.box(x, y, x + rng.uniform(0.05, 0.5), y + radius / 2)
    return shape


def counties(rng):
    land = polygon(rng) if rng.random() < 0.5 else shapely.box(0, 0, 1, 1)
    seats = shapely.multipoints(rng.uniform(0.2, 0.8, (rng.integers(2, 14), 2)))
    cells = shapely.voronoi_polygons(seats, extend_to=shapely.box(-1, -1, 2, 2)).geoms
    return {f"county{k}": cell & land for k, cell in enumerate(cells) if (cell & land).area > 0}


def wedge(rng):
    angle = np.radians(2 ** rng.uniform(-1, 6))
    tip = shapely.Polygon(
        [(0, 0), (1, 0), rng.uniform(0.5, 1) * np.array([np.cos(angle), np.sin(angle)])]
    )
    return tip if rng.random() < 0.5 else {"tip": tip, "around": shapely.box(-0.3, -0.3, 1.2, 1.2)}


POLYGONAL = [polygon, coast, plate, counties, wedge]


def _moved(geometry, move):
    if isinstance(geometry, dict):
        return {name: _moved(part, move) for name, part in geometry.items()}
    return move(geometry)


def plain(seed, most_across=300):
    """A rotated polygonal domain, at a size from three edges across to `most_across`."""
    rng = np.random.default_rng(seed)
    draw = POLYGONAL[seed % len(POLYGONAL)]
    turn = rng.uniform(0, 360)
    regions = _moved(draw(rng), lambda part: affinity.rotate(part, turn, origin=(0.5, 0.5)))
    return Job(draw.__name__, regions, 1 / np.exp(rng.uniform(np.log(3), np.log(most_across))))


def combined(seed):
    """Features in combination, at any scale."""
    rng = np.random.default_rng([seed, 1])
    scale = 10.0 ** rng.uniform(-9, 9) if rng.random() < 0.3 else 1.0
    origin = scale * rng.uniform(-1, 1, 2) * (10 ** rng.uniform(0, 6) if rng.random() < 0.3 else 0)
    turn = np.exp(1j * rng.uniform(0, 2 * np.pi)) if rng.random() < 0.7 else 1

    def at(points):
        placed = np.asarray(points, float) @ (1, 1j) * turn * scale
        return np.stack([placed.real, placed.imag], -1) + origin

    draw = [_dirty, _curved, _periodic, _curved, _crossed][seed % 5]
    job = draw(rng, at, scale)
    size = job.size = scale / np.exp(rng.uniform(np.log(2), np.log(50)))
    job.options |= {"order": int(rng.integers(1, 3)), "seed": seed}
    if rng.random() < 0.3:
        job.options["growth"] = rng.uniform(0.1, 0.6)
    if rng.random() < 0.2:
        job.options["tolerance"] = size * rng.uniform(0.01, 0.3)
    if rng.random() < 0.3:
        name = rng.choice(
            ["boundary", *(n for k in ("lines", "points") for n in job.names.get(k, ()))]
        )
        if job.kind != "periodic":
            job.options["refine"] = {str(name): size / rng.uniform(1.5, 5)}
    if rng.random() < 0.2:
        focus, slope = at(rng.uniform(0, 1, 2)), rng.uniform(0.05, 1)
        job.size = lambda xy: np.minimum(size, size / 20 + slope * np.hypot(*(xy - focus).T))
    return job


def _dirty(rng, at, scale):
    """Repeated points, rounding that differs between neighbours, z values and reversed rings."""

    def soil(part):
        part = shapely.transform(part, lambda xy: at(xy + 1e-15 * np.sin(1e3 * xy + phase())))
        if part.geom_type == "Polygon":
            shell = np.repeat(
                part.exterior.coords, rng.integers(1, 3, len(part.exterior.coords)), 0
            )
            part = shapely.Polygon(shell[:: rng.choice([1, -1])], part.interiors)
        return shapely.force_3d(part, 7) if rng.random() < 0.2 else part

    def phase():
        return rng.uniform(0, 6)

    draw = POLYGONAL[rng.integers(len(POLYGONAL))]
    return Job(f"dirty {draw.__name__}", _moved(draw(rng), soil), None)


def _blob(rng, at, scale, centre, radius):
    match rng.integers(3):
        case 0:
            return cm.Circle(at(centre), radius * scale)
        case 1:
            radii = radius * scale * np.array([1, rng.uniform(0.15, 1)])
            return cm.Ellipse(at(centre), radii, angle=rng.uniform(0, 180))
    turns = np.arange(6) * np.pi / 3
    ring = centre + radius * rng.uniform(0.6, 1, (6, 1)) * np.c_[np.cos(turns), np.sin(turns)]
    return cm.Outline([cm.Spline(at([*ring, ring[0]]))])


def _curved(rng, at, scale):
    square = shapely.Polygon(at([(0, 0), (1, 0), (1, 1), (0, 1)]))
    body = square if rng.random() < 0.6 else _blob(rng, at, scale, np.full(2, 0.5), 0.6)
    for _ in range(rng.integers(1, 5)):
        blob = _blob(rng, at, scale, rng.uniform(0, 1, 2), rng.uniform(0.02, 0.25))
        body = body - blob if rng.random() < 0.7 else body | blob
    if rng.random() < 0.15:  # A hole that touches a side.
        radius = rng.uniform(0.05, 0.3)
        body = square - cm.Circle(at((0.5, radius)), radius * scale)
    if rng.random() < 0.4:
        insert = _blob(rng, at, scale, rng.uniform(0.3, 0.7, 2), rng.uniform(0.3, 0.4))
        parts = {"matrix": body - insert, "insert": body & insert}
        body = {name: part for name, part in parts.items() if part.geometry.area > 0}
    return Job("curved", body, None)


def _periodic(rng, at, scale):
    corners = at([(0, 0), (1, 0), (1, 1), (0, 1)])
    sides = {
        name: shapely.LineString([corners[k], corners[(k + 1) % 4]])
        for k, name in enumerate(["bottom", "right", "top", "left"])
    }
    radius = rng.uniform(0.05, 0.3)
    fibre = _blob(rng, at, scale, rng.uniform(1.1 * radius, 1 - 1.1 * radius, 2), radius)
    cell = shapely.Polygon(corners)
    regions = {"matrix": cell, "fibre": fibre} if rng.random() < 0.5 else cell - fibre
    pairs = [("left", "right"), ("bottom", "top")][: rng.integers(1, 3)]
    options = {"divisions": {"bottom": int(rng.integers(8, 40))}} if rng.random() < 0.2 else {}
    return Job("periodic", regions, None, {"boundaries": sides, "periodic": pairs}, options)


def _crossed(rng, at, scale):
    """Lines that cross, dangle and touch the outline, and points among them."""
    square = shapely.Polygon(at([(0, 0), (1, 0), (1, 1), (0, 1)]))
    lines = {}
    for k in range(rng.integers(1, 6)):
        path = rng.uniform(0.02, 0.98, (rng.integers(2, 5), 2))
        path[0, 0] *= rng.random() < 0.6
        lines[f"line{k}"] = shapely.LineString(at(path))
    points = {f"well{k}": shapely.Point(at(rng.uniform(0, 1, 2))) for k in range(rng.integers(4))}
    return Job("crossed", square, None, {"lines": lines, "points": points})
