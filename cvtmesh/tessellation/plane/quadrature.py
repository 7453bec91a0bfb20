"""Mass, pull and energy of convex pieces, under a density that is a function."""

from collections.abc import Iterable, Iterator

import numpy as np

from cvtmesh.arrays import Bools, Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.tessellation.density import Density, evaluate
from cvtmesh.tessellation.plane.integrals import add_uniform, fans, square_grid
from cvtmesh.tessellation.plane.pieces import Grid, Pieces, dice, whole_triangles
from cvtmesh.tessellation.plane.region import areas_of
from cvtmesh.tessellation.support import Frame

GRIDS = (8, 16, 32, 64, 128)  # Squares across the domain. The finest grid halves the last.
AGREEMENT = 1e-9  # The coarsest grid is taken whose mass is this close to that of the finest.
ROUGH = 1e-4  # A square is rough if halving it changes its mass by this share.
MOST_PIXELS = 1 << 18  # In all the rough squares together.
MOST_PIXELS_ACROSS = 8  # Each of them.


def _radon_rule() -> tuple[Floats, Floats]:
    """Barycentric nodes and weights of Radon's seven-point rule, which is exact to degree 5."""
    nodes, weights = [np.full(3, 1 / 3)], [9 / 40]
    for root in (-np.sqrt(15), np.sqrt(15)):
        near = (6 + root) / 21
        nodes += list(near + (1 - 3 * near) * np.eye(3))
        weights += 3 * [(155 + root) / 1200]
    return np.array(nodes), np.array(weights)


NODES, WEIGHTS = _radon_rule()


class Function:
    """A function, integrated by Radon's rule on pieces cut along a grid that resolves it.

    The energy would leap whenever a node crossed a jump, and stop the descent. So in the squares
    that no grid resolves, the function gives way to its means on much smaller pixels.
    """

    def __init__(self, density: Density, triangles: Floats, frame: Frame) -> None:
        self.density, self.frame = density, frame
        self.rough: Bools | None = None
        domain = [whole_triangles(triangles)]
        self.grid = square_grid(triangles, GRIDS[-1]).divided(2)
        finest = self._masses_on(self.grid, domain)
        if not finest.any():
            raise InputError("the density is zero all over the domain")
        for squares in GRIDS:
            grid = square_grid(triangles, squares)
            masses = self._masses_on(grid, domain)
            if abs(masses.sum() - finest.sum()) <= AGREEMENT * finest.sum():
                self.grid = grid
                return
        if (rough := _rough_squares(masses, finest)).any():
            self._pixelate(rough, domain)

    def at(self, points: Floats) -> Floats:
        return evaluate(self.density, self.frame.outward(points))

    def add(self, batches: Iterable[Pieces], sites: Floats, sums: Floats) -> None:
        for pieces in dice(batches, self.grid):
            if self.rough is not None:
                rough = self.rough.take(pieces.tiles)
                for pixels in dice([pieces.only(rough)], self.pixels):
                    add_uniform(pixels, sites, sums, self.means.take(pixels.tiles))
                pieces = pieces.only(~rough)
            for piece, x, y, masses in self._nodes(pieces):
                owners = pieces.owners[piece]
                x, y = x - sites[owners, :1], y - sites[owners, 1:]
                integrands = masses, masses * x, masses * y, masses * (x * x + y * y)
                for column, terms in enumerate(integrands):
                    np.add.at(sums[:, column], owners, terms @ WEIGHTS)

    def _nodes(self, pieces: Pieces) -> Iterator[tuple[Ints, Floats, Floats, Floats]]:
        """Each triangle's piece, and its nodes' x, y and ρ·area; nothing if there are none."""
        triangles, piece = fans(pieces)
        areas = areas_of(triangles)
        # Rounding could put a splinter's nodes outside the domain, where ρ may be undefined.
        lengths = np.abs(triangles[:, 1:] - triangles[:, :1]).sum(axis=(1, 2))
        solid = areas > 16 * self.frame.grain * lengths
        if solid.any():
            x, y = (triangles[solid, :, axis] @ NODES.T for axis in range(2))
            values = self.at(np.c_[x.ravel(), y.ravel()]).reshape(x.shape)
            yield piece[solid], x, y, values * areas[solid, None]

    def _masses_on(self, grid: Grid, batches: Iterable[Pieces]) -> Floats:
        masses = np.zeros(grid.shape)
        for pieces in dice(batches, grid):
            for piece, _, _, terms in self._nodes(pieces):
                np.add.at(masses.ravel(), pieces.tiles[piece], terms @ WEIGHTS)
        return masses

    def _pixelate(self, rough: Bools, domain: list[Pieces]) -> None:
        across = int(np.clip(np.sqrt(MOST_PIXELS / rough.sum()), 1, MOST_PIXELS_ACROSS))
        self.rough, self.pixels = rough, self.grid.divided(across)
        parts = [pieces.only(rough.take(pieces.tiles)) for pieces in dice(domain, self.grid)]
        self.means, areas = self._masses_on(self.pixels, parts), np.zeros(self.pixels.shape)
        for pieces in dice(parts, self.pixels):
            triangles, piece = fans(pieces)
            np.add.at(areas.ravel(), pieces.tiles[piece], areas_of(triangles))
        np.divide(self.means, areas, out=self.means, where=areas > 0)


def _rough_squares(coarse: Floats, fine: Floats) -> Bools:
    """Which squares of the finer grid are rough, from the masses on both."""
    from scipy.ndimage import binary_dilation

    halved = fine.reshape(len(coarse), 2, -1, 2).sum(axis=(1, 3))
    rough = np.abs(halved - coarse) > ROUGH * halved + AGREEMENT * halved.sum()
    # A jump can cross the edge of a square and miss all its nodes.
    return binary_dilation(rough.repeat(2, axis=0).repeat(2, axis=1))
