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
    vertex, own, edge, u, foot, distance = contacts
    end = network.ends[edge, (u > 0.5).astype(int)]
    rank = np.maximum(network.vertex_rank, fixed - 1)
    edge_rank = np.maximum(network.rank[edge], fixed - 1)
    mobile = rank >= fixed
    mobile[network.ends[network.curved]] = False

    size, widths = measure_regions(network, sides)
    room = SLIGHT * widths[np.hstack([sides[edge], sides[own]])].min(1)
    hair = 2 * _hair_widths(network, contacts, size)
    jog = _jogs(network, contacts, end, fixed)
    inner = (u > 0) & (u < 1)
    dangles = (np.bincount(network.ends.ravel())[vertex] == 1) & inner
    drawn = jog | (((rank[vertex] != edge_rank) | dangles) & (fixed > 0))
    reach = np.maximum(hair, NEAR * size * drawn)
    close = distance <= np.minimum(reach, room)

    gap = np.abs(network.z[vertex] - network.z[end])
    welds = close & (gap <= np.minimum(np.maximum(2 * reach, NEAR * size), room))
    welds &= mobile[vertex] | mobile[end] | jog
    moves = close & ~welds & inner & mobile[vertex] & (rank[vertex] > edge_rank)
    bends = close & ~welds & ~moves & (edge_rank >= fixed) & ~network.curved[edge]
    bends &= inner | ((hair > 0) & ~mobile[end])

    # Each vertex acts on its nearest contact alone.
    rows = np.flatnonzero(welds | moves | bends)
    rows = rows[np.lexsort((edge[rows], distance[rows]))]
    rows = rows[np.unique(vertex[rows], return_index=True)[1]]
    if not len(rows):
        return None
    moved, welded, led = rows[moves[rows]], rows[welds[rows]], rows[~welds[rows]]
    z = network.z.copy()
    z[vertex[moved]] = foot[moved]
    snapped = replace(network, z=z).split(edge[led], u[led], vertex[led])
    snapped = snapped.weld(vertex[welded], end[welded], network.author, rank, mobile)
    return snapped.tidy(), contacts.take(rows)


def _jogs(network: Network, contacts: Contacts, end: Ints, fixed: int) -> Bools:
    """Whether a vertex is parted from an end only by a scrap that was cut off a longer edge.

    Nobody drew such an edge: two owners meant the same point.
    """
    vertex, own = contacts.vertex, contacts.own
    scrap = (np.bincount(network.carrier)[network.carrier[own]] > 1) & ~network.curved[own]
    scrap &= network.ends[own].sum(1) == vertex + end
    first, last = np.sort(network.author[[vertex, end]], axis=0)
    junior = np.where(network.author[vertex] == last, vertex, end)
    scrap &= (first < last) & ~np.isin(junior, network.ends[network.curved])
    return scrap & (first < fixed) & (last >= fixed) if fixed else scrap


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
