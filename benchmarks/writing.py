"""Seconds to write a mesh in each format, beside the time to make it and Gmsh's own writer.

python -m benchmarks.writing [--triangles N] [--repeats R]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import gmsh

import cvtmesh as cm
from benchmarks.cases import arrow
from benchmarks.timing import best_time

FORMATS = [
    (".msh", {}),
    (".msh", {"binary": True}),
    (".msh", {"version": "4.1"}),
    (".msh", {"version": "4.1", "binary": True}),
    *((suffix, {}) for suffix in (".vtu", ".vtk", ".xdmf", ".exo")),
    *((suffix, {}) for suffix in (".inp", ".mesh", ".su2", ".bdf")),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--triangles", type=float, default=1e6)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    def best(job: Callable[[], object]) -> str:
        return f"{best_time(job, options.repeats):.2f}"

    case = arrow(options.triangles)
    generate = partial(cm.generate, case.regions, size=case.size)
    mesh = generate()
    print(f"Meshing {len(mesh.triangles):,} triangles takes {best(generate)} s.\n")
    print("| Format | Write, s | Gmsh writes, s | Read, s | MB |\n|---|--:|--:|--:|--:|")
    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    for suffix, choices in FORMATS:
        with TemporaryDirectory() as folder:
            path, theirs = Path(folder, f"ours{suffix}"), ""
            writing = best(partial(mesh.write, path, **choices))
            reading = best(partial(cm.read_mesh, path))
            megabytes = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
            if suffix == ".msh":  # The very same mesh, in the same variant.
                gmsh.open(str(path))
                gmsh.option.setNumber("Mesh.MshFileVersion", float(choices.get("version", 2.2)))
                gmsh.option.setNumber("Mesh.Binary", choices.get("binary", False))
                theirs = best(partial(gmsh.write, str(path.with_stem("theirs"))))
                gmsh.clear()
        label = " ".join([suffix, *(f"{key}={value}" for key, value in choices.items())])
        print(f"| {label} | {writing} | {theirs} | {reading} | {megabytes:.0f} |", flush=True)
    gmsh.finalize()


if __name__ == "__main__":
    main()
