"""The true curves behind arcs and splines, and how finely they are traced."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.geometry.plane import Complexes, to_complex, to_xy

STEP = 2.0  # The degrees by which a curve may turn between two points of its polyline.
BULGE = 0.01  # A curve strays from such a chord by under this share of its length (STEP / 4).
SAG = 2.5e-5  # And by under this share of the whole curve's length, as a circle does.


class Smooth(ABC):
    """A parametric curve."""

    @abstractmethod
    def trace(self, t: Floats) -> tuple[Complexes, Complexes]:
        """The points at these parameters, and the velocities there."""

    def at(self, t: Floats) -> Floats:
        """The (n, 2) points at (n,) parameters."""
        return to_xy(self.trace(np.asarray(t, dtype=float))[0])

    def refine(self, t: Floats) -> Floats:
        """These parameters, and enough between them that no step exceeds STEP or SAG."""
        for _ in range(16):  # A cusp turns by 180° however closely it is approached.
            # The probes stay off the ends, where a Bézier curve may be at rest.
            probes = t[:-1, None] + np.diff(t)[:, None] * (0.01, 0.25, 0.5, 0.75, 0.99)
            velocity = self.trace(probes.ravel())[1].reshape(probes.shape)
            turn = np.abs(np.angle(velocity[:, 1:] * velocity[:, :-1].conj(), deg=True)).sum(1)
            length = np.abs(velocity).mean(1) * np.diff(t)
            coarse = (turn > STEP) | (length * np.radians(turn) / 8 > SAG * length.sum())
            if not coarse.any():
                break
            t = np.union1d(t, probes[coarse, 2])
        return t


@dataclass(frozen=True)
class Conic(Smooth):
    """An ellipse by its two semi-axes. The parameter is in degrees from the first."""

    centre: complex
    first: complex
    second: complex
    whole: bool = field(default=False, compare=False)  # If so, nobody gave its axes' ends.

    def trace(self, t: Floats) -> tuple[Complexes, Complexes]:
        turn = direction(t)
        velocity: Any = (self.second * turn.real - self.first * turn.imag) * (np.pi / 180)
        return self.centre + (self.first * turn.real + self.second * turn.imag), velocity

    def steps(self, start: float, end: float) -> Floats:
        t = np.linspace(start, end, max(2, int(np.ceil((end - start) / STEP - 1e-9))) + 1)
        return t if self.second == self.first * 1j else self.refine(t)


class Nurbs(Smooth):
    """A rational B-spline. Its control points are relative to an origin, to keep their digits."""

    def __init__(
        self, control: Complexes, weights: Floats, knots: Floats, degree: int, *, origin: complex
    ) -> None:
        from scipy.interpolate import BSpline

        self.origin = origin
        homogeneous = np.c_[to_xy(control * weights), weights]
        self.spline = BSpline(knots, homogeneous, degree)

    def trace(self, t: Floats) -> tuple[Complexes, Complexes]:
        value, slope = self.spline(t), self.spline(t, nu=1)
        point = to_complex(value[:, :2] / value[:, 2:])
        return self.origin + point, (to_complex(slope[:, :2]) - point * slope[:, 2]) / value[:, 2]

    def smooth_stretches(self) -> list[Floats]:
        """The parameters of a polyline for each part between kinks."""
        knots, degree = self.spline.t, self.spline.k
        joints = np.unique(knots[degree:-degree])
        nudge = 1e-6 * np.diff(joints)
        before = self.trace(joints[1:-1] - nudge[:-1])[1]
        after = self.trace(joints[1:-1] + nudge[1:])[1]
        # Files round their control points, so smooth joints turn a little too.
        kinked = np.abs(np.angle(after * before.conj(), deg=True)) > 0.1
        kinked |= (before == 0) | (after == 0) | (degree == 1)
        cuts = np.flatnonzero(np.r_[True, kinked, True])
        return [
            self.refine(np.interp(np.arange(4 * a, 4 * b + 1) / 4, np.arange(len(joints)), joints))
            for a, b in pairwise(cuts)
        ]


def direction(degrees: Floats) -> Complexes:
    """Unit vectors, exact at multiples of 90°."""
    quarters = np.rint(degrees / 90)
    axis = np.array([1, 1j, -1, -1j])[quarters.astype(np.int64) % 4]
    return axis * np.exp(1j * np.radians(degrees - 90 * quarters))
