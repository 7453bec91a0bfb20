"""The elements of an SVG tree, and the frames of reference that they set up."""

import math
from typing import Any
from xml.etree import ElementTree

Element = ElementTree.Element
HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
FRAME = ("x", "y", "width", "height")
LENGTHS = ("x", "y", "width", "height", "r", "rx", "ry", "cx", "cy", "x1", "y1", "x2", "y2")


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def link_of(use: Element) -> str:
    return use.get(HREFS[0]) or use.get(HREFS[1], "")


def page_size(root: Element, library: Any) -> list[float]:
    lengths = (library.Length(root.get(side, "100%")) for side in ("width", "height"))
    return [length.value(ppi=96, relative_length=1000) for length in lengths]


def flatten_viewports(
    parent: Element, page: list[float], by_id: dict[str, Element], library: Any
) -> None:
    """Turn the frames of inner <svg>s and symbols, which svgelements misplaces, to transforms."""
    for element in parent:
        inner = by_id[link_of(element)] if tag_of(element) == "use" else element
        inner_page = page
        if tag_of(element) == "svg" or (inner is not element and tag_of(inner) == "symbol"):
            given = {"width": "100%", "height": "100%", **inner.attrib, **element.attrib}
            frame = [
                library.Length(given.get(name, "0")).value(ppi=96, relative_length=whole)
                for name, whole in zip(FRAME, 2 * page, strict=True)
            ]
            written = inner.get("viewBox", "").replace(",", " ").split()
            box = [*map(float, written)] or [0, 0, *frame[2:]]
            inner_page = box[2:]
            fit = library.Viewbox.viewbox_transform(*frame, *box, inner.get("preserveAspectRatio"))
            element.set("transform", f"{element.get('transform', '')} {fit}")
            for name in (*FRAME, "viewBox"):
                element.attrib.pop(name, None)
            if inner is element:
                element.tag = "g"
        flatten_viewports(element, inner_page, by_id, library)
        if tag_of(element) in SHAPES:
            _resolve_percentages(element, page)


def _resolve_percentages(shape: Element, page: list[float]) -> None:
    for name in LENGTHS:
        if (length := shape.get(name, "").strip()).endswith("%"):
            across = math.hypot(*page) / math.sqrt(2)
            whole = across if name == "r" else page["y" in name or name == "height"]
            shape.set(name, str(float(length[:-1]) / 100 * whole))
