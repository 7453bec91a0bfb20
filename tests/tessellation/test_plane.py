import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cvtmesh as cm
from cvtmesh.tessellation.plane import diagram, insertion
from cvtmesh.tessellation.plane.support import PlaneSupport

SQUARE = shapely.box(0, 0, 1, 1)
# Concave, with a slot that cuts cells in pieces, two holes and an island.
AWKWARD = shapely.union(
    SQUARE
    - shapely.box(0.48, 0.3, 0.5, 1)
    - shapely.Point(0.25, 0.3).buffer(0.15)
    - shapely.box(0.7, 0.7, 0.71, 0.71),
    shapely.Polygon([(1.1, 0), (1.3, 0.1), (1.15, 0.6)]),
)


def scattered(count, seed=0):
    return np.random.default_rng(seed).uniform(-0.2, 1.4, (count, 2))


def grid(count):
    return (np.indices((count, count)).reshape(2, -1).T + 0.5) / count


def half_plane_cells(domain, sites):
    """Each cell from its definition, with no triangulation."""
    cells = []
    for site in sites:
        cell = shapely.box(-9, -9, 9, 9)
        for other in sites[(sites != site).any(axis=1)]:
            middle, out = (site + other) / 2, 99 * (other - site) / np.linalg.norm(other - site)
            along = np.array([-out[1], out[0]])
            cell -= shapely.Polygon(middle + np.array([along, -along, out - along, out + along]))
        cells.append(cell & domain)
    return np.array(cells)


def shapely_cells(domain, sites):
    whole = shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=domain, ordered=True)
    return shapely.intersection(shapely.get_parts(whole), domain)


def assert_matches(result, expected):
    areas = shapely.area(expected)
    assert_allclose(result.masses, areas, atol=1e-12)
    assert_allclose(shapely.area(result.cells), areas, atol=1e-11)
    assert shapely.is_valid(result.cells).all()
    solid = areas > 1e-9
    for cells in (expected, result.cells):
        centroids = shapely.get_coordinates(shapely.centroid(cells[solid]))
        assert_allclose(result.centroids[solid], centroids, atol=1e-9)
    assert result.boundary_lengths.sum() == pytest.approx(result.over.length)


@pytest.mark.parametrize("count", [3, 40, 3000])
def test_cells_match_shapely(count):
    sites = scattered(count)
    assert_matches(cm.voronoi(AWKWARD, sites), shapely_cells(AWKWARD, sites))


TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
DEGENERATE = {
    "one": [(0.3, 0.9)],
    "one outside": [(4, -2)],
    "two": [(0.2, 0.2), (0.76, 0.2)],
    "collinear": np.c_[np.linspace(0, 1, 9), np.linspace(0, 1, 9)],
    "upright": np.c_[np.full(7, 0.5), np.linspace(0, 1, 7)],
    "grid": grid(5),
    "grid on the outline": np.indices((5, 5)).reshape(2, -1).T / 4,
    "mirrored in the outline": [(0.1, 0.7), (-0.1, 0.7), (0.8, 0.1), (0.8, -0.1)],
    "cocircular": 0.5 + 0.3 * np.c_[np.cos(TURNS), np.sin(TURNS)],
    "nearly coincident": np.r_[scattered(9), scattered(9) + 1e-11 * scattered(9, seed=1)],
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_sites(name):
    sites = np.array(DEGENERATE[name], float)
    assert_matches(cm.voronoi(AWKWARD, sites), half_plane_cells(AWKWARD, sites))
    settled = cm.lloyd(AWKWARD, sites)
    assert settled.converged
    assert not settled.empty.any()


@pytest.mark.parametrize("seed", range(40))
def test_cells_conform_where_their_vertices_are_within_rounding_of_the_outline(seed):
    rng = np.random.default_rng(seed)
    turn = np.array([[np.cos(seed), np.sin(seed)], [-np.sin(seed), np.cos(seed)]])
    blocks = rng.integers(0, 8, (2, 30))
    domain = shapely.union_all(shapely.box(*blocks, *blocks + 1))
    domain = shapely.transform(domain, lambda xy: xy @ turn)
    result = cm.voronoi(domain, rng.integers(-1, 18, (300, 2)) / 2 @ turn)
    assert result.boundary_lengths.sum() == pytest.approx(domain.length)
    assert_allclose(shapely.area(result.cells), result.masses, atol=1e-10)


@pytest.mark.parametrize("start", range(8))
def test_cells_are_valid_where_hundreds_nearly_meet_at_a_point(start):
    turns, centre = start + np.linspace(0, 2 * np.pi, 300, endpoint=False), np.array([5e5, 5e6])
    domain = shapely.box(*centre - 500, *centre + 500)
    cells = cm.voronoi(domain, centre + 400 * np.c_[np.cos(turns), np.sin(turns)]).cells
    assert shapely.is_valid(cells).all()
    assert shapely.area(cells).sum() == pytest.approx(1e6)


def test_duplicate_and_distant_sites_have_empty_cells():
    result = cm.voronoi(SQUARE, [(0.25, 0.5), (0.75, 0.5), (0.25, 0.5), (1e30, 0), (-0.25, 0.5)])
    assert_allclose(result.masses, [0.5, 0.5, 0, 0, 0])
    assert np.isnan(result.centroids[2:]).all()
    assert shapely.is_empty(result.cells).tolist() == result.empty.tolist()
    assert not result.converged


def test_a_cell_can_be_in_pieces_or_have_a_hole():
    cells = cm.voronoi(AWKWARD, [(0.4, 0.9), (0.4, 0.1)]).cells
    assert shapely.get_num_geometries(cells[0]) == 3
    assert shapely.get_num_interior_rings(shapely.get_parts(cells[0])).sum() == 1


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-9, 0), (1e9, 0), (100, (500_000, 5_400_000)), (1e-3, (-7, 3))]
)
def test_any_scale_and_offset(scale, offset):
    domain = shapely.transform(AWKWARD, lambda xy: xy * scale + offset)
    for sites in (scattered(200), grid(10)):
        plain, moved = cm.voronoi(AWKWARD, sites), cm.voronoi(domain, sites * scale + offset)
        assert_allclose(moved.masses / scale**2, plain.masses, atol=1e-10)
        assert_allclose(shapely.area(moved.cells) / scale**2, plain.masses, atol=1e-10)
        assert moved.energy / scale**4 == pytest.approx(plain.energy, rel=1e-8)
        assert moved.neighbours.tolist() == plain.neighbours.tolist()
    settled = cm.lloyd(domain, 12)
    assert settled.converged
    assert shapely.intersects_xy(domain, settled.sites).all()


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_parallel_axis_identity_on_random_polygons(seed):
    rng = np.random.default_rng(seed)
    turns = 2 * np.pi * (np.arange(9) + rng.random(9)) / 9
    polygon = shapely.Polygon(rng.uniform(0.2, 1, (9, 1)) * np.c_[np.cos(turns), np.sin(turns)])
    site, centroid = 2 * rng.normal(size=(1, 2)), shapely.get_coordinates(polygon.centroid)
    excess = cm.voronoi(polygon, site).energy - cm.voronoi(polygon, centroid).energy
    assert excess == pytest.approx(polygon.area * ((site - centroid) ** 2).sum(), rel=1e-10)


def test_energy_of_a_grid():
    assert cm.voronoi(SQUARE, grid(8)).energy == pytest.approx(1 / (6 * 64), rel=1e-13)


@pytest.mark.parametrize(
    "density", [None, lambda xy: 1 + xy[:, 0] * xy[:, 1], np.arange(12.0).reshape(3, 4)]
)
def test_gradient_matches_finite_differences(density):
    sites, nudge = scattered(15), 1e-6 * scattered(15, seed=5)
    here, ahead, behind = (
        cm.voronoi(AWKWARD, sites + sign * nudge, density=density) for sign in (0, 1, -1)
    )
    slope = (ahead.energy - behind.energy) / 2
    assert (here.gradient * nudge).sum() == pytest.approx(slope, rel=1e-6)


def test_quadrature_is_exact_for_a_cubic_density():
    result = cm.voronoi(SQUARE, [(0, 0)], density=lambda xy: xy[:, 0] ** 2 * xy[:, 1])
    assert_allclose(result.masses, 1 / 6, rtol=1e-13)
    assert_allclose(result.centroids, [(3 / 4, 2 / 3)], rtol=1e-13)
    assert result.energy == pytest.approx(1 / 10 + 1 / 12, rel=1e-13)


def test_a_narrow_peak_is_resolved_and_the_outside_never_asked():
    def peak(xy):
        assert shapely.intersects_xy(SQUARE, xy).all()
        return np.exp(-((xy - 0.37) ** 2).sum(axis=1) / (2 * 0.01**2))

    mass = cm.voronoi(SQUARE, grid(2), density=peak).masses.sum()
    assert mass == pytest.approx(2 * np.pi * 0.01**2, rel=1e-6)


def test_an_image_is_integrated_exactly_with_its_first_row_on_top():
    values, sites = np.random.default_rng(0).random((4, 5)), scattered(30)
    result = cm.voronoi(AWKWARD, sites, density=cm.ImageDensity(values, (0, 0.1, 1.25, 1.1)))
    left, top = np.meshgrid(np.arange(5) / 4, 1.1 - np.arange(4) / 4)
    pixels = shapely.box(left, top - 0.25, left + 0.25, top).ravel()
    overlaps = shapely.area(shapely.intersection(shapely_cells(AWKWARD, sites)[:, None], pixels))
    assert_allclose(result.masses, overlaps @ values.ravel(), atol=1e-13)


@pytest.mark.parametrize("sites", [scattered(5000), grid(40), DEGENERATE["collinear"]])
def test_ordinary_sites_need_no_exact_arithmetic(sites, monkeypatch):
    monkeypatch.delattr(insertion, "triangulate")
    assert cm.voronoi(SQUARE, sites).masses.sum() == pytest.approx(1)


def test_sites_a_rounding_error_apart():
    sites = scattered(30)
    twins = cm.voronoi(SQUARE, np.r_[sites, np.nextafter(sites, 9)]).masses.reshape(2, -1)
    assert_allclose(twins.sum(axis=0), cm.voronoi(SQUARE, sites).masses, atol=1e-13)


def test_cells_larger_than_a_batch():
    disc = shapely.Point(0, 0).buffer(1, quad_segs=2000)
    assert_allclose(cm.voronoi(disc, [(-0.5, 0), (0.5, 0)]).masses, disc.area / 2)


def test_flips_follow_the_sites_without_a_new_triangulation(monkeypatch):
    rng, support = np.random.default_rng(0), PlaneSupport(AWKWARD, 1.0, 1500)
    sites = support.sample(1500, rng)
    arrows = support.measure(sites).arrows
    with monkeypatch.context() as patch:
        patch.delattr(diagram, "delaunay")
        for _ in range(15):
            sites = sites + arrows
            arrows = support.measure(sites).arrows
    assert_allclose(arrows, PlaneSupport(AWKWARD, 1.0, 1500).measure(sites).arrows, atol=1e-12)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 40))
def test_any_jump_on_a_lattice_gives_the_cells_of_a_fresh_start(seed, count):
    rng, support = np.random.default_rng(seed), PlaneSupport(SQUARE, 1.0, count)
    sites = rng.integers(0, 11, (count, 2))
    for _ in range(4):
        sites = sites + rng.integers(-1, 2, (count, 2))
        fresh = PlaneSupport(SQUARE, 1.0, count).measure(sites / 10)
        assert_allclose(support.measure(sites / 10).masses, fresh.masses, atol=1e-13)
