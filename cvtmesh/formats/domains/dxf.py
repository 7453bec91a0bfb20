"""The model space of a DXF drawing, seen from above, through ezdxf."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import CvtmeshWarning, InputError, require
from cvtmesh.formats.domains.contents import Contents, Request, as_name, listing, parsing, pick
from cvtmesh.formats.domains.drawing import outlined
from cvtmesh.formats.domains.strokes import MOST_SHAPES, Piece, Stroke, elliptic_arc, stroke
from cvtmesh.geometry.paths import Spline

DRAWN = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}
UNREADABLE = {"REGION", "3DSOLID", "BODY", "SURFACE", "MESH", "MLINE"}
GUIDES = ("CENTER", "CENTRE", "HIDDEN", "PHANTOM", "DASHDOT")  # Line types that are not edges.
DEEPEST = 50  # Blocks within blocks.


def read(request: Request) -> Contents:
    ezdxf = require("ezdxf", "cad")
    with parsing("this as DXF"):
        document = _load(request.path)
        if _count(document.modelspace(), {}, 0) > MOST_SHAPES:
            raise InputError(f"its blocks make more than {MOST_SHAPES:,} entities")
        placed = list(_place(document.modelspace(), ezdxf.math.Matrix44(), "0"))
        layers = dict.fromkeys(layer for entity, _, layer in placed if entity.dxftype() in DRAWN)
        wanted = {pick(layer, layers, "layer").casefold() for layer in request.layers}
        placed = [(e, m, layer) for e, m, layer in placed if _is_wanted(e, layer, wanted)]
        strokes = [found for each in placed for found in _strokes(*each)]
    kinds = Counter(entity.dxftype() for entity, *_ in placed)
    if not strokes:
        raise InputError(f"it has no lines, arcs, polylines or splines; it has {listing(kinds)}")
    if lost := sorted(UNREADABLE & set(kinds)):
        message = f"{request.path}: left out {listing(lost)}; explode them into curves to use them"
        warnings.warn(message, CvtmeshWarning, stacklevel=3)
    return Contents(outlined(strokes))


def _load(path: Path) -> Any:
    """Through ezdxf's strict reader, which notices damage but cannot take trailing blanks."""
    ezdxf, data = require("ezdxf", "cad"), path.read_bytes()
    if data.startswith(b"AutoCAD Binary DXF"):
        return ezdxf.readfile(path)
    if b"SECTION" not in data:
        raise InputError("this is not a DXF file; a DWG drawing must first be saved as one")
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, path.name)
        copy.write_bytes(b"\n".join(line.rstrip() for line in data.splitlines()) + b"\n")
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


def _place(entities: Iterable[Any], matrix: Any, outer: str) -> Iterator[tuple[Any, Any, str]]:
    """Each entity, with the matrix and the layer that the blocks round it give it."""
    for entity in entities:
        if not entity.is_supported_dxf_attrib("layer") or entity.dxf.get("invisible"):
            continue
        layer = outer if entity.dxf.layer == "0" else entity.dxf.layer
        if entity.dxftype() == "INSERT":
            for insert in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield from _place(entity.block(), insert.matrix44() * matrix, layer)
        else:
            yield entity, matrix, layer


def _is_wanted(entity: Any, name: str, wanted: set[str]) -> bool:
    """Whether it is on a layer asked for; with none asked for, whether it shows as an edge."""
    layer = entity.doc.layers.get(name) if name in entity.doc.layers else None
    line_type = entity.dxf.linetype.upper()
    if wanted:
        return name.casefold() in wanted and not line_type.startswith(GUIDES)
    if layer is not None and line_type == "BYLAYER":
        line_type = layer.dxf.linetype.upper()
    hidden = layer is not None and (layer.is_off() or layer.is_frozen())
    return not (hidden or line_type.startswith(GUIDES) or name.upper() == "DEFPOINTS")


def _strokes(entity: Any, matrix: Any, layer: str) -> Iterator[Stroke]:
    if entity.dxftype() in DRAWN:
        name = None if layer == "0" else as_name(require("ezdxf", "cad").decode_dxf_unicode(layer))
        yield from stroke(name, _pieces(entity, matrix))


def _pieces(entity: Any, matrix: Any) -> list[Piece]:
    """An entity's straight runs and curves. An affine map keeps both, however it stretches them."""
    math = require("ezdxf.math", "cad")

    def moved(points: Iterable[Any]) -> Floats:
        return np.array([point.xyz[:2] for point in matrix.transform_vertices(points)])

    def arc(ellipse: Any, sweep: float) -> list[Piece]:
        centre = ellipse.center
        ends = moved([centre, centre + ellipse.major_axis, centre + ellipse.minor_axis])
        return elliptic_arc(ends[0], ends[1:] - ends[0], ellipse.start_param, sweep)

    match entity.dxftype():
        case "LINE":
            return [moved([entity.dxf.start, entity.dxf.end])]
        case "CIRCLE" | "ARC" as kind:
            start, end = (
                (entity.dxf.start_angle, entity.dxf.end_angle) if kind == "ARC" else (0, 360)
            )
            radius, normal = abs(entity.dxf.radius), entity.dxf.extrusion
            if radius == 0:
                return []
            ellipse = math.ConstructionEllipse.from_arc(
                entity.dxf.center, radius, normal, start, end
            )
            return arc(ellipse, np.radians(math.arc_angle_span_deg(start, end)))
        case "ELLIPSE":
            ellipse = entity.construction_tool()
            return arc(ellipse, ellipse.param_span)
        case "SPLINE":
            spline = entity.construction_tool()
            points, weights = moved(spline.control_points), list(spline.weights()) or None
            if spline.degree == 1:
                return [points]
            return [Spline.from_control_points(points, spline.degree, spline.knots(), weights)]
    return _polyline(entity, moved)


def _polyline(entity: Any, moved: Any) -> list[Piece]:
    if entity.dxftype() == "LWPOLYLINE":
        points = list(entity.vertices_in_wcs())
        bulges = [bulge for (bulge,) in entity.get_points("b")]
    elif entity.is_2d_polyline or entity.is_3d_polyline:
        # A smoothed polyline keeps the frame of its spline too.
        shown = [
            not vertex.dxf.flags & vertex.SPLINE_FRAME_CONTROL_POINT for vertex in entity.vertices
        ]
        points = [point for point, show in zip(entity.points_in_wcs(), shown, strict=True) if show]
        bulges = [v.dxf.bulge for v, show in zip(entity.vertices, shown, strict=True) if show]
    else:
        return []
    points += points[:1] if entity.is_closed else []
    pieces: list[Piece] = []
    normal, straight_from = entity.ocs().uz, 0
    for index, bulge in enumerate(bulges[: len(points) - 1]):
        start, end = points[index : index + 2]
        if abs(bulge) > 1e-6 and start != end:  # The tangent of a quarter of the arc's sweep.
            centre = start.lerp(end) + normal.cross(end - start) * (1 / bulge - bulge) / 4
            frame = moved([centre, start, centre + normal.cross(start - centre)])
            pieces.append(moved(points[straight_from : index + 1]))
            pieces += elliptic_arc(frame[0], frame[1:] - frame[0], 0, 4 * np.arctan(bulge))
            straight_from = index + 1
    return [*pieces, moved(points[straight_from:])]
