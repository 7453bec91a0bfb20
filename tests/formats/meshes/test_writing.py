import warnings
from dataclasses import replace

import meshio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from plates import along, grid, named_cells, periodic_plate, plate

import cvtmesh as cm
from cvtmesh.formats.meshes import WRITABLE, check_writable
from cvtmesh.formats.meshes.text import lines


@pytest.fixture(autouse=True)
def warnings_are_errors():
    with warnings.catch_warnings(action="error", category=cm.CvtmeshWarning):
        yield


MSH = [(".msh", {"version": v, "binary": b}) for v in ("2.2", "4.1") for b in (False, True)]
EITHER = [(suffix, {"binary": b}) for suffix in (".vtu", ".vtk", ".xdmf") for b in (False, True)]
WITH_DATA = [*MSH, *EITHER, (".exo", {})]
QUADRATIC = [*WITH_DATA, (".inp", {}), (".inp", {"plane": "strain"}), (".bdf", {})]
SUFFIXES = [".msh", ".vtu", ".vtk", ".xdmf", ".exo", ".inp", ".bdf", ".mesh", ".su2"]
CASES = [(*case, order) for case in QUADRATIC for order in (1, 2)] + [(".mesh", {}, 1)]


def fluid(*names):
    """A square that every format holds whole, with a boundary for each name."""
    mesh, node = grid(len(names), 1)
    return replace(mesh, boundaries={n: along(node[k : k + 2, 0]) for k, n in enumerate(names)})


@pytest.mark.parametrize(("suffix", "options", "order"), CASES, ids=str)
def test_names_and_numbers_return(tmp_path, suffix, options, order):
    mesh, path = plate(order), tmp_path / f"a{suffix}"
    table = mesh.write(path, **options)
    back = cm.read_mesh(path)
    assert named_cells(back) == named_cells(mesh)
    assert back.regions.keys() == mesh.regions.keys()
    assert back.numbers == table
    tolerance = 1e-9 if suffix in (".inp", ".bdf") or options == {"binary": False} else 0
    np.testing.assert_allclose(back.points, mesh.points, rtol=tolerance)
    if suffix != ".exo" and options.get("version") != "4.1":
        np.testing.assert_array_equal(back.triangles, mesh.triangles)
    assert not back.point_data and not back.cell_data


@pytest.mark.parametrize(("suffix", "options"), WITH_DATA, ids=str)
def test_data_stay_with_their_points_and_triangles(tmp_path, suffix, options):
    def middles(mesh):
        return mesh.points[mesh.triangles, 0].mean(axis=1)

    mesh, path = plate(), tmp_path / f"a{suffix}"
    heights = np.where(mesh.points[:, 1] > 1, np.nan, mesh.points[:, 1])
    point_data = {"the height": heights, "flow": mesh.points}
    mesh.write(path, point_data=point_data, cell_data={"x": middles(mesh)}, **options)
    cm.read_mesh(path).write(tmp_path / "again.vtu")
    back = cm.read_mesh(tmp_path / "again.vtu")
    np.testing.assert_allclose(back.point_data["the height"], heights)
    np.testing.assert_allclose(back.cell_data["x"], middles(back))
    flow = back.point_data["flow_y"] if suffix == ".exo" else back.point_data["flow"][:, 1]
    np.testing.assert_allclose(flow, mesh.points[:, 1])


@pytest.mark.parametrize(("suffix", "options"), QUADRATIC, ids=str)
def test_regions_of_any_sizes_keep_their_triangles(tmp_path, suffix, options):
    parts = np.split(np.arange(64), np.cumsum([1, 9, 2, 8, 3, 7, 4, 6, 5, 10]))
    mesh = replace(plate(), regions={f"part{k}": part for k, part in enumerate(parts)})
    mesh.write(tmp_path / f"a{suffix}", **options)
    assert named_cells(cm.read_mesh(tmp_path / f"a{suffix}")) == named_cells(mesh)


@pytest.mark.parametrize("suffix", [".png", ".svg"])
def test_a_picture_is_drawn(tmp_path, suffix):
    assert plate().write(tmp_path / f"a{suffix}") == {}
    assert suffix[1:].encode() in (tmp_path / f"a{suffix}").read_bytes()[:400].lower()


def test_quality_is_written_for_each_triangle(tmp_path):
    plate().write(tmp_path / "a.vtu", quality=True)
    data = cm.read_mesh(tmp_path / "a.vtu").cell_data
    for name, value in {"shape": 3**0.5 / 2, "min_angle": 45, "max_angle": 90}.items():
        np.testing.assert_allclose(data[name], np.full(64, value))


@pytest.mark.parametrize(("suffix", "options"), MSH, ids=str)
def test_meshio_reads_our_gmsh_files_with_their_periodic_pairs(tmp_path, suffix, options):
    mesh, path = periodic_plate(), tmp_path / "a.msh"
    table = mesh.write(path, point_data={"ones": np.ones(45)}, **options)
    theirs = meshio.read(path, "gmsh")
    assert {name: entry[0] for name, entry in theirs.field_data.items()} == table
    [(_, entities, affine, pairs)] = theirs.gmsh_periodic
    assert entities == (table["right"], table["left"])
    moved = theirs.points[pairs[:, 1]] + affine.reshape(4, 4)[:3, 3]
    np.testing.assert_allclose(moved, theirs.points[pairs[:, 0]], atol=1e-14)
    np.testing.assert_equal(cm.read_mesh(path).periodic, mesh.periodic)


def test_a_rotation_is_written_as_one(tmp_path):
    mesh, node = grid(2, 2)
    boundaries = {"x": along(node[:, 0]), "y": along(node[0, ::-1])}
    periodic = {("x", "y"): np.column_stack([node[:, 0], node[0]])}
    [link] = replace(mesh, boundaries=boundaries, periodic=periodic).to_meshio().gmsh_periodic
    np.testing.assert_allclose(link[2][:8], [0, -1, 0, 0, 1, 0, 0, 0], atol=1e-15)


def test_numbers_depend_on_the_names_alone(tmp_path):
    mesh = plate()
    shuffled = replace(mesh, boundaries=dict(reversed(mesh.boundaries.items())))
    names = ["brass", "steel", "boundary", "joint", "left", "right", "slit", "pins", "probe"]
    expected = {name: k + 1 for k, name in enumerate(names)}
    assert mesh.write(tmp_path / "a.msh") == shuffled.write(tmp_path / "a.mesh") == expected


def test_given_numbers_are_kept_unless_the_format_would_confuse_them(tmp_path):
    mesh = replace(plate(), numbers={"left": 1, "steel": 1, "right": 40})
    assert mesh.write(tmp_path / "a.mesh").items() >= mesh.numbers.items()
    table = mesh.write(tmp_path / "a.msh")
    assert (table["left"], table["right"], len(set(table.values()))) == (1, 40, 9)


def test_a_name_that_stands_for_a_number_keeps_it(tmp_path):
    mesh = fluid("boundary_16", "line_3", "wall")
    table = mesh.write(tmp_path / "a.msh")
    assert table == {"domain": 1, "wall": 2, "line_3": 3, "boundary_16": 16}
    assert replace(mesh, numbers={"wall": 16}).write(tmp_path / "a.msh")["wall"] == 16


def test_masked_values_are_written_as_nan(tmp_path):
    fluid("a").write(tmp_path / "a.vtu", point_data={"u": np.ma.masked_equal([1, -99, 3, 4], -99)})
    np.testing.assert_equal(cm.read_mesh(tmp_path / "a.vtu").point_data, {"u": [1, np.nan, 3, 4]})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_lists_and_narrow_integers_make_a_mesh(tmp_path, suffix):
    mesh, node = grid(15, 15)  # The last point is 255, which most formats count as 256.
    edges = along(node[-1])
    narrow = {"boundaries": {"right": edges.astype(np.uint8)}}
    cm.Mesh(mesh.points.tolist(), mesh.triangles.astype(np.uint8), **narrow).write(
        tmp_path / f"a{suffix}"
    )
    back = cm.read_mesh(tmp_path / f"a{suffix}")
    np.testing.assert_equal((back.triangles, back.boundaries), (mesh.triangles, {"right": edges}))


@pytest.mark.parametrize("path", [None, b"a.msh", "a\0.msh", "x" * 300 + "/a.msh"])
def test_what_is_no_path_is_refused(path):
    for call in (plate().write, cm.read_mesh):
        with pytest.raises(cm.InputError):
            call(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_names_stay_text(tmp_path, suffix):
    names = [
        "mild steel",
        'a"b\\',
        "<&'>--->",
        "Zürich 湖",
        "$EndNodes",
        "*END, x=1",
        "1",
        "%20{}#",
    ]
    mesh = fluid(*names, "ENDDATA", "NMARK= 1", "MARKER_TAG= x")
    with warnings.catch_warnings(action="ignore"):
        mesh.write(tmp_path / f"a{suffix}")
    back = cm.read_mesh(tmp_path / f"a{suffix}")
    np.testing.assert_equal(back.boundaries, mesh.boundaries)


@pytest.mark.parametrize("suffix", [".vtu", ".vtk", ".xdmf", ".exo"])
def test_awkward_array_names_stay_text(tmp_path, suffix):
    name = 'σ "x" <&> %20'
    fluid("a").write(tmp_path / f"a{suffix}", point_data={name: range(4)}, cell_data={name: [1, 0]})
    back = cm.read_mesh(tmp_path / f"a{suffix}")
    assert (list(back.point_data[name]), list(back.cell_data[name])) == ([0, 1, 2, 3], [1, 0])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["a\n*END", "a\rb", "a\0", "a\u2028b", "", " ", 7])
def test_a_name_cannot_add_a_line(tmp_path, suffix, name):
    with pytest.raises(cm.InputError, match="printable text on one line"):
        fluid(name).write(tmp_path / f"a{suffix}")


def doubled(kind, name):
    mesh = plate()
    named = getattr(mesh, kind)
    return replace(mesh, **{kind: named | {"again": named[name][:1]}})


FAR = replace(plate(), points=plate().points / 1000 + 5e6)


@pytest.mark.parametrize(
    ("mesh", "suffix", "options", "reason"),
    [
        (fluid("a b", "a_b"), ".msh", {}, "would both be 'a_b'"),
        (fluid("top", "TOP"), ".inp", {}, "would both be 'TOP'"),
        (replace(plate(), named_points={"left": np.array([0])}), ".vtu", {}, "would both be"),
        (fluid("x" * 33), ".exo", {}, "too long"),
        (doubled("boundaries", "left"), ".msh", {}, r"edge at \(-3.14.* 'again' and 'left'"),
        (doubled("boundaries", "left"), ".xdmf", {}, "in both"),
        (doubled("regions", "steel"), ".vtu", {}, "triangle at .* in both"),
        (doubled("named_points", "pins"), ".mesh", {}, "point at .* in both"),
        (plate(2), ".mesh", {}, "order 2"),
        (plate(2), ".su2", {}, "order 2"),
        (FAR, ".bdf", {}, "10 digits"),
        (plate(), ".inp", {"quality": True}, "cannot hold data"),
        (plate(), ".inp", {"binary": True}, "always text"),
        (plate(), ".inp", {"plane": "axis"}, "'stress' or 'strain'"),
        (plate(), ".vtu", {"version": "4.1"}, "does not apply"),
        (plate(), ".vtu", {"cell_data": {"u": [1, 2]}}, "each of 64 triangles"),
        (plate(), ".vtu", {"cell_data": {"tag": np.ones(64)}}, "rename"),
        (plate(), ".vtu", {"point_data": {"u": np.ones(45) * 1j}}, "real numbers"),
        (plate(), ".msh", {"point_data": {"id": np.full(45, 2**60 + 1)}}, "too large"),
        (replace(plate(), regions={"none": np.zeros(0, int)}), ".msh", {}, "nothing in 'none'"),
        (replace(plate(), regions={"pins": []}), ".su2", {}, "nothing in 'pins'"),
        (replace(plate(), named_points={"p": np.array([45])}), ".msh", {}, "points 0 to 44"),
        (plate(), ".msh", {"point_data": {'a"b': np.ones(45)}}, "cannot be called"),
        (plate(), ".vtu", {"point_data": np.ones(45)}, "point_data takes names to arrays"),
        (plate(), ".vtu", {"cell_data": [1, 2]}, "cell_data takes names to arrays"),
        (plate(), ".vtu", {"binary": "no"}, "True or False"),
        *((replace(plate(), numbers={"left": n}), ".msh", {}, "whole") for n in (0, 2.5, "7")),
        (plate(), ".stl", {}, "use one of"),
    ],
)
def test_a_refusal_gives_its_reason_and_keeps_the_old_file(tmp_path, mesh, suffix, options, reason):
    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    with pytest.raises(cm.InputError, match=reason):
        mesh.write(path, **options)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("kind", "name", "suffixes"),
    [
        ("regions", "steel", [".inp"]),
        ("boundaries", "left", [".inp", ".vtu", ".exo", ".bdf"]),
        ("named_points", "pins", [".inp", ".vtu", ".msh"]),
    ],
)
def test_two_names_survive_where_a_format_has_sets(tmp_path, kind, name, suffixes):
    mesh = doubled(kind, name)
    for suffix in suffixes:
        mesh.write(tmp_path / f"a{suffix}")
        assert named_cells(cm.read_mesh(tmp_path / f"a{suffix}")) == named_cells(mesh)


@pytest.mark.parametrize(
    ("mesh", "suffix", "message"),
    [
        (fluid("mild steel"), ".msh", "'mild steel' as mild_steel"),
        (periodic_plate(), ".inp", "periodic pairs"),
        (replace(plate(), named_points={}), ".su2", "regions 'steel', 'brass'"),
        (replace(plate(), cell_data={"u": np.ones(64)}), ".mesh", "data arrays 'u'"),
    ],
)
def test_nothing_is_left_out_in_silence(tmp_path, mesh, suffix, message):
    with pytest.warns(cm.CvtmeshWarning, match=message):
        mesh.write(tmp_path / f"a{suffix}")


def test_triangles_without_a_region_get_one(tmp_path):
    mesh = replace(fluid("domain"), regions={"half": np.array([1])})
    mesh.write(tmp_path / "a.MSH")
    np.testing.assert_equal(
        cm.read_mesh(tmp_path / "a.MSH").regions, {"half": [1], "domain_2": [0]}
    )


@pytest.mark.parametrize(("plane", "element"), [(None, "CPS6"), ("strain", "CPE6")])
def test_the_plane_is_stated(tmp_path, plane, element):
    plate(2).write(tmp_path / "a.inp", plane=plane)
    text = (tmp_path / "a.inp").read_text()
    assert f"TYPE={element}\n" in text and f"plane {plane or 'stress'}" in text


def test_a_path_can_be_checked_before_meshing(tmp_path):
    for suffix in WRITABLE:
        check_writable(tmp_path / f"a{suffix}")
    with pytest.raises(cm.InputError, match="no folder"):
        check_writable(tmp_path / "absent" / "a.msh")
    with pytest.raises(cm.InputError, match="would both be"):
        check_writable(tmp_path / "a.inp", names=["a", "A"])


@pytest.mark.parametrize(("suffix", "options"), [*((s, {}) for s in SUFFIXES), MSH[2]], ids=str)
def test_hundreds_of_names_return(tmp_path, suffix, options):
    mesh = fluid(*(f"edge{k}" for k in range(300)))
    mesh = replace(mesh, regions={f"part{k}": np.array([k]) for k in range(600)})
    with warnings.catch_warnings(action="ignore"):
        mesh.write(tmp_path / f"a{suffix}", **options)
    back = cm.read_mesh(tmp_path / f"a{suffix}")
    np.testing.assert_equal(back.boundaries, mesh.boundaries)
    assert len(back.regions) == (1 if suffix == ".su2" else 600)


@settings(max_examples=50)
@given(arrays(float, st.tuples(st.integers(1, 4), st.integers(1, 3))))
def test_text_is_exact(values):
    rows = [row.split(b" ") for row in lines(np.arange(len(values)), values).splitlines()]
    assert [int(row[0]) for row in rows] == list(range(len(values)))
    np.testing.assert_array_equal([[*map(float, row[1:])] for row in rows], values)
