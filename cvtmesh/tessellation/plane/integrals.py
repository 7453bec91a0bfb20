"""Mass, pull and energy of convex pieces, under each kind of density.

Each adds to `sums`, which has a row for every site: ∫ρ, ∫ρ·(x − s) in two columns, and ∫ρ·|x − s|².
"""

from collections.abc import Iterable

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.cvt.cells import moments, put
from cvtmesh.errors import InputError
from cvtmesh.jit import kernel
from cvtmesh.tessellation.density import Density, ImageDensity, evaluate
from cvtmesh.tessellation.plane.pieces import Grid, Pieces, dice, whole_triangles
from cvtmesh.tessellation.plane.region import areas_of
from cvtmesh.tessellation.support import Frame
from cvtmesh.triangulation.planar import dot, minus, row

GRIDS = (8, 16, 32, 64, 128, 256)  # Squares across the domain, for the quadrature of a function.
AGREEMENT = 1e-9  # The coarsest grid is taken whose mass is this close to that of the finest.


def _radon_rule() -> tuple[Floats, Floats]:
    """Barycentric nodes and weights of Radon's seven-point rule, which is exact to degree 5."""
    nodes, weights = [np.full(3, 1 / 3)], [9 / 40]
    for root in (-np.sqrt(15), np.sqrt(15)):
        near = (6 + root) / 21
        nodes += list(near + (1 - 3 * near) * np.eye(3))
        weights += 3 * [(155 + root) / 1200]
    return np.array(nodes), np.array(weights)


NODES, WEIGHTS = _radon_rule()


def add_uniform(pieces: Pieces, sites: Floats, sums: Floats, values: Floats | None = None) -> None:
    """Exact, for a density that has one value on each piece: 1, unless given."""
    values = np.ones(len(pieces.owners)) if values is None else values
    _add_uniform(pieces, values, sites, sums, np.empty_like(pieces.corners))


@kernel
def _add_uniform(pieces: Pieces, values: Floats, sites: Floats, sums: Floats, cell: Floats) -> None:
    for number in range(len(values)):
        piece = pieces.corners[pieces.starts[number] : pieces.starts[number + 1]]
        # About one of its own corners, since a fan from a distant site would cancel badly.
        anchor, owner, value = row(piece, 0), pieces.owners[number], values[number]
        for corner in range(len(piece)):
            put(cell, corner, minus(row(piece, corner), anchor), 1.0)
        area, x, y, inertia = moments(cell, len(piece), 1.0)
        if area > 0:
            arm = minus(anchor, row(sites, owner))
            sums[owner, 0] += value * area
            sums[owner, 1] += value * (x + area * arm[0])
            sums[owner, 2] += value * (y + area * arm[1])
            sums[owner, 3] += value * (inertia + 2 * dot(arm, (x, y)) + area * dot(arm, arm))


def fans(pieces: Pieces) -> tuple[Floats, Ints]:
    """The (m, 3, 2) triangles that make up the pieces, and the piece of each."""
    counts = np.diff(pieces.starts) - 2
    piece = np.repeat(np.arange(len(counts)), counts)
    second = np.arange(len(piece)) + 2 * piece + 1
    return pieces.corners[:, :2][np.c_[pieces.starts[piece], second, second + 1]], piece


class Pixels:
    """An image, integrated exactly by cutting the pieces along its pixels."""

    def __init__(self, image: ImageDensity, bounds: Floats, frame: Frame) -> None:
        low, high = frame.inward(np.reshape(image.bounds or bounds, (2, 2)))
        self.values = np.ascontiguousarray(image.values[::-1].T)
        self.grid = Grid(low, high, self.values.shape)

    def at(self, points: Floats) -> Floats:
        shares = (points - self.grid.low) / (self.grid.high - self.grid.low)
        pixels = np.clip(shares * self.values.shape, 0, np.subtract(self.values.shape, 1))
        on_image = ((shares >= 0) & (shares <= 1)).all(axis=1)
        return self.values[tuple(pixels.astype(int).T)] * on_image

    def add(self, batches: Iterable[Pieces], sites: Floats, sums: Floats) -> None:
        for pieces in dice(batches, self.grid):
            add_uniform(pieces, sites, sums, self.values.take(pieces.tiles))


class Function:
    """A function, integrated by Radon's rule on pieces cut along a grid that resolves it."""

    def __init__(self, density: Density, triangles: Floats, frame: Frame) -> None:
        self.density, self.frame = density, frame
        finest = self._mass_on(GRIDS[-1], triangles)
        if not finest:
            raise InputError("the density is zero all over the domain")
        for squares in GRIDS:  # Each try leaves its grid in place.
            if abs(self._mass_on(squares, triangles) - finest) <= AGREEMENT * finest:
                break

    def at(self, points: Floats) -> Floats:
        return evaluate(self.density, self.frame.outward(points))

    def add(self, batches: Iterable[Pieces], sites: Floats, sums: Floats) -> None:
        for pieces in dice(batches, self.grid):
            triangles, piece = fans(pieces)
            areas = areas_of(triangles)
            # Rounding could put a splinter's nodes outside the domain, where ρ may be undefined.
            lengths = np.abs(triangles[:, 1:] - triangles[:, :1]).sum(axis=(1, 2))
            solid = areas > 16 * self.frame.grain * lengths
            if not solid.any():
                continue
            owners = pieces.owners[piece[solid]]
            x, y = (triangles[solid, :, axis] @ NODES.T for axis in range(2))
            masses = self.at(np.c_[x.ravel(), y.ravel()]).reshape(x.shape) * areas[solid, None]
            x, y = x - sites[owners, :1], y - sites[owners, 1:]
            for column, terms in enumerate(
                [masses, masses * x, masses * y, masses * (x * x + y * y)]
            ):
                np.add.at(sums[:, column], owners, terms @ WEIGHTS)

    def _mass_on(self, squares: int, triangles: Floats) -> float:
        self.grid = square_grid(triangles, squares)
        sums = np.zeros((len(triangles), 4))
        self.add([whole_triangles(triangles)], np.zeros((len(triangles), 2)), sums)
        return float(sums[:, 0].sum())


def square_grid(triangles: Floats, squares: int) -> Grid:
    """About `squares`² near-square rectangles over the triangles' bounding box."""
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    counts = np.clip(squares * np.sqrt((high - low) / (high - low)[::-1]), 1, squares**2)
    return Grid(low, high, tuple(np.rint(counts).astype(int).tolist()))
