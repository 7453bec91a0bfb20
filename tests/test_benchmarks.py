"""The benchmark gives every mesher the same job, and measures the results truly."""

from importlib.util import find_spec

import numpy as np
import pytest
import shapely
from support import missing

import cvtmesh as cm
from benchmarks import cases, meshing
from benchmarks.meshers import MESHERS


@pytest.mark.parametrize("name", MESHERS)
@pytest.mark.parametrize("shape", [cases.reinforced, cases.notch])
def test_each_mesher_covers_the_domain_at_about_the_count(name, shape):
    if not find_spec(name):
        missing(f"{name} is not installed")
    case = shape(3000)
    try:
        mesh = MESHERS[name](case)
    except OSError as error:  # Gmsh's wheel loads system libraries.
        missing(str(error))
    report = cm.Mesh(mesh.points, mesh.triangles).quality()
    assert (report.defects, report.clockwise) == ([], False)
    assert report.area.sum() == pytest.approx(shapely.area(list(case.regions.values())).sum())
    assert len(mesh.triangles) == pytest.approx(3000, rel=0.35)
    shapes, angles = meshing.shapes_and_angles(mesh)
    assert np.allclose(shapes, report.shape)
    assert np.allclose(angles.min(axis=1), report.min_angle)


def test_the_tables_have_a_row_for_each_job_and_a_column_for_each_stage(capsys, monkeypatch):
    monkeypatch.setattr(meshing, "REPEAT_SECONDS", 0)
    results = {
        ("square", "cvtmesh"): meshing.measure("square", "cvtmesh"),
        ("square", "gmsh"): None,
    }
    meshing.print_comparison(results)
    meshing.print_stages(results)
    tables = capsys.readouterr().out
    assert "| square | gmsh | failed or timed out |" in tables
    assert "| geometry | sizing | sampling | relaxing | polishing | finishing |" in tables
