"""`voronoi` and `lloyd`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.checks import positive, whole_number
from cvtmesh.errors import InputError
from cvtmesh.tessellation.checks import generator
from cvtmesh.tessellation.descent import Problem, descend
from cvtmesh.tessellation.job import Job
from cvtmesh.tessellation.result import Tessellation

METHODS = ("fast", "lloyd")


def voronoi(over: Any, sites: Any, *, density: Any = None, seed: int = 0) -> Tessellation:
    """The Voronoi cells of `sites`, cut to a domain, an `Interval` or `PointMasses`.

    `sites` is an array, or a count to scatter at random. `density` is a number, a function of an
    array of points, or an image: a 2D array or an `ImageDensity`.
    """
    job = Job.read(over, sites, density)
    return job.at_rest(job.start(generator(seed)))


def lloyd(
    over: Any,
    sites: Any,
    *,
    density: Any = None,
    method: str = "fast",
    max_rounds: int = 2000,
    tolerance: float | None = None,
    restarts: int = 1,
    seed: int = 0,
    pinned: Any = None,
    keep_inside: bool = True,
    callback: Callable[[Tessellation], Any] | None = None,
) -> Tessellation:
    """Move the sites until each is at the centroid of its cell. The energy never rises.

    `over`, `sites` and `density` are as for `voronoi`.

    method: "lloyd" moves every site at once to its centroid; "fast" is safeguarded L-BFGS.
    tolerance: the residual to stop at, in cell widths: 1e-4 on a domain, and otherwise 1e-9.
    restarts: how many starts to try, of which all but the first are random. The best is kept.
    pinned: indices, or a mask, of the sites that stay where they are.
    keep_inside: whether a site stops at the outline when its centroid is beyond it.
    callback: sees the tessellation after each round, and ends the job by returning True.
    """
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method must be one of {METHODS}, not {method!r}")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {callback!r}")
    if not isinstance(keep_inside, bool | np.bool_):
        raise InputError(f"keep_inside must be True or False, not {keep_inside!r}")
    max_rounds = whole_number(max_rounds, "max_rounds", 0)
    restarts = whole_number(restarts, "restarts", 1)
    rng = generator(seed)
    job = Job.read(over, sites, density)
    tolerance = job.support.tolerance if tolerance is None else tolerance
    tolerance = positive(tolerance, "tolerance", or_zero=True)
    problem = Problem(job.support, job.pins(pinned), keep_inside, tolerance)

    def settle(start: Floats) -> tuple[Tessellation, bool]:
        state, energies = problem.state(problem.permit(start)), []
        rounds = descend(problem, state, rng, fast=method == "fast")
        for state in islice(rounds, max_rounds):
            energies.append(state.energy)
            if callback is not None and _says_stop(callback(job.result(state, energies))):
                return job.result(state, energies), True
        return job.result(state, energies), False

    first = _off_the_pins(job.start(rng), problem, rng)
    best, stopped = settle(first)
    reached = [best.energy]
    while len(reached) < restarts and not stopped:
        scattered = job.support.scatter(job.count, rng)
        result, stopped = settle(np.where(problem.pinned[:, None], first, scattered))
        reached.append(result.energy)
        best = result if result.energy < best.energy else best
    return replace(best, restart_energies=np.array(reached))


def _says_stop(answer: Any) -> bool:
    # Not any true value: a callback such as `lambda t: t.plot()` returns one by the way.
    return isinstance(answer, bool | np.bool_) and bool(answer)


def _off_the_pins(sites: Floats, problem: Problem, rng: np.random.Generator) -> Floats:
    """Move away the free sites that lie on pinned ones, whose cells they could otherwise take."""
    if problem.pinned.any():
        _, place = np.unique(sites, axis=0, return_inverse=True)
        clashing = np.flatnonzero(np.isin(place, place[problem.pinned]) & ~problem.pinned)
        if len(clashing):
            sites[clashing] = problem.support.sample(len(clashing), rng)
    return sites
