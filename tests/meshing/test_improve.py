from dataclasses import replace

import jobs
import numpy as np
import oracles
import pytest
import shapely
from scipy.spatial import Delaunay
from shapely import LineString, Point, box
from specimens import grid, joined, quadratic

import cvtmesh as cm
from cvtmesh.sides import side_nodes


def rough(count=12, seed=0):
    """A jittered grid on the unit square, with two regions, a named side and a named point."""
    ticks = np.linspace(0, 1, count + 1)
    points = np.dstack(np.meshgrid(ticks, ticks)).reshape(-1, 2)
    jitter = np.random.default_rng(seed).uniform(-0.3, 0.3, points.shape) / count
    points += jitter * ~np.isin(points, [0, 0.5, 1])
    triangles = Delaunay(points).simplices.astype(np.int64)
    left = points[triangles].mean(1)[:, 0] < 0.5
    mesh = cm.Mesh(points, triangles, {"west": np.flatnonzero(left), "east": np.flatnonzero(~left)})
    rim = oracles.rim_of(mesh)
    low = (points[rim, 1] == 0).all(1)
    names = {"floor": rim[low], "boundary": rim[~low]}
    return replace(mesh, boundaries=names, named_points={"probe": np.array([3 * count + 6])})


def length_of(mesh, name):
    return shapely.length(shapely.linestrings(mesh.points[mesh.boundaries[name][:, :2]])).sum()


def test_a_rough_mesh_gets_better_and_keeps_its_names():
    old = rough()
    new = cm.improve(old)
    oracles.assert_conforming(new)
    assert oracles.shapes_of(new).mean() > 0.97
    assert oracles.angles_of(new).min() > 38
    assert len(new.triangles) == pytest.approx(len(old.triangles), rel=0.1)
    assert new.convergence.converged
    assert oracles.areas_of(new)[new.regions["west"]].sum() == pytest.approx(0.5)
    assert new.points[new.triangles[new.regions["west"]], 0].max() == 0.5
    assert (new.points[new.boundaries["floor"], 1] == 0).all()
    assert length_of(new, "floor") == pytest.approx(1)
    assert (new.points[new.named_points["probe"]] == old.points[old.named_points["probe"]]).all()


def test_overlapping_names_and_no_names():
    old = rough()
    both = replace(
        old,
        regions=old.regions | {"all": np.arange(len(old.triangles))},
        boundaries=old.boundaries | {"rim": oracles.rim_of(old)},
    )
    new = cm.improve(both)
    assert len(new.regions["all"]) == len(new.triangles)
    assert [length_of(new, name) for name in ("floor", "rim")] == pytest.approx([1, 4])
    bare = cm.improve(cm.Mesh(old.points, old.triangles[:, ::-1]))
    assert (bare.regions, bare.boundaries) == ({}, {})
    assert oracles.areas_of(bare).sum() == pytest.approx(1)


def test_a_frozen_boundary_keeps_its_edges():
    old = rough()
    new = cm.improve(old, freeze_boundary=True)
    for name in old.boundaries:
        before, after = (np.sort(m.points[m.boundaries[name]] @ (1, 1j), 0) for m in (old, new))
        assert np.array_equal(before, after)
    assert oracles.shapes_of(new).mean() > oracles.shapes_of(old).mean()


def test_frozen_connectivity_only_moves_points():
    old = rough()
    old = replace(old, point_data={"x": old.points[:, 0]})
    new = cm.improve(old, freeze_connectivity=True)
    assert np.array_equal(new.triangles, old.triangles)
    assert oracles.shapes_of(new).min() > oracles.shapes_of(old).min()
    assert new.point_data["x"] == pytest.approx(new.points[:, 0])


def test_data_is_carried_across():
    old = rough()
    x, y = old.points.T
    centres = old.points[old.triangles].mean(1)
    cells = {"layer": (centres[:, 1] > 0.5).astype(np.int32), "height": centres[:, 1]}
    old = replace(old, point_data={"flow": np.c_[2 * x - y, x], "wet": x > 0.5}, cell_data=cells)
    new = cm.improve(old)
    x, y = new.points.T
    assert new.point_data["flow"] == pytest.approx(np.c_[2 * x - y, x], abs=1e-6)
    assert new.point_data["wet"][x > 0.6].all()
    assert not new.point_data["wet"][x < 0.4].any()
    for mesh in (old, new):
        assert oracles.areas_of(mesh) @ mesh.cell_data["layer"] == pytest.approx(0.5)
    assert new.cell_data["height"] == pytest.approx(y[new.triangles].mean(1), abs=0.08)


@pytest.mark.filterwarnings("ignore::cvtmesh.CvtmeshWarning")
@pytest.mark.parametrize("seed", range(25))
def test_the_worst_triangle_never_gets_worse(seed):
    job = jobs.combined(seed)
    job.options["polish"] = seed % 2 == 0
    old = job.run()
    new = cm.improve(old)
    oracles.assert_conforming(new)
    oracles.assert_periodic(new)
    assert oracles.shapes_of(new).min() >= oracles.shapes_of(old).min() * (1 - 1e-6)
    for name in old.regions:
        before, after = (oracles.areas_of(m)[m.regions[name]].sum() for m in (old, new))
        assert after == pytest.approx(before, rel=1e-6)
    for name in old.boundaries:
        assert length_of(new, name) == pytest.approx(length_of(old, name), rel=1e-6)


def test_local_sizes_and_curved_edges_are_kept():
    hole = cm.Circle((0.5, 0.5), 0.2)
    domain = cm.Domain(box(0, 0, 2, 1) - hole, boundaries={"hole": hole})
    old = cm.generate(domain, 0.15, refine={Point(2, 1): 0.01}, order=2, polish=False)
    new = cm.improve(replace(old, domain=None, point_data={"xx": old.points[:, 0] ** 2}))
    assert np.hypot(*(new.points[new.boundaries["hole"]] - 0.5).T) == pytest.approx(0.2)
    near = [(np.hypot(*(m.points - (2, 1)).T) < 0.2).sum() for m in (old, new)]
    assert near[1] == pytest.approx(near[0], rel=0.2)
    far = new.points[:, 0] > 1
    assert new.point_data["xx"][far] == pytest.approx(new.points[far, 0] ** 2)


def test_a_crack_stays_open_with_matching_faces():
    domain = cm.Domain(box(0, 0, 1, 1), lines={"crack": LineString([(0, 0.5), (0.6, 0.5)])})
    new = cm.improve(cm.generate(domain, 0.08, polish=False).split("crack"))
    left, right = (new.points[new.boundaries[f"crack_{side}"]] for side in ("left", "right"))
    assert np.array_equal(left, right[:, ::-1])
    assert not new.quality().defects


def test_a_tangled_mesh_is_refused():
    old = rough()
    old.triangles[40] = old.triangles[40, ::-1]
    with pytest.raises(cm.CvtmeshError, match="inverted triangle"):
        cm.improve(old)


def test_a_square_grid_is_shaken_out_of_its_right_angles():
    points, triangles = grid(16, 16)
    old = cm.Mesh(points.astype(np.float32), triangles.astype(np.uint32))
    names = {"boundary": oracles.rim_of(cm.Mesh(points, triangles))}
    new = cm.improve(replace(old, regions={"all": np.arange(len(triangles))}, boundaries=names))
    oracles.assert_conforming(new)
    assert oracles.shapes_of(new).mean() > 0.975 and oracles.angles_of(new).min() >= 40
    assert new.sizes is None


def test_a_lone_free_point_goes_all_the_way():
    points = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0.2, 0.1)])
    old = cm.Mesh(points, np.array([(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)]))
    assert cm.improve(old, freeze_connectivity=True).points[4] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("frozen", ["freeze_boundary", "freeze_connectivity"])
def test_a_sharp_corner_excuses_no_loss_elsewhere(frozen):
    triangle = pytest.importorskip("triangle")
    wedge = {"vertices": [(0, 0), (1, 0), (1, 0.05)], "segments": [(0, 1), (1, 2), (2, 0)]}
    made = triangle.triangulate(wedge, "pq30a.0005")
    old = cm.Mesh(made["vertices"], made["triangles"])
    before, after = old.quality(), cm.improve(old, **{frozen: True}).quality()
    assert after.shape.mean() > before.shape.mean()
    assert after.shape[~after.forced].min() >= before.shape[~before.forced].min() * (1 - 1e-9)


@pytest.mark.parametrize("table", [lambda v: v, lambda v: np.c_[v, 0 * v], lambda v: v.astype(str)])
def test_materials_in_cell_data_keep_their_borders(table):
    old = rough()
    moduli = np.where(old.points[old.triangles].mean(1)[:, 1] > 0.5, 2.1e11, 0.7e11)
    new = cm.improve(cm.Mesh(old.points, old.triangles, cell_data={"E": table(moduli)}))
    carried = new.cell_data["E"].reshape(len(new.triangles), -1)[:, 0].astype(float)
    assert oracles.areas_of(new) @ carried == pytest.approx(oracles.areas_of(old) @ moduli)


def test_data_of_the_boundary_stays_on_the_boundary():
    old = rough()
    rim = np.isin(old.points, [0, 1]).any(1)
    data = {"marker": rim.astype(int), "load": np.where(rim, old.points.sum(1), np.nan)}
    new = cm.improve(cm.Mesh(old.points, old.triangles, point_data=data))
    rim = np.isin(new.points, [0, 1]).any(1)
    assert np.array_equal(new.point_data["marker"], rim)
    assert new.point_data["load"][rim] == pytest.approx(new.points[rim].sum(1))


def test_order_two_with_spare_points_at_a_map_offset():
    hole = cm.Circle((5e5 + 1, 5e6 + 1), 0.4)
    made = cm.generate(box(5e5, 5e6, 5e5 + 3, 5e6 + 2) - hole, 0.25, order=2, polish=False)
    points = np.vstack([made.points, (5e5 + 1, 5e6 + 1), (5e5, 5e6 - 1)])
    named = {"centre": np.array([len(made.points)]), "probe": made.triangles[70, 4:5]}
    old = cm.Mesh(points, made.triangles, named_points=named, point_data={"y": points[:, 1]})
    new = cm.improve(old)
    assert new.convergence.converged
    assert new.point_data["y"] == pytest.approx(new.points[:, 1], abs=1e-7, rel=0)
    for name, nodes in named.items():
        assert np.array_equal(new.points[new.named_points[name]], points[nodes])
    (unused,) = new.quality().defects
    assert np.array_equal(unused.indices, new.named_points["centre"])


def test_quarter_points_stay_at_the_quarter():
    old = rough()
    points, triangles = quadratic(old.points, old.triangles)
    tip = old.named_points["probe"][0]
    spokes = side_nodes(triangles, np.flatnonzero(triangles[:, :3] == tip))
    points[spokes[:, 2]] = 0.74 * points[tip] + 0.26 * points[spokes[:, 1]]
    new = cm.improve(cm.Mesh(points, triangles))
    assert np.isin(points[spokes] @ (1, 1j), new.points @ (1, 1j)).all()
    assert not new.quality().defects


@pytest.mark.parametrize("gap", [0, 1e-10])
def test_the_faces_of_an_unnamed_crack_still_match(gap):
    old = cm.Mesh(*joined(grid(12, 3), grid(2, 3, origin=(1 + gap, 0))))
    new = cm.improve(old)
    assert np.count_nonzero(abs(new.points[:, 0] - 1) < 1e-9) == 8
    assert [defect.kind for defect in new.quality().defects] == ["duplicate_points"]


def test_bad_arguments_are_refused():
    with pytest.raises(cm.InputError, match="seed"):
        cm.improve(rough(), seed=None)
    with pytest.raises(cm.InputError, match="'u' across"):
        cm.improve(replace(rough(), point_data={"u": np.zeros(3)}))
    with pytest.raises(cm.InputError, match="neither numbers nor text"):
        cm.improve(replace(rough(), cell_data={"u": [None] * 288}))
    with pytest.raises(cm.InputError, match="'probe' must refer to points 0 to"):
        cm.improve(replace(rough(), named_points={"probe": np.array([999])}))
