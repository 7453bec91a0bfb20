"""Draw a picture in equal dots. Writes stippling.svg.

python stippling.py [PICTURE]
"""

import sys
from pathlib import Path

import numpy as np
import shapely

import cvtmesh as cm

DOTS = 4000


def shaded_ball():
    """The darkness of a ball lit from the upper left, and of its shadow."""
    y, x = np.mgrid[1.15:-1.35:125j, -1.3:2.1:170j]
    z = np.sqrt(np.clip(1 - x**2 - y**2, 0, None))
    light = np.clip(-0.5 * x + 0.6 * y + 0.62 * z, 0, 1)
    shadow = np.clip(1 - ((x - 0.65) / 1.35) ** 2 - ((y + 0.95) / 0.3) ** 2, 0, 1)
    return np.where(z > 0, 1 - 0.97 * light, 0.7 * shadow)


darkness = cm.ImageDensity.read(sys.argv[1]).values if len(sys.argv) > 1 else shaded_ball()
height, width = darkness.shape
# Settled sites are as dense as the square root of the density, so square the darkness.
paper = shapely.box(0, 0, width, height)
result = cm.lloyd(paper, DOTS, density=darkness**2, max_rounds=40)
print(result)

radius = np.sqrt(0.6 * darkness.sum() / (np.pi * DOTS))  # Black is 60% ink.
dots = (f'<circle cx="{x:.2f}" cy="{height - y:.2f}" r="{radius:.2f}"/>' for x, y in result.sites)
Path("stippling.svg").write_text(
    f'<svg xmlns="http://www.w3.org/2000/svg" width="560" viewBox="0 0 {width} {height}">\n'
    '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(dots) + "\n</svg>\n"
)

# The left half has its share of the ink.
share = darkness[:, : width // 2].sum() / darkness.sum()
assert abs(np.mean(result.sites[:, 0] < width // 2) - share) < 0.03
