import pickle

import numpy as np
import pytest

import cvtmesh as cm


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (10, 5e6)])
def test_a_linear_size_is_reproduced_inside_the_hull(scale, offset):
    rng = np.random.default_rng(0)
    given = np.vstack([[(0, 0), (1, 0), (1, 1), (0, 1)], rng.random((500, 2))])
    asked = np.vstack([given, rng.random((500, 2))])
    size_map = cm.SizeMap(given * scale + offset, 1 + given @ (2, 3))
    assert size_map(asked * scale + offset) == pytest.approx(1 + asked @ (2, 3), rel=1e-6)


def test_outside_the_hull_the_nearest_place_on_it_decides():
    size_map = pickle.loads(pickle.dumps(cm.SizeMap([(0, 0), (1, 0), (0, 1)], [1, 2, 3])))
    assert size_map([(-1, -1), (5, -1), (0.5, -9), (2, 2)]) == pytest.approx([1, 2, 1.5, 2.5])


def test_few_collinear_and_repeated_points():
    assert cm.SizeMap([(1, 1)], [2])([(0, 0), (1, 1)]) == pytest.approx([2, 2])
    line = cm.SizeMap([(0, 2), (0, 0), (0, 1), (0, 1)], [5, 1, 9, 2])
    assert line([(3, 0.5), (0, 1.5), (0, 9)]) == pytest.approx([1.5, 3.5, 5])


def test_the_bottom_of_a_dip_is_a_seed():
    size_map = cm.SizeMap([(0, 0), (1, 0), (1, 1), (0, 1), (0.4, 0.5)], [1, 1, 1, 1, 0.01])
    assert size_map.seeds.tolist() == [[0.4, 0.5]]


def two_sides_of_a_slit():
    points = np.array([(0, 0), (1, 0), (0, 1), (0, -0.01), (0, -1), (1, -0.01)])
    return cm.Mesh(points, np.array([(0, 1, 2), (3, 4, 5)]))


@pytest.mark.parametrize("sizes", [[1, 7], [1, 1, 1, 7, 7, 7]])
def test_sizes_on_a_mesh_stay_on_their_side_of_a_slit(sizes):
    size_map = cm.SizeMap.on_mesh(two_sides_of_a_slit(), sizes)
    assert size_map([(0.5, 0.1), (0.5, -0.001), (0.5, -0.009)]) == pytest.approx([1, 1, 7])


@pytest.mark.parametrize(
    ("points", "sizes", "message"),
    [
        (np.empty((0, 2)), [], "at least one"),
        ([(0, 0, 0)], [1], r"shape \(n, 2\)"),
        ([(0, 0), (1,)], [1, 1], r"\(n, 2\) array"),
        ([(0, 0), (np.nan, 1)], [1, 1], "point 1"),
        ([(0, 0), (3, 1)], [1, 0], r"at \(3, 1\)"),
        ([(0, 0), (3, 1)], [1], r"shape \(2,\)"),
    ],
)
def test_bad_values_are_refused(points, sizes, message):
    with pytest.raises(cm.InputError, match=message):
        cm.SizeMap(points, sizes)


def test_a_wrong_count_on_a_mesh_is_refused():
    with pytest.raises(cm.InputError, match="6 points or 2 triangles"):
        cm.SizeMap.on_mesh(two_sides_of_a_slit(), [1, 2, 3])
