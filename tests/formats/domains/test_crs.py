from dataclasses import replace

import numpy as np
import pytest
import shapely
from drawings import POLY, census, geojson, read
from oracles import areas_of, rim_of
from shapely import MultiPolygon, Polygon, box

import cvtmesh as cm

pyproj = pytest.importorskip("pyproj")


def zone(south, north, degrees):
    """The area of the WGS 84 ellipsoid between two parallels, over some degrees of longitude."""
    geod = pyproj.Geod(ellps="WGS84")
    e, sines = np.sqrt(geod.es), np.sin(np.radians([south, north]))
    integral = sines / (1 - (e * sines) ** 2) + np.arctanh(e * sines) / e
    return np.radians(degrees) * geod.b**2 / 2 * np.diff(integral)[0]


def parallel(latitude, longitudes):
    return [(longitude, latitude) for longitude in longitudes]


def lonlat(tmp_path, *shapes, crs="EPSG:4326"):
    return read(tmp_path / "a.geojson", geojson(*shapes), crs=crs)


@pytest.mark.parametrize(
    ("shape", "area", "holes"),
    [
        (box(10, 50, 10.01, 50.01), zone(50, 50.01, 0.01), 0),
        (box(-20, -30, 50, 35), zone(-30, 35, 70), 0),
        (box(179, -17, -179, -16), zone(-17, -16, 2), 0),
        (box(179, -17, 181, -16), zone(-17, -16, 2), 0),
        (box(-1, 50, 1, 51), zone(50, 51, 2), 0),
        (box(359, 50, 1, 51), zone(50, 51, 2), 0),
        (
            MultiPolygon([box(177, 60, 180, 64), box(-180, 61.3, -178, 63.1)]),
            zone(60, 64, 3) + zone(61.3, 63.1, 2),
            0,
        ),
        (box(-180, 80, 180, 90), zone(80, 90, 360), 0),
        (box(-180, -70, 180, -60), zone(-70, -60, 360), 1),
        (box(0, 85, 40, 90), zone(85, 90, 40), 0),
        (Polygon(parallel(-75, range(-170, 180, 20))), zone(-90, -75, 360), 0),
        (Polygon(parallel(75, range(-180, 181, 20))), zone(75, 90, 360), 0),
        (
            Polygon(parallel(-60, range(-170, 180, 20)), [parallel(-70, range(-175, 180, 30))]),
            zone(-70, -60, 360),
            1,
        ),
    ],
    ids=range(13),
)
def test_areas_are_those_on_the_globe(tmp_path, shape, area, holes):
    assert census(lonlat(tmp_path, shape)) == (pytest.approx(area, rel=3e-4), holes, 1)


def test_neighbours_along_a_parallel_leave_no_gap(tmp_path):
    domain = lonlat(tmp_path, box(0, 60, 9, 62), box(0.4, 62, 3.3, 63), box(3.3, 62, 7.7, 64))
    assert census(domain)[1:] == (0, 1)


@pytest.mark.parametrize(
    "crs", ["EPSG:4326", 4269, "OGC:CRS84", "EPSG:4230", "EPSG:4807", "EPSG:4979"]
)
def test_the_crs_leads_back_to_the_file(tmp_path, crs):
    corners = box(2, 50, 2.1, 50.1)
    domain = lonlat(tmp_path, corners, crs=crs)
    assert pyproj.CRS(domain.crs).axis_info[0].unit_name == "metre"
    back = pyproj.Transformer.from_crs(domain.crs, crs, always_xy=True).transform
    returned = shapely.transform(domain.geometry, back, interleaved=False)
    assert returned.hausdorff_distance(corners) < 1e-7


@pytest.mark.parametrize(
    ("shape", "crs", "message"),
    [
        (box(30, 120, 31, 121), "EPSG:4326", "not a longitude and latitude, in that order"),
        (box(5e5, 4e6, 6e5, 5e6), "EPSG:4326", "not a longitude and latitude"),
        (box(-180, -80, 180, 80), "EPSG:4326", "more than a hemisphere"),
        (box(0, 0, 1e3, 1e3), "EPSG:99999", "the CRS 'EPSG:99999'"),
        (box(0, 0, 1, 1), "EPSG:4978", "not a CRS of map coordinates"),
    ],
)
def test_refusals(tmp_path, shape, crs, message):
    with pytest.raises(cm.InputError, match=message):
        lonlat(tmp_path, shape, crs=crs)


def square(crs, corner, side):
    """Two triangles of order 2."""
    points = np.array([(0, 0), (2, 0), (2, 2), (0, 2), (1, 0), (2, 1), (1, 1), (1, 2), (0, 1)])
    triangles = np.array([[0, 1, 2, 4, 5, 6], [0, 2, 3, 6, 7, 8]])
    base = {"base": np.array([[0, 1, 4]])}
    return cm.Mesh(points * side / 2 + corner, triangles, boundaries=base, crs=crs)


def test_a_mesh_across_the_antimeridian_goes_back_whole(tmp_path):
    domain = lonlat(tmp_path, box(179.5, -17, -179.5, -16))
    mesh = cm.generate(domain, size=20_000).to_crs("EPSG:4326")
    assert shapely.multipoints(mesh.points).bounds == pytest.approx(
        (179.5, -17, 180.5, -16), abs=2e-3
    )
    assert (areas_of(mesh) > 0).all()
    assert (mesh.crs, mesh.domain, mesh.sizes) == ("EPSG:4326", None, None)


def test_a_mirrored_crs_keeps_triangles_anticlockwise():
    mesh = square("EPSG:32633", (5e5, 5e6), 100.0).to_crs(
        "+proj=utm +zone=33 +datum=WGS84 +axis=wnu"
    )
    assert mesh.points[0] == pytest.approx((-5e5, 5e6))
    assert areas_of(mesh) == pytest.approx([5000, 5000])
    corners = mesh.points[mesh.triangles[:, :3]]
    assert mesh.points[mesh.triangles[:, 3:]] == pytest.approx(
        (corners + np.roll(corners, -1, 1)) / 2
    )
    assert mesh.boundaries["base"].tolist() == [[1, 0, 4]]
    assert [1, 0] in rim_of(mesh).tolist()


def test_a_mesh_over_a_pole_folds_in_longitude_and_says_so(tmp_path):
    mesh = cm.generate(lonlat(tmp_path, box(-180, 80, 180, 90)), size=200_000)
    with pytest.warns(cm.CvtmeshWarning, match="cross a pole"):
        assert mesh.to_crs(4326).points[:, 1].min() == pytest.approx(80, abs=1e-3)


def test_transforms_that_cannot_be_made():
    mesh = square("EPSG:32633", (5e5, 5e6), 100.0)
    with pytest.raises(cm.InputError, match="no CRS"):
        replace(mesh, crs=None).to_crs(4326)
    with pytest.raises(cm.GeometryError, match="does not reach"):
        mesh.to_crs("+proj=ortho +lat_0=-45 +lon_0=-165 +datum=WGS84")


def test_a_bow_tie_in_degrees_is_refused_at_its_crossing(tmp_path):
    with pytest.raises(cm.GeometryError, match="crosses") as caught:
        lonlat(tmp_path, Polygon([(10, 50), (14, 54), (14, 50), (10, 54)]))
    assert caught.value.location == pytest.approx((12, 52), abs=0.01)
    assert "longitude" in str(caught.value)


def test_area_limits_in_degrees_become_sizes_in_metres(tmp_path):
    planar, mapped = (read(tmp_path / "a.poly", POLY, crs=crs) for crs in ("planar", 4326))
    assert mapped.sizes["region_1"] == pytest.approx(111_000 * planar.sizes["region_1"], rel=0.01)
    assert mapped.graph.boundary_names == planar.graph.boundary_names
