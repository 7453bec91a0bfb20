"""L-BFGS (Liu et al., 2009), for which the first guess at a step is the textbook round."""

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.jit import inline, kernel

MEMORY = 10  # Steps that are remembered.


class Curvature:
    """The latest steps, and how the gradient changed over each, in a ring."""

    def __init__(self, unknowns: int) -> None:
        self._steps, self._changes = np.empty((2, MEMORY, unknowns))
        self._bends = np.empty(MEMORY)
        self.learnt = 0

    def learn(self, step: Floats, change: Floats) -> None:
        """Remember a step if the energy curved upward along it, and otherwise forget them all."""
        slot, bend = self.learnt % MEMORY, _inner(step, change)
        self._steps[slot], self._changes[slot], self._bends[slot] = step, change, bend
        self.learnt = self.learnt + 1 if bend > 0 else 0

    def step(self, gradient: Floats, compliance: Floats) -> Floats:
        """The quasi-Newton step. `compliance` is the diagonal guess at the inverse Hessian."""
        step, shares = -gradient, np.empty(MEMORY)
        _two_loops(self._steps, self._changes, self._bends, self.learnt, compliance, shares, step)
        return step


@kernel
def _two_loops(
    steps: Floats,
    changes: Floats,
    bends: Floats,
    learnt: int,
    compliance: Floats,
    shares: Floats,
    step: Floats,
) -> None:
    oldest, newest = max(learnt - MEMORY, 0), (learnt - 1) % MEMORY
    for age in range(learnt - 1, oldest - 1, -1):
        slot = age % MEMORY
        shares[slot] = _inner(steps[slot], step) / bends[slot]
        _add(step, -shares[slot], changes[slot])
    guessed = 0.0
    for k in range(len(step)):
        guessed += compliance[k] * changes[newest, k] ** 2
    scale = bends[newest] / guessed if guessed else 1.0
    for k in range(len(step)):
        step[k] *= scale * compliance[k]
    for age in range(oldest, learnt):
        slot = age % MEMORY
        _add(step, shares[slot] - _inner(changes[slot], step) / bends[slot], steps[slot])


@inline
def _add(total: Floats, times: float, vector: Floats) -> None:
    for k in range(len(total)):
        total[k] += times * vector[k]


@kernel
def _inner(a: Floats, b: Floats) -> float:
    """In four running sums. BLAS would use threads, and the result would depend on how many."""
    p = q = r = s = 0.0
    for group in range(len(a) // 4):
        k = 4 * group
        p, q = p + a[k] * b[k], q + a[k + 1] * b[k + 1]
        r, s = r + a[k + 2] * b[k + 2], s + a[k + 3] * b[k + 3]
    for k in range(len(a) // 4 * 4, len(a)):
        p += a[k] * b[k]
    return (p + q) + (r + s)
