"""Slips in a call get an `InputError` that says what to give."""

import json
from dataclasses import replace

import pytest
from plates import plate

import cvtmesh as cm
from cvtmesh.quality import compare, plots

SQUARE = cm.Rectangle((0, 0), (1, 1))
HUGE = 10**400
SLIPS = [
    ("by='skew'", lambda: plate().plot("skew")),
    ("path of a file", lambda: plots.save(plate(), None)),
    ("path of a file", lambda: cm.ImageDensity.read([[0, 1]])),
    ("dict of reports", lambda: compare([plate().quality()])),
    ("dict of reports", lambda: compare({"a": plate()})),
    ("count must be", lambda: plate().quality().worst(2.5)),
    ("min_angle must be", lambda: plate().quality().failures(min_angle="30")),
    ("crs must name", lambda: cm.Domain(SQUARE, crs=["EPSG", 4326])),
    ("finite number", lambda: cm.generate(SQUARE, HUGE)),
    ("progress must be", lambda: cm.generate(SQUARE, progress=True)),
    ("order must be", lambda: cm.generate(SQUARE, order=True)),
    ("regions must be", lambda: replace(plate(), regions=None)),
    ("not a str", lambda: cm.adapt("plate.msh", [1])),
    ("not a str", lambda: cm.SizeMap.on_mesh("plate.msh", [1])),
    ("refer to points", lambda: cm.adapt(replace(plate(), triangles=[[0, 1, 10**8]]), [1])),
    ("periodic pair", lambda: replace(plate(), periodic={("a", "b"): [[0, 10**8]]}).to_meshio()),
    ("points", lambda: cm.Circle((HUGE, 0), 1)),
    ("radius", lambda: cm.Circle((0, 0), HUGE)),
    ("within", lambda: cm.Circle((0, 0), 1e170)),
    ("real numbers", lambda: cm.Interval(0, HUGE)),
    (r"starts at \(0.5, 0.5\)$", lambda: cm.Domain(SQUARE, lines={"a": [(0.5, 0.5)] * 2})),
]


@pytest.mark.parametrize(("message", "call"), SLIPS)
def test_a_slip_is_explained(message, call):
    with pytest.raises(cm.InputError, match=message):
        call()


def test_any_form_of_crs_reaches_a_file_by_its_name(tmp_path):
    for crs in ("EPSG:32632", 32632, pytest.importorskip("pyproj").CRS(32632)):
        cm.voronoi(cm.Domain(SQUARE, crs=crs), 3).write(tmp_path / "cells.geojson")
        written = json.loads((tmp_path / "cells.geojson").read_text(encoding="utf-8"))
        assert written["crs"]["properties"]["name"] == "EPSG:32632"
