"""Time and memory, from shapes to a mesh, as each kind of input grows a hundredfold.

    python -m benchmarks.domains [LARGEST]

Memory is the peak that Python and numpy allocate, which leaves out GEOS's and Triangle's own.
"""

import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shapely

import cvtmesh as cm
from benchmarks.meshing import print_table
from benchmarks.timing import best_time
from cvtmesh.arrays import Floats

Job = tuple[int, Callable[[], cm.Domain], dict[str, Any]]  # The count, and `generate`'s options.


def grid(count: int) -> Floats:
    return np.column_stack(np.divmod(np.arange(count), int(count**0.5))).astype(float)


def plate_around(xy: Floats) -> shapely.Polygon:
    return shapely.box(-1, -1, *xy.max(0) + 1)


def coast(count: int) -> Floats:
    """With edges about 1 long."""
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radius = count / 8 * (1 + 0.2 * np.sin(7 * turn)) + np.sin(count // 20 * turn)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn)])


def outline_vertices(count: int) -> Job:
    return 10 * count, partial(cm.Domain, coast(10 * count)), {"size": count}


def square_holes(count: int) -> Job:
    xy = grid(count)
    holes = shapely.get_exterior_ring(shapely.box(*xy.T, *(xy + 0.5).T))
    plate = shapely.Polygon(plate_around(xy).exterior, holes)
    return count, partial(cm.Domain, plate), {"size": 0.25}


def round_holes(count: int) -> Job:
    xy = grid(count // 10)
    plate, holes = cm.Rectangle((-1, -1), xy.max(0) + 1), [cm.Circle(at, 0.3) for at in xy]
    return len(xy), lambda: cm.Domain(plate - holes), {"size": 0.25}


def regions(count: int) -> Job:
    xy = grid(count)
    cells = {f"cell {i}": cell for i, cell in enumerate(shapely.box(*xy.T, *(xy + 1).T))}
    return count, partial(cm.Domain, cells), {"size": 0.25}


def named_boundaries(count: int) -> Job:
    xy = coast(count)
    names = {f"part {i}": xy[i : i + 2] for i in range(count - 1)}
    return count, partial(cm.Domain, xy, boundaries=names), {"size": count / 10}


def embedded_points(count: int) -> Job:
    xy = grid(count)
    return count, partial(cm.Domain, plate_around(xy), points={"wells": xy}), {"size": 0.25}


def refinement_zones(count: int) -> Job:
    xy = grid(count // 10)
    zones = shapely.buffer(shapely.points(xy), 0.1)
    refine = dict(zip(zones, np.linspace(0.05, 0.1, len(xy)), strict=True))
    return len(xy), partial(cm.Domain, plate_around(xy)), {"size": 0.5, "refine": refine}


def measured(count: int, build: Callable[[], cm.Domain], options: dict[str, Any]) -> list[str]:
    tracemalloc.start()
    domain = build()
    triangles = len(cm.generate(domain, **options).triangles)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    calls = build, partial(cm.generate, domain, **options)
    building, meshing = (best_time(call, 3) for call in calls)
    each = f"{1e6 * building / count:.1f}", f"{1e6 * meshing / triangles:.1f}"
    return [f"{count:,}", f"{triangles:,}", *each, f"{peak / triangles:.0f}"]


def main() -> None:
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    kinds = outline_vertices, square_holes, round_holes, regions, named_boundaries
    rows = []
    for kind in (*kinds, embedded_points, refinement_zones):
        _, build, options = kind(100)
        cm.generate(build(), **options)  # So that loading is not measured.
        for count in (largest // 100, largest // 10, largest):
            rows.append([kind.__name__.replace("_", " "), *measured(*kind(max(count, 40)))])
    costs = "Domain, µs an input", "generate, µs a triangle", "Bytes a triangle"
    print_table(["Input", "Count", "Triangles", *costs], rows)


if __name__ == "__main__":
    main()
