"""Pictures: the domain is what shows as painted, or failing that what is outlined."""

import warnings
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE
from cvtmesh.errors import CvtmeshWarning, InputError
from cvtmesh.formats.domains.arrangement import Arrangement, numbered
from cvtmesh.formats.domains.contents import Feature
from cvtmesh.formats.domains.drawing import outlined, report
from cvtmesh.formats.domains.strokes import Stroke, edges_of
from cvtmesh.formats.domains.welding import weld
from cvtmesh.geometry.plane import cross, extent_of
from cvtmesh.geometry.strokes import Strokes

PAPER, DEFAULT_FILL = "#ffffff", "#000000"


class Figure(NamedTuple):
    """Strokes that are painted together."""

    name: str | None
    strokes: list[Stroke]
    fill: str | None
    is_stroked: bool
    even_odd: bool
    is_hatch: bool = False  # Whether its strokes close only together, and not each on its own.

    def rim(self) -> Strokes:
        """The edges round its fill, owned by the stroke that each loop starts with."""
        if self.is_hatch:
            return weld(edges_of(self.strokes))[0].owned_by(0)
        return edges_of([stroke._replace(z=stroke.z + stroke.z[:1]) for stroke in self.strokes])

    def is_filled(self) -> bool:
        """Whether it is meant as an area. An open stroke is filled black only by oversight."""
        is_open = not any(stroke.is_closed for stroke in self.strokes)
        if self.fill is None or (self.is_stroked and is_open and self.fill == DEFAULT_FILL):
            return False
        rim, starts = self.rim(), np.array([stroke.z[:1] for stroke in self.strokes])
        spokes = rim.z - starts[rim.owner]
        return bool(np.abs(cross(*spokes.T)).sum() > 1e-9 * np.abs(spokes).max() ** 2)


def painted(figures: list[Figure]) -> list[Feature]:
    """The features of a picture whose figures are painted in this order."""
    if not figures:
        raise InputError("it has no visible paths or shapes; convert any text to paths")
    is_area = [figure.is_filled() for figure in figures]
    filled = [figure for figure, area in zip(figures, is_area, strict=True) if area]
    lines = [f for f, area in zip(figures, is_area, strict=True) if not area and f.is_stroked]
    inked = [figure for figure in filled if figure.fill != PAPER]
    pen = lines + [figure for figure in filled if figure.fill == PAPER and figure.is_stroked]
    # Arrowheads and lettering are filled, but do not make a line drawing a painting.
    if pen and (not inked or _extent(inked) < _extent(pen) / 2):
        if inked:
            message = "the file is read as a line drawing, and its small filled shapes are left out"
            warnings.warn(message, CvtmeshWarning, stacklevel=4)
        return outlined([stroke for figure in pen for stroke in figure.strokes])
    if not filled:
        return outlined([stroke for figure in figures for stroke in figure.strokes])
    return _areas(filled, [stroke for figure in lines for stroke in figure.strokes], bool(inked))


def _extent(figures: list[Figure]) -> float:
    return extent_of(np.concatenate([s.z for figure in figures for s in figure.strokes]))


def _areas(filled: list[Figure], lines: list[Stroke], white_erases: bool) -> list[Feature]:
    """Each face goes to the last figure that covers it; one name or colour is one region."""
    rims = [figure.rim().owned_by(owner) for owner, figure in enumerate(filled)]
    pen = edges_of(lines)
    picture = Arrangement(Strokes.join([*rims, pen.owned_by(pen.owner + len(filled))]))
    keys: list[tuple[str | None, str | None] | None] = []
    for turns in picture.faces.windings:
        over = [
            i for i, n in turns.items() if i < len(filled) and (n % 2 or not filled[i].even_odd)
        ]
        top = filled[max(over)] if over else None
        if top is None or (white_erases and top.fill == PAPER):
            keys.append(None)
        else:
            keys.append((top.name, None if top.name else top.fill))
    region_of_face, regions = numbered(keys)

    network, sides = picture.network, region_of_face[picture.faces.sides]
    drawn = network.owner >= len(filled)
    labels: list[tuple[str, str | None] | None] = [None] * len(sides)
    for edge, owner in zip(network.claimed[drawn], network.owner[drawn], strict=True):
        name, (left, right) = lines[owner - len(filled)].name, sides[edge]
        if left == right != NONE:
            labels[edge] = ("line", name)
        elif left != right and name:
            labels[edge] = ("boundary", name)
    edges = network.claimed[drawn]
    report(embedded=picture.z[:0], dropped=picture.z[edges[(sides[edges] == NONE).all(1)]])
    return picture.features(region_of_face, [name for name, _ in regions], *numbered(labels))
