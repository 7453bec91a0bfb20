"""Turn a labelled triangulation into a Mesh, in the user's coordinates and with their names."""

from collections.abc import Sequence

import numpy as np

from cvtmesh.arrays import Floats, Ints
from cvtmesh.cvt.labelled import Labelled
from cvtmesh.geometry.graph import Motion
from cvtmesh.geometry.indexing import members
from cvtmesh.geometry.plane import to_complex, to_xy
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.boundary import walls_of
from cvtmesh.meshing.plan import Plan
from cvtmesh.meshing.quadratic import bend, midside_nodes
from cvtmesh.sides import reverse


def finish(state: Labelled, plan: Plan, order: int) -> Mesh:
    graph, mesh, walls = plan.graph, state.mesh, walls_of(state)
    points = plan.to_user(mesh.sites)
    points[: len(graph.vertices)] = graph.vertices
    slides = walls.span[:, 0] > 0
    points[walls.ends[slides, 0]] = plan.exact_points(walls.chain[slides], walls.span[slides, 0])
    triangles, edges = mesh.triangles, walls.ends
    sizes = state.sites.size[: len(points)] * plan.scale
    if order == 2:
        nodes, between = midside_nodes(mesh)
        triangles = np.hstack([triangles, nodes.reshape(-1, 3)])
        edges = np.column_stack([edges, nodes[walls.edge]])
        points = np.concatenate([points, (points[between[:, 0]] + points[between[:, 1]]) / 2])
        sizes = np.concatenate([sizes, (sizes[between[:, 0]] + sizes[between[:, 1]]) / 2])
        curved = np.isin(walls.chain, list(graph.stretches))
        on_curves = plan.exact_points(walls.chain[curved], walls.span[curved].mean(1))
        bend(points, triangles, edges[curved, 2], on_curves)
    periodic = {}
    for pairing in graph.pairings:
        one, other = edges[walls.chain.searchsorted(pairing.chains.T)]  # Each chain is one edge.
        pairs = np.unique(np.column_stack([one.ravel(), reverse(other).ravel()]), axis=0)
        periodic[pairing.names] = pairs
        if not graph.stretches.keys().isdisjoint(pairing.chains.flat):
            _align(points, pairs[pairs[:, 1] >= plan.given], pairing.motion)
    boundaries = grouped(graph.labels[walls.chain], graph.boundary_names)
    return Mesh(
        points=points,
        triangles=triangles.astype(np.int64),
        regions=grouped(mesh.region[: len(triangles)], graph.region_names),
        boundaries={name: edges[own] for name, own in boundaries.items()},
        named_points={name: own.copy() for name, own in graph.named_points.items()},
        periodic=periodic,
        sizes=sizes,
    )


def grouped(labels: Ints, names: Sequence[str]) -> dict[str, Ints]:
    """The indices at which each name's number stands."""
    return dict(zip(names, members(labels, len(names)), strict=True))


def _align(points: Floats, pairs: Ints, motion: Motion) -> None:
    """Places on two curves are measured along two polylines, so they match only roughly."""
    points[pairs[:, 1]] = to_xy(motion.apply(to_complex(points[pairs[:, 0]])))
