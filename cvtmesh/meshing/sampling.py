"""Place the sites: along the chains, on a lattice where the size is constant, and in between."""

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.cvt.field import resize_all, triangles_needed
from cvtmesh.cvt.front import fill
from cvtmesh.cvt.labelled import FREE, Labelled, Sites
from cvtmesh.cvt.lattice import Lattice, lay_lattice
from cvtmesh.cvt.renumber import by_locality, renumbered
from cvtmesh.meshing.boundary import divide, locate, walls_of
from cvtmesh.meshing.sizes import Background
from cvtmesh.triangulation.constrained import FRAME
from cvtmesh.triangulation.halfedges import SITES, Triangulation, link, padded


def sample(background: Background) -> Labelled:
    plan, field = background.plan, background.field
    expected = triangles_needed(field)
    stops, points = _boundary_sites(background)
    plateau = background.plateau
    boundary = np.concatenate([plan.vertices, points])
    lattice = lay_lattice(
        field, plateau, _lattice_edge(background, stops, plateau), boundary, expected
    )
    inner = link(lattice.points, lattice.triangles)

    # The band between the walls and the lattice is filled on its own, where it stays in cache.
    rim = np.flatnonzero(inner.twin == NONE)
    rim_ends = np.column_stack([inner.origin[rim], inner.origin[rim - rim % 3 + (rim + 1) % 3]])
    rim_sites, rim_edges = np.unique(rim_ends, return_inverse=True)
    on_rim = Sites.of(np.full(len(rim_sites), FREE))
    on_rim.hint[:] = lattice.hints[rim_sites]
    band = plan.triangulated(
        Sites.joined(stops, on_rim),
        np.concatenate([points, lattice.points[rim_sites]]),
        rim_edges.reshape(-1, 2) + len(boundary),
        field.background.region[lattice.hints[rim_ends[:, 0]]],
    )
    given = int(band.mesh.counts[SITES]) - len(FRAME)
    band.sites.hint[: len(plan.vertices)] = field.background.leaving[: len(plan.vertices)] // 3
    band = renumbered(band, np.arange(given), np.flatnonzero(band.mesh.region != NONE))
    resize_all(band, field)
    band = by_locality(
        fill(band, field, int(0.35 * max(expected - len(lattice.triangles), 0))), given
    )
    if not len(rim):
        return band
    inner.region[:] = field.background.region[lattice.hints][lattice.triangles[:, 0]]
    return _stitched(band, inner, lattice, plateau, rim, rim_sites, len(boundary))


def _boundary_sites(background: Background) -> tuple[Sites, Floats]:
    plan, walls = background.plan, walls_of(background.state)
    sizes = background.sizes[walls.ends]
    chain, along, piece = divide(walls.chain, walls.span, sizes, plan.lengths, plan.whole)
    stops, points = Sites.of(chain, along), np.empty((len(chain), 2))
    stops.hint[:] = walls.edge[piece] // 3
    locate(plan.chains, stops, points)
    return stops, points


def _lattice_edge(background: Background, stops: Sites, plateau: float) -> Floats:
    """An edge of the longest straight chain, so that the lattice's rows continue that chain's."""
    plan = background.plan
    a, b = plan.vertices[plan.graph.ends.T]
    chords = np.hypot(*(b - a).T)
    longest = np.where(chords > 0.999 * plan.lengths, chords, 1e-9 * chords).argmax()
    if chords[longest] == 0:
        return np.array([a[0], a[0] + (plateau, 0)])
    spacing = chords[longest] / (np.count_nonzero(stops.chain == longest) + 1)
    if abs(spacing / plateau - 1) > 0.04:
        spacing = plateau
    return np.array([a[longest], a[longest] + (b - a)[longest] * spacing / chords[longest]])


def _stitched(
    band: Labelled,
    inner: Triangulation,
    lattice: Lattice,
    size: float,
    rim: Ints,
    rim_sites: Ints,
    first_rim_site: int,
) -> Labelled:
    """The band and the lattice as one triangulation, without the walls between them."""
    outer, count = band.mesh, int(band.mesh.counts[SITES])
    edges, room = outer.triangles.size, count // 4 + 64
    hidden = np.ones(len(inner.points), bool)
    hidden[rim_sites] = False
    numbers = (count - 1 + hidden.cumsum()).astype(np.int32)
    numbers[rim_sites] = first_rim_site + np.arange(len(rim_sites))

    def appended(first: np.ndarray, second: np.ndarray, spare: int) -> np.ndarray:
        both = padded(first, len(second) + spare)
        both[len(first) : len(first) + len(second)] = second
        return both

    mesh = Triangulation(
        appended(outer.sites, inner.points[hidden], room),
        appended(outer.leaving[:count], inner.leaving[hidden] + edges, room),
        appended(outer.origin[:edges], numbers[inner.origin], 6 * room),
        appended(outer.twin[:edges], inner.twin + edges, 6 * room),
        appended(outer.wall[:edges], inner.wall, 6 * room),
        appended(outer.region[: edges // 3], inner.region, 2 * room),
        outer.counts + inner.counts - (len(rim_sites), 0),
    )
    seams = np.flatnonzero(outer.wall[:edges] >= 2 * len(band.chains.whole))
    across = rim[(outer.wall[seams] >> 1) - len(band.chains.whole)] + edges
    mesh.twin[seams], mesh.twin[across], mesh.wall[seams] = across, seams, NONE
    added = Sites.of(np.full(len(hidden) - len(rim_sites), FREE))
    added.size[:], added.hint[:] = size, lattice.hints[hidden]
    sites = Sites(*(appended(a[:count], b, room) for a, b in zip(band.sites, added, strict=True)))
    return Labelled(mesh, sites, band.chains)
