import numpy as np
import pytest
from graphs import assert_sound, true_area

import cvtmesh as cm

DISC = cm.Circle((0, 0), 1)


def on_disc(angle):
    return np.cos(angle), np.sin(angle)


def shortest_chain(domain):
    tail, head = domain.graph.vertices[domain.graph.ends.T]
    return np.hypot(*(head - tail).T).min()


@pytest.mark.parametrize("gap", [1e-7, 1e-4, 0.1])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_cut_beside_an_axis_leaves_no_short_edge(gap, axis, sign):
    corners = sign * np.roll([(gap, -2), (2, 2)], axis, axis=1)
    domain = cm.Domain(DISC - cm.Rectangle(*corners))
    assert_sound(domain)
    assert shortest_chain(domain) > 1.4
    assert true_area(domain) == pytest.approx(np.pi - np.arccos(gap) + gap * np.sqrt(1 - gap**2))


@pytest.mark.parametrize("angle", [1e-3, -1e-3])
def test_a_point_beside_an_axis_end_costs_no_triangles(angle):
    for names in ({"regions": DISC}, {"regions": cm.Circle((0, 0), 2), "lines": {"ring": DISC}}):
        exact, near = (
            cm.generate(cm.Domain(**names, points={"load": on_disc(a)}), 0.2) for a in (0, angle)
        )
        assert near.points[near.named_points["load"][0]] == pytest.approx(on_disc(angle))
        assert len(near.triangles) < 1.1 * len(exact.triangles)


def test_an_axis_end_stays_if_the_user_gave_it():
    near = {"near": on_disc(0.01)}
    for domain in (
        cm.Domain(DISC, points={"end": (1, 0), **near}),
        cm.Domain(DISC, boundaries={"top": lambda xy: xy[:, 1] > 0}, points=near),
        cm.Domain([cm.Arc.about((0, 0), 1, a, a + 90) for a in (-90, 0)], points=near),
    ):
        assert [1, 0] in domain.graph.vertices.tolist()
