import pytest
from drawings import POLY, about, areas, census, read
from oracles import areas_of

import cvtmesh as cm

SQUARE = "0 0 0\n1 2 0\n2 2 2\n3 0 2\n"
SIDES = "4 0\n0 0 1\n1 1 2\n2 2 3\n3 3 0\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "block.poly"


def test_regions_markers_holes_and_lone_vertices(path):
    domain = read(path, POLY)
    assert areas(domain) == {"region_1": 3, "region_2": 4}
    lengths = {name: domain.named(name).length for name in domain.graph.boundary_names}
    assert lengths == {
        "boundary_1": 2,
        "boundary_2": 2,
        "boundary_3": 2,
        "boundary_4": 4,
        "boundary": 8,
    }
    assert domain.named("point_7").coords[0] == (3, 1)


@pytest.mark.parametrize("attribute", ["1", "2"])
def test_area_limits_are_kept_where_they_were_asked_for(path, attribute):
    mesh = cm.generate(read(path, POLY.replace("0.1 2 -1", f"0.1 {attribute} -1")), size=1)
    on_the_left = mesh.points[mesh.triangles].mean(1)[:, 0] < 2
    assert areas_of(mesh)[on_the_left].max() < 0.01 < areas_of(mesh).max() / 2


def test_a_boundary_inside_a_region_is_a_line(path):
    domain = read(path, POLY.replace("0.1 2 -1", "0.1 1 -1").replace("7 2 5 3", "7 2 5 1"))
    assert areas(domain) == {"region_1": 7}
    assert (domain.named("boundary_1").length, domain.named("line_1").length) == (2, 2)


def test_zero_based_with_a_node_file(path):
    path.with_suffix(".node").write_text(f"4 2 0 0\n{SQUARE}")
    assert areas(read(path, f"0 2 0 0\n{SIDES}0\n")) == {"domain": 4}


def test_commas_attributes_and_words_after_the_numbers(path):
    vertices = SQUARE.replace(" ", ", ").replace("\n", " 9.5 corner\r\n")
    assert census(read(path, f"4 2 1 0\n{vertices}{SIDES}0 holes")) == about(4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("11 10 7 4", "11 10 70 4", "line 25: there is no vertex 70"),
        ("3 4 0 0", "3 four 0 0", "line 5: 'four' is not a number"),
        ("3 4 0 0", "2 4 0 0", "line 5: there already is a vertex 2"),
        ("11 2 0 1", "1e12 2 0 1", "promises 1000000000000 vertices"),
        ("11 2 0 1", "11 3 0 1", "dimension"),
        ("2 3.9 0.1 2 -1\n", "", "promises 2 regions"),
        ("\n2\n1 0.1", "\n1\n1 0.1", "line 30"),
    ],
)
def test_refusals(path, old, new, message):
    with pytest.raises(cm.InputError, match=message):
        read(path, POLY.replace(old, new))
