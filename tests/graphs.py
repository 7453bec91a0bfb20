"""Checks of a domain's planar graph against shapely, and domains that strain it."""

import warnings
from itertools import pairwise

import numpy as np
import pytest
import shapely
from shapely import affinity, box

import cvtmesh as cm


def polylines(graph):
    return [
        graph.stretches[chain].points if chain in graph.stretches else graph.vertices[ends]
        for chain, ends in enumerate(graph.ends)
    ]


def assert_sound(domain):
    """Everything that `PlanarGraph` promises."""
    graph = domain.graph
    lines = polylines(graph)
    edges = np.concatenate([np.stack([line[:-1], line[1:]], 1) for line in lines])
    chain = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
    origin, extent = graph.vertices[0], np.hypot(*np.ptp(edges.reshape(-1, 2), axis=0))
    rounding = max(1e-9 * extent, 8 * np.spacing(np.abs(edges).max()))
    linework = shapely.multilinestrings(edges - origin)
    assert linework.is_simple
    everything = shapely.GeometryCollection([linework, shapely.MultiPoint(graph.vertices - origin)])
    assert shapely.minimum_clearance(everything) > rounding / 5
    assert len(np.unique(graph.vertices, axis=0)) == len(graph.vertices)
    assert len(np.unique(np.sort(edges @ (1, 1j)), axis=0)) == len(edges)

    for index, (curve, t, points) in graph.stretches.items():
        assert (points[[0, -1]] == graph.vertices[graph.ends[index]]).all()
        assert (np.diff(t) > 0).all() or (np.diff(t) < 0).all()
        assert np.abs(curve.at(t) - points).max() < 100 * rounding  # Welds can add up.

    left, right = graph.sides.T
    assert (left >= 0).all()
    assert (graph.labels[(right < 0) | (left == right)] >= 0).all()
    assert set(graph.labels) - {-1} == set(range(len(graph.boundary_names)))
    a, b = (edges - origin).transpose(1, 0, 2)
    swept = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    for index, region in enumerate(domain.regions.values()):
        assert region.is_valid
        area = swept[left[chain] == index].sum() - swept[right[chain] == index].sum()
        assert area == pytest.approx(region.area, rel=1e-7, abs=1e-14 * extent**2)
    assert domain.geometry.is_valid
    total = sum(region.area for region in domain.regions.values())
    assert domain.geometry.area == pytest.approx(total, rel=1e-7, abs=0)


def assert_same(first, second):
    for field in ("vertices", "ends", "sides", "labels"):
        assert getattr(first.graph, field).tobytes() == getattr(second.graph, field).tobytes()
    for a, b in zip(polylines(first.graph), polylines(second.graph), strict=True):
        assert a.tobytes() == b.tobytes()


def true_area(domain):
    """By Green's theorem on the curves themselves, extrapolated from two fine polylines."""

    def area(steps):
        graph, total = domain.graph, 0
        for chain in np.flatnonzero(graph.sides[:, 1] < 0):
            xy = graph.vertices[graph.ends[chain]]
            if chain in graph.stretches:
                curve, t, _ = graph.stretches[chain]
                xy = curve.at(np.linspace(t[0], t[-1], steps + 1))
            x, y = (xy - graph.vertices[0]).T
            total += (x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2
        return total

    return (4 * area(2000) - area(1000)) / 3


def quietly(regions, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cm.CvtmeshWarning)
        return cm.Domain(regions, **options)


def moved(geometry, angle=0, scale=1, offset=0):
    turned = affinity.rotate(geometry, angle, origin=(0, 0))
    return shapely.transform(turned, lambda xy: xy * scale + offset)


def jostled(rng):
    """Shapes on a coarse grid, so that they often touch, then nudged, turned, scaled and moved.

    Returns the arguments of a domain, its area to within a thousandth, and a length unit.
    """
    angle = rng.choice([0, rng.uniform(0, 360)])
    scale, offset = [(1, 0), (1, 0), (1e-9, 0), (1e9, 0), (1, 1e7), (100, 6e6)][rng.integers(6)]

    def nudge():
        return rng.choice([-1, 0, 0, 1], 2) * 10.0 ** rng.integers(-16, -3)

    def place(geometry):
        return moved(affinity.translate(geometry, *nudge()), angle, scale, offset)

    def piece():
        x, y = rng.integers(0, 5, 2)
        w, h = rng.integers(1, 4, 2)
        match rng.integers(5):
            case 0:
                return cm.Circle(place(shapely.Point(x, y)), scale * (w / 2 + nudge()[0]))
            case 1:
                axes = scale * np.array([w, h]) / 2
                return cm.Ellipse(place(shapely.Point(x, y)), axes, angle)
            case 2:
                return cm.Outline(place(shapely.LinearRing([(x, y), (x + w, y), (x, y + h)])))
        return cm.Shape.union_all([place(box(x, y, x + w, y + h))])

    pieces = [piece() for _ in range(rng.integers(2, 5))]
    regions = {"0": pieces[0]}
    for index, shape in enumerate(pieces[1:], 1):
        for earlier in pieces[:index]:
            shape = shape - earlier
        if shape.geometry.area > 0.01 * scale**2:
            regions[str(index)] = shape
    whole = shapely.union_all([shape.geometry for shape in pieces])
    return regions, whole.area, scale


def tiled(rng):
    """Rows of bricks, each drawn a little wrong, with lines and points that graze them.

    Returns the regions, the other arguments of a domain, its area and a length unit.
    """
    angle = rng.choice([0, rng.uniform(0, 360)])
    scale, offset = [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e7)][rng.integers(4)]
    error = 10.0 ** rng.uniform(-16, -5)

    def place(geometry, error=error):
        drawn = shapely.transform(geometry, lambda xy: xy + error * rng.uniform(-1, 1, xy.shape))
        return moved(drawn, angle, scale, offset)

    regions = {}
    for y in range(3):
        cuts = np.unique([0, *rng.integers(1, 8, 2) / 2, 4])
        for left, right in pairwise(cuts):
            corners = shapely.MultiPoint(box(left, y, right, y + 1).exterior.coords[:-1])
            regions[f"{left} {y}"] = shapely.Polygon(shapely.get_coordinates(place(corners)))
    slight = min(error, 1e-7)
    ends = rng.integers(0, 7, (3, 2, 2)) * (2 / 3, 1 / 2)
    ends = ends[(ends[:, 0] != ends[:, 1]).any(1)]
    names = {
        "lines": {"faults": place(shapely.MultiLineString([*ends, [(1, 1), (2, 2)]]), slight)},
        "points": {"wells": place(shapely.MultiPoint(rng.integers(1, 6, (3, 2)) / 2), slight)},
    }
    return regions, names, 12 * scale**2, scale


def dirty_jobs():
    """Names to a domain's regions, its other arguments and a size, in a frame of one's choice."""
    turn = np.linspace(0, 2 * np.pi, 41)
    line, polygon = shapely.LineString, shapely.Polygon
    square = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
    sides = {name: line(square[i : i + 2]) for i, name in enumerate("SENW")}
    utm = np.array([(0, 0), (50, 0), (50, 2e-9), (100, 0), (100, 100), (0, 100)]) + np.array(
        [5e5, 6e6]
    )
    bars = box(0, 0, 3, 1), box(0, 2, 3, 3), box(0, 1, 1, 2), box(2, 1, 3, 2)
    rise = np.tan(np.radians(0.5)) * 0.4
    crossing = {
        "a": line([(0.1, 0.5), (0.9, 0.5)]),
        "b": line([(0.1, 0.5 - rise), (0.9, 0.5 + rise)]),
    }
    jobs = {
        "boxes": ({"a": box(0, 0, 2, 2), "b": box(2, 0.3, 3, 1.1)}, {}, 0.2),
        "circle": ({"a": polygon(np.c_[np.cos(turn), np.sin(turn)])}, {}, 0.2),
        "frame": (dict(zip("abcd", bars, strict=True)), {}, 0.3),
        "utm": ({"a": polygon(utm)}, {}, 10),
        "millimetre": (
            {"a": polygon([(0, 0), (1e3, 0), (1e3, 1e-3), (1e3, 1e3), (0, 1e3)])},
            {},
            100,
        ),
        "shallow crossing": ({"plate": box(0, 0, 1, 1)}, {"lines": crossing}, 0.1),
        "taper": ({"a": polygon([(0, 0), (1, 0), (1, np.tan(np.radians(5)))])}, {}, 0.05),
        "slit": ({"a": box(0, 0, 1, 1) - box(0.49, 0.4, 0.51, 2)}, {}, 0.1),
        "strip": ({"a": box(0, 0, 50, 1)}, {"boundaries": {"fine": line([(0, 0), (50, 0)])}}, 0.5),
        "square at 1": ({"a": polygon(square)}, {"boundaries": sides}, 1),
        "square at 100": ({"a": polygon(square)}, {"boundaries": sides}, 100),
    }
    for ulps in (-1, 0, 1):
        hole = [(1, 1 / 3 + ulps * np.spacing(1 / 3)), (2, 2), (1, 2)]
        shell = [(0, 0), (3, 1), (3, 3), (0, 3)]
        jobs[f"touching hole {ulps}"] = ({"a": polygon(shell, [hole])}, {}, 0.2)
    return jobs


def dirty_domain(job, **frame):
    regions, names, _ = dirty_jobs()[job]

    def all_moved(named):
        return {name: moved(geometry, **frame) for name, geometry in named.items()}

    return cm.Domain(all_moved(regions), **{kind: all_moved(x) for kind, x in names.items()})
