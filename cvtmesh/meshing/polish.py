"""Lloyd does not see angles. Polishing does: it smooths, then tries edits where they are worst."""

from collections.abc import Callable

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.cvt.field import SizeField
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.cvt.renumber import compact
from cvtmesh.heap import Heap
from cvtmesh.meshing.patch import Patch
from cvtmesh.meshing.smoothing import LEAST_GAIN, measure_faults, ring_scratch, smooth
from cvtmesh.meshing.trials import GOAL, Workshop, enqueue_all, run_trials

_SWEEPS = 20
_SMALL = 20_000  # Sites.
_TRIALS_AT_LEAST, _TRIALS_A_POOR_TRIANGLE = 400, 10
_BAD = 0.14  # A fault. A right isosceles triangle has 0.155.
_CHUNK = 10_000  # Trials between two chances to see Ctrl-C.


def polished(
    state: Labelled, field: SizeField, seed: int, progress: Callable[[float], None] | None = None
) -> Labelled:
    """A Delaunay triangulation that is still Delaunay, and whose worst triangle is no worse."""
    _smooth(state, field)
    faults, ceiling = surveyed(state)
    poor = np.flatnonzero(faults > GOAL)
    if not len(poor):
        return state
    budget = _TRIALS_AT_LEAST + _TRIALS_A_POOR_TRIANGLE * len(poor)
    budget = min(budget, _TRIALS_AT_LEAST + len(faults) // 10)
    state = state.with_room(len(poor) + 64)
    shop = Workshop(
        Heap.empty(len(poor) + 20 * budget),
        np.zeros(len(state.mesh.region), np.int32),
        Patch.empty(state),
        ring_scratch(),
        np.array([(int(seed) * 2654435761 + 12345) % 2147483646 + 1]),
        ceiling,
    )
    enqueue_all(state, shop, poor)
    for done in range(0, budget, _CHUNK):
        if progress:
            progress(done / budget)
        if not run_trials(state, field, shop, min(budget - done, _CHUNK)):
            break
    _work_overtime(state, field, shop)
    compact(state)
    return state


def _work_overtime(state: Labelled, field: SizeField, shop: Workshop) -> None:
    """Start afresh on the few triangles that are still bad, with no others to share the trials."""
    queue = shop.queue
    suspects = np.union1d(queue.items[: queue.length[0]], shop.tried.nonzero()[0])
    queue.length[0] = shop.tried[suspects] = 0
    shop = shop._replace(least_fault=_BAD)
    enqueue_all(state, shop, suspects)
    run_trials(state, field, shop, _TRIALS_AT_LEAST)


def _smooth(state: Labelled, field: SizeField) -> None:
    faults, ceiling = surveyed(state)
    awake = np.zeros(len(state.mesh.sites), bool)
    # A mesh that is nearly perfect has only small gains left, and a small one has time for them.
    least_gain = min(0.04 * faults.mean() * max(len(awake) / _SMALL, 1) + 1e-6, LEAST_GAIN)
    awake[state.mesh.triangles[faults > 0.002 + 4 * least_gain]] = True
    smooth(state, field, awake, _SWEEPS, ceiling, least_gain, delaunay=True)


def surveyed(state: Labelled) -> tuple[Floats, float]:
    """Each triangle's fault, and the worst distortion."""
    faults = np.empty(len(state.mesh.triangles))
    return faults, measure_faults(state, faults)
