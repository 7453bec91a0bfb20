import numpy as np
import pytest
import shapely
from drawings import about, areas, census, read, rows, surfaces

import cvtmesh as cm

POINTS = [(1000.5, 20.25), (1400.5, 20.25), (1400.5, 320.75), (1200.25, 420.5), (1000.5, 320.75)]
CLEAN = rows(POINTS, ",")
OUTER, INNER = [(0, 0), (8, 0), (8, 8), (0, 8)], [(2, 2), (6, 2), (6, 6), (2, 6)]


def table(form):
    return "".join(form.format(x=x, y=y, n=n) + "\n" for n, (x, y) in enumerate(POINTS, 1))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "outline.csv"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffX,Y\r\n" + CLEAN.replace("\n", "\r\n"),
        "Site survey\nExported,2024\n\nx (m),y (m),\n" + table("{x},{y},") + ",,\n",
        "sep=;\n" + table("{x};{y}").replace(".", ","),
        table("{x}\t{y}\t0.0"),
        table("  {x:e}   {y:e}").replace("e", "D"),
        table("{x} {y}").replace(".", ","),
        table('"{x:,}","{y:,}"'),
        table("{x:_};{y:_}").replace(".", ",").replace("_", "\u00a0"),
        "Point,Northing,Easting\n-,m,m\n" + table("P{n},{y},{x}"),
        "# y x\n" + table("{y} {x}  # a corner"),
        "# x and y in mm\n" + table("{x} {y} 0"),
        "Y [mm] X [mm]\n" + table("{y} {x}"),
        "5\n" + CLEAN,
        "Section 12\n" + table("{x} {y}"),
        table("{n},{x},{y}"),
        table("P{n},{x},{y},3.5"),
        "u,v\n" + CLEAN.replace("\n", "\n\n", 1),
        "x,y,note\n" + table('{x},{y},"two\nlines"'),
        "id,x,y\n" + table("{n},{x},{y}") + "Total,6002.25,1102.5\n",
        "x,y,lon,lat\n" + table("{x},{y},1,{n}"),
        "```csv\n" + CLEAN + CLEAN.split()[0] + "\n```",
    ],
    ids=range(21),
)
def test_a_table_as_people_save_it(path, text):
    assert read(path, text).geometry.equals(shapely.Polygon(POINTS))


@pytest.mark.parametrize(
    "text",
    [
        rows(OUTER + OUTER[:1] + INNER + INNER[:1]),
        rows(OUTER) + "\n" + rows(INNER),
        "x y ring\n" + rows(INNER).replace("\n", " 1\n") + rows(OUTER).replace("\n", " 2\n"),
    ],
    ids=["closed", "parted", "numbered"],
)
def test_a_ring_within_a_ring_is_a_hole(path, text):
    assert census(read(path, text)) == about(48, holes=1)


def test_a_column_names_regions(path):
    body = rows(OUTER).replace("\n", " rock\n") + rows(INNER).replace("\n", " ore\n")
    assert areas(read(path, "x y name\n" + body)) == {"rock": 48, "ore": 16}
    assert areas(read(path, "x y unit\n" + body, name_field="unit")) == {"rock": 48, "ore": 16}


def test_titles_declare_longitude_and_latitude(path):
    pytest.importorskip("pyproj")
    domain = read(path, "Latitude,Longitude\n0,120\n0,120.02\n0.01,120.02\n0.01,120\n")
    assert np.ptp(domain.graph.vertices, axis=0) == pytest.approx((2226.39, 1105.74), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1000.5", "#N/A", 1), "line 1: '#N/A' is not a number"),
        (CLEAN.replace("1000.5", "abc", 1), "line 1: 'abc' is not a number"),
        (CLEAN.replace("1000.5", "", 1), "line 1: a coordinate is missing"),
        (CLEAN.replace("1200.25", "nan"), "line 4: 'nan' is not a finite"),
        (CLEAN + "1400.5\n", "line 6: a coordinate is missing"),
        (CLEAN.replace(".", ","), "line 1 has 4 numbers"),
        ("x,y\n" + CLEAN.replace(".", ","), "line 2 has 4 numbers"),
        ("1,234;0\n2,468;0\n0;1,000\n", "decimals or thousands"),
        ("0,0\n1,1\n", "at least three"),
    ],
    ids=range(9),
)
def test_refusals(path, text, message):
    with pytest.raises(cm.InputError, match=message):
        read(path, text)


UPPER, LOWER = surfaces()
RING = np.r_[UPPER[::-1], LOWER[1:]]
SELIG = "NACA 63 412\n" + rows(RING)
LEDNICER = f"NACA 0012\n 12.  12.\n\n{rows(UPPER)}\n{rows(LOWER)}"


@pytest.mark.parametrize(
    "text",
    [
        SELIG,
        LEDNICER,
        rows(RING),
        "2032\n" + rows(RING),
        "2412 modified\n" + rows(RING, "\t") + "\nFrom a report of 1933\n",
        "Upper\n" + rows(UPPER) + rows(LOWER),
        "MSES\n-2 3 -2.5 3.5\n" + rows(RING),
        "Wing\nx/c y/c\n" + rows(RING).replace("1.0 0.0", "1.0 (0.0)"),
    ],
    ids=range(8),
)
def test_airfoil_layouts(tmp_path, text):
    assert read(tmp_path / "foil.dat", text).geometry.equals(shapely.Polygon(RING))


def test_a_wing_of_two_elements(tmp_path):
    text = f"{SELIG}999.0 999.0\n{rows(RING / 2 + (1.1, -0.1))}"
    assert census(read(tmp_path / "wing.dat", text)) == about(
        1.25 * shapely.Polygon(RING).area, 0, 2
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEDNICER.rsplit("\n", 3)[0], "should have 12 and 12 points, but the file has 22"),
        (SELIG.rsplit("\n", 7)[0], "short of its trailing edge"),
        (SELIG.replace("1.0 0.0", "1.0 ......", 1), "line 2: '......' is not a number"),
    ],
    ids=range(3),
)
def test_airfoil_refusals(tmp_path, text, message):
    with pytest.raises(cm.InputError, match=message):
        read(tmp_path / "foil.dat", text)


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1.0,1.0\n5.0,1.0\n5.0,3.0\n1.0,3.0\n",
        ",0,1\n0,1,1\n1,5,1\n2,5,3\n3,1,3\n",
        '"x" "y"\n"1" 1 1\n"2" 5 1\n"3" 5 3\n"4" 1 3\n',
        "101,1,1\n102,5,1\n103,5,3\n104,1,3\n",
        "POLYGON ((1 1, 5 1, 5 3, 1 3, 1 1))\n",
    ],
)
def test_tables_from_pandas_r_and_surveys(path, text):
    path.write_text(text)
    assert cm.read_domain(path).geometry.equals(shapely.box(1, 1, 5, 3))


@pytest.mark.parametrize("form", ['"{}",{},{},{}', "{};{};{};{}", "{}\t{}\t{}\t{}"])
def test_a_column_of_wkt(path, form):
    shapes = [
        shapely.box(0, 0, 4, 2).segmentize(5e-4),
        shapely.box(4, 0, 5, 2),
        shapely.Point(1, 1),
    ]
    records = zip(shapes, (1, 2, 3), (20, 70, 10), ("clay", "sand", "well"), strict=True)
    lines = [form.format(*row) for row in [("WKT", "id", "depth", "name"), *records]]
    path.write_text("\n".join(lines))
    domain = cm.read_domain(path)
    assert areas(domain) == pytest.approx({"clay": 8, "sand": 2})
    assert list(domain.graph.named_points) == ["well"]


@pytest.mark.parametrize(
    "head",
    ["Parts, by name\n\nWKT;name\n", "sep=;\nWKT;name\n", "By;me\nWKT;name\n(mm);(text)\n"],
)
def test_titles_above_a_table_of_wkt_do_not_hide_its_names(tmp_path, head):
    (path := tmp_path / "a.csv").write_text(head + "POLYGON ((0 0,1 0,1 1,0 0));steel\n")
    assert list(cm.read_domain(path).regions) == ["steel"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("step", [1, -1])
def test_an_indented_table_of_wkt_keeps_its_names(tmp_path, separator, step):
    rows = ["WKT", "name"], ['"POLYGON ((0 0,1 0,1 1,0 0))"', "steel"]
    text = "".join(f"\t{separator.join(row[::step])}\n" for row in rows)
    (path := tmp_path / "a.csv").write_text(text)
    assert list(cm.read_domain(path).regions) == ["steel"]


def test_an_airfoil_s_title_may_take_two_lines(tmp_path):
    (path := tmp_path / "a.dat").write_text("Tip\nNACA 0012\n1.0 0.0\n0.5 0.1\n0.0 0.0\n0.5 -0.1\n")
    assert cm.read_domain(path).geometry.area == pytest.approx(0.1)
