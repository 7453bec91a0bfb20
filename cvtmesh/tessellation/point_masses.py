"""Cells of weighted points in any dimension, on which Lloyd's iteration is k-means."""

from functools import cached_property
from typing import Any

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import InputError
from cvtmesh.tessellation.boxtree import box_tree
from cvtmesh.tessellation.checks import finite_array, weight_array
from cvtmesh.tessellation.nearest import TIE, Assignment, Cloud, assign
from cvtmesh.tessellation.support import Frame, Moments, Support, draw

LEAF_SIZE = 64
SEEDING_GROWTH = 8  # Seeding adds one site at a time, and later one for every 8 that it has.
SEEDING_TRIALS = 3


class PointMasses:
    """Points `x`, (n,) on a line or (n, d), with `weights` that are 1 unless given."""

    def __init__(self, x: Any, weights: Any = None) -> None:
        self.x = finite_array(x, "the points")
        if self.x.ndim not in (1, 2) or not self.x.size:
            raise InputError(f"the points must have shape (n,) or (n, d), not {self.x.shape}")
        count = len(self.x)
        self.weights = np.ones(count) if weights is None else weight_array(weights, "the weights")
        if self.weights.shape != (count,):
            raise InputError(f"{count} points need {count} weights, not {self.weights.shape}")
        self.x.flags.writeable = self.weights.flags.writeable = False

    def __repr__(self) -> str:
        return f"<PointMasses: {len(self.x)} points in {self.x[0].size} dimensions>"

    @cached_property
    def support(self) -> "PointSupport":
        """The points sorted into a tree, which every tessellation of them shares."""
        return PointSupport(self)


class PointSupport(Support):
    tolerance = 1e-9

    def __init__(self, masses: PointMasses) -> None:
        x = masses.x.reshape(len(masses.x), -1)
        self.frame = Frame.around(x.min(axis=0), x.max(axis=0))
        self.mass_unit = 1.0
        x = self.frame.inward(x)
        tree = box_tree(x, x, LEAF_SIZE)
        weights = np.where(tree.items == NONE, 0.0, masses.weights[tree.items])
        self.cloud = Cloud(tree, np.ascontiguousarray(x[tree.items].transpose(0, 2, 1)), weights)

    def measure(self, sites: Floats) -> Moments:
        return _moments(self._assign(sites).sums)

    def labels(self, sites: Floats) -> Ints:
        """The site of each point, in the order that the points were given."""
        items = self.cloud.tree.items
        return self._assign(sites).nearest[items != NONE][np.argsort(items[items != NONE])]

    def sample(self, count: int, rng: np.random.Generator, power: float = 1.0) -> Floats:
        weights = self.cloud.weights.ravel() ** power
        return self._points(rng.choice(len(weights), count, p=weights / weights.sum()))

    def scatter(self, count: int, rng: np.random.Generator) -> Floats:
        """Greedy k-means++ (Arthur and Vassilvitskii, 2007), in growing batches."""
        sites = self.sample(1, rng)
        squares = assign(self.cloud, sites).squares
        while len(sites) < count and (costs := (self.cloud.weights * squares).ravel()).any():
            batch = min(1 + len(sites) // SEEDING_GROWTH, count - len(sites))
            trials = [self._points(draw(costs, batch, rng)) for _ in range(SEEDING_TRIALS)]
            outcomes = [np.minimum(squares, assign(self.cloud, new).squares) for new in trials]
            best = np.argmin([(self.cloud.weights * outcome).sum() for outcome in outcomes])
            sites, squares = np.r_[sites, trials[best]], outcomes[best]
        # With more sites than distinct points, the rest are repeats, and their cells are empty.
        return np.resize(sites, (count, sites.shape[1]))

    def vacancies(self, sites: Floats, count: int, rng: np.random.Generator) -> Floats:
        costs = self.cloud.weights * assign(self.cloud, sites).squares
        return self._points(draw(costs.ravel(), count, rng))

    def _points(self, places: Any) -> Floats:
        leaves, within = np.unravel_index(places, self.cloud.weights.shape)
        return self.cloud.coordinates[leaves, :, within]

    def _assign(self, sites: Floats) -> Assignment:
        result = assign(self.cloud, sites)
        tied = np.flatnonzero(result.seconds <= result.squares * (1 + TIE))
        if len(tied):
            self._break_tie(sites, result, tied)
        return result

    def _break_tie(self, sites: Floats, result: Assignment, tied: Ints) -> None:
        """Hand over one point that lies midway between two sites, if its own site is at rest.

        The energy is the same either way, but now both sites are off their centroids, which shows
        that it can still fall.
        """
        moments = _moments(result.sums)
        resting = np.linalg.norm(moments.arrows, axis=1) <= self.tolerance * moments.widths
        costs = self.cloud.weights.flat[tied] * result.squares.flat[tied]
        costs *= resting[result.nearest.flat[tied]]
        if not costs.any():
            return
        place = tied[costs.argmax()]
        owner, offsets = result.nearest.flat[place], self._points(place) - sites
        squares = (offsets**2).sum(axis=1)
        rival = np.where(np.arange(len(sites)) == owner, np.inf, squares).argmin()
        result.nearest.flat[place] = rival
        for site in (owner, rival):
            held = np.flatnonzero(result.nearest == site)
            weights, arms = self.cloud.weights.flat[held], self._points(held) - sites[site]
            result.sums[site] = np.r_[
                weights.sum(), weights @ (arms**2).sum(axis=1), weights @ arms
            ]


def _moments(sums: Floats) -> Moments:
    masses, energies, pulls = sums[:, 0], sums[:, 1], sums[:, 2:]
    # A cell of one point has no width, so all take that of the cube with the same mean square.
    width = np.sqrt(12 * energies.sum() / (masses.sum() * pulls.shape[1]))
    return Moments.of(masses, pulls, energies, np.full(len(sums), width))
