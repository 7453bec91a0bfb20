"""The cost of judging a mesh, and what `improve` makes of other meshers' meshes, as Markdown.

    python -m benchmarks.reports                      # all three tables
    python -m benchmarks.reports measures report --triangles 100000

measures  All the measures of single triangles, beside VTK's filter, which gives one a pass.
report    The full text report and `improve`, beside the time that Gmsh took to make the mesh.
improve   Shapes and angles before and after, on the everyday cases.
"""

import argparse
import os
import platform
from functools import cache, partial

import cvtmesh as cm
from benchmarks import cases
from benchmarks.meshers import MESHERS, Meshed
from benchmarks.meshing import print_table
from benchmarks.timing import best_time

LARGE = "arrow", "perforated", "notch"


@cache
def made_by_gmsh(name: str, triangles: float) -> Meshed:
    return MESHERS["gmsh"](getattr(cases, name)(triangles))


def as_mesh(made: Meshed) -> cm.Mesh:
    return cm.Mesh(made.points, made.triangles)


def measures(triangles: float) -> None:
    from benchmarks.vtk_quality import VTK_NAMES, as_grid, measured

    rows = []
    for name in LARGE:
        mesh = as_mesh(made_by_gmsh(name, triangles))
        grid, ours = as_grid(mesh.points, mesh.triangles), best_time(mesh.quality)
        passes = {key: best_time(partial(measured, grid, key), 3) for key in VTK_NAMES}
        every, one = sum(passes.values()), passes["shape"]
        figures = ours, every, ours / every, one, ours / one
        rows.append([name, f"{len(mesh.triangles):,}", *(f"{figure:.3f}" for figure in figures)])
    heads = ["Case", "Triangles", f"{len(VTK_NAMES)} measures, s", "The same in VTK, s", "Ratio"]
    print_table([*heads, "Shape alone in VTK, s", "Ratio"], rows)


def report(triangles: float) -> None:
    cm.improve(as_mesh(MESHERS["gmsh"](cases.notch(2000))))  # So that loading is not timed.
    rows = []
    for name in LARGE:
        made = made_by_gmsh(name, triangles)
        mesh = as_mesh(made)
        text = best_time(lambda mesh=mesh: str(mesh.quality()))
        improving = best_time(partial(cm.improve, mesh), 1)
        figures = made.seconds, text, text / made.seconds, improving, improving / made.seconds
        rows.append([name, f"{len(mesh.triangles):,}", *(f"{figure:.3f}" for figure in figures)])
    heads = ["Case", "Triangles", "Gmsh, s", "Text report, s", "Ratio", "improve, s", "Ratio"]
    print_table(heads, rows)


def improve(triangles: float) -> None:
    columns = {
        "Triangles": "{0[triangles]:,}",
        "Mean q": "{0[shape][mean]:.3f}",
        "Worst q": "{0[shape][min]:.3f}",
        "Smallest angle": "{0[angle][min]:.1f}°",
        "Largest angle": "{0[angle][max]:.1f}°",
        "Obtuse": "{0[obtuse]:,}",
    }
    rows = []
    for mesher in "triangle", "gmsh":
        for name, case in cases.EVERYDAY.items():
            before = as_mesh(MESHERS[mesher](case.func(min(triangles, *case.args))))
            both = [mesh.quality().to_dict() for mesh in (before, cm.improve(before))]
            changes = [" → ".join(map(form.format, both)) for form in columns.values()]
            rows.append([name, mesher, *changes])
    print_table(["Case", "Made by", *columns], rows)


def main() -> None:
    tables = {table.__name__: table for table in (measures, report, improve)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    parser.add_argument("--triangles", type=float, default=1e6, help="in the large meshes")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores", end="\n\n")
    for name in arguments.tables:
        tables[name](arguments.triangles)


if __name__ == "__main__":
    main()
