"""What Lloyd's iteration needs to know of the mass that it divides."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError

SPANS = (1e-60, 1e60)  # An energy goes as a length to the fourth, and must fit in a float.


class Frame(NamedTuple):
    """Working coordinates, in which the support lies within a unit or so of the origin."""

    origin: Floats
    scale: float

    @classmethod
    def around(cls, low: Floats, high: Floats) -> "Frame":
        span = float(np.max(high - low)) or 1.0
        if not SPANS[0] <= span <= SPANS[1]:
            raise InputError(f"the extent must be from {SPANS[0]} to {SPANS[1]}, not {span:g}")
        # A power of two, and a multiple of it, so that ties and grids survive the change exactly.
        scale = 2.0 ** np.ceil(np.log2(span))
        return cls(np.trunc((low + high) / (2 * scale)) * scale, float(scale))

    def inward(self, points: Floats) -> Floats:
        return _shift(np.array(points, float), -self.origin) / self.scale

    def outward(self, points: Floats) -> Floats:
        return _shift(points * self.scale, self.origin)

    @property
    def grain(self) -> float:
        """The working length below which the user's coordinates cannot tell points apart."""
        return float(np.finfo(float).eps * (2 + np.abs(self.origin).max() / self.scale))


def _shift(points: Floats, by: Floats) -> Floats:
    """In place, and a column at a time, since broadcasting along such short rows is slow."""
    for axis, amount in enumerate(by):
        points[:, axis] += amount
    return points


class Moments(NamedTuple):
    """The integrals over every site's cell, in working coordinates."""

    masses: Floats  # (n,)
    arrows: Floats  # (n, d) from site to centroid; zero for an empty cell.
    energies: Floats  # (n,)
    widths: Floats  # (n,) the lengths that arrows are judged against.

    @classmethod
    def of(cls, masses: Floats, pulls: Floats, energies: Floats, widths: Floats) -> "Moments":
        """From ∫ρ, ∫ρ(x − s) and ∫ρ|x − s|²."""
        if not masses.any():
            raise InputError("the density is zero everywhere, so there is no mass to divide")
        divisors = np.where(masses > 0, masses, np.inf)
        return cls(masses, np.column_stack([pull / divisors for pull in pulls.T]), energies, widths)


class Support(ABC):
    """A mass spread over space. Its methods take and give (n, d) working coordinates."""

    frame: Frame
    mass_unit: float  # The user's mass for each unit of working mass.
    tolerance: float  # The residual that counts as converged, unless the user says otherwise.

    @abstractmethod
    def measure(self, sites: Floats) -> Moments:
        """Integrate over the cells. Of coincident sites, the first takes the cell."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator, power: float = 1.0) -> Floats:
        """Independent random points, as likely as the density to this power."""

    def scatter(self, count: int, rng: np.random.Generator) -> Floats:
        """Random sites to start from."""
        # The best sites are as dense as ρ^(d / (d + 2)) (Gersho, 1979).
        dimension = len(self.frame.origin)
        return self.sample(count, rng, dimension / (dimension + 2))

    def vacancies(self, sites: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` places with mass and far from `sites`, where another would be useful."""
        from scipy.spatial import KDTree

        candidates = self.sample(4 * count + 64, rng)
        distances, _ = KDTree(np.unique(sites, axis=0)).query(candidates)
        return candidates[draw(distances**2, count, rng)]

    def confine(self, points: Floats) -> Floats:
        """The nearest places at which a site may stand, as a new array."""
        return points.copy()


def draw(weights: Floats, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` different indices, each as likely as its weight."""
    chances = weights / (weights.sum() or 1.0)
    count = min(count, int(np.count_nonzero(chances)))
    return rng.choice(len(weights), count, replace=False, p=chances) if count else np.arange(0)
