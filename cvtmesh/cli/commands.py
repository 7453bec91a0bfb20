"""`generate`, `quality` and `improve`. A file that fails costs only its own result."""

import json
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cvtmesh as cm
from cvtmesh.cli import outputs
from cvtmesh.cli.console import Status, attempt, progress_bar, say, show
from cvtmesh.errors import InputError

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh
    from cvtmesh.quality import Report

PASSED_ON = ("size", "triangles", "growth", "tolerance", "order", "polish", "seed", "max_triangles")


def generate(arguments: Namespace) -> Status:
    outputs.check_formats(arguments, arguments.files[0], arguments.order)
    return _for_each_file(_generate, arguments)


def improve(arguments: Namespace) -> Status:
    outputs.check_formats(arguments, arguments.files[0])
    return _for_each_file(_improve, arguments)


def quality(arguments: Namespace) -> Status:
    from cvtmesh.quality import compare

    side_by_side: dict[str, Report] = {}

    def assess(arguments: Namespace, source: str) -> Status:
        report = cm.read_mesh(source).quality()
        _write_page(report, arguments, source)
        if arguments.json:
            show(json.dumps({"file": source, **report.to_dict()}))
        elif len(arguments.files) == 1:
            show(str(report))
        else:
            side_by_side[source] = report
        return _judge(report, arguments, source)

    status = _for_each_file(assess, arguments)
    if side_by_side:
        show(compare(side_by_side))
    return status


def _for_each_file(job: Callable[[Namespace, str], Status], arguments: Namespace) -> Status:
    outputs.check_places(arguments)
    several = len(arguments.files) > 1
    return max(
        attempt(partial(job, arguments, file), file if several else "") for file in arguments.files
    )


def _generate(arguments: Namespace, source: str) -> Status:
    from cvtmesh.cli import naming

    reading = {option: getattr(arguments, option) for option in ("crs", "layer", "name_field")}
    domain = naming.with_names(cm.read_domain(source, **reading), arguments)
    graph = domain.graph
    names = [*graph.region_names, *graph.boundary_names, *graph.named_points]
    outputs.check_formats(arguments, source, arguments.order, names)
    _check_transform(domain.crs, arguments.to_crs)
    options: dict[str, Any] = {option: getattr(arguments, option) for option in PASSED_ON}
    options["refine"] = naming.refinements(domain, arguments) or None
    options["divisions"] = naming.once_each(arguments.divisions, "--divisions") or None
    given = {option: value for option, value in options.items() if value is not None}
    with progress_bar(hidden=arguments.quiet) as progress:
        mesh = cm.generate(domain, progress=progress, **given)
    return _deliver(mesh, arguments, source)


def _improve(arguments: Namespace, source: str) -> Status:
    mesh = cm.read_mesh(source)
    outputs.check_formats(arguments, source, mesh.order)
    _check_transform(mesh.crs, arguments.to_crs)
    frozen = {name: getattr(arguments, name) for name in ("freeze_boundary", "freeze_connectivity")}
    return _deliver(cm.improve(mesh, **frozen), arguments, source, before=mesh)


def _check_transform(source: str | None, target: str | None) -> None:
    if target is None:
        return
    from cvtmesh.formats.domains.crs import parse

    if source is None:
        raise InputError("--to-crs needs a CRS to start from, and the input has none")
    parse(target)


def _deliver(
    mesh: "Mesh", arguments: Namespace, source: str, before: "Mesh | None" = None
) -> Status:
    """Write a new mesh's files, and then tell of it."""
    from cvtmesh.quality import compare

    mesh = mesh.renumbered() if arguments.renumber else mesh
    report = mesh.quality()  # Before any transform, since angles in degrees of longitude mislead.
    final = mesh.to_crs(arguments.to_crs) if arguments.to_crs else mesh
    files = outputs.mesh_files(arguments, source)
    tables = {str(path): final.write(path, **options) for path, options in files.items()}
    page = _write_page(report, arguments, source)
    if arguments.json:
        show(json.dumps({"file": source, **report.to_dict(), "written": tables}))
    elif not arguments.quiet:
        if len(arguments.files) > 1:
            show(f"==> {source} <==")
        show(
            str(report)
            if before is None
            else compare({"before": before.quality(), "after": report})
        )
        show(_numbers(tables) + (f"\nWrote {page}" if page else ""))
    return _judge(report, arguments, source)


def _numbers(tables: dict[str, dict[str, int]]) -> str:
    """The files written, and the number that each name has in them."""
    files: dict[tuple[tuple[str, int], ...], list[str]] = {}
    for path, table in tables.items():
        files.setdefault(tuple(table.items()), []).append(path)
    lines = [""]
    for numbers, paths in files.items():
        lines.append(f"Wrote {', '.join(paths)}" + (", with these numbers:" if numbers else ""))
        lines += [f"{number:6}  {name}" for name, number in numbers]
    return "\n".join(lines)


def _write_page(report: "Report", arguments: Namespace, source: str) -> Path | None:
    if not arguments.report:
        return None
    path = outputs.path_for(arguments.report, source)
    report.write_html(path, title=Path(source).name)
    return path


def _judge(report: "Report", arguments: Namespace, source: str) -> Status:
    limits = {name: getattr(arguments, name) for name in ("min_angle", "max_angle", "min_shape")}
    gated = any(limit is not None for limit in limits.values())
    failures = report.failures(**limits) if gated else []
    for failure in failures:
        say(f"failed: {source}: {failure}")
    return Status.FAILED_CHECK if failures else Status.DONE
