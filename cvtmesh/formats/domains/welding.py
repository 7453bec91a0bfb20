"""Join loose strokes: one course for those drawn twice, and no gaps where they almost meet."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.geometry.curves import BULGE, Smooth
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import Complexes, extent_of, rounding_of, to_xy
from cvtmesh.geometry.strokes import Strokes

GAP = 1e-4  # A loose end reaches this share of the drawing's size: less than a line is wide.
TWIN = 1e-5  # Two strokes this close are one, drawn twice with rounded numbers.


@dataclass(frozen=True, eq=False)
class Nudged(Smooth):
    """A curve whose ends have moved a little, and the rest of it in proportion."""

    curve: Smooth
    span: Floats
    shifts: Complexes

    def trace(self, t: Floats) -> tuple[Complexes, Complexes]:
        point, velocity = self.curve.trace(t)
        rate = (self.shifts[1] - self.shifts[0]) / (self.span[1] - self.span[0])
        return point + self.shifts[0] + rate * (t - self.span[0]), velocity + rate


class Pieces(NamedTuple):
    """Straight edges and smooth stretches, as runs of rows of `edges`."""

    edges: Strokes
    first: Ints
    last: Ints
    ends: Complexes  # (p, 2)
    length: Floats

    @classmethod
    def of(cls, edges: Strokes) -> "Pieces":
        first, last = np.flatnonzero(edges.hard[:, 0]), np.flatnonzero(edges.hard[:, 1])
        length = np.add.reduceat(np.abs(edges.z[:, 1] - edges.z[:, 0]), first)
        return cls(edges, first, last, np.c_[edges.z[first, 0], edges.z[last, 1]], length)

    def middles(self) -> Complexes:
        """The centroid of each, which is the same whichever way it runs."""
        z = self.edges.z
        moments: Complexes = z.mean(1) * np.abs(z[:, 1] - z[:, 0])
        return np.divide(np.add.reduceat(moments, self.first), self.length, dtype=np.complex128)

    def traced(self, chosen: Ints, owners: Ints, ends: Complexes) -> Strokes:
        """Some pieces, where all of them have been given new ends."""
        straight = self.edges.curve[self.first[chosen]] == NONE
        start, end = ends[chosen[straight]].T
        parts = [Strokes.straight(start, end, owners[straight])]
        made: dict[int, Strokes] = {}
        for piece, owner in zip(chosen[~straight], owners[~straight], strict=True):
            if piece not in made:
                made[piece] = self._stretch(piece, ends[piece])
            parts.append(made[piece].owned_by(owner))
        return Strokes.join(parts)

    def _stretch(self, piece: int, ends: Complexes) -> Strokes:
        rows = self.edges.take(slice(self.first[piece], self.last[piece] + 1))
        if (ends == self.ends[piece]).all():
            return rows
        t = np.append(rows.t[:, 0], rows.t[-1, 1])
        curve = Nudged(rows.curves[rows.curve[0]], t[[0, -1]], ends - self.ends[piece])
        return Strokes.along(curve, t, np.r_[ends[0], curve.trace(t[1:-1])[0], ends[1]])


def weld(edges: Strokes) -> tuple[Strokes, Complexes, Ints]:
    """The edges joined up, and the places and owners of the ends that are still free."""
    extent, rounding = extent_of(edges.z), rounding_of(edges.z)
    edges = edges.take((edges.curve != NONE) | (np.abs(np.diff(edges.z))[:, 0] > rounding))
    if not len(edges.z):
        return edges, np.empty(0, complex), np.empty(0, int)
    pieces = Pieces.of(edges)
    owners = edges.owner[pieces.first]
    original = _originals(pieces, owners, TWIN * extent)
    distinct = np.unique(original)
    reach = np.minimum(GAP * extent, pieces.length[distinct] / 4).repeat(2)
    curved = (edges.curve[pieces.first[distinct]] != NONE).repeat(2)
    ends = pieces.ends.copy()
    z, free = _close_gaps(ends[distinct].ravel(), reach, curved, rounding)
    ends[distinct] = z.reshape(-1, 2)
    if free.any():
        network = Network.of(pieces.traced(distinct, distinct, ends))
        at = np.flatnonzero(free)
        landed, z[at] = _land(z[at], distinct[at // 2], reach[at], network)
        free[at[landed]] = False
        ends[distinct] = z.reshape(-1, 2)
    is_free = np.zeros(ends.shape, dtype=bool)
    is_free[distinct] = free.reshape(-1, 2)
    piece, side = np.nonzero(is_free[original])
    return pieces.traced(original, owners, ends), ends[original[piece], side], owners[piece]


def _clusters(pairs: Ints, count: int) -> Ints:
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _close_pairs(z: Complexes, distance: float) -> Ints:
    """Each point with those of its few nearest neighbours that are within a distance."""
    tree = KDTree(to_xy(z))
    found = tree.query(tree.data, 8, distance_upper_bound=distance)[1]
    point, column = np.nonzero((found < len(z)) & (found != np.arange(len(z))[:, None]))
    return np.c_[point, found[point, column]]


def _originals(pieces: Pieces, owners: Ints, tolerance: float) -> Ints:
    """For each piece, the first that takes the same course."""
    pairs = _close_pairs(pieces.middles(), tolerance)
    a, b = pieces.ends[pairs.T]
    apart = np.minimum(np.abs(a - b).max(1), np.abs(a - b[:, ::-1]).max(1))
    alike = apart <= np.minimum(tolerance, pieces.length[pairs].min(1) / 100)
    cluster = _clusters(pairs[alike & (np.diff(owners[pairs])[:, 0] != 0)], len(owners))
    return np.unique(cluster, return_index=True)[1][cluster]


def _close_gaps(
    z: Complexes, reach: Floats, curved: Bools, rounding: float
) -> tuple[Complexes, Bools]:
    """Ends that meet no other, moved to those within reach; and which of them found none."""
    pairs = _close_pairs(z, max(reach.max(), rounding))
    gap = np.abs(np.diff(z[pairs]))[:, 0]
    loose = np.ones(len(z), dtype=bool)
    loose[pairs[gap <= rounding]] = False
    pairs = pairs[loose[pairs[:, 0]] & (gap <= reach[pairs].min(1))]
    cluster = _clusters(pairs, len(z))
    order = np.lexsort((~curved, loose, cluster))  # A line gives way to a curve, which stays true.
    senior = order[np.unique(cluster[order], return_index=True)[1]]
    return np.where(loose, z[senior[cluster]], z), loose & (np.bincount(cluster)[cluster] == 1)


def _land(z: Complexes, piece: Ints, reach: Floats, network: Network) -> tuple[Ints, Complexes]:
    """Which free ends reach the side of another piece, and where all of them then are."""
    lines = shapely.linestrings(to_xy(network.z[network.ends]))
    slack = reach.max() + BULGE * network.length * network.curved
    edge, end = shapely.STRtree(shapely.points(to_xy(z))).query(lines, "dwithin", slack)
    other = network.rank[edge] != piece[end]
    edge, end = edge[other], end[other]
    foot = network.foot(edge, z[end])[1]
    gap = np.abs(foot - z[end])
    hits = np.flatnonzero(gap <= reach[end])
    hits = hits[np.argsort(-gap[hits])]  # The nearest is written last.
    moved = z.copy()
    moved[end[hits]] = foot[hits]
    return end[hits], moved
