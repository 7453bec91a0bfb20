"""Densities: functions of position, and images."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import GeometryError, InputError, place, require
from cvtmesh.files import as_path
from cvtmesh.tessellation.checks import finite_array, weight_array

Density = Callable[[Floats], Any]


@dataclass(frozen=True, eq=False)
class ImageDensity:
    """A density that is constant on each pixel, and zero beyond the image.

    Row 0 of `values` is the top. `bounds` is (xmin, ymin, xmax, ymax), and without it the image
    is stretched over the domain's bounding box.
    """

    values: Floats = field(repr=False)
    bounds: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", weight_array(self.values, "an image's values"))
        if self.values.ndim != 2:
            raise InputError(f"an image needs one value a pixel, not shape {self.values.shape}")
        if self.bounds is not None:
            box = finite_array(self.bounds, "an image's bounds")
            if box.shape != (4,) or (box[:2] >= box[2:]).any():
                raise InputError(f"an image's bounds are (xmin, ymin, xmax, ymax), not {box}")
            object.__setattr__(self, "bounds", tuple(box.tolist()))

    @classmethod
    def read(
        cls, path: str | os.PathLike[str], *, bounds: tuple[float, ...] | None = None
    ) -> "ImageDensity":
        """The darkness of a picture on white paper, from 0 for white to 1 for black."""
        file = as_path(path)
        pillow, operations = require("PIL.Image", "plot"), require("PIL.ImageOps", "plot")
        try:
            with pillow.open(file) as opened:
                picture = operations.exif_transpose(opened)
        except (OSError, ValueError, SyntaxError, pillow.DecompressionBombError) as error:
            raise InputError(f"cannot read {path} as a picture: {error}") from error
        if picture.mode.startswith("I"):  # Pillow would clip 16-bit greys to 8, not scale them.
            return cls(1 - np.asarray(picture) / 65535, bounds)
        if picture.mode == "F":
            return cls(1 - np.asarray(picture), bounds)
        grey, opacity = np.moveaxis(np.asarray(picture.convert("RGBA").convert("LA")) / 255, 2, 0)
        return cls((1 - grey) * opacity, bounds)


def evaluate(density: Density, points: Floats) -> Floats:
    """Call a user's density on (n,) or (n, 2) points, and check its answer."""
    try:
        values = np.ma.filled(density(points.copy()), 0).astype(float, casting="same_kind")
    except Exception as error:
        raise InputError(f"the density failed on an array {points.shape}: {error!r}") from error
    if values.shape not in ((), (len(points),)):
        raise InputError(
            f"the density must give one value a point, but for an array {points.shape} "
            f"it gave {values.shape}"
        )
    values = np.broadcast_to(values, len(points))
    unfit = np.flatnonzero(~(np.isfinite(values) & (values >= 0)))
    if len(unfit):
        location = np.atleast_1d(points[unfit[0]])
        where = place(location) if len(location) == 2 else f"{location[0]:.10g}"
        message = f"the density must be finite and not negative, but is {values[unfit[0]]:g}"
        raise GeometryError(f"{message} at {where}", location)
    return values
