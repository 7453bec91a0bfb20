"""Lay named boundaries, embedded lines and points over the graph of the regions."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Ints
from cvtmesh.errors import GeometryError
from cvtmesh.geometry.chains import assemble, covered, polygons, strokes_of
from cvtmesh.geometry.graph import PlanarGraph
from cvtmesh.geometry.indexing import groups, least
from cvtmesh.geometry.near_misses import arcs_over_chords, refuse_near_misses
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.noding import node
from cvtmesh.geometry.partition import Repairs
from cvtmesh.geometry.plane import Complexes, refusal, to_xy
from cvtmesh.geometry.proximity import NEAR, SLIVER
from cvtmesh.geometry.snapping import PASSES, snap
from cvtmesh.geometry.strokes import Strokes

REST = "boundary"  # The name of whatever part of the outline has no other.


@dataclass(frozen=True)
class Names:
    """What a user has named, other than regions."""

    boundaries: dict[str, Strokes]
    lines: dict[str, Strokes]
    points: dict[str, Complexes]


def overlay(base: PlanarGraph, names: Names, pins: Complexes, repairs: Repairs) -> PlanarGraph:
    """The graph with its names, and with a vertex at each pin."""
    # Owners are numbered by seniority: regions, lines, each point, and last the boundaries.
    regions = len(base.region_names)
    places = np.concatenate([*names.points.values(), pins])
    first_point = regions + len(names.lines)
    first_boundary = first_point + len(places)
    network = _noded(base, names, places, repairs)
    sides = _sides(network, regions)

    border = sides[:, 0] != sides[:, 1]
    edge, owner = network.claimed, network.owner
    is_line = (owner >= regions) & (owner < first_point)
    is_boundary = (owner >= first_boundary) & border[edge]
    if len(loose := np.flatnonzero(is_line & ~border[edge])):
        sides[edge[loose]] = _regions_at(network, sides, edge[loose])[:, None]
        outside = loose[sides[edge[loose], 0] == NONE]
        _forgive_strays(network, sides, edge[outside], owner[outside] - regions, names, repairs)
        is_line[outside] = False
    titles = (*names.boundaries, *names.lines)
    label = np.where(is_line, owner - regions + len(names.boundaries), owner - first_boundary)
    claims = np.array([edge, label])[:, is_line | is_boundary]
    if base.stretches and names.boundaries:
        claims = np.hstack(
            [claims, arcs_over_chords(network, border, [*names.boundaries.values()])]
        )
    labels = _labels(network, claims[0], claims[1], titles)
    _require_matches(labels, names)
    drawn = owner >= first_boundary
    refuse_near_misses(network, border, edge[drawn], label[drawn], labels == NONE, titles)
    if (rest := (labels == NONE) & border & (sides == NONE).any(1)).any():
        titles = titles if REST in names.boundaries else (*titles, REST)
        labels[rest] = titles.index(REST)

    dots = np.flatnonzero(network.sign == 0)
    dots = edge[dots[np.argsort(owner[dots])]]
    points = _named_points(network, sides, dots, names)
    return assemble(network, sides, labels, base.region_names, titles, points)


def _noded(base: PlanarGraph, names: Names, places: Complexes, repairs: Repairs) -> Network:
    edges, regions = strokes_of(base), len(base.region_names)
    left, right = base.sides[edges.owner].T
    first_point = regions + len(names.lines)
    parts = [edges.owned_by(left), edges.flipped().owned_by(right).take(right != NONE)]
    parts += [line.owned_by(i) for i, line in enumerate(names.lines.values(), regions)]
    parts.append(Strokes.straight(places, places, first_point + np.arange(len(places)), 0))
    # A boundary's own points matter only where its name starts or stops.
    parts += [
        replace(line.owned_by(i), hard=np.zeros_like(line.hard))
        for i, line in enumerate(names.boundaries.values(), first_point + len(places))
    ]
    network, contacts = node(Network.of(Strokes.join(parts), frame=edges.z), regions)
    for _ in range(PASSES):
        if not (snapped := snap(network, contacts, _sides(network, regions), fixed=regions)):
            break
        closed = snapped[1]
        of_lines = np.maximum(network.rank[closed.own], network.rank[closed.edge]) < first_point
        if len(where := closed.foot[of_lines & (closed.distance > NEAR * network.extent)]):
            repairs.add("closed a sliver beside a line", len(where), where[0])
        network, contacts = node(snapped[0], regions)
    return network


def _sides(network: Network, regions: int) -> Ints:
    """The regions beside each edge of their borders. Opposite claims of one region cancel."""
    own = network.owner < regions
    keys, index = np.unique(
        network.claimed[own] * regions + network.owner[own], return_inverse=True
    )
    sign = np.bincount(index, network.sign[own])
    edge, region = np.divmod(keys[sign != 0], regions)
    sides = np.full(network.ends.shape, NONE)
    sides[edge, (sign[sign != 0] < 0).astype(int)] = region
    return sides


def _regions_at(network: Network, sides: Ints, edges: Ints) -> Ints:
    """The region around each of some edges or lone points that are on no border."""
    regions = polygons(network.z[network.ends], sides)
    middles = shapely.points(to_xy(network.start[edges] + network.chord[edges] / 2))
    which, found = shapely.STRtree(middles).query(list(regions.values()), "intersects")
    around = np.full(len(edges), NONE)
    around[found] = np.array(list(regions))[which]
    return around


def _forgive_strays(
    network: Network, sides: Ints, edges: Ints, lines: Ints, names: Names, repairs: Repairs
) -> None:
    """Refuse lines that leave the domain by more than the width of a sliver."""
    if not len(edges):
        return
    whole = covered(network.z[network.ends], sides)
    probes = network.start[edges, None] + network.chord[edges, None] * np.linspace(0, 1, 5)
    shapely.prepare(whole)
    far = ~shapely.dwithin(whole, shapely.points(to_xy(probes)), SLIVER * np.sqrt(whole.area))
    if far.any():
        stray = far.any(1).argmax()
        worst = shapely.distance(whole, shapely.points(to_xy(probes[stray]))).argmax()
        raise refusal(
            f"line {list(names.lines)[lines[stray]]!r} is outside the domain at <here>; "
            "clip it first, as with line & domain.geometry",
            probes[stray, worst],
        )
    repairs.add("trimmed a line that strayed outside", len(edges), probes[0, 2])


def _labels(network: Network, edges: Ints, claims: Ints, titles: tuple[str, ...]) -> Ints:
    first = least(edges, claims, len(network.ends))
    if len(twice := np.flatnonzero(claims != first[edges])):
        edge, other = edges[twice[:1]], claims[twice[0]]
        raise refusal(
            f"the edge at <here> is claimed by both {titles[first[edge[0]]]!r} and "
            f"{titles[other]!r}; an edge can have only one name",
            network.trace(edge, np.array([0.5]))[0][0],
        )
    return np.where(first < len(titles), first, NONE)


def _require_matches(labels: Ints, names: Names) -> None:
    named = names.boundaries | names.lines
    counts = np.bincount(labels + 1, minlength=len(named) + 1)[1:]
    if counts.all():
        return
    name, strokes = list(named.items())[counts.argmin()]
    if name in names.lines:
        message, hint = f"line {name!r} has no length inside the domain", ""
    else:
        message = f"boundary {name!r} matches no edge of the outline or of an interface"
        hint = ". A line inside a region belongs in `lines`"
    if not len(strokes.z):
        raise GeometryError(message)
    raise refusal(f"{message}; it starts at <here>{hint}", strokes.z[0, 0])


def _named_points(network: Network, sides: Ints, dots: Ints, names: Names) -> dict[str, Ints]:
    """The vertices of each name, from the lone points' edges in the order that they were given."""
    counts = [len(z) for z in names.points.values()]
    dots = dots[: sum(counts)]
    vertex, name = network.ends[dots, 0], np.repeat(np.arange(len(counts)), counts)
    titles = list(names.points)
    loose = np.flatnonzero(~np.isin(vertex, network.ends[(sides != NONE).any(1)]))
    if len(loose) and len(outside := loose[_regions_at(network, sides, dots[loose]) == NONE]):
        message = f"point {titles[name[outside[0]]]!r} at <here> is outside the domain"
        raise refusal(f"{message}; move it inside or leave it out", network.z[vertex[outside[0]]])
    return {
        titles[i]: np.array(list(dict.fromkeys(vertex[rows].tolist()))) for i, rows in groups(name)
    }
