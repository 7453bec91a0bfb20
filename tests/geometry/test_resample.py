import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, Point, Polygon, affinity, box
from support import shared

import cvtmesh as cm
from cvtmesh.geometry.resample import resampled


def edges(graph, chosen=slice(None)):
    return shapely.linestrings(graph.vertices[graph.ends[chosen]])


def furthest(these, those, step):
    probes = shapely.points(shapely.get_coordinates(shapely.segmentize(these, step)))
    return shapely.STRtree(those).query_nearest(probes, return_distance=True)[1].max()


def faces(graph):
    """Each face's count of holes, and the named points in it."""
    points = {name: Point(graph.vertices[at[0]]) for name, at in graph.named_points.items()}
    return sorted(
        (len(face.interiors), [name for name, point in points.items() if face.contains(point)])
        for face in shapely.polygonize(edges(graph)).geoms
    )


def check(graph, tolerance):
    result = resampled(graph, tolerance)
    assert shapely.multilinestrings(edges(result)).is_simple
    assert faces(result) == faces(graph)
    old, new = (np.column_stack([g.labels, np.sort(g.sides)]) for g in (graph, result))
    assert np.array_equal(np.unique(old, axis=0), np.unique(new, axis=0))
    for kind in np.unique(old, axis=0):
        before, after = edges(graph, (old == kind).all(1)), edges(result, (new == kind).all(1))
        assert furthest(before, after, tolerance / 3) <= tolerance
        assert furthest(after, before, tolerance / 3) <= tolerance
    for region in range(len(graph.region_names)):  # Each region's edges close up, anticlockwise.
        signs = (result.sides == region) @ np.array([1, -1])
        assert not np.bincount(result.ends.ravel(), np.outer(signs, (1, -1)).ravel()).any()
        a, b = ((result.vertices - result.vertices[0]) @ (1, 1j))[result.ends.T]
        assert signs @ (a.conj() * b).imag > 0
    return result


def island(rng, centre=(0, 0), radius=1.0, count=500):
    turn, waves = np.linspace(0, 2 * np.pi, count, endpoint=False), np.arange(2, 90)[:, None]
    ripples = np.sin(waves * turn + rng.uniform(0, 7, waves.shape)) / waves**0.7
    radii = radius * np.exp(0.15 * ripples.sum(axis=0))
    return Polygon(centre + radii[:, None] * np.column_stack([np.cos(turn), np.sin(turn)]))


@settings(max_examples=20)
@given(
    seed=st.integers(0, 999),
    tolerance=st.sampled_from([0.003, 0.02, 0.1, 5]),
    frame=st.sampled_from([(1, 0), (1e-9, 0), (1e9, 0), (100, 1e7)]),
)
def test_ragged_regions_keep_their_topology_and_stay_within_the_tolerance(seed, tolerance, frame):
    rng, (scale, offset) = np.random.default_rng(seed), frame
    land = island(rng) - island(rng, (0.2, 0), 0.2, 100)
    other = island(rng, (1, 0.3), 0.7)
    regions = {"west": land - other, "east": land & other}
    matrix = [scale, 0, 0, scale, offset, offset]
    domain = cm.Domain({name: affinity.affine_transform(r, matrix) for name, r in regions.items()})
    check(domain.graph, tolerance * scale)


@pytest.mark.parametrize("tolerance", [1e-11, 0.05, 1, 100])
@pytest.mark.parametrize("height", [0.1, 2])
def test_a_densely_drawn_rectangle_keeps_its_four_corners(tolerance, height):
    rectangle = affinity.rotate(box(0, 0, 5, height), 17)
    result = resampled(cm.Domain(rectangle.segmentize(0.013)).graph, tolerance)
    assert set(map(tuple, result.vertices)) == set(rectangle.exterior.coords)


def test_a_shallow_corner_is_kept():
    roof = Polygon([(0, 0), (10, 0), (10, 3), (3, 3.3), (0, 3)])
    result = resampled(cm.Domain(roof.segmentize(0.01)).graph, 0.05)
    assert set(map(tuple, result.vertices)) == set(roof.exterior.coords)


def test_a_tiny_step_and_a_needle_thin_neck_are_eased():
    step = Polygon([(0, 0), (5, 0), (5, 0.001), (10, 0.001), (10, 5), (0, 5)])
    assert len(check(cm.Domain(step).graph, 0.1).ends) == 4
    waist = Polygon([(0, 0), (4, 0), (2.001, 2), (4, 4), (0, 4), (1.999, 2)])
    assert shapely.length(edges(check(cm.Domain(waist).graph, 0.1))).min() > 0.2


def test_names_lines_and_points_keep_their_places():
    disk = Point(0, 0).buffer(1, quad_segs=100)
    x = np.linspace(-0.6, 0.6, 300)
    turns = np.arange(7)
    wells = 0.995 * np.column_stack([np.cos(turns), np.sin(turns)])
    domain = cm.Domain(
        disk,
        boundaries={"inlet": LineString(disk.exterior.coords[37:45])},
        lines={"river": LineString(np.column_stack([x, 0.1 * np.sin(9 * x)]))},
        points={f"well{i}": Point(well) for i, well in enumerate(wells)},
    )
    result = check(domain.graph, 0.05)
    assert len(result.ends) < 60
    staying = {disk.exterior.coords[37], disk.exterior.coords[44], *map(tuple, wells)}
    assert staying <= set(map(tuple, result.vertices))


def test_curves_and_periodic_pairs_are_kept_whole():
    x = np.linspace(0, 2, 200)
    wavy = Polygon([(2, 0), (0, 0), *zip(x, 1 + 0.1 * (x * (2 - x)) ** 2, strict=True)])
    sides = {"left": LineString([(0, 0), (0, 1)]), "right": LineString([(2, 0), (2, 1)])}
    shape = cm.Outline(list(wavy.exterior.coords)) - cm.Circle((1, 0.8), 0.29)
    graph = cm.Domain(shape, boundaries=sides, periodic=[("left", "right")]).graph
    result = resampled(graph, 0.2)
    assert len(result.ends) < 15
    assert len(result.stretches) == len(graph.stretches) > 0
    outline = shapely.polygonize(edges(result, result.labels >= 0)).geoms
    for chain, stretch in result.stretches.items():
        assert (result.vertices[result.ends[chain]] == stretch.points[[0, -1]]).all()
        assert any(Polygon(face.exterior).contains(LineString(stretch.points)) for face in outline)
    before, after = (g.vertices[g.ends[g.pairings[0].chains]] for g in (graph, result))
    assert np.array_equal(before, after)


@pytest.mark.parametrize("across", [8, 12, 30, 60, 120])
def test_great_britain_takes_under_twice_the_triangles_that_its_area_needs(across):
    domain = cm.read_domain(shared("domains/great_britain.geojson"), crs="planar")
    size = domain.geometry.area**0.5 / across
    mesh = cm.generate(domain, size=size, tolerance=size / 4)
    assert len(mesh.triangles) < 2 * across**2 / (np.sqrt(3) / 4)


@pytest.mark.parametrize("bad", [0, -1, np.nan, "1"])
def test_a_bad_tolerance_is_refused(bad):
    with pytest.raises(cm.InputError, match="tolerance"):
        resampled(cm.Domain(box(0, 0, 1, 1)).graph, bad)


@pytest.mark.parametrize("tolerance", [0.01, 0.05, 0.5])
@pytest.mark.parametrize("filled", [False, True])
def test_a_thin_wall_keeps_its_area(tolerance, filled):
    bore = box(0, 0, 2, 1).buffer(0.3, quad_segs=30)
    wall = bore.buffer(0.04, quad_segs=30) - bore
    domain = cm.Domain({"wall": wall, "bore": bore} if filled else {"wall": wall})
    result = check(domain.graph, tolerance)
    (ring,) = (face for face in shapely.polygonize(edges(result)).geoms if face.interiors)
    assert ring.area == pytest.approx(wall.area, rel=0.01)
    assert len(result.ends) < len(domain.graph.ends) / 2
