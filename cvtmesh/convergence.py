"""The record of a mesh's Lloyd iteration."""

from dataclasses import dataclass, field

from cvtmesh.arrays import Floats


@dataclass(frozen=True, eq=False)
class Convergence:
    """Where Lloyd's iteration stopped, before any polishing.

    `residual` is the longest permitted move toward a centroid, over the local size. `residuals`
    and `energies` have one entry a round; the energy is Σ∫h⁻⁴|x − s|², which has no unit.
    """

    converged: bool
    rounds: int
    residual: float
    residuals: Floats = field(repr=False)
    energies: Floats = field(repr=False)
