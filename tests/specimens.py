"""Small meshes of known quality, made without the mesher."""

import numpy as np

from cvtmesh import Mesh

MARKUP = """_</script><!--<img src=x onerror=alert(1)> "$title" $\\frac{$ &amp; é'"""


def grid(nx=4, ny=4, *, width=1.0, height=1.0, origin=(0.0, 0.0)):
    """The points and right triangles of a rectangle. Point i·(ny + 1) + j is in column i."""
    x, y = np.meshgrid(np.linspace(0, width, nx + 1), np.linspace(0, height, ny + 1), indexing="ij")
    a = (np.arange(nx)[:, None] * (ny + 1) + np.arange(ny)).ravel()
    b, c, d = a + ny + 1, a + ny + 2, a + 1
    return np.c_[x.ravel(), y.ravel()] + origin, np.c_[a, b, c, a, c, d].reshape(-1, 3)


def lattice(n=6):
    """The points and equilateral triangles of a rhombus, with edges of length 1."""
    points, triangles = grid(n, n, width=n, height=n)
    return points @ [[1, 0], [-0.5, np.sqrt(3) / 2]], triangles


def shaken(n=8, seed=0):
    points, triangles = grid(n, n)
    return points + np.random.default_rng(seed).uniform(-0.2, 0.2, points.shape) / n, triangles


def joined(*pieces):
    """Pieces in one mesh, with no points merged."""
    starts = np.cumsum([0] + [len(points) for points, _ in pieces])
    triangles = [triangles + start for (_, triangles), start in zip(pieces, starts, strict=False)]
    return np.vstack([points for points, _ in pieces]), np.vstack(triangles)


def quadratic(points, triangles):
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    edges, number = np.unique(edges, axis=0, return_inverse=True)
    midsides = len(points) + number.reshape(-1, 3)
    return np.vstack([points, points[edges].mean(axis=1)]), np.c_[triangles, midsides]


def two_materials(first="steel", second="rubber", side="left", n=8, **more):
    points, triangles = shaken(n)
    halves = np.split(np.arange(len(triangles)), 2)
    left = np.c_[np.arange(1, n + 1), np.arange(n)]
    regions = {first: halves[0], second: halves[1]}
    return Mesh(points, triangles, regions=regions, boundaries={side: left}, **more)
