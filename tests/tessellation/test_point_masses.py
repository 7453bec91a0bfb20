import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import cvtmesh as cm

METHODS = pytest.mark.parametrize("method", ["fast", "lloyd"])


@METHODS
def test_four_masses(method):
    masses = cm.PointMasses([-2, -1, 2, 3], [0.2, 0.3, 0.2, 0.3])
    result = cm.lloyd(masses, 2, method=method)
    assert_allclose(np.sort(result.sites), [-1.4, 2.6])
    assert result.energy == pytest.approx(0.24)
    assert sorted(cell.tolist() for cell in result.cells) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("function", ["voronoi", "lloyd"])
def test_a_spare_site_is_reported_empty(function):
    result = getattr(cm, function)(cm.PointMasses([-1, 1], [0.5, 0.5]), [-1, 1, 10])
    assert result.energy == 0
    assert result.empty.tolist() == [False, False, True]
    assert np.isnan(result.centroids[2])
    assert result.converged


@METHODS
def test_a_mass_between_two_sites_is_no_minimum(method):
    mass = cm.PointMasses([0.0])
    start = cm.voronoi(mass, [-1, 1])
    assert (start.energy, start.converged) == (1, False)
    assert cm.lloyd(mass, [-1, 1], method=method).energy == 0


@METHODS
@pytest.mark.parametrize("sites", [[1, 3], [3, 1]])
@pytest.mark.parametrize("scale", [1, 0.1])
def test_a_tie_does_not_pass_for_convergence(method, sites, scale):
    """With the point at 2 given to the site at 1, both sites are at their centroids."""
    masses, sites = cm.PointMasses(np.array([0, 2, 3]) * scale), np.array(sites) * scale
    assert not cm.voronoi(masses, sites).converged
    assert cm.lloyd(masses, sites, method=method).energy == pytest.approx(0.5 * scale**2)


@pytest.mark.parametrize(("count", "dimension"), [(1, 2), (65, 1), (3000, 2), (700, 3), (300, 40)])
def test_cells_match_all_the_distances(count, dimension):
    rng = np.random.default_rng(count)
    x, sites = rng.normal(size=(count, dimension)), rng.normal(size=(37, dimension))
    weights = rng.random(count)
    result = cm.voronoi(cm.PointMasses(x, weights), sites)
    squares = cdist(x, sites, "sqeuclidean")
    assert_array_equal(result.labels, squares.argmin(axis=1))
    assert_allclose(result.masses, np.bincount(result.labels, weights, 37))
    assert result.energy == pytest.approx(weights @ squares.min(axis=1))


def test_textbook_rounds_are_k_means():
    x = np.random.default_rng(0).random((2000, 2))
    sites = x[:20]
    for _ in range(5):
        labels = cdist(x, sites).argmin(axis=1)
        sites = np.array([x[labels == site].mean(axis=0) for site in range(20)])
    assert_allclose(cm.lloyd(cm.PointMasses(x), x[:20], method="lloyd", max_rounds=5).sites, sites)


@METHODS
def test_idle_sites_are_put_to_use(method):
    x = np.random.default_rng(1).integers(0, 12, (500, 2))
    result = cm.lloyd(cm.PointMasses(x), np.full((15, 2), 99.0), method=method)
    assert result.converged
    assert not result.empty.any()
    assert (np.diff(result.energies) <= 0).all()


def test_more_sites_than_places():
    result = cm.lloyd(cm.PointMasses([0.1, 0.1, 0.1, 0.7]), 5)
    assert result.converged
    assert result.energy < 1e-30
    assert result.empty.sum() == 3


def test_seeding_finds_separate_clusters():
    rng = np.random.default_rng(2)
    centres = 100.0 * np.indices((3, 4)).reshape(2, -1).T
    x = np.repeat(centres, 50, axis=0) + rng.normal(size=(600, 2))
    assert cm.lloyd(cm.PointMasses(x), 12).masses.tolist() == [50] * 12
