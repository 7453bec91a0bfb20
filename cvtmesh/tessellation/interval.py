"""Cells on a line."""

from dataclasses import dataclass

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.tessellation.checks import finite_array
from cvtmesh.tessellation.density import Density, evaluate
from cvtmesh.tessellation.support import Frame, Moments, Support

PANELS = 1024  # A density is integrated on these equal parts, halved where it is rough.
MOST_PANELS = 16 * PANELS
ROUGH = 1e-15  # A panel is halved if that changes its mass by this share of the whole.
NODES, WEIGHTS = np.polynomial.legendre.leggauss(5)  # Exact to degree 9.


@dataclass(frozen=True)
class Interval:
    """The stretch of the line from `a` to `b`."""

    a: float
    b: float

    def __post_init__(self) -> None:
        ends = finite_array([self.a, self.b], "an interval's ends")
        if ends.shape != (2,) or ends[0] >= ends[1]:
            raise InputError(f"an interval needs two numbers a < b, not {self.a} and {self.b}")
        object.__setattr__(self, "a", float(ends[0]))
        object.__setattr__(self, "b", float(ends[1]))


def cell_ends(sites: Floats, a: float, b: float) -> Floats:
    """The (n, 2) ends of the cells of (n,) sites in [a, b]; NaN where a site has none."""
    distinct, first = np.unique(sites, return_index=True)
    cuts = np.clip(np.r_[a, (distinct[:-1] + distinct[1:]) / 2, b], a, b)
    kept = cuts[:-1] < cuts[1:]
    ends = np.full((len(sites), 2), np.nan)
    ends[first[kept]] = np.c_[cuts[:-1], cuts[1:]][kept]
    return ends


class IntervalSupport(Support):
    tolerance = 1e-9

    def __init__(self, interval: Interval, density: Density | float) -> None:
        ends = np.array([[interval.a], [interval.b]])
        self.frame = Frame.around(*ends)
        self.mass_unit = self.frame.scale * (1.0 if callable(density) else density)
        self.density = density if callable(density) else None
        self.a, self.b = self.frame.inward(ends)[:, 0]
        self.panels = np.array([self.a, self.b]) if self.density is None else self._panels()

    def measure(self, sites: Floats) -> Moments:
        starts, stops = cell_ends(sites[:, 0], self.a, self.b).T
        in_order = np.argsort(starts)[: np.isfinite(starts).sum()]
        cuts = np.union1d(self.panels, starts[in_order])
        owners = in_order[np.searchsorted(starts[in_order], cuts[:-1], side="right") - 1]
        nodes, masses = self._quadrature(cuts)
        offsets = nodes - sites[owners]
        mass, pull, energy = (
            np.bincount(owners, (masses * offsets**power).sum(axis=1), len(sites)).astype(float)
            for power in range(3)
        )
        return Moments.of(mass, pull[:, None], energy, np.nan_to_num(stops - starts))

    def sample(self, count: int, rng: np.random.Generator, power: float = 1.0) -> Floats:
        return self._quantiles(rng.random(count), power)

    def scatter(self, count: int, rng: np.random.Generator) -> Floats:
        # Sites cannot pass one another on a line, so each starts in its own share, in order.
        return self._quantiles((np.arange(count) + rng.random(count)) / count, 1 / 3)

    def confine(self, points: Floats) -> Floats:
        return np.clip(points, self.a, self.b)

    def _quantiles(self, shares: Floats, power: float) -> Floats:
        widths = np.diff(self.panels)
        below = np.r_[0, np.cumsum(widths * (self._masses(self.panels) / widths) ** power)]
        return np.interp(shares * below[-1], below, self.panels)[:, None]

    def _panels(self) -> Floats:
        """Cuts that close in on the density's kinks and jumps."""
        cuts = np.unique(np.linspace(self.a, self.b, PANELS + 1))
        while len(cuts) < MOST_PANELS:
            middles, masses = (cuts[:-1] + cuts[1:]) / 2, self._masses(cuts)
            halves = self._masses(np.sort(np.r_[cuts, middles])).reshape(-1, 2)
            rough = np.abs(halves.sum(axis=1) - masses) > ROUGH * masses.sum()
            rough &= np.diff(cuts) > 1024 * self.frame.grain
            if not rough.any():
                break
            cuts = np.union1d(cuts, middles[rough])
        return cuts

    def _masses(self, cuts: Floats) -> Floats:
        return self._quadrature(cuts)[1].sum(axis=1)

    def _quadrature(self, cuts: Floats) -> tuple[Floats, Floats]:
        """Nodes, and the mass that each stands for, in a row for each gap between cuts."""
        halves = np.diff(cuts)[:, None] / 2
        nodes, masses = cuts[:-1, None] + halves * (1 + NODES), halves * WEIGHTS
        if self.density is not None:
            places = self.frame.outward(nodes.reshape(-1, 1))[:, 0]
            masses *= evaluate(self.density, places).reshape(nodes.shape)
        return nodes, masses
