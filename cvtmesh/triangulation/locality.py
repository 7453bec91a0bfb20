"""An order of points in which neighbours are near in memory too."""

import numpy as np

from cvtmesh.arrays import Floats

BITS = 26  # Of each coordinate, in a place on the curve.


def along_curve(points: Floats) -> np.ndarray:
    """Places on Morton's curve: points that are close in this order are close in the plane."""
    offsets = np.array([axis - axis.min() for axis in points.T])
    x, y = (offsets / (offsets.max() or 1.0) * (2**BITS - 1)).astype(np.int64)
    return _spread(x) | _spread(y) << 1


def _spread(bits: np.ndarray) -> np.ndarray:
    """Put a zero before each bit."""
    for shift in (16, 8, 4, 2, 1):
        bits = (bits | bits << shift) & (2**64 // (2**shift + 1))
    return bits
