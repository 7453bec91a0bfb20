"""A report boiled down to plain data, from which every other form of it is made."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cvtmesh.arrays import Floats, Ints

if TYPE_CHECKING:
    from cvtmesh.quality.report import Report

PERCENTILES = 1, 5, 25, 50, 75, 95, 99


def summarise(report: "Report") -> dict[str, Any]:
    mesh, topology = report.mesh, report.topology
    spreads = {name: _spread(values) for name, values in report.measures.items()}
    valences = np.bincount(report.valences[topology.interior], minlength=7)
    x, y = np.asarray(mesh.points, float).T
    convergence = mesh.convergence and {
        "converged": bool(mesh.convergence.converged),
        "rounds": int(mesh.convergence.rounds),
        "residual": _number(mesh.convergence.residual),
    }
    return {
        "schema": 1,
        "verdict": report.verdict,
        "triangles": len(report.shape),
        "points": len(mesh.points),
        "order": mesh.order,
        "clockwise": report.clockwise,
        "crs": None if mesh.crs is None else str(mesh.crs),
        "bounds": [float(bound) for bound in (x.min(), y.min(), x.max(), y.max())],
        "area": float(np.abs(report.area).sum()),
        "angle": {"min": spreads["min_angle"]["min"], "max": spreads["max_angle"]["max"]},
        "size_ratio": None,
        **spreads,
        "obtuse": int(np.count_nonzero(report.max_angle > 90 + 1e-6)),
        "forced": int(np.count_nonzero(report.forced)),
        "non_delaunay_edges": len(report.non_delaunay_edges),
        "valences": {str(valence): int(count) for valence, count in enumerate(valences) if count},
        "six_neighbour_share": float(valences[6] / valences.sum()) if valences.any() else None,
        "convergence": convergence,
        "regions": {name: _region(report, members) for name, members in mesh.regions.items()},
        "boundaries": {name: {"edges": len(edges)} for name, edges in mesh.boundaries.items()},
        "defects": [defect.to_dict() for defect in report.defects],
        "worst": [{**entry._asdict(), "centre": list(entry.centre)} for entry in report.worst()],
    }


def _spread(values: Floats) -> dict[str, float | None]:
    """Percentiles are by nearest rank, so each is the value of a real triangle."""
    ranked = np.sort(values)
    ranks = {f"p{percent}": -(-percent * len(ranked) // 100) - 1 for percent in PERCENTILES}
    figures = {name: ranked[rank] for name, rank in {"min": 0, **ranks, "max": -1}.items()}
    return {name: _number(value) for name, value in {**figures, "mean": ranked.mean()}.items()}


def _region(report: "Report", members: Ints) -> dict[str, Any]:
    if not len(members):
        return {"triangles": 0, "area": 0.0, "shape": None, "angle": None}
    shape = report.shape[members]
    smallest, largest = report.min_angle[members].min(), report.max_angle[members].max()
    return {
        "triangles": len(shape),
        "area": float(np.abs(report.area[members]).sum()),
        "shape": {"min": float(shape.min()), "mean": float(shape.mean())},
        "angle": {"min": float(smallest), "max": float(largest)},
    }


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
