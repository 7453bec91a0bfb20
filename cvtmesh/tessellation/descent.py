"""Lloyd's iteration, plain or accelerated, over any support."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Bools, Floats
from cvtmesh.tessellation.curvature import Curvature
from cvtmesh.tessellation.support import Moments, Support

LONGEST_STEP = 1.0  # In cell widths past the centroid: farther on, the cells are other cells.
ENERGY_ROUNDING = 1e-13  # Energies within this ratio cannot be told apart.
LENGTH_ROUNDING = 1e-15  # Nor can working coordinates this close.


class State(NamedTuple):
    """Sites, their cells, and what remains to be done, in working coordinates."""

    sites: Floats
    moments: Moments
    energy: float
    moves: Floats  # (n, d): the textbook round, so far as pins and the outline permit it.
    held: Bools  # The sites that may not go to their centroids, or have none.
    stranded: Bools  # The free sites with empty cells, while there is energy for them to save.
    residual: float
    converged: bool

    @property
    def gradient(self) -> Floats:
        """The energy's gradient, as one vector, without the part that no move can follow."""
        return (-2 * self.moments.masses[:, None] * self.moves).ravel()


@dataclass(frozen=True)
class Problem:
    support: Support
    pinned: Bools
    keep_inside: bool
    tolerance: float

    def permit(self, sites: Floats) -> Floats:
        """The nearest places that the free sites may take."""
        if not self.keep_inside:
            return sites
        confined = self.support.confine(sites)
        pins = np.flatnonzero(self.pinned)
        confined[pins] = sites[pins]
        return confined

    def state(self, sites: Floats) -> State:
        moments = self.support.measure(sites)
        energy, empty = float(moments.energies.sum()), moments.masses == 0
        # A fixed cell's energy is mass·|s − centroid|² plus a constant, so the permitted place
        # nearest to the centroid is the best one, and the energy still falls.
        centroids = sites + moments.arrows
        targets = self.permit(centroids)
        barred = np.unique(np.flatnonzero(targets != centroids) // sites.shape[1])
        gaps = _lengths(targets[barred] - centroids[barred])
        # A centroid in a hole can have two nearest places, and to swap them is no progress.
        still = self.pinned | empty
        still[barred] |= _lengths(moments.arrows[barred]) <= gaps + 100 * LENGTH_ROUNDING
        moves = targets - sites
        moves[np.flatnonzero(still)] = 0
        lengths = _lengths(moves)
        residual = float(
            np.max(lengths / np.where(lengths > LENGTH_ROUNDING, moments.widths, np.inf))
        )
        improvable = energy > moments.masses.sum() * LENGTH_ROUNDING**2
        stranded = empty & ~self.pinned & improvable
        converged = residual <= self.tolerance and not stranded.any()
        held = still.copy()
        held[barred] = True
        return State(sites, moments, energy, moves, held, stranded, residual, converged)


def descend(
    problem: Problem, state: State, rng: np.random.Generator, *, fast: bool
) -> Iterator[State]:
    """Yield the state after each round, until it converges or no step lowers the energy."""
    curvature, gradient = Curvature(state.sites.size if fast else 0), state.gradient
    while not state.converged:
        for sites in _proposals(problem, state, gradient, curvature, rng):
            trial = problem.state(sites)
            if trial.energy <= state.energy * (1 + ENERGY_ROUNDING):
                break
        else:
            return
        if fast:
            before, gradient = gradient, trial.gradient
            if not state.stranded.any():
                curvature.learn((trial.sites - state.sites).ravel(), gradient - before)
        state = trial._replace(energy=min(trial.energy, state.energy))
        yield state


def _proposals(
    problem: Problem, state: State, gradient: Floats, curvature: Curvature, rng: np.random.Generator
) -> Iterator[Floats]:
    """Places to try next, from the boldest to the safest."""
    if curvature.learnt and not state.stranded.any():
        step = _bold_step(state, gradient, curvature)
        yield problem.permit(state.sites + step)
        yield problem.permit(state.sites + step / 4)
    curvature.learnt = 0

    sites = state.sites + state.moves
    if state.stranded.any():
        # A site without a cell adds nothing to the energy, so any move of it is a gain.
        stranded = np.flatnonzero(state.stranded)
        places = problem.support.vacancies(sites[~state.stranded], len(stranded), rng)
        sites[stranded[: len(places)]] = places
    yield sites
    # Only a quadrature's error can spoil the textbook round, and a shorter one may escape it.
    yield problem.permit(state.sites + state.moves / 2)


def _bold_step(state: State, gradient: Floats, curvature: Curvature) -> Floats:
    masses = np.where(state.held, np.inf, state.moments.masses)
    compliance = np.repeat(0.5 / masses, state.sites.shape[1])
    moves = curvature.step(gradient, compliance).reshape(state.sites.shape)
    reach = LONGEST_STEP * state.moments.widths + _lengths(state.moves)
    lengths = _lengths(moves)
    far = np.flatnonzero(lengths > reach)
    moves[far] *= (reach[far] / lengths[far])[:, None]
    held = np.flatnonzero(state.held)
    moves[held] = state.moves[held]
    return moves


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(sum(axis * axis for axis in vectors.T))  # Faster than along such short rows.
