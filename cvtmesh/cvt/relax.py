"""Lloyd's iteration on a live triangulation, with cells that stop at every wall."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Point
from cvtmesh.convergence import Convergence
from cvtmesh.cvt.cells import clip, moments, put, trace_cell
from cvtmesh.cvt.field import SizeField, resize
from cvtmesh.cvt.labelled import PINNED, Labelled, destination, permitted, put_site
from cvtmesh.jit import inline, kernel, subroutine
from cvtmesh.triangulation.edits import flip, flip_pass, should_flip
from cvtmesh.triangulation.halfedges import (
    SITES,
    Triangulation,
    apex,
    corners,
    first_spoke,
    head,
    next_spoke,
    opposite,
    preceding,
    tail,
    triangle_of,
    walk,
)
from cvtmesh.triangulation.planar import circumcentre, dot, minus, row, shifted, twice_area

TOLERANCE = 0.004  # Of the local size. The promise is 0.5%, with room for another quadrature.
MAX_ROUNDS = 3000
OVER_RELAXATION = 1.7
LONGEST_STEP = 0.15  # Of the local size.
_CHUNK = 2_000_000  # Sites between two chances to see Ctrl-C.
_MOST_CORNERS = 256


class Ledger(NamedTuple):
    """What is known of each cell. A site sleeps until it, or a neighbour, has moved."""

    awake: Bools
    residual: Floats
    energy: Floats
    cell: Floats  # Scratch for the cell in hand, and for clipping it.
    spare: Floats


def relax(
    state: Labelled,
    field: SizeField,
    *,
    flips: bool = True,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Convergence:
    """Move each site to its cell's centroid, as far as it may, until none has far to go."""
    count = int(state.mesh.counts[SITES])
    scratch = np.empty((2, 2 * _MOST_CORNERS, 3))
    ledger = Ledger(np.ones(count, bool), np.zeros(count), np.zeros(count), *scratch)
    residuals: list[float] = []
    energies: list[float] = []

    def sweep(over_relaxation: float) -> int:
        moved, energy, residual = 0, energies[-1] if energies else 0.0, 0.0
        for start in range(0, count, _CHUNK):
            stop = min(start + _CHUNK, count)
            done = _sweep(state, field, ledger, start, stop, over_relaxation, flips)
            moved, energy, residual = moved + done[0], energy + done[1], max(residual, done[2])
        residuals.append(residual)
        energies.append(energy)
        return moved

    while flips and flip_pass(state.mesh):
        pass
    for number in range(MAX_ROUNDS):
        # Over-relaxation fades, so that no site can circle its centroid for ever.
        moved = sweep(1 + (OVER_RELAXATION - 1) * 0.5 ** ((number / 300) ** 2))
        if not moved:
            break
        progress(1 - math.log(moved) / math.log(count + 1))
    else:
        while flips and flip_pass(state.mesh):
            pass
        ledger.awake[:] = True
        sweep(0.0)  # Only measures.
    residual = residuals[-1] = float(ledger.residual.max())
    history = np.array(residuals), np.array(energies)
    return Convergence(residual <= TOLERANCE, len(residuals), residual, *history)


@kernel
def _sweep(
    state: Labelled,
    field: SizeField,
    ledger: Ledger,
    start: int,
    stop: int,
    over_relaxation: float,
    flips: bool,
) -> tuple[int, float, float]:
    """Visit the sites that are awake. Returns the moves, the energy's change, the worst residual."""
    moved, change, worst = 0, 0.0, 0.0
    for site in range(start, stop):
        if not ledger.awake[site]:
            continue
        ledger.awake[site] = False
        mass, x, y, energy, strays = _weigh(state, ledger, site)
        # Only an obtuse triangle can have an edge that is not Delaunay.
        while flips and strays and _flip_one(state.mesh, ledger, site):
            moved += 1
            mass, x, y, energy, strays = _weigh(state, ledger, site)
        change += energy - ledger.energy[site]
        ledger.energy[site] = energy
        if state.sites.chain[site] == PINNED or not mass > 0:
            continue
        arrow = permitted(state, site, (x / mass, y / mass))
        residual = math.sqrt(dot(arrow, arrow)) / state.sites.size[site]
        ledger.residual[site], worst = residual, max(worst, residual)
        if residual > TOLERANCE and over_relaxation > 0:
            stride = min(over_relaxation, LONGEST_STEP / residual)
            if _advance(state, ledger, site, shifted((0.0, 0.0), arrow, stride)):
                resize(state, field, site)
                moved += 1
    return moved, change, worst


@inline
def _weigh(state: Labelled, ledger: Ledger, site: int) -> tuple[float, float, float, float, bool]:
    """The moments of a site's cell, summed over the sectors between its walls."""
    mesh, sizes, cell = state.mesh, state.sites.size, ledger.cell
    mass = x = y = energy = 0.0
    any_strays = False
    walled = state.sites.chain[site] != -1
    spoke = first = first_spoke(mesh, site) if walled else mesh.leaving[site]
    while spoke != NONE:
        count, last, strays = trace_cell(mesh, sizes, spoke, cell[:_MOST_CORNERS])
        if walled and mesh.wall[spoke] != NONE:
            count = _close_sector(mesh, sizes, spoke, last, cell, count)
        if strays:
            count = _clip_at_walls(mesh, spoke, last, cell, count, ledger.spare)
        sector = moments(cell, count, sizes[site])
        mass, x, y, energy = mass + sector[0], x + sector[1], y + sector[2], energy + sector[3]
        any_strays |= strays
        spoke = next_spoke(mesh, last, first)
    return mass, x, y, energy, any_strays


@subroutine
def _close_sector(
    mesh: Triangulation, sizes: Floats, first: int, last: int, cell: Floats, count: int
) -> int:
    """Come back to the first circumcentre by the two walls' midpoints and the site."""
    site = tail(mesh, first)
    for end in (apex(mesh, last), site, head(mesh, first)):
        reach = minus(row(mesh.points, end), row(mesh.points, site))
        put(cell, count, (reach[0] / 2, reach[1] / 2), (sizes[site] + sizes[end]) / 2)
        count += 1
    return count


@subroutine
def _clip_at_walls(
    mesh: Triangulation, first: int, last: int, cell: Floats, count: int, spare: Floats
) -> int:
    """Cut a cell at each wall that hides one of its corners from that corner's own triangle."""
    centre, spoke = row(mesh.points, tail(mesh, first)), first
    while True:
        a, b, c = corners(mesh, spoke)
        wall = walk(mesh, triangle_of(spoke), circumcentre(a, b, c), np.bool_(True))[1]
        if wall != NONE and count < _MOST_CORNERS:
            a, b, _ = corners(mesh, wall)
            count = clip(cell, count, minus(a, centre), minus(b, centre), spare)
            for corner in range(count):
                put(cell, corner, row(spare, corner), spare[corner, 2])
        if spoke == last:
            return count
        spoke = opposite(mesh, preceding(spoke))


@subroutine
def _flip_one(mesh: Triangulation, ledger: Ledger, site: int) -> bool:
    """Flip the first edge of a site's triangles that is not Delaunay, if there is one."""
    spoke = first = first_spoke(mesh, site)
    while spoke != NONE:
        base = 3 * triangle_of(spoke)
        for edge in range(base, base + 3):
            if should_flip(mesh, edge):
                for corner in (edge, opposite(mesh, edge)):
                    ledger.awake[tail(mesh, corner)] = ledger.awake[apex(mesh, corner)] = True
                flip(mesh, edge)
                return True
        spoke = next_spoke(mesh, spoke, first)
    return False


@inline
def _advance(state: Labelled, ledger: Ledger, site: int, step: Point) -> bool:
    """Move a site and wake its neighbours, by less than `step` if that would crush a triangle."""
    mesh = state.mesh
    first = mesh.leaving[site] if state.sites.chain[site] == -1 else first_spoke(mesh, site)
    for _ in range(8):
        point, along = destination(state, site, step)
        spoke, safe = np.intp(first), True
        while spoke != NONE:
            here, b, c = corners(mesh, spoke)
            safe &= twice_area(point, b, c) > 0.3 * twice_area(here, b, c) > 1e-28
            ledger.awake[head(mesh, spoke)] = ledger.awake[apex(mesh, spoke)] = True
            spoke = next_spoke(mesh, spoke, first)
        if safe:
            put_site(state, site, point, along)
            ledger.awake[site] = True
            return True
        step = step[0] / 2, step[1] / 2
    return False
