"""Place the sites: along the chains, on a lattice where the size is constant, and in between."""

import numpy as np

from cvtmesh.arrays import NONE, Floats
from cvtmesh.cvt.field import resize_all, triangles_needed
from cvtmesh.cvt.front import fill
from cvtmesh.cvt.labelled import FREE, Labelled, Sites
from cvtmesh.cvt.lattice import Lattice, lay_lattice
from cvtmesh.cvt.renumber import by_locality, renumbered
from cvtmesh.cvt.stitch import stitched
from cvtmesh.meshing.boundary import divide, locate, walls_of
from cvtmesh.meshing.sizes import Background
from cvtmesh.triangulation.constrained import FRAME

_SITES_A_TRIANGLE = 0.6  # A half in open ground, and more beside walls.
_FEWEST_FOR_A_LATTICE = 1000  # Triangles. In fewer, the margins leave it next to no room.


def sample(background: Background) -> Labelled:
    plan, field = background.plan, background.field
    expected = triangles_needed(field)
    stops, points = _boundary_sites(background)
    boundary, lattice = np.concatenate([plan.vertices, points]), None
    if expected >= _FEWEST_FOR_A_LATTICE:
        edge = _first_edge(background, stops)
        lattice = lay_lattice(field, background.plateau, edge, boundary, expected)
    # The band between the walls and the lattice is filled on its own, where it stays in cache.
    band = _band(background, stops, points, lattice)
    placed, laid = len(band.mesh.sites), len(lattice.triangles) if lattice else 0
    band = fill(band, field, int(_SITES_A_TRIANGLE * max(expected - laid, 0)))
    band = by_locality(band, placed)._replace(chains=plan.chains)
    return stitched(band, lattice, len(boundary)) if lattice else band


def _boundary_sites(background: Background) -> tuple[Sites, Floats]:
    plan, walls = background.plan, walls_of(background.state)
    sizes = background.sizes[walls.ends]
    chain, along, piece = divide(walls.chain, walls.span, sizes, plan.lengths, plan.whole)
    stops, points = Sites.of(chain, along), np.empty((len(chain), 2))
    stops.hint[:] = walls.edge[piece] // 3
    locate(plan.chains, stops, points)
    return stops, points


def _first_edge(background: Background, stops: Sites) -> Floats:
    """An edge of the longest straight chain, so that the lattice's rows continue that chain's."""
    plan, size = background.plan, background.plateau
    a, b = plan.vertices[plan.graph.ends.T]
    chords = np.hypot(*(b - a).T)
    longest = (chords * (chords > 0.999 * plan.lengths)).argmax()
    a, b, chord = a[longest], b[longest], chords[longest]
    if chord == 0:  # A closed curve.
        return np.array([a, (a[0] + size, a[1])])
    spacing = chord / (np.count_nonzero(stops.chain == longest) + 1)
    return np.array(
        [a, a + (b - a) / chord * (spacing if abs(spacing / size - 1) < 0.04 else size)]
    )


def _band(
    background: Background, stops: Sites, points: Floats, lattice: Lattice | None
) -> Labelled:
    """What the lattice leaves of the domain, triangulated from the sites around it alone."""
    plan, field = background.plan, background.field
    if lattice is None:
        band = plan.triangulated(stops, points)
    else:
        on_rim = Sites.of(np.full(len(lattice.rim_sites), FREE))
        on_rim.hint[:] = lattice.hints[lattice.rim_sites]
        band = plan.triangulated(
            Sites.joined(stops, on_rim),
            np.concatenate([points, lattice.points[lattice.rim_sites]]),
            lattice.rim_edges + len(plan.vertices) + len(points),
            field.background.region[on_rim.hint[lattice.rim_edges[:, 0]]],
        )
    band.sites.hint[: len(plan.vertices)] = field.background.leaving[: len(plan.vertices)] // 3
    sites = np.arange(len(band.mesh.sites) - len(FRAME))
    band = renumbered(band, sites, np.flatnonzero(band.mesh.region != NONE))
    resize_all(band, field)
    return band
