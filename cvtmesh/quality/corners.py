"""Which triangles owe their shape to a sharp corner of the input."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.quality.topology import Topology, turned

# A wider wedge has room for two triangles of shape 0.98, so it excuses nothing.
WIDEST = np.radians(100)
NEAR_BEST = 0.9  # The share of the best possible shape that a forced triangle must reach.
FANNED = np.radians(35)  # A sharper corner's long sides call for thin triangles beside them.
WIDENING = 0.2  # A fan's triangles are forced if each spans this share of its turn from the tip.


class Corners(NamedTuple):
    angle: Floats  # In degrees, of the sharpest corner whose tip a triangle fills; else inf.
    forced: Bools


def find_corners(topology: Topology, shape: Floats) -> Corners:
    """A corner is a wedge between two constrained edges, filled by one triangle or by two."""
    corners = Corners(np.full(len(shape), np.inf), np.zeros(len(shape), bool))
    spokes = np.flatnonzero(topology.constrained)
    closed = topology.constrained[turned(spokes, 2)]
    seconds = topology.twin[turned(spokes[~closed], 2)]
    pairs = np.stack([spokes[~closed], seconds])[:, topology.constrained[turned(seconds, 2)]]
    for fan in spokes[None, closed], pairs:
        wedge = _angles_at(topology, fan).sum(axis=0)
        sharp = (wedge > 0) & (wedge < WIDEST)
        triangles, wedge = fan[:, sharp] // 3, wedge[sharp]
        best = _isosceles_shape(wedge / len(fan))
        well_divided = best >= _isosceles_shape(wedge / (3 - len(fan)))
        near_best = shape[triangles] >= NEAR_BEST * best
        corners.forced[triangles[near_best & well_divided & (best < 0.99)]] = True
        for members in triangles:
            np.minimum.at(corners.angle, members, np.degrees(wedge))
    for step in (2, 0):
        _add_fans(topology, shape, corners, spokes[closed], step)
    return corners


def _add_fans(topology: Topology, shape: Floats, corners: Corners, tips: Ints, step: int) -> None:
    """Go round each sharp tip inside the mesh, for as long as isosceles triangles keep widening.

    Step 2 goes anticlockwise, and step 0 clockwise.
    """
    wedge = _angles_at(topology, tips)
    going = (wedge > 0) & (wedge < FANNED) & corners.forced[tips // 3]
    spokes, turn = tips, wedge / 2
    while going.any():
        beyond = topology.twin[turned(spokes, step)]
        going &= beyond != NONE
        spokes, wedge, turn = turned(beyond[going], 1 - step // 2), wedge[going], turn[going]
        apex = _angles_at(topology, spokes)
        best = _isosceles_shape(apex)
        going = (apex > np.maximum(WIDENING * turn, wedge / 2)) & (apex < FANNED)
        going &= shape[spokes // 3] >= NEAR_BEST * best
        corners.forced[spokes[going] // 3] = True
        np.minimum.at(corners.angle, spokes[going] // 3, np.degrees(wedge[going]))
        turn = turn + apex


def _angles_at(topology: Topology, spokes: Ints) -> Floats:
    plane = topology.points.view(complex)[:, 0]
    tip, ahead, behind = (plane[topology.origin[turned(spokes, step)]] for step in range(3))
    return np.angle((behind - tip) * (ahead - tip).conj())


def _isosceles_shape(apex: Floats) -> Floats:
    """The best shape of any triangle that has this angle."""
    return np.sqrt(3) * np.sin(apex) / (2 - np.cos(apex))
