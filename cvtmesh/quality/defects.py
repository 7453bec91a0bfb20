"""Faults that a mesh can have, however well shaped its triangles are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cvtmesh.arrays import NONE, Floats, Ints
from cvtmesh.errors import place
from cvtmesh.geometry.naming import REST
from cvtmesh.quality.measures import Measures
from cvtmesh.quality.outline import Outline
from cvtmesh.quality.topology import Topology

KINDS = {
    "inverted_triangles": "inverted triangle",
    "flat_triangles": "flat triangle",
    "duplicate_triangles": "duplicate triangle",
    "duplicate_points": "duplicate point",
    "unused_points": "unused point",
    "hanging_nodes": "hanging node",
    "non_manifold_edges": "non-manifold edge",
    "overlaps": "overlap",
}


@dataclass(frozen=True, eq=False)
class Defect:
    """Every fault of one kind.

    `indices` are of triangles or points, as the kind says; of (k, 2) points for edges; and empty
    for overlaps, which have only places.
    """

    kind: str
    locations: Floats
    indices: Ints

    @property
    def count(self) -> int:
        return len(self.locations)

    @property
    def serious(self) -> bool:
        """Whether it makes a mesh unfit. Gmsh leaves an unused point at the centre of each arc."""
        return self.kind != "unused_points"

    def __str__(self) -> str:
        where = "at" if self.count == 1 else "the first at"
        return f"{counted(self.count, KINDS[self.kind])}, {where} {place(self.locations[0])}"

    def to_dict(self, limit: int = 10) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "count": self.count,
            "indices": self.indices[:limit].tolist(),
            "locations": self.locations[:limit].tolist(),
        }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def find_defects(
    topology: Topology, measures: Measures, midsides: Ints | None, boundaries: dict[str, Ints]
) -> list[Defect]:
    points, corners = topology.points, topology.corners
    flat = np.flatnonzero(measures.area == 0)
    inverted = np.flatnonzero((measures.area < 0) | (measures.scaled_jacobian < 0))
    tangled = any(map(len, (flat, inverted, topology.one_sided, topology.non_manifold)))
    repeated = _repeats(np.sort(corners)) if tangled else np.empty(0, np.intp)

    used = topology.fan > 0
    if midsides is not None:
        used[midsides] = True
    unused = np.flatnonzero(~used)

    # The name that the rest of an outline gets says nothing of a crack.
    faces = {name: edges for name, edges in boundaries.items() if name != REST}
    outline = Outline(topology, faces)
    duplicates, crack, hanging, overlaps = outline.contacts()
    if not (tangled or len(hanging) or len(overlaps)):
        overlaps = outline.covered_twice()
    if tangled or len(unused) or len(overlaps):  # Only then can points off the outline coincide.
        duplicates = np.union1d(duplicates, _repeats(points))
    duplicates = np.setdiff1d(duplicates, topology.ends(crack))
    if midsides is not None:
        duplicates = np.setdiff1d(duplicates, midsides.ravel()[crack])
        duplicates = np.union1d(duplicates, _unshared(topology, midsides.ravel()))
    if not (len(flat) or len(inverted) or len(repeated)):
        overlaps = np.vstack([overlaps, _stacked_edges(topology)])

    edges = topology.non_manifold
    defects = [
        Defect("inverted_triangles", points[corners[inverted]].mean(axis=1), inverted),
        Defect("flat_triangles", points[corners[flat]].mean(axis=1), flat),
        Defect("duplicate_triangles", points[corners[repeated]].mean(axis=1), repeated),
        Defect("duplicate_points", points[duplicates], duplicates),
        Defect("unused_points", points[unused], unused),
        Defect("hanging_nodes", points[hanging], hanging),
        Defect("non_manifold_edges", points[edges].mean(axis=1), edges),
        Defect("overlaps", overlaps, np.empty(0, np.intp)),
    ]
    return [defect for defect in defects if defect.count]


def _repeats(rows: np.ndarray) -> Ints:
    """The rows that equal an earlier one."""
    order = np.lexsort(rows.T)
    return np.sort(order[1:][(rows[order[1:]] == rows[order[:-1]]).all(axis=1)])


def _unshared(topology: Topology, midside: Ints) -> Ints:
    """Mid-side nodes of edges whose other triangle has a node of its own."""
    twin = topology.twin
    return midside[(twin != NONE) & (midside > midside[twin])]


def _stacked_edges(topology: Topology) -> Floats:
    """The middles of edges that have two triangles on one side."""
    return np.unique(topology.points[topology.ends(topology.one_sided)].mean(axis=1), axis=0)
