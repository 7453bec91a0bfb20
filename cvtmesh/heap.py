"""A priority queue for kernels, which may not allocate."""

from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.jit import index, subroutine


class Heap(NamedTuple):
    """A binary heap of items, least key first."""

    keys: Floats
    items: Ints
    length: Ints  # One number.

    @classmethod
    def empty(cls, capacity: int) -> "Heap":
        return cls(np.empty(capacity), np.empty(capacity, np.int32), np.zeros(1, np.int64))


@subroutine
def push(heap: Heap, key: float, item: int) -> None:
    hole = heap.length[0]
    heap.length[0] += 1
    while hole > 0:
        parent = (hole - 1) >> 1
        if heap.keys[parent] <= key:
            break
        heap.keys[hole], heap.items[hole] = heap.keys[parent], heap.items[parent]
        hole = parent
    heap.keys[hole], heap.items[hole] = key, item


@subroutine
def pop(heap: Heap) -> tuple[float, int]:
    least = heap.keys[0], index(heap.items[0])
    heap.length[0] -= 1
    last, hole = heap.length[0], 0
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        child += heap.keys[child + 1] < heap.keys[child]
        if heap.keys[child] >= heap.keys[last]:
            break
        heap.keys[hole], heap.items[hole] = heap.keys[child], heap.items[child]
        hole = child
    heap.keys[hole], heap.items[hole] = heap.keys[last], heap.items[last]
    return least
