"""Time every public function and command, on a small and a large input.

    python -m benchmarks.everything [WORD...]      # only the rows that contain a word

The last column ranks them: the large job's microseconds for each vertex, triangle or site that it
must touch. Commands are timed whole, start-up included, beside a bare import of the dependencies.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import shapely

import cvtmesh as cm
from benchmarks.meshing import print_table
from benchmarks.timing import best_time
from cvtmesh.formats.meshes import WRITABLE

SMALL, LARGE = 2_000, 400_000  # Triangles. Outlines have a tenth as many vertices.
OWN_GARBAGE = "import gc; gc.collect(); gc.enable()"  # A row pays for no other row's.
Row = tuple[str, int, Callable[[], object]]  # What is timed, the items that it touches, the call.


def island(vertices: int) -> np.ndarray:
    turns = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radii = 1 + 0.2 * np.sin(5 * turns) + 0.04 * np.sin(23 * turns + 1)
    return 1000 * np.column_stack([radii * np.cos(turns), radii * np.sin(turns)])


def write_outline(folder: Path, outline: np.ndarray) -> Iterator[Path]:
    import ezdxf
    import pyogrio.raw

    polygon, count = shapely.Polygon(outline), len(outline)
    pairs = [f"{x} {y}" for x, y in outline.tolist()]
    poly = [f"{count} 2 0 0", *(f"{k} {pair}" for k, pair in enumerate(pairs)), f"{count} 0"]
    texts = {
        "wkt": polygon.wkt,
        "geojson": json.dumps(polygon.__geo_interface__),
        "csv": "\n".join(pairs).replace(" ", ","),
        "dat": "section\n" + "\n".join(pairs),
        "poly": "\n".join([*poly, *(f"{k} {k} {(k + 1) % count}" for k in range(count)), "0"]),
        "svg": f'<svg viewBox="0 0 1 1"><path d="M {" ".join(pairs)} Z"/></svg>',
    }
    for suffix, text in texts.items():
        (folder / f"in.{suffix}").write_text(text)
    drawing = ezdxf.new()
    for start, end in zip(outline, np.roll(outline, -1, 0), strict=True):
        drawing.modelspace().add_line(start, end)
    drawing.saveas(folder / "in.dxf")
    for suffix in ("shp", "gpkg"):
        shapes = np.array([polygon.wkb], object)
        path = str(folder / f"in.{suffix}")
        pyogrio.raw.write(path, shapes, [], [], geometry_type="Polygon", crs="EPSG:32631")
    return (folder / f"in.{suffix}" for suffix in [*texts, "dxf", "shp", "gpkg"])


def geometry_rows(count: int, folder: Path) -> Iterator[Row]:
    outline, side = island(count // 10), round((count / 400) ** 0.5)
    yield "Domain", len(outline), partial(cm.Domain, outline)
    holes = [cm.Circle((x + 0.5, y + 0.5), 0.3) for x in range(side) for y in range(side)]
    plate = cm.Rectangle((0, 0), (side, side))
    yield "Domain of round holes", 180 * len(holes), lambda: cm.Domain(plate - holes)
    for path in write_outline(folder, outline):
        yield f"read_domain {path.suffix}", len(outline), partial(cm.read_domain, path)
    size = np.ptp(outline) / count**0.5
    yield "generate, tolerance", count, partial(cm.generate, outline, size, tolerance=size / 4)
    curved = cm.Domain(plate - holes)
    yield "generate, curves, order 2", count, partial(cm.generate, curved, 0.064, order=2)


def mesh_rows(count: int, folder: Path) -> Iterator[Row]:
    crack = {"crack": shapely.LineString([(-300, 0), (300, 50)])}
    domain = cm.Domain(island(60), lines=crack, crs="EPSG:32631")
    mesh = cm.generate(domain, triangles=count)
    size = float(np.median(mesh.sizes))
    centres = mesh.points[mesh.triangles].mean(1)
    wells = dict.fromkeys(shapely.points(centres[:: len(centres) // 50]), size / 3)
    graded = mesh.sizes * (1 + 0.3 * np.sin(mesh.points[:, 0] / 200))
    calls = {
        "generate, size": partial(cm.generate, domain, size),
        "generate, triangles": partial(cm.generate, domain, triangles=count),
        "generate, refine": partial(cm.generate, domain, size, refine=wells),
        "generate, SizeMap": lambda: cm.generate(domain, cm.SizeMap(mesh.points, graded)),
        "generate, SizeMap.on_mesh": lambda: cm.generate(domain, cm.SizeMap.on_mesh(mesh, graded)),
        "adapt": partial(cm.adapt, mesh, np.hypot(*centres.T), triangles=count),
        "improve": partial(cm.improve, mesh),
        "quality, as text": lambda: str(mesh.quality()),
        "quality, as HTML": lambda: mesh.quality().write_html(folder / "report.html"),
        "plot, to .png": partial(mesh.write, folder / "out.png"),
        "notebook view": mesh._repr_html_,
        "split": partial(mesh.split, "crack"),
        "renumbered": mesh.renumbered,
        "to_crs": partial(mesh.to_crs, "EPSG:4326"),
        "to_meshio": mesh.to_meshio,
        "to_skfem": mesh.to_skfem,
        "dual": mesh.dual,
    }
    for suffix in (".msh", ".vtu", ".vtk", ".xdmf", ".exo", ".inp", ".mesh", ".su2", ".bdf"):
        assert suffix in WRITABLE
        mesh.write(folder / f"out{suffix}")
        calls[f"write {suffix}"] = partial(mesh.write, folder / f"out{suffix}")
        calls[f"read_mesh {suffix}"] = partial(cm.read_mesh, folder / f"out{suffix}")
    (folder / "part.wkt").write_text(domain.geometry.wkt)
    commands = {
        "generate": ["part.wkt", "--size", str(size), "-o", "made.msh"],
        "quality": ["out.msh"],
        "improve": ["out.msh", "-o", "better.msh"],
    }
    for name, words in commands.items():
        calls[f"cvtmesh {name}"] = partial(run, folder, "-m", "cvtmesh", name, *words)
    yield from ((name, len(centres), call) for name, call in calls.items())


def tessellation_rows(count: int, folder: Path) -> Iterator[Row]:
    land, count = shapely.Polygon(island(200)), count // 4
    sites = cm.random_sites(land, count)
    cloud = cm.PointMasses(np.random.default_rng(0).normal(size=(count, 3)))
    for sampler in (cm.random_sites, cm.poisson_sites, cm.hexagonal_sites):
        yield sampler.__name__, count, partial(sampler, land, count)
    yield "voronoi", count, partial(cm.voronoi, land, sites)
    yield "voronoi, cells", count, lambda: cm.voronoi(land, sites).cells
    yield "voronoi, to .vtu", count, lambda: cm.voronoi(land, sites).write(folder / "cells.vtu")
    rounds = partial(cm.lloyd, max_rounds=10)
    yield "lloyd, 10 rounds", 10 * count, partial(rounds, land, sites)
    hill = partial(rounds, land, sites, density=lambda xy: 2 + np.sin(xy[:, 0] / 300))
    yield "lloyd, 10 rounds, density", 10 * count, hill
    yield "lloyd, 10 rounds, interval", 10 * count, partial(rounds, cm.Interval(0, 1), count)
    yield "lloyd, 10 rounds, points", 10 * count, partial(rounds, cloud, count // 100)


def run(folder: Path, *words: str) -> None:
    subprocess.run([sys.executable, *words], cwd=folder, check=True, capture_output=True)


def main() -> None:
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    results: dict[str, list[float]] = {}
    for count, repeats in ((SMALL, 3), (LARGE, 1)):
        with tempfile.TemporaryDirectory() as folder:
            for rows in (geometry_rows, mesh_rows, tessellation_rows):
                for name, items, call in rows(count, Path(folder)):
                    if any(word in name for word in sys.argv[1:] or [""]):
                        seconds = best_time(call, repeats, OWN_GARBAGE)
                        results.setdefault(name, []).extend([seconds, items])
    table = [
        [
            name,
            f"{1e3 * small:.1f}",
            f"{1e3 * large:.0f}",
            f"{items:,}",
            f"{1e6 * large / items:.2f}",
        ]
        for name, (small, _, large, items) in sorted(
            results.items(), key=lambda r: -r[1][2] / r[1][3]
        )
    ]
    print_table(["Call", "Small, ms", "Large, ms", "Items", "µs an item"], table)
    # numba sets itself up, and imports scipy.linalg, when it first runs or loads a function.
    needs = "import meshio, numba, shapely, scipy.linalg, triangle"
    for name, words in {
        "cvtmesh --help": ["-m", "cvtmesh", "--help"],
        needs: ["-c", needs],
    }.items():
        print(f"`{name}`: {1e3 * best_time(partial(run, Path.cwd(), *words), 3):.0f} ms")


if __name__ == "__main__":
    main()
