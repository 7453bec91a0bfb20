import json

import numpy as np
import pytest
import shapely
from graphs import quietly
from support import SHARED, shared

import cvtmesh as cm


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", sorted(SHARED.glob("domains/*.geojson")), ids=lambda p: p.stem)
def test_clean_outlines_come_through_unchanged(path):
    features = json.loads(path.read_text())["features"]
    regions = {f["properties"]["name"]: shapely.geometry.shape(f["geometry"]) for f in features}
    domain = cm.Domain(regions)
    given = np.unique(shapely.get_coordinates(list(regions.values())), axis=0)
    assert np.array_equal(domain.graph.vertices, given)
    assert all(domain.regions[name].equals(region) for name, region in regions.items())


@pytest.mark.parametrize(
    ("name", "area", "parts"),
    [
        ("ny8.gpkg", "area", 1),
        ("tyler_forks.shp", "area_square_degrees", 1),
        ("nybb.zip", "area", 76),
        ("eire.gpkg", "area", 2),
    ],
)
def test_gis_layers_are_mended_and_keep_no_hairs(name, area, parts):
    expected = json.loads(shared("files/expected.json").read_text())[name][area]
    features = shapely.from_wkb(pytest.importorskip("pyogrio.raw").read(shared(f"files/{name}"))[2])
    domain = quietly({str(i): feature for i, feature in enumerate(features)})
    assert domain.geometry.is_valid
    assert domain.geometry.area == pytest.approx(expected, rel=1e-5)
    assert shapely.get_num_geometries(domain.geometry) == parts
    rings = shapely.get_rings(shapely.get_parts([domain.geometry, *domain.regions.values()]))
    assert (shapely.area(shapely.polygons(rings)) / shapely.length(rings) ** 2).min() > 1e-4
