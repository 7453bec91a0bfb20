"""Files from other people's projects, against figures that were worked out independently."""

import json

import pytest
import shapely
from drawings import census
from oracles import assert_valid
from support import SHARED, shared

import cvtmesh as cm

pytestmark = pytest.mark.filterwarnings("ignore::cvtmesh.CvtmeshWarning")

LISTED = SHARED / "files/expected.json"
EXPECTED = json.loads(LISTED.read_bytes()) if LISTED.exists() else {"expected.json": {}}
# The figures count sliver holes, which are filled. Two more in ny8.gpkg are places where a tract
# overlaps itself, which make_valid leaves empty; test_ny8_keeps_its_real_holes has the rest.
FILLED = {"tyler_forks.shp": 98, "ny8.gpkg": 4}


def read(name):
    for module in ("ezdxf", "svgelements", "pyogrio", "pyproj"):
        pytest.importorskip(module)
    crs = "EPSG:4326" if name == "lake_victoria.geojson" else None
    return cm.read_domain(shared(f"files/{name}"), crs=crs)


@pytest.mark.parametrize("name", EXPECTED)
def test_area_holes_and_parts(name):
    found, expected = census(read(name)), EXPECTED[name]
    holes = expected["holes"] - FILLED.get(name, 0)
    assert found == (pytest.approx(expected["area"], rel=1e-3), holes, expected["parts"])


@pytest.mark.parametrize("name", EXPECTED)
def test_meshes_by_default(name):
    domain = read(name)
    assert_valid(cm.generate(domain), domain)


def test_ny8_keeps_its_real_holes():
    domain = read("ny8.gpkg")
    wkb = pytest.importorskip("pyogrio.raw").read(shared("files/ny8.gpkg"))[2]
    union = shapely.union_all(shapely.make_valid(shapely.from_wkb(wkb), method="structure"))
    ours, theirs = (
        sorted(shapely.Polygon(ring).area for ring in whole.interiors)
        for whole in (domain.geometry, union)
    )
    assert ours == pytest.approx([area for area in theirs if area > 1e-6])
    assert len(domain.regions) == 281


def test_names():
    assert "Staten Island" in read("nybb.zip").regions
    assert len(read("eire.gpkg").regions) == 26
    assert "HOLES" in read("lm2_plate.dxf").graph.boundary_names
    rifting = {name: part.area for name, part in read("rifting.poly").regions.items()}
    assert rifting == pytest.approx({"region_0": 1.77e10, "region_1": 5.73e10})
    watershed = read("watershed_streams.geojson")
    length = sum(watershed.named(f"streamseg{number}").length for number in (1, 2, 3, 4))
    assert length == pytest.approx(336133.312, rel=1e-3)
