"""Tessellations against shapely, the textbook method and scikit-learn.

python -m benchmarks.tessellations [--scale 0.05] [cells] [settling] [kmeans]

The last part needs scikit-learn. Exits with 1 if a target is missed.
The targets are for the full size, on a quiet machine.
"""

import argparse
import time
from statistics import median

import numpy as np
import shapely

import cvtmesh as cm

SQUARE = shapely.box(0, 0, 1, 1)
BRACKET = (
    SQUARE
    - shapely.box(0.5, 0.6, 1, 1)
    - shapely.Point(0.25, 0.3).buffer(0.15)
    - shapely.Point(0.7, 0.3).buffer(0.1)
)


def timed(function, *arguments, repeats=1, **options):
    """The least time of several calls, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def verdict(claim, met):
    print(f"  {claim}: {'met' if met else 'MISSED'}")
    return met


def with_shapely(domain, sites):
    """Areas and centroids, clipping only the cells that need it."""
    diagram = shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=domain, ordered=True)
    cells = shapely.get_parts(diagram)
    shapely.prepare(domain)
    cut = ~shapely.contains_properly(domain, cells)
    cells[cut] = shapely.intersection(cells[cut], domain)
    return shapely.area(cells), shapely.get_coordinates(shapely.centroid(cells))


def cells(scale):
    sites = cm.random_sites(BRACKET, round(100_000 * scale))
    print(f"{len(sites):,} sites in a concave domain with two holes")
    cm.lloyd(BRACKET, 100, max_rounds=3)
    stamps = []
    moved = cm.lloyd(
        BRACKET,
        sites,
        method="lloyd",
        max_rounds=20,
        callback=lambda _: stamps.append(time.perf_counter()),
    )
    runs = [
        ("from scratch", 8, *timed(cm.voronoi, BRACKET, sites, repeats=3)),
        ("a round under way", 30, median(np.diff(stamps)), moved),
    ]
    for name, target, ours, result in runs:
        theirs, (areas, centroids) = timed(with_shapely, BRACKET, result.sites, repeats=3)
        print(f"  {name}: {1000 * ours:.1f} ms, and shapely {1000 * theirs:.0f} ms")
        yield verdict(f"{theirs / ours:.1f} times as fast, of {target}", theirs >= target * ours)
        area_gap = np.abs(result.masses / areas - 1).max()
        centroid_gap = np.abs(result.centroids - centroids).max()
        claim = f"areas agree to a ratio of {area_gap:.1e} and centroids to {centroid_gap:.1e}"
        yield verdict(f"{claim}, of 1e-9", max(area_gap, centroid_gap) <= 1e-9)


def settling(scale):
    count = round(2000 * scale)
    print(f"{count:,} random sites in a square, to a residual of 1e-4 cell widths")
    cm.lloyd(SQUARE, 100, max_rounds=3)
    totals, converged = {"fast": 0.0, "lloyd": 0.0}, True
    for seed in range(5):
        sites, parts = cm.random_sites(SQUARE, count, seed=seed), []
        for method in totals:
            seconds, result = timed(cm.lloyd, SQUARE, sites, method=method, max_rounds=100_000)
            totals[method] += seconds
            converged &= result.converged
            parts.append(f"{method} {seconds:.2f} s in {result.rounds} rounds")
        print(f"  seed {seed}: {', '.join(parts)}")
    ratio = totals["lloyd"] / totals["fast"]
    yield verdict(f"{ratio:.1f} times as fast in all, of 5", converged and ratio >= 5)


def kmeans(scale):
    from sklearn.cluster import KMeans

    count, centres, rng = round(200_000 * scale), round(1000 * scale), np.random.default_rng(0)
    print(f"k-means of {count:,} points in the plane, from the same {centres:,} of them")
    clouds = {
        "uniform": rng.random((count, 2)),
        "Gaussian": rng.normal(size=(count, 2)),
        "clustered": rng.normal(rng.choice(40 * rng.random((30, 2)), count)),
    }

    def with_cvtmesh(x, start):
        result = cm.lloyd(cm.PointMasses(x), start)
        return result.energy, result.rounds, result.labels

    def with_sklearn(x, start):
        result = KMeans(len(start), init=start, n_init=1).fit(x)
        return result.inertia_, result.n_iter_, result.labels_

    for method in (with_cvtmesh, with_sklearn):
        method(clouds["uniform"][:100], clouds["uniform"][:3])
    for name, x in clouds.items():
        ours, (energy, rounds, _) = timed(with_cvtmesh, x, x[:centres])
        theirs, (inertia, iterations, _) = timed(with_sklearn, x, x[:centres])
        print(f"  {name}: {ours:.2f} s in {rounds} rounds, KMeans {theirs:.2f} s in {iterations}")
        yield verdict(f"{theirs / ours:.1f} times as fast, of 2", theirs >= 2 * ours)
        yield verdict(f"{energy / inertia:.4f} of its energy", energy <= inertia * (1 + 1e-12))


def main():
    parts = {part.__name__: part for part in (cells, settling, kmeans)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    verdicts = [met for name in options.parts or parts for met in parts[name](options.scale)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
