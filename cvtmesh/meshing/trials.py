"""Try edits at the worst triangles, and keep those after which the patch around them is better."""

import math
from typing import NamedTuple

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.cvt.field import SizeField, resize
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.heap import Heap, pop, push
from cvtmesh.jit import inline, kernel, subroutine
from cvtmesh.meshing.patch import MOST_EDITS, Patch, flip_within, surround, undo
from cvtmesh.meshing.remedies import edit_near, uniform
from cvtmesh.meshing.smoothing import (
    LEAST_GAIN,
    THRESHOLD,
    distortion_and_fault,
    penalty,
    smooth_site,
)
from cvtmesh.triangulation.edits import should_flip
from cvtmesh.triangulation.halfedges import SITES, TRIANGLES

GOAL = 1 / 0.935 - 1  # The fault that is left alone. A square corner allows q = 0.947 at most.
_HOPELESS = 0.3  # A worse fault is likely forced, and is no more urgent.
_PRICE = 0.25  # The penalty that a new site must save. Without it the count would creep up.
_PATIENCE = 50  # Trials at a triangle that just misses the goal. A worse one gets more.
_MOST_SWEEPS = 16


class Workshop(NamedTuple):
    queue: Heap  # Triangles, worst first.
    tried: Ints  # Triangle → the trials made at it.
    patch: Patch
    ring: Floats  # Scratch for smoothing.
    random: Ints  # The generator's state.
    ceiling: float  # The worst distortion at the start, which no edit may pass.
    least_fault: float = GOAL  # That is worth a trial.


@kernel
def enqueue_all(state: Labelled, shop: Workshop, triangles: Ints) -> None:
    for triangle in triangles:
        _enqueue(state, shop, triangle)


@kernel
def run_trials(state: Labelled, field: SizeField, shop: Workshop, most: int) -> int:
    """Work down the queue for `most` trials, or until it is empty. Returns the trials made."""
    mesh, patch, trials = state.mesh, shop.patch, 0
    while trials < most and shop.queue.length[0]:
        key, triangle = pop(shop.queue)
        if mesh.origin[3 * triangle] == NONE:
            continue
        fault, tried = distortion_and_fault(state, triangle)[1], shop.tried[triangle]
        if abs(key - _priority(fault, tried)) > 1e-12:
            continue  # It has changed since, and was queued again if need be.
        surround(state, patch, triangle, 2 if tried < 8 else 3)
        # First smoothing alone, then ever bolder edits while those fail.
        edits = 1 + int(uniform(shop.random) ** 2 * min(tried / 2, MOST_EDITS)) if tried else 0
        trials, shop.tried[triangle] = trials + 1, tried + 1
        if _try(state, field, shop, triangle, edits, fault):
            for member in range(patch.counts[TRIANGLES]):
                _enqueue(state, shop, patch.triangles[member])
        else:
            undo(state, patch)
            _enqueue(state, shop, triangle)
    return trials


@inline
def _priority(fault: float, tried: int) -> float:
    """Worst first, but a triangle that resists makes way for the others."""
    return -min(fault, _HOPELESS) / (1 + 0.003 * tried + (tried / 130) ** 2)


@subroutine
def _enqueue(state: Labelled, shop: Workshop, triangle: int) -> None:
    if state.mesh.origin[3 * triangle] != NONE and shop.queue.length[0] < len(shop.queue.keys):
        fault, tried = distortion_and_fault(state, triangle)[1], shop.tried[triangle]
        if fault > shop.least_fault and tried < _PATIENCE * min(fault / GOAL, 4.0) ** 2:
            push(shop.queue, _priority(fault, tried), triangle)


@inline
def _try(
    state: Labelled, field: SizeField, shop: Workshop, triangle: int, edits: int, fault: float
) -> bool:
    """Edit and smooth the patch, and say whether it is fit to keep."""
    mesh, patch = state.mesh, shop.patch
    threshold = max(0.55 * fault, THRESHOLD)
    sites = mesh.counts[SITES]
    before = _assess(state, patch, threshold, math.inf)
    for _ in range(edits):
        if mesh.origin[3 * triangle] != NONE:
            edit_near(state, patch, triangle, shop.random)
    before -= _PRICE * (mesh.counts[SITES] - sites)
    now = math.inf
    for sweep in range(_MOST_SWEEPS):
        # The steep penalty would jam the sites together before they had made room for an edit.
        gain, steep_from = 0.0, threshold if sweep else 1e9
        for member in range(patch.counts[SITES]):
            if mesh.leaving[patch.sites[member]] != NONE:
                gain += smooth_site(
                    state, patch.sites[member], steep_from, math.inf, LEAST_GAIN, shop.ring
                )
        if flip_within(mesh, patch) or sweep == 0:
            now = math.inf
            continue
        now = _assess(state, patch, threshold, math.inf) if now == math.inf else now - gain
        if now - 2 * gain > before:
            return False  # Two more sweeps like this one would not pay for the edits.
        if gain < 0.01 * now:
            break
    for member in range(patch.counts[SITES]):
        if mesh.leaving[patch.sites[member]] != NONE:
            resize(state, field, patch.sites[member])
    for slot in range(3 * patch.counts[TRIANGLES]):
        edge = 3 * patch.triangles[slot // 3] + slot % 3
        if should_flip(mesh, edge):
            return False
    return _assess(state, patch, threshold, shop.ceiling) < 0.995 * before


@subroutine
def _assess(state: Labelled, patch: Patch, threshold: float, ceiling: float) -> float:
    """The patch's penalty, which is infinite if any distortion in it is above `ceiling`."""
    total = 0.0
    for member in range(patch.counts[TRIANGLES]):
        if state.mesh.origin[3 * patch.triangles[member]] != NONE:
            own, fault = distortion_and_fault(state, patch.triangles[member])
            total += penalty(fault, threshold) if own <= ceiling else math.inf
    return total
