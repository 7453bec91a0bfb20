from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

import cvtmesh as cm


def centres(mesh):
    return mesh.points[mesh.triangles[:, :3]].mean(axis=1)


def areas(mesh):
    return shapely.area(shapely.polygons(mesh.points[mesh.triangles[:, :3]]))


def lengths(mesh):
    lines = {name: mesh.points[edges[:, :2]] for name, edges in mesh.boundaries.items()}
    return {name: shapely.multilinestrings(edges).length for name, edges in lines.items()}


@pytest.fixture(scope="module")
def mesh():
    domain = cm.Domain(
        {"soft": box(0, 0, 1, 1), "hard": box(1, 0, 2, 1) - box(1.4, 0.4, 1.6, 0.6)},
        boundaries={"wall": LineString([(0, 0), (0, 1)]), "bond": LineString([(1, 0), (1, 1)])},
        lines={"fault": LineString([(0.3, 0.3), (0.7, 0.5)])},
        points={"well": Point(0.5, 0.8)},
    )
    return cm.generate(domain, size=0.07)


@pytest.mark.parametrize("triangles", [None, 500, 5000])
def test_the_count_is_met_and_goes_where_the_error_is(mesh, triangles):
    adapted = cm.adapt(mesh, np.exp(-2 * centres(mesh)[:, 0]), triangles=triangles)
    assert len(adapted.triangles) == pytest.approx(triangles or 2 * len(mesh.triangles), rel=0.15)
    assert len(adapted.regions["soft"]) > 2 * len(adapted.regions["hard"])


@pytest.mark.parametrize("forget", [{}, {"domain": None, "options": {}}])
def test_names_carry_over_with_or_without_the_domain(mesh, forget):
    adapted = cm.adapt(replace(mesh, **forget), np.zeros(len(mesh.triangles)))
    assert lengths(adapted) == pytest.approx(lengths(mesh))
    by_region = {name: areas(adapted)[part].sum() for name, part in adapted.regions.items()}
    assert by_region == pytest.approx({"soft": 1, "hard": 0.96})
    assert adapted.points[adapted.named_points["well"]].tolist() == [[0.5, 0.8]]
    assert len(adapted.triangles) == pytest.approx(2 * len(mesh.triangles), rel=0.15)


def test_a_singular_function_is_interpolated_at_the_optimal_rate():
    """The energy error of r^(2/3) goes as N^(-1/3) on uniform meshes, and N^(-1/2) at best."""
    mesh, history = cm.generate(box(-1, -1, 1, 1) - box(0, -1, 1, 0), size=0.15), []
    for _ in range(7):
        errors = areas(mesh) * np.hypot(*centres(mesh).T) ** (2 / 3 - 2)
        history.append((len(errors), np.linalg.norm(errors)))
        mesh = cm.adapt(mesh, errors)
    assert np.polyfit(*np.log(history[3:]).T, 1)[0] < -0.47


def test_the_order_carries_over():
    mesh = cm.generate(cm.Circle((0, 0), 1), size=0.3, order=2)
    adapted = cm.adapt(mesh, np.ones(len(mesh.triangles)))
    assert adapted.triangles.shape[1] == 6
    assert np.hypot(*adapted.points[adapted.boundaries["boundary"]].T) == pytest.approx(1)


def test_a_crack_is_opened_again_or_refused(mesh):
    cracked, indicator = mesh.split("fault"), np.ones(len(mesh.triangles))
    assert lengths(cm.adapt(cracked, indicator)) == pytest.approx(lengths(cracked))
    with pytest.raises(cm.InputError, match="two points at"):
        cm.adapt(replace(cracked, domain=None), indicator)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1])
def test_a_bad_indicator_is_located(mesh, bad):
    indicator = np.ones(len(mesh.triangles))
    indicator[7] = bad
    with pytest.raises(cm.InputError, match="in triangle 7, at"):
        cm.adapt(mesh, indicator)


def test_an_indicator_at_the_points_is_refused(mesh):
    with pytest.raises(cm.InputError, match=f"each of the {len(mesh.triangles)} triangles"):
        cm.adapt(mesh, np.ones(len(mesh.points)))


EDITS = {
    "has moved": lambda m: replace(m, points=1000 * m.points),
    "'well' has moved": lambda m: replace(m, named_points={"well": [0]}),
    "has the name 'load'": lambda m: replace(m, named_points=m.named_points | {"load": [0]}),
    "has an area": lambda m: replace(m, regions={"soft": [0], "hard": range(1, len(m.triangles))}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_a_generated_mesh_is_never_silently_undone(mesh, edit):
    edited, errors = EDITS[edit](mesh), np.ones(len(mesh.triangles))
    with pytest.raises(cm.InputError, match=f"no longer fits.*{edit}"):
        cm.adapt(edited, errors)
    followed = cm.adapt(replace(edited, domain=None), errors)
    assert followed.named_points.keys() == edited.named_points.keys()
    assert areas(followed)[followed.regions["soft"]].sum() == pytest.approx(
        areas(edited)[edited.regions["soft"]].sum()
    )


@pytest.mark.parametrize(
    "options", [{}, {"order": 2}, {"tolerance": 0.05}, {"divisions": {"hole": 4}}], ids=str
)
def test_the_meshs_own_methods_are_no_edits(options):
    hole = cm.Circle((1, 1), 0.4)
    outline = cm.Rectangle((0, 0), (4, 2)) - hole - Point(4, 1).buffer(0.5)
    domain = cm.Domain(outline, boundaries={"hole": hole}, lines={"crack": [(2, 0.5), (3, 1.5)]})
    mesh = cm.improve(cm.generate(domain, 0.2, **options).split("crack").renumbered())
    assert cm.adapt(mesh, np.ones(len(mesh.triangles))).domain is domain
