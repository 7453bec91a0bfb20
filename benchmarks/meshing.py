"""Shape, time and memory of cvtmesh beside Gmsh, Netgen and Triangle, as Markdown tables.

    pip install ".[benchmarks]"
    python -m benchmarks.meshing                      # the everyday cases
    python -m benchmarks.meshing million arrow_10m --meshers cvtmesh gmsh
    python -m benchmarks.meshing --picture side-by-side.png

Each job has a process of its own, which first meshes a small job, so that loading is not timed.
A job runs three to nine times, and its best time is given: on a virtual machine the first use of
fresh memory can cost more than the meshing. Memory is the first run's peak.
"""

import argparse
import multiprocessing
import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from benchmarks import cases
from benchmarks.meshers import MESHERS, Meshed
from cvtmesh.arrays import Floats

PACKAGES = {"gmsh": "gmsh", "netgen": "netgen-mesher", "triangle": "triangle"}
REPEAT_SECONDS = 2.0


class Result(NamedTuple):
    triangles: int
    mean_shape: float
    worst_shape: float
    angles: tuple[float, float]
    seconds: float
    megabytes: float
    stages: dict[str, float]


Results = dict[tuple[str, str], Result | None]  # By case and mesher; None if it did not finish.


def shapes_and_angles(mesh: Meshed) -> tuple[Floats, Floats]:
    """Measured here, so that cvtmesh is not the judge of its own work."""
    corners = (mesh.points[:, 0] + 1j * mesh.points[:, 1])[mesh.triangles]
    edges = np.roll(corners, -1, axis=1) - corners
    turns = -np.roll(edges, 1, axis=1) * edges.conj()
    shapes = 2 * np.sqrt(3) * turns[:, 0].imag / (abs(edges) ** 2).sum(axis=1)
    return shapes, np.angle(turns, deg=True)


def measure(case_name: str, mesher_name: str) -> Result:
    mesher, case = MESHERS[mesher_name], cases.CASES[case_name]()
    for warm_up in (cases.arrow, cases.notch):
        mesher(warm_up(2000))
    costs: list[tuple[float, float, dict[str, float]]] = []
    while len(costs) < 3 or (len(costs) < 9 and sum(cost[0] for cost in costs) < REPEAT_SECONDS):
        mesh = None  # Or each run would need fresh memory beside the last one's.
        mesh = mesher(case)
        costs.append((mesh.seconds, mesh.megabytes, mesh.stages))
    (seconds, _, stages), megabytes = min(costs, key=lambda cost: cost[0]), costs[0][1]
    shapes, angles = shapes_and_angles(mesh)
    extremes = (angles.min(), angles.max())
    return Result(len(shapes), shapes.mean(), shapes.min(), extremes, seconds, megabytes, stages)


def _send_measure(pipe, case: str, mesher: str) -> None:
    pipe.send(measure(case, mesher))


def measure_apart(case: str, mesher: str, timeout: float) -> Result | None:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send_measure, args=(sender, case, mesher))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(timeout) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(row), "|")
    print()


def print_comparison(results: Results) -> None:
    heads = ["Case", "Mesher", "Triangles", "Mean q", "Worst q", "Angles", "Seconds"]
    heads += ["µs a triangle", "Time ÷ cvtmesh's", "Peak MB"]
    rows = []
    for (case, mesher), result in results.items():
        if result is None:
            rows.append([case, mesher, "failed or timed out", *[""] * (len(heads) - 3)])
            continue
        ours = results.get((case, "cvtmesh"))
        shape = [f"{result.mean_shape:.4f}", f"{result.worst_shape:.3f}"]
        shape += ["{:.1f}–{:.1f}°".format(*result.angles)]
        cost = [f"{result.seconds:.3f}", f"{1e6 * result.seconds / result.triangles:.2f}"]
        cost += [f"{result.seconds / ours.seconds:.2f}" if ours else "", f"{result.megabytes:.0f}"]
        rows.append([case, mesher, f"{result.triangles:,}", *shape, *cost])
    print_table(heads, rows)


def print_stages(results: Results) -> None:
    ours = {case: r.stages for (case, mesher), r in results.items() if r and mesher == "cvtmesh"}
    names = list(dict.fromkeys(name for stages in ours.values() for name in stages))
    rows = [[case, *(f"{1e3 * s.get(name, 0):.1f}" for name in names)] for case, s in ours.items()]
    if rows:
        print_table(["cvtmesh, milliseconds", *names], rows)


def draw(path: str, meshers: Sequence[str]) -> None:
    """The same two jobs from each mesher, coarse enough for the triangles to be seen."""
    from matplotlib.figure import Figure

    jobs = (cases.perforated(1500), cases.notch(1500))
    figure = Figure(figsize=(4.2 * len(meshers) + 1, 5.4), layout="constrained")
    grid = figure.subplots(len(jobs), len(meshers), squeeze=False)
    for row, job in zip(grid, jobs, strict=True):
        for ax, name in zip(row, meshers, strict=True):
            mesh = MESHERS[name](job)
            shapes, angles = shapes_and_angles(mesh)
            style = {"cmap": "magma", "vmin": 0.6, "vmax": 1, "edgecolors": "0.3", "lw": 0.25}
            colours = ax.tripcolor(*mesh.points.T, mesh.triangles, facecolors=shapes, **style)
            span = f"{angles.min():.0f}–{angles.max():.0f}°"
            ax.set(title=f"{name}: {span}, worst q {shapes.min():.2f}", aspect="equal")
            ax.set_axis_off()
    figure.colorbar(colours, ax=grid, shrink=0.7, label="q (1 is equilateral)")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    known = [*cases.GROUPS, *cases.CASES]
    parser.add_argument("cases", nargs="*", default=["everyday"], help=", ".join(known))
    parser.add_argument("--meshers", nargs="+", choices=MESHERS, default=list(MESHERS))
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each job")
    parser.add_argument("--picture", metavar="PNG", help="draw the meshes, and time nothing")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(known):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if arguments.picture:
        draw(arguments.picture, arguments.meshers)
        return
    peers = [f"{name} {version(PACKAGES[name])}" for name in arguments.meshers if name in PACKAGES]
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(
        ", ".join([machine, f"Python {platform.python_version()}", *peers]), end="\n\n", flush=True
    )
    results = {
        (case, mesher): measure_apart(case, mesher, arguments.timeout)
        for given in arguments.cases
        for case in cases.GROUPS.get(given, [given])
        for mesher in arguments.meshers
    }
    print_comparison(results)
    print_stages(results)


if __name__ == "__main__":
    main()
