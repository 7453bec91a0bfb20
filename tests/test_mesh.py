import pickle
from dataclasses import replace

import numpy as np
import pytest
from plates import along, area, grid, length, named_cells, periodic_plate, plate, with_middles
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import cvtmesh as cm


def outline(mesh):
    sides = {(t[k], t[(k + 1) % 3]) for t in mesh.triangles.tolist() for k in range(3)}
    return {(a, b) for a, b in sides if (b, a) not in sides}


def pieces(mesh):
    corners = mesh.triangles[:, :3].ravel()
    links = coo_array((np.ones(len(corners)), (corners, mesh.triangles[:, [1, 2, 0]].ravel())))
    return connected_components(links, directed=False)[0]


def test_a_mesh_prints_briefly_and_pickles():
    assert repr(plate(2)).startswith("<Mesh: 64 triangles of order 2, 153 points, regions ['steel'")
    assert named_cells(pickle.loads(pickle.dumps(plate()))) == named_cells(plate())


@pytest.mark.parametrize(("order", "new_nodes"), [(1, 2), (2, 5)])
def test_a_crack_opens_but_for_its_tips(order, new_nodes):
    whole = plate(order)
    mesh = replace(whole, point_data={"x": whole.points[:, 0]}).split("slit")
    left, right = mesh.boundaries["slit_left"], mesh.boundaries["slit_right"]
    assert len(mesh.points) == len(whole.points) + new_nodes == len(np.unique(mesh.triangles))
    assert np.intersect1d(left, right).tolist() == [left[0, 0], left[-1, 1]]
    assert outline(mesh) - outline(whole) == {(a, b) for a, b, *_ in [*left, *right]}
    np.testing.assert_array_equal(mesh.points[mesh.triangles], whole.points[whole.triangles])
    np.testing.assert_array_equal(mesh.points[left[:, :2]], mesh.points[right[:, 1::-1]])
    np.testing.assert_array_equal(mesh.point_data["x"], mesh.points[:, 0])
    assert "slit" in whole.boundaries and "slit" not in mesh.boundaries


def test_a_crack_across_the_plate_cuts_it_in_two():
    whole = plate()
    mouth = whole.boundaries["joint"][:1, 0]
    mesh = replace(whole, named_points={"mouth": mouth}).split("joint")
    named = {(a, b) for name, edges in mesh.boundaries.items() if name != "slit" for a, b in edges}
    assert (pieces(mesh), len(mesh.points), named) == (2, 50, outline(mesh))
    assert len(set(mesh.named_points["mouth"])) == 2


def test_a_face_keeps_to_one_side_however_the_edges_run():
    mesh, node = grid(8, 2)
    edges = along(node[1:8, 1])
    edges[[1, 2, 5]] = edges[[1, 2, 5], ::-1]
    cut = replace(mesh, boundaries={"c": edges}).split("c")
    assert (np.diff(cut.points[cut.boundaries["c_left"], 0]) > 0).all()


def test_cracks_can_cross_and_close():
    mesh, node = grid(4, 4)
    cross = {"a": along(node[:, 2]), "b": along(node[2])}
    assert pieces(replace(mesh, boundaries=cross).split("a").split("b")) == 4
    assert pieces(replace(mesh, boundaries={"x": np.vstack([*cross.values()])}).split("x")) == 4
    ring = along(node[[1, 2, 2, 1, 1], [1, 1, 2, 2, 1]])
    assert pieces(replace(mesh, boundaries={"ring": ring}).split("ring")) == 2


def test_what_cannot_open_is_refused():
    mesh, node = periodic_plate(), grid(8, 4)[1]
    lines = {"short": along(node[3:5, 1]), "notch": along(node[:2, 1]), "slit_left": along(node[5])}
    mesh = replace(mesh, boundaries=mesh.boundaries | lines)
    reasons = {"typo": "no line", "left": "one side", "short": "between its tips"}
    for name, reason in (reasons | {"notch": "periodic", "slit": "taken"}).items():
        with pytest.raises(cm.InputError, match=reason):
            mesh.split(name)


@pytest.mark.parametrize("order", [1, 2])
def test_renumbering_narrows_the_band(order):
    mesh, _ = grid(4, 60)
    mesh = mesh if order == 1 else with_middles(mesh)
    assert np.ptp(mesh.triangles, axis=1).max() > 60
    assert np.ptp(mesh.renumbered().triangles, axis=1).max() <= 6 * order**2 * order


def test_renumbering_carries_names_pairs_and_data():
    old = periodic_plate()
    middles = old.points[old.triangles].mean(axis=1)
    old = replace(old, point_data={"p": old.points}, cell_data={"c": middles})
    new = old.renumbered()
    assert named_cells(new) == named_cells(old)
    pairs = [mesh.points[mesh.periodic["left", "right"]] for mesh in (old, new)]
    np.testing.assert_array_equal(*pairs)
    np.testing.assert_array_equal(new.point_data["p"], new.points)
    np.testing.assert_array_equal(new.cell_data["c"], new.points[new.triangles].mean(axis=1))


def test_meshio_gets_sets_and_physical_groups():
    result = plate().to_meshio()
    cells, sets = result.cells_dict, result.cell_sets_dict
    assert area(result.points[cells["triangle"][sets["steel"]["triangle"]]]) == pytest.approx(2)
    assert length(result.points[cells["line"][sets["slit"]["line"]]]) == pytest.approx(1.5)
    tags = result.cell_data_dict["gmsh:physical"]["line"][sets["slit"]["line"]]
    assert set(tags) == {result.field_data["slit"][0]}
    np.testing.assert_equal(result.point_sets, plate().named_points)


def test_meshio_s_copy_can_be_changed():
    mesh = plate()
    result = mesh.to_meshio()
    result.points *= 1000
    result.cells[0].data += 1
    assert named_cells(mesh) == named_cells(plate())


MISFITS = {
    "triangles from 1": lambda mesh: {"triangles": mesh.triangles + 1},
    "negative triangles": lambda mesh: {"triangles": mesh.triangles - 1},
    "real triangles": lambda mesh: {"triangles": mesh.triangles * 1.0},
    "transposed triangles": lambda mesh: {"triangles": mesh.triangles.T},
    "stale regions": lambda mesh: {"triangles": mesh.triangles[:9]},
    "a mask for a region": lambda mesh: {"regions": {"a": mesh.triangles[:, 0] < 9}},
    "points with z": lambda mesh: {"points": mesh.points[:, [0, 1, 1]]},
    "points of NaN": lambda mesh: {"points": mesh.points * np.nan},
    "nodes for a boundary": lambda mesh: {"boundaries": mesh.boundaries | {"a": [0, 1, 2]}},
    "a pair out of range": lambda mesh: {"periodic": {("a", "b"): [[0, 999]]}},
    "too few sizes": lambda mesh: {"sizes": np.ones(3)},
}


@pytest.mark.parametrize("misfit", MISFITS)
def test_arrays_that_do_not_fit_are_refused(misfit):
    mesh = replace(plate(), **MISFITS[misfit](plate()))
    for method in (mesh.renumbered, mesh.dual, mesh.quality, lambda: mesh.split("slit")):
        with pytest.raises(cm.InputError):
            method()


@pytest.mark.parametrize("kind", ["point_data", "cell_data"])
def test_data_with_rows_to_spare_is_not_cut_short(kind):
    mesh = replace(plate(), **{kind: {"u": np.ones(999)}})
    for method in (mesh.renumbered, lambda: mesh.split("slit")):
        with pytest.raises(cm.InputError, match="'u'"):
            method()
