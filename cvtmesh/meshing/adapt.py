"""The next mesh of an adaptive solve, from an estimate of the error in each triangle."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from cvtmesh.arrays import Floats
from cvtmesh.checks import positive
from cvtmesh.consistency import check_arrays
from cvtmesh.cvt.field import UNIT_AREA
from cvtmesh.errors import InputError, place
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.generate import generate
from cvtmesh.meshing.redraw import job_of
from cvtmesh.meshing.size_map import SizeMap

# An estimate holds only near the size that it was made at, so one step is bounded: a triangle's
# share of the new mesh stays between these multiples of the mean share.
LEAST_SHARE, MOST_SHARE = 1 / 4, 256
COUNT_SLACK = 0.1
MOST_ATTEMPTS = 3


def adapt(
    mesh: Mesh, indicator: ArrayLike, *, triangles: int | None = None, degree: float | None = None
) -> Mesh:
    """Mesh the domain again, with sizes that give each new triangle the same error.

    `indicator` is each triangle's error in the energy norm: the total is the root of the sum of
    their squares. Only its proportions matter. The new mesh has about `triangles` triangles, by
    default twice as many as the old. `degree` is that of the solver's elements, by default the
    mesh's order. Names, cracks and options carry over; data on the mesh does not.
    """
    check_arrays(mesh)
    count = len(mesh.triangles)
    target = 2 * count if triangles is None else positive(triangles, "triangles")
    degree = mesh.order if degree is None else positive(degree, "degree")
    # A triangle's error goes as h^(degree + 1), and the count of its successors as h⁻².
    claims = _relative_errors(mesh, indicator) ** (2 / (degree + 1))
    areas = abs(mesh.quality().area)
    domain, options = job_of(mesh, areas)
    sizes = np.sqrt(areas / UNIT_AREA)
    unit_sizes, budget = sizes / np.sqrt(_shares(claims)), target
    for _ in range(MOST_ATTEMPTS):  # Grading and small features add to the count.
        wanted = SizeMap.on_mesh(mesh, unit_sizes * math.sqrt(count / budget), at="triangles")
        adapted = generate(domain, size=wanted, **options)
        if abs(len(adapted.triangles) / target - 1) < COUNT_SLACK:
            break
        budget *= target / len(adapted.triangles)
    return replace(reduce(Mesh.split, mesh.cracks, adapted), crs=mesh.crs, numbers=mesh.numbers)


def _relative_errors(mesh: Mesh, indicator: ArrayLike) -> Floats:
    errors, count = np.asarray(indicator), len(mesh.triangles)
    if errors.shape != (count,) or errors.dtype.kind not in "fiub":
        raise InputError(
            f"the indicator must be one real number for each of the {count} triangles, "
            f"not an array of {errors.dtype} with the shape {errors.shape}"
        )
    errors = errors.astype(float)
    for bad in np.flatnonzero(~((errors >= 0) & (errors < np.inf))):
        centre = mesh.points[mesh.triangles[bad]].mean(axis=0)
        raise InputError(
            f"the indicator must be finite and not negative, but is {errors[bad]:g} "
            f"in triangle {bad}, at {place(centre)}"
        )
    return errors / errors.max() if errors.any() else np.ones(count)


def _shares(claims: Floats) -> Floats:
    """Multiples of the claims, kept within bounds, whose mean is 1."""
    low, high = 0.0, 100.0  # The multiplier's logarithm. No claim is above 1.
    for _ in range(20):
        middle = (low + high) / 2
        shares = np.clip(claims * math.exp(middle), LEAST_SHARE, MOST_SHARE)
        low, high = (middle, high) if shares.mean() < 1 else (low, middle)
    return shares / shares.mean()
