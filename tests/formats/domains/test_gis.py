import shutil
import warnings
import zipfile

import pytest
from drawings import areas, read, read_quietly, write_layer
from shapely import LineString, Point, box

import cvtmesh as cm
from cvtmesh.formats.domains import gis

PARCELS = [box(0, 0, 500, 500), box(500, 0, 600, 500)]
EXPECTED = {"Åker": 250_000, "wood": 50_000}


@pytest.fixture
def shapefile(tmp_path):
    return write_layer(tmp_path / "parcels.shp", PARCELS, NAME=["Åker", "wood"], code=[3.0, 3.0])


def test_shapefile(shapefile):
    domain = read_quietly(shapefile)
    assert (areas(domain), domain.crs) == (EXPECTED, "EPSG:32633")
    assert areas(read_quietly(shapefile, name_field="CODE")) == {"3": 300_000}


def test_a_zip_with_folders_capitals_and_macos_litter(shapefile, tmp_path):
    with zipfile.ZipFile(tmp_path / "site.zip", "w") as archive:
        for part in tmp_path.glob("parcels.*"):
            archive.write(part, f"../export/parcels{part.suffix.upper()}")
            archive.writestr(f"__MACOSX/export/._{part.name}", "litter")
    assert areas(read_quietly(tmp_path / "site.zip")) == EXPECTED


@pytest.mark.parametrize("folder", ["new!", "a #1?", "地图 (2)"])
def test_any_folder_name(shapefile, tmp_path, folder):
    try:
        (tmp_path / folder).mkdir()
    except OSError:
        pytest.skip("this system forbids the name")
    for part in tmp_path.glob("parcels.*"):
        shutil.copy(part, tmp_path / folder)
    assert areas(read_quietly(tmp_path / folder / shapefile.name)) == EXPECTED


def test_layers(tmp_path):
    path = write_layer(tmp_path / "site.gpkg", PARCELS, layer="parcels", use=["Åker", "wood"])
    write_layer(path, [LineString([(9, 9), (99, 9)])], layer="drains")
    write_layer(path, [Point(50, 50), Point(60, 60)], layer="wells")
    domain = read_quietly(path, name_field="use")
    assert areas(domain) == EXPECTED
    assert (domain.named("drains").length, len(domain.named("wells").geoms)) == (90, 2)

    write_layer(path, [box(0, 0, 900, 900)], layer="county")
    with pytest.raises(cm.InputError, match=r"'parcels'.*'county'.*--layer"):
        cm.read_domain(path)
    assert areas(read_quietly(path, layer="County")) == {"domain": 810_000}
    assert areas(read_quietly(path, layer=["county", "wells"])) == {"county": 810_000}
    with pytest.raises(cm.InputError, match="no layer 'roads'"):
        cm.read_domain(path, layer="roads")
    write_layer(path, [Point(5, 5)], layer="masts", crs="EPSG:4326")
    with pytest.raises(cm.InputError, match="differ in CRS"):
        cm.read_domain(path, layer=["county", "masts"])


def test_degrees_become_metres(tmp_path):
    path = write_layer(tmp_path / "a.shp", [box(0, 0, 0.01, 0.01)], crs="EPSG:4326")
    assert areas(read_quietly(path)) == {"domain": 1113.195 * 1105.743}
    assert areas(read_quietly(path, crs="planar")) == {"domain": 1e-4}


def test_a_shapefile_that_is_not_whole(shapefile):
    whole = shapefile.read_bytes()
    with pytest.raises(cm.InputError, match="cut short"):
        read(shapefile, whole[:-40])
    shapefile.with_suffix(".shx").unlink()
    with pytest.raises(cm.InputError, match=r"parcels\.shx must be beside"):
        read(shapefile, whole)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_a_file_cannot_point_to_another(shapefile, name):
    link = f"<OGRVRTLayer name='parcels'><SrcDataSource>{shapefile}</SrcDataSource></OGRVRTLayer>"
    with pytest.raises(cm.InputError, match="is not a"):
        read(shapefile.with_name(name), f"<OGRVRTDataSource>{link}</OGRVRTDataSource>")


def test_reading_silences_no_other_warning(shapefile, monkeypatch):
    """The filters are shared, so what the reader ignores, other threads lose as well."""
    read_layer = gis._read_layer

    def read_while_another_thread_warns(*arguments):
        warnings.warn("from elsewhere", stacklevel=1)
        return read_layer(*arguments)

    monkeypatch.setattr(gis, "_read_layer", read_while_another_thread_warns)
    with pytest.warns(UserWarning, match="from elsewhere"):
        cm.read_domain(shapefile)
