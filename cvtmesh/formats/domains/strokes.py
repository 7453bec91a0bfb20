"""What CAD and drawing programs draw: strokes made of straight runs and true curves."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.geometry.paths import Arc, Path
from cvtmesh.geometry.plane import Complexes, read_points
from cvtmesh.geometry.strokes import Strokes

MOST_SHAPES = 1_000_000  # Blocks within blocks let a tiny file ask for any number.

Piece = Floats | Path


class Stroke(NamedTuple):
    """One movement of the pen."""

    name: str | None
    edges: Strokes
    start: complex
    end: complex

    @property
    def is_closed(self) -> bool:
        return bool(abs(self.end - self.start) <= 1e-9 * np.abs(np.diff(self.edges.z)).sum())


def stroke(name: str | None, pieces: list[Piece]) -> list[Stroke]:
    """The stroke through some pieces in order, unless it has no length."""
    parts: list[Strokes] = []
    run: list[Complexes] = []  # The straight edges since the last curve.
    for piece in pieces:
        if isinstance(piece, Path):
            z = np.concatenate([*run, piece.polyline[:1]])
            parts += [Strokes.straight(z[:-1], z[1:]), piece.strokes]
            run = [piece.polyline[-1:]]
        elif len(piece):
            run.append(read_points(piece, "a stroke"))
    if not run:
        return []
    z = np.concatenate(run)
    edges = Strokes.join([*parts, Strokes.straight(z[:-1], z[1:])])
    edges = edges.take(edges.z[:, 0] != edges.z[:, 1])
    first = next(piece for piece in pieces if isinstance(piece, Path) or len(piece))
    start = first.polyline[0] if isinstance(first, Path) else complex(*first[0])
    return [Stroke(name, edges, start, z[-1])] if len(edges.z) else []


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
