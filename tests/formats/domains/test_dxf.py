from itertools import pairwise
from math import pi

import numpy as np
import pytest
from drawings import about, areas, census, curve_points, read_quietly
from hypothesis import given, settings
from hypothesis import strategies as st

import cvtmesh as cm

ezdxf = pytest.importorskip("ezdxf")


def corners(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


class Sheet:
    def __init__(self, folder):
        self.path, self.document = folder / "part.dxf", ezdxf.new()
        self.space = self.document.modelspace()

    def box(self, *bounds, **attributes):
        self.space.add_lwpolyline(corners(*bounds), close=True, dxfattribs=attributes)

    def lines(self, *points, **attributes):
        for start, end in pairwise(points):
            self.space.add_line(start, end, dxfattribs=attributes)

    def read(self, **options):
        self.document.saveas(self.path)
        return read_quietly(self.path, **options)

    def read_with_warning(self, message):
        self.document.saveas(self.path)
        with pytest.warns(cm.CvtmeshWarning, match=message):
            return cm.read_domain(self.path)


@pytest.fixture
def sheet(tmp_path):
    return Sheet(tmp_path)


def test_nesting_makes_holes_and_islands(sheet):
    for radius in (4, 3, 2, 3):
        sheet.space.add_circle((5, 5), radius)
    sheet.space.add_text("PART 1")
    sheet.space.add_point((5, 5))
    sheet.space.add_linear_dim((0, -1), (1, 5), (9, 5)).render()
    domain = sheet.read()
    assert census(domain) == about(11 * pi, holes=1, parts=2)
    radii = np.hypot(*(curve_points(domain) - 5).T)
    assert radii == pytest.approx(radii.round(), abs=1e-12)


@pytest.mark.parametrize("bulge", [1, -0.2, 2])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("adder", ["add_lwpolyline", "add_polyline2d"])
def test_bulges(sheet, adder, side, bulge):
    points = [(0, 0, 0), (4, 0, 0), (4, 2, 0), (0, 2, bulge)]
    getattr(sheet.space, adder)(points, "xyb", close=True, dxfattribs={"extrusion": (0, 0, side)})
    sweep = 4 * np.arctan(bulge)
    domain = sheet.read()
    assert census(domain) == about(8 + (sweep - np.sin(sweep)) / 2 / np.sin(sweep / 2) ** 2)
    assert domain.geometry.bounds[1 + side] == 4 * side


def test_arcs_ellipses_and_splines_chain(sheet):
    sheet.space.add_arc((0, 0), 1, 270, 90, dxfattribs={"extrusion": (0, 0, -1)})
    sheet.space.add_ellipse((4, 0), (2, 0), 0.5, 1.5 * pi, 0.5 * pi)
    sheet.space.add_open_spline([(0, 1), (2, 4), (4, 1)], degree=2)
    sheet.space.add_spline([(0, -1), (1, -1), (3, -1), (4, -1)])
    assert census(sheet.read()) == about(8 + pi / 2 + pi + 4)


def test_a_rational_spline_is_a_true_circle(sheet):
    sheet.space.add_rational_spline([(1, 0), (1, 1), (0, 1)], [1, 0.5**0.5, 1], degree=2)
    sheet.lines((0, 1), (0, 0), (1, 0))
    assert np.hypot(*curve_points(sheet.read()).T) == pytest.approx(1, abs=1e-12)


def test_blocks_are_placed_stretched_and_repeated(sheet):
    sheet.document.blocks.new("hole", base_point=(1, 1)).add_circle((1, 1), 0.5)
    sheet.document.blocks.new("tilted").add_blockref("hole", (0, 0), {"xscale": 2, "rotation": 30})
    sheet.box(0, 0, 20, 10, layer="plate")
    sheet.space.add_blockref("tilted", (3, 3), {"yscale": -2, "layer": "bolts"}).grid(
        (2, 3), (4, 5)
    )
    domain = sheet.read()
    assert census(domain) == about(200 - 6 * pi, holes=6)
    assert list(domain.regions) == ["plate"]
    assert len(domain.named("bolts").geoms) == 6


def test_layers_name_boundaries_and_lines(sheet):
    sheet.lines((0, 2), (0, 0), layer="inlet")
    sheet.lines((0, 0), (9, 0), layer="walls")
    sheet.lines((0, 2), (9, 2), layer="walls")
    sheet.lines((9, 0), (9, 2), layer="outlet")
    sheet.lines((4, 0), (4, 1), layer="baffle")
    domain = sheet.read()
    lengths = {name: domain.named(name).length for name in domain.graph.boundary_names}
    assert lengths == {"inlet": 2, "walls": 18, "outlet": 2, "baffle": 1}
    assert list(domain.regions) == ["domain"]


def test_adjoining_outlines_are_regions(sheet):
    for x in range(3):
        for y in range(3):
            sheet.box(x, y, x + 1, y + 1, layer="core" if x == y == 1 else "shell")
    domain = sheet.read()
    assert census(domain) == about(9)
    assert set(domain.regions) == {"core", *(f"shell_{n}" for n in range(1, 9))}


def test_a_line_that_almost_reaches_a_circle_parts_it(sheet):
    for radius in (2, 1):
        sheet.space.add_circle((0, 0), radius)
    for angle in (0.3, 0.3 + pi):
        sheet.lines(*(np.array([np.cos(angle), np.sin(angle)]) * r for r in (1.0001, 1.9999)))
    domain = sheet.read()
    assert areas(domain) == {"region_1": 1.5 * pi, "region_2": 1.5 * pi}


def test_a_hole_may_touch_the_outline(sheet):
    sheet.box(0, 0, 8, 4)
    sheet.space.add_circle((4, 1), 1)
    assert sheet.read().geometry.area == pytest.approx(32 - pi, rel=1e-4)


def test_what_does_not_show_is_left_out_unless_asked_for(sheet):
    sheet.document.layers.add("frame").freeze()
    sheet.document.layers.add("axes", linetype="CENTER")
    sheet.box(-9, -9, 9, 9, layer="frame")
    sheet.box(0, 0, 4, 2, layer="part")
    sheet.lines((2, -1), (2, 3), layer="axes")
    sheet.box(1, 0.5, 1.5, 1, layer="part", linetype="HIDDEN")
    assert areas(sheet.read()) == {"part": 8}
    assert areas(sheet.read(layer="FRAME")) == {"frame": 324}


def test_strays(sheet):
    sheet.box(0, 0, 8, 4, layer="plate")
    sheet.space.add_circle((4, 2), 1, dxfattribs={"layer": "plate"})
    sheet.lines((-1, 2), (9, 2))
    sheet.lines((4, 0.5), (4, 3.5))
    sheet.lines((20, 20), (21, 20))
    sheet.lines((1, 1), (2, 1), layer="plate")
    domain = sheet.read_with_warning(r"embedded lines, such as at \(1, 1\).*left out")
    assert census(domain) == about(32 - pi, holes=1)
    assert (list(domain.regions), domain.named("plate_line").length) == (["plate"], 1)


def test_overshooting_lines_close_an_outline(sheet):
    for line in ((-1, 0), (5, 0)), ((-1, 2), (5, 2)), ((0, -1), (0, 3)), ((4, -1), (4, 3)):
        sheet.lines(*line)
    sheet.space.add_circle((2, 1), 0.5)
    assert census(sheet.read_with_warning("left out")) == about(8 - pi / 4, holes=1)


@settings(max_examples=25)
@given(
    st.integers(0, 999), st.sampled_from([1e-6, 1, 1e5]), st.sampled_from([0, 1e-12, 1e-6, 1e-4])
)
def test_gaps_twins_order_and_direction_do_not_matter(tmp_path_factory, seed, scale, gap):
    sheet, random = Sheet(tmp_path_factory.mktemp("loose")), np.random.default_rng(seed)

    def near(*points):
        return (np.array(points) + random.uniform(-gap, gap, (len(points), 2)) + 100) * scale

    def line(*ends):
        sheet.lines(*random.permutation(near(*ends)))

    def arc(x, start):
        sheet.space.add_arc(near((x, 0))[0], scale, start, start + 180)

    steps = [(line, (0, y), (9, y)) for y in (-1, 1)] + [(arc, 0, 90), (arc, 9, 270)]
    steps += [(line, (3, -0.5), (5, 0)), (line, (5, 0), (3, 0.5)), (line, (3, 0.5), (3, -0.5))]
    steps += [
        (lambda start: sheet.space.add_arc(near((7, 0))[0], scale / 2, start, start + 180), a)
        for a in (0, 180)
    ]
    steps += steps[:3] * (gap < 1e-5)
    for index in random.permutation(len(steps)):
        steps[index][0](*steps[index][1:])
    domain = sheet.read()
    assert census(domain) == about((17 + 0.75 * pi) * scale**2, holes=2)
    assert len(domain.graph.ends) == 9


@pytest.mark.parametrize("with_hole", [False, True])
def test_an_open_outline_is_refused_at_its_gap(sheet, with_hole):
    sheet.lines(*corners(0, 0, 8, 4), (0, 0.1))
    if with_hole:
        sheet.space.add_circle((4, 2), 1)
    with pytest.raises(cm.GeometryError, match=r"open at .* gap of 0\.1") as caught:
        sheet.read()
    assert caught.value.location == pytest.approx((0, 0), abs=0.11)


def test_an_outline_with_several_gaps_does_not_leave_its_hole_as_the_domain(sheet):
    sheet.lines((0, 0), (8, 0), (8, 3.9))
    sheet.lines((8, 4), (0, 4), (0, 0.1))
    sheet.space.add_circle((4, 2), 1)
    with pytest.raises(cm.GeometryError, match="open at"):
        sheet.read()


@pytest.mark.parametrize("centre", [(8, 2), (8, 2.3)])
def test_outlines_that_cross_are_refused(sheet, centre):
    sheet.box(0, 0, 8, 4)
    sheet.space.add_circle(centre, 1)
    with pytest.raises(cm.GeometryError, match=r"cross at \(8, "):
        sheet.read()


def test_blocks_cannot_run_away(sheet):
    sheet.document.blocks.new("b0").add_circle((0, 0), 1)
    for level in range(1, 30):
        block = sheet.document.blocks.new(f"b{level}")
        for x in (0, 1):
            block.add_blockref(f"b{level - 1}", (x, 0))
    sheet.space.add_blockref("b29", (0, 0))
    with pytest.raises(cm.InputError, match="more than 1,000,000"):
        sheet.read()
    sheet.document.blocks["b0"].add_blockref("b1", (0, 0))
    with pytest.raises(cm.InputError, match="contains itself"):
        sheet.read()


def test_binary_files_and_blanks_at_the_ends_of_lines(sheet):
    sheet.box(0, 0, 4, 2, layer="Stål")
    sheet.document.saveas(sheet.path)
    sheet.path.write_bytes(b" \r\n".join(sheet.path.read_bytes().splitlines()))
    assert areas(read_quietly(sheet.path)) == {"Stål": 8}
    sheet.document.saveas(sheet.path, fmt="bin")
    assert areas(read_quietly(sheet.path)) == {"Stål": 8}


def test_a_drawing_of_nothing_says_what_it_has(sheet):
    sheet.space.add_text("empty")
    with pytest.raises(cm.InputError, match="it has 'TEXT'"):
        sheet.read()


def test_a_drawing_in_degrees(sheet):
    pytest.importorskip("pyproj")
    sheet.box(0, 0, 0.02, 0.02)
    sheet.space.add_circle((0.01, 0.01), 0.005, dxfattribs={"layer": "pond"})
    domain = sheet.read(crs=4326)
    assert census(domain) == about((4 - pi / 4) * 1113.195 * 1105.743, holes=1)
    assert domain.named("pond").is_closed


def test_hatches_alone_are_regions(sheet):
    ring = sheet.space.add_hatch(dxfattribs={"layer": "steel"})
    rim = ring.paths.add_edge_path()
    rim.add_line((0, -4), (-4, 0))
    rim.add_line((-4, 0), (0, 4))
    rim.add_arc((0, 0), 4, -90, 90, ccw=False)
    ring.paths.add_polyline_path(corners(-1, -1, 1, 1))
    core = sheet.space.add_hatch(dxfattribs={"layer": "glass"})
    core.paths.add_polyline_path(corners(-1, -1, 1, 1), is_closed=False)
    expected = pytest.approx({"steel": 8 * pi + 12, "glass": 4}, rel=3e-4)
    assert areas(sheet.read()) == expected
    sheet.box(-9, -9, 9, 9, layer="frame")
    assert areas(sheet.read(layer=["steel", "glass"])) == expected


def test_a_hatch_off_the_outlined_material_is_reported(sheet):
    sheet.box(0, 0, 4, 4)
    sheet.space.add_hatch().paths.add_polyline_path(corners(0, 0, 4, 4))
    assert census(sheet.read()) == about(16)
    sheet.space.add_hatch().paths.add_polyline_path(corners(6, 0, 8, 2))
    assert census(sheet.read_with_warning(r"hatches .* \(7, 1\)")) == about(16)


@pytest.mark.parametrize(
    ("inner", "reference"),
    [
        ({"linetype": "BYBLOCK"}, {"linetype": "CENTER"}),
        ({"linetype": "ACAD_ISO04W100"}, {}),
        ({"layer": "bolts"}, {"layer": "old"}),
    ],
)
def test_guides_and_frozen_blocks_make_no_holes(sheet, inner, reference):
    sheet.box(0, 0, 8, 8)
    sheet.document.layers.add("old").freeze()
    sheet.document.blocks.new("bolt").add_circle((0, 0), 1, dxfattribs=inner)
    sheet.space.add_blockref("bolt", (4, 4), dxfattribs=reference)
    assert census(sheet.read()) == about(64)


def test_a_closed_spline_through_fit_points(sheet):
    turns = np.linspace(0, 2 * pi, 40, endpoint=False)
    sheet.space.add_spline(np.c_[np.cos(turns), np.sin(turns), 0 * turns]).closed = True
    assert census(sheet.read()) == about(pi)


def test_a_line_over_a_hatch_is_embedded(sheet):
    sheet.space.add_hatch().paths.add_polyline_path(corners(0, 0, 4, 4))
    sheet.lines((1, 1), (3, 1), layer="river")
    domain = sheet.read()
    assert census(domain) == about(16)
    assert domain.named("river").length == pytest.approx(2)


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"\r\n"])
def test_what_an_editor_puts_first_does_not_matter(tmp_path, start):
    document, path = ezdxf.new(), tmp_path / "a.dxf"
    document.modelspace().add_lwpolyline([(0, 0), (2, 0), (2, 1)], close=True)
    document.saveas(path)
    path.write_bytes(start + path.read_bytes())
    assert cm.read_domain(path).geometry.area == 1
