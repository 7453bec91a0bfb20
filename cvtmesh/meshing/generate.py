"""The pipeline, from a domain to its mesh."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cvtmesh.checks import is_whole, positive, whole_number
from cvtmesh.cvt.relax import relax
from cvtmesh.errors import InputError
from cvtmesh.geometry.domain import as_domain
from cvtmesh.geometry.sizing import SizeFunction, wanted_size
from cvtmesh.mesh import Mesh
from cvtmesh.meshing.asked import Request
from cvtmesh.meshing.count import sized_by_count
from cvtmesh.meshing.finish import finish
from cvtmesh.meshing.plan import Plan
from cvtmesh.meshing.polish import polished
from cvtmesh.meshing.prescribe import settled_background
from cvtmesh.meshing.sampling import sample

MAX_TRIANGLES = 20_000_000
_INDEX_LIMIT = 500_000_000  # Half-edges are numbered in 32 bits.


def generate(
    domain: Any,
    size: float | SizeFunction | None = None,
    *,
    triangles: int | None = None,
    refine: Mapping[Any, float] | None = None,
    growth: float = 0.25,
    tolerance: float | None = None,
    divisions: Mapping[str, int] | None = None,
    order: int = 1,
    polish: bool = True,
    seed: int = 0,
    max_triangles: int = MAX_TRIANGLES,
    progress: Callable[[str, float], None] | None = None,
) -> Mesh:
    """Mesh a `Domain`, or anything that a `Domain` takes as its regions.

    Args:
        size: The edge length wanted: a number, or a function from (n, 2) points to n lengths.
        triangles: About this many, in place of a size. With neither, a few thousand.
        refine: Names or geometries, to the finer size wanted there.
        growth: The most that those sizes may change per unit of distance.
        tolerance: How far the outline may leave the given one. None keeps every given vertex.
        divisions: Names of boundaries or lines, to their exact number of edges.
        order: 2 adds a node in the middle of each edge, on the true curve.
        polish: False stops at the Delaunay triangulation of the settled sites.
        seed: Seeds the polish's trials. The same arguments always give the same mesh.
        max_triangles: A job that needs more is refused before the work starts.
        progress: Called with the stage in hand and the fraction of it that is done.

    >>> mesh = generate([(0, 0), (2, 0), (2, 1), (0, 1)], size=0.25)
    >>> mesh.convergence.converged
    True
    """
    domain = as_domain(domain)
    if not (progress is None or callable(progress)):
        raise InputError(f"progress must be a function of (stage, fraction), not {progress!r:.60}")
    report = progress or (lambda stage, fraction: None)
    options = dict(growth=growth, tolerance=tolerance, divisions=divisions, order=order)
    options |= dict(polish=polish, seed=seed, max_triangles=max_triangles)
    _check(domain.graph.boundary_names, size, triangles, divisions, order, seed)
    limit = min(positive(max_triangles, "max_triangles"), _INDEX_LIMIT)
    request = Request(wanted_size(domain, size, refine, growth), float(growth), limit)

    report("sizing", 0.0)
    graph = domain.graph
    if tolerance is not None:
        from cvtmesh.geometry.resample import resampled

        graph = resampled(graph, tolerance)
    plan = Plan.of(graph)
    if size is None:
        background = sized_by_count(plan, request, divisions or {}, triangles)
    else:
        background = settled_background(plan, request, divisions or {})
    report("sampling", 0.0)
    state, field = sample(background), background.field
    report("relaxing", 0.0)
    convergence = relax(state, field, partial(report, "relaxing"))
    if polish:
        report("polishing", 0.0)
        state = polished(state, field, seed, partial(report, "polishing"))
    report("finishing", 0.0)
    mesh = finish(state, background.plan, order)
    return replace(mesh, convergence=convergence, domain=domain, crs=domain.crs, options=options)


def _check(
    names: tuple[str, ...], size: Any, triangles: Any, divisions: Any, order: Any, seed: Any
) -> None:
    if size is not None and triangles is not None:
        raise InputError("give a size or a number of triangles, not both")
    if triangles is not None and positive(triangles, "triangles") < 1:
        raise InputError(f"triangles must be 1 or more, not {triangles!r}")
    if not is_whole(order) or order not in (1, 2):
        raise InputError(f"order must be 1 or 2, not {order!r}")
    whole_number(seed, "seed", 0)
    if not isinstance(divisions, Mapping | None):
        raise InputError(f"divisions must be a dict of names to counts, not {divisions!r}")
    for name, count in (divisions or {}).items():
        if name not in names:
            raise InputError(f"divisions: {name!r} is none of the boundaries and lines {names}")
        whole_number(count, f"the divisions of {name!r}", 1)
