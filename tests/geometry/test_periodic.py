import numpy as np
import pytest
from graphs import assert_sound, moved
from shapely import LineString, box

import cvtmesh as cm

SIDES = {
    "left": LineString([(0, 0), (0, 1)]),
    "right": LineString([(1, 0), (1, 1)]),
    "bottom": LineString([(0, 0), (1, 0)]),
    "top": LineString([(0, 1), (1, 1)]),
}


def assert_paired(domain, index, motion, chains, within=1e-9):
    assert_sound(domain)
    graph = domain.graph
    pairing = graph.pairings[index]
    first, second = (graph.vertices @ (1, 1j))[graph.ends[pairing.chains.T]]
    assert np.abs(motion(first) - second[:, ::-1]).max() < within
    for name, matched in zip(pairing.names, pairing.chains.T, strict=True):
        assert sorted(matched) == list(
            np.flatnonzero(graph.labels == graph.boundary_names.index(name))
        )
    assert len(first) == chains


@pytest.mark.parametrize(("angle", "offset"), [(0, 0), (31, 0), (200, 1e7)])
def test_a_cell_is_split_to_match_both_ways(angle, offset):
    def place(named):
        return {name: moved(x, angle, 1, offset) for name, x in named.items()}

    domain = cm.Domain(
        place({"matrix": box(0, 0, 1, 1), "a": box(0, 0.2, 0.3, 0.4), "b": box(0.6, 0.7, 1, 1)}),
        boundaries=place(SIDES),
        periodic=[("left", "right"), ("bottom", "top")],
    )
    turn = np.exp(1j * np.radians(angle))
    assert_paired(domain, 0, lambda z: z + turn, 4, 1e-7)
    assert_paired(domain, 1, lambda z: z + 1j * turn, 2, 1e-7)


@pytest.mark.parametrize("degrees", [30, 90, 180, 270])
def test_a_sector_turns_about_its_tip(degrees):
    rim = cm.Arc.about((0, 0), 1, 0, degrees)
    domain = cm.Domain(
        cm.Outline([(0, 0), (0.3, 0), rim]),
        boundaries={"a": [(0, 0), rim.start], "b": [(0, 0), rim.end]},
        periodic=[("a", "b")],
    )
    assert_paired(domain, 0, lambda z: z * np.exp(1j * np.radians(degrees)), 2)


def test_curved_sides_match():
    wave = np.array([(0, 0), (0.2, 0.3), (-0.1, 0.7), (0, 1)])
    left, right = cm.Spline(wave), cm.Spline(wave + np.array([1, 0]))
    channel = cm.Outline([left, right.reversed()])
    domain = cm.Domain({"all": channel, "part": channel & box(-1, -1, 0.5, 0.4)})
    domain = domain.with_names(boundaries={"a": left, "b": right}, periodic=[("a", "b")])
    assert_paired(domain, 0, lambda z: z + 1, 2)


def test_sides_in_several_pieces_match():
    cell = box(0, 0, 1, 1) - cm.Circle((0, 0.4), 0.1) - cm.Circle((1, 0.4), 0.1)
    domain = cm.Domain(cell, boundaries=SIDES, periodic=[("left", "right")])
    assert_paired(domain, 0, lambda z: z + 1, 2)


@pytest.mark.parametrize(
    "outline",
    [
        [(0, 0), (1, 0), (1, 1.01), (0, 1)],
        [(0, 0), (1, 0), (1.01, 0.5), (1, 1), (0, 1)],
        [(0, 0), (1, 0), (1.1, 0.3), (1, 1), (0, 1), (-0.1, 0.3)],
    ],
)
def test_sides_that_differ_are_refused(outline):
    sides = {"a": lambda xy: xy[:, 0] < 0.1, "b": lambda xy: xy[:, 0] > 0.9}
    with pytest.raises(cm.GeometryError, match="'a' and 'b' do not match") as refusal:
        cm.Domain(outline, boundaries=sides, periodic=[("a", "b")])
    assert refusal.value.location[0] >= 1


@pytest.mark.parametrize("degrees", [15, 60, 90, 120, 180, 270])
def test_the_sides_of_a_sector_are_turned_onto_each_other(degrees):
    rim = cm.Arc.about((0, 0), 1, 0, degrees)
    sides = {"a": [(0, 0), rim.start], "b": [(0, 0), rim.end]}
    domain = cm.Domain([(0, 0), rim], boundaries=sides, periodic=[("a", "b")])
    assert domain.graph.pairings[0].motion.turn == pytest.approx(np.exp(1j * np.radians(degrees)))
