"""Match periodic boundaries chain for chain, under a translation or a rotation."""

from collections.abc import Iterator

import numpy as np
import shapely

from cvtmesh.arrays import NONE
from cvtmesh.errors import GeometryError, InputError
from cvtmesh.geometry.chains import midpoints, strokes_of
from cvtmesh.geometry.curves import BULGE, STEP
from cvtmesh.geometry.graph import Motion, Pairing, PlanarGraph
from cvtmesh.geometry.plane import (
    Complexes,
    extent_of,
    nearest,
    refusal,
    rounding_of,
    to_complex,
    to_xy,
)
from cvtmesh.geometry.proximity import NEAR


class Side:
    """One boundary of a periodic pair."""

    def __init__(self, graph: PlanarGraph, name: str) -> None:
        if name not in graph.boundary_names:
            known = ", ".join(map(repr, graph.boundary_names))
            raise InputError(
                f"{name!r} is not a boundary, so cannot be periodic; there are {known}"
            )
        self.name = name
        self.chains = np.flatnonzero(graph.labels == graph.boundary_names.index(name))
        self.ends = to_complex(graph.vertices)[graph.ends[self.chains]]
        self.vertices = np.unique(self.ends)
        self.middles = midpoints(graph)[self.chains]
        if (inner := graph.sides[self.chains, 1] != NONE).any():
            message = f"periodic boundary {name!r} must be on the outline, but is inside at <here>"
            raise refusal(message, self.middles[inner.argmax()])
        edges = strokes_of(graph)
        self.tolerance = max(NEAR * extent_of(self.vertices), 4 * rounding_of(edges.z))
        self.edges = edges.take(np.isin(edges.owner, self.chains))
        self.chords = self.edges.z[:, 1] - self.edges.z[:, 0]
        self.tree = shapely.STRtree(shapely.linestrings(to_xy(self.edges.z)))

    def landmarks(self) -> Complexes:
        """Vertices that any copy of this boundary has too: its tips, or else its corners."""
        tail, head = self.edges.z.T
        if len(tips := np.setxor1d(tail, head)):
            return tips
        arriving, leaving = self.chords[np.argsort(head)], self.chords[np.argsort(tail)]
        corners = np.sort(tail)[np.abs(np.angle(leaving / arriving, deg=True)) > 2.6 * STEP]
        return corners if len(corners) else self.vertices

    def receives(self, other: "Side", motion: Motion) -> bool:
        """Whether the other side lands on this one, with the domain on the opposite hand."""
        # Off centre, since a mere shift takes any edge's middle to any other's.
        probes = motion.apply(other.edges.z[:, 0] + 0.4 * other.chords)
        (probe, edge), distance = self.tree.query_nearest(
            shapely.points(to_xy(probes)), return_distance=True, all_matches=False
        )
        slack = self.tolerance + BULGE * (
            np.abs(self.chords[edge]) * (self.edges.curve[edge] != NONE)
            + np.abs(other.chords[probe]) * (other.edges.curve[probe] != NONE)
        )
        opposed = (other.chords[probe] * motion.turn / self.chords[edge]).real < 0
        return bool((opposed & (distance <= slack)).all())

    def lacks(self, z: Complexes) -> Complexes:
        """Those of the points at which this side has no vertex."""
        return z[nearest(self.vertices, z, self.tolerance) == NONE]


def _motions(first: Side, second: Side) -> Iterator[Motion]:
    """Every motion that might carry one side to the other, the least turned first."""
    a, b = first.landmarks(), second.landmarks()
    source, target = (complex(z[0] + (z - z[0]).mean()) for z in (a, b))
    yield Motion(source, target, 1)
    spoke = (a - source)[np.abs(a - source).argmax()]
    images = (b - target)[np.abs(np.abs(b - target) - abs(spoke)) <= first.tolerance]
    if abs(spoke) > first.tolerance:
        for angle in sorted(np.angle(images / spoke), key=abs):
            yield Motion(source, target, complex(np.exp(1j * angle)))


def _mismatch(first: Side, second: Side, where: complex) -> GeometryError:
    return refusal(
        f"periodic boundaries {first.name!r} and {second.name!r} do not match near <here>; "
        "one must be the other moved or turned, with the domain on its other side",
        where,
    )


def _related(graph: PlanarGraph, names: tuple[str, str]) -> tuple[Side, Side, Motion]:
    first, second = (Side(graph, name) for name in names)
    for motion in _motions(first, second):
        if second.receives(first, motion) and first.receives(second, motion.inverse()):
            return first, second, motion
    raise _mismatch(first, second, second.middles[0])


def missing_vertices(graph: PlanarGraph, names: tuple[str, str]) -> Complexes:
    """Where either boundary of a pair needs a vertex, because the other has one."""
    first, second, motion = _related(graph, names)
    return np.append(
        second.lacks(motion.apply(first.vertices)),
        first.lacks(motion.inverse().apply(second.vertices)),
    )


def pair(graph: PlanarGraph, names: tuple[str, str]) -> Pairing:
    """The matching chains of two boundaries whose vertices match."""
    first, second, motion = _related(graph, names)
    # Halfway along a curve is found on its polyline, and so only roughly.
    lengths = np.bincount(first.edges.owner, np.abs(first.chords))[first.chains]
    middles = motion.apply(first.middles)
    image = nearest(second.middles, middles, np.inf)
    wrong = np.abs(second.middles[image] - middles) > first.tolerance + 1e-3 * lengths
    wrong |= (
        np.abs(motion.apply(first.ends) - second.ends[image, ::-1]) > 2 * first.tolerance
    ).any(1)
    if wrong.any() or len(np.unique(image)) != len(image) or len(image) != len(second.chains):
        raise _mismatch(first, second, middles[wrong.argmax()])
    chains = np.column_stack([first.chains, second.chains[image]])
    return Pairing(names, chains, motion)
