"""The report as one HTML file. Its words and charts are written here; viewer/ draws the mesh."""

import json
import os
import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from cvtmesh.files import replacing
from cvtmesh.quality import charts, text
from cvtmesh.quality.defects import KINDS, counted
from cvtmesh.quality.drawing import STROKES, cycled
from cvtmesh.quality.measures import MEASURES
from cvtmesh.quality.payload import payload
from cvtmesh.quality.report import Report, Triangle
from cvtmesh.quality.text import Summary, Table, printable

LISTED = 30  # Triangles, and defects of each kind.
MOST_REGIONS = 200
LONGEST_NAME = 120
SCRIPTS = "data.js", "paint.js", "viewer.js"


def write_page(report: Report, path: str | os.PathLike[str], title: str) -> None:
    summary, viewer = report.to_dict(), files(__package__) / "viewer"
    choices = {name: MEASURES[name].label for name in report.measures}
    choices |= {"region": "region"} if summary["regions"] else {}
    page = Template((viewer / "page.html").read_text("utf-8")).substitute(
        title=_name(title),
        verdict=summary["verdict"],
        headline=_prose(text.headline(summary)),
        facts=" ".join(map(_prose, text.facts(summary))),
        tiles=_tiles(summary),
        choices="".join(
            f'<option value="{key}">{label}</option>' for key, label in choices.items()
        ),
        lists=_defects(report) + _worst(report) + _boundaries(report),
        histograms="".join(charts.histogram(*measure) for measure in report.measures.items()),
        sections=_sections(report, summary),
        style=(viewer / "page.css").read_text("utf-8"),
        script="\n".join((viewer / name).read_text("utf-8") for name in SCRIPTS),
        # With no "<" in it, no name can end the element that holds it.
        payload=json.dumps(payload(report), allow_nan=False).replace("<", "\\u003c"),
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")


def _tiles(summary: Summary) -> str:
    tiles = {
        "triangles": f"{summary['triangles']:,}",
        "mean shape": f"{summary['shape']['mean']:.3f}",
        "worst shape": f"{summary['shape']['min']:.3f}",
        "smallest angle": f"{summary['angle']['min']:.1f}°",
        "largest angle": f"{summary['angle']['max']:.1f}°",
        "defects": f"{sum(defect['count'] for defect in summary['defects']):,}",
    }
    return "".join(f"<div><dt>{label}</dt><dd>{value}</dd></div>" for label, value in tiles.items())


def _defects(report: Report) -> str:
    panels = []
    for defect in report.defects:
        buttons = []
        for number, (x, y) in enumerate(defect.locations[:LISTED].tolist()):
            index = defect.indices[number] if defect.indices.size else []
            target = f'data-x="{x!r}" data-y="{y!r}"'
            if defect.kind.endswith("triangles"):
                target = f'data-triangle="{index}"'
            label = "–".join(f"#{i}" for i in np.ravel(index))
            buttons.append(f"<button {target}><b>{label}</b><em>({x:.8g}, {y:.8g})</em></button>")
        panels.append(_panel("defects", counted(defect.count, KINDS[defect.kind]), buttons))
    return "".join(panels)


def _worst(report: Report) -> str:
    free, forced = (report.worst(LISTED, forced=forced) for forced in (False, True))
    return _panel("worst", "Worst triangles", map(_triangle, free)) + _panel(
        "forced", "Forced by sharp corners", map(_triangle, forced)
    )


def _triangle(entry: Triangle) -> str:
    angles = text.angles({"min": entry.min_angle, "max": entry.max_angle})
    return (
        f'<button data-triangle="{entry.number}"><b>{entry.shape:.3f}</b>'
        f"<span>{_prose(entry.cause.rpartition(': ')[2])}</span>"
        f"<small>#{entry.number}</small><small>{angles}° at {text.position(entry)}</small></button>"
    )


def _boundaries(report: Report) -> str:
    boundaries = report.mesh.boundaries
    colours = cycled(STROKES, len(boundaries))
    buttons = (
        f'<button data-line="{number}"><i style="background:{colours[number]}"></i>'
        f"<span><bdi>{_name(name)}</bdi></span><em>{counted(len(edges), 'edge')}</em></button>"
        for number, (name, edges) in enumerate(boundaries.items())
    )
    return _panel("boundaries", "Boundaries", buttons)


def _panel(kind: str, title: str, buttons: Iterable[str]) -> str:
    body = "".join(buttons)
    return body and f'<section class="{kind}"><h3>{title}</h3><div>{body}</div></section>'


def _sections(report: Report, summary: Summary) -> str:
    sections = {"Percentiles": _table(text.measure_table(summary))}
    if len(summary["regions"]) > 1:
        sections["Regions"] = _table(text.region_table(summary, MOST_REGIONS, LONGEST_NAME))
    if valences := summary["valences"]:
        counts = [f"{count:,}" for count in valences.values()]
        sections["Valences"] = _table([["neighbours", *valences], ["interior points", *counts]])
    if lloyd := report.mesh.convergence:
        energy = charts.curve("Energy by round", np.asarray(lloyd.energies), log=False)
        residual = charts.curve("Residual by round", np.asarray(lloyd.residuals), log=True)
        if energy or residual:
            sections["Lloyd's iteration"] = f'<div class="charts">{energy}{residual}</div>'
    return "".join(
        f'<section class="card"><h2>{title}</h2>{body}</section>'
        for title, body in sections.items()
    )


def _table(rows: Table) -> str:
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    )
    return f'<div class="table"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'


def _name(name: str) -> str:
    return escape(printable(name, LONGEST_NAME))


def _prose(plain: str) -> str:
    """One of the text report's sentences, with the sign that ASCII lacks."""
    return escape(re.sub(r"(?<=\d) deg\b", "°", plain))
