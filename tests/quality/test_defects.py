import json
from collections import Counter

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens import grid, joined, lattice, quadratic, shaken

from cvtmesh import Mesh
from cvtmesh.quality.outline import Outline


def found(points, triangles, **names):
    report = Mesh(np.asarray(points, float), np.asarray(triangles), **names).quality()
    json.dumps(report.to_dict(), allow_nan=False)
    unfit = any(defect.kind != "unused_points" for defect in report.defects)
    assert str(report).startswith("UNFIT") == unfit == bool(report.failures())
    return {
        defect.kind: defect.indices.tolist() if defect.indices.size else defect.count
        for defect in report.defects
    }


def merged(points, triangles):
    points, number = np.unique(points, axis=0, return_inverse=True)
    return points, number[triangles]


@pytest.mark.parametrize("order", [lambda *mesh: mesh, quadratic])
def test_a_clockwise_mesh_is_only_clockwise(order):
    points, triangles = shaken()
    report = Mesh(*order(points, triangles[:, ::-1])).quality()
    assert report.clockwise and not report.defects and "clockwise" in str(report)
    np.testing.assert_allclose(
        report.scaled_jacobian, Mesh(points, triangles).quality().scaled_jacobian
    )


@pytest.mark.parametrize("step", [1, -1])
def test_a_triangle_listed_the_other_way_round(step):
    points, triangles = grid()
    triangles[11] = triangles[11, ::-1]
    assert found(points, triangles[:, ::step]) == {"inverted_triangles": [11]}


def test_a_point_pushed_through_an_edge():
    points, triangles = grid()
    points[12] += 0.2, -0.2
    assert list(found(points, triangles)) == ["inverted_triangles"]


def test_a_curved_edge_that_folds_its_element():
    points, triangles = quadratic(*grid(2, 2))
    points[triangles[0, 3]] += 0, 0.3
    assert found(points, triangles) == {"inverted_triangles": [0]}
    assert Mesh(points, triangles).quality().worst(1)[0].cause == "folded by a curved edge"


@pytest.mark.parametrize("offset", [0, 5e6])
def test_a_triangle_that_is_flat_but_for_rounding(offset):
    points = np.array([[0, 0], [3, 1], [1, 1 / 3], [1, 2], [2, -2]]) + offset
    assert found(points, [[0, 1, 2], [0, 2, 3], [2, 1, 3], [1, 0, 4]]) == {"flat_triangles": [0]}


def test_a_collapsed_edge():
    points, triangles = grid()
    points[13] = points[12]
    defects = found(points, triangles)
    assert len(defects["flat_triangles"]) >= 2 and defects["duplicate_points"] == [13]


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2, 0], [2, 1, 0]])
def test_a_repeated_triangle(order):
    points, triangles = grid()
    defects = found(points, np.vstack([triangles, triangles[10, order]]))
    assert defects["duplicate_triangles"] == [32] and len(defects["non_manifold_edges"]) == 3


def test_a_mesh_written_twice():
    points, triangles = grid()
    defects = found(points, np.vstack([triangles, triangles]))
    assert len(defects["duplicate_triangles"]) == 32 and len(defects["non_manifold_edges"]) == 40
    assert found(points[[0, 5, 6]], [[0, 1, 2], [0, 1, 2]]) == {"duplicate_triangles": [1]}


def test_spare_points():
    points, triangles = grid()
    defects = found(np.vstack([points, [9, 9], points[12]]), triangles)
    assert defects == {"unused_points": [25, 26], "duplicate_points": [26]}


@pytest.mark.parametrize("gap", [0, 1e-9, -1e-9])
def test_an_unmerged_seam(gap):
    seam = joined(grid(2, 2), grid(2, 2, origin=(1 + gap, 0)))
    assert found(*seam) == {"duplicate_points": [9, 10, 11]}


def test_a_crack_is_sound_if_its_faces_have_names():
    seam = joined(grid(2, 2), grid(2, 2, origin=(1, 0)))
    west, east = np.array([[6, 7], [7, 8]]), np.array([[11, 10], [10, 9]])
    assert not found(*seam, boundaries={"west": west, "east": east})
    assert "duplicate_points" in found(*seam, boundaries={"west": west})
    assert "duplicate_points" in found(*seam, boundaries={"west": west, "boundary": east})
    walls = {"walls": np.vstack([west, east])}
    assert "duplicate_points" in found(*seam, boundaries=walls)
    assert not found(*seam, boundaries={**walls, "west": west, "east": east})


@pytest.mark.parametrize("order", [lambda *mesh: mesh, quadratic])
@pytest.mark.parametrize("line", [[10, 11, 12, 13], [11, 12, 13], [10, 11, 12, 13, 14]])
def test_a_split_mesh_is_sound(order, line):
    points, triangles = order(*shaken(4))
    edges = np.c_[line[:-1], line[1:]]
    if triangles.shape[1] == 6:
        gaps = np.linalg.norm(points[edges].mean(axis=1)[:, None] - points, axis=2)
        edges = np.c_[edges, gaps.argmin(axis=1)]
    split = Mesh(points, triangles, boundaries={"crack": edges}).split("crack")
    assert len(split.points) > len(points) and not split.quality().defects
    spare = np.vstack([split.points, [9, 9]])
    assert list(found(spare, split.triangles, boundaries=split.boundaries)) == ["unused_points"]


def test_neighbours_that_do_not_share_a_midside_node():
    points, triangles = quadratic(*grid(1, 1))
    points = np.vstack([points, points[triangles[0, 5]]])
    triangles[0, 5] = 9
    assert found(points, triangles) == {"duplicate_points": [9]}


def test_a_fine_block_against_a_coarse_one():
    points, triangles = merged(*joined(grid(2, 2), grid(4, 4, origin=(1, 0))))
    defects = found(points, triangles)
    assert list(defects) == ["hanging_nodes"]
    assert points[defects["hanging_nodes"]].tolist() == [[1, 0.25], [1, 0.75]]


@pytest.mark.parametrize("rounding", [0, 1e-4, -1e-4])
def test_a_hanging_node_that_a_file_has_rounded(rounding):
    points = [[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 0.5 + rounding]]
    assert found(points, [[0, 1, 2], [0, 4, 3], [4, 2, 3]]) == {"hanging_nodes": [4]}


def test_three_triangles_on_an_edge():
    points = [[0, 0], [1, 0], [0.5, 1], [0.5, -1], [0.5, 2]]
    assert found(points, [[0, 1, 2], [1, 0, 3], [0, 1, 4]])["non_manifold_edges"] == [[0, 1]]


def test_two_triangles_on_one_side_of_an_edge():
    assert found([[0, 0], [1, 0], [0.5, 1], [0.5, 2]], [[0, 1, 2], [0, 1, 3]]) == {"overlaps": 1}


@settings(max_examples=60)
@given(st.integers(0, 2**32 - 1))
def test_pieces_overlap_when_shapely_says_so(seed):
    random = np.random.default_rng(seed)
    points, triangles = lattice(2)
    turn = np.exp(2j * np.pi * random.random()) * random.uniform(0.05, 0.5)
    small = (points @ [1, 1j] * turn).view(float).reshape(-1, 2) + random.uniform(-0.5, 2, 2)
    large_shape, small_shape = (shapely.multipoints(xy).convex_hull for xy in (points, small))
    defects = found(*joined((points, triangles), (small, triangles)))
    assert list(defects) == ["overlaps"] * large_shape.intersects(small_shape)


@settings(max_examples=60)
@given(st.integers(0, 2**32 - 1))
def test_holes_islands_and_pinches_are_sound(seed):
    random = np.random.default_rng(seed)
    points, triangles = shaken(7, seed) if seed % 2 else grid(7, 7)
    used, triangles = np.unique(triangles[random.random(98) < 0.6], return_inverse=True)
    assert not found(points[used], triangles.reshape(-1, 3))


@settings(max_examples=100)
@given(st.lists(st.lists(st.integers(0, 8), min_size=3, max_size=3), min_size=1, max_size=12))
def test_any_connectivity_is_counted_as_by_brute_force(triangles):
    defects = found(grid(2, 2)[0], triangles)
    uses = Counter(tuple(sorted((t[i], t[i - 1]))) for t in triangles for i in range(3))
    assert defects.get("non_manifold_edges", []) == sorted([*e] for e in uses if uses[e] > 2)
    distinct = {tuple(sorted(triangle)) for triangle in triangles}
    assert len(defects.get("duplicate_triangles", [])) == len(triangles) - len(distinct)
    assert defects.get("unused_points", []) == sorted(set(range(9)).difference(*triangles))


def test_an_unused_point_is_listed_but_fails_nothing():
    points, triangles = grid()
    report = Mesh(np.vstack([points, [9, 9]]), triangles).quality()
    assert report.verdict == "good" and "1 unused point" in str(report)
    assert not report.failures(min_angle=30)


def test_long_diagonal_edges_side_by_side():
    def blades(count, *more):
        blade = np.array([(0, 0), (0.005, 0), (10, 10)])
        points = np.vstack([*(blade + np.array([0.01 * i, 0]) for i in range(count)), *more])
        return Mesh(points, np.arange(len(points)).reshape(-1, 3)).quality()

    outline = Outline(blades(1000).topology, {})
    assert outline.tree.query(outline.boxes).shape[1] < 30 * len(outline.boxes)
    assert not blades(1000).defects
    (overlap,) = blades(50, [(1.001, 1), (1.002, 1), (1.003, 1.001)]).defects
    assert overlap.kind == "overlaps" and overlap.locations == pytest.approx(1, abs=0.01)
