"""The edge length that the user asks for at each point, checked and combined."""

import math
import reprlib
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from cvtmesh.arrays import Floats
from cvtmesh.checks import positive
from cvtmesh.errors import InputError, place
from cvtmesh.geometry.nearest import build_tree, nearest
from cvtmesh.geometry.paths import Path
from cvtmesh.geometry.shapes import Shape, simple_parts

if TYPE_CHECKING:
    from cvtmesh.geometry.domain import Domain

SizeFunction = Callable[[Floats], ArrayLike]


class Refinements:
    """Geometries with a size each, which grows with the distance from them."""

    def __init__(self, geometries: NDArray[np.object_], sizes: Floats, growth: float) -> None:
        copies, owners = shapely.get_parts(geometries, return_index=True)  # Ours to prepare.
        parts, owners = simple_parts(copies, owners)
        sizes = sizes[owners]
        filled = shapely.get_dimensions(parts) == 2
        self._areas, self._area_sizes = shapely.STRtree(parts[filled]), sizes[filled]
        shapely.prepare(self._areas.geometries)
        rings, owners = shapely.get_rings(parts, return_index=True)
        corners, owners_of_corners = _segments(np.concatenate([rings, parts[~filled]]))
        sizes = np.concatenate([sizes[owners], sizes[~filled]])[owners_of_corners]
        # size + growth · distance is least where size / growth + distance is.
        self._tree, self._growth = build_tree(corners, sizes / growth), growth
        cells = np.column_stack([np.floor(corners[:, 0] / sizes[:, None]), sizes])
        self.seeds: Floats = corners[np.unique(cells, axis=0, return_index=True)[1], 0]

    def __call__(self, points: Floats, ceiling: float) -> Floats:
        lengths = self._growth * nearest(self._tree, points, 2 * ceiling / self._growth).costs
        if len(self._areas):
            # A point deep inside a zone may be far from its rings.
            point, area = self._areas.query(shapely.points(points))
            inside = shapely.contains_xy(self._areas.geometries[area], points[point])
            np.minimum.at(lengths, point[inside], self._area_sizes[area[inside]])
        return lengths


@dataclass(frozen=True, eq=False)
class WantedSize:
    """The least of a number, a function and some refinements; inf where none is given."""

    ceiling: float = math.inf
    function: SizeFunction | None = None
    refinements: Refinements | None = None

    @property
    def varies(self) -> bool:
        return self.function is not None or self.refinements is not None

    @property
    def seeds(self) -> Floats:
        """Points near which the size is known to be fine. Some may be outside the domain."""
        sources = (self.function, self.refinements)
        return np.vstack([getattr(source, "seeds", np.empty((0, 2))) for source in sources])

    def __call__(self, points: Floats) -> Floats:
        lengths = np.full(len(points), self.ceiling)
        if self.function is not None and len(points):
            lengths = np.minimum(lengths, _evaluate(self.function, points))
        if self.refinements is not None:
            lengths = np.minimum(lengths, self.refinements(points, self.ceiling))
        return lengths


def wanted_size(
    domain: "Domain",
    size: float | SizeFunction | None,
    refine: Mapping[Any, float] | None,
    growth: float,
) -> WantedSize:
    """Check the size arguments of `generate`, and join them to the sizes in the domain's file."""
    growth = positive(growth, "growth")
    function = size if callable(size) else None
    ceiling = math.inf if size is None or function else positive(size, "size")
    if not isinstance(refine, Mapping | None):
        raise InputError(
            f"refine must be a dict of names or geometries to sizes, not {reprlib.repr(refine)}"
        )
    requests = [*domain.sizes.items(), *(refine or {}).items()]
    if not requests:
        return WantedSize(ceiling, function)
    sizes = np.array([positive(h, f"the size at {_label(key)}") for key, h in requests])
    geometries = np.array([_geometry(domain, key) for key, _ in requests], dtype=object)
    drawn = np.flatnonzero([not isinstance(key, str) for key, _ in requests])
    if len(drawn):
        reaches = _reaches(domain.geometry, geometries[drawn], sizes[drawn], ceiling, growth)
        for idle in drawn[~reaches]:
            low, high = np.reshape(domain.geometry.bounds, (2, 2))
            raise InputError(
                f"refine: {_label(requests[idle][0])} is too far outside the domain to refine any "
                f"of it; the domain runs from {place(low)} to {place(high)}"
            )
    finer = sizes < ceiling
    refinements = Refinements(geometries[finer], sizes[finer], growth) if finer.any() else None
    return WantedSize(ceiling, function, refinements)


def positive_lengths(values: Any, points: Floats, what: str) -> Floats:
    """`values` as floats, if there is one for each point and each is finite and above zero."""
    try:
        lengths = np.ma.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers: {error}") from error
    if lengths.dtype.kind not in "fiu":
        raise InputError(f"{what} must be real numbers, not {reprlib.repr(values)}")
    if lengths.shape != (len(points),):
        raise InputError(
            f"{what} must have the shape ({len(points)},), one for each point, not {lengths.shape}"
        )
    filled = np.ma.filled(lengths.astype(float), np.nan)
    for bad in np.flatnonzero(~((filled > 0) & (filled < np.inf))):
        raise InputError(
            f"{what} must be finite and above zero, but at {place(points[bad])} "
            f"the value is {filled[bad]:g}"
        )
    return filled


def _evaluate(function: SizeFunction, points: Floats) -> Floats:
    try:
        values = function(np.array(points))  # A copy, which the function is free to change.
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"the size function raised {type(error).__name__}: {error} (it is given an (n, 2) "
            "array of points, and must return n lengths)"
        ) from error
    return positive_lengths(values, points, "the size function's results")


def _geometry(domain: "Domain", key: Any) -> shapely.Geometry:
    if isinstance(key, str):
        return domain.named(key)
    if isinstance(key, Shape | Path):
        key = key.geometry
    if not hasattr(key, "__geo_interface__"):
        raise InputError(
            f"refine: {_label(key)} is not a name, a shapely geometry or a cvtmesh shape; "
            "for a point, use shapely.Point(x, y)"
        )
    geometry = key if isinstance(key, shapely.Geometry) else shapely.geometry.shape(key)
    if geometry.is_empty or not np.isfinite(shapely.get_coordinates(geometry)).all():
        raise InputError(f"refine: {_label(key)} is empty, or has a coordinate that is not finite")
    return geometry


def _label(key: Any) -> str:
    return repr(key) if isinstance(key, str | shapely.Geometry) else reprlib.repr(key)


def _reaches(
    whole: shapely.Geometry,
    geometries: NDArray[np.object_],
    sizes: Floats,
    ceiling: float,
    growth: float,
) -> NDArray[np.bool_]:
    """Whether each refinement is still finer than the ceiling where it meets the domain."""
    coarsest = min(ceiling, math.dist(whole.bounds[:2], whole.bounds[2:]))
    whole = copy(whole)  # A prepared geometry must not be shared between threads.
    shapely.prepare(whole)
    return shapely.dwithin(whole, geometries, np.maximum((coarsest - sizes) / growth, sizes))


def _segments(paths: NDArray[np.object_]) -> tuple[Floats, NDArray[np.intp]]:
    """The segment that leaves each vertex, and its path. At a path's end it has no length."""
    starts, owners = shapely.get_coordinates(paths, return_index=True)
    ends = starts[np.arange(len(starts)) + np.append(owners[1:] == owners[:-1], False)]
    return np.stack([starts, ends, ends], axis=1), owners
