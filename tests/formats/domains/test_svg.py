from math import pi

import numpy as np
import pytest
from drawings import about, areas, census, curve_points, read, svg

import cvtmesh as cm

pytest.importorskip("svgelements")
OUTER, SAME_WAY, OTHER_WAY = "M0 0h8v8h-8z", "M2 2h4v4h-4z", "M2 2v4h4v-4z"
PEN = 'fill="none" stroke="black"'
PLATE = '<rect width="8" height="8"/>'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.svg"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f'<path d="{OUTER}{SAME_WAY}"/>', about(64)),
        (f'<path d="{OUTER}{OTHER_WAY}"/>', about(48, 1)),
        (f'<g style="fill-rule:evenodd"><path d="{OUTER}{SAME_WAY}"/></g>', about(48, 1)),
        (f'<path d="{OUTER}{SAME_WAY}" {PEN}/>', about(48, 1)),
        (f'<path d="{OUTER}{SAME_WAY}" fill="white" stroke="red"/>', about(48, 1)),
        (f'<path d="{OUTER}" fill="white"/>', about(64)),
        ('<path d="M0 0 4 4V0L0 4z"/>', about(8, 0, 2)),
        ('<path d="M0 0h4v4"/>', about(8)),
        ('<path d="M0 0h4v4" stroke="red"/><path d="M4 4H0V0" stroke="red"/>', about(16)),
        ('<path d="M0 0Q2 6 4 0zM9 0c0 4 4 4 4 0z"/>', about(8 + 9.6, 0, 2)),
        ('<path d="M0 0C0 0 4 0 4 0C4 0 4 0 4 0L4 4z"/>', about(8)),
        ('<path d="M0 0a1 1 0 0 1 4 0zM9 0a0 0 0 0 1 4 0v1z"/>', about(2 * pi + 2, 0, 2)),
        ('<rect width="8" height="4" rx="1"/>', about(28 + pi)),
        ('<ellipse rx="3" ry="1" transform="rotate(20) skewX(30) scale(2,-1)"/>', about(6 * pi)),
        ('<polygon points="0,0 4,0 4,3"/><circle r="0"/><path/>', about(6)),
        (f'{PLATE}<circle cx="8" cy="4" r="2"/>', about(64 + 2 * pi)),
        (f'{PLATE}<circle cx="8" cy="4" r="2" fill="#fff"/>', about(64 - 2 * pi)),
        (f'<rect width="100%" height="100%" fill="white"/>{PLATE}', about(64)),
        (f'<path d="M0 0h20v10H0z" fill="none"/>{PLATE}<text>hi</text>', about(64)),
        (f'{PLATE}<g display="none"><circle r="30"/></g><circle r="9" opacity="0"/>', about(64)),
        (f'{PLATE}<marker><circle r="30"/></marker><symbol><circle r="9"/></symbol>', about(64)),
        (
            f'<symbol id="a">{PLATE}</symbol><use href="#a"/><use xlink:href="#a" x="9"/>',
            about(128, 0, 2),
        ),
        (
            f'<path class="a" d="{OUTER}{SAME_WAY}"/><style>.a{{fill-rule:evenodd}}</style>',
            about(48, 1),
        ),
    ],
    ids=range(23),
)
def test_what_is_painted(path, body, expected):
    assert census(read(path, svg(body))) == expected


@pytest.mark.parametrize(
    ("root", "bounds"),
    [
        ('viewBox="0 0 20 10" width="200mm" height="40mm"', (1, 5, 4, 9)),
        ('viewBox="-5,-5,20,10"', (1, -5, 4, -1)),
        ('width="20" height="10"', (1, 5, 4, 9)),
        ("", (1, -5, 4, -1)),
    ],
)
def test_viewbox_units_and_upright(path, root, bounds):
    triangle = read(path, svg('<path d="M1 5h3L1 1z"/>', root)).geometry
    assert triangle.bounds == pytest.approx(bounds)
    assert triangle.centroid.y == pytest.approx(bounds[1] + 4 / 3)


def test_a_skewed_circle_is_a_true_ellipse(path):
    x, y = curve_points(read(path, svg('<circle r="2" transform="skewX(45)"/>'))).T
    assert np.hypot(x - (10 - y), 10 - y) == pytest.approx(2, abs=1e-12)


def test_names_colours_and_layers(path):
    body = (
        f'<g id="steel"><path id="path12" d="{OUTER}"/></g><g id="glue"><path d="{SAME_WAY}"/></g>'
        f'<path id="crack" d="M1 1h3" {PEN}/><path id="base" d="M0 8h8" {PEN}/>'
    )
    domain = read(path, svg(body))
    assert areas(domain) == {"steel": 48, "glue": 16}
    assert (domain.named("crack").length, domain.named("base").length) == (3, 8)
    assert areas(read(path, svg(body), layer="steel")) == {"steel": 64}
    coloured = read(path, svg(f'{PLATE}<path d="{SAME_WAY}" fill="red"/>'))
    assert areas(coloured) == {"region_1": 48, "region_2": 16}


def test_arrowheads_do_not_replace_a_line_drawing(path):
    path.write_text(svg(f'<path d="{OUTER}" {PEN}/><path d="M9 0h1v1z"/>'))
    with pytest.warns(cm.CvtmeshWarning, match="line drawing"):
        assert census(cm.read_domain(path)) == about(64)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<path id="p" d="M0 0h8v8 x h-8z"/>', "<path> p has 'x h-8z'"),
        ('<path d="M0 0h8v8L3"/>', "as SVG"),
        ('<rect width="8" height="tall"/>', "height='tall'"),
        ('<use href="other.svg#a"/>', "not in this file"),
        ('<g id="a"><use href="#a"/></g>', "contains itself"),
        ("<text>words</text>", "no visible paths"),
        (
            '<g id="n0"/>'
            + "".join(
                f'<g id="n{i + 1}"><use href="#n{i}"/><use href="#n{i}"/></g>' for i in range(30)
            ),
            "more than 1,000,000",
        ),
    ],
    ids=range(7),
)
def test_refusals(path, body, message):
    with pytest.raises(cm.InputError, match=message):
        read(path, svg(body))


def test_external_entities_are_not_followed(path):
    (other := path.with_name("more.xml")).write_text(PLATE)
    with pytest.raises(cm.InputError, match="undefined entity"):
        read(path, f'<!DOCTYPE svg [<!ENTITY more SYSTEM "{other.as_uri()}">]>{svg("&more;")}')


@pytest.mark.parametrize(
    ("body", "bounds"),
    [
        ('<svg x="10" y="10" width="20" height="20" viewBox="0 0 8 8">{}</svg>', (10, 70, 30, 90)),
        ('<svg x="10">{}</svg>', (10, 92, 18, 100)),
        ('<svg width="20" height="40"><rect width="50%" height="50%"/></svg>', (0, 80, 10, 100)),
        ('<svg width="9" height="9"/><rect width="10%" height="10%"/>', (0, 90, 10, 100)),
        (
            '<symbol id="s" viewBox="0 0 8 8">{}</symbol>'
            '<use href="#s" x="5" width="40" height="20"/>',
            (15, 80, 35, 100),
        ),
        ('{}<g opacity="0"><circle r="50" opacity="1"/></g>', (0, 92, 8, 100)),
    ],
)
def test_inner_frames_and_transparent_groups(path, body, bounds):
    page = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{}</svg>'
    path.write_text(page.format(body.format(PLATE)))
    assert cm.read_domain(path).geometry.bounds == pytest.approx(bounds)
