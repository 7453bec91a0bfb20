import pickle
from concurrent.futures import ThreadPoolExecutor

import jobs
import numpy as np
import oracles
import pytest
import shapely
import soak
from shapely import LineString, Point, Polygon, box
from support import shared

import cvtmesh as cm

SQUARE = box(0, 0, 1, 1)
ELL = box(-1, -1, 1, 1) - box(0, -1, 1, 0)
LENS = cm.Outline([cm.Arc((0, 0), (1, -0.2), (2, 0)), cm.Arc((2, 0), (1, 0.2), (0, 0))])
ATOLL = (box(0, 0, 5, 5) - box(1, 1, 4, 4)) | box(2, 2, 3, 3) | box(6, 0, 7, 0.7)


def same(one, other):
    return np.array_equal(one.points, other.points) and np.array_equal(
        one.triangles, other.triangles
    )


def has_points(mesh, points):
    return np.isin(np.asarray(points) @ (1, 1j), mesh.points @ (1, 1j)).all()


@pytest.mark.parametrize("seed", range(40))
def test_generated_polygons_get_valid_well_shaped_meshes(seed):
    job = jobs.plain(seed, most_across=60)
    mesh = job.run()
    soak.check(job, mesh)
    oracles.assert_delaunay(mesh)
    assert has_points(mesh, mesh.domain.graph.vertices)
    assert soak.blemishes(job, mesh) == []


@pytest.mark.filterwarnings("ignore::cvtmesh.CvtmeshWarning")
@pytest.mark.parametrize("seed", range(40))
def test_features_combine(seed):
    job = jobs.combined(seed)
    soak.check(job, job.run())


@pytest.mark.parametrize("seed", [89, 4554])
def test_a_bad_triangle_is_not_starved_of_trials_by_many_middling_ones(seed):
    job = jobs.combined(seed)
    assert soak.blemishes(job, job.run()) == []


@pytest.mark.parametrize("size", np.geomspace(0.02, 0.25, 12))
def test_simple_shapes_have_every_angle_between_42_and_84(size):
    mesh = cm.generate(ELL, size)
    angles, lengths = oracles.angles_of(mesh), oracles.lengths_of(mesh) / size
    assert 42 < angles.min() < angles.max() < 84
    assert np.median(lengths) == pytest.approx(1, abs=0.1)
    assert lengths.max() < 1.5


def test_a_real_outline():
    domain = cm.read_domain(shared("domains/lake_superior.geojson"))
    mesh = cm.generate(domain, 4000)
    oracles.assert_valid(mesh, domain)
    angles = oracles.angles_of(mesh)[np.isinf(oracles.beside_sharp_corners(mesh))]
    assert 32 < angles.min() < angles.max() < 100


def test_islands_in_holes_and_separate_parts():
    mesh = cm.generate(ATOLL, 0.1)
    oracles.assert_valid(mesh, mesh.domain)
    assert oracles.areas_of(mesh).sum() == pytest.approx(17.7)


def test_a_large_graded_mesh_with_a_lattice():
    mesh = cm.generate(ELL, 0.012, refine={Point(0, 0): 0.0005}, growth=0.02)
    assert len(mesh.triangles) > 60_000
    oracles.assert_valid(mesh, mesh.domain)
    oracles.assert_delaunay(mesh)
    assert oracles.shapes_of(mesh).min() > 0.9


def test_the_mesh_does_not_depend_on_how_rings_are_written():
    shape = jobs.plate(np.random.default_rng(3))
    rings = [np.array(ring.coords[:-1]) for ring in shapely.get_rings(shape)]
    shell, *holes = (np.roll(ring[::-1], 2, 0) for ring in rings)
    assert same(cm.generate(shape, 0.05), cm.generate(Polygon(shell, holes[::-1]), 0.05))


def test_threads_and_pickles_give_the_same_mesh():
    domain = cm.Domain(jobs.coast(np.random.default_rng(1)))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: cm.generate(domain, 0.03), range(4))
    assert all(same(first, mesh) for mesh in [*others, pickle.loads(pickle.dumps(first))])


@pytest.mark.parametrize("seed", range(10))
def test_polishing_never_worsens_the_worst_triangle(seed):
    job = jobs.plain(seed, most_across=30)
    before, after = (cm.generate(job.regions, job.size, polish=polish) for polish in (False, True))
    assert oracles.shapes_of(after).min() >= oracles.shapes_of(before).min() - 1e-9
    assert after.convergence.residual == before.convergence.residual


def test_points_on_upright_sides_keep_their_coordinate_exactly():
    mesh = cm.generate(box(0.1, 0.3, 0.7, 1.9), 0.05)
    x, y = mesh.points[np.unique(mesh.boundaries["boundary"])].T
    assert (np.isin(x, [0.1, 0.7]) | np.isin(y, [0.3, 1.9])).all()


@pytest.mark.parametrize("degrees", [0.01, 0.5, 5, 20, 34, 36])
@pytest.mark.parametrize("embedded", [False, True])
def test_sharp_corners_cost_little_and_spoil_nothing(degrees, embedded):
    turn = np.radians(degrees)
    wedge = Polygon([(0, 0), (1, 0), (np.cos(turn), np.sin(turn))])
    regions = {"wedge": wedge, "around": box(-1, -1, 2, 2)} if embedded else wedge
    mesh = cm.generate(regions, 0.2)
    oracles.assert_valid(mesh, mesh.domain)
    angles = oracles.angles_of(mesh)
    assert angles.min() > 0.9 * min(degrees, 32)
    assert degrees < 0.25 or angles.max() < 120
    assert len(angles) < 40_000


@pytest.mark.parametrize("count", [200, 5000, 30_000])
@pytest.mark.parametrize("refine", [None, {Point(0, 0): 0.02}])
def test_a_triangle_count_is_met(count, refine):
    count += 500 * bool(refine)
    mesh = cm.generate(ELL, triangles=count, refine=refine)
    assert len(mesh.triangles) == pytest.approx(count, rel=0.06)


def test_a_count_that_the_outline_forbids_is_pointed_out():
    with pytest.warns(cm.CvtmeshWarning, match="tolerance"):
        cm.generate(Point(0, 0).buffer(1, quad_segs=100), triangles=100)


@pytest.mark.parametrize(
    "size",
    [
        lambda xy: np.where(np.hypot(*(xy - (0.43, 0.57)).T) < 0.05, 0.005, 0.1),
        lambda xy: np.where(abs(xy[:, 0] - 0.37) < 0.04, 0.01, 0.1),
        lambda xy: np.minimum(0.1, 1e-3 + 2 * np.hypot(*(xy - (0.43, 0.57)).T)),
        lambda xy: 0.05 - 0.04 * np.sin(8 * np.pi * xy[:, 0]) ** 2,
        lambda xy: np.where(xy[:, 0] < 0.05, 0.2, 0.01),
    ],
    ids=["spot", "band", "needle", "ripples", "behind the tip"],
)
@pytest.mark.parametrize("shape", [SQUARE, Polygon([(0, 0), (1, 0), (1, 0.6)])])
def test_a_size_function_is_obeyed_in_its_narrow_dips(size, shape):
    mesh = cm.generate(shape, size)
    edges = mesh.points[oracles.half_edges_of(mesh)]
    assert (oracles.lengths_of(mesh).ravel() < 1.5 * size(edges.mean(1))).all()
    assert oracles.angles_of(mesh).max() < 100
    assert mesh.convergence.converged


def test_with_no_size_there_are_a_few_thousand():
    assert 2000 < len(cm.generate(ELL).triangles) < 6000


def test_a_size_function_is_called_a_few_times_and_its_jumps_are_graded():
    calls = []

    def size(xy):
        calls.append(len(xy))
        return np.where(xy[:, 0] < 0.3, 0.01, 0.2)

    mesh = cm.generate(SQUARE, size)
    x = mesh.points[mesh.triangles].mean(1)[:, 0]
    allowed = 0.01 + 0.25 * np.maximum(x - 0.3, 0)
    assert len(calls) < 30
    assert (oracles.lengths_of(mesh).mean(1) < 1.6 * allowed).all()
    assert oracles.angles_of(mesh).min() > 32


@pytest.mark.parametrize("count", [1, 3, 17, 80])
def test_divisions_are_exact_and_even(count):
    domain = cm.Domain(SQUARE, boundaries={"top": LineString([(0, 1), (1, 1)])})
    mesh = cm.generate(domain, 0.1, divisions={"top": count})
    assert np.ptp(mesh.points[mesh.boundaries["top"], 0], axis=1) == pytest.approx(
        [1 / count] * count
    )
    assert oracles.angles_of(mesh).min() > 25


@pytest.mark.parametrize("counted", ["bottom", "top"])
def test_coarse_divisions_are_graded_on_both_sides_of_a_periodic_pair(counted):
    sides = {"bottom": LineString([(0, 0), (1, 0)]), "top": LineString([(0, 1), (1, 1)])}
    cell = cm.Domain(SQUARE, boundaries=sides, periodic=[("bottom", "top")])
    angles = oracles.angles_of(cm.generate(cell, 0.02, divisions={counted: 10}))
    assert 32 < angles.min() < angles.max() < 100


def test_divisions_leave_a_refinement_elsewhere_alone():
    wall, top = LineString([(0.3, 0.5), (0.6, 0.5)]), LineString([(0, 1), (1, 1)])
    domain = cm.Domain(SQUARE, lines={"wall": wall}, boundaries={"top": top})
    mesh = cm.generate(domain, 0.2, refine={"wall": 0.03}, growth=0.2, divisions={"top": 7})
    assert len(mesh.boundaries["wall"]) == 10


@pytest.mark.parametrize("size", [1.0, 0.1, 0.01])
def test_second_order_nodes_lie_on_the_true_curve(size):
    hole = cm.Ellipse((0.5, 0.5), (0.3, 0.1))
    mesh = cm.generate(cm.Domain(SQUARE - hole, boundaries={"hole": hole}), size, order=2)
    on_hole = (mesh.points[mesh.boundaries["hole"]] - 0.5) / (0.3, 0.1)
    assert np.linalg.norm(on_hole, axis=2) == pytest.approx(1, abs=1e-12)
    assert oracles.jacobians_of(mesh).min() > 0
    ends = mesh.points[mesh.boundaries["boundary"]]
    assert ends[:, 2] == pytest.approx(ends[:, :2].mean(1))


def test_second_order_triangles_do_not_fold_at_a_cusp():
    mesh = cm.generate(cm.Circle((0, 0), 1) - cm.Circle((0.5, 0), 0.5), 0.2, order=2)
    assert oracles.jacobians_of(mesh).min() > 0


def test_a_curve_whose_end_was_welded_keeps_its_triangles_upright():
    disk = cm.Circle((-0.5000001582856778, 1.0000000426619984), 0.5)
    bar = cm.Rectangle((-0.5000000823600521, 0.5000000402342056), (0.4999999176399479, 2.00000004))
    oracles.assert_conforming(cm.generate(cm.Domain(bar | disk, boundaries={"b": disk}), 0.15))


def test_periodic_sides_match_though_only_one_is_refined():
    sides = {"left": lambda xy: xy[:, 0] == 0, "right": lambda xy: xy[:, 0] == 1}
    sides |= {"bottom": lambda xy: xy[:, 1] == 0, "top": lambda xy: xy[:, 1] == 1}
    domain = cm.Domain(SQUARE, boundaries=sides, periodic=[("left", "right"), ("bottom", "top")])
    mesh = cm.generate(domain, 0.1, refine={Point(0, 0.1): 0.005}, order=2)
    left, right = mesh.points[mesh.periodic["left", "right"].T]
    assert right - left == pytest.approx(np.tile([1, 0], (len(left), 1)), abs=1e-14)
    oracles.assert_periodic(mesh)
    assert 35 < oracles.angles_of(mesh).min() < oracles.angles_of(mesh).max() < 95


@pytest.mark.parametrize("degrees", [5, 15, 30, 90])
def test_a_periodic_sector_is_well_shaped_up_to_its_tip(degrees):
    middle, end = ((np.cos(turn), np.sin(turn)) for turn in np.radians([degrees / 2, degrees]))
    sides = {"a": LineString([(0, 0), (1, 0)]), "b": LineString([(0, 0), end])}
    sector = cm.Outline([(0, 0), cm.Arc((1, 0), middle, end)])
    mesh = cm.generate(cm.Domain(sector, boundaries=sides, periodic=[("a", "b")]), 0.05)
    oracles.assert_periodic(mesh)
    angles = oracles.angles_of(mesh)
    assert np.sort(angles.ravel())[1] > 32
    assert angles.max() < 100


@pytest.mark.parametrize("divisions", [{"base": 20}, {"base": 100}, {"base": 14, "boundary": 18}])
def test_counted_edges_at_a_sharp_corner_leave_no_flat_triangle(divisions):
    domain = cm.Domain(
        [(0, 0), (1, 0), (1, 0.3)], boundaries={"base": LineString([(0, 0), (1, 0)])}
    )
    assert oracles.angles_of(cm.generate(domain, 0.05, divisions=divisions)).max() < 110


def test_curved_sides_match_under_rotation():
    def turned(points):
        z = np.array(points) @ (1, 1j) * np.exp(1j)
        return np.c_[z.real, z.imag]

    blade = [(1, 0), (1.5, 0.2), (2, 0)]
    one, other = cm.Spline(blade), cm.Spline(turned(blade)[::-1])
    names = {"one": one, "other": other}
    domain = cm.Domain(cm.Outline([one, other]), boundaries=names, periodic=[("one", "other")])
    mesh = cm.generate(domain, 0.1, order=2)
    first, second = mesh.points[mesh.periodic["one", "other"].T]
    assert second == pytest.approx(turned(first), abs=1e-12)


@pytest.mark.parametrize(
    ("regions", "options", "message"),
    [
        (SQUARE, {"size": 0}, "above zero"),
        (SQUARE, {"size": -1}, "above zero"),
        (SQUARE, {"size": np.nan}, "above zero"),
        (SQUARE, {"size": 1e-5}, "max_triangles"),
        (SQUARE, {"size": 1e-300}, "max_triangles"),
        (SQUARE, {"size": lambda xy: np.full(len(xy), 1e-5)}, "max_triangles"),
        (SQUARE, {"size": lambda xy: 1e-20 + np.hypot(*xy.T)}, "cannot resolve"),
        (SQUARE, {"size": 0.1, "refine": {"boundary": 1e-8}}, "max_triangles"),
        (SQUARE, {"size": 0.1, "refine": {"boundary": 6e-7}}, "max_triangles"),
        (SQUARE, {"divisions": {"boundary": 10**7}}, "max_triangles"),
        (SQUARE, {"triangles": 0.5}, "1 or more"),
        (SQUARE, {"size": 0.01, "max_triangles": 1000}, "limit is 1,000"),
        (SQUARE, {"triangles": 10**9}, "max_triangles"),
        (SQUARE, {"divisions": {"boundary": 10**10}}, "max_triangles"),
        (box(0, 0, 1, 1e-8), {"size": 1}, "max_triangles"),
        (SQUARE, {"size": 0.1, "triangles": 10}, "not both"),
        (LENS, {"divisions": {"boundary": 2}}, "would cross"),
        (SQUARE, {"order": 3}, "1 or 2"),
        (SQUARE, {"seed": 0.5}, "whole number"),
        (SQUARE, {"divisions": {"lid": 3}}, "'lid'"),
        (SQUARE, {"divisions": {"boundary": 3}}, "4 pieces"),
    ],
)
def test_refusals(regions, options, message):
    with pytest.raises(cm.CvtmeshError, match=message):
        cm.generate(regions, **options)
