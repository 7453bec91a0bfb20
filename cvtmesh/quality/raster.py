"""A mesh as a small PNG, for when it has too many triangles to draw one by one."""

import math
import struct
import zlib

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.jit import kernel


def png(rings: Floats, levels: Ints, colours: list[str], width: int, height: int) -> bytes:
    """Fill (m, k, 2) polygons, given in pixels. In a shared pixel, the lowest level wins."""
    image = np.full((height, width), len(colours), np.uint8)
    _fill(np.ascontiguousarray(rings), levels.astype(np.uint8), image)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),  # A byte into the palette.
        b"PLTE": bytes.fromhex("".join(colours).replace("#", "") + "ffffff"),
        b"tRNS": b"\xff" * len(colours) + b"\0",
        b"IDAT": zlib.compress(np.pad(image, ((0, 0), (1, 0))).tobytes()),  # Filter 0 on each row.
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks.items()
    )


@kernel
def _fill(rings: Floats, levels: np.ndarray, image: np.ndarray) -> None:
    height, width = image.shape
    for t in range(len(rings)):
        top, bottom = math.inf, -math.inf
        for node in range(rings.shape[1]):
            top, bottom = min(top, rings[t, node, 1]), max(bottom, rings[t, node, 1])
        # Every pixel that the polygon touches, so that none is too small to be seen.
        for y in range(max(int(top), 0), min(int(bottom) + 1, height)):
            level = min(max(y + 0.5, top), bottom)
            left, right = float(width), 0.0
            for node in range(rings.shape[1]):
                ax, ay = rings[t, node - 1, 0], rings[t, node - 1, 1]
                bx, by = rings[t, node, 0], rings[t, node, 1]
                if ay != by and min(ay, by) <= level <= max(ay, by):
                    x = ax + (level - ay) / (by - ay) * (bx - ax)
                    left, right = min(left, x), max(right, x)
            for column in range(max(int(left), 0), min(int(right) + 1, width)):
                image[y, column] = min(image[y, column], levels[t])
