"""Arcs and splines: the curved pieces of outlines, boundaries and embedded lines."""

from typing import Any, Self

import numpy as np
import shapely

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.geometry.curves import Conic, Nurbs, Smooth, direction
from cvtmesh.geometry.plane import (
    Complexes,
    cross,
    dot,
    read_numbers,
    read_point,
    read_points,
    refusal,
    rounding_of,
    to_complex,
    to_xy,
)
from cvtmesh.geometry.strokes import Strokes

FLAT = 1e-7  # A curve that strays from its chord by under this share of it is straight.


class Path:
    """A curve from one point to another.

    It is traced in a direction that its geometry fixes, so that a path and its reverse give the
    same mesh, bit for bit.
    """

    strokes: Strokes
    polyline: Complexes  # From the start to the end.

    def _set(self, parts: list[Strokes], backwards: bool) -> Self:
        strokes = Strokes.join(parts)
        polyline = np.append(strokes.z[:, 0], strokes.z[-1, 1])
        self.strokes = strokes.flipped() if backwards else strokes
        self.polyline = polyline[::-1] if backwards else polyline
        return self

    @property
    def start(self) -> Floats:
        return to_xy(self.polyline[0])

    @property
    def end(self) -> Floats:
        return to_xy(self.polyline[-1])

    @property
    def geometry(self) -> shapely.LineString:
        """The path as shapely, flattened in steps of about 2°."""
        return shapely.LineString(to_xy(self.polyline))

    def reversed(self) -> Self:
        """The same path, from its end to its start."""
        other = object.__new__(type(self))
        other.strokes, other.polyline = self.strokes.flipped(), self.polyline[::-1]
        return other

    def __repr__(self) -> str:
        return f"<{type(self).__name__} from {self.start.tolist()} to {self.end.tolist()}>"


class Arc(Path):
    """The circular arc from `start` to `end` that passes through a third point."""

    def __init__(self, start: Any, through: Any, end: Any) -> None:
        a, b, c = (read_point(p, "a point of an arc") for p in (start, through, end))
        backwards = bool(cross(b - a, c - a) < 0)
        if backwards:
            a, c = c, a
        middle, chord = b - a, c - a
        twice_area = cross(middle, chord)
        if twice_area <= FLAT * abs(middle) * abs(chord - middle):
            if dot(middle, chord - middle) <= 0:
                raise refusal("no arc passes through its three points in order, near <here>", b)
            self._set([Strokes.straight([a], [c])], backwards)
            return
        spoke = 0.5j * (abs(middle) ** 2 * chord - abs(chord) ** 2 * middle) / twice_area
        conic = Conic(complex(a - spoke), complex(spoke), complex(spoke * 1j))
        sweep = np.angle(1 + chord / spoke, deg=True) % 360
        self._set([_traced(conic, conic.steps(0, sweep), (a, c))], backwards)

    @classmethod
    def about(
        cls, centre: Any, radii: Any, start_angle: float, end_angle: float, angle: float = 0
    ) -> Self:
        """A circular or elliptic arc, anticlockwise if `end_angle` is the greater.

        `radii` is one radius or two semi-axes, the first of them turned by `angle` from the x
        axis. All angles are in degrees. On an ellipse, the angle θ is at (a cos θ, b sin θ).
        """
        middle = read_point(centre, "a centre")
        axes = read_numbers(radii, "a radius")
        if len(axes) not in (1, 2) or axes.min() <= 0:
            raise refusal(f"the curve about <here> needs positive radii, not {radii!r}", middle)
        first, last, tilt = read_numbers([start_angle, end_angle, angle], "an arc's angles")
        low, high = sorted((first, last))
        if not 0 < high - low < 360 + 1e-6:
            raise refusal("the arc about <here> must sweep over 0° and at most 360°", middle)
        axis = complex(direction(np.array(tilt)))
        whole = bool(high - low > 360 - 1e-6)
        conic = Conic(middle, complex(axis * axes[0]), complex(axis * axes[-1] * 1j), whole)
        strokes = _whole(conic, low) if whole else _traced(conic, conic.steps(low, high))
        return object.__new__(cls)._set([strokes], bool(last < first))


class Spline(Path):
    """The cubic spline through some points. If the last is the first, it closes smoothly."""

    def __init__(self, points: Any) -> None:
        from scipy.interpolate import make_interp_spline

        z = read_points(points, "a spline", 2)
        rounding = rounding_of(z)
        z = z[np.append(True, np.abs(np.diff(z)) > rounding)]
        closed = abs(z[0] - z[-1]) <= rounding
        if closed and len(z) < 4:
            raise refusal("the spline at <here> has too few distinct points", z[0])
        if closed:
            z = np.roll(z[:-1], -z[:-1].argmin())
            z = np.append(z, z[0])
        backwards = _runs_backwards(z)
        z = z[::-1] if backwards else z
        along = np.append(0, np.abs(np.diff(z)).cumsum())
        degree = 3 if closed else min(3, len(z) - 1)
        fit = make_interp_spline(
            along / along[-1], to_xy(z - z[0]), degree, bc_type="periodic" if closed else None
        )
        curve = Nurbs(to_complex(fit.c), np.ones(len(fit.c)), fit.t, degree, origin=z[0])
        self._set(_stretches(curve, (z[0], z[-1])), backwards)

    @classmethod
    def from_control_points(
        cls, points: Any, degree: int = 3, knots: Any = None, weights: Any = None
    ) -> Self:
        """A Bézier curve, B-spline or NURBS, split at any kinks.

        By default the knots are evenly spaced and the curve ends at its outer control points.
        """
        if not isinstance(degree, int | np.integer) or degree < 1:
            raise InputError(f"a spline's degree must be a whole number from 1, not {degree!r}")
        z = read_points(points, "a spline", 2 if knots is None else degree + 1)
        degree = min(int(degree), len(z) - 1)
        if knots is None:
            knots = np.clip(np.arange(-degree, len(z) + 1), 0, len(z) - degree)
        knots = read_numbers(knots, "a spline's knots")
        weights = read_numbers(np.ones(len(z)) if weights is None else weights, "weights")
        count = len(z) + degree + 1
        if len(knots) != count or (np.diff(knots) < 0).any() or knots[degree] == knots[len(z)]:
            raise refusal(f"the spline at <here> needs {count} rising knots", z[0])
        if len(weights) != len(z) or weights.min() <= 0:
            raise refusal(f"the spline at <here> needs {len(z)} positive weights", z[0])
        backwards = _runs_backwards(z)
        if backwards:
            z, weights, knots = z[::-1], weights[::-1], knots[-1] - knots[::-1]
        curve = Nurbs(z - z[0], weights, knots, degree, origin=z[0])
        clamped = knots[0] == knots[degree] and knots[-1] == knots[len(z)]
        parts = _stretches(curve, (z[0], z[-1]) if clamped else None)
        return object.__new__(cls)._set(parts, backwards)


def through(pieces: list[Any], what: str, *, closed: bool) -> Strokes:
    """The edges along points and paths in order, with straight ones between them."""
    runs = [
        piece.polyline[[0, -1]] if isinstance(piece, Path) else read_points(piece, what)
        for piece in pieces
    ]
    z = np.concatenate(runs)
    curved = [i for i, piece in enumerate(pieces) if isinstance(piece, Path)]
    straight = np.ones(len(z), dtype=bool)
    straight[np.cumsum([len(run) for run in runs])[curved] - 2] = False
    straight[-1] = closed
    joins = Strokes.straight(z[straight], np.roll(z, -1)[straight])
    return Strokes.join([joins, *(pieces[i].strokes for i in curved)])


def _runs_backwards(z: Complexes) -> bool:
    first = (z != z[::-1]).argmax()
    return bool(z[first] > z[-1 - first])


def _traced(curve: Smooth, t: Floats, ends: tuple[complex, complex] | None = None) -> Strokes:
    z = curve.trace(t)[0]
    if ends:
        z[0], z[-1] = ends
    return Strokes.along(curve, t, z)


def _whole(conic: Conic, start: float) -> Strokes:
    """A full turn, with a vertex at each quarter."""
    quarters = start + 90 * np.arange(5)
    t: Floats = np.union1d(conic.steps(start, start + 360).round(9), quarters.round(9))
    z = conic.trace(t)[0]
    z[-1] = z[0]
    return Strokes.along(conic, t, z, np.searchsorted(t, quarters.round(9)))


def _stretches(curve: Nurbs, ends: tuple[complex, complex] | None) -> list[Strokes]:
    parts = [_traced(curve, t) for t in curve.smooth_stretches()]
    if ends:
        parts[0].z[0, 0], parts[-1].z[-1, 1] = ends
    return [_straightened(part) for part in parts]


def _straightened(part: Strokes) -> Strokes:
    start, end = part.z[0, 0], part.z[-1, 1]
    chord, offsets = end - start, part.z - start
    flat = np.abs(cross(chord, offsets)).max() <= FLAT * abs(chord) ** 2
    if flat and np.abs(offsets).max() <= abs(chord) * (1 + FLAT):
        return Strokes.straight([start], [end])
    return part
