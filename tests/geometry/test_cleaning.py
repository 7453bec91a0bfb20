import numpy as np
import pytest
import shapely
from graphs import assert_same, assert_sound, dirty_domain, dirty_jobs, jostled, quietly, tiled
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon, box

import cvtmesh as cm

pytestmark = pytest.mark.filterwarnings("error")

SQUARE = box(0, 0, 1, 1)
FRAMES = [{"angle": 37}, {"scale": 1e-9}, {"scale": 1e9}, {"angle": 211, "offset": 1e7}]


def mended(regions, message, **names):
    with pytest.warns(cm.CvtmeshWarning, match=message) as warned:
        domain = cm.Domain(regions, **names)
    assert len(warned) == 1
    assert_sound(domain)
    return domain


@pytest.mark.parametrize("job", dirty_jobs())
def test_harmless_dirt_is_silent_and_the_same_in_any_frame(job):
    def counts(domain):
        assert_sound(domain)
        return len(domain.graph.vertices), len(domain.graph.ends), (domain.graph.sides < 0).sum()

    assert len({counts(dirty_domain(job, **frame)) for frame in [{}, *FRAMES]}) == 1


@pytest.mark.parametrize(
    ("job", "vertices", "chains"),
    [
        ("touching hole 1", 7, 8),
        ("boxes", 8, 9),
        ("circle", 40, 40),
        ("utm", 5, 5),
        ("millimetre", 5, 5),
    ],
)
def test_rounding_is_welded_and_short_edges_are_kept(job, vertices, chains):
    graph = dirty_domain(job).graph
    assert (len(graph.vertices), len(graph.ends)) == (vertices, chains)


def test_four_bars_imply_a_hole():
    assert dirty_domain("frame").geometry.equals(box(0, 0, 3, 3) - box(1, 1, 2, 2))


@pytest.mark.parametrize("miss", [1e-8, -1e-8, 1e-6, -1e-6, 5e-5, -5e-5])
@pytest.mark.parametrize(("low", "high", "vertices"), [(0, 1, 6), (0.2, 0.7, 8)])
def test_a_slight_gap_or_overlap_goes_the_earlier_regions_way(miss, low, high, vertices):
    domain = mended({"a": SQUARE, "b": box(1 + miss, low, 2, high)}, r"sliver.* at \(1")
    assert domain.regions["a"].equals(SQUARE)
    assert domain.geometry.geom_type == "Polygon"
    assert len(domain.graph.vertices) == vertices


def test_corners_that_miss_along_their_border_become_one_but_a_drawn_edge_stays():
    assert len(mended({"a": SQUARE, "b": box(1, 1e-7, 2, 1)}, "sliver").graph.vertices) == 6
    drawn = [(0, 0), (1, 0), (1, 1e-7), (1, 1), (0, 1)]
    assert len(cm.Domain({"b": box(1, 1e-7, 2, 1), "a": drawn}).graph.vertices) == 7


def test_a_gap_between_finely_drawn_borders_is_filled():
    y = np.linspace(0, 1, 2001)
    bow = np.c_[1 + 3e-5 * np.sin(np.pi * y), y]
    domain = mended({"a": SQUARE, "b": [(2, 0), *bow, (2, 1)]}, "gap")
    assert domain.geometry.area == pytest.approx(2)
    assert not domain.geometry.interiors


def test_a_sliver_hole_is_filled_but_a_smaller_bolt_hole_stays():
    bolt = shapely.Point(0.5, 0.8).buffer(1e-6, quad_segs=3)
    domain = mended(SQUARE - box(0.2, 0.5, 0.8, 0.50001) - bolt, r"sliver hole.* \(0.5, 0.500005\)")
    assert domain.geometry.equals(SQUARE - bolt)


@pytest.mark.parametrize(
    "regions",
    [
        {"base": SQUARE, "coat": box(0, 1, 1, 1.00001), "cover": box(0, 1.00001, 1, 2)},
        {"coat": SQUARE, "base": box(0, 0, 1, 0.99999)},
        {"notched": SQUARE - Polygon([(0, 0.5), (0.5, 0.5), (0, 0.50002)])},
        {"foil": box(0, 0, 1, 1e-6)},
        {"plate": SQUARE, "speck": box(0.5, 0.5, 0.500001, 0.500001)},
    ],
)
def test_thin_design_stays(regions):
    domain = cm.Domain(regions)
    assert_sound(domain)
    assert domain.geometry.equals(shapely.union_all(list(regions.values())))


def test_a_hole_drawn_in_steps_shorter_than_rounding_stays():
    domain = cm.Domain(SQUARE - cm.Circle((0.5, 0.5), 3e-8))
    assert_sound(domain)
    assert domain.geometry.interiors[0].length == pytest.approx(2 * np.pi * 3e-8, rel=0.01)


def test_gaps_between_a_curve_and_its_flattened_copy_are_filled():
    disc = cm.Circle((0, 0), 1)
    domain = mended({"pin": disc.geometry, "plate": box(-2, -2, 2, 2) - disc}, "gap, in 180 places")
    assert domain.geometry.equals(box(-2, -2, 2, 2))


def test_a_small_overlap_goes_to_the_earlier_region():
    domain = mended({"b": box(0.995, 0.995, 2, 2), "a": SQUARE}, r"overlap.* \(0.9975, 0.9975\)")
    assert domain.regions["a"].area == pytest.approx(1 - 0.005**2, abs=1e-12)


def test_a_region_that_pokes_out_by_a_hair_still_carves():
    domain = mended({"a": SQUARE, "b": box(0.5, 0.2, 1.000001, 0.7)}, "sliver")
    assert domain.regions["b"].area == pytest.approx(0.25)


def test_a_small_twist_and_a_spike_are_removed():
    twist = [(0, 0), (1, 0), (1, 1.001), (1.001, 1), (0, 1), (0, 0.5), (-1, 0.5), (0, 0.5)]
    assert mended(twist, "self-crossing.*spike").geometry.equals(SQUARE)


def test_a_line_a_hair_from_the_outline_joins_it():
    domain = mended(SQUARE, "beside a line", lines={"bank": [(0.2, 2e-5), (0.8, 1e-5)]})
    assert domain.named("bank").equals(shapely.LineString([(0.2, 0), (0.8, 0)]))


def test_a_line_that_overshoots_slightly_is_trimmed():
    domain = mended(SQUARE, "trimmed", lines={"river": [(0.5, 0.5), (1.00001, 0.5)]})
    assert domain.named("river").length == 0.5


@pytest.mark.parametrize(
    ("regions", "message", "location"),
    [
        ([(0, 0), (2, 2), (2, 0), (0, 2)], "crosses.*make_valid", (1, 1)),
        ({"a": box(0, 0, 2, 2), "b": box(1, 1, 3, 3)}, "'a' and 'b' overlap.*subtract", (1.5, 1.5)),
        ({"a": SQUARE, "b": SQUARE}, "overlap", (0.5, 0.5)),
        ({"a": SQUARE, "b": box(0.9997, 0, 2, 1)}, "overlap", (0.99985, 0.5)),
        ([(0, 0), (1, 0), (np.nan, 1), (0, 1)], "finite", (1, 0)),
        (Polygon([(0, 0), (1, 0), (np.inf, 1), (0, 1)]), "finite", (1, 0)),
        ([(1, 1), (2, 2), (3, 3)], "no area", (1, 1)),
        ([(1, 1), (1, 1), (1, 1)], "no area", (1, 1)),
        ({"a": box(0, 0, 2, 1), "b": SQUARE, "c": box(1, 0, 2, 1)}, "'a' has no area", (0, 0)),
        (Polygon(SQUARE.exterior, [box(2, 0, 3, 1).exterior]), "holes inside", (2, 0)),
    ],
)
def test_what_would_change_the_meaning_is_refused_with_the_place(regions, message, location):
    with pytest.raises(cm.GeometryError, match=message) as refusal:
        cm.Domain(regions)
    assert refusal.value.location == pytest.approx(location)


@settings(max_examples=100)
@given(st.integers(0, 2**32))
def test_touching_and_nearly_touching_shapes_give_a_sound_graph(seed):
    regions, area, _ = jostled(np.random.default_rng(seed))
    domain = quietly(regions)
    assert_sound(domain)
    assert domain.geometry.area == pytest.approx(area, rel=2e-3, abs=0)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_badly_drawn_bricks_make_one_wall_whichever_way_they_run(seed):
    regions, names, area, _ = tiled(np.random.default_rng(seed))
    domain = quietly(regions, **names)
    assert_sound(domain)
    assert domain.geometry.area == pytest.approx(area, rel=1e-4, abs=0)
    assert domain.geometry.length == pytest.approx(14 * (area / 12) ** 0.5, rel=1e-4, abs=0)
    rewritten = {name: np.roll(x.exterior.coords[:0:-1], 1, axis=0) for name, x in regions.items()}
    assert_same(domain, quietly(rewritten, **names))
