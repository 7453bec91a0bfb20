"""The nearest of many triangles, segments or points, where each may carry a handicap."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints, Point
from cvtmesh.jit import inline, kernel

Weights = tuple[float, float, float]


class Tree(NamedTuple):
    """A complete binary tree of boxes. The root is node 1, and node i has children 2i, 2i + 1."""

    boxes: Floats  # (2k, 5): least x, least y, least handicap, greatest x, greatest y.
    corners: Floats  # (k, 3, 2), leaf by leaf. A segment repeats its second end.
    elements: Ints  # (k,) each leaf's place in the caller's array.


class Nearest(NamedTuple):
    """The answer for each query point."""

    costs: Floats  # Handicap plus distance, or the limit if nothing is under it.
    elements: Ints  # NONE if nothing is under the limit.
    weights: Floats  # (n, 3) barycentric coordinates of the element's closest point.


def build_tree(corners: Floats, handicaps: Floats | float = 0.0) -> Tree:
    """Index (m, 3, 2) corners. A handicap is a length that is added to the element's distance."""
    elements = halving_order(corners[:, 0] + corners[:, 1] + corners[:, 2])
    handicaps = np.broadcast_to(handicaps, len(corners))[elements]
    corners = corners.take(elements, axis=0)
    by_corner = corners.transpose(1, 0, 2).copy()  # numpy is slow to reduce a short inner axis.
    level = np.column_stack([by_corner.min(axis=0), handicaps, by_corner.max(axis=0)])
    levels = [level]
    while len(level) > 1:
        left, right = level[::2], level[1::2]
        level = np.hstack([np.minimum(left, right)[:, :3], np.maximum(left, right)[:, 3:]])
        levels.append(level)
    return Tree(np.vstack([level, *reversed(levels)]), corners, elements)


def halving_order(centres: Floats) -> Ints:
    """Indices, repeated up to a power of two, in which each aligned half is compact."""
    count = 1 << (len(centres) - 1).bit_length()
    order = (np.arange(count) * len(centres) // count)[None]
    while order.shape[1] > 2:
        x, y = centres[:, 0][order], centres[:, 1][order]
        wide = np.ptp(x, axis=1) >= np.ptp(y, axis=1)
        half = order.shape[1] // 2
        split = np.argpartition(np.where(wide[:, None], x, y), half, axis=1)
        order = np.take_along_axis(order, split, axis=1).reshape(-1, half)
    return order.ravel()


def nearest(tree: Tree, points: Floats, limit: float = np.inf) -> Nearest:
    """The element with the least handicap plus distance from each point."""
    count = len(points)
    found = Nearest(np.full(count, float(limit)), np.full(count, NONE), np.zeros((count, 3)))
    _search(tree, np.array(points, dtype=float, order="C"), found, np.empty(64, dtype=np.int64))
    return found


@kernel
def _search(tree: Tree, points: Floats, found: Nearest, stack: Ints) -> None:
    leaves = len(tree.elements)
    for i in range(len(points)):
        point = (points[i, 0], points[i, 1])
        stack[0], depth = 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if _bound(tree.boxes, node, point) >= found.costs[i]:
                continue
            if node < leaves:
                near, far = 2 * node, 2 * node + 1
                if _bound(tree.boxes, far, point) < _bound(tree.boxes, near, point):
                    near, far = far, near
                stack[depth], stack[depth + 1] = far, near
                depth += 2
                continue
            distance, weights = _to_element(tree.corners, node - leaves, point)
            if tree.boxes[node, 2] + distance < found.costs[i]:
                found.costs[i] = tree.boxes[node, 2] + distance
                found.elements[i] = tree.elements[node - leaves]
                found.weights[i, 0], found.weights[i, 1], found.weights[i, 2] = weights


@inline
def _bound(boxes: Floats, node: int, point: Point) -> float:
    dx = max(boxes[node, 0] - point[0], point[0] - boxes[node, 3], 0.0)
    dy = max(boxes[node, 1] - point[1], point[1] - boxes[node, 4], 0.0)
    return boxes[node, 2] + sqrt(dx * dx + dy * dy)


@inline
def _to_element(corners: Floats, leaf: int, point: Point) -> tuple[float, Weights]:
    a = (corners[leaf, 0, 0] - point[0], corners[leaf, 0, 1] - point[1])
    b = (corners[leaf, 1, 0] - point[0], corners[leaf, 1, 1] - point[1])
    c = (corners[leaf, 2, 0] - point[0], corners[leaf, 2, 1] - point[1])
    to_ab, along_ab = from_origin(a, b)
    if b == c:
        return to_ab, (1 - along_ab, along_ab, 0.0)
    u, v, w = b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]
    if min(u, v, w) > 0 or max(u, v, w) < 0:
        return 0.0, (u / (u + v + w), v / (u + v + w), w / (u + v + w))
    to_bc, along_bc = from_origin(b, c)
    to_ca, along_ca = from_origin(c, a)
    if to_ab <= min(to_bc, to_ca):
        return to_ab, (1 - along_ab, along_ab, 0.0)
    if to_bc <= to_ca:
        return to_bc, (0.0, 1 - along_bc, along_bc)
    return to_ca, (along_ca, 0.0, 1 - along_ca)


@inline
def from_origin(a: Point, b: Point) -> tuple[float, float]:
    """The distance to the segment ab, and how far along it the closest point lies."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    square = dx * dx + dy * dy
    along = min(max(-(a[0] * dx + a[1] * dy) / square, 0.0), 1.0) if square > 0 else 0.0
    return sqrt((a[0] + along * dx) ** 2 + (a[1] + along * dy) ** 2), along
