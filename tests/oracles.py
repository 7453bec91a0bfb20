"""Checks of a mesh that use numpy and shapely, and nothing of the mesher."""

import numpy as np
import shapely


def corners_of(mesh):
    """Relative to the first point, so that map coordinates lose no digits."""
    return (mesh.points - mesh.points[0])[mesh.triangles[:, :3]]


def areas_of(mesh):
    a, b, c = corners_of(mesh).transpose(1, 2, 0)
    return ((b - a)[0] * (c - a)[1] - (b - a)[1] * (c - a)[0]) / 2


def angles_of(mesh):
    corners = corners_of(mesh) @ (1, 1j)
    turns = (np.roll(corners, 1, 1) - corners) / (np.roll(corners, -1, 1) - corners)
    return np.angle(turns, deg=True)


def lengths_of(mesh):
    corners = corners_of(mesh) @ (1, 1j)
    return np.abs(np.roll(corners, -1, 1) - corners)


def shapes_of(mesh):
    return 4 * 3**0.5 * areas_of(mesh) / (lengths_of(mesh) ** 2).sum(1)


def keys_of(mesh, edges):
    return edges[:, 0].astype(np.int64) * len(mesh.points) + edges[:, 1]


def half_edges_of(mesh):
    corners = mesh.triangles[:, :3]
    return np.stack([corners, np.roll(corners, -1, 1)], -1).reshape(-1, 2)


def rim_of(mesh):
    halves = half_edges_of(mesh)
    return halves[~np.isin(keys_of(mesh, halves[:, ::-1]), keys_of(mesh, halves))]


def assert_conforming(mesh):
    """The triangles fit together, each is in one region, and every name is on real edges."""
    halves, areas, rim = half_edges_of(mesh), areas_of(mesh), rim_of(mesh)
    keys = keys_of(mesh, halves)
    assert (areas > 0).all(), "a flat or clockwise triangle"
    assert len(np.unique(keys)) == len(keys), "overlapping triangles"
    assert len(np.unique(mesh.triangles)) == len(mesh.points), "an unused point"
    assert len(np.unique(mesh.points, axis=0)) == len(mesh.points), "a repeated point"
    in_regions = np.sort(np.concatenate(list(mesh.regions.values())))
    assert np.array_equal(in_regions, np.arange(len(areas))), "a triangle in no region, or two"
    named = np.concatenate([keys_of(mesh, edges) for edges in mesh.boundaries.values()])
    assert np.isin(named, keys).all(), "a named edge that is no edge"
    assert np.isin(keys_of(mesh, rim), named).all(), "an outline edge with no name"


def assert_within(mesh, domain, tolerance):
    """The two outlines are nowhere farther apart than `tolerance`, and the sag of a chord."""
    rim = mesh.points[rim_of(mesh)]
    lines, outline = shapely.linestrings(rim), domain.geometry.boundary
    if domain.graph.stretches:
        tolerance += 0.05 * shapely.length(lines).max()
    given = shapely.points(shapely.get_coordinates(outline))
    assert shapely.distance(shapely.points(rim.mean(1)), outline).max() <= tolerance * 1.001
    assert (
        shapely.STRtree(lines).query_nearest(given, return_distance=True)[1].max()
        <= tolerance * 1.001
    )
    assert set(mesh.regions) == set(domain.regions)


def assert_valid(mesh, domain, rtol=None):
    """The mesh is conforming, and covers each region."""
    assert_conforming(mesh)
    areas, rim = areas_of(mesh), rim_of(mesh)
    if rtol is None:  # A chord of 15° cuts 1.2% off its sector of a circle.
        rtol = 0.02 if domain.graph.stretches else 1e-6
    rim_length = np.hypot(*(mesh.points[rim[:, 0]] - mesh.points[rim[:, 1]]).T).sum()
    assert np.isclose(rim_length, domain.geometry.length, rtol, 0), "a crack, or a wrong outline"
    assert set(mesh.regions) == set(domain.regions)
    for name, region in domain.regions.items():
        inside = mesh.regions[name]
        assert np.isclose(areas[inside].sum(), region.area, rtol, 0), f"the area of {name}"
        centres = mesh.points[mesh.triangles[inside, :3]].mean(1)
        astray = areas[inside][~shapely.intersects_xy(region, *centres.T)].sum()
        assert astray <= rtol * region.area, f"triangles outside {name}"


def assert_delaunay(mesh):
    """Every edge but the named ones and the interfaces has facing angles of 180° at most."""
    halves = half_edges_of(mesh)
    facing = np.roll(angles_of(mesh), 1, 1).ravel()
    region = np.empty(len(mesh.triangles), int)
    for number, triangles in enumerate(mesh.regions.values()):
        region[triangles] = number
    keys = keys_of(mesh, np.sort(halves))
    order = np.argsort(keys, kind="stable")
    paired = keys[order[1:]] == keys[order[:-1]]
    one, other = order[1:][paired], order[:-1][paired]
    named = np.concatenate([keys_of(mesh, np.sort(e[:, :2])) for e in mesh.boundaries.values()])
    free = (region[one // 3] == region[other // 3]) & ~np.isin(keys[one], named)
    assert (facing[one] + facing[other])[free].max(initial=0) <= 180 + 1e-6


def beside_sharp_corners(mesh, below=60):
    """For each triangle, the sharpest input corner within two rings of it, or infinity."""
    corners = mesh.triangles[:, :3]
    region = np.empty(len(corners), int)
    for number, triangles in enumerate(mesh.regions.values()):
        region[triangles] = number
    halves = half_edges_of(mesh)
    keys, twins = keys_of(mesh, halves), keys_of(mesh, halves[:, ::-1])
    order = keys.argsort()
    twin = order[keys.searchsorted(twins, sorter=order) % len(keys)]
    named = np.concatenate([keys_of(mesh, edges) for edges in mesh.boundaries.values()])
    walled = np.isin(keys, named) | np.isin(twins, named) | (region[twin // 3] != region.repeat(3))
    angles, sharpest = angles_of(mesh).ravel(), np.full(len(mesh.points), np.inf)
    spokes = np.flatnonzero(walled)
    opening = np.zeros(len(spokes))
    while len(spokes):  # Turn about each wall's tail until the next wall.
        opening, back = opening + angles[spokes], spokes - spokes % 3 + (spokes + 2) % 3
        sharp = opening < below - 1e-6
        closed = sharp & walled[back]
        np.minimum.at(sharpest, halves[spokes[closed], 0], opening[closed])
        spokes, opening = twin[back[sharp & ~closed]], opening[sharp & ~closed]
    np.minimum.at(sharpest, corners, sharpest[corners].min(1, keepdims=True))
    return sharpest[corners].min(1)


def jacobians_of(mesh):
    """Each second-order triangle's least Jacobian on a grid of points, from its shape functions."""
    u, v = np.array([(i, j) for i in range(7) for j in range(7 - i)]).T / 6
    w = 1 - u - v
    by_u = np.array([1 - 4 * w, 4 * u - 1, 0 * u, 4 * (w - u), 4 * v, -4 * v])
    by_v = np.array([1 - 4 * w, 0 * u, 4 * v - 1, -4 * u, 4 * u, 4 * (w - v)])
    nodes = (mesh.points[mesh.triangles] - mesh.points[mesh.triangles[:, :1]]) @ (1, 1j)
    return ((nodes @ by_u).conj() * (nodes @ by_v)).imag.min(1)


def assert_periodic(mesh):
    """Each pair covers both of its boundaries, and one rigid motion takes one to the other."""
    for names, pairs in mesh.periodic.items():
        for name, nodes in zip(names, pairs.T, strict=True):
            assert np.array_equal(np.sort(nodes), np.unique(mesh.boundaries[name]))
        one, other = (mesh.points[pairs] @ (1, 1j)).T
        rounding = 1e-9 * abs(one - one[0]).max() + 100 * np.spacing(abs(mesh.points).max())
        one, other = one - one.mean(), other - other.mean()
        turn = np.vdot(one, other)
        assert abs(one * turn / abs(turn) - other).max() < rounding
