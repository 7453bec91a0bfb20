"""Lloyd's iteration on a live triangulation, which local flips keep Delaunay."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Bools, Floats, Ints, Point
from cvtmesh.convergence import Convergence
from cvtmesh.cvt.bounded import cell_scratch, weigh
from cvtmesh.cvt.field import SizeField, resize
from cvtmesh.cvt.labelled import (
    FREE,
    PINNED,
    Labelled,
    destination,
    permitted,
    put_site,
    ring_start,
)
from cvtmesh.jit import inline, kernel, subroutine
from cvtmesh.triangulation.edits import flip, should_flip
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    apex,
    first_spoke,
    head,
    next_spoke,
    opposite,
    preceding,
    tail,
    triangle_of,
)
from cvtmesh.triangulation.planar import dot, minus, row, shifted, twice_area

# Of the local size. The promise is 0.5%, and at a kink in the size the centroid is less exact.
TOLERANCE, KINKED_TOLERANCE = 0.004, 0.003
MAX_ROUNDS = 2000
OVER_RELAXATION = 1.8
LONGEST_STEP = 0.15  # Of the local size.
_LONGEST_WALL = 1.6  # In local sizes.
_FADING = 600  # Rounds. The stride fades, to well below 1, so that no site can overshoot for ever.
_CHUNK = 250_000  # Visits to sites between two chances to see Ctrl-C.


class Ledger(NamedTuple):
    """What is known of each cell. A site sleeps until it, or a neighbour, has moved."""

    awake: Bools
    residual: Floats
    energy: Floats
    scratch: Floats


class Log(NamedTuple):
    """What each round did."""

    changes: Ints  # Moves and flips.
    gained: Floats  # In energy.
    longest: Floats  # Of the residuals met.


def relax(
    state: Labelled, field: SizeField, progress: Callable[[float], None] | None = None
) -> Convergence:
    """Move each site toward its cell's centroid, as far as it may, until none has far to go."""
    count = len(state.mesh.sites)
    ledger = Ledger(np.ones(count, bool), np.zeros(count), np.zeros(count), cell_scratch())
    log = Log(np.zeros(MAX_ROUNDS, np.int64), np.zeros(MAX_ROUNDS), np.zeros(MAX_ROUNDS))
    visits = 0
    while not (rounds := _run(state, field, ledger, log, visits, visits + _CHUNK)):
        visits += _CHUNK
        if progress and visits >= count:
            progress(max(1 - math.log(log.changes[visits // count - 1], count + 1), 0.0))
    residual = float(ledger.residual.max())
    history = np.append(log.longest[: rounds - 1], residual), log.gained[:rounds].cumsum()
    return Convergence(residual <= TOLERANCE, rounds, residual, *history)


@kernel
def _run(state: Labelled, field: SizeField, ledger: Ledger, log: Log, start: int, stop: int) -> int:
    """Make these visits, counted over all rounds. Returns the rounds made if that is the end."""
    count = len(ledger.awake)
    for number in range(start // count, (stop - 1) // count + 1):
        first, end = max(start - number * count, 0), min(stop - number * count, count)
        is_last = number + 1 == len(log.changes)  # It only measures, so that the record is true.
        stride = 0.0 if is_last else OVER_RELAXATION / (1 + (number / _FADING) ** 2)
        changes, gained, longest = _sweep(state, field, ledger, first, end, stride)
        log.changes[number] += changes
        log.gained[number] += gained
        log.longest[number] = max(log.longest[number], longest)
        if end == count and (is_last or not log.changes[number]):
            return number + 1
    return 0


@inline
def _sweep(
    state: Labelled, field: SizeField, ledger: Ledger, start: int, stop: int, stride: float
) -> tuple[int, float, float]:
    """Visit the sites that are awake, and move each `stride` times the way to its centroid.

    Returns the moves and flips made, the change in energy, and the longest residual met.
    """
    changes, gained, longest = 0, 0.0, 0.0
    for site in range(start, stop):
        if not ledger.awake[site]:
            continue
        while True:
            mass, x, y, energy, obtuse, kinked = weigh(state, field, site, ledger.scratch)
            # Only beside an obtuse triangle can an edge fail to be Delaunay.
            if not (obtuse and _flip_one(state.mesh, ledger.awake, site)):
                break
            changes += 1
        gained += energy - ledger.energy[site]
        ledger.awake[site], ledger.energy[site] = False, energy
        if state.sites.chain[site] == PINNED or not mass > 0:
            continue
        arrow = permitted(state, site, (x / mass, y / mass))
        if state.sites.chain[site] != FREE:
            arrow = _tethered(state, site, arrow)
        residual = math.sqrt(dot(arrow, arrow)) / state.sites.size[site]
        ledger.residual[site], longest = residual, max(longest, residual)
        if stride == 0 or residual <= (KINKED_TOLERANCE if kinked else TOLERANCE):
            continue
        step = shifted((0.0, 0.0), arrow, min(stride, LONGEST_STEP / residual))
        if _advance(state, ledger.awake, site, step):
            resize(state, field, site)
            changes += 1
    return changes, gained, longest


@subroutine
def _tethered(state: Labelled, site: int, arrow: Point) -> Point:
    """As much of a slide as leaves the wall behind it short.

    In a narrow neck the sliding sites would flee, and free sites would cling to the wall instead.
    """
    mesh, size, share = state.mesh, state.sites.size, 1.0
    spoke = first = first_spoke(mesh, site)
    while spoke != NONE:
        for edge, end in ((spoke, head(mesh, spoke)), (preceding(spoke), apex(mesh, spoke))):
            reach = minus(row(mesh.points, end), row(mesh.points, site))
            if mesh.wall[edge] != NONE and dot(reach, arrow) < 0:
                slack = _LONGEST_WALL * (size[site] + size[end]) / 2 - math.sqrt(dot(reach, reach))
                share = min(share, max(slack, 0.0) / math.sqrt(dot(arrow, arrow)))
        spoke = next_spoke(mesh, spoke, first)
    return shifted((0.0, 0.0), arrow, share)


@subroutine
def _flip_one(mesh: Triangulation, awake: Bools, site: int) -> bool:
    """Flip the first edge of a site's triangles that is not Delaunay, if there is one."""
    spoke = first = first_spoke(mesh, site)
    while spoke != NONE:
        for edge in range(3 * triangle_of(spoke), 3 * triangle_of(spoke) + 3):
            if should_flip(mesh, edge):
                for side in (edge, opposite(mesh, edge)):
                    awake[tail(mesh, side)] = awake[apex(mesh, side)] = True
                flip(mesh, edge)
                return True
        spoke = next_spoke(mesh, spoke, first)
    return False


@inline
def _advance(state: Labelled, awake: Bools, site: int, step: Point) -> bool:
    """Move a site and wake its neighbours, by less than `step` if that would crush a triangle."""
    mesh, first = state.mesh, ring_start(state, site)
    for _ in range(8):
        point, along = destination(state, site, step)
        here, spoke, safe = row(mesh.points, site), first, True
        awake[head(mesh, first)], b = True, row(mesh.points, head(mesh, first))
        while spoke != NONE:
            awake[apex(mesh, spoke)], c = True, row(mesh.points, apex(mesh, spoke))
            area = twice_area(here, b, c)
            safe &= (twice_area(point, b, c) > 0.3 * area) & (area > 1e-27)
            spoke, b = next_spoke(mesh, spoke, first), c
        if safe:
            put_site(state, site, point, along)
            awake[site] = True
            return True
        step = step[0] / 2, step[1] / 2
    return False
