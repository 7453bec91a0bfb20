"""The shapes of an SVG picture, in its viewBox units and upright, through svgelements."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import groupby
from typing import Any
from xml.etree import ElementTree

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import CvtmeshWarning, InputError, require
from cvtmesh.formats.domains.contents import Contents, Request, as_name, parsing, pick
from cvtmesh.formats.domains.paint import Figure, painted
from cvtmesh.formats.domains.strokes import MOST_SHAPES, Piece, elliptic_arc, stroke
from cvtmesh.formats.domains.svg_frames import (
    LENGTHS,
    SHAPES,
    Element,
    flatten_viewports,
    link_of,
    page_size,
    tag_of,
)
from cvtmesh.geometry.paths import Spline

LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
NAME, LAYERS = "cvtmesh-name", "cvtmesh-layers"  # Attributes of ours, which children inherit.
AUTOMATIC_NAME = re.compile(
    r"(svg|g|use|path|rect(angle)?|circle|ellipse|poly(gon|line)|line|layer|group|vector)"
    r"(_x0020_|[-_ \d])*",  # CorelDRAW spells a space so.
    re.IGNORECASE,
)
NOT_IN_A_PATH = re.compile(r"[^MZLHVCSQTAE\d\s,.+-]|(?<![\d.])E|E(?![-+]?\d)", re.IGNORECASE)
LENGTH = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*([a-z]{2}|%)?\s*|auto", re.IGNORECASE)
CLIPPED = re.compile(rb'(clip-path|mask)\s*[:=][\s"]*url')
TRANSPARENT = re.compile(r"(^|;)\s*opacity\s*:\s*0*\.?0+%?\s*(;|$)")


def read(request: Request) -> Contents:
    library = require("svgelements", "cad")
    with parsing("this as SVG"):
        # ElementTree follows no external entity, and svgelements sees only what it has parsed.
        root = ElementTree.fromstring(request.path.read_bytes().lstrip())
        if tag_of(root) != "svg":
            raise InputError(f"this is XML, but its root is <{tag_of(root)}> and not <svg>")
        mirror = _use_viewbox_units(root, library)
        layers = _prepare(root, library)
        wanted = {pick(layer, layers, "layer") for layer in request.layers}
        source = io.BytesIO(ElementTree.tostring(root))
        shapes = [
            shape
            for shape in library.SVG.parse(source, reify=False, on_error="raise").elements()
            if isinstance(shape, library.Shape)
            and shape.values.get("visibility") not in ("hidden", "collapse")
            and (not wanted or wanted & set(shape.values.get(LAYERS, "").split("\n")))
        ]
        figures = [_figure(shape, mirror, library) for shape in shapes]
    if CLIPPED.search(source.getvalue()):
        message = f"{request.path}: clipping paths and masks are not applied"
        warnings.warn(message, CvtmeshWarning, stacklevel=3)
    return Contents(painted([figure for figure in figures if figure.strokes]))


def _use_viewbox_units(root: Element, library: Any) -> Any:
    """Make one unit of the viewBox one unit of the page; give the matrix that stands it upright."""
    if root.get("viewBox"):
        left, top, width, height = map(float, root.attrib["viewBox"].replace(",", " ").split())
        root.attrib.update(width=repr(width), height=repr(height), x="0", y="0")
        return library.Matrix(1, 0, 0, -1, left, top + height)
    height = library.Length(root.get("height", "0")).value(ppi=96, relative_length=0)
    return library.Matrix(1, 0, 0, -1, 0, height)


def _prepare(root: Element, library: Any) -> list[str]:
    """Mark names and layers, and hide or refuse what svgelements would misread. Give the layers."""
    by_id = {f"#{element.get('id')}": element for element in root.iter()}
    if _count(root, by_id, {}) > MOST_SHAPES:
        raise InputError(f"its <use> elements make more than {MOST_SHAPES:,} shapes")
    flatten_viewports(root, page_size(root, library), by_id, library)
    layers: dict[str, None] = {}
    pending = [(child, "") for child in root]
    while pending:
        element, within = pending.pop()
        _check(element)
        title = as_name(element.get(LABEL) or element.get("data-name") or element.get("id"))
        if title and not AUTOMATIC_NAME.fullmatch(title) and tag_of(element) != "defs":
            element.set(NAME, title)
        if title and tag_of(element) == "g":
            layers[title] = None
            within += f"\n{title}"
            element.set(LAYERS, within)
        pending += [(child, within) for child in element]
        if tag_of(element) in ("marker", "mask", "metadata", "text", "image", "foreignObject"):
            element.tag = "defs"
        elif TRANSPARENT.search(f"opacity:{element.get('opacity')};{element.get('style')}"):
            element.set("style", "display:none")  # No child can make up for its group's opacity.
        elif tag_of(element) == "symbol":  # It shows only where it is used.
            group = Element("g", element.attrib)
            group.extend(element)
            element.clear()
            element.tag = "defs"
            element.append(group)
    root[:0] = [each for each in root.iter() if tag_of(each) == "style"]  # They apply to all.
    return sorted(layers)


def _count(element: Element, by_id: dict[str, Element], counted: dict[Element, int | None]) -> int:
    """How many elements there are with each <use> expanded, without expanding them."""
    if element not in counted:
        counted[element] = None
        children = list(element)
        if tag_of(element) == "use":
            link = link_of(element)
            if link not in by_id:
                raise InputError(f"a <use> points to {link[:60]!r}, which is not in this file")
            children.append(by_id[link])
        counted[element] = 1 + sum(_count(child, by_id, counted) for child in children)
    if (count := counted[element]) is None:
        raise InputError("a <use> contains itself")
    return count


def _check(element: Element) -> None:
    """svgelements would stop at a fault, or read it as zero, and say nothing."""
    if tag_of(element) not in SHAPES:
        return
    which = f"the <{tag_of(element)}> {element.get('id', '')}".strip()
    if fault := NOT_IN_A_PATH.search(element.get("d") or element.get("points") or ""):
        raise InputError(f"{which} has {fault.string[fault.start() :][:20]!r} among its numbers")
    if tag_of(element) == "path":
        element.set("d", element.get("d", ""))
    for name in LENGTHS:
        if not LENGTH.fullmatch(element.get(name) or "0"):
            raise InputError(
                f"{which} has {name}={element.attrib[name][:20]!r}, which is no length"
            )


def _figure(shape: Any, mirror: Any, library: Any) -> Figure:
    m = shape.transform * mirror
    linear, shift = np.array([[m.a, m.b], [m.c, m.d]], float), np.array([m.e, m.f], float)
    name = shape.values.get(NAME)
    subpaths = _subpaths(shape.segments(transformed=False), linear, shift, library)
    strokes = [found for pieces in subpaths for found in stroke(name, pieces)]
    fill, line = (_paint(shape, part) for part in ("fill", "stroke"))
    return Figure(name, strokes, fill, line is not None, shape.values.get("fill-rule") == "evenodd")


def _paint(shape: Any, part: str) -> str | None:
    """The colour or the gradient of a shape's fill or stroke, unless it cannot be seen."""
    colour, written = getattr(shape, part), str(shape.values.get(part))
    if written.startswith("url"):
        return written
    unseen = re.fullmatch(r"[0.]+%?", shape.values.get("opacity", "1"))
    return None if unseen or colour is None or not colour.alpha else colour.hexrgb


def _subpaths(segments: Any, linear: Floats, shift: Floats, library: Any) -> Iterator[list[Piece]]:
    pieces: list[Piece] = []
    for kind, run in groupby(segments, type):
        if issubclass(kind, library.Linear):
            ends = [(end.x, end.y) for line in run for end in (line.start, line.end)]
            pieces.append(np.array(ends) @ linear + shift)
        elif kind is not library.Move:
            pieces += [piece for curve in run for piece in _curve(curve, linear, shift, library)]
        if kind in (library.Move, library.Close):
            yield pieces
            pieces = []
    yield pieces


def _curve(segment: Any, linear: Floats, shift: Floats, library: Any) -> list[Piece]:
    points = np.array([(point.x, point.y) for point in segment]) @ linear + shift
    if not isinstance(segment, library.Arc):
        return [_bezier(points)]
    if not (segment.sweep and segment.rx and segment.ry):
        return [points[:2]]
    centre, turn = points[2], segment.get_rotation()
    cos, sin = np.cos(turn), np.sin(turn)
    axes = np.array([[cos, sin], [-sin, cos]]) * [[segment.rx], [segment.ry]]
    x, y = np.linalg.solve(axes.T, tuple(segment.start - segment.center))
    return elliptic_arc(centre, axes @ linear, np.arctan2(y, x), segment.sweep)


def _bezier(points: Floats) -> Piece:
    """A Bézier curve, or its chord: editors write straight edges as curves too."""
    offsets = points - points[0]
    x, y = chord = offsets[-1]
    if np.abs(offsets @ [-y, x]).max() <= 1e-9 * (chord @ chord) and (
        chord.any() or not offsets.any()
    ):
        return points[[0, -1]]
    return Spline.from_control_points(points, len(points) - 1)
