"""The straight runs and true curves of single DXF entities."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import require
from cvtmesh.formats.domains.strokes import Piece, elliptic_arc
from cvtmesh.geometry.paths import Spline

TEXT_BOX = 8  # Among the flags of a hatch's loop.


def hatch_edges(hatch: Any) -> list[Any]:
    """The entities that would draw a hatch's loops, less the boxes that it leaves round text."""
    entities = require("ezdxf.entities", "cad")
    loops = [path for path in hatch.paths if not path.path_type_flags & TEXT_BOX]
    curved = hatch.copy()  # ezdxf makes entities of a loop's edges, but fails on a polyline.
    curved.paths.paths = [path for path in loops if isinstance(path, entities.EdgePath)]
    explode = require("ezdxf.explode", "cad").virtual_boundary_path_entities
    edges = [edge for loop in explode(curved) for edge in loop]
    plane = {"extrusion": hatch.dxf.extrusion, "elevation": hatch.dxf.elevation.z}
    for path in loops:
        if isinstance(path, entities.PolylinePath):
            polyline = entities.LWPolyline.new(dxfattribs=plane)
            polyline.set_points(path.vertices, format="xyb")
            polyline.closed = True
            edges.append(polyline)
    return edges


def pieces_of(entity: Any, matrix: Any) -> list[Piece]:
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
        case "SPLINE" if entity.closed and not entity.control_points:
            through = moved(entity.fit_points)  # ezdxf would fit an open curve to them.
            return [Spline(np.r_[through, through[:1]])]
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
