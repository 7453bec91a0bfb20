"""Every point's nearest site, by the filtering algorithm of Kanungo et al. (2002).

The sites are passed down a tree of the points, and each box drops those that cannot be nearest
to anything in it. In few dimensions a leaf is left with two or three.
"""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.jit import inline, kernel, subroutine
from cvtmesh.tessellation.boxtree import BoxTree

TIE = 1e-12  # Squared distances within this ratio are equal but for rounding.
WORK_A_CALL = 1 << 29  # Multiplications at worst, so that Ctrl-C is seen within a second.


class Cloud(NamedTuple):
    """Weighted points, leaf by leaf. Spare places weigh nothing."""

    tree: BoxTree
    coordinates: Floats  # (leaves, d, size), so that the loop over a leaf's points vectorises.
    weights: Floats  # (leaves, size)


class Assignment(NamedTuple):
    nearest: Ints  # (leaves, size): the site, or the first of several.
    squares: Floats  # (leaves, size): the squared distance to it.
    seconds: Floats  # (leaves, size): the squared distance to the next, if that could be a tie.
    sums: Floats  # (n, d + 2): for each site Σw, Σw·|x − s|² and Σw·(x − s).


class _Candidates(NamedTuple):
    sites: Ints  # (levels, n): those left at each level of the path to the current leaf.
    counts: Ints  # (levels,)
    squares: Floats  # (size,) scratch.


def assign(cloud: Cloud, sites: Floats) -> Assignment:
    leaves, dimension, size = cloud.coordinates.shape
    each = (leaves, size)
    sums = np.zeros((len(sites), dimension + 2))
    result = Assignment(np.empty(each, np.int64), np.empty(each), np.empty(each), sums)
    levels = leaves.bit_length() + 1
    left = np.tile(np.arange(len(sites)), (levels, 1))
    candidates = _Candidates(left, np.full(levels, len(sites)), np.empty(size))
    stride = max(1, WORK_A_CALL // (size * sites.size))
    for first in range(0, leaves, stride):
        _assign_leaves(cloud, sites, first, min(first + stride, leaves), candidates, result)
    return result


@kernel
def _assign_leaves(
    cloud: Cloud, sites: Floats, first: int, last: int, candidates: _Candidates, result: Assignment
) -> None:
    depth = len(candidates.counts) - 2
    for leaf in range(first, last):
        for level in range(depth + 1):
            below = depth - level
            if leaf & ((1 << below) - 1) == 0:  # The first leaf under this ancestor.
                _filter(cloud.tree, (len(cloud.weights) + leaf) >> below, sites, candidates, level)
        _compare(cloud.coordinates[leaf], sites, candidates, result, leaf)
        _add_up(cloud, sites, result, leaf)


@subroutine
def _filter(tree: BoxTree, node: int, sites: Floats, candidates: _Candidates, level: int) -> None:
    """Pass to the next level the candidates that the one nearest the box's middle leaves room."""
    low, high = tree.low[node], tree.high[node]
    given = candidates.sites[level, : candidates.counts[level]]
    leader, least = NONE, np.inf
    for site in given:
        square = 0.0
        for axis in range(len(low)):
            square += (low[axis] + high[axis] - 2 * sites[site, axis]) ** 2
        if square < least:
            leader, least = site, square
    count = 0
    for site in given:
        candidates.sites[level + 1, count] = site
        count += _rivals(sites[site], sites[leader], low, high)
    candidates.counts[level + 1] = count


@inline
def _rivals(site: Floats, leader: Floats, low: Floats, high: Floats) -> bool:
    """Whether `site` is as near as `leader` to the corner of the box that favours it most."""
    to_site = to_leader = 0.0
    for axis in range(len(low)):
        corner = high[axis] if site[axis] > leader[axis] else low[axis]
        to_site += (corner - site[axis]) ** 2
        to_leader += (corner - leader[axis]) ** 2
    return to_site <= to_leader * (1 + TIE)


@subroutine
def _compare(
    coordinates: Floats, sites: Floats, candidates: _Candidates, result: Assignment, leaf: int
) -> None:
    nearest, least, second = result.nearest[leaf], result.squares[leaf], result.seconds[leaf]
    squares, size = candidates.squares, len(nearest)
    for point in range(size):
        least[point] = second[point] = np.inf
    for site in candidates.sites[-1, : candidates.counts[-1]]:
        for point in range(size):
            squares[point] = 0.0
        for axis in range(len(coordinates)):
            at = sites[site, axis]
            for point in range(size):
                squares[point] += (coordinates[axis, point] - at) ** 2
        for point in range(size):
            nearest[point] = site if squares[point] < least[point] else nearest[point]
            second[point] = min(second[point], max(least[point], squares[point]))
            least[point] = min(least[point], squares[point])


@subroutine
def _add_up(cloud: Cloud, sites: Floats, result: Assignment, leaf: int) -> None:
    for point in range(cloud.weights.shape[1]):
        site, weight = result.nearest[leaf, point], cloud.weights[leaf, point]
        result.sums[site, 0] += weight
        result.sums[site, 1] += weight * result.squares[leaf, point]
        for axis in range(sites.shape[1]):
            offset = cloud.coordinates[leaf, axis, point] - sites[site, axis]
            result.sums[site, 2 + axis] += weight * offset
