"""Reports as text. All of it but users' names is ASCII, which every terminal and log can take."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cvtmesh.errors import InputError
from cvtmesh.quality.defects import counted
from cvtmesh.quality.measures import MEASURES

if TYPE_CHECKING:
    from cvtmesh.quality.report import Report, Triangle

Summary = dict[str, Any]
Table = list[list[str]]

WIDTH = 100
LISTED = 4  # Regions and triangles, so that the text fits one screen.
COLUMNS = {"min": "min", "p1": "1%", "p50": "median", "p99": "99%", "max": "max", "mean": "mean"}
MINOR = "; harmless unless the solver gives every point an unknown"
VERDICTS = {
    "good": "fit to solve on",
    "fair": "usable, but some triangles could be better",
    "poor": "valid, but its worst triangles will cost accuracy or conditioning",
    "unfit": "mend its defects before solving",
}


def describe(report: "Report") -> str:
    summary = report.to_dict()
    lines = textwrap.wrap(f"{summary['verdict'].upper()}: {headline(summary)}", WIDTH)
    lines += [f"  {defect}{'' if defect.serious else MINOR}" for defect in report.defects]
    lines += [line for fact in facts(summary) for line in textwrap.wrap(fact, WIDTH)]
    lines += ["", *_aligned(measure_table(summary))]
    if len(summary["regions"]) > 1:
        lines += ["", *_aligned(region_table(summary, LISTED))]
    # Sharp corners must not crowd out the triangles that the user can do something about.
    forced = sum(entry["forced"] for entry in summary["worst"][:LISTED])
    if forced > LISTED // 2:
        worst = report.worst(LISTED // 2, forced=True) + report.worst(LISTED // 2, forced=False)
    else:
        worst = report.worst(LISTED)
    return "\n".join([*lines, "", *_aligned(_worst_table(worst), text_columns=(0, 3, 4))])


def compare(reports: Mapping[str, "Report"]) -> str:
    """Several meshes side by side, one column each."""
    if not isinstance(reports, Mapping) or not all(hasattr(x, "verdict") for x in reports.values()):
        raise InputError('compare takes a dict of reports, such as {"fine": mesh.quality()}')
    columns = [_comparison(report.to_dict()) for report in reports.values()]
    labels = columns[0] if columns else []
    header = ["", *(printable(name, limit=WIDTH) for name in reports)]
    return "\n".join(_aligned([header, *([key, *(c[key] for c in columns)] for key in labels)]))


def printable(name: object, limit: int = 32) -> str:
    """A user's name, with control characters spelled out and its middle cut if it is long."""
    text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(name))
    keep = (limit - 3) // 2
    return text if len(text) <= limit else f"{text[:keep]}...{text[-keep:]}"


def headline(summary: Summary) -> str:
    defects = sum(defect["count"] for defect in summary["defects"])
    found = counted(defects, "defect") if defects else "No defects"
    words = f"{VERDICTS[summary['verdict']]}. {found}; angles {angles(summary['angle'])} deg."
    worst = summary["worst"][0]
    excused = worst["forced"] and worst["min_angle"] < 30 and summary["verdict"] != "unfit"
    return words + " A sharp corner forces the worst." * excused


def facts(summary: Summary) -> list[str]:
    size = [counted(summary["triangles"], "triangle"), counted(summary["points"], "point")]
    size += [f"order {summary['order']}", f"area {summary['area']:.6g}"]
    size += ["clockwise"] * summary["clockwise"]
    if summary["crs"]:
        size.append(f"in {printable(summary['crs'], limit=60)}")
    links = [
        f"{summary['obtuse']:,} obtuse",
        f"{summary['forced']:,} forced by corners",
        counted(summary["non_delaunay_edges"], "non-Delaunay edge"),
    ]
    lines = [f"{', '.join(size)}.", f"{', '.join(links)}."]
    if valences := list(summary["valences"]):
        share = f"{summary['six_neighbour_share']:.1%} of interior points have six neighbours"
        lines.append(f"{share}; valences run from {valences[0]} to {valences[-1]}.")
    if lloyd := summary["convergence"]:
        outcome = "converged in" if lloyd["converged"] else "had not converged after"
        rounds, residual = counted(lloyd["rounds"], "round"), _figure(lloyd["residual"], ".2g")
        lines.append(f"Lloyd {outcome} {rounds}, with a residual of {residual}.")
    return lines


def measure_table(summary: Summary) -> Table:
    return [["measure", *COLUMNS.values()]] + [
        [measure.label, *(_figure(summary[name][key], f".{measure.decimals}f") for key in COLUMNS)]
        for name, measure in MEASURES.items()
        if summary[name]
    ]


def region_table(summary: Summary, limit: int, longest_name: int = 32) -> Table:
    """The regions that have the worst triangles."""
    filled = [(name, region) for name, region in summary["regions"].items() if region["triangles"]]
    filled.sort(key=lambda entry: entry[1]["shape"]["min"])
    title = "region" if len(filled) <= limit else f"worst {limit} of {len(filled):,} regions"
    return [[title, "triangles", "area", "min shape", "mean shape", "angles"]] + [
        [
            printable(name, longest_name),
            f"{region['triangles']:,}",
            f"{region['area']:.6g}",
            f"{region['shape']['min']:.3f}",
            f"{region['shape']['mean']:.3f}",
            angles(region["angle"]),
        ]
        for name, region in filled[:limit]
    ]


def angles(extremes: dict[str, float]) -> str:
    return f"{extremes['min']:.{1 if extremes['min'] >= 1 else 3}f} to {extremes['max']:.1f}"


def position(entry: "Triangle") -> str:
    """A triangle's centre, with just the digits that tell it from its neighbours."""
    centre = entry.centre
    reach = max(math.dist(centre, corner) for corner in entry.corners)
    if not 1e-7 < reach < 1e7:
        return "({:.9g}, {:.9g})".format(*centre)
    return "({1:z.{0}f}, {2:z.{0}f})".format(max(0, 2 - math.floor(math.log10(reach))), *centre)


def _worst_table(worst: Sequence["Triangle"]) -> Table:
    return [["worst", "shape", "angles", "at", "why"]] + [
        [
            f"#{entry.number}",
            f"{entry.shape:.3f}",
            angles({"min": entry.min_angle, "max": entry.max_angle}),
            position(entry),
            entry.cause,
        ]
        for entry in worst
    ]


def _comparison(summary: Summary) -> dict[str, str]:
    return {
        "verdict": summary["verdict"],
        "triangles": f"{summary['triangles']:,}",
        "points": f"{summary['points']:,}",
        "defects": f"{sum(defect['count'] for defect in summary['defects']):,}",
        "mean shape": _figure(summary["shape"]["mean"], ".4f"),
        "1% shape": _figure(summary["shape"]["p1"], ".3f"),
        "min shape": _figure(summary["shape"]["min"], ".3f"),
        "smallest angle": _figure(summary["angle"]["min"], ".1f"),
        "largest angle": _figure(summary["angle"]["max"], ".1f"),
        "max aspect ratio": _figure(summary["aspect_ratio"]["max"], ".3f"),
        "min scaled Jacobian": _figure(summary["scaled_jacobian"]["min"], ".3f"),
        "max neighbour size ratio": _figure(summary["neighbour_ratio"]["max"], ".3f"),
        "obtuse": f"{summary['obtuse']:,}",
        "forced by corners": f"{summary['forced']:,}",
        "non-Delaunay edges": f"{summary['non_delaunay_edges']:,}",
        "six neighbours": _figure(summary["six_neighbour_share"], ".1%", absent="-"),
    }


def _figure(value: float | None, form: str, absent: str = "inf") -> str:
    return absent if value is None else format(value, f"z{form}" if abs(value) < 1e5 else ".1e")


def _aligned(table: Table, text_columns: tuple[int, ...] = (0,)) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    forms = [f"{'<' if i in text_columns else '>'}{width}" for i, width in enumerate(widths)]
    return ["  ".join(map(format, row, forms)).rstrip() for row in table]
