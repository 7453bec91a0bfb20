import io
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from PIL import Image
from specimens import grid, two_materials

import cvtmesh as cm
from cvtmesh.quality import notebook

NAME = "<img src=x>&amp;"


def parsed(thing):
    return ElementTree.fromstring(f"<div>{thing._repr_html_()}</div>")


def filled_area(picture):
    """In square pixels, with holes counted in."""
    paths = [path.get("d") for path in picture.iter("path") if path.get("fill") != "none"]
    rings = [ring.rstrip("z").split() for path in paths for ring in path.split("M")[1:]]
    areas = [shapely.Polygon(np.array(ring, float).reshape(-1, 2)).area for ring in rings]
    return sum(areas) / notebook.FINE**2


def test_names_stay_text():
    mesh = two_materials(first=NAME, side=NAME)
    for thing in mesh, mesh.quality(), cm.Domain({NAME: shapely.box(0, 0, 1, 1)}):
        picture = parsed(thing)
        assert NAME in "".join(picture.itertext()) and not list(picture.iter("img"))


def test_a_small_mesh_is_drawn_in_full():
    assert filled_area(parsed(cm.Mesh(*grid()))) == pytest.approx(notebook.HEIGHT**2)


def test_a_large_mesh_is_a_small_image():
    points, triangles = grid(300, 300)
    lower_half = triangles[points[triangles, 1].max(axis=1) <= points[triangles, 0].max(axis=1)]
    mesh = cm.Mesh(points, lower_half)
    source = next(parsed(mesh).iter("image")).get("href")
    opaque = np.asarray(Image.open(io.BytesIO(b64decode(source.split(",")[1]))).convert("RGBA"))
    assert (opaque[..., 3] > 0).sum() == pytest.approx(notebook.HEIGHT**2 / 2, rel=0.03)
    assert opaque[-20, -20, 3] and not opaque[20, 20, 3] and len(mesh._repr_html_()) < 100_000


def test_a_detailed_domain_is_thinned(monkeypatch):
    monkeypatch.setattr(notebook, "MOST_NODES", 500)
    disk = cm.Domain(shapely.Point(0, 0).buffer(1, quad_segs=1000))
    assert len(disk._repr_html_()) < 10_000
    assert filled_area(parsed(disk)) == pytest.approx(np.pi * notebook.HEIGHT**2 / 4, rel=0.02)
