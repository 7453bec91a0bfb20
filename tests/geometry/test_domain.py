import pickle

import numpy as np
import pytest
import shapely
from graphs import assert_same, assert_sound, moved
from shapely import LineString, Point, Polygon, box

import cvtmesh as cm

pytestmark = pytest.mark.filterwarnings("error")

ELL = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0.1, 2), (0, 2)]
SQUARE = box(0, 0, 1, 1)


class Feature:
    @property
    def __geo_interface__(self):
        return {"type": "Feature", "properties": {}, "geometry": Polygon(ELL).__geo_interface__}


@pytest.mark.parametrize(
    "source",
    [
        ELL[::-1],
        ELL[3:] + ELL[:4],
        np.repeat(ELL, 2, axis=0),
        [(x, y, x + y) for x, y in ELL],
        shapely.force_3d(Polygon(ELL[::-1]), 7),
        shapely.MultiPolygon([Polygon(ELL)]),
        shapely.GeometryCollection([Polygon(ELL), Point(9, 9)]),
        shapely.LinearRing(ELL),
        [Point(xy) for xy in ELL],
        [Polygon(ELL)],
        Polygon(ELL).__geo_interface__,
        Feature(),
        cm.Outline(ELL[::-1]),
        np.array(ELL) * -1.0 * -1.0 * np.where(np.array(ELL) == 0, -1, 1),
    ],
)
def test_every_spelling_gives_one_graph(source):
    assert_same(cm.Domain(source), cm.Domain(ELL))


def test_given_vertices_return_bit_for_bit_and_collinear_ones_too():
    given = shapely.get_coordinates(moved(Polygon(ELL), 17, 0.3, 1e7))
    assert np.array_equal(cm.Domain(given).graph.vertices, np.unique(given, axis=0))


def test_an_island_in_a_hole_and_a_separate_part():
    land = shapely.MultiPolygon(
        [box(0, 0, 9, 9) - box(2, 2, 7, 7), box(4, 4, 5, 5), box(10, 0, 11, 1)]
    )
    domain = cm.Domain(land)
    assert_sound(domain)
    assert domain.geometry.equals(land)
    assert domain.graph.boundary_names == ("boundary",)


@pytest.mark.parametrize("order", ["abc", "cba", "bac"])
def test_inner_regions_carve_in_any_order(order):
    nested = {"a": box(0, 0, 9, 9), "b": box(0, 1, 5, 5), "c": box(2, 2, 3, 3)}
    domain = cm.Domain({name: nested[name] for name in order})
    assert_sound(domain)
    assert {name: x.area for name, x in domain.regions.items()} == {"a": 61, "b": 19, "c": 1}


def test_a_boundary_may_cover_part_of_an_edge_and_run_past_the_domain():
    part = LineString([(0.25, 0), (0.4, 0), (0.5, 0)])
    domain = cm.Domain(SQUARE, boundaries={"part": part, "top": [(-5, 1), (5, 1)]})
    assert_sound(domain)
    assert domain.named("part").equals(part)
    assert domain.named("top").length == 1
    assert domain.named("boundary").length == 2.75
    assert len(domain.graph.vertices) == 6


def test_a_boundary_typed_to_seven_digits_moves_onto_the_outline():
    shell = Polygon([(0, 0), (3, 1), (3, 3), (0, 3)])
    domain = cm.Domain(shell, boundaries={"ramp": [(1, 0.3333333), (2, 0.6666667)]})
    assert domain.named("ramp").length == pytest.approx(10**0.5 / 3, rel=1e-6)
    assert domain.geometry.area == pytest.approx(shell.area, rel=1e-14)


def test_names_that_stop_just_short_of_a_corner_reach_it():
    domain = cm.Domain(
        box(0, 0, 1 / 3, 1 / 3),
        boundaries={"base": [(0, 0), (0.3333333, 0)]},
        lines={"top": [(0, 0.3333333), (1 / 3, 0.3333333)]},
    )
    assert len(domain.graph.vertices) == 4
    assert domain.named("base").length == domain.named("top").length == 1 / 3


def test_an_interface_takes_a_name_and_has_the_earlier_region_on_its_left():
    core = cm.Circle((0.5, 0.5), 0.2)
    graph = cm.Domain({"core": core, "plate": SQUARE}, boundaries={"bond": core}).graph
    assert graph.sides[graph.labels == 0].tolist() == [[0, 1]] * 4


def test_a_predicate_sees_the_given_outline_once_and_the_domain_pickles():
    seen = []
    domain = cm.Domain(
        {"a": SQUARE, "b": box(1, 0, 2, 1)},
        boundaries={"low": lambda xy: seen.append(xy) or xy[:, 1] < 0.1},
        points={"load": (0.3, 0)},
    )
    more = pickle.loads(pickle.dumps(domain)).with_names(lines={"cut": [(0.5, 0), (0.5, 1)]})
    assert [len(xy) for xy in seen] == [6]
    assert more.named("low").length == 2
    assert more.named("load") == Point(0.3, 0)
    assert "cut" not in domain.graph.boundary_names


def test_lines_may_cross_dangle_touch_and_follow_the_outline():
    lines = {
        "across": LineString([(0, 0.5), (2, 0.5)]),
        "dangling": np.array([(0.5, 0.2), (0.5, 0.9)]),
        "along": [(0.2, 0.2), (0.2, 0), (0.7, 0)],
        "several": [cm.Arc((1.2, 0.3), (1.5, 0.8), (1.8, 0.3)), [(1.1, 0.1), (1.2, 0.1)]],
    }
    domain = cm.Domain({"a": SQUARE, "b": box(1, 0, 2, 1)}, lines=lines)
    assert_sound(domain)
    assert [domain.named(name).length for name in list(lines)[:3]] == pytest.approx([2, 0.7, 0.7])
    graph = domain.graph
    assert {tuple(sides) for sides in graph.sides[graph.labels == 0].tolist()} == {(0, 0), (1, 1)}
    assert [0.5, 0.5] in graph.vertices.tolist()


@pytest.mark.parametrize("miss", [1e-16, -1e-16, 1e-12, 1e-7, -1e-7])
def test_lines_and_points_that_miss_the_outline_by_rounding_meet_it(miss):
    domain = cm.Domain(
        SQUARE,
        lines={"to": [(0.5, 0.5), (1 + miss, 0.5)], "along": [(0.2, miss), (0.6, -miss)]},
        points={"on": (0.3, 1 + miss), "corner": (miss, -miss)},
    )
    assert_sound(domain)
    assert len(domain.graph.vertices) == 9
    assert domain.geometry.area == pytest.approx(1, abs=1e-11)


def test_a_tributary_that_stops_short_by_rounding_joins_its_river():
    rivers = [[(0, 0), (0.9, 0.3)], [(0.5, 0.9), (0.5, 0.1666667)]]
    assert cm.Domain(SQUARE, lines={"rivers": rivers}).graph.labels.tolist().count(0) == 3


def test_points_keep_their_order():
    wells = [(0.9, 0.1), (0, 0), (0.5, 1), (0.1, 0.2)]
    graph = cm.Domain(SQUARE, points={"wells": wells}).graph
    assert np.array_equal(graph.vertices[graph.named_points["wells"]], wells)


def test_what_is_only_carried_survives_new_names():
    domain = cm.Domain(SQUARE, crs="EPSG:32618", sizes={"domain": 2}).with_names(
        points={"p": (0, 0)}
    )
    assert (domain.crs, domain.sizes) == ("EPSG:32618", {"domain": 2})
    with pytest.raises(cm.InputError, match="'q'; its names are 'domain', 'boundary', 'p'"):
        domain.named("q")


@pytest.mark.parametrize(
    ("names", "message", "location"),
    [
        ({"boundaries": {"x": [(0, 2), (1, 2)]}}, "'x' matches no edge", (0, 2)),
        ({"boundaries": {"x": [(0, 0), (1, 1)]}}, "'x' matches no edge", (0, 0)),
        ({"boundaries": {"x": lambda xy: xy[:, 0] > 5}}, "'x' matches no edge", None),
        ({"boundaries": {"x": SQUARE, "y": [(0, 0), (1, 0)]}}, "both 'x' and 'y'", (0.5, 0)),
        ({"lines": {"x": [(0.5, 0.5), (1.5, 0.5)]}}, "'x' is outside", (1.5, 0.5)),
        ({"lines": {"x": [(0.5, 0.5), (0.5, 0.5)]}}, "no length", (0.5, 0.5)),
        ({"lines": {"x": [(0.5, 0.5), (np.nan, 0.5)]}}, "finite", (0.5, 0.5)),
        ({"points": {"w": (0.5, 0.5), "x": (1.01, 0.5)}}, "'x' at .* outside", (1.01, 0.5)),
    ],
)
def test_names_that_do_not_fit_are_refused_with_the_place(names, message, location):
    with pytest.raises(cm.GeometryError, match=message) as refusal:
        cm.Domain(SQUARE, **names)
    assert refusal.value.location == location


@pytest.mark.parametrize(
    ("regions", "names"),
    [
        (SQUARE, {"points": {"domain": (0, 0)}}),
        (SQUARE, {"points": {"boundary": (0, 0)}}),
        (SQUARE, {"points": {"p": SQUARE}}),
        (SQUARE, {"points": {"p": []}}),
        (SQUARE, {"lines": {"x": Point(0, 0)}}),
        (SQUARE, {"lines": {"x": "left"}}),
        (SQUARE, {"lines": [LineString([(0, 0), (1, 1)])]}),
        (SQUARE, {"boundaries": {"x": None}}),
        (SQUARE, {"boundaries": {"x": lambda xy: xy}}),
        (SQUARE, {"boundaries": {"x": lambda x, y: x < 0}}),
        (SQUARE, {"periodic": ("left", "right")}),
        (SQUARE, {"periodic": [("left", "right")]}),
        (SQUARE, {"periodic": True}),
        ({1: SQUARE}, {}),
        ({}, {}),
        ([], {}),
        (None, {}),
        ("plate.dxf", {}),
        (np.zeros((4, 5)), {}),
        ([(0, 0), (1,), (1, 1)], {}),
        ({"type": "Polygon"}, {}),
        (LineString(ELL), {}),
        (shapely.MultiPolygon(), {}),
    ],
)
def test_bad_arguments_get_an_input_error(regions, names):
    with pytest.raises(cm.InputError):
        cm.Domain(regions, **names)


def test_a_mistyped_part_of_a_boundary_is_refused():
    with pytest.raises(cm.GeometryError, match="'wall' runs beside") as caught:
        cm.Domain(SQUARE, boundaries={"wall": [(0, 0), (1, 0), (1.001, 1)]})
    assert caught.value.location == pytest.approx((1.0005, 0.5))
    bolts = [cm.Circle((1, 1), 0.3), cm.Circle((3, 1), 0.3)]
    with pytest.raises(cm.GeometryError, match="'bolts' runs beside"):
        cm.Domain(
            cm.Rectangle((0, 0), (4, 2)) - bolts,
            boundaries={"bolts": [bolts[0], cm.Circle((3, 1), 0.31)]},
        )


@pytest.mark.parametrize("overhang", [0.005, 0.02, 0.1, 5])
def test_a_boundary_may_overhang_a_fillet(overhang):
    nose = cm.Circle((1, 0.5), 0.5)
    names = {"base": [(-overhang, 0), (1 + overhang, 0)]}
    assert cm.Domain(nose | SQUARE, boundaries=names).named("base").length == pytest.approx(1)
    arc = cm.Domain(nose | SQUARE, boundaries={"nose": nose}).named("nose")
    assert arc.length == pytest.approx(np.pi / 2, rel=1e-3)


def test_a_line_runs_through_points_and_arcs_in_order():
    bend = cm.Arc.about((0.5, 0.5), 0.2, -90, 90)
    domain = cm.Domain(SQUARE, lines={"pipe": [(0, 0.3), bend, (0, 0.7)]})
    assert domain.named("pipe").length == pytest.approx(1 + 0.2 * np.pi, rel=1e-3)


def test_any_collection_of_areas_is_their_union():
    parts = {"a": SQUARE, "b": box(0.5, 0, 2, 1)}
    for source in (
        iter(parts.values()),
        parts.values(),
        [*map(shapely.geometry.mapping, parts.values())],
    ):
        assert cm.Domain(source).geometry.area == 2
    assert cm.Domain(cm.Rectangle((0, 0), (1, 1)) - []).geometry.area == 1


def test_deeply_nested_regions_each_keep_a_ring():
    domain = cm.Domain({str(r): box(-r, -r, r, r) for r in range(1, 301)})
    assert [ring.area for ring in domain.regions.values()] == [8 * r - 4 for r in range(1, 301)]


@pytest.mark.parametrize(
    "call",
    [
        lambda: cm.Domain(SQUARE, sizes=3),
        lambda: cm.Domain(SQUARE, periodic=[(np.zeros(2), np.ones(2))]),
        lambda: cm.Domain(SQUARE).named([]),
        lambda: cm.Shape.union_all(3),
        lambda: cm.Circle((0, 0), (1, 2)),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused(call):
    with pytest.raises(cm.CvtmeshError):
        call()
