"""Whether a mesh is fit to solve on, where it is worst, and why."""

import math
import os
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.checks import whole_number
from cvtmesh.consistency import check_arrays
from cvtmesh.errors import InputError, place
from cvtmesh.quality.corners import Corners, find_corners
from cvtmesh.quality.defects import Defect, counted, find_defects
from cvtmesh.quality.measures import MEASURES, bulges, measure, size_ratios
from cvtmesh.quality.summary import summarise
from cvtmesh.quality.text import describe
from cvtmesh.quality.topology import Topology

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

GOOD_ANGLE, FAIR_ANGLE = 30, 15  # The smallest angle, in degrees, that earns each verdict.
FAIR_JACOBIAN = 0.1  # Of a curved element. Straight ones are judged by their angles first.
WELL_SHAPED = 0.9
SLACK = 1e-9  # A mesh made to a limit passes that limit, whatever the last digits say.


class Triangle(NamedTuple):
    """An entry in the list of worst triangles."""

    number: int
    centre: Point
    corners: list[list[float]]
    region: str | None
    shape: float
    min_angle: float
    max_angle: float
    forced: bool
    cause: str


class Report:
    """The quality of a mesh. Each measure is an array with one value a triangle.

    Those of single triangles are taken at once, and the rest on first use.
    """

    def __init__(self, mesh: "Mesh") -> None:
        self.mesh = mesh
        self._points, self._corners, self._midsides = _checked(mesh)
        measures = measure(self._points, self._corners, self._midsides)
        backward, forward = np.count_nonzero(measures.area < 0), np.count_nonzero(measures.area > 0)
        self.clockwise = bool(backward > forward)
        if self.clockwise:
            self._corners = self._corners.take([0, 2, 1], axis=1)
            if self._midsides is not None:
                self._midsides = self._midsides.take([2, 1, 0], axis=1)
            measures = measure(self._points, self._corners, self._midsides)
        self._measures = measures
        self.shape = measures.shape
        self.min_angle, self.max_angle = measures.min_angle, measures.max_angle
        self.radius_ratio, self.aspect_ratio = measures.radius_ratio, measures.aspect_ratio
        self.skew, self.scaled_jacobian = measures.skew, measures.scaled_jacobian

    @cached_property
    def area(self) -> Floats:
        """The area within the edges, curved or not. It is negative for an inverted triangle."""
        if self._midsides is None:
            return self._measures.area
        return self._measures.area + bulges(self._points, self._corners, self._midsides)

    @cached_property
    def size_ratio(self) -> Floats | None:
        """Size over the size asked for, or None if the mesh does not say what that was."""
        sizes = self.mesh.sizes
        return None if sizes is None else size_ratios(self._measures.area, self._corners, sizes)

    @property
    def neighbour_ratio(self) -> Floats:
        """The largest step in size from a triangle to one across an edge."""
        return self.topology.neighbour_ratio

    @property
    def measures(self) -> dict[str, Floats]:
        """Every measure that this mesh has, by name."""
        return {name: values for name in MEASURES if (values := getattr(self, name)) is not None}

    @property
    def valences(self) -> Ints:
        """The number of edges at each point."""
        return self.topology.valences

    @property
    def non_delaunay_edges(self) -> Ints:
        """The (k, 2) points of edges that a flip would improve, and that are free to flip."""
        return self.topology.non_delaunay

    @property
    def forced(self) -> Bools:
        """Which triangles are about as good as a sharp corner of the input lets them be."""
        return self._wedges.forced

    @cached_property
    def score(self) -> Floats:
        """What `worst` ranks by: the shape, or less where curved edges distort a triangle."""
        return np.minimum(self.shape, 2 * self.scaled_jacobian)

    @cached_property
    def topology(self) -> Topology:
        return Topology(self.mesh, self._points, self._corners, self._measures.area)

    @cached_property
    def defects(self) -> list[Defect]:
        """One entry for each kind of fault that is present."""
        return find_defects(self.topology, self._measures, self._midsides, self.mesh.boundaries)

    @cached_property
    def verdict(self) -> str:
        """One of "good", "fair", "poor" and "unfit". Forced triangles do not count against it."""
        if any(defect.serious for defect in self.defects):
            return "unfit"
        free = ~self.forced
        angle = self.min_angle.min(where=free, initial=60) + SLACK
        if angle < FAIR_ANGLE or self.scaled_jacobian.min(where=free, initial=1) < FAIR_JACOBIAN:
            return "poor"
        return "fair" if angle < GOOD_ANGLE else "good"

    def worst(self, count: int = 10, *, forced: bool | None = None) -> list[Triangle]:
        """The worst triangles, worst first: all, or only those that are or are not forced."""
        score = self.score
        if forced is not None:
            score = np.where(self.forced == forced, score, np.inf)
        count = min(whole_number(count, "count", 0), int(np.count_nonzero(score < np.inf)))
        if not count:
            return []
        chosen = np.flatnonzero(score <= np.partition(score, count - 1)[count - 1])
        chosen = chosen[np.argsort(score[chosen], kind="stable")[:count]]
        names = {NONE: None, **dict(enumerate(self.mesh.regions))}
        return [self._entry(t, names[self.topology.region[t]]) for t in chosen.tolist()]

    def failures(
        self,
        *,
        min_angle: float | None = None,
        max_angle: float | None = None,
        min_shape: float | None = None,
    ) -> list[str]:
        """A message for each kind of serious defect, and each broken limit; empty for a pass."""
        limits = [
            ("min_angle", min_angle, -1, "an angle below {:g} degrees", self.min_angle),
            ("max_angle", max_angle, +1, "an angle above {:g} degrees", self.max_angle),
            ("min_shape", min_shape, -1, "a shape below {:g}", self.shape),
        ]
        messages = [str(defect) for defect in self.defects if defect.serious]
        for name, limit, sign, phrase, values in limits:
            if limit is None:
                continue
            if not isinstance(limit, Real) or not math.isfinite(limit):
                raise InputError(f"{name} must be a finite number, not {limit!r}")
            excess = sign * (values - limit)
            if (failing := excess > SLACK).any():
                worst, forced = excess.argmax(), np.count_nonzero(failing & self.forced)
                messages.append(
                    f"{counted(int(failing.sum()), 'triangle')} with {phrase.format(limit)}"
                    + (f" ({forced:,} forced by sharp corners)" if forced else "")
                    + f"; the worst has {values[worst]:.6g} at {place(self._centre(worst))}"
                )
        return messages

    def to_dict(self) -> dict[str, Any]:
        """Plain data that is valid JSON. docs/quality.md has its schema."""
        return summarise(self)

    def write_html(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write an interactive page that is one file and needs no network."""
        from cvtmesh.quality.page import write_page

        write_page(self, path, title or "Mesh quality")

    def __str__(self) -> str:
        return describe(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from cvtmesh.quality.notebook import show_report

        return show_report(self)

    def __reduce__(self) -> tuple[type, tuple["Mesh"]]:
        return Report, (self.mesh,)  # Measuring again is quicker than sending the measures.

    @cached_property
    def _wedges(self) -> Corners:
        return find_corners(self.topology, self.score)

    def _centre(self, triangle: int | np.integer) -> Point:
        x, y = self._points[self._corners[triangle]].mean(axis=0).tolist()
        return x, y

    def _entry(self, t: int, region: str | None) -> Triangle:
        corners = self._points[self.mesh.triangles[t, :3]].tolist()
        figures = float(self.shape[t]), float(self.min_angle[t]), float(self.max_angle[t])
        forced = bool(self.forced[t])
        return Triangle(t, self._centre(t), corners, region, *figures, forced, self._cause(t))

    def _cause(self, t: int) -> str:
        corner = f"a corner of {self._wedges.angle[t]:.3g} deg"
        if self.shape[t] <= 0:
            return "inverted" if self.shape[t] else "flat"
        if self.score[t] < self.shape[t]:
            return f"{'folded' if self.scaled_jacobian[t] < 0 else 'distorted'} by a curved edge"
        if self.forced[t]:
            return f"forced by {corner}"
        if self.shape[t] >= WELL_SHAPED:
            return "well shaped"
        if self._wedges.angle[t] < np.inf:
            return f"could be better: in {corner}"
        xy = self._points[self._corners[t]]
        lengths = np.hypot(*(np.roll(xy, -1, axis=0) - xy).T)
        shortest_is_fixed = self.topology.constrained[3 * t + lengths.argmin()]
        if shortest_is_fixed and lengths.min() < lengths.max() / 2:
            return "could be better: short boundary edge"
        if not self.topology.interior[self._corners[t]].any():
            return "could be better: spans a narrow part"
        return f"could be better: {'obtuse' if self.max_angle[t] > 90 + SLACK else 'stretched'}"


def _checked(mesh: "Mesh") -> tuple[Floats, Ints, Ints | None]:
    """Points, corners and mid-side nodes that the kernels can trust, in their one layout."""
    check_arrays(mesh)
    points = np.require(mesh.points, np.float64, ["C", "W"])
    corners, midsides = (
        np.require(part, np.int32, ["C", "W"]) for part in np.hsplit(mesh.triangles, [3])
    )
    return points, corners, midsides if midsides.size else None
