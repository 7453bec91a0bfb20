"""Boundaries that run beside the edges they name: flattened copies of curves, and mistakes."""

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Bools, Ints
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import Complexes, ratio, refusal, to_xy
from cvtmesh.geometry.proximity import NEAR
from cvtmesh.geometry.strokes import Strokes

MISTYPED = 0.005  # A boundary this share of the extent from an edge was meant to be on it,
PARALLEL = 0.05  # if the slope between them is no more than this.
SAGITTA = 0.035  # A chord of 16° strays from its arc by this share of its length.


def arcs_over_chords(network: Network, border: Bools, boundaries: list[Strokes]) -> Ints:
    """The curved edges that boundaries name by a flattened copy, and the labels of those."""
    near = NEAR * network.extent
    chords = _chords(network, border, boundaries, near)
    arcs = np.flatnonzero(border & network.curved)
    start, chord = chords.z[:, 0], chords.z[:, 1] - chords.z[:, 0]
    middle = network.start[arcs] + network.chord[arcs] / 2
    which, arc = shapely.STRtree(shapely.points(to_xy(middle))).query(
        shapely.linestrings(to_xy(chords.z)), "dwithin", SAGITTA * np.abs(chord)
    )
    over = np.abs(((middle[arc] - start[which]) / chord[which]).real - 0.5) < 0.5
    which, edges = which[over], arcs[arc[over]]
    # A chord is tried against the whole curve, since a boolean may have cut away one of its ends.
    for share, slack in ((0, 0), (1, 0), (0.5, SAGITTA)):
        z = start[which] + share * chord[which]
        on = np.abs(network.foot(edges, z, beyond=np.inf)[1] - z) <= near + slack * abs(
            chord[which]
        )
        which, edges = which[on], edges[on]
    return np.array([edges, chords.owner[which]])


def _chords(network: Network, border: Bools, boundaries: list[Strokes], near: float) -> Strokes:
    """Those straight edges of the boundaries that follow no straight border."""
    drawn = Strokes.join([line.owned_by(i) for i, line in enumerate(boundaries)])
    chosen = (drawn.curve == NONE) & (np.abs(drawn.z[:, 1] - drawn.z[:, 0]) > near)
    straight = shapely.linestrings(to_xy(network.z[network.ends[border & ~network.curved]]))
    # Two probes, since a border that only crosses a chord may pass through one.
    probes = shapely.points(to_xy(drawn.z @ [[0.6, 0.4], [0.4, 0.6]])).ravel()
    on = np.unique(shapely.STRtree(straight).query(probes, "dwithin", near)[0])
    return drawn.take(chosen & (np.bincount(on // 2, minlength=len(chosen)) < 2))


def refuse_near_misses(
    network: Network, border: Bools, edges: Ints, names: Ints, free: Bools, titles: tuple[str, ...]
) -> None:
    """Refuse a boundary if most of what it leaves unmatched runs close beside free borders.

    A part that overhangs, or that a boolean cut away, does not. A mistyped one does.
    """
    if border[edges].all():
        return
    astray, labels, unnamed = (
        edges[~border[edges]],
        names[~border[edges]],
        np.flatnonzero(border & free),
    )
    middles = network.start[astray] + network.chord[astray] / 2
    tree = shapely.STRtree(shapely.linestrings(to_xy(network.z[network.ends[unnamed]])))
    row, found = tree.query_nearest(
        shapely.points(to_xy(middles)), MISTYPED * network.extent, all_matches=False
    )
    edge = unnamed[found]
    heading = ratio(network.chord[astray[row]], network.chord[edge])
    along = ratio(middles[row] - network.start[edge], network.chord[edge]).real
    beside = (np.abs(heading.imag) < PARALLEL * np.abs(heading.real)) & (np.abs(along - 0.5) < 0.6)
    row = row[beside & (network.curved[astray[row]] == network.curved[edge])]
    length = network.length[astray]
    missed = np.bincount(labels[row], length[row], len(titles))
    mistyped = missed > np.bincount(labels, length, len(titles)) / 2
    # A side that overhangs a little runs beside the start of a drawn fillet, but not for long.
    mistyped &= missed > MISTYPED * network.extent
    for name in np.flatnonzero(mistyped):
        suspects = middles[row[labels[row] == name]]
        suspects = suspects[~_on_matched_ring(network, border, edges[names == name], suspects)]
        if len(suspects):
            raise refusal(
                f"boundary {titles[name]!r} runs beside an edge at <here>, but not on it; "
                "correct its coordinates, or leave that part out",
                suspects[0],
            )


def _on_matched_ring(network: Network, border: Bools, edges: Ints, z: Complexes) -> Bools:
    """Whether points are on a ring of these edges that is partly a border, as an operand is."""
    lines = shapely.linestrings(to_xy(network.z[network.ends[edges]]))
    parts = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines)))
    rings = parts[shapely.is_closed(parts)]
    matched = shapely.STRtree(lines[border[edges]]).query(rings, "intersects")[0]
    on = shapely.STRtree(rings[np.unique(matched)]).query(
        shapely.points(to_xy(z)), "dwithin", network.rounding
    )[0]
    return np.bincount(on, minlength=len(z)) > 0
