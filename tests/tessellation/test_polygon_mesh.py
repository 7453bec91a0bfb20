import json
from itertools import combinations

import meshio
import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from scipy.spatial import Delaunay

import cvtmesh as cm

PLATE = (
    shapely.box(0, 0, 2, 1) - shapely.box(1, 0.2, 1.02, 1) - shapely.Point(0.4, 0.5).buffer(0.02)
)


@pytest.fixture(scope="module")
def cells():
    return cm.voronoi(PLATE, np.r_[[(9, 9), (0.4, 0.5)], cm.random_sites(PLATE, 25)])


def test_faces_are_what_the_cells_share(cells):
    shared = {
        (i, j): (cells.cells[i] & cells.cells[j]).length for i, j in combinations(range(27), 2)
    }
    faces = dict(zip(map(tuple, cells.neighbours.tolist()), cells.face_lengths, strict=True))
    assert faces == pytest.approx({pair: length for pair, length in shared.items() if length})
    assert shapely.coverage_is_valid(cells.cells[~cells.empty])
    assert cells.boundary_lengths.sum() == pytest.approx(PLATE.length)


def test_a_square_grid_has_no_diagonal_neighbours():
    sites = (np.indices((7, 7)).reshape(2, -1).T + 0.5) / 7
    grid = cm.voronoi(shapely.box(0, 0, 1, 1), sites)
    assert_allclose(grid.face_lengths, np.full(2 * 6 * 7, 1 / 7))
    assert grid.hexagon_share == 0


def test_vtu_is_a_closed_finite_volume_mesh(cells, tmp_path):
    cells.write(tmp_path / "cells.VTU")
    grid = meshio.read(tmp_path / "cells.VTU", "vtu")
    *polygons, lines = grid.cells
    areas = np.zeros(27)
    for block, site in zip(polygons, grid.cell_data["site"], strict=False):
        np.add.at(areas, site, shapely.area(shapely.polygons(grid.points[block.data, :2])))
    assert_allclose(areas, cells.masses, atol=1e-13)

    # The divergence theorem: the flux of (x, 0) out of a cell is its area.
    start, end = grid.points[lines.data.T]
    flux = (start[:, 0] + end[:, 0]) / 2 * (end[:, 1] - start[:, 1])
    left, right = grid.cell_data["site"][-1], grid.cell_data["neighbour"][-1]
    net = np.bincount(left, flux, 27) - np.bincount(right[right >= 0], flux[right >= 0], 27)
    assert_allclose(net, cells.masses, atol=1e-13)
    assert grid.cell_data["length"][-1][right < 0].sum() == pytest.approx(PLATE.length)


def test_geojson_has_a_feature_a_site(cells, tmp_path):
    cells.write(tmp_path / "cells.geojson")
    features = json.loads((tmp_path / "cells.geojson").read_text())["features"]
    assert len(features) == 27
    assert features[0]["geometry"] is None
    for feature, expected in zip(features[1:], cells.cells[1:], strict=True):
        cell, values = shapely.geometry.shape(feature["geometry"]), feature["properties"]
        assert cell.equals(expected)
        assert sum(values["face_lengths"]) + values["boundary_length"] == pytest.approx(cell.length)
        assert all(cell.touches(cells.cells[other]) for other in values["neighbours"])


def test_what_cannot_be_written_is_refused(cells, tmp_path):
    with pytest.raises(cm.InputError, match="suffix"):
        cells.write(tmp_path / "cells.msh")
    with pytest.raises(cm.CvtmeshError, match="cannot write"):
        cells.write(tmp_path / "absent" / "cells.vtu")
    with pytest.raises(cm.InputError, match="polygonal"):
        cm.voronoi(cm.Interval(0, 1), 2).write(tmp_path / "cells.vtu")
    assert not list(tmp_path.iterdir())


def test_the_dual_of_a_mesh_with_a_hole():
    points = np.indices((6, 6)).reshape(2, -1).T / 5
    triangles = Delaunay(points).simplices
    kept = np.abs(points[triangles].mean(axis=1) - 0.5).max(axis=1) > 0.1
    dual = cm.Mesh(points, triangles[kept]).dual()
    domain = shapely.box(0, 0, 1, 1) - shapely.box(0.4, 0.4, 0.6, 0.6)
    squares = shapely.box(*(points - 0.1).T, *(points + 0.1).T)
    assert_allclose(shapely.area(dual.cells), shapely.area(shapely.intersection(squares, domain)))
    assert len(dual.neighbours) == 60


@pytest.mark.parametrize(
    "over", [PLATE, cm.Interval(0, 1), cm.PointMasses([1, 2, 4]), cm.PointMasses(np.eye(4))]
)
def test_every_kind_plots(over, tmp_path):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = cm.voronoi(over, 3).plot(figure.subplots())
    figure.savefig(tmp_path / "cells.png")
    assert ax.has_data()
