"""Lloyd does not see angles. Polishing does: it smooths, then tries edits at the worst triangles."""

import numpy as np

from cvtmesh.arrays import NONE, Floats
from cvtmesh.cvt.field import SizeField
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.cvt.renumber import renumbered
from cvtmesh.heap import Heap
from cvtmesh.meshing.patch import Patch
from cvtmesh.meshing.smoothing import smooth_sweep
from cvtmesh.meshing.trials import Workshop, run_trials, survey

GOAL = 1 / 0.935 - 1  # A square corner allows q = 0.947 at most.
TUNE = np.array([6, 0.7, 40, 0.02, 0.05, 8, 3, 0.002, 0.4, 0.5, 0.33, 0.62, 0.95])
SWEEPS, GAIN, WAKE, THRESHOLD, BUDGET = 8, 1e-3, 0.01, 0.05, 0.1
STATS = np.zeros(12, np.int64)


def polished(state: Labelled, field: SizeField, seed: int, *, edits: bool = True) -> Labelled:
    ring = np.empty((32, 6))
    _smooth(state, field, ring, SWEEPS)
    if not edits:
        return state
    faults, ceiling = _survey(state)
    poor = np.flatnonzero(faults > GOAL)
    poor = poor[np.argsort(-faults[poor], kind="stable")]
    budget = int(200 + BUDGET * len(faults))
    state = state.with_room(min(budget, 2 * len(poor) + 32))
    queue = Heap.empty(len(poor) + 20 * budget)
    queue.keys[: len(poor)], queue.items[: len(poor)], queue.length[0] = (
        -faults[poor],
        poor,
        len(poor),
    )
    random = np.array([(int(seed) * 2654435761 + 12345) % 2147483646 + 1])
    failures = np.zeros(len(state.mesh.region), np.int32)
    STATS[:] = 0
    shop = Workshop(queue, failures, Patch.empty(state), ring, random, GOAL, ceiling, TUNE, STATS)
    while budget > 0 and (trials := run_trials(state, field, shop, min(budget, 10_000))):
        budget -= trials
    mesh = state.mesh
    state = renumbered(
        state,
        np.flatnonzero(mesh.leaving[: len(mesh.sites)] != NONE),
        np.flatnonzero(mesh.triangles[:, 0] != NONE),
    )
    _smooth(state, field, ring, 0)
    return state


def _survey(state: Labelled) -> tuple[Floats, float]:
    faults = np.empty(len(state.mesh.triangles))
    return faults, survey(state, faults)


def _smooth(state: Labelled, field: SizeField, ring: Floats, sweeps: int) -> None:
    if not sweeps:
        return
    faults, ceiling = _survey(state)
    awake = np.zeros(len(state.mesh.sites), bool)
    awake[state.mesh.triangles[faults > WAKE]] = True
    for _ in range(sweeps):
        STATS[9] += awake.sum()
        if not smooth_sweep(state, field, awake, THRESHOLD, ceiling, GAIN, ring):
            break
