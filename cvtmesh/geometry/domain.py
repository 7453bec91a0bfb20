"""A domain: named regions, and the planar graph that they make."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from cvtmesh.arrays import NONE
from cvtmesh.geometry.graph import PlanarGraph


class Domain:
    """Named regions of the plane."""

    def __init__(self, regions: Any) -> None:
        named = regions if isinstance(regions, Mapping) else {"domain": regions}
        self.regions = {
            name: shape(r) if hasattr(r, "__geo_interface__") else shapely.Polygon(r)
            for name, r in named.items()
        }
        self.geometry = shapely.union_all(list(self.regions.values()))
        parts, owner = shapely.get_parts(list(self.regions.values()), return_index=True)
        rings, part = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
        xy, ring = shapely.get_coordinates(rings, return_index=True)
        vertices, index = np.unique(xy, axis=0, return_inverse=True)
        edge = np.flatnonzero((ring[1:] == ring[:-1]) & (index[1:] != index[:-1]))
        pairs = np.c_[index[edge], index[edge + 1]]
        ends, chain = np.unique(np.sort(pairs), axis=0, return_inverse=True)
        sides = np.full(ends.shape, NONE)
        sides[chain, (pairs[:, 0] > pairs[:, 1]).astype(int)] = owner[part[ring[edge]]]
        turned = sides[:, 0] == NONE
        ends[turned], sides[turned] = ends[turned, ::-1], sides[turned, ::-1]
        labels = np.where(sides[:, 1] == NONE, 0, NONE)
        self.graph = PlanarGraph(vertices, ends, sides, labels, tuple(named), ("boundary",))


def as_domain(source: Any) -> Domain:
    """The domain itself, or the one that `source` describes as its regions."""
    return source if isinstance(source, Domain) else Domain(source)
