"""Points as complex numbers, which sort by x and then y, and rotate by multiplication."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import GeometryError, InputError, place

Complexes = NDArray[np.complex128]

LARGEST = 1e100  # Products of coordinates must not overflow.


def to_complex(xy: Floats) -> Complexes:
    """(n, 2) points as (n,) numbers. Adding zero makes -0.0 and 0.0 one value."""
    return np.ascontiguousarray(xy + 0.0).view(np.complex128)[..., 0]


def to_xy(z: Any) -> Floats:
    return np.array(z, dtype=np.complex128, order="C")[..., None].view(np.float64)


def cross(a: Any, b: Any) -> Floats:
    return a.real * b.imag - a.imag * b.real


def dot(a: Any, b: Any) -> Floats:
    return a.real * b.real + a.imag * b.imag


def ratio(above: Any, below: Any) -> Any:
    """A quotient that is zero where it would be undefined."""
    return above / np.where(below == 0, np.inf, below)


def extent_of(z: Complexes) -> float:
    """The diagonal of the bounding box."""
    x, y = z.real, z.imag
    return float(np.hypot(x.max() - x.min(), y.max() - y.min()))


def rounding_of(z: Complexes) -> float:
    """How far apart two of these points may be, and still have been meant as one.

    That is a billionth of their extent, or a few units in the last place if they are far out.
    """
    return max(1e-9 * extent_of(z), 8 * float(np.spacing(np.abs(z).max())), 1 / LARGEST)


def nearest(among: Complexes, z: Complexes, within: float) -> Ints:
    """The nearest of some points to each of others; NONE where that is not within a distance."""
    tree = shapely.STRtree(shapely.points(to_xy(among)))
    query, found = tree.query_nearest(shapely.points(to_xy(z)), within, all_matches=False)
    index = np.full(len(z), NONE)
    index[query] = found
    return index


def refusal(message: str, z: Any) -> GeometryError:
    """The error for trouble at a point, which the message names as <here>."""
    location = to_xy(z)
    return GeometryError(message.replace("<here>", place(location)), location)


def require_finite(xy: Floats, what: str) -> None:
    usable = np.abs(xy) < LARGEST
    if usable.all():
        return
    good = usable.all(1)
    first = int(good.argmin())
    nearby = xy[first - 1] if first else xy[good.argmax()]
    raise GeometryError(
        f"{what} has the coordinates {place(xy[first])}, next to {place(nearby)}; "
        "remove that point, or give it finite values",
        nearby,
    )


def read_points(source: Any, what: str, least: int = 1) -> Complexes:
    """A user's point or (n, 2) points, without any z values."""
    try:
        xy = np.atleast_2d(np.asarray(getattr(source, "coords", source), dtype=float))
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise InputError(f"{what} must be (x, y) points, not {source!r:.60}") from error
    if xy.ndim != 2 or xy.shape[1] not in (2, 3):
        raise InputError(f"{what} must be (x, y) points, not an array of shape {xy.shape}")
    require_finite(xy[:, :2], what)
    if len(xy) < least:
        location = xy[0, :2] if len(xy) else None
        raise GeometryError(f"{what} needs at least {least} points, not {len(xy)}", location)
    return to_complex(xy[:, :2])


def read_point(source: Any, what: str) -> complex:
    points = read_points(source, what)
    if len(points) > 1:
        raise InputError(f"{what} must be one (x, y) point, not {len(points)}")
    return complex(points[0])


def read_numbers(source: Any, what: str) -> Floats:
    try:
        numbers = np.atleast_1d(np.asarray(source, dtype=float))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numeric, not {source!r:.60}") from error
    if numbers.ndim != 1 or not (np.abs(numbers) < LARGEST).all():
        raise InputError(f"{what} must be finite and within ±{LARGEST:g}, not {source!r:.60}")
    return numbers
