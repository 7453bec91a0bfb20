"""Measure how narrow a domain is at each site on its walls."""

from typing import NamedTuple

from cvtmesh.arrays import NONE, Bools, Floats, Ints
from cvtmesh.cvt.labelled import FREE, Labelled
from cvtmesh.jit import index, inline, kernel, subroutine
from cvtmesh.triangulation.halfedges import (
    Triangulation,
    corners,
    first_spoke,
    following,
    next_spoke,
    opposite,
    preceding,
    triangle_of,
)
from cvtmesh.triangulation.planar import distance, distance_to_segment, dot, minus, row, twice_area


class Survey(NamedTuple):
    ends: Ints  # Chain → its two vertices.
    tips: Bools  # Vertex → whether it is the tip of a sharp corner.
    lone: Bools  # Vertex → whether it ends no chain.
    narrowest: Floats  # Chain → the least width to report on it.
    seen: Ints  # Scratch: triangle → the last search that came by.
    stack: Ints


@kernel
def measure_necks(state: Labelled, survey: Survey, first_site: int, widths: Floats) -> None:
    """Lower the width of each site from `first_site` on to its distance from the walls it faces."""
    mesh = state.mesh
    for number in range(len(widths)):
        site = first_site + number
        if state.sites.chain[site] == FREE:
            continue
        spoke = first = first_spoke(mesh, site)
        own, floor, width = NONE, 0.0, widths[number]
        while spoke != NONE:
            if mesh.wall[spoke] != NONE:
                own, floor = spoke, max(floor, survey.narrowest[mesh.wall[spoke] >> 1])
            if mesh.region[triangle_of(spoke)] != NONE:
                width = _search(mesh, survey, site, own, following(spoke), width)
            spoke = next_spoke(mesh, spoke, first)
        widths[number] = min(widths[number], max(width, floor))


@subroutine
def _search(
    mesh: Triangulation, survey: Survey, site: int, own: int, start: int, width: float
) -> float:
    """Look outward through edge `start` for anything that is nearer to `site` than `width`."""
    here = row(mesh.points, site)
    survey.stack[0], height = start, 1
    while height:
        height -= 1
        edge = index(survey.stack[height])
        a, b, _ = corners(mesh, edge)
        gap = distance_to_segment(here, a, b)
        if gap >= width or twice_area(a, b, here) <= 0:
            continue
        if mesh.origin[edge] < len(survey.lone) and survey.lone[mesh.origin[edge]]:
            width = min(width, distance(here, a))
        beyond = opposite(mesh, edge)
        if mesh.wall[edge] != NONE:
            if own == NONE or _faces(mesh, survey, own, edge):
                width = gap
        elif survey.seen[triangle_of(beyond)] != site:
            survey.seen[triangle_of(beyond)] = site
            survey.stack[height], survey.stack[height + 1] = following(beyond), preceding(beyond)
            height += 2
    return width


@inline
def _faces(mesh: Triangulation, survey: Survey, own: int, other: int) -> bool:
    """Whether two walls make a neck. Chains that meet do so only where they bend back."""
    mine, theirs = mesh.wall[own] >> 1, mesh.wall[other] >> 1
    meet = False
    for end in range(2):
        vertex = survey.ends[mine, end]
        if vertex == survey.ends[theirs, 0] or vertex == survey.ends[theirs, 1]:
            if survey.tips[vertex]:
                return False
            meet = True
    a, b, _ = corners(mesh, own)
    c, d, _ = corners(mesh, other)
    return not meet or dot(minus(b, a), minus(d, c)) < -0.85 * distance(a, b) * distance(c, d)
