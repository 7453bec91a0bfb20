import json
import pickle
import sys

import pytest
import shapely
from drawings import about, areas, census, geojson, read
from shapely import LineString, Point, box

import cvtmesh as cm

LEFT, RIGHT, APART = box(0, 0, 500, 500), box(500, 0, 1000, 500), box(2000, 0, 2100, 100)
RIVER, WELL = LineString([(100, 100), (400, 100)]), Point(200, 300)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "site.geojson"


def test_polygons_lines_and_points_are_named(path):
    names = ({"name": name} for name in ("clay", "sand", "river", "well"))
    domain = read(path, geojson(*zip((LEFT, RIGHT, RIVER, WELL), names, strict=True), (None, {})))
    assert areas(domain) == {"clay": 250_000, "sand": 250_000}
    assert domain.named("river").equals(RIVER)
    assert domain.named("well").equals(WELL)


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ([{"name": "a"}, {"name": "a "}, {"name": "b"}], {"a": 500_000, "b": 10_000}),
        ([{"NAME": 7}, {"NAME": 7.0}, {"NAME": 0}], {"7": 500_000, "0": 10_000}),
        ([{"name": "é"}, {"Name": "e\u0301"}, {"name": ""}], {"é": 500_000, "region_3": 10_000}),
        ([None, None, None], {"region_1": 250_000, "region_2": 250_000, "region_3": 10_000}),
        ([{"BoroName": n} for n in "abc"], {"a": 250_000, "b": 250_000, "c": 10_000}),
        (
            [{"town_name": n} for n in "aab"],
            {"region_1": 250_000, "region_2": 250_000, "region_3": 10_000},
        ),
        (
            [{"name": "region_2"}, None, {"name": "boundary"}],
            {"region_2": 250_000, "region_2_region": 250_000, "boundary_region": 10_000},
        ),
    ],
)
def test_regions_by_name(path, properties, expected):
    assert (
        areas(read(path, geojson(*zip((LEFT, RIGHT, APART), properties, strict=True)))) == expected
    )


def test_a_name_shared_between_kinds_stays_with_the_region(path):
    domain = read(path, geojson(*((shape, {"name": "Avon"}) for shape in (WELL, RIVER, LEFT))))
    assert [domain.named(name).geom_type for name in ("Avon", "Avon_line", "Avon_point")] == [
        "Polygon",
        "LineString",
        "Point",
    ]


def test_lines_and_points_of_one_name_are_one(path):
    shapes = (RIVER, LineString([(50, 50), (50, 150)]), WELL, Point(9, 9))
    named = zip(shapes, ({"name": name} for name in "rrww"), strict=True)
    domain = read(path, geojson(LEFT, *named))
    assert (domain.named("r").length, len(domain.named("w").geoms)) == (400, 2)


def test_name_field(path):
    text = geojson((LEFT, {"name": "a", "Soil": "clay"}), (RIGHT, {"name": "b", "Soil": "clay"}))
    assert areas(read(path, text, name_field="soil")) == {"clay": 500_000}
    with pytest.raises(cm.InputError, match="no field 'rock'; the file has 'name', 'Soil'"):
        read(path, text, name_field="rock")


def test_a_bare_geometry_or_feature_with_heights(path):
    shape = shapely.force_3d(LEFT, 5).__geo_interface__
    for document in (shape, {"type": "Feature", "geometry": shape}):
        assert areas(read(path, "\ufeff" + json.dumps(document))) == {"domain": 250_000}


def test_small_coordinates_with_no_crs_are_ambiguous(path):
    with pytest.raises(cm.InputError, match=r"site\.geojson: .*--crs EPSG:4326.*crs=.*planar"):
        read(path, geojson(box(0, 0, 2, 1)))
    domain = read(path, geojson(box(0, 0, 2, 1)), crs="planar")
    assert (domain.geometry.area, domain.crs) == (2, None)


def test_projected_coordinates_need_no_extra(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyproj", None)
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32616"}}
    domain = read(path, geojson(LEFT, crs=crs))
    assert (domain.geometry.area, domain.crs) == (250_000, "EPSG:32616")
    with pytest.raises(cm.CvtmeshError, match=r"pip install 'cvtmesh\[gis\]'"):
        read(path, geojson(box(0, 0, 2, 1)), crs="EPSG:4326")


def test_a_geometry_error_keeps_its_place(tmp_path):
    with pytest.raises(cm.GeometryError, match=r"tie\.wkt: ") as caught:
        read(tmp_path / "tie.wkt", "POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))")
    assert pickle.loads(pickle.dumps(caught.value)).location == (1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("polygon((0 0,4 0,4 2,\r\n0 2,0 0),\r\n(1 .5,2 .5,2 1.5,1 1.5,1 .5))", about(7, 1)),
        ('# exported\n"POLYGON Z ((0 0 1, 2 0 1, 0 2 1, 0 0 1))";\n', about(2)),
        (f"{LEFT.wkt}\nPOLYGON EMPTY\n{APART.wkt}\n{RIVER.wkt}", about(260_000, parts=2)),
        (shapely.GeometryCollection([LEFT, RIGHT, WELL]).wkt, about(500_000)),
        (f"SRID=32633;{LEFT.wkt}", about(250_000)),
    ],
)
def test_wkt(tmp_path, text, expected):
    assert census(read(tmp_path / "a.WKT", text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.wkt", RIVER.wkt, {}, "no polygon to mesh; the file has only lines"),
        ("a.wkt", f"{LEFT.wkt}\n\nPOLYGON ((0 0, 1", {}, "line 3"),
        ("a.wkt", "GEOMETRYCOLLECTION(" * 10**5, {}, "nest more than"),
        ("a.wkt", "", {}, "empty"),
        ("a.wkt", LEFT.wkt, {"layer": "x"}, "no layers"),
        ("a.wkt", LEFT.wkt, {"name_field": "x"}, "no fields"),
        ("a.step", "x", {}, r"\.geojson.*\.dxf"),
        ("a.json", '{"type": "Topology"}', {}, "'Topology'"),
        ("a.json", "[" * 10**5, {}, "as JSON"),
        ("a.json", geojson(LEFT).replace("500.0", "NaN", 1), {}, "feature 1 has a null, NaN"),
    ],
    ids=range(10),
)
def test_refusals(tmp_path, name, text, options, message):
    with pytest.raises(cm.InputError, match=message):
        read(tmp_path / name, text, **options)


def test_only_files_are_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent.wkt", (tmp_path / "a.wkt").as_uri(), None):
        with pytest.raises(cm.InputError, match="file"):
            cm.read_domain(path)
