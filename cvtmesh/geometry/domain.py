"""A domain: named regions, boundaries, lines and points, and the planar graph that they make."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE
from cvtmesh.checks import is_whole
from cvtmesh.errors import CvtmeshWarning, GeometryError, InputError
from cvtmesh.geometry.axis_ends import without_crowded_axis_ends
from cvtmesh.geometry.chains import assemble, covered, polygons, strokes_of
from cvtmesh.geometry.graph import PlanarGraph
from cvtmesh.geometry.naming import REST, Names, overlay
from cvtmesh.geometry.partition import Repairs, partition
from cvtmesh.geometry.periodic import missing_vertices, pair
from cvtmesh.geometry.plane import to_xy
from cvtmesh.geometry.shapes import as_shape, is_geojson, polygon_strokes
from cvtmesh.geometry.sources import read_boundaries, read_line, read_places
from cvtmesh.geometry.strokes import Strokes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Named = Mapping[str, Any] | None
Pairs = Iterable[tuple[str, str]] | None


class Domain:
    """The part of the plane to mesh, and the names that the mesh will carry.

    Args:
        regions: A polygon, a shape, an (n, 2) outline or anything with `__geo_interface__`, or
            a dict of names to those. A region wholly inside another carves its place out.
        boundaries: Names to lines or shapes' outlines, along the outline or an interface; or to
            predicates on the (n, 2) midpoints of the outline's edges.
        lines: Names to lines inside the domain, which the mesh follows.
        points: Names to points of the domain, which become nodes.
        periodic: Pairs of boundary names, whose nodes are to match.
        crs: What the coordinates are in: text, an EPSG number or a pyproj CRS, kept as text.
        sizes: Names or geometries to the sizes that a file asked for. They are only carried.

    >>> Domain([(0, 0), (2, 0), (0, 1)], boundaries={"base": [(0, 0), (2, 0)]}).named("base").length
    2.0
    """

    graph: PlanarGraph

    def __init__(
        self,
        regions: Any,
        *,
        boundaries: Named = None,
        lines: Named = None,
        points: Named = None,
        periodic: Pairs = None,
        crs: object = None,
        sizes: Mapping[Any, float] | None = None,
    ) -> None:
        self.crs = _crs_text(crs)
        if not (sizes is None or isinstance(sizes, Mapping)):
            raise InputError(f"sizes must be a dict, as `refine` is, not {sizes!r:.60}")
        self.sizes = dict(sizes or {})
        self.periodic: tuple[tuple[str, str], ...] = ()
        self._names = Names({}, {}, {})
        repairs = Repairs()
        self._bare = _graph_of(regions, repairs)
        self._add(boundaries, lines, points, periodic, repairs)
        _warn(repairs)

    def with_names(
        self,
        *,
        boundaries: Named = None,
        lines: Named = None,
        points: Named = None,
        periodic: Pairs = None,
    ) -> "Domain":
        """A new domain that has these names as well."""
        other = object.__new__(type(self))
        other.crs, other.sizes, other.periodic = self.crs, dict(self.sizes), self.periodic
        other._names, other._bare = self._names, self._bare
        repairs = Repairs()
        other._add(boundaries, lines, points, periodic, repairs)
        if lines:
            _warn(repairs)
        return other

    def _add(
        self, boundaries: Named, lines: Named, points: Named, periodic: Pairs, repairs: Repairs
    ) -> None:
        boundaries = _by_name(boundaries, "boundaries")
        lines, points = _by_name(lines, "lines"), _by_name(points, "points")
        old, bare = self._names, self._bare
        taken = [*bare.region_names, *old.boundaries, *old.lines, *old.points]
        _require_unique([*taken, *boundaries, *lines, *points])
        self._names = Names(
            old.boundaries | read_boundaries(boundaries, bare),
            old.lines | {name: read_line(x, f"line {name!r}") for name, x in lines.items()},
            old.points | {name: read_places(x, f"point {name!r}") for name, x in points.items()},
        )
        self.periodic += _read_pairs(periodic, self.periodic)
        self.graph = graph = _named_graph(bare, self._names, self.periodic, repairs)
        _require_unique([*graph.region_names, *graph.boundary_names, *graph.named_points])

    @cached_property
    def _edges(self) -> Strokes:
        return strokes_of(self.graph)

    @cached_property
    def geometry(self) -> Any:
        """The whole domain as shapely, with curves flattened in steps of about 2°."""
        return covered(self._edges.z, self.graph.sides[self._edges.owner])

    @cached_property
    def regions(self) -> dict[str, Any]:
        """Each region as shapely, after carving and mending."""
        found = polygons(self._edges.z, self.graph.sides[self._edges.owner])
        return {name: found[i] for i, name in enumerate(self.graph.region_names)}

    def named(self, name: str) -> Any:
        """The shapely geometry of a region, boundary, line or point."""
        graph = self.graph
        if name in graph.region_names:
            return self.regions[name]
        if name in graph.boundary_names:
            label = graph.boundary_names.index(name)
            edges = self._edges.z[graph.labels[self._edges.owner] == label]
            return shapely.line_merge(shapely.multilinestrings(to_xy(edges)))
        if isinstance(name, str) and name in graph.named_points:
            xy = graph.vertices[graph.named_points[name]]
            return shapely.Point(xy[0]) if len(xy) == 1 else shapely.MultiPoint(xy)
        known = [*graph.region_names, *graph.boundary_names, *graph.named_points]
        raise InputError(f"the domain has nothing named {name!r}; its names are {_listed(known)}")

    def plot(self, ax: "Axes | None" = None, *, legend: bool = True) -> "Axes":
        """Draw the regions, and the named boundaries, lines and points."""
        from cvtmesh.quality.plots import plot_domain

        return plot_domain(self, ax, legend=legend)

    def _repr_html_(self) -> str:
        from cvtmesh.quality.notebook import show_domain

        return show_domain(self)

    def __repr__(self) -> str:
        graph = self.graph
        kinds = graph.region_names, graph.boundary_names, tuple(graph.named_points)
        titled = zip(("regions", "boundaries", "points"), kinds, strict=True)
        return f"<Domain: {'; '.join(f'{kind} {_listed(x)}' for kind, x in titled if x)}>"


def as_domain(source: Any) -> Domain:
    """The domain itself, or the one that `source` describes as its regions."""
    return source if isinstance(source, Domain) else Domain(source)


def _crs_text(crs: object) -> str | None:
    """The CRS as the text that files name it by."""
    if crs is None or isinstance(crs, str):
        return crs
    if is_whole(crs):
        return f"EPSG:{crs}"
    if hasattr(crs, "to_wkt"):  # pyproj's, as a GeoDataFrame has it, or rasterio's.
        return str(crs)
    raise InputError(f'crs must name a coordinate system, as "EPSG:32632" does, not {crs!r:.60}')


def _graph_of(regions: Any, repairs: Repairs) -> PlanarGraph:
    """The graph of the regions alone."""
    several = isinstance(regions, Mapping) and not is_geojson(regions)
    sources = _by_name(regions, "regions") if several else {"domain": regions}
    if not sources:
        raise GeometryError("a domain needs at least one region")
    plain = {i: x for i, x in enumerate(sources.values()) if isinstance(x, shapely.Geometry)}
    parts = [polygon_strokes(list(plain.values()), np.array(list(plain)))] if plain else []
    parts += [
        as_shape(x).strokes.owned_by(i) for i, x in enumerate(sources.values()) if i not in plain
    ]
    names = tuple(sources)
    network, sides = partition(Strokes.join(parts), names, repairs)
    labels = np.where((sides[:, 0] == NONE) != (sides[:, 1] == NONE), 0, NONE)
    return assemble(network, sides, labels, names, (REST,))


def _named_graph(
    bare: PlanarGraph, names: Names, periodic: tuple[tuple[str, str], ...], repairs: Repairs
) -> PlanarGraph:
    pins = np.empty(0, dtype=np.complex128)
    named = names.boundaries or names.lines or names.points
    graph = overlay(bare, names, pins, repairs) if named else bare
    for _ in periodic:  # A boundary that is in two pairs passes new vertices on.
        missing = np.concatenate([missing_vertices(graph, couple) for couple in periodic])
        if not len(missing):
            break
        pins = np.append(pins, missing)
        graph = overlay(bare, names, pins, Repairs())
    if graph.stretches:
        graph = without_crowded_axis_ends(graph, {name for couple in periodic for name in couple})
    if not periodic:
        return graph
    return replace(graph, pairings=tuple(pair(graph, couple) for couple in periodic))


def _by_name(named: Named, what: str) -> dict[str, Any]:
    if named is None:
        return {}
    if not isinstance(named, Mapping):
        raise InputError(f"{what} must be a dict of names to geometry, not {named!r:.60}")
    for name in named:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"the names of {what} must be text, not {name!r}")
    return dict(named)


def _require_unique(names: list[str]) -> None:
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        why = ", which also names the rest of the outline," if name == REST else ""
        raise InputError(f"the name {name!r}{why} is used twice; names must differ across kinds")


def _read_pairs(periodic: Any, known: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    pairs: list[tuple[str, str]] = []
    if periodic is None:
        return ()
    for couple in periodic if isinstance(periodic, Iterable) else [periodic]:
        two = isinstance(couple, list | tuple) and len(couple) == 2
        if not two or not all(isinstance(name, str) for name in couple) or couple[0] == couple[1]:
            raise InputError(
                f"periodic takes pairs of different boundary names, such as [('left', 'right')], "
                f"not {periodic!r:.60}"
            )
        first, second = couple
        if all(other not in (*known, *pairs) for other in ((first, second), (second, first))):
            pairs.append((first, second))
    return tuple(pairs)


def _listed(names: Any, most: int = 20) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def _warn(repairs: Repairs) -> None:
    if repairs:
        warnings.warn(f"the geometry was mended: {repairs}", CvtmeshWarning, stacklevel=3)
