import warnings
from dataclasses import replace

import meshio
import numpy as np
import pytest
from plates import area, grid, named_cells, periodic_plate, plate

import cvtmesh as cm
from cvtmesh.formats.meshes.tagged import in_space

FOREIGN = [".ply", ".off", ".obj", ".stl", ".dat", ".mdpa", ".post", ".avs", ".vol", ".vol.gz"]
FOREIGN += [".xml", ".med", ".meshb", ".wkt", ".vtk", ".exo", ".msh"]
OURS = [".msh", ".vtu", ".vtk", ".xdmf", ".exo", ".inp", ".bdf", ".mesh", ".su2"]
SQUARE = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])


def through_vtu(tmp_path, points, cells):
    meshio.write_points_cells(tmp_path / "a.vtu", points, cells)
    return cm.read_mesh(tmp_path / "a.vtu")


def write_foreign(path):
    mesh, _ = grid(3, 2)
    with np.printoptions(legacy="1.25"):
        cells = [("triangle", mesh.triangles.astype(np.int32))]
        meshio.write_points_cells(path, in_space(mesh.points), cells)


@pytest.mark.parametrize("suffix", FOREIGN)
def test_meshio_s_formats_are_read(tmp_path, suffix):
    write_foreign(tmp_path / f"a{suffix}")
    mesh = cm.read_mesh(tmp_path / f"a{suffix}")
    assert (len(mesh.triangles), area(mesh.points[mesh.triangles])) == (12, 6)
    assert [len(members) for members in mesh.regions.values()] == [12]


def test_defects_are_kept(tmp_path):
    triangles = [[0, 1, 2], [0, 1, 2], [0, 3, 2], [0, 0, 1]]
    mesh = through_vtu(tmp_path, np.vstack([SQUARE, [9, 9, 0]]), [("triangle", triangles)])
    assert (mesh.triangles.tolist(), len(mesh.points)) == (triangles, 5)
    mesh.write(tmp_path / "a.msh")
    assert cm.read_mesh(tmp_path / "a.msh").triangles.tolist() == triangles


@pytest.mark.parametrize("order", [1, 2])
def test_a_clockwise_mesh_is_turned_over_with_its_outline(tmp_path, order):
    mesh = plate(order)
    turned = mesh.triangles[:, [0, 2, 1, 5, 4, 3][: 3 * order]]
    backward = mesh.boundaries | {"left": mesh.boundaries["left"][:, [1, 0, 2][: order + 1]]}
    replace(mesh, triangles=turned, boundaries=backward).write(tmp_path / "a.msh")
    assert named_cells(cm.read_mesh(tmp_path / "a.msh")) == named_cells(mesh)


@pytest.mark.parametrize(
    ("points", "cells", "reason"),
    [
        (SQUARE, [("triangle", [[0, 1, 2]]), ("quad", [[0, 1, 2, 3]])], "quad cells"),
        (SQUARE, [("tetra", [[0, 1, 2, 3]])], "tetra cells"),
        (SQUARE, [("line", [[0, 1]])], "no triangles"),
        (SQUARE, [("triangle", [[0, 1, 7]])], "lacks"),
        (SQUARE, [("triangle", [[0, 1, 2]]), ("triangle6", [[0, 2, 3, 1, 1, 1]])], "mixes"),
        (SQUARE + np.eye(4, 3) / 1e3, [("triangle", [[0, 1, 2], [0, 2, 3]])], "curved"),
        (SQUARE * [1, np.nan, 1], [("triangle", [[0, 1, 2]])], "finite"),
    ],
)
def test_other_meshes_are_refused(tmp_path, points, cells, reason):
    with pytest.raises(cm.InputError, match=rf"a\.vtu: .*{reason}"):
        through_vtu(tmp_path, points, cells)


def test_another_coordinate_plane_is_read_with_a_warning(tmp_path):
    with pytest.warns(cm.CvtmeshWarning, match="plane y = 0; only x and z"):
        mesh = through_vtu(tmp_path, SQUARE[:, [0, 2, 1]], [("triangle", [[0, 1, 2]])])
    np.testing.assert_array_equal(mesh.points, SQUARE[:, :2])


def test_bare_numbers_become_names_and_are_written_again(tmp_path):
    cells = [("triangle", [[0, 1, 2], [0, 2, 3]]), ("line", [[0, 1], [1, 2]])]
    references = {"medit:ref": [[7, 7], [7, 30]]}
    meshio.write_points_cells(tmp_path / "a.mesh", SQUARE, cells, cell_data=references)
    table = cm.read_mesh(tmp_path / "a.mesh").write(tmp_path / "b.mesh")
    assert table == {"region_7": 7, "boundary_7": 7, "boundary_30": 30}


def test_an_abaqus_deck_as_people_write_it(tmp_path):
    (tmp_path / "nodes.inp").write_text("*Node, nset=all\n10, 0,0\n20, 1,0\n30, 1,1\n40, 0,1\n")
    (tmp_path / "a.inp").write_bytes(
        b"*Heading\r\n** r\xe9sum\xe9\r\n*Include, input=nodes.inp\r\n*Element, type=cpe3\r\n"
        b"5, 10, 20, 30\r\n\r\n*Element, type=CPE3H, elset=Upper\r\n6, 10, 30, 40\r\n"
        b"*Elset, elset=both, generate\r\n5, 6\r\n*Surface, name=lid\r\nUPPER, S2\r\n"
    )
    mesh = cm.read_mesh(tmp_path / "a.inp")
    np.testing.assert_equal(mesh.regions, {"Upper": [1], "both": [0, 1]})
    np.testing.assert_equal(mesh.boundaries, {"lid": [[2, 3]]})
    np.testing.assert_equal(mesh.named_points, {"all": [0, 1, 2, 3]})


def test_gmsh_data_go_by_tag_and_windows_line_ends_do_not_matter(tmp_path):
    (tmp_path / "a.msh").write_text(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n9 0 0 0\n2 1 0 0\n5 0 1 0\n$EndNodes\n"
        '$Elements\n1\n1 2 0 9 2 5\n$EndElements\n$NodeData\n1\n"u"\n0\n3\n0\n1\n2\n2 20\n9 90\n'
        "$EndNodeData\n",
        newline="\r\n",
    )
    np.testing.assert_equal(cm.read_mesh(tmp_path / "a.msh").point_data, {"u": [90, 20, np.nan]})


@pytest.mark.parametrize("name", ["absent.msh", "a.txt", "a.svg", "a.node", "folder.vtu"])
def test_what_is_no_mesh_file_is_refused(tmp_path, name):
    (tmp_path / "folder.vtu").mkdir()
    for present in ("a.txt", "a.svg", "a.node"):
        (tmp_path / present).touch()
    with pytest.raises(cm.InputError, match=f"cannot read .*{name}"):
        cm.read_mesh(tmp_path / name)


def mangled(text, count):
    random = np.random.default_rng(len(text))
    yield b""
    for at in random.integers(len(text), size=count):
        yield text[:at]
        yield text[:at] + random.choice([b"-", b"9" * 10, b"\n", b"\xff", b" "]) + text[at + 1 :]


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(suffix, {}) for suffix in OURS]
    + [(".msh", {"version": "4.1"}), (".msh", {"binary": True})]
    + [(suffix, None) for suffix in FOREIGN if suffix != ".med"],
    ids=str,
)
def test_a_mangled_file_gives_a_mesh_or_one_error(tmp_path, suffix, options):
    path, refusals = tmp_path / f"a{suffix}", []
    with warnings.catch_warnings(action="ignore"):
        write_foreign(path) if options is None else periodic_plate().write(path, **options)
        for text in mangled(path.read_bytes(), 8):
            path.write_bytes(text)
            try:
                mesh = cm.read_mesh(path)
                assert mesh.triangles.max() < len(mesh.points)
            except cm.InputError as error:
                refusals.append(str(error))
    assert refusals
    assert all(text.startswith(f"cannot read {path}: ") and "\n" not in text for text in refusals)


@pytest.mark.parametrize("suffix", [".msh", ".vtu", ".vtk", ".inp", ".bdf", ".mesh", ".su2"])
def test_a_file_of_ours_cut_short_is_never_taken_for_a_smaller_mesh(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with warnings.catch_warnings(action="ignore"):
        plate().write(path)
    text, whole = path.read_bytes(), cm.read_mesh(path)
    for end in range(0, len(text), 97):
        path.write_bytes(text[:end])
        try:
            mesh = cm.read_mesh(path)
        except cm.InputError:
            continue
        np.testing.assert_array_equal(mesh.triangles, whole.triangles)
        assert len(mesh.regions) == len(whole.regions)
