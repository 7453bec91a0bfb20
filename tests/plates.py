"""Structured meshes with every kind of name, and what any faithful copy of them must show."""

from dataclasses import replace

import numpy as np

from cvtmesh import Mesh

AREAS = {"steel": 2.0, "brass": 6.0}
LENGTHS = {"left": 2.0, "right": 2.0, "boundary": 8.0, "joint": 2.0, "slit": 1.5}


def grid(columns, rows):
    """Unit squares cut in two, and the (columns + 1, rows + 1) array of their points' indices."""
    node = np.arange((columns + 1) * (rows + 1)).reshape(columns + 1, rows + 1)
    a, b, c, d = node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh(np.argwhere(node >= 0).astype(float), triangles), node


def along(*paths):
    return np.concatenate([np.column_stack([path[:-1], path[1:]]) for path in paths])


def plate(order=1):
    """A 4 × 2 plate of two metals, shuffled, with negative coordinates that need every digit."""
    mesh, node = grid(8, 4)
    triangles = np.random.default_rng(0).permutation(mesh.triangles)
    is_steel = mesh.points[triangles, 0].mean(axis=1) < 2
    mesh = Mesh(
        mesh.points / 2 - [np.pi, 1 / 3],
        triangles,
        regions={"steel": np.flatnonzero(is_steel), "brass": np.flatnonzero(~is_steel)},
        boundaries={
            "left": along(node[0, ::-1]),
            "right": along(node[-1]),
            "boundary": along(node[:, 0], node[::-1, -1]),
            "joint": along(node[2]),
            "slit": along(node[4:8, 2]),
        },
        named_points={"probe": node[3, 1:2], "pins": node[[0, -1], 0]},
    )
    return mesh if order == 1 else with_middles(mesh)


def periodic_plate():
    _, node = grid(8, 4)
    return replace(plate(), periodic={("left", "right"): node[[0, -1]].T})


def with_middles(mesh):
    middles = {}

    def middle(a, b):
        return middles.setdefault((min(a, b), max(a, b)), len(mesh.points) + len(middles))

    triangles = [[a, b, c, middle(a, b), middle(b, c), middle(c, a)] for a, b, c in mesh.triangles]
    boundaries = {
        name: np.array([[a, b, middle(a, b)] for a, b in edges])
        for name, edges in mesh.boundaries.items()
    }
    points = np.vstack([mesh.points, mesh.points[list(middles)].mean(axis=1)])
    return replace(mesh, points=points, triangles=np.array(triangles), boundaries=boundaries)


def area(corners):
    """The signed area of (m, 3 or 6, 2 or 3) straight triangles."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]).sum() / 2


def length(ends):
    return np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).sum()


def named_cells(mesh):
    """Each name's cells as a set of coordinates, whatever the numbering."""
    regions = {name: mesh.triangles[members] for name, members in mesh.regions.items()}
    named = regions | mesh.boundaries | mesh.named_points
    return {
        name: sorted(mesh.points[cells].round(7).reshape(len(cells), -1).tolist())
        for name, cells in named.items()
    }


def as_named_cells(groups):
    return {n: sorted(c.round(7).reshape(len(c), -1).tolist()) for n, c in groups.items()}


def measures(groups):
    areas = {name: area(groups[name]) for name in AREAS}
    return areas | {name: length(groups[name]) for name in LENGTHS}
