"""Which edges of a network come close to which."""

from typing import NamedTuple

import numpy as np
import shapely

from cvtmesh.arrays import Bools, Floats, Ints
from cvtmesh.geometry.curves import BULGE
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import Complexes, ratio, to_xy

SLIVER = 1e-4  # No sliver is wider than this share of √(its length × the domain's size),
SLENDER = 0.02  # nor than this share of its length.
NEAR = 1e-6  # Single precision, or seven typed digits, misplace a point by this share at most.
BATCH = 256  # Edges looked up at once. Long slanted edges can each have thousands of neighbours.


class Contacts(NamedTuple):
    """Vertices that lie close to edges which they do not end."""

    vertex: Ints
    own: Ints  # An edge that the vertex does end.
    edge: Ints
    u: Floats  # The nearest point of the true edge, as a fraction of it,
    foot: Complexes  # and as a place.
    distance: Floats

    def take(self, rows: Ints) -> "Contacts":
        return Contacts._make(column[rows] for column in self)


class Pairs(NamedTuple):
    """Neighbouring edges, of which the other is curved, comes close or may cross."""

    edge: Ints
    other: Ints
    local: Complexes  # (k, 2): the other's ends, in the frame where the edge runs from 0 to 1.
    shared: Bools  # (k, 2): whether each of those also ends the edge.


def sliver_width(length: Floats, size: float) -> Floats:
    """The width below which something of this length is a sliver, in a domain of this size.

    It shrinks with the length, so that a small round hole is no sliver.
    """
    return np.minimum(SLIVER * np.sqrt(size * np.minimum(length, size)), SLENDER * length)


def survey(network: Network, first_name: int) -> tuple[Pairs, Contacts]:
    """The close encounters in a network. Owners from `first_name` on also see what is NEAR."""
    length = network.length
    reach = sliver_width(length, network.extent)
    reach += BULGE * length * network.curved + 5 * network.rounding
    reach[network.claimed[network.owner >= first_name]] += NEAR * network.extent
    boxes = _boxes(network, reach)
    tree = shapely.STRtree(boxes)
    batches = []
    step = len(boxes) + 1 if len(boxes) < 4 * BATCH else BATCH
    for first in range(0, len(boxes) + 1, step):
        edge, other = tree.query(boxes[first : first + step])
        batches.append(_examine(network, edge + first, other, reach))
    columns = batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
    edge, other, local, shared, close = columns
    pair, end = np.nonzero(close)
    vertex = network.ends[other[pair], end]
    z = network.z[vertex]
    u, foot = network.foot(edge[pair], z) if len(z) else (z.real, z)
    contacts = Contacts(vertex, other[pair], edge[pair], u, foot, np.abs(z - foot))
    return Pairs(edge, other, local, shared), contacts


def _boxes(network: Network, reach: Floats) -> np.ndarray:
    """Each edge's padded box, as its diagonal: the tree sees only bounds.

    The boxes are square to the prevailing direction, which keeps those of tilted layers thin.
    """
    chord = network.chord / (network.length.max(initial=0) or 1)
    turn = np.exp(-0.25j * np.angle((chord**4).sum()))
    chord = network.chord * turn
    middle = (network.start - network.z[0]) * turn + chord / 2
    spread = np.abs(chord.real) + 1j * np.abs(chord.imag) + reach * (2 + 2j)
    return shapely.linestrings(to_xy(middle[:, None] + spread[:, None] * (-0.5, 0.5)))


def _examine(network: Network, edge: Ints, other: Ints, reach: Floats) -> tuple[np.ndarray, ...]:
    """The columns of `Pairs` for the pairs that matter, and which of their ends are close."""
    edge, other = edge[edge != other], other[edge != other]
    vertex, ends, chord = network.ends[other], network.ends[edge], network.chord[edge, None]
    offset = network.z[vertex] - network.start[edge, None]
    local = offset * ratio(1, chord)
    shared = (vertex == ends[:, :1]) | (vertex == ends[:, 1:])
    distance = np.abs(offset - local.real.clip(0, 1) * chord)
    close = (distance < np.maximum(reach[edge], reach[other])[:, None]) & ~shared
    straddles = (local.imag[:, 0] * local.imag[:, 1] < 0) & ~(shared[:, 0] | shared[:, 1])
    matters = close[:, 0] | close[:, 1] | straddles | network.curved[other]
    return tuple(column[matters] for column in (edge, other, local, shared, close))
