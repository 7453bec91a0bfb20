"""Time `Domain` on each kind of input as it grows: python benchmarks/domains.py [LARGEST]."""

import sys
import time

import numpy as np
import shapely

import cvtmesh as cm


def grid(count):
    return np.column_stack(np.divmod(np.arange(count), int(count**0.5))).astype(float)


def coast(count):
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    z = (1 + 0.2 * np.sin(7 * turn) + 0.01 * np.sin(count // 20 * turn)) * np.exp(1j * turn)
    return np.column_stack([z.real, z.imag])


def outline_vertices(count):
    outline = shapely.Polygon(coast(10 * count))
    return 10 * count, lambda: cm.Domain(outline)


def square_holes(count):
    xy = grid(count)
    holes = shapely.get_exterior_ring(shapely.box(*xy.T, *(xy + 0.5).T))
    plate = shapely.Polygon(shapely.box(-1, -1, *(xy.max(0) + 2)).exterior, holes)
    return count, lambda: cm.Domain(plate)


def round_holes(count):
    xy = grid(count // 10)
    plate = cm.Rectangle((-1, -1), xy.max(0) + 1)
    return len(xy), lambda: cm.Domain(plate - [cm.Circle(centre, 0.3) for centre in xy])


def regions(count):
    xy = grid(count)
    cells = {f"cell {i}": cell for i, cell in enumerate(shapely.box(*xy.T, *(xy + 1).T))}
    return count, lambda: cm.Domain(cells)


def named_boundaries(count):
    xy = coast(count)
    names = {f"part {i}": xy[i : i + 2] for i in range(count - 1)}
    return count, lambda: cm.Domain(xy, boundaries=names)


def embedded_points(count):
    xy = grid(count)
    return count, lambda: cm.Domain(shapely.box(-1, -1, *xy.max(0)), points={"wells": xy})


def seconds(build):
    start = time.perf_counter()
    build()
    return time.perf_counter() - start


if __name__ == "__main__":
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    jobs = outline_vertices, square_holes, round_holes, regions, named_boundaries, embedded_points
    print("| Input | Count | ms | µs each |\n|---|---|---|---|")
    for job in jobs:
        for size in (largest // 100, largest // 10, largest):
            count, build = job(max(size, 10))
            best = min(seconds(build) for _ in range(3))
            name = job.__name__.replace("_", " ")
            print(f"| {name} | {count} | {1e3 * best:.2f} | {1e6 * best / count:.1f} |")
