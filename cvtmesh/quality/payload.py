"""What the page's script draws from: the mesh and its measures, packed small."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats
from cvtmesh.quality.drawing import BLANK, FILLS, STROKES, cycled, scale_of
from cvtmesh.quality.measures import MEASURES
from cvtmesh.quality.report import Report

DROPPED_BITS = 10  # Of a float32's 24, which leaves the four digits that the page shows.


def payload(report: Report) -> dict[str, Any]:
    mesh, topology = report.mesh, report.topology
    drawn = mesh.points[topology.fan > 0]
    origin, span = drawn.min(axis=0), np.ptp(drawn, axis=0)
    # A small part of the lowest triangle's height, so that rounding to it cannot be seen.
    heights = np.sqrt(np.abs(report.area * report.shape))
    lowest = heights.min(where=heights > 0, initial=(span.max() or 1) / 256)
    step = 2.0 ** np.floor(np.log2(lowest / 256))
    curved = _curved_nodes(report, step)
    points = np.round((mesh.points - origin) / step) * step
    points[(topology.fan == 0) & ~curved] = 0  # They are not drawn, and zeros take no room.

    def with_middles(edges: np.ndarray) -> np.ndarray:
        middles = edges[:, -1]
        return np.c_[edges[:, :2], np.where(curved[middles], middles, NONE)]

    midsides = mesh.triangles[:, 3:][:, :: -1 if report.clockwise else 1]  # As the corners run.
    outline = topology.ends(topology.outline)
    if midsides.size:
        outline = np.c_[outline, midsides.ravel()[topology.outline]]
    lines = [with_middles(edges) for edges in (outline, *mesh.boundaries.values())]
    arrays = {
        "points": points,
        "steps": np.diff(topology.corners, axis=0, prepend=0).astype(np.int32),
        "midsides": np.where(curved[midsides], midsides, NONE).astype(np.int32),
        "lines": np.concatenate(lines).astype(np.int32),
        "region": topology.region,
        **{name: _shortened(values) for name, values in report.measures.items()},
    }
    return {
        "origin": origin.tolist(),
        "span": span.tolist(),
        "measures": {
            name: MEASURES[name]._asdict() | scale_of(name, values)._asdict()
            for name, values in report.measures.items()
        },
        "regions": {
            "names": list(mesh.regions),
            "colours": [BLANK, *cycled(FILLS, len(mesh.regions))],
        },
        "lineEnds": np.cumsum([len(edges) for edges in lines]).tolist(),
        "lineColours": cycled(STROKES, len(mesh.boundaries)),
        "arrays": {name: _packed(array) for name, array in arrays.items()},
    }


def _curved_nodes(report: Report, step: float) -> Bools:
    """Which points are mid-side nodes that lie off their chords."""
    points, triangles = report.mesh.points, report.mesh.triangles
    curved = np.zeros(len(points), bool)
    for side in range(triangles.shape[1] - 3):
        tail, head, middle = triangles[:, [side, (side + 1) % 3, side + 3]].T
        bulge = points[middle] - (points[tail] + points[head]) / 2
        curved[middle[np.hypot(*bulge.T) > step]] = True
    return curved


def _shortened(values: Floats) -> np.ndarray:
    bits = values.astype(np.float32).view(np.uint32) + (1 << DROPPED_BITS - 1)
    return (bits >> DROPPED_BITS << DROPPED_BITS).view(np.float32)


def _packed(array: np.ndarray) -> dict[str, str]:
    """Deflated with all first bytes first, then all second bytes, since those are alike."""
    numbers = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
    planes = numbers.view(np.uint8).reshape(-1, array.itemsize).T
    return {
        "type": array.dtype.name,
        "data": b64encode(zlib.compress(planes.tobytes(), 3)).decode(),
    }
