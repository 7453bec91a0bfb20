"""The noded planar graph that a domain becomes, and all that the mesher sees of it."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from cvtmesh.arrays import Floats, Ints
from cvtmesh.geometry.plane import Complexes


class Curve(Protocol):
    """A smooth parametric curve, in the user's coordinates."""

    def at(self, t: Floats) -> Floats:
        """The (n, 2) points at (n,) parameters."""


class Stretch(NamedTuple):
    """The part of a curve that one chain follows, from its first end to its second."""

    curve: Curve
    parameters: Floats  # Strictly rising or falling; the curve turns by about 2° at most a step.
    points: Floats  # The polyline at those parameters. Its ends are the chain's, bit for bit.


class Motion(NamedTuple):
    """The rigid motion that turns the plane about `source`, and carries that to `target`."""

    source: complex
    target: complex
    turn: complex

    def apply(self, z: Complexes) -> Complexes:
        return self.target + (z - self.source) * self.turn

    def inverse(self) -> "Motion":
        return Motion(self.target, self.source, self.turn.conjugate())


class Pairing(NamedTuple):
    """Two periodic boundaries, whose chains match one for one."""

    names: tuple[str, str]
    chains: Ints  # (k, 2): a chain of the first boundary, and its image in the second.
    motion: Motion  # Takes each chain to its image, which runs the other way.


@dataclass(frozen=True, eq=False)
class PlanarGraph:
    """Chains that meet only at their ends, with a region or none on either side.

    A chain is one straight edge, or one smooth stretch of a curve; a closed curve's two ends are
    the same vertex. No polylines cross or overlap, and nothing lies within rounding of a chain
    that it does not end. The order and direction of everything depend on the geometry and the
    names alone, not on how the rings were written.
    """

    vertices: Floats  # (n, 2) in the user's coordinates. Each is in the mesh, and never moves.
    ends: Ints  # (c, 2) vertices.
    sides: Ints  # (c, 2) regions to the left and right. On the outline the right one is NONE.
    labels: Ints  # (c,) into `boundary_names`; NONE for an interface that has no name.
    region_names: tuple[str, ...]
    boundary_names: tuple[str, ...]  # Embedded lines too.
    stretches: dict[int, Stretch] = field(default_factory=dict)  # For each curved chain.
    named_points: dict[str, Ints] = field(default_factory=dict)  # Names to vertices.
    pairings: tuple[Pairing, ...] = ()
