"""Array idioms for runs, groups and linked lists."""

from typing import Any

import numpy as np

from cvtmesh.arrays import Bools, Ints

LAST = np.iinfo(np.int64).max  # Ranks behind every real owner.


def least(index: Ints, values: Ints, count: int) -> Ints:
    """The least value at each index; LAST where there is none."""
    result = np.full(count, LAST)
    np.minimum.at(result, index, values)
    return result


def starts(ordered: Any) -> Bools:
    """Where each run of equal values begins."""
    fresh = np.ones(len(ordered), dtype=bool)
    fresh[1:] = ordered[1:] != ordered[:-1]
    return fresh


def groups(keys: Ints) -> list[tuple[int, Ints]]:
    """Each distinct key, and where it occurs."""
    order = np.argsort(keys, kind="stable")
    first = np.flatnonzero(starts(keys[order]))
    return list(zip(keys[order[first]].tolist(), np.split(order, first)[1:], strict=True))


def members(labels: Ints, count: int) -> list[Ints]:
    """Where each label from 0 to count - 1 occurs, if anywhere. Other labels are left out."""
    order = labels.argsort(kind="stable")
    bounds = labels.searchsorted(np.arange(count + 1, dtype=labels.dtype), sorter=order)
    return np.split(order, bounds)[1:-1]


def ranges(first: Ints, counts: Ints) -> Ints:
    """The concatenation of range(first, first + count) for each pair."""
    return np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)


def follow(following: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """The least key on the way ahead of each item, and the steps to it, by pointer doubling."""
    steps, stride = np.zeros(len(keys), dtype=np.int64), 1
    while (better := (ahead := keys[following]) < keys).any():
        steps = np.where(better, steps[following] + stride, steps)
        keys, following, stride = np.minimum(keys, ahead), following[following], 2 * stride
    return keys, steps
