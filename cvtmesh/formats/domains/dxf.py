"""The model space of a DXF drawing, seen from above, through ezdxf."""

import codecs
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import shapely

from cvtmesh.errors import CvtmeshWarning, InputError, place, require
from cvtmesh.formats.domains.arrangement import merged_lines
from cvtmesh.formats.domains.contents import (
    Contents,
    Feature,
    Request,
    as_name,
    flattened,
    listing,
    parsing,
    pick,
)
from cvtmesh.formats.domains.drawing import outlined
from cvtmesh.formats.domains.dxf_entities import hatch_edges, pieces_of
from cvtmesh.formats.domains.paint import DEFAULT_FILL, Figure, painted
from cvtmesh.formats.domains.strokes import MOST_SHAPES, Stroke, edges_of, stroke
from cvtmesh.formats.domains.welding import weld

DRAWN = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}
FILLED = {"HATCH", "MPOLYGON"}
UNREADABLE = {"REGION", "3DSOLID", "3DFACE", "BODY", "SURFACE", "MESH", "MLINE"}
# Line types that are not edges. Those of ISO 128 are its chain lines.
GUIDE = re.compile(r"CENT(ER|RE)|HIDDEN|PHANTOM|DASHDOT|\w+_ISO(0[45689]|1[0-5])W")
DEEPEST = 50  # Blocks within blocks.


class Layer(NamedTuple):
    """The defaults are those of a layer that the drawing uses without defining it."""

    line_type: str = "CONTINUOUS"
    frozen: bool = False
    off: bool = False


class Placed(NamedTuple):
    """An entity as it shows in model space."""

    entity: Any
    matrix: Any
    layer: str = "0"
    line_type: str = "CONTINUOUS"
    frozen: bool = False
    kind: str = "INSERT"


def read(request: Request) -> Contents:
    with parsing("this as DXF"):
        shown = _shown(_load(request.path), request.layers)
        strokes = [s for each in shown if each.kind in DRAWN for s in _strokes(each.entity, each)]
        hatches = [
            loops
            for each in shown
            if each.kind in FILLED
            and (loops := [s for edge in hatch_edges(each.entity) for s in _strokes(edge, each)])
        ]
    kinds = Counter(each.kind for each in shown)
    if not strokes and not hatches:
        raise InputError(f"it has no lines, arcs, polylines or splines; it has {listing(kinds)}")
    if lost := sorted(UNREADABLE & set(kinds)):
        _warn(request.path, f"left out {listing(lost)}; explode them into curves to use them")
    if hatches and not (strokes and _enclosed(strokes).area):
        return Contents(_filled(hatches, strokes))
    features = outlined(strokes)
    if places := _unoutlined(hatches, features):
        _warn(
            request.path,
            f"left out hatches that are off the outlined material, such as at {places[0]}; to "
            "mesh what is hatched, choose layers that hold only hatches",
        )
    return Contents(features)


def _shown(document: Any, chosen: tuple[str, ...]) -> list[Placed]:
    if _count(document.modelspace(), {}, 0) > MOST_SHAPES:
        raise InputError(f"its blocks make more than {MOST_SHAPES:,} entities")
    world = Placed(None, require("ezdxf.math", "cad").Matrix44())
    table: dict[str, Layer] = defaultdict(Layer)
    table |= {
        layer.dxf.name.lower(): Layer(layer.dxf.linetype.upper(), layer.is_frozen(), layer.is_off())
        for layer in document.layers
    }
    placed = list(_place(document.modelspace(), world, table))
    layers = dict.fromkeys(each.layer for each in placed if each.kind in DRAWN | FILLED)
    wanted = {pick(layer, layers, "layer").casefold() for layer in chosen}
    return [each for each in placed if _is_wanted(each, table[each.layer.lower()], wanted)]


def _load(path: Path) -> Any:
    """Through ezdxf's strict reader, which notices damage but cannot take trailing blanks."""
    ezdxf, data = require("ezdxf", "cad"), path.read_bytes()
    if data.startswith(b"AutoCAD Binary DXF"):
        return ezdxf.readfile(path)
    if b"SECTION" not in data:
        raise InputError("this is not a DXF file; a DWG drawing must first be saved as one")
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, path.name)
        lines = data.removeprefix(codecs.BOM_UTF8).lstrip().splitlines()
        copy.write_bytes(b"\n".join(line.rstrip() for line in lines) + b"\n")
        try:
            return ezdxf.readfile(copy)
        except OSError as error:
            raise InputError("this does not begin as a DXF file does") from error


def _count(entities: Iterable[Any], counted: dict[str, int], depth: int) -> int:
    """How many entities there are with the blocks expanded, without expanding them."""
    if depth > DEEPEST:
        raise InputError(f"a block contains itself, or blocks nest more than {DEEPEST} deep")
    total = 0
    for entity in entities:
        if entity.dxftype() != "INSERT":
            total += 1
            continue
        name, block = entity.dxf.name, entity.block()
        if block is None or block.block_record.is_xref:
            raise InputError(f"the block {name!r} is not in this file; bind it to the drawing")
        if name not in counted:
            counted[name] = 1 + _count(block, counted, depth + 1)
        total += counted[name] * max(entity.mcount, 1)
    return total


def _place(entities: Iterable[Any], block: Placed, table: dict[str, Layer]) -> Iterator[Placed]:
    """Each entity, with what it takes from the block reference round it."""
    for entity in entities:
        if not entity.is_supported_dxf_attrib("layer") or entity.dxf.get("invisible"):
            continue
        name = block.layer if entity.dxf.layer == "0" else entity.dxf.layer
        line_type = entity.dxf.linetype.upper()
        if line_type == "BYBLOCK":
            line_type = block.line_type
        frozen = block.frozen or table[name.lower()].frozen
        placed = Placed(entity, block.matrix, name, line_type, frozen, entity.dxftype())
        if placed.kind == "INSERT":
            for insert in entity.multi_insert() if entity.mcount > 1 else [entity]:
                matrix = insert.matrix44() * block.matrix
                yield from _place(entity.block(), placed._replace(matrix=matrix), table)
        else:
            yield placed


def _is_wanted(placed: Placed, layer: Layer, wanted: set[str]) -> bool:
    """Whether it is on a layer asked for; with none asked for, whether it shows as an edge."""
    name, line_type = placed.layer, placed.line_type
    if wanted:
        return name.casefold() in wanted and not GUIDE.match(line_type)
    if line_type == "BYLAYER":
        line_type = layer.line_type
    hidden = placed.frozen or layer.off
    return not (hidden or GUIDE.match(line_type) or name.upper() == "DEFPOINTS")


def _strokes(entity: Any, placed: Placed) -> list[Stroke]:
    return stroke(_title(placed.layer), pieces_of(entity, placed.matrix))


@lru_cache
def _title(layer: str) -> str | None:
    title = require("ezdxf", "cad").decode_dxf_unicode(layer)
    return None if title == "0" else as_name(title)


def _filled(hatches: list[list[Stroke]], lines: list[Stroke]) -> list[Feature]:
    """The regions that hatches cover, each by the even-odd rule, and the lines over them."""
    figures = [
        Figure(loops[0].name, loops, DEFAULT_FILL, is_stroked=False, even_odd=True, is_hatch=True)
        for loops in hatches
    ]
    pen = [Figure(line.name, [line], None, is_stroked=True, even_odd=True) for line in lines]
    return painted(figures + pen)


def _enclosed(strokes: list[Stroke]) -> Any:
    return shapely.build_area(shapely.node(merged_lines(weld(edges_of(strokes))[0].z)))


def _unoutlined(hatches: list[list[Stroke]], features: list[Feature]) -> list[str]:
    """A place in each hatch that lies off the outlined material."""
    regions = [flattened(feature.shape) for feature in features if feature.kind == "region"]
    tree, places = shapely.STRtree(regions), []
    for loops in hatches:
        area = _enclosed(loops)
        if area.area:
            inside = area.point_on_surface()
            if not len(tree.query(inside, "intersects")):
                places.append(place(inside.coords[0]))
    return places


def _warn(path: Path, message: str) -> None:
    warnings.warn(f"{path}: {message}", CvtmeshWarning, stacklevel=4)
