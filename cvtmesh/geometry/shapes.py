"""Shapes that keep their true curves through union, difference and intersection."""

from collections.abc import Callable, Iterable, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape as from_geojson

from cvtmesh.arrays import NONE, Ints
from cvtmesh.errors import InputError
from cvtmesh.geometry.chains import assemble, covered, strokes_of
from cvtmesh.geometry.faces import Faces
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.noding import node
from cvtmesh.geometry.partition import MENDABLE, self_crossing, twisted_faces
from cvtmesh.geometry.paths import Arc, Path, through
from cvtmesh.geometry.plane import read_numbers, read_point, read_points, refusal, to_xy
from cvtmesh.geometry.strokes import Strokes, from_polygons

# Shapely's operators are NumPy ufuncs, which a right-hand operand can take over by name.
_OPERATORS = {"union": "__or__", "difference": "__sub__", "intersection": "__and__"}


class Shape:
    """A part of the plane. Combine shapes and shapely polygons with `|`, `-` and `&`."""

    strokes: Strokes  # Its outline, owned by 0.

    @staticmethod
    def union_all(shapes: Iterable[Any]) -> "Shape":
        """The union of any number of shapes or polygons."""
        if not isinstance(shapes, Iterable):
            raise InputError(f"union_all takes a list of shapes, not {shapes!r:.60}")
        return Layers(tuple((part, True) for shape in shapes for part in as_shape(shape)._parts()))

    @cached_property
    def geometry(self) -> Any:
        """The shape as a shapely polygon or multipolygon, flattened in steps of about 2°."""
        outline = self._outline()
        return covered(outline.z, np.tile((0, NONE), (len(outline.z), 1)))

    def _outline(self) -> Strokes:
        """The noded outline, with the shape on its left."""
        return Layers(self._layers()).strokes

    def _layers(self) -> tuple[tuple["Shape", bool], ...]:
        return ((self, True),)

    def _parts(self) -> list["Shape"]:
        """Shapes whose union this is."""
        layers = self._layers()
        return [shape for shape, _ in layers] if all(added for _, added in layers) else [self]

    def _under(self, other: Any, *, added: bool) -> "Shape":
        return Layers((*self._layers(), *((part, added) for part in as_shape(other)._parts())))

    def __or__(self, other: Any) -> "Shape":
        return self._under(other, added=True)

    def __sub__(self, other: Any) -> "Shape":
        return self._under(other, added=False)

    def __and__(self, other: Any) -> "Shape":
        return Intersection(self, as_shape(other))

    def __ror__(self, other: Any) -> "Shape":
        return as_shape(other) | self

    def __rsub__(self, other: Any) -> "Shape":
        return as_shape(other) - self

    def __rand__(self, other: Any) -> "Shape":
        return as_shape(other) & self

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if ufunc.__name__ not in _OPERATORS:
            return NotImplemented
        return getattr(as_shape(operands[0]), _OPERATORS[ufunc.__name__])(operands[1])


class Layers(Shape):
    """Shapes added or cut away in turn. They are worked out together, when first needed."""

    def __init__(self, layers: tuple[tuple[Shape, bool], ...]) -> None:
        self.layers = layers

    def _layers(self) -> tuple[tuple[Shape, bool], ...]:
        return self.layers

    def _outline(self) -> Strokes:
        return self.strokes

    @cached_property
    def strokes(self) -> Strokes:  # type: ignore[override]
        adds = [added for _, added in self.layers]
        return _combine(
            [shape for shape, _ in self.layers], lambda cover: bool(cover) and adds[max(cover)]
        )


class Intersection(Shape):
    """What two shapes have in common."""

    def __init__(self, first: Shape, second: Shape) -> None:
        self.strokes = _combine([first, second], lambda cover: len(cover) == 2)


def _combine(shapes: list[Shape], keeps: Callable[[list[int]], bool]) -> Strokes:
    """The outline of the faces that `keeps` accepts, given the numbers of the shapes over each."""
    strokes = Strokes.join([shape.strokes.owned_by(i) for i, shape in enumerate(shapes)])
    if not (strokes.z[:, 0] != strokes.z[:, 1]).any():
        return Strokes.join([])
    network, _ = node(Network.of(strokes))
    if not len(network.ends):
        return Strokes.join([])
    faces = Faces(network)
    twisted = list(twisted_faces(faces))
    if faces.area[twisted].sum() > MENDABLE * faces.area.sum():
        raise self_crossing(faces, twisted[faces.area[twisted].argmax()], "a shape")
    kept = [keeps([shape for shape, n in turns.items() if n > 0]) for turns in faces.windings]
    sides = np.where(kept, 0, NONE)[faces.sides]
    return strokes_of(assemble(network, sides, np.full(len(sides), NONE))).owned_by(0)


class Ellipse(Shape):
    """An ellipse with semi-axes (a, b), the first turned by `angle` degrees from the x axis."""

    def __init__(self, centre: Any, radii: Any, angle: float = 0) -> None:
        self.strokes = Arc.about(centre, radii, 0, 360, angle).strokes
        self.centre, self.radii, self.angle = centre, radii, angle


class Circle(Ellipse):
    """A disc."""

    def __init__(self, centre: Any, radius: float) -> None:
        if len(read_numbers(radius, "a radius")) != 1:
            raise InputError(f"a circle has one radius, not {radius!r:.60}; Ellipse takes two")
        super().__init__(centre, (radius, radius))
        self.radius = radius


class Outline(Shape):
    """What is enclosed by points, arcs and splines in order, with straight edges between them."""

    def __init__(self, pieces: Any) -> None:
        if isinstance(pieces, Path | np.ndarray) or not isinstance(pieces, Iterable):
            pieces = [pieces]
        if not (pieces := list(pieces)):
            raise InputError("an outline needs some points, arcs or splines")
        self.strokes = through(pieces, "an outline", closed=True).anticlockwise()


class Rectangle(Outline):
    """An upright rectangle, by two opposite corners."""

    def __init__(self, corner: Any, opposite: Any) -> None:
        a, b = read_point(corner, "a corner"), read_point(opposite, "a corner")
        if a.real == b.real or a.imag == b.imag:
            raise refusal("the rectangle at <here> has no area; give two opposite corners", a)
        x, y = (a.real, b.real, b.real, a.real), (a.imag, a.imag, b.imag, b.imag)
        super().__init__(np.column_stack([x, y]))


class Polygons(Shape):
    """A shapely polygon or multipolygon, as an operand."""

    def __init__(self, geometry: shapely.Geometry) -> None:
        self.strokes = polygon_strokes([geometry], np.zeros(1, dtype=np.int64))


def polygon_strokes(geometries: list[shapely.Geometry], owners: Ints) -> Strokes:
    """The outlines of shapely geometries. A closed line stands for what it encloses."""
    parts, owners = simple_parts(geometries, owners)
    if len(others := np.flatnonzero(shapely.get_type_id(parts) != shapely.GeometryType.POLYGON)):
        closed = shapely.is_closed(parts[others]) & (shapely.get_num_points(parts[others]) > 3)
        parts[others[closed]] = [shapely.Polygon(ring.coords) for ring in parts[others[closed]]]
        # Clipping leaves stray lines and points beside its polygons, but alone they are a mistake.
        strays = others[~closed & ~shapely.is_empty(parts[others])]
        alone = strays[~np.isin(owners[strays], np.delete(owners, strays))]
        if len(alone):
            where = read_points(parts[alone[0]], "a region")[0]
            kind = parts[alone[0]].geom_type
            raise refusal(f"the {kind} at <here> encloses no area; a region is a polygon", where)
    return from_polygons(parts, owners)


def simple_parts(geometries: Any, owners: Ints) -> tuple[Any, Ints]:
    """The polygons, lines and points in shapely geometries, and the owner of each."""
    parts = np.array(geometries, dtype=object)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, index = shapely.get_parts(parts, return_index=True)
        owners = owners[index]
    return parts, owners


def as_shapely(source: Any) -> shapely.Geometry | None:
    """What is shapely or GeoJSON, as shapely; None for anything else."""
    if isinstance(source, shapely.Geometry):
        return source
    geojson = getattr(source, "__geo_interface__", source)
    if not is_geojson(geojson):
        return None
    try:
        if geojson["type"] == "FeatureCollection":
            return shapely.GeometryCollection([from_geojson(f) for f in geojson["features"]])
        return from_geojson(geojson)
    except (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError) as e:
        raise InputError(f"cannot read this {geojson['type']} as geometry: {e}") from e


def is_geojson(source: Any) -> bool:
    return isinstance(source, Mapping) and isinstance(source.get("type"), str)


def as_shape(source: Any) -> Shape:
    """A shape from anything that can be a region. A list of shapes or polygons is their union."""
    if isinstance(source, Shape):
        return source
    if (geometry := as_shapely(source)) is not None:
        return Polygons(geometry)
    if isinstance(source, Path):
        return Outline(source)
    if isinstance(source, Iterator | ValuesView):
        source = list(source)
    if isinstance(source, list | tuple) or getattr(source, "dtype", None) == np.dtype(object):
        if not len(source) or any(map(_is_area, source)):
            return Shape.union_all(source)
        if any(isinstance(item, Path | shapely.Geometry) for item in source):
            return Outline(list(source))
    elif not hasattr(source, "__array__"):
        raise InputError(
            f"a region is a polygon, a shape or an (n, 2) outline, not {source!r:.60}; "
            "to read a file, use read_domain"
        )
    z = read_points(source, "an outline", 3)
    return Outline(to_xy(z))


def _is_area(item: Any) -> bool:
    if isinstance(item, tuple | list):
        return False
    if isinstance(item, shapely.Geometry):
        return shapely.get_dimensions(item) == 2
    return isinstance(item, Shape) or is_geojson(getattr(item, "__geo_interface__", item))
