"""Dirty geometry, from the user's polygons to a checked mesh."""

import numpy as np
import pytest
from graphs import dirty_domain, dirty_jobs, jostled, quietly, tiled
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import assert_valid, shapes_of

import cvtmesh as cm


def meshed(job, *, scale=1, **frame):
    domain = dirty_domain(job, scale=scale, **frame)
    refine = {"fine": 0.1 * scale} if job == "strip" else None
    mesh = cm.generate(domain, dirty_jobs()[job][2] * scale, refine=refine)
    assert_valid(mesh, domain)
    assert set(mesh.boundaries) == set(domain.graph.boundary_names)
    assert len(mesh.triangles) < 10_000
    return mesh


@pytest.mark.parametrize("job", dirty_jobs())
def test_each_kind_of_dirt_meshes_as_well_at_any_scale_and_offset(job):
    plain = shapes_of(meshed(job))
    for frame in ({"scale": 1e-9}, {"scale": 1e9}, {"offset": 1e7}):
        shapes = shapes_of(meshed(job, **frame))
        assert len(shapes) == pytest.approx(len(plain), rel=0.1)
        assert shapes.mean() == pytest.approx(plain.mean(), abs=0.01)
        assert shapes.min() == pytest.approx(plain.min(), abs=0.1)


@settings(max_examples=15)
@given(st.floats(0, 360))
def test_touching_boxes_mesh_at_any_angle(angle):
    assert shapes_of(meshed("boxes", angle=angle)).min() > 0.8


def test_repeated_points_and_z_values_give_the_identical_mesh():
    outline = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])
    clean = cm.generate(outline, 0.2)
    dirty = cm.generate(np.c_[outline, range(6)].repeat(2, axis=0)[::-1], 0.2)
    assert np.array_equal(clean.points, dirty.points)
    assert np.array_equal(clean.triangles, dirty.triangles)


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_touching_and_nearly_touching_shapes_mesh_validly(seed):
    regions, _, unit = jostled(np.random.default_rng(seed))
    domain = quietly(regions)
    assert_valid(cm.generate(domain, 0.15 * unit), domain, rtol=0.05)


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_badly_drawn_bricks_mesh_validly(seed):
    regions, names, _, unit = tiled(np.random.default_rng(seed))
    domain = quietly(regions, **names)
    assert_valid(cm.generate(domain, 0.3 * unit), domain)
