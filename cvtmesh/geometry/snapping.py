"""Close what is too thin to have been meant, by moving later geometry onto earlier."""

from dataclasses import replace

import numpy as np

from cvtmesh.arrays import Bools, Floats, Ints
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import cross, ratio
from cvtmesh.geometry.proximity import NEAR, SLIVER, Contacts, sliver_width

PASSES = 5  # One closes nearly everything; the rest catch what moved along with its target.
SLIGHT = 0.01  # Nothing moves by more than this share of the width of a region beside it.


def measure_regions(network: Network, sides: Ints) -> tuple[float, Floats]:
    """The square root of the whole area, and each region's mean width; infinite for NONE."""
    swept = cross(network.start - network.z[0], network.chord) / 2
    region, border = (sides + 1).ravel(), (sides[:, 0] != sides[:, 1]).repeat(2)
    area = np.bincount(region, np.outer(swept, (1, -1)).ravel() * border)[1:]
    perimeter = np.bincount(region, network.length.repeat(2) * border)[1:]
    return float(np.sqrt(abs(area.sum()))), np.append(ratio(2 * area, perimeter), np.inf)


def snap(
    network: Network, contacts: Contacts, sides: Ints, *, fixed: int = 0
) -> tuple[Network, Contacts] | None:
    """The network with its near misses closed, and which those were; None if it has none.

    The edges of owners before `fixed` stay as they are, and draw any vertex that is NEAR.
    """
    if not len(contacts.edge):
        return None
    size, widths = measure_regions(network, sides)
    reach = 2 * _hair_widths(network, contacts, size)
    rank = np.maximum(network.vertex_rank, fixed - 1)
    edge_rank = np.maximum(network.rank, fixed - 1)[contacts.edge]
    if fixed:
        foreign = (rank[contacts.vertex] != edge_rank) | _slides(network, contacts, fixed)
        reach = np.maximum(reach, NEAR * size * foreign)
    room = SLIGHT * widths[sides].min(1)
    room = np.minimum(room[contacts.edge], room[contacts.own])
    close = np.flatnonzero(contacts.distance <= np.minimum(reach, room))
    close = close[np.lexsort((contacts.edge[close], contacts.distance[close]))]
    rows = close[np.unique(contacts.vertex[close], return_index=True)[1]]
    vertex, _, edge, u, foot, _ = contacts.take(rows)
    edge_rank = edge_rank[rows]

    mobile = rank >= fixed
    mobile[network.ends[network.curved]] = False
    end = network.ends[edge, (u > 0.5).astype(int)]
    weld_reach = np.minimum(np.maximum(2 * reach, NEAR * size), room)[rows]
    welds = np.abs(network.z[vertex] - network.z[end]) <= weld_reach
    welds &= mobile[vertex] | mobile[end] | _slides(network, contacts.take(rows), fixed)
    inner = ~welds & (u > 0) & (u < 1)
    moves = inner & mobile[vertex] & (rank[vertex] > edge_rank)
    bends = inner & ~moves & (edge_rank >= fixed) & ~network.curved[edge]
    if not (changed := welds | moves | bends).any():
        return None
    z = network.z.copy()
    z[vertex[moves]] = foot[moves]
    led = moves | bends
    snapped = replace(network, z=z).split(edge[led], u[led], vertex[led])
    snapped = snapped.weld(vertex[welds], end[welds], network.author, rank, mobile)
    return snapped.tidy(), contacts.take(rows[changed])


def _slides(network: Network, contacts: Contacts, fixed: int) -> Bools:
    """Whether a vertex that a name put on a fixed edge can run along it to the contact's end."""
    count = len(network.z)
    rails = network.ends[(network.rank < fixed) & ~network.curved]
    guest = network.author >= fixed
    guest[network.ends[network.curved]] = False
    end = network.ends[contacts.edge, (contacts.u > 0.5).astype(int)]
    keys = np.minimum(contacts.vertex, end) * count + np.maximum(contacts.vertex, end)
    junior = np.where(network.author[end] > network.author[contacts.vertex], end, contacts.vertex)
    return guest[junior] & np.isin(keys, rails @ (count, 1))


def _hair_widths(network: Network, contacts: Contacts, size: float) -> Floats:
    """The gap between two straight edges that run along a sliver together; else zero."""
    edge, own = contacts.edge, contacts.own
    length = network.length[edge]
    heading = ratio(network.chord[edge], length).conj()
    first, last = (network.z[network.ends[own]].T - network.start[edge]) * heading
    x = np.clip([first.real, last.real], 0, length)
    y = first.imag + (x - first.real) * ratio((last - first).imag, (last - first).real)
    run, width = np.abs(x[1] - x[0]), np.abs(y).max(0)
    # A thin notch or wall within one outline is likelier to be meant than a gap between two.
    doubt = np.where(network.rank[edge] == network.rank[own], NEAR / SLIVER, 1)
    hair = width < doubt * sliver_width(run, size)
    return width * (hair & ~network.curved[edge] & ~network.curved[own])
