"""Whatever is done to a file, it gives a domain or one InputError that names it."""

import os
import random
import re
import zipfile

import pytest
from drawings import POLY, geojson, rows, surfaces, svg, write_layer
from shapely import LineString, Point, box

import cvtmesh as cm

ROUNDS = int(os.environ.get("CVTMESH_FUZZ_ROUNDS", "40"))
PLATE = box(0, 0, 8, 4) - box(1, 1, 2, 2)
SPOILERS = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"inf",
    b"1e308",
    b"1e-300",
    b"99999999999",
    b"x",
    b"[]",
    b"7",
]
TEXTS = {
    "geojson": geojson(
        (PLATE, {"name": "a"}), LineString([(3, 1), (5, 2)]), Point(6, 3), crs="EPSG:4326"
    ),
    "wkt": f"{PLATE.wkt}\nLINESTRING (3 1, 5 2)",
    "poly": POLY,
    "csv": "x,y\n" + rows(PLATE.exterior.coords, ",") + rows(PLATE.interiors[0].coords, ","),
    "dat": "Foil\n12. 12.\n" + "\n".join(map(rows, surfaces())),
    "svg": svg(
        '<g transform="scale(2)"><path d="M0 0h8a2 2 0 0 1 0 4C6 5 2 5 0 4zM1 1v1h1z"/></g>'
        '<circle id="c" cx="8" cy="4" r="1" fill="#fff"/><use href="#c" x="3"/>'
        '<path d="M5 6l2 1" fill="none" stroke="red"/>'
    ),
}


def sample(path):
    if path.suffix == ".dxf":
        document = pytest.importorskip("ezdxf").new()
        document.blocks.new("hole").add_circle((0, 0), 0.5)
        space = document.modelspace()
        space.add_lwpolyline([(0, 4, 0), (0, 0, 0), (8, 0, 1), (8, 4, 0)], "xyb")
        space.add_open_spline([(8, 4), (6, 5), (2, 5), (0, 4)])
        space.add_ellipse((6, 2), (1, 0), 0.5)
        space.add_blockref("hole", (2, 2))
        document.saveas(path)
    elif path.suffix in (".shp", ".gpkg"):
        write_layer(path, [PLATE, box(8, 0, 9, 4)], name=["a", "b"])
    elif path.suffix == ".zip":
        sample(path.with_suffix(".shp"))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for suffix in (".shp", ".shx", ".dbf", ".prj"):
                archive.write(path.with_suffix(suffix), f"a{suffix}")
    else:
        pytest.importorskip({".svg": "svgelements", ".geojson": "pyproj"}.get(path.suffix, "json"))
        path.write_text(TEXTS[path.suffix[1:]])
    return path.read_bytes()


def mangled(data, dice):
    # Most of a DXF file is tables, which no outline depends on.
    start, end = (
        (data.find(b"ENTITIES"), data.find(b"OBJECTS")) if b"ENTITIES" in data else (0, len(data))
    )
    at, length = dice.randrange(start, end), dice.choice([1, 2, 8, 40])
    numbers = [found.span() for found in re.compile(rb"\d[\d.]*").finditer(data, start, end)]
    first, last = dice.choice(numbers or [(at, at + 1)])
    return dice.choice(
        [
            data[:at],
            data[:at] + data[at + length :],
            data[: at + length] + data[at:],
            data[:at] + dice.randbytes(length) + data[at + length :],
            *[data[:first] + dice.choice(SPOILERS) + data[last:]] * 3,
        ]
    )


@pytest.mark.filterwarnings("ignore::cvtmesh.CvtmeshWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("suffix", [*TEXTS, "dxf", "shp", "gpkg", "zip"])
def test_a_domain_or_a_clear_refusal(tmp_path, suffix):
    path = tmp_path / f"part.{suffix}"
    whole, refusals = sample(path), 0
    assert cm.read_domain(path).geometry.area > 0
    for seed in range(ROUNDS):
        path.write_bytes(mangled(whole, random.Random(seed)))
        try:
            assert cm.read_domain(path).geometry.is_valid, seed
        except cm.InputError as error:
            assert re.fullmatch(rf"{re.escape(str(path))}: .{{10,600}}", str(error)), seed
            refusals += 1
    assert refusals
