import numpy as np
import pytest
from specimens import grid, lattice, quadratic, shaken
from support import missing

from cvtmesh import Mesh
from cvtmesh.quality import MEASURES


def soup(count=500):
    points = np.random.default_rng(1).random((count, 3, 2))
    u, v = points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]
    clockwise = u[:, 0] * v[:, 1] < u[:, 1] * v[:, 0]
    points[clockwise] = points[clockwise, ::-1]
    return points.reshape(-1, 2), np.arange(3 * count).reshape(-1, 3)


@pytest.mark.parametrize(
    "name",
    [
        "area",
        "shape",
        "min_angle",
        "max_angle",
        "radius_ratio",
        "aspect_ratio",
        "skew",
        "scaled_jacobian",
    ],
)
def test_agrees_with_vtk(name):
    try:
        from benchmarks.vtk_quality import as_grid, measured
    except ImportError:
        missing("vtk is not installed")
    points, triangles = soup()
    ours = getattr(Mesh(points, triangles).quality(), name)
    np.testing.assert_allclose(ours, measured(as_grid(points, triangles), name), rtol=1e-7)


def test_equilateral_triangles_are_ideal_by_every_measure():
    points, triangles = lattice()
    report = Mesh(points, triangles, sizes=np.ones(len(points))).quality()
    assert list(report.measures) == list(MEASURES)
    for name, values in report.measures.items():
        np.testing.assert_allclose(values, MEASURES[name].ideal, atol=1e-12)


def test_size_is_set_against_the_size_asked_for():
    points, triangles = lattice()
    assert Mesh(points, triangles).quality().size_ratio is None
    ratio = Mesh(points, triangles, sizes=np.full(len(points), 4.0)).quality().size_ratio
    np.testing.assert_allclose(ratio, 0.25)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1e-60, 0), (1, 5e6)])
def test_units_and_offsets_change_nothing(scale, offset):
    points, triangles = shaken()
    plain = Mesh(points, triangles).quality()
    moved = Mesh(points * scale + offset, triangles).quality()
    assert not moved.defects
    for name, values in plain.measures.items():
        np.testing.assert_allclose(moved.measures[name], values, rtol=1e-6)


def test_a_needle_keeps_its_digits():
    report = Mesh(np.array([[0, 0], [1, 0], [1, 1e-10]]), np.array([[0, 1, 2]])).quality()
    assert report.min_angle[0] == pytest.approx(np.degrees(1e-10), rel=1e-12)
    assert report.max_angle[0] == pytest.approx(90)


def test_straight_six_node_triangles_measure_as_three_node_ones():
    straight, curved = Mesh(*shaken()).quality(), Mesh(*quadratic(*shaken())).quality()
    np.testing.assert_allclose(curved.scaled_jacobian, straight.scaled_jacobian)
    assert not curved.defects


@pytest.mark.parametrize("step", [1, -1])
def test_curved_edges_count_in_the_area(step):
    points, triangles = quadratic(grid(1, 1)[0], grid(1, 1)[1][:, ::step])
    points[(points == (0.5, 1)).all(axis=1)] += 0, 0.3
    assert Mesh(points, triangles).quality().to_dict()["area"] == pytest.approx(1 + 2 / 3 * 0.3)


@pytest.mark.parametrize("bend", [0.05, 0.3, 1.5])
def test_the_curved_jacobian_is_the_least_over_the_element(bend):
    from skfem import ElementTriP2

    nodes = np.array([[0, 0], [1, 0], [0, 1], [0.5, 0], [0.5, 0.5], [0, 0.5]])
    elements = np.tile(nodes, (300, 1, 1))
    elements[:, 3:] += np.random.default_rng(2).normal(0, bend, (300, 3, 2))
    samples = grid(60, 60)[0]
    samples = samples[samples.sum(axis=1) < 1 + 1e-9].T
    slopes = np.array([ElementTriP2().lbasis(samples, i)[1] for i in range(6)])
    sampled = np.linalg.det(np.einsum("tnx,nds->tsxd", elements, slopes)).min(axis=1)
    report = Mesh(elements.reshape(-1, 2), np.arange(1800).reshape(-1, 6)).quality()
    exact = report.scaled_jacobian * np.sqrt(2) * np.sqrt(3) / 2
    assert (exact <= sampled + 1e-9).all()
    np.testing.assert_allclose(exact, sampled, atol=0.03 * bend**2)
