import pickle

import numpy as np
import pytest
import shapely
from graphs import assert_same, assert_sound, true_area
from shapely import box

import cvtmesh as cm

pytestmark = pytest.mark.filterwarnings("error")

PI = np.pi
DISC = cm.Circle((0, 0), 1)


def polar(radius, degrees):
    return radius * np.cos(np.radians(degrees)), radius * np.sin(np.radians(degrees))


def lens(distance):
    """The area that two unit discs share."""
    return 2 * np.arccos(distance / 2) - distance / 2 * np.sqrt(4 - distance**2)


QUARTER = cm.Spline.from_control_points([(1, 0), (1, 1), (0, 1)], 2, weights=[1, 0.5**0.5, 1])
AREAS = {
    "ellipse": (cm.Ellipse((3, 4), (2, 0.1), 30), 0.2 * PI),
    "union": (DISC | cm.Circle(polar(1.3, 11), 1), 2 * PI - lens(1.3)),
    "lens": (DISC & cm.Circle(polar(0.7, 200), 1), lens(0.7)),
    "lens within a step": (DISC & cm.Circle(polar(1.99999, 31), 1), lens(1.99999)),
    "polygon on the left": (box(0, 0, 2, 2) - DISC, 4 - PI / 4),
    "polygon and": (box(0, -2, 2, 2) & DISC, PI / 2),
    "polygon or": (box(0, 0, 2, 2) | DISC, 4 + 3 * PI / 4),
    "inscribed": (cm.Rectangle((1, 1), (-1, -1)) - DISC, 4 - PI),
    "put back": (DISC - box(0, 0, 2, 2) | cm.Circle((0, 0), 1), PI),
    "same circle, other samples": (DISC | cm.Ellipse((0, 0), (1, 1), 33.3), PI),
    "thin ring": (DISC - cm.Ellipse((0, 0), (0.9999, 0.9999), 1), PI * (1 - 0.9999**2)),
    "half disc": (cm.Outline([cm.Arc((1, 0), (0, 1), (-1, 0))]), PI / 2),
    "major arc": (cm.Outline([(0, 0), cm.Arc((1, 0), (-1, 0), (0, 1))]), 3 * PI / 4),
    "tiny segment": (
        cm.Outline([cm.Arc.about((0, 0), 1, 0, 1)]),
        (PI / 180 - np.sin(PI / 180)) / 2,
    ),
    "elliptic sector": (cm.Outline([(0, 0), cm.Arc.about((0, 0), (2, 1), 100, 10, 45)]), PI / 2),
    "nurbs": (cm.Outline([(0, 0), QUARTER]), PI / 4),
    "nurbs on a circle": (DISC - cm.Outline([(0, 0), QUARTER]), 3 * PI / 4),
    "parabola": (cm.Outline([cm.Spline([(-1, 0), (0, 1), (1, 0)])]), 4 / 3),
}


@pytest.mark.parametrize("name", AREAS)
def test_areas_are_those_of_the_true_curves(name):
    shape, area = AREAS[name]
    domain = pickle.loads(pickle.dumps(cm.Domain(shape)))
    assert_sound(domain)
    assert true_area(domain) == pytest.approx(area, rel=1e-7)
    assert shape.geometry.equals(domain.geometry)


def test_a_circle_has_vertices_at_its_axis_ends():
    graph = cm.Domain(cm.Circle((2, 3), 1)).graph
    assert graph.vertices.tolist() == [[1, 3], [2, 2], [2, 4], [3, 3]]


def test_crossings_are_on_the_true_curve_and_exactly_on_a_level_edge():
    vertices = cm.Domain(DISC & box(-2, 0.3, 2, 2)).graph.vertices
    assert vertices[[0, 2], 1].tolist() == [0.3, 0.3]
    assert np.hypot(*vertices.T) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("degrees", [0, 1, 2, 37.3, 44.001])
@pytest.mark.parametrize(("distance", "radius"), [(0.5, 0.5), (0.01, 0.99), (1.5, 0.5)])
def test_circles_that_touch_share_one_vertex(degrees, distance, radius):
    domain = cm.Domain({"big": DISC, "small": cm.Circle(polar(distance, degrees), radius)})
    assert_sound(domain)
    touching = np.flatnonzero(np.bincount(domain.graph.ends.ravel()) > 2)
    assert len(touching) == 1
    assert domain.graph.vertices[touching[0]] == pytest.approx(polar(1, degrees), abs=1e-4)


def test_a_circle_touches_a_slanted_edge():
    foot, along = np.array(polar(1, 25.7)), np.array(polar(3, 115.7))
    domain = cm.Domain(cm.Outline([foot - along, foot + along, -4 * foot]) - DISC)
    assert_sound(domain)
    assert np.abs(domain.graph.vertices - foot).max(1).min() < 1e-12


def test_regions_share_the_chains_of_a_curve():
    graph = cm.Domain({"plate": box(-2, -2, 0.5, 2) - DISC, "pin": cm.Circle((0, 0), 1)}).graph
    assert (graph.sides == (0, 1)).all(1).sum() == 4
    assert len(graph.stretches) == 6


def test_a_shape_names_the_part_of_its_outline_that_is_left():
    domain = cm.Domain(box(0, 0, 2, 2) - DISC, boundaries={"hole": DISC})
    assert domain.named("hole").length == pytest.approx(PI / 2, rel=1e-4)
    assert len(domain.graph.vertices) == 5


def test_a_flattened_copy_names_the_true_curve_and_not_its_neighbour():
    key = DISC | box(0, -0.3, 2, 0.3)
    hole = cm.Circle((0, 0), 0.999)
    flat = {"outer": key.geometry.exterior, "hole": shapely.Point(0, 0).buffer(0.999, quad_segs=8)}
    domain = cm.Domain(key - hole, boundaries=flat)
    assert_sound(domain)
    assert domain.graph.boundary_names == ("outer", "hole")
    assert domain.named("hole").length == pytest.approx(2 * PI * 0.999, rel=1e-4)
    assert len(domain.graph.ends) == len(cm.Domain(key - hole).graph.ends)


def test_a_line_across_a_shallow_notch_does_not_name_it():
    domain = cm.Domain(box(-2, 0.999, 2, 2) - DISC, boundaries={"flat": [(-2, 0.999), (2, 0.999)]})
    assert not (domain.graph.labels[list(domain.graph.stretches)] == 0).any()


@pytest.mark.parametrize(
    ("shape", "line"),
    [
        (cm.Ellipse((0, 0), (3.25, 2.75)) - DISC & box(0, 0, 4, 4), [(0, 1), (0, 2.75)]),
        (DISC & box(-2, 0, 2, 2), [(-1, 0), (1, 0)]),
        (cm.Outline([cm.Arc((0, 0), (1, 0.01), (2, 0))]), [(0, 0), (2, 0)]),
        (box(-2, 0, 2, 2) - DISC, [(-2, 0), (-1, 0), (1, 0), (2, 0)]),
        (box(0, -1, 3, 1) - DISC - cm.Circle((3, 0), 1), [(0, 1), (3, 1)]),
    ],
)
def test_a_straight_boundary_between_curves_names_none_of_them(shape, line):
    graph = cm.Domain(shape, boundaries={"straight": line}).graph
    assert (graph.labels[list(graph.stretches)] == 1).all()


def test_an_arc_names_part_of_a_circle():
    domain = cm.Domain(DISC, boundaries={"port": cm.Arc(polar(1, 11), polar(1, 20), polar(1, 41))})
    assert_sound(domain)
    assert domain.named("port").length == pytest.approx(PI / 6, rel=1e-4)
    assert len(domain.graph.vertices) == 5  # The axis end at 0° gives way to the one at 11°.


def test_a_reversed_outline_gives_the_same_graph():
    arc, through = [(2, 0), (2.6, 0.4), (2, 1)], [(2, 1), (1.5, 1.3), (1, 0.9), (0.5, 1.2), (0, 1)]
    bezier = [(0, 1), (-0.3, 0.8), (0.2, 0.4), (0, 0.1)]

    def pieces(way):
        spline = cm.Spline.from_control_points(bezier[::way])
        return [(0, 0), cm.Arc(*arc[::way]), cm.Spline(through[::way]), spline][::way]

    domain = cm.Domain(cm.Outline(pieces(1)))
    assert_same(domain, cm.Domain(cm.Outline(pieces(-1))))
    assert len(domain.graph.ends) == 5


def test_ends_that_agree_to_rounding_leave_no_edge():
    halves = [cm.Arc.about((0, 0), 1, 20, 200), cm.Arc(polar(1, 200 + 1e-9), (0, -1), polar(1, 20))]
    assert len(cm.Domain(cm.Outline(halves)).graph.ends) == 2


def test_a_closed_spline_is_one_smooth_chain_through_its_points():
    points = [polar(1 + 0.3 * np.cos(3 * np.radians(a)), a) for a in range(0, 361, 30)]
    domain = cm.Domain(cm.Spline(points))
    assert domain.graph.ends.tolist() == [[0, 0]]
    assert shapely.distance(domain.geometry.boundary, shapely.points(points)).max() < 1e-12
    steps = np.diff(domain.graph.stretches[0].points @ (1, 1j))
    assert np.abs(np.angle(steps / np.roll(steps, 1), deg=True)).max() < 2.1


def test_the_long_legs_of_a_spike_are_flattened_closely():
    spike = cm.Spline.from_control_points([(0, 0), (1, 200), (2, 0)])
    assert cm.Outline(spike).geometry.area == pytest.approx(400 / 3, rel=0.005)


def test_a_spline_is_split_at_its_kinks_only():
    control = [(0, 0), (0, 0), (1, 1), (2, 1), (3, 1), (4, 1), (4, 2), (5, 1), (6, 1), (6, -1)]
    spline = cm.Spline.from_control_points(control, knots=[0] * 4 + [1] * 3 + [2] * 3 + [3] * 4)
    domain = cm.Domain(cm.Outline([spline]))
    assert_sound(domain)
    assert domain.graph.vertices.tolist() == [[0, 0], [4, 2], [6, -1]]


def test_straight_arcs_and_splines_are_straight_edges():
    polyline = cm.Spline.from_control_points([(2, 0), (2, 1), (1, 2)], degree=1)
    outline = cm.Outline([cm.Arc((0, 0), (1, 0), (2, 0)), polyline, cm.Spline([(1, 2), (0, 0)])])
    assert_same(cm.Domain(outline), cm.Domain([(0, 0), (2, 0), (2, 1), (1, 2)]))


def test_many_holes_cut_one_by_one():
    plate = cm.Rectangle((0, 0), (1200, 1))
    for x in range(1200):
        plate -= box(x + 0.25, 0.25, x + 0.75, 0.75)
    assert cm.Domain(plate).geometry.area == 900


@pytest.mark.parametrize(
    "make",
    [
        lambda: cm.Circle((0, 0), 0),
        lambda: cm.Circle((0, 0), np.nan),
        lambda: cm.Circle((0, 0), "wide"),
        lambda: cm.Circle(0, 1),
        lambda: cm.Ellipse((0, 0), (1, -1)),
        lambda: cm.Rectangle((0, 0), (0, 1)),
        lambda: cm.Arc((0, 0), (2, 0), (1, 0)),
        lambda: cm.Arc((0, 0), (1, 1), (0, 0)),
        lambda: cm.Arc.about((0, 0), 1, 5, 5),
        lambda: cm.Spline([(0, 0), (0, 0)]),
        lambda: cm.Spline.from_control_points([(0, 0), (1, 1), (2, 0)], 2, knots=[0, 1]),
        lambda: cm.Spline.from_control_points([(0, 0), (1, 1), (2, 0)], weights=[1, 0, 1]),
        lambda: cm.Outline([]),
        lambda: DISC - 3,
        lambda: cm.Domain(DISC - DISC),
        lambda: cm.Domain(DISC & box(5, 5, 6, 6)),
        lambda: cm.Domain(DISC - cm.Outline([(0, 0), (1, 1), (1, 0), (0, 1)])),
    ],
)
def test_impossible_shapes_are_refused(make):
    with pytest.raises(cm.InputError):
        make()


@pytest.mark.parametrize("height", [0, 0.3, 0.5, np.sin(PI / 32) / 2, 0.99])
def test_a_flattened_circle_names_all_that_a_cut_leaves_of_the_true_one(height):
    cap = DISC & box(-2, height, 2, 2)
    domain = cm.Domain(cap, boundaries={"rim": shapely.Point(0, 0).buffer(1)})
    assert domain.named("rim").length == pytest.approx(2 * np.arccos(height), rel=1e-4)
    assert domain.named("boundary").length == pytest.approx(2 * np.sqrt(1 - height**2))


def test_a_circle_names_its_own_part_of_a_union_with_a_near_twin():
    domain = cm.Domain(DISC | cm.Circle((1e-3, 0), 1), boundaries={"rim": DISC})
    assert domain.named("rim").length == pytest.approx(PI, rel=1e-3)


def test_a_rectangle_names_its_own_part_of_a_near_twin():
    cutter = cm.Rectangle((0, 0), (1.004, 1))
    domain = cm.Domain(cutter & box(-1, -1, 1, 2), boundaries={"cut": cutter})
    assert domain.named("cut").length == 3
