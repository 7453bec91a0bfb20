"""The constrained Delaunay triangulation, from Shewchuk's Triangle through either of its wrappers.

Triangle can crash the interpreter, so callers give it only distinct points that are not all in a
line, and segments that meet only at their ends.
"""

import threading
from importlib.util import find_spec

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.hardening import hold_across_forks

_ONE_AT_A_TIME = threading.RLock()  # Triangle keeps its random seed in a global.
hold_across_forks(_ONE_AT_A_TIME)


def triangulate(points: Floats, segments: Ints | None = None) -> Ints:
    """Anticlockwise triangles that cover the points' hull and have every segment as an edge."""
    wrapper = _with_triangle if _HAS_TRIANGLE else _with_meshpy
    with _ONE_AT_A_TIME:
        return wrapper(points, np.empty((0, 2), np.int32) if segments is None else segments)


def _with_triangle(points: Floats, segments: Ints) -> Ints:
    import triangle

    if len(segments):
        return triangle.triangulate({"vertices": points, "segments": segments}, "pcNP")["triangles"]
    return triangle.triangulate({"vertices": points}, "N")["triangles"]


def _with_meshpy(points: Floats, segments: Ints) -> Ints:
    from meshpy import triangle

    given, made = triangle.MeshInfo(), triangle.MeshInfo()
    given.set_points(points.tolist())
    given.set_facets(segments.tolist())
    # Not `build`, which changes the process's locale while it runs.
    triangle.internals.triangulate("pczQNP", given, made, triangle.MeshInfo(), None)
    return np.array(made.elements, np.int32)


_HAS_TRIANGLE = find_spec("triangle") is not None
