"""The command's options. This module imports nothing heavy."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any, NoReturn

from cvtmesh import __version__
from cvtmesh.errors import InputError


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="cvtmesh",
        description="Triangle meshes for finite elements, from centroidal Voronoi tessellations.",
        epilog="The exit status is 0, or 1 where a mesh breaks a limit, or 2 for bad input.",
    )
    parser.add_argument("--version", action="version", version=f"cvtmesh {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, summary: str, metavar: str, files: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        added.add_argument("files", nargs="+", metavar=metavar, help=files)
        return added

    domains = "GeoJSON, WKT, Shapefile, GeoPackage, DXF, SVG, .poly, CSV or airfoil .dat"
    meshes = "a planar triangle mesh, in any format that meshio reads"
    generate = command("generate", "mesh the domain in a file", "FILE", domains)
    for add in (_add_sizes, _add_meshing, _add_reading, _add_names, _add_writing, _add_checks):
        add(generate)
    _add_checks(command("quality", "report on a mesh, or compare several", "MESH", meshes))
    improve = command("improve", "make a better mesh of the same domain", "MESH", meshes)
    for add in (_add_freezing, _add_writing, _add_checks):
        add(improve)
    return parser


def _add_sizes(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("sizes (with none, a few thousand triangles)")
    either = group.add_mutually_exclusive_group().add_argument
    either("--size", type=_positive, metavar="H", help="the edge length wanted")
    either("--triangles", type=_count, metavar="N", help="about this many, in place of a size")
    add = group.add_argument
    add("--refine", **_pairs("NAME=H", _positive), help="a finer size at a name, or at some WKT")
    add("--divisions", **_pairs("NAME=N", _count), help="the exact count of a boundary's edges")
    add("--growth", type=_positive, metavar="G", help="the most that sizes rise per unit distance")
    add("--tolerance", type=_positive, metavar="T", help="how far the outline may be redrawn")


def _add_meshing(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("meshing").add_argument
    add("--order", type=int, choices=(1, 2), default=1, help="2 adds mid-side nodes")
    add("--seed", type=int, metavar="N", help="another seed gives another mesh")
    add("--no-polish", dest="polish", action="store_false", help="stop when Lloyd has converged")
    add("--max-triangles", type=_count, metavar="N", help="raise or lower the limit of 20 million")


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--crs", help="what the file's coordinates are, such as EPSG:4326, or planar")
    add("--layer", action="append", help="a layer to read; may be repeated")
    add("--name-field", metavar="FIELD", help="the attribute that names the features")


def _add_names(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("naming (each may be repeated)").add_argument
    add("--boundary", **_pairs("NAME=WKT", str), help="name a stretch of outline or interface")
    add("--line", **_pairs("NAME=WKT", str), help="add a line that the mesh must follow")
    add("--point", **_pairs("NAME=WKT", str), help="add a point that the mesh must have")
    add("--periodic", nargs=2, action="append", metavar="NAME", help="match two boundaries' nodes")
    add("--wkt-crs", metavar="CRS", help="the CRS of the WKT in these options, and in --refine")


def _add_freezing(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--freeze-boundary", action="store_true", help="keep the boundary nodes where they are")
    add("--freeze-connectivity", action="store_true", help="move nodes, and do nothing else")


def _add_writing(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("writing")
    add = group.add_argument
    formats = (
        ".msh, .vtu, .vtk, .xdmf, .inp, .mesh, .su2, .exo, .bdf, .png, .svg or .pdf; repeatable. "
        "{stem} stands for the input's name without its suffix"
    )
    add("-o", "--output", action="append", required=True, metavar="OUT", help=formats)
    either = group.add_mutually_exclusive_group().add_argument
    either("--binary", action="store_const", const=True, help="where the format has a choice")
    either("--ascii", dest="binary", action="store_const", const=False, help="likewise")
    add("--msh-version", choices=("2.2", "4.1"), help="of .msh files (default: 2.2)")
    add("--plane", choices=("stress", "strain"), help="of .inp files (default: stress)")
    add("--renumber", action="store_true", help="number the nodes for a small bandwidth")
    add("--to-crs", metavar="CRS", help="transform the mesh before writing it")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")


def _add_checks(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reporting (a broken limit gives exit status 1)").add_argument
    add("--report", type=_page, metavar="HTML", help="write an interactive report, as one file")
    add("--json", action="store_true", help="print the report as JSON, on one line a mesh")
    add("--min-angle", type=_up_to(60), metavar="DEGREES", help="the least angle allowed")
    add("--max-angle", type=_up_to(180), metavar="DEGREES", help="the greatest angle allowed")
    add("--min-shape", type=_up_to(1), metavar="Q", help="the least shape allowed; 1 is ideal")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        hint = "; write decimals with a point" if "," in text else ""
        raise ArgumentTypeError(f"{text!r} is not a number{hint}") from None


def _positive(text: str) -> float:
    if not 0 < (number := _number(text)) < math.inf:
        raise ArgumentTypeError(f"must be a finite number above zero, not {text}")
    return number


def _count(text: str) -> int:
    if not (number := _positive(text)).is_integer():
        raise ArgumentTypeError(f"must be a whole number, not {text}")
    return int(number)


def _up_to(greatest: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        if not 0 <= (number := _number(text)) <= greatest:
            raise ArgumentTypeError(f"must be from 0 to {greatest}, not {text}")
        return number

    return convert


def _page(text: str) -> str:
    if not text.lower().endswith((".html", ".htm")):  # Or `--report a.msh b.msh` would ruin a.msh.
        raise ArgumentTypeError(f"must end in .html, not {text!r}")
    return text


def _pairs(form: str, convert: Callable[[str], Any]) -> dict[str, Any]:
    """The settings of an option that takes KEY=VALUE, any number of times."""

    def split(text: str) -> tuple[str, Any]:
        key, _, value = text.rpartition("=")
        if not key.strip():
            raise ArgumentTypeError(f"must have the form {form}, not {text!r}")
        return key.strip(), convert(value)

    return {"type": split, "action": "append", "default": [], "metavar": form}
