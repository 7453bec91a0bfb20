"""The faces that strokes cut the plane into, and the features that a choice of them makes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import NONE, Ints
from cvtmesh.errors import GeometryError
from cvtmesh.formats.domains.contents import Feature, Kind
from cvtmesh.geometry import chains
from cvtmesh.geometry.faces import OUTSIDE, Faces
from cvtmesh.geometry.indexing import groups
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.noding import node
from cvtmesh.geometry.plane import to_xy
from cvtmesh.geometry.shapes import Shape
from cvtmesh.geometry.strokes import Strokes


class Area(Shape):
    """A shape, by the noded edges round it."""

    def __init__(self, strokes: Strokes) -> None:
        self.strokes = strokes


class Linework(Area):
    """Edges that need enclose nothing."""

    @cached_property
    def geometry(self) -> Any:
        return merged_lines(self.strokes.z)


def merged_lines(z: Any) -> Any:
    """(m, 2) edges as shapely, in the fewest lines."""
    return shapely.line_merge(shapely.multilinestrings(to_xy(z)))


class Arrangement:
    """Strokes, cut where they truly meet. Edges remember the owners that drew them."""

    def __init__(self, strokes: Strokes) -> None:
        network = node(Network.of(strokes))[0] if len(strokes.z) else None
        if network is None or not len(network.ends):
            raise GeometryError("nothing that is drawn has any length")
        self.network = network
        self.faces = Faces(network)
        self.z = network.z[network.ends]

    def polygons(self) -> dict[int, Any]:
        """Each bounded face as shapely."""
        found = chains.polygons(self.z, self.faces.sides)
        return {face: polygon for face, polygon in found.items() if face != OUTSIDE}

    def features(
        self,
        region_of_face: Ints,
        regions: Sequence[str | None],
        label_of_edge: Ints,
        labels: Sequence[tuple[Kind, str | None]],
    ) -> list[Feature]:
        """Regions, and labelled edges, with their true curves. NONE leaves a face or edge out."""
        graph = chains.assemble(self.network, region_of_face[self.faces.sides], label_of_edge)
        edges = chains.strokes_of(graph)
        sides = graph.sides[edges.owner]
        border = np.flatnonzero(sides[:, 0] != sides[:, 1])
        both_ways = Strokes.join([edges.take(border), edges.take(border).flipped()]).owned_by(0)
        features = [
            Feature("region", regions[region], Area(both_ways.take(rows)))
            for region, rows in groups(sides[border].T.ravel())
            if region != NONE
        ]
        return features + [
            Feature(*labels[label], Linework(edges.take(rows).owned_by(0)))
            for label, rows in groups(graph.labels[edges.owner])
            if label != NONE
        ]


def numbered(keys: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """A number for each key, or NONE for None; and the distinct keys in the order of those."""
    distinct = [key for key in dict.fromkeys(keys) if key is not None]
    number = {key: index for index, key in enumerate(distinct)}
    return np.array([number.get(key, NONE) for key in keys], dtype=np.int64), distinct
