"""Boundaries, lines and points, in whatever form users give them."""

from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools
from cvtmesh.errors import GeometryError, InputError
from cvtmesh.geometry.chains import midpoints, strokes_of
from cvtmesh.geometry.graph import PlanarGraph
from cvtmesh.geometry.paths import Path, through
from cvtmesh.geometry.plane import Complexes, read_points, to_xy
from cvtmesh.geometry.shapes import Shape, as_shapely, simple_parts
from cvtmesh.geometry.strokes import Strokes, from_lines


def read_line(source: Any, what: str) -> Strokes:
    """The edges of a line, a path, the outline of a shape or polygon, or a list of those.

    A list with points among its paths is one line, through them all in order.
    """
    if isinstance(source, Path | Shape):
        return source.strokes
    if (geometry := as_shapely(source)) is not None:
        parts, _ = simple_parts([geometry], np.zeros(1, dtype=np.int64))
        dimension = shapely.get_dimensions(parts)
        if (dimension == 0).any():
            raise InputError(f"{what} must be a line, not a point")
        return from_lines(np.append(parts[dimension == 1], shapely.get_rings(parts)), what)
    if _is_collection(source) and not all(map(_is_point, source)):
        if any(map(_is_point, source)):
            return through(list(source), what, closed=False)
        return Strokes.join([read_line(item, what) for item in source])
    z = read_places(source, what) if _is_collection(source) else read_points(source, what, 2)
    return Strokes.straight(z[:-1], z[1:])


def read_places(source: Any, what: str) -> Complexes:
    """A point or several, as shapely or as coordinates."""
    if (geometry := as_shapely(source)) is not None:
        if shapely.get_dimensions(geometry) > 0:
            raise InputError(f"{what} must be a point or points, not a {geometry.geom_type}")
        return read_points(shapely.get_coordinates(geometry), what)
    if _is_collection(source):
        return np.concatenate([read_places(item, what) for item in source])
    return read_points(source, what)


def _is_collection(source: Any) -> bool:
    """Whether this is a sequence of things, other than numbers or plain points."""
    if isinstance(source, np.ndarray) and source.dtype != object:
        return source.ndim > 2
    return isinstance(source, list | tuple | np.ndarray) and not all(
        np.isscalar(item) or (_is_point(item) and not isinstance(item, shapely.Point))
        for item in source
    )


def _is_point(item: Any) -> bool:
    if isinstance(item, list | tuple | np.ndarray):
        return all(map(np.isscalar, item))
    return isinstance(item, shapely.Point)


def read_boundaries(sources: dict[str, Any], graph: PlanarGraph) -> dict[str, Strokes]:
    """Boundaries as edges. A predicate is called here, once, on the outline's midpoints."""
    if any(map(callable, sources.values())):
        edges, outline = strokes_of(graph), np.flatnonzero(graph.sides[:, 1] == NONE)
        middle = to_xy(midpoints(graph)[outline])
    boundaries = {}
    for name, source in sources.items():
        if callable(source):
            chosen = np.zeros(len(graph.ends), dtype=bool)
            chosen[outline] = _ask(source, middle.copy(), name)
            if not chosen.any():
                raise GeometryError(
                    f"boundary {name!r} matches no edge: its predicate sees the midpoints of the "
                    "outline's edges alone; give a line for an interface or for part of an edge"
                )
            boundaries[name] = edges.take(chosen[edges.owner])
        else:
            boundaries[name] = read_line(source, f"boundary {name!r}")
    return boundaries


def _ask(predicate: Any, xy: Any, name: str) -> Bools:
    contract = f"the predicate of {name!r} must turn (n, 2) midpoints into n booleans"
    try:
        answer = np.asarray(predicate(xy))
    except Exception as error:
        raise InputError(f"{contract}, but it raised {error!r}") from error
    if answer.dtype != bool or answer.shape not in ((), (len(xy),)):
        raise InputError(f"{contract}, not {answer.dtype} of shape {answer.shape}")
    return answer
