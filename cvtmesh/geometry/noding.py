"""Cut and weld a network until its edges meet only at their ends.

Curves are cut where they truly cross or touch, and their polylines are refined until those meet
in the same way as the curves do.
"""

from dataclasses import replace

import numpy as np

from cvtmesh.arrays import Bools, Floats, Ints
from cvtmesh.geometry.curves import BULGE
from cvtmesh.geometry.indexing import LAST
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.plane import Complexes, cross, dot, ratio, refusal, to_xy
from cvtmesh.geometry.proximity import Contacts, Pairs, survey

ROUNDS = 120  # Tangles take a handful; halving a curve's step down to rounding takes about 20.
PATIENCE = 30  # After so many rounds, a knot that will not settle is welded more coarsely.


def node(network: Network, first_name: int = LAST) -> tuple[Network, Contacts]:
    """The noded network, and the near misses that are left in it."""
    seek_tangents = bool(network.curves)
    for attempt in range(1, ROUNDS):
        if attempt % PATIENCE == 0:
            network = replace(network, rounding=2 * network.rounding)
        pairs, contacts = survey(network, first_name)
        changed = _weld(network, contacts) or _split_at_vertices(network, contacts)
        if not changed and seek_tangents:
            changed, seek_tangents = _cut_at_tangents(network, pairs), False
        changed = changed or _cut_at_crossings(network, pairs) or _follow_curves(network, contacts)
        if not changed:
            return network, contacts
        before, network = network, changed.tidy()
    where = np.append(np.setxor1d(before.z, network.z), contacts.foot)[0]
    raise refusal("the edges near <here> are too tangled to tell apart; redraw them", where)


def _weld(network: Network, contacts: Contacts) -> Network | None:
    """Twice the rounding, so that a split always leaves pieces shorter than their edge."""
    if not len(contacts.edge):
        return None
    ends = network.ends[contacts.edge]
    gaps = np.abs(network.z[ends] - network.z[contacts.vertex, None])
    row, end = np.nonzero(gaps <= 2 * network.rounding)
    if not len(row):
        return None
    return network.weld(contacts.vertex[row], ends[row, end], network.vertex_rank, network.author)


def _under_arch(network: Network, contacts: Contacts) -> Bools:
    """Whether a vertex is between a curve and its chord, or much nearer to the chord."""
    z, chord = network.z[contacts.vertex], network.chord[contacts.edge]
    from_chord = cross(chord, z - network.start[contacts.edge])
    from_curve = cross(chord, z - contacts.foot)
    between = (contacts.u > 0) & (contacts.u < 1) & network.curved[contacts.edge]
    return between & (from_chord * from_curve < from_curve**2 / 2)


def _split_at_vertices(network: Network, contacts: Contacts) -> Network | None:
    if not len(contacts.edge):
        return None
    # A welded end is a little off its curve, so halving cannot bring the chord any nearer.
    reach = network.rounding * np.where(_under_arch(network, contacts), 5, 1)
    on = (contacts.distance <= reach) & (contacts.u > 0) & (contacts.u < 1)
    if not on.any():
        return None
    edges, u, vertices = contacts.edge[on], contacts.u[on], contacts.vertex[on]
    return _slide_samples(network, edges, u, vertices) or network.split(edges, u, vertices)


def _slide_samples(network: Network, edges: Ints, u: Floats, vertices: Ints) -> Network | None:
    """Move a curve's mere samples to vertices close by, so that two curves touch at one point."""
    if not network.curves:
        return None
    count, ends = len(network.z), network.ends.ravel()
    plain = (np.bincount(ends, minlength=count) == 2) & ~network.hard
    for values in (network.carrier.repeat(2), network.t.ravel()):
        some = np.zeros(count)
        some[ends] = values
        plain[ends[some[ends] != values]] = False
    samples = network.ends[edges, (u > 0.5).astype(int)]
    slides = network.curved[edges] & (np.abs(u - 0.5) > 0.45) & plain[samples]
    slides &= ~plain[vertices] | (vertices < samples)
    rows = np.flatnonzero(slides & ~np.isin(vertices, samples[slides]))
    rows = rows[np.unique(samples[rows], return_index=True)[1]]
    if not len(rows):
        return None
    first, last = network.t[edges[rows]].T
    z, t = network.z.copy(), np.full(count, np.nan)
    z[samples[rows]], t[samples[rows]] = z[vertices[rows]], first + u[rows] * (last - first)
    t = t[network.ends]
    return replace(network, z=z, t=np.where(np.isnan(t), network.t, t))


def _follow_curves(network: Network, contacts: Contacts) -> Network | None:
    if not network.curves:
        return None
    misleading = _under_arch(network, contacts)
    return network.halve(contacts.edge[misleading]) if misleading.any() else None


def _cut_at_crossings(network: Network, pairs: Pairs) -> Network | None:
    heights = pairs.local.imag
    straddles = (heights[:, 0] * heights[:, 1] < 0) & (pairs.edge < pairs.other)
    rows = np.flatnonzero(straddles & ~(pairs.shared[:, 0] | pairs.shared[:, 1]))
    if not len(rows):
        return None
    first, last = pairs.local[rows].T
    v = first.imag / (first.imag - last.imag)
    u = first.real + v * (last.real - first.real)
    crossing = (u > 0) & (u < 1)
    if not crossing.any():
        return None
    a, b = pairs.edge[rows[crossing]], pairs.other[rows[crossing]]
    u, v, z, met = _solve_crossings(network, a, b, u[crossing], v[crossing])
    if not met.any():  # Only the chords cross.
        edges = np.append(a, b)
        return network.halve(edges[network.curved[edges]])
    return network.cut(np.append(a[met], b[met]), np.append(u[met], v[met]), np.tile(z[met], 2))


def _solve_crossings(
    network: Network, a: Ints, b: Ints, u: Floats, v: Floats
) -> tuple[Floats, Floats, Complexes, Bools]:
    """Newton's method, from where the chords cross to where the true edges do, if they do."""
    bent = network.curved[a] | network.curved[b]
    for _ in range(12 if bent.any() else 0):
        (p, dp), (q, dq) = network.trace(a, u), network.trace(b, v)
        du, dv = ratio(bent * np.array([cross(q - p, dq), cross(q - p, dp)]), cross(dp, dq))
        u, v = (u + du).clip(0, 1), (v + dv).clip(0, 1)
        if (np.abs(q - p)[bent] < network.rounding / 4).all():
            break
    p, q = network.trace(a, u)[0], network.trace(b, v)[0]
    # Each coordinate comes from the edge along which it varies less: exact on a level or upright.
    slope_a, slope_b = (np.abs(to_xy(network.chord[e] / network.length[e])) for e in (a, b))
    slope_a[network.curved[a]] = slope_b[network.curved[b]] = 1
    x, y = np.where(slope_a <= slope_b, to_xy(p), to_xy(q)).T
    return u, v, x + 1j * y, ~bent | (np.abs(q - p) < network.rounding)


def _cut_at_tangents(network: Network, pairs: Pairs) -> Network | None:
    """Put a vertex where a curve runs parallel to a close neighbour.

    There the two touch, or are nearest, or are deepest between crossings that chords might miss.
    """
    span = np.where(network.curved, network.length, np.inf)
    a, b = pairs.other, pairs.edge
    along = pairs.local[:, 1] - pairs.local[:, 0]
    beside = (pairs.local.real.max(1) > -0.01) & (pairs.local.real.min(1) < 1.01)
    joined = pairs.shared[:, 0] | pairs.shared[:, 1]
    onward = joined & ((pairs.local.real.max(1) < 1e-6) | (pairs.local.real.min(1) > 1 - 1e-6))
    rows = network.curved[a] & (span[a] <= span[b]) & beside & ~onward
    rows &= np.abs(along.imag) < 0.1 * np.abs(along.real)
    a, b, joined = a[rows], b[rows], joined[rows]

    def skew(u: Floats) -> Floats:
        point, velocity = network.trace(a, u)
        other = network.trace(b, network.foot(b, point, beyond=1)[0])[1]
        return ratio(cross(velocity, other), dot(velocity, other))

    low, high = np.full(len(a), 1e-6), np.full(len(a), 1 - 1e-6)
    at_low, at_high = skew(low), skew(high)
    turns = at_low * at_high < 0
    turns &= np.abs(at_low - at_high) * network.length[a] > network.rounding  # Not concentric.
    a, b, joined = a[turns], b[turns], joined[turns]
    low, high, at_low, at_high = low[turns], high[turns], at_low[turns], at_high[turns]
    if not len(a):
        return None
    for _ in range(8):  # The rule of false position, on a function that is nearly linear.
        u = low + (high - low) * ratio(at_low, at_low - at_high)
        value = skew(u)
        past = value * at_low <= 0
        low, at_low = np.where(past, low, u), np.where(past, at_low, value)
        high, at_high = np.where(past, u, high), np.where(past, value, at_high)
    point = network.trace(a, u)[0]
    foot = network.foot(b, point)[1]
    gap = np.abs(foot - point)
    touch = gap <= network.rounding
    close = (gap < 2 * BULGE * network.length[a]) & (np.abs(u - 0.5) < 0.499)
    new = np.where(touch, ~joined, close)
    return network.cut(a[new], u[new], np.where(touch, foot, point)[new]) if new.any() else None
