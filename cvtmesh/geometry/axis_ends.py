"""The vertices at the ends of a circle's axes, which give way to a user's vertex close by."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from cvtmesh.geometry.curves import Conic
from cvtmesh.geometry.graph import PlanarGraph, Stretch

SHORT = 15.0  # The degrees of an arc that is not worth a chain of its own.


def without_crowded_axis_ends(graph: PlanarGraph, fixed_names: set[str]) -> PlanarGraph:
    """The graph with each short arc joined to the next, where only an axis end parts them.

    The boundaries in `fixed_names` stay as they are.
    """
    crowded = {
        int(graph.ends[chain, end])
        for chain, stretch in graph.stretches.items()
        for end in (0, -1)
        if _is_axis_end(stretch, end) and _is_short(stretch)
    }
    if not crowded:
        return graph
    crowded -= {vertex for named in graph.named_points.values() for vertex in named.tolist()}
    fixed = {label for label, name in enumerate(graph.boundary_names) if name in fixed_names}
    meeting = defaultdict(list)
    for chain, end in np.argwhere(np.isin(graph.ends, list(crowded))).tolist():
        meeting[int(graph.ends[chain, end])].append(chain)

    ends, stretches = graph.ends.copy(), dict(graph.stretches)
    absorbed, dropped = [], []
    for vertex, chains in sorted(meeting.items()):
        if not _is_plain_joint(graph, chains) or graph.labels[chains[0]] in fixed:
            continue
        short, long = sorted(chains, key=lambda chain: _span(stretches[chain]))
        end, far = int(ends[long, 1] == vertex), int(ends[short, 0] == vertex)
        ends[long, end] = ends[short, far]
        stretches[long] = _extended(stretches[long], end, stretches.pop(short), far)
        absorbed.append(short)
        dropped.append(vertex)
    return _without(replace(graph, ends=ends, stretches=stretches), absorbed, dropped)


def _is_axis_end(stretch: Stretch, end: int) -> bool:
    curve = stretch.curve
    return isinstance(curve, Conic) and curve.whole and stretch.parameters[end] % 90 == 0


def _span(stretch: Stretch) -> float:
    return abs(stretch.parameters[-1] - stretch.parameters[0])


def _is_short(stretch: Stretch) -> bool:
    """Whether an arc spans little and turns little. The tip of a thin ellipse turns much."""
    if _span(stretch) >= SHORT or not isinstance(stretch.curve, Conic):
        return False
    first, last = stretch.curve.trace(stretch.parameters[[0, -1]])[1]
    return abs(np.angle(last / first, deg=True)) < SHORT


def _is_plain_joint(graph: PlanarGraph, chains: list[int]) -> bool:
    """Whether these are just two arcs of one curve, with one name."""
    if len(chains) != 2 or not all(chain in graph.stretches for chain in chains):
        return False
    a, b = chains
    same_curve = graph.stretches[a].curve == graph.stretches[b].curve
    return same_curve and graph.labels[a] == graph.labels[b]


def _extended(stretch: Stretch, end: int, extra: Stretch, far: int) -> Stretch:
    """A stretch that goes on from one of its ends to the far end of another."""
    way, onward = (1 if end else -1), (1 if far else -1)
    t, more = stretch.parameters[::way], extra.parameters[::onward]
    more = more + 360 * round((t[-1] - more[0]) / 360)
    points = np.concatenate([stretch.points[::way], extra.points[::onward][1:]])
    return Stretch(stretch.curve, np.append(t, more[1:])[::way].copy(), points[::way].copy())


def _without(graph: PlanarGraph, chains: list[int], vertices: list[int]) -> PlanarGraph:
    kept = np.delete(np.arange(len(graph.ends)), chains)
    used = np.delete(np.arange(len(graph.vertices)), vertices)
    return replace(
        graph,
        vertices=graph.vertices[used],
        ends=used.searchsorted(graph.ends[kept]),
        sides=graph.sides[kept],
        labels=graph.labels[kept],
        stretches={int(kept.searchsorted(chain)): s for chain, s in graph.stretches.items()},
        named_points={name: used.searchsorted(v) for name, v in graph.named_points.items()},
    )
