import numpy as np
import pytest
from numpy.testing import assert_allclose

import cvtmesh as cm

UNIT = cm.Interval(0, 1)


def gaussian(x):
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)


def test_textbook_rounds():
    seen = []
    result = cm.lloyd(UNIT, [0.1, 0.2, 0.9], method="lloyd", callback=seen.append)
    assert_allclose(seen[0].sites, [0.075, 0.35, 0.775], rtol=1e-14)
    assert_allclose(seen[1].sites, [0.10625, 0.3875, 0.78125], rtol=1e-14)
    assert_allclose(result.sites, [1 / 6, 1 / 2, 5 / 6], atol=1e-8)
    assert result.converged
    assert [state.energy for state in seen] == result.energies.tolist()


@pytest.mark.parametrize("method", ["fast", "lloyd"])
@pytest.mark.parametrize("sites", [2, [0.5, 0.5], [-3, 40]])
def test_two_sites_settle_at_the_quarters(method, sites):
    result = cm.lloyd(UNIT, sites, method=method)
    assert_allclose(np.sort(result.sites), [0.25, 0.75], atol=1e-8)
    assert result.energy == pytest.approx(1 / 48, rel=1e-12)


@pytest.mark.parametrize("method", ["fast", "lloyd"])
def test_lloyd_max_quantiser_of_a_gaussian(method):
    result = cm.lloyd(cm.Interval(-10, 10), 4, density=gaussian, method=method)
    assert_allclose(result.sites, [-1.5104, -0.4528, 0.4528, 1.5104], atol=5e-5)
    assert result.energy == pytest.approx(0.1175, abs=5e-5)
    assert result.converged


def test_kinks_and_jumps_are_resolved():
    laplace = cm.lloyd(cm.Interval(-40, 41), 2, density=lambda x: np.exp(-abs(x)) / 2)
    assert laplace.converged
    assert laplace.energy == pytest.approx(1, rel=1e-8)
    step = cm.voronoi(UNIT, [0.5], density=lambda x: x < 1 / 3)
    assert_allclose(step.masses, 1 / 3, rtol=1e-9)


def test_cells_follow_the_order_of_the_sites():
    result = cm.voronoi(UNIT, [0.8, 0.2, 5, 0.2], density=3)
    assert_allclose(result.cells, [[0.5, 1], [0, 0.5], [np.nan] * 2, [np.nan] * 2])
    assert_allclose(result.masses, [1.5, 1.5, 0, 0])
    assert_allclose(result.centroids, [0.75, 0.25, np.nan, np.nan])
    assert_allclose(result.gradient, [0.15, -0.15, 0, 0])
    assert result.longest_arrow == pytest.approx(0.05)
    assert result.residual == pytest.approx(0.1)
    assert np.isnan(result.hexagon_share)


def test_a_pinned_site_stays_and_keeps_its_cell():
    result = cm.lloyd(UNIT, [0.1, 0.1], pinned=[1])
    assert result.sites[1] == 0.1
    assert result.sites[0] == pytest.approx(0.7)
    assert result.converged


def test_many_levels_converge():
    result = cm.lloyd(cm.Interval(-8, 8), 256, density=gaussian)
    assert result.converged
    assert result.energy == pytest.approx(np.pi * np.sqrt(3) / 2 / 256**2, rel=0.02)  # Panter-Dite
