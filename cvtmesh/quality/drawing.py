"""The colours and lines that the page, the plots and the notebook all draw."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.geometry.indexing import members
from cvtmesh.quality.measures import MEASURES

if TYPE_CHECKING:
    from cvtmesh.geometry.domain import Domain
    from cvtmesh.mesh import Mesh

LEVELS = 40  # Of colour, and so bars in a histogram.
INK, BLANK = "#26323f", "#e4e7eb"
# Each ramp only darkens, so that it reads in grey and to the colour-blind.
WORSENING = "#dcebf2", "#efe9bd", "#f9c06a", "#ee7d3b", "#c9302f", "#6e0b32"
SHRINKING = "#1d3f7c", "#3d74b3", "#86b3d8"
FILLS = "#b7d4ea", "#fbd3a2", "#bfe2b9", "#dcc6e6", "#f6bcc0", "#efe8a6", "#aee0dc", "#d8c3ae"
STROKES = "#1b5fae", "#0d8a5f", "#8e3bb5", "#d81b7a", "#00909e", "#a86400", "#26323f", "#6b8e00"


class Scale(NamedTuple):
    """Equal steps of a measure, and their colours. The first and last take what lies beyond."""

    low: float
    high: float
    colours: list[str]

    def levels(self, values: Floats) -> Ints:
        steps = (values - self.low) * (LEVELS / (self.high - self.low))
        return steps.clip(0, LEVELS - 1).astype(np.int16)

    def counts(self, values: Floats) -> Ints:
        return np.bincount(self.levels(values), minlength=LEVELS)


def scale_of(name: str, values: Floats) -> Scale:
    _, ideal, fair, hopeless, decimals = MEASURES[name]
    if name == "size_ratio":  # It can miss either way.
        reach = _rounded_up(np.clip(np.abs(values - ideal).max(), fair - ideal, hopeless - ideal))
        ramp = _ramp((*SHRINKING, WORSENING[0], WORSENING[2], *WORSENING[4:]))
        return Scale(ideal - reach, ideal + reach, ramp)
    sign = 1 if hopeless > ideal else -1
    reach = np.clip((sign * (values - ideal)).max(), abs(fair - ideal), abs(hopeless - ideal))
    worst = ideal + sign * _rounded_up(reach, step=10 if decimals == 1 else 0.1)
    return Scale(min(ideal, worst), max(ideal, worst), _ramp(WORSENING[::sign]))


def cycled(colours: tuple[str, ...], count: int) -> list[str]:
    return [colours[number % len(colours)] for number in range(count)]


def triangle_rings(mesh: "Mesh") -> Floats:
    """The (m, 3 or 6, 2) nodes of each triangle, in order round it."""
    order = [0, 3, 1, 4, 2, 5] if mesh.order == 2 else [0, 1, 2]
    return mesh.points[mesh.triangles[:, order]]


def mesh_lines(mesh: "Mesh") -> dict[str, Floats]:
    """The (k, 2, 2) segments of each named boundary."""
    return {
        name: mesh.points[edges[:, [0, 2, 2, 1]].reshape(-1, 2) if edges.shape[1] == 3 else edges]
        for name, edges in mesh.boundaries.items()
    }


def domain_lines(domain: "Domain") -> dict[str, Floats]:
    """The (k, 2, 2) segments of each named boundary."""
    graph = domain.graph
    straight = np.ones(len(graph.ends), bool)
    straight[list(graph.stretches)] = False
    segments, labels = [graph.vertices[graph.ends[straight]]], [graph.labels[straight]]
    for chain, stretch in graph.stretches.items():
        segments.append(np.stack([stretch.points[:-1], stretch.points[1:]], axis=1))
        labels.append(np.full(len(stretch.points) - 1, graph.labels[chain]))
    joined, names = np.concatenate(segments), graph.boundary_names
    rows = members(np.concatenate(labels), len(names))
    return {name: joined[own] for name, own in zip(names, rows, strict=True)}


def _rounded_up(value: float, step: float = 0.1) -> float:
    return round(float(np.ceil(value / step - 1e-9)) * step, 1)


def _ramp(stops: tuple[str, ...]) -> list[str]:
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    places = np.linspace(0, len(stops) - 1, LEVELS)
    mixed = np.array([np.interp(places, range(len(stops)), channel) for channel in channels])
    return [f"#{colour.tobytes().hex()}" for colour in mixed.T.round().astype(np.uint8)]
