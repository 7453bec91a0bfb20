"""Mass, pull and energy of convex pieces, under a constant density or an image.

Each adds to `sums`, which has a row for every site: ∫ρ, ∫ρ·(x − s) in two columns, and ∫ρ·|x − s|².
"""

from collections.abc import Iterable

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.cvt.cells import moments, put
from cvtmesh.jit import kernel
from cvtmesh.tessellation.density import ImageDensity
from cvtmesh.tessellation.plane.pieces import Grid, Pieces, dice
from cvtmesh.tessellation.support import Frame
from cvtmesh.triangulation.planar import dot, minus, row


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


def square_grid(triangles: Floats, squares: int) -> Grid:
    """About `squares`² near-square rectangles over the triangles' bounding box."""
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    counts = np.clip(squares * np.sqrt((high - low) / (high - low)[::-1]), 1, squares**2)
    return Grid(low, high, tuple(np.rint(counts).astype(int).tolist()))
