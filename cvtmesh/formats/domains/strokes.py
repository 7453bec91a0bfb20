"""What CAD and drawing programs draw: strokes made of straight runs and true curves."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.geometry.paths import Arc, Path
from cvtmesh.geometry.plane import read_points
from cvtmesh.geometry.strokes import Strokes

MOST_SHAPES = 1_000_000  # Blocks within blocks let a tiny file ask for any number.

Piece = Floats | Path


class Stroke(NamedTuple):
    """One movement of the pen."""

    name: str | None
    z: list[complex]  # The points that it passes through, with the polylines of its curves.
    curves: dict[int, Path]  # By the point at which each starts.

    @property
    def is_closed(self) -> bool:
        return abs(self.z[-1] - self.z[0]) <= 1e-9 * sum(abs(b - a) for a, b in pairwise(self.z))


def stroke(name: str | None, pieces: list[Piece]) -> list[Stroke]:
    """The stroke through some pieces in order, unless it has no length."""
    z: list[complex] = []
    curves = {}
    for piece in pieces:
        if isinstance(piece, Path):
            curves[len(z)] = piece
            z += piece.polyline.tolist()
        elif len(piece):
            z += read_points(piece, "a stroke").tolist()
    return [Stroke(name, z, curves)] if any(point != z[0] for point in z) else []


def edges_of(strokes: list[Stroke]) -> Strokes:
    """The edges of strokes in order, each owned by the index of its own."""
    z = np.array([point for each in strokes for point in each.z])
    sizes = np.array([len(each.z) for each in strokes], dtype=int)
    owner = np.arange(len(strokes)).repeat(sizes)
    parts = [Strokes.straight(z[:-1], z[1:])]
    curved = np.zeros(len(parts[0].z), dtype=bool)
    for each, first in zip(strokes, np.cumsum(sizes) - sizes, strict=True):
        for start, curve in each.curves.items():
            parts.append(curve.strokes)
            curved[first + start :][: len(parts[-1].z)] = True
    rows = np.arange(len(curved))
    rows[curved] = len(rows) + np.arange(curved.sum())  # A curve's edges replace its chords.
    drawn = (owner[:-1] == owner[1:]) & (z[:-1] != z[1:])
    return Strokes.join(parts).take(rows[drawn]).owned_by(owner[1:][drawn])


def elliptic_arc(centre: Floats, axes: Floats, start: float, sweep: float) -> list[Piece]:
    """The curve centre + (cos t, sin t) @ axes, for radians t. The axes need not be square."""
    turn, radii, directions = np.linalg.svd(axes)
    if abs(sweep) < 1e-6 or radii[1] <= 1e-9 * radii[0]:  # It is straight, or seen edge on.
        t = np.linspace(start, start + sweep, 2)
        return [centre + np.c_[np.cos(t), np.sin(t)] @ axes]
    if radii[0] - radii[1] <= 1e-12 * radii[0]:  # On a circle, any axis is the major one.
        turn, radii, directions = axes / radii[0], radii[:1], np.eye(2)
    elif np.linalg.det(directions) < 0:
        turn, directions = turn * [1, -1], directions * [[1], [-1]]
    x, y = [np.cos(start), np.sin(start)] @ turn
    first, tilt = np.degrees([np.arctan2(y, x), np.arctan2(directions[0, 1], directions[0, 0])])
    last = first + np.degrees(sweep) * np.sign(np.linalg.det(turn))
    return [Arc.about(centre, radii, first, last, tilt)]
