"""Loose edges, straight or curved: the one form that all input takes before it is noded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.geometry.curves import Smooth
from cvtmesh.geometry.plane import Complexes, cross, require_finite, to_complex


@dataclass(frozen=True, eq=False)
class Strokes:
    """Edges in no order. A curve is there as the short steps of its polyline."""

    z: Complexes  # (m, 2) ends.
    hard: Bools  # (m, 2): whether an end must be a vertex, or merely samples a curve.
    curve: Ints  # (m,) into `curves`; NONE if straight.
    t: Floats  # (m, 2) parameters on that curve.
    owner: Ints  # (m,): the region, line or point that drew it.
    sign: Ints  # (m,): 1 if the owner lies to the left, -1 to the right; 0 for a lone point.
    curves: tuple[Smooth, ...] = ()

    @classmethod
    def straight(cls, start: Any, end: Any, owner: Any = 0, sign: Any = 1) -> Self:
        z = np.column_stack([start, end]).astype(np.complex128, copy=False)
        zeros = np.zeros(len(z), dtype=np.int64)
        hard = np.ones(z.shape, dtype=bool)
        return cls(z, hard, zeros + NONE, np.zeros(z.shape), zeros + owner, zeros + sign)

    @classmethod
    def along(cls, curve: Smooth, t: Floats, z: Complexes, vertices: Any = (0, -1)) -> Self:
        """A curve's polyline, some of whose points are vertices."""
        hard = np.zeros(len(t), dtype=bool)
        hard[np.asarray(vertices)] = True
        zeros = np.zeros(len(t) - 1, dtype=np.int64)
        return cls(_steps(z), _steps(hard), zeros, _steps(t), zeros, zeros + 1, (curve,))

    @classmethod
    def join(cls, parts: Sequence["Strokes"]) -> "Strokes":
        if len(parts) < 2:
            return parts[0] if parts else cls.straight([], [])
        numbers: dict[Smooth, int] = {}
        renumbered = []
        for part in parts:
            used, index = np.unique(part.curve, return_inverse=True)
            new = [
                NONE if c == NONE else numbers.setdefault(part.curves[c], len(numbers))
                for c in used.tolist()
            ]
            renumbered.append(replace(part, curve=np.array(new, dtype=np.int64)[index]))
        columns = zip(*(part._columns() for part in renumbered), strict=True)
        z, hard, curve, t, owner, sign = map(np.concatenate, columns)
        return cls(z, hard, curve, t, owner, sign, tuple(numbers))

    def _columns(self) -> tuple[Any, ...]:
        return self.z, self.hard, self.curve, self.t, self.owner, self.sign

    def take(self, which: Any) -> "Strokes":
        z, hard, curve, t, owner, sign = (column[which] for column in self._columns())
        return Strokes(z, hard, curve, t, owner, sign, self.curves)

    def owned_by(self, owner: Any) -> "Strokes":
        return replace(self, owner=np.zeros_like(self.owner) + owner)

    def flipped(self) -> "Strokes":
        return replace(self, sign=-self.sign)

    def anticlockwise(self) -> "Strokes":
        """One closed ring, with its owner on the inside."""
        area = (cross(*(self.z - self.z[0, 0]).T) * self.sign).sum()
        return self.flipped() if area < 0 else self


def _steps(values: Any) -> Any:
    return np.column_stack([values[:-1], values[1:]])


def _linework(lines: Any, what: str) -> tuple[Complexes, Ints, Ints]:
    """The points of shapely lines, the line that each is on, and those that start an edge."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    require_finite(xy, what)
    return to_complex(xy), line, np.flatnonzero(line[1:] == line[:-1])


def from_lines(lines: Any, what: str) -> Strokes:
    z, _, start = _linework(lines, what)
    return Strokes.straight(z[start], z[start + 1])


def from_polygons(polygons: Any, owners: Ints) -> Strokes:
    """The rings of an array of shapely polygons, each with its owner on the proper side."""
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    z, ring, start = _linework(rings, "an outline")
    # The signed area, unlike the turn at an extreme vertex, is not misled by a small twist.
    local = z - z[np.searchsorted(ring, ring)]
    area = np.bincount(ring[start], cross(local[start], local[start + 1]), len(rings))
    is_shell = np.searchsorted(polygon, polygon) == np.arange(len(rings))
    sign = np.where(is_shell == (area >= 0), 1, -1)
    return Strokes.straight(z[start], z[start + 1], owners[polygon][ring[start]], sign[ring[start]])
