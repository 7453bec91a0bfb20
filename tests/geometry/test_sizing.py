import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

import cvtmesh as cm
from cvtmesh.geometry.sizing import wanted_size

POINTS = np.random.default_rng(0).random((400, 2))


@pytest.fixture(scope="module")
def square():
    return cm.Domain(box(0, 0, 1, 1), boundaries={"left": LineString([(0, 0), (0, 1)])})


def test_a_number_alone_does_not_vary(square):
    wanted = wanted_size(square, np.float32(0.5), {"left": 0.7}, 0.25)
    assert (wanted.ceiling, wanted.varies, wanted.seeds.shape) == (0.5, False, (0, 2))
    assert (wanted(POINTS) == 0.5).all()
    assert wanted_size(square, None, None, 0.25).ceiling == np.inf


def test_a_name_refines_beside_a_function(square):
    wanted = wanted_size(square, lambda xy: 0.05 + xy[:, 1], {"left": 0.01}, 0.2)
    expected = np.minimum(0.05 + POINTS[:, 1], 0.01 + 0.2 * POINTS[:, 0])
    assert wanted(POINTS) == pytest.approx(expected)
    assert sorted(wanted.seeds.tolist()) == [[0, 0], [0, 1]]


def test_our_shapes_are_zones(square):
    wanted = wanted_size(square, 1, {cm.Circle((0.5, 0.5), 0.2): 0.01}, 0.5)
    outside = np.maximum(np.hypot(*(POINTS - 0.5).T) - 0.2, 0)
    assert wanted(POINTS) == pytest.approx(0.01 + 0.5 * outside, abs=1e-4)


@pytest.mark.parametrize("count", [1, 2, 3, 50])
def test_overlapping_zones_of_every_kind_agree_with_shapely(square, count):
    rng = np.random.default_rng(count)
    refine = {}
    for i in range(count):
        centre, path = Point(rng.random(2)), LineString(rng.random((3, 2)))
        washer = centre.buffer(0.2) - centre.buffer(0.1)
        nested = shapely.GeometryCollection([shapely.multipoints(rng.random((2, 2))), washer])
        refine[[centre, nested, path, washer][i % 4]] = rng.uniform(0.001, 0.05)
    each = [h + 0.3 * zone.distance(shapely.points(POINTS)) for zone, h in refine.items()]
    expected = np.minimum(np.min(each, axis=0), 0.1)
    assert wanted_size(square, 0.1, refine, 0.3)(POINTS) == pytest.approx(expected)


def test_a_zone_just_outside_still_counts(square):
    assert wanted_size(square, 1, {Point(-1, 0): 0.1}, 0.25)(np.zeros((1, 2))) == pytest.approx(
        0.35
    )


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf, True, np.True_, "0.1", [0.1], 1j])
def test_bad_numbers_are_refused_by_name(square, bad):
    for arguments, name in [
        ((bad, None, 0.25), "size must"),
        ((1, None, bad), "growth must"),
        ((1, {"left": bad}, 0.25), "size at 'left' must"),
    ]:
        with pytest.raises(cm.InputError, match=name):
            wanted_size(square, *arguments)


@pytest.mark.parametrize(
    ("refine", "message"),
    [
        ({"lfet": 0.1}, "lfet"),
        ({Point(50, 50): 0.1}, r"POINT \(50 50\).* outside the domain"),
        ({Point(): 0.1}, "empty"),
        ({(0.5, 0.5): 0.1}, "shapely.Point"),
        (["left"], "must be a dict"),
    ],
)
def test_refinements_that_match_nothing_are_refused(square, refine, message):
    with pytest.raises(cm.InputError, match=message):
        wanted_size(square, 1, refine, 0.25)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: x + y, "raised TypeError"),
        (lambda xy: 1 / 0, "raised ZeroDivisionError"),
        (lambda xy: xy, r"not \(2, 2\)"),
        (lambda xy: np.linalg.norm(xy), r"not \(\)"),
        (lambda xy: None, "real numbers"),
        (lambda xy: xy[:, 0] > 0, "real numbers"),
        (lambda xy: 1 - xy[:, 0], r"at \(1, 0.5\) the value is 0"),
        (lambda xy: np.where(xy[:, 0] > 0, np.nan, 1), r"at \(1, 0.5\) the value is nan"),
        (lambda xy: np.ma.masked_array([1, 1], [False, True]), r"at \(1, 0.5\)"),
    ],
)
def test_a_faulty_function_is_reported(square, function, message):
    with pytest.raises(cm.InputError, match=message):
        wanted_size(square, function, None, 0.25)(np.array([(0, 0), (1, 0.5)]))
