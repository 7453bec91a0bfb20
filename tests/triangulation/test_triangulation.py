from importlib.util import find_spec

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from cvtmesh.jit import kernel
from cvtmesh.triangulation import backend
from cvtmesh.triangulation.constrained import FRAME, constrained
from cvtmesh.triangulation.edits import flip_pass, legalise, split_triangle
from cvtmesh.triangulation.halfedges import find_twins, link, walk
from cvtmesh.triangulation.planar import row

SEEDS = st.integers(0, 10**6)


def as_set(triangles):
    return set(map(tuple, np.sort(triangles).tolist()))


def scatter(seed, count=60):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 2))


@kernel
def insert_all(mesh, points):
    for number in range(len(points)):
        triangle = walk(mesh, 0, row(points, number), False)[0]
        legalise(mesh, split_triangle(mesh, triangle, row(points, number)))


@pytest.mark.parametrize("wrapper", ["triangle", "meshpy"])
def test_each_back_end_is_delaunay_and_keeps_segments(wrapper):
    if not find_spec(wrapper):
        pytest.skip(f"{wrapper} is not installed")
    triangulate, points = getattr(backend, f"_with_{wrapper}"), scatter(0)
    free = triangulate(points, np.empty((0, 2), np.int32))
    assert as_set(free) == as_set(Delaunay(points).simplices)
    ends = np.array([[points[:, 0].argmin(), points[:, 0].argmax()]])
    held = triangulate(points, ends)
    assert np.isin(held, ends).sum(1).max() == 2
    hull = shapely.multipoints(points).convex_hull
    assert shapely.area(shapely.polygons(points[held])).sum() == pytest.approx(hull.area)


@given(SEEDS)
def test_insertion_gives_the_delaunay_triangulation(seed):
    mesh = link(FRAME, backend.triangulate(FRAME)).with_room(60)
    insert_all(mesh, scatter(seed))
    assert as_set(mesh.triangles) == as_set(Delaunay(mesh.sites).simplices)
    assert np.array_equal(mesh.twin, find_twins(mesh.triangles, 64))
    assert np.array_equal(mesh.origin[mesh.leaving], np.arange(64))


@given(SEEDS)
def test_flips_reach_the_delaunay_triangulation(seed):
    points = scatter(seed)
    mesh = link(points, Delaunay(points * (1, 30)).simplices)
    while flip_pass(mesh):
        pass
    assert as_set(mesh.triangles) == as_set(Delaunay(points).simplices)


def test_cocircular_points_need_no_flips():
    turns = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    points = np.c_[np.cos(turns), np.sin(turns)]
    assert flip_pass(link(points, backend.triangulate(points))) == 0


def test_regions_are_flooded_from_the_walls():
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
    ring = np.c_[np.arange(4), np.roll(np.arange(4), -1)]
    sides = np.array([(0, -1), (1, 0)])
    mesh = constrained(
        np.r_[square, square / 2], np.r_[ring, ring + 4], np.repeat([0, 1], 4), sides
    )
    areas = shapely.area(shapely.polygons(mesh.sites[mesh.triangles]))
    assert np.bincount(mesh.region + 1, areas) == pytest.approx([60, 3, 1])
