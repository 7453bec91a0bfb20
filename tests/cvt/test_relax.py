"""Lloyd's iteration, against shapely's Voronoi cells."""

import jobs
import numpy as np
import oracles
import pytest
import shapely
from scipy.spatial import cKDTree

import cvtmesh as cm
from cvtmesh.cvt import relax

ELL = shapely.box(-1, -1, 1, 1) - shapely.box(0, -1, 1, 0)
HOLED = shapely.box(0, 0, 2, 1) - shapely.box(0.5, 0.3, 0.9, 0.7) - shapely.box(1.3, 0.3, 1.6, 0.6)
HALVES = {"a": shapely.Polygon([(0, 0), (1, 0), (1.4, 1), (0, 1)])}
HALVES["b"] = shapely.box(0, 0, 2, 1) - HALVES["a"]


def interior_cells(mesh):
    """Each site that is on no region's outline, with its Voronoi cell cut to its region."""
    for name, region in mesh.domain.regions.items():
        sites = mesh.points[np.unique(mesh.triangles[mesh.regions[name]])]
        cells = shapely.voronoi_polygons(shapely.multipoints(sites), ordered=True).geoms
        for site in np.flatnonzero(shapely.contains_xy(region.buffer(-1e-9), *sites.T)):
            yield sites[site], cells[site] & region


def weighted_centroid(cell, size):
    """By the midpoint rule on 100 parts of each triangle of the cell, with a density of size⁻⁴."""
    grid = np.array([(i, j) for i in range(10) for j in range(10 - i)])
    shares = np.r_[grid + 1 / 3, grid[grid.sum(1) < 9] + 2 / 3] / 10
    parts = shapely.get_parts(shapely.constrained_delaunay_triangles(cell))
    corners = shapely.get_coordinates(parts).reshape(-1, 4, 2)
    points = (corners[:, :1] + shares @ (corners[:, 1:3] - corners[:, :1])).reshape(-1, 2)
    return np.average(points, 0, shapely.area(parts).repeat(len(shares)) * size(points) ** -4.0)


@pytest.mark.parametrize("regions", [ELL, HOLED, HALVES], ids=["ell", "holed", "halves"])
def test_sites_are_at_the_centroids_of_their_clipped_cells(regions):
    mesh = cm.generate(regions, 0.07, polish=False)
    arrows = [np.hypot(*(cell.centroid.coords[0] - site)) for site, cell in interior_cells(mesh)]
    assert len(arrows) > 250
    assert max(arrows) < 0.005 * 0.07
    assert mesh.convergence.converged
    assert max(arrows) / 0.07 <= mesh.convergence.residual * (1 + 1e-6)
    oracles.assert_delaunay(mesh)


@pytest.mark.parametrize(
    "size",
    [
        lambda xy: 0.03 + 0.06 * (xy[:, 0] + 1),
        lambda xy: np.hypot(0.02, 0.15 * np.hypot(*xy.T)),
        lambda xy: 0.07 + 0.03 * np.sin(3 * xy[:, 0]) * np.cos(2 * xy[:, 1]),
        lambda xy: np.minimum(0.08, 0.01 + 0.07 * np.hypot(*xy.T)),
    ],
    ids=["ramp", "funnel", "waves", "capped"],
)
def test_graded_sites_are_at_their_weighted_centroids(size):
    mesh = cm.generate(ELL, size, polish=False)
    sites, cells = zip(*interior_cells(mesh), strict=True)
    arrows = np.hypot(*(np.array([weighted_centroid(cell, size) for cell in cells]) - sites).T)
    assert (arrows / size(np.array(sites))).max() < 0.005
    middles = mesh.points[mesh.triangles].mean(1)
    assert np.median(oracles.lengths_of(mesh).mean(1) / size(middles)) == pytest.approx(1, abs=0.05)


def test_the_energy_is_that_of_the_cells_and_falls():
    size, square = 0.1, shapely.box(0, 0, 1, 1)
    mesh = cm.generate(square, size, polish=False)
    ticks = (np.arange(600) + 0.5) / 600
    gaps = cKDTree(mesh.points).query(np.dstack(np.meshgrid(ticks, ticks)))[0]
    energies = mesh.convergence.energies
    assert energies[-1] == pytest.approx((gaps**2).mean() / size**4, rel=1e-3)
    assert energies[-1] < energies[0]
    assert len(energies) == len(mesh.convergence.residuals) == mesh.convergence.rounds


def test_running_out_of_rounds_is_reported_truly(monkeypatch):
    monkeypatch.setattr(relax, "MAX_ROUNDS", 3)
    mesh = cm.generate(ELL, 0.07, polish=False)
    longest = max(np.hypot(*(c.centroid.coords[0] - s)) for s, c in interior_cells(mesh)) / 0.07
    assert (mesh.convergence.converged, mesh.convergence.rounds) == (False, 3)
    assert 0.005 < longest <= mesh.convergence.residual * (1 + 1e-6)


def test_sites_settle_on_hollow_curves_and_at_steep_grading():
    hole = cm.Circle((1, 1), 0.3)
    plate = cm.Domain(cm.Rectangle((0, 0), (4, 2)) - hole, boundaries={"hole": hole})
    for size in np.linspace(0.01, 0.15, 15):
        convergence = cm.generate(plate, 0.3, refine={"hole": size}, growth=1).convergence
        assert convergence.converged
        assert convergence.rounds < 300


def test_a_site_settles_though_its_centroid_moves_twice_as_fast_as_it_does():
    job = jobs.combined(128)
    assert job.run().convergence.converged
