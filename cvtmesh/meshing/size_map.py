"""A size function made from values at scattered points, or on an earlier mesh."""

from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from cvtmesh.arrays import Floats, Ints
from cvtmesh.consistency import check_arrays
from cvtmesh.errors import InputError
from cvtmesh.geometry.nearest import build_tree, nearest
from cvtmesh.geometry.plane import to_complex, to_xy
from cvtmesh.geometry.sizing import positive_lengths
from cvtmesh.triangulation.backend import triangulate

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

_COLLINEAR = 1e-12  # Points this near to a line, for its length, are on it.


class SizeMap:
    """Sizes that run linearly between given points, for use as the `size` of `generate`.

    Outside the points' hull, the size is that of the nearest place on the hull.

    >>> SizeMap([(0, 0), (2, 0)], [0.1, 0.3])([(1, 0), (9, 9)])
    array([0.2, 0.3])
    """

    def __init__(self, points: ArrayLike, sizes: ArrayLike) -> None:
        given = _as_points(points)
        if not len(given):
            raise InputError("a SizeMap needs at least one point")
        lengths = positive_lengths(sizes, given, "a SizeMap's sizes")
        spots, owners = np.unique(to_complex(given), return_inverse=True)
        distinct = to_xy(spots)
        least = np.full(len(distinct), np.inf)
        np.minimum.at(least, owners, lengths)
        self._index(distinct, _triangulate(distinct), least)

    @classmethod
    def on_mesh(
        cls, mesh: "Mesh", sizes: ArrayLike, *, at: Literal["points", "triangles"] | None = None
    ) -> Self:
        """Sizes at a mesh's points or triangles. They do not leak across its slits and holes.

        `at` is needed only when the mesh has as many points as triangles.
        """
        check_arrays(mesh)
        if at not in (None, "points", "triangles"):
            raise InputError(f'at must be "points" or "triangles", not {at!r}')
        triangles = mesh.triangles[:, :3]
        if (at or _placement(mesh, sizes)) == "triangles":
            centres = mesh.points[triangles].mean(axis=1)
            lengths = positive_lengths(sizes, centres, "the triangles' sizes")
            lengths = _at_points(triangles, lengths, len(mesh.points))
        else:
            lengths = positive_lengths(sizes, mesh.points, "the points' sizes")
        size_map = cls.__new__(cls)
        size_map._index(mesh.points, triangles, lengths)
        return size_map

    def _index(self, points: Floats, triangles: Ints, sizes: Floats) -> None:
        self._tree, self._corner_sizes = build_tree(points[triangles]), sizes[triangles]
        # Sampling can step over a dip in the size, so the mesher is told where each bottom is.
        least, greatest = np.full(len(points), np.inf), np.zeros(len(points))
        by_corner = self._corner_sizes.T.copy()
        np.minimum.at(least, triangles.ravel(), np.minimum.reduce(by_corner).repeat(3))
        np.maximum.at(greatest, triangles.ravel(), np.maximum.reduce(by_corner).repeat(3))
        self.seeds: Floats = points[(sizes == least) & (sizes < greatest)]

    def __call__(self, points: ArrayLike) -> Floats:
        found = nearest(self._tree, _as_points(points))
        return np.einsum("ij,ij->i", found.weights, self._corner_sizes[found.elements])


def _as_points(points: ArrayLike) -> Floats:
    try:
        array = np.asarray(points, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"a SizeMap's points must be an (n, 2) array: {error}") from error
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"a SizeMap's points must have the shape (n, 2), not {array.shape}")
    for bad in np.flatnonzero(~np.isfinite(array).all(axis=1)):
        raise InputError(f"a SizeMap's points must be finite, but point {bad} is {array[bad]}")
    return array


def _triangulate(points: Floats) -> Ints:
    """Delaunay's triangles or, for points on a line, the segments between neighbours."""
    order = np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")
    spots = to_complex(points - points[order[0]])
    line = spots[order[-1]]
    if abs((spots * line.conjugate()).imag).max() > _COLLINEAR * abs(line) ** 2:
        return triangulate(points)
    following = np.append(order[1:], order[-1])
    return np.column_stack([order, following, following])


def _placement(mesh: "Mesh", sizes: ArrayLike) -> str:
    counts = {"points": len(mesh.points), "triangles": len(mesh.triangles)}
    shape = np.shape(sizes)
    matches = [kind for kind, count in counts.items() if shape == (count,)]
    if len(matches) == 2:
        raise InputError("the mesh has as many points as triangles: say which with `at`")
    if not matches:
        raise InputError(
            f"give one size for each of the mesh's {counts['points']} points or "
            f"{counts['triangles']} triangles, not an array of the shape {shape}"
        )
    return matches[0]


def _at_points(triangles: Ints, sizes: Floats, count: int) -> Floats:
    """The geometric mean of the sizes around each point, so that fine ones are not drowned."""
    corners = triangles.ravel()
    totals = np.bincount(corners, np.repeat(np.log(sizes), 3), count)
    return np.exp(totals / np.maximum(np.bincount(corners, minlength=count), 1))
