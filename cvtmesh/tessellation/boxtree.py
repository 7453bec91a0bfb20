"""A balanced tree of bounding boxes, laid out as a heap."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints


class BoxTree(NamedTuple):
    """Node 1 is the root, node k has children 2k and 2k + 1, and the last half are leaves."""

    low: Floats  # (2 · leaves, d)
    high: Floats
    items: Ints  # (leaves, size): what each leaf holds, with NONE in spare places.


def box_tree(low: Floats, high: Floats, leaf_size: int) -> BoxTree:
    """Sort items with these (n, d) bounds into leaves, by halving along the longest side."""
    count, dimension = low.shape
    depth = ((count - 1) // leaf_size).bit_length()
    leaves = 1 << depth
    # Spare places repeat items, so that every level is a rectangular array.
    places = np.arange(-(-count // leaves) * leaves)[None]
    centres = np.ascontiguousarray((low + high).T[:, places[0] % count])
    for _ in range(depth):
        axes = np.ptp(centres.take(places, axis=1), axis=2).argmax(axis=0)
        halves = np.argpartition(centres[axes[:, None], places], places.shape[1] // 2, axis=1)
        places = np.take_along_axis(places, halves, axis=1).reshape(2 * len(places), -1)

    shape = (2 * leaves, dimension)
    tree = BoxTree(np.zeros(shape), np.zeros(shape), np.where(places < count, places, NONE))
    for bound, given, outermost in ((tree.low, low, np.min), (tree.high, high, np.max)):
        bound[leaves:] = outermost(given[places % count], axis=1)
        for first in 1 << np.arange(depth)[::-1]:
            children = bound[2 * first : 4 * first].reshape(first, 2, dimension)
            bound[first : 2 * first] = outermost(children, axis=1)
    return tree
