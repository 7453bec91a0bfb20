import json
import pickle
import re

import numpy as np
import pytest
from scipy.spatial import Delaunay
from specimens import grid, lattice, shaken, two_materials
from support import ROOT

from cvtmesh import Convergence, InputError, Mesh
from cvtmesh.quality import compare


def fan(*degrees, radii=1.0, **names):
    """Triangles about the origin, between spokes at these angles."""
    rim = radii * np.exp(1j * np.radians(degrees))
    spokes = np.arange(1, len(degrees))
    points = np.vstack([[0, 0], np.c_[rim.real, rim.imag]])
    return Mesh(points, np.c_[0 * spokes, spokes, spokes + 1], **names).quality()


@pytest.mark.parametrize(("width", "verdict"), [(1, "good"), (2.5, "fair"), (9, "poor")])
def test_the_verdict_comes_first(width, verdict):
    report = Mesh(*grid(width=width)).quality()
    assert report.verdict == verdict and str(report).startswith(verdict.upper())


def test_a_sharp_corner_forces_its_triangle():
    report = fan(0, 8)
    assert report.verdict == "good" and report.worst()[0].cause == "forced by a corner of 8 deg"
    assert "1 forced by sharp corners" in report.failures(min_angle=30)[0]


def test_a_corner_excuses_only_its_best_triangles():
    assert not fan(0, 4, 8).forced.any()
    assert not fan(0, 8, radii=np.array([1, 0.3])).forced.any()
    assert not Mesh(*grid()).quality().forced[7]  # It fills a square corner alone.
    assert fan(0, 45, 90).forced.all()


def test_interfaces_and_named_lines_make_corners_too():
    spokes = 0, 10, 70, 130, 190, 250, 305
    assert not fan(*spokes).forced[0]
    assert fan(*spokes, regions={"a": np.array([0]), "b": np.arange(1, 6)}).forced[0]
    assert fan(*spokes, boundaries={"line": np.array([[2, 0]])}).forced[0]


def test_a_sharp_inner_corner_forces_a_fan_that_widens():
    lines = {"lines": np.array([[0, 4], [0, 5]])}
    widening = fan(-56, -28, -10, 0, 5, 15, 33, 61, 121, boundaries=lines)
    assert widening.forced.tolist() == [True] * 7 + [False]
    assert widening.verdict == "good"
    assert widening.worst(2)[1].cause == "forced by a corner of 5 deg"
    assert fan(*range(-15, 100, 5), boundaries=lines).verdict == "poor"


def test_the_worst_triangles_are_listed_in_order_with_their_places():
    mesh = two_materials()
    report = mesh.quality()
    worst = report.worst(5)
    assert [entry.number for entry in worst] == np.argsort(report.shape)[:5].tolist()
    for entry in worst:
        assert entry.centre == pytest.approx(mesh.points[mesh.triangles[entry.number]].mean(axis=0))
        assert entry.number in mesh.regions[entry.region]
    assert len(report.worst(10**6)) == 128 and not any(t.forced for t in report.worst(forced=False))


def test_the_gate():
    report = Mesh(*grid()).quality()
    assert report.failures(min_angle=45, max_angle=90, min_shape=0.866) == []
    failures = report.failures(min_angle=45.01, max_angle=89.9, min_shape=0.87)
    assert len(failures) == 3 and all(message.startswith("32 triangles") for message in failures)
    with pytest.raises(InputError, match="min_angle"):
        report.failures(min_angle=float("nan"))


def test_percentiles_and_regions():
    mesh = two_materials()
    report = mesh.quality()
    summary = report.to_dict()
    for percent in 1, 5, 25, 50, 75, 95, 99:
        expected = np.percentile(report.shape, percent, method="inverted_cdf")
        assert summary["shape"][f"p{percent}"] == expected
    assert summary["angle"] == {"min": report.min_angle.min(), "max": report.max_angle.max()}
    assert summary["regions"]["rubber"]["shape"]["min"] == report.shape[64:].min()
    outline = shaken()[0][mesh.triangles]
    (ux, uy), (vx, vy) = (outline[:, 1] - outline[:, 0]).T, (outline[:, 2] - outline[:, 0]).T
    assert summary["area"] == pytest.approx((ux * vy - uy * vx).sum() / 2)


def test_valences_and_neighbours_agree_with_scipy():
    delaunay = Delaunay(np.random.default_rng(0).random((300, 2)))
    report = Mesh(delaunay.points, delaunay.simplices).quality()
    valences = np.diff(delaunay.vertex_neighbor_vertices[0])
    assert (report.valences == valences).all() and not len(report.non_delaunay_edges)
    inside = np.delete(valences, delaunay.convex_hull.ravel())
    assert report.to_dict()["six_neighbour_share"] == (inside == 6).mean()
    steps = np.abs(np.log(report.area[delaunay.neighbors] / report.area[:, None]))
    expected = np.exp(np.where(delaunay.neighbors < 0, 0, steps).max(axis=1) / 2)
    np.testing.assert_allclose(report.neighbour_ratio, expected)


def test_only_an_edge_that_may_flip_counts_as_not_delaunay():
    kite = np.array([[0, 0], [2, 0], [1, 0.9], [1, -0.9]]), np.array([[0, 1, 2], [1, 0, 3]])
    assert Mesh(*kite).quality().non_delaunay_edges.tolist() == [[0, 1]]
    regions = {"a": np.array([0]), "b": np.array([1])}
    assert not len(Mesh(*kite, regions=regions).quality().non_delaunay_edges)
    assert not len(Mesh(*grid(origin=(5e5, 5e6), width=0.7)).quality().non_delaunay_edges)


def test_the_text_is_one_plain_screen():
    points, triangles = shaken(20)
    regions = {f"\x1b[2J\n{'x' * t}": np.array([t]) for t in range(len(triangles))}
    lloyd = Convergence(False, 80, 0.02, np.ones(80), np.ones(80))
    mesh = Mesh(points, triangles, regions=regions, convergence=lloyd, crs="EPSG:32633")
    text = str(mesh.quality())
    lines = text.split("\n")
    assert len(lines) <= 30 and max(map(len, lines)) <= 100
    assert text.isascii() and all(line.isprintable() for line in lines)
    assert "EPSG:32633" in text and "not converged after 80 rounds" in text


def test_meshes_side_by_side():
    table = compare({"even": Mesh(*lattice()).quality(), "square": Mesh(*grid()).quality()})
    rows = [re.split(r"\s{2,}", line) for line in table.splitlines()]
    assert rows[0] == ["", "even", "square"] and ["smallest angle", "60.0", "45.0"] in rows


def test_a_report_survives_pickle_and_json():
    report = two_materials().quality()
    assert pickle.loads(pickle.dumps(report)).to_dict() == json.loads(json.dumps(report.to_dict()))


def test_the_docs_name_every_key():
    page = (ROOT / "docs" / "quality.md").read_text(encoding="utf-8")
    assert [key for key in two_materials().quality().to_dict() if f"`{key}`" not in page] == []


@pytest.mark.parametrize(
    ("points", "triangles"),
    [
        ([[0, 0], [1, 0], [0, np.nan]], [[0, 1, 2]]),
        ([[0, 0], [1, 0], [0, 1e200]], [[0, 1, 2]]),
        ([[0, 0], [1, 0], [0, 1]], [[0, 1, 3]]),
        ([[0, 0], [1, 0], [0, 1]], [[0, 1, -1]]),
        ([[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 1, 2, 3]]),
        ([[0, 0, 0], [1, 0, 0], [0, 1, 1]], [[0, 1, 2]]),
        ([[0, 0]], np.empty((0, 3), int)),
    ],
)
def test_what_cannot_be_measured_is_refused(points, triangles):
    with pytest.raises(InputError):
        Mesh(np.array(points, float), np.array(triangles)).quality()
